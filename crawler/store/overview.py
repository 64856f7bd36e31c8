"""Figures over the whole corpus, each from an index, one scan of short rows, or a sample."""

import sqlite3
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_SAMPLE = 10_000
_SITTING_GAP = 3600


class RunRow(NamedTuple):
    """One run, and what it did to all its sources together."""

    command: str
    started_at: float
    ended_at: float | None
    ending: str | None
    added: int
    changed: int
    removed: int


class Tokens(NamedTuple):
    """The size of some pages as their sites served them, and as chunks."""

    served: int  # an estimate
    chunked: int


def tokens_by_source(db: sqlite3.Connection) -> dict[str, Tokens]:
    sql = """
        SELECT s.name, sum(served), sum(chunked) FROM (
            SELECT lane_id, sum(body_tokens) AS served, sum(chunk_tokens) AS chunked
            FROM documents NOT INDEXED WHERE alias_of IS NULL GROUP BY lane_id
        ) JOIN lanes l ON l.id = lane_id JOIN sources s ON s.id = l.source_id GROUP BY s.id
    """
    return {name: Tokens(served, chunked) for name, served, chunked in db.execute(sql)}


def chunk_sizes(db: sqlite3.Connection) -> tuple[int, list[int]]:
    """How many passages there are, and the sorted sizes of all of them or of an even sample."""
    [(total,)] = db.execute("SELECT count(*) FROM passages")
    # The narrow index spares reading every passage's text. The odd factor breaks any rhythm in ids.
    sql = """
        SELECT tokens FROM passages WHERE id IN (
            SELECT id FROM passages INDEXED BY passages_by_seq WHERE id * 40503 % 65536 < ?
        ) ORDER BY tokens
    """
    return total, [row[0] for row in db.execute(sql, (65536 * _SAMPLE / max(total, 1),))]


def ages(db: sqlite3.Connection, now: float, bounds: Sequence[float]) -> list[int]:
    """Pages by the time since they were confirmed: up to each bound, and past the last."""
    sql = "SELECT ? - fetched_at FROM documents WHERE alias_of IS NULL"
    counts = Counter(bisect_left(bounds, row[0]) for row in db.execute(sql, (now,)))
    return [counts[place] for place in range(len(bounds) + 1)]


def last_sitting(db: sqlite3.Connection) -> tuple[float, float] | None:
    """When the last run with a visit began and ended, with the runs that it took over from within an hour."""
    [(end,)] = db.execute("SELECT max(visited_at) FROM urls WHERE kind = 'page'")
    if end is None:
        return None
    sql = """
        SELECT started_at, max(at) FROM runs JOIN run_counts ON run_id = id
        WHERE started_at <= ? GROUP BY id ORDER BY id DESC
    """
    start = None
    for started_at, active_at in db.execute(sql, (end,)).fetchall():
        if start is not None and start - active_at > _SITTING_GAP:
            break
        start = started_at
    return (end if start is None else start), end


def visits(db: sqlite3.Connection, start: float, step: float) -> list[tuple[int, str, int]]:
    """(step number, outcome, URLs), for each page URL's last visit."""
    sql = """
        SELECT CAST((visited_at - :start) / :step AS INTEGER),
            CASE WHEN state = 'waiting' OR state = 'stored' AND reason != '' THEN 'failed' ELSE state END,
            count(*)
        FROM urls WHERE visited_at >= :start AND kind = 'page' GROUP BY 1, 2
    """
    return [tuple(row) for row in db.execute(sql, {"start": start, "step": step})]


def example(db: sqlite3.Connection, state: str, reason: str) -> str | None:
    """One URL that ended this way. The tallies know a lane that has one."""
    sql = """
        SELECT url FROM urls WHERE state = :state AND reason = :reason AND kind = 'page' AND lane_id = (
            SELECT lane_id FROM tallies WHERE state = :state AND reason = :reason AND kind = 'page'
            ORDER BY n DESC LIMIT 1
        ) LIMIT 1
    """
    row = db.execute(sql, {"state": state, "reason": reason}).fetchone()
    return row[0] if row else None


def runs(db: sqlite3.Connection) -> list[RunRow]:
    """The runs that are remembered, the newest first."""
    sql = """
        SELECT command, started_at, ended_at, ending, added, changed, removed FROM runs JOIN (
            SELECT run_id, sum(added) AS added, sum(changed) AS changed, sum(removed) AS removed
            FROM run_counts GROUP BY run_id
        ) ON run_id = id ORDER BY id DESC
    """
    return [RunRow(*row) for row in db.execute(sql)]
