"""The record of runs: how each ended, and what it did to each lane."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum

from crawler import clock

_KEPT_SECONDS = 30 * 86_400
_COUNTS = ("added", "changed", "removed", "lost", "visited", "failed")


class Ending(StrEnum):
    """How a run ended."""

    FINISHED = "finished"
    TIME_LIMIT = "time_limit"
    INTERRUPTED = "interrupted"  # by Ctrl-C, SIGTERM or its caller
    CRASHED = "crashed"  # by an error
    KILLED = "killed"  # its process vanished; found out later, since it could not say so itself


def begin(db: sqlite3.Connection, command: str, lane_ids: list[int]) -> int:
    # With --watch there may be a run a minute, so only a lane's last one outlives a month.
    db.execute(
        """DELETE FROM run_counts WHERE at < ?
        AND run_id < (SELECT max(run_id) FROM run_counts last WHERE last.lane_id = run_counts.lane_id)""",
        (clock.now() - _KEPT_SECONDS,),
    )
    db.execute("DELETE FROM runs WHERE id NOT IN (SELECT run_id FROM run_counts)")
    [(run_id,)] = db.execute(
        "INSERT INTO runs (command, started_at) VALUES (?, ?) RETURNING id", (command, clock.now())
    )
    for lane_id in lane_ids:
        count(db, run_id, lane_id, Counter())
    return int(run_id)


def end(db: sqlite3.Connection, run_id: int, ending: Ending, detail: str = "") -> None:
    """Record how a run ended. The first ending stands."""
    sql = "UPDATE runs SET ended_at = ?, ending = ?, detail = ? WHERE id = ? AND ending IS NULL"
    db.execute(sql, (clock.now(), ending, detail, run_id))


@contextmanager
def ending_on_error(db: sqlite3.Connection, run_id: int) -> Iterator[None]:
    """Record a crash or a cancellation inside the block as the run's ending, and let it pass on."""
    try:
        yield
    except BaseException as error:
        with suppress(sqlite3.Error):  # the database itself may be what failed
            if isinstance(error, Exception):
                end(db, run_id, Ending.CRASHED, f"{type(error).__name__}: {error}"[:300])
            else:
                end(db, run_id, Ending.INTERRUPTED)
        raise


def count(db: sqlite3.Connection, run_id: int, lane_id: int, counts: Counter[str]) -> None:
    """Add to a run's counts for one lane: added, changed, removed, lost, visited and failed."""
    sums = ", ".join(f"{name} = {name} + excluded.{name}" for name in _COUNTS)
    db.execute(
        f"""INSERT INTO run_counts (lane_id, run_id, at, {", ".join(_COUNTS)})
        VALUES (?, ?, ?{", ?" * len(_COUNTS)}) ON CONFLICT DO UPDATE SET at = excluded.at, {sums}""",
        (lane_id, run_id, clock.now(), *(counts[name] for name in _COUNTS)),
    )


def lost_since(db: sqlite3.Connection, lane_id: int, since: float) -> tuple[int, int]:
    """The losses that count towards a hold, and how many of them left no page behind."""
    sql = "SELECT total(lost), total(min(lost, removed)) FROM run_counts WHERE lane_id = ? AND at > ?"
    lost, removed = map(int, db.execute(sql, (lane_id, since)).fetchone())
    return lost, removed


def totals(db: sqlite3.Connection, run_id: int) -> tuple[int, int, int]:
    sql = "SELECT total(added), total(changed), total(removed) FROM run_counts WHERE run_id = ?"
    added, changed, removed = map(int, db.execute(sql, (run_id,)).fetchone())
    return added, changed, removed
