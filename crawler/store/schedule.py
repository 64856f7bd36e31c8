"""Queueing all that a refresh must visit, and finding when the next one is due."""

import json
import sqlite3
from collections.abc import Callable, Collection

from crawler.store.rows import Priority

# As UrlRow.revisit_priority. A temporary redirect goes early, as it may set a cookie for its target.
_QUEUE = f"""
    UPDATE urls SET queued = 1, attempts = 0, priority = CASE
        WHEN via = 'seed' THEN {Priority.SEED:d}
        WHEN kind = 'listing' THEN {Priority.LISTING:d}
        WHEN is_temporary THEN {Priority.MODIFIED:d}
        WHEN state = 'stored' THEN {Priority.REVISIT:d}
        ELSE {Priority.LINKED:d} + min(depth, 999) END
    WHERE lane_id = :lane AND NOT queued AND due_at IS NOT NULL
"""


def queue_due(
    db: sqlite3.Connection, lane_id: int, extraction: str, now: float, due_by: float, visited_before: float
) -> int:
    """Queue what is due, was visited before a time, or was extracted in another way. Return how much.

    The listings are read along with any page that is well. A mere probe of failing pages takes only the seed,
    which may have moved. A visit in the future shows that the clock was wrong, and proves nothing.
    """
    moments = {"now": now, "due_by": due_by, "before": visited_before}
    parameters = {"lane": lane_id, "extraction": extraction, **moments}
    asked_for = "visited_at < :before OR visited_at > :now"
    well = f"{asked_for} OR failing_since IS NULL AND (due_at <= :due_by OR extraction != :extraction)"
    if regular := db.execute(f"{_QUEUE} AND ({well})", parameters).rowcount:
        db.execute(f"{_QUEUE} AND kind = 'listing'", parameters)
    if probes := db.execute(
        f"{_QUEUE} AND failing_since IS NOT NULL AND due_at <= :now", parameters
    ).rowcount:
        db.execute(f"{_QUEUE} AND via = 'seed'", parameters)
    return regular + probes


def queue_listings(db: sqlite3.Connection, lane_id: int, visited_before: float, afresh: bool = False) -> None:
    """Queue a lane's listings. `afresh` reads them whole, for a scope in which other entries count."""
    parameters = {"lane": lane_id, "before": visited_before}
    if afresh:
        sql = (
            "UPDATE urls SET extraction = '' WHERE lane_id = :lane AND kind = 'listing' AND state = 'stored'"
        )
        db.execute(sql, parameters)
    db.execute(f"{_QUEUE} AND kind = 'listing' AND visited_at < :before", parameters)


def drop_validators(db: sqlite3.Connection, lane_id: int, visited_before: float) -> None:
    """Have all that was visited before a time read whole at its next visit."""
    sql = "UPDATE urls SET extraction = '' WHERE lane_id = ? AND extraction IS NOT NULL AND visited_at < ?"
    db.execute(sql, (lane_id, visited_before))


def postpone_pages(db: sqlite3.Connection, lane_id: int, until: float) -> None:
    """Let no page of a lane fall due before a time."""
    sql = "UPDATE urls SET due_at = ?2 WHERE lane_id = ?1 AND due_at < ?2 AND kind = 'page'"
    db.execute(sql, (lane_id, until))


def last_visit(db: sqlite3.Connection, lane_id: int) -> float:
    sql = "SELECT coalesce(max(visited_at), 0) FROM urls WHERE lane_id = ?"
    return float(db.execute(sql, (lane_id,)).fetchone()[0])


def next_due(db: sqlite3.Connection, lane_ids: Collection[int]) -> float | None:
    sql = """
        SELECT min((SELECT due_at FROM urls WHERE lane_id = value AND due_at IS NOT NULL AND NOT queued
            ORDER BY due_at LIMIT 1))
        FROM json_each(?)
    """
    due: float | None = db.execute(sql, (json.dumps([*lane_ids]),)).fetchone()[0]
    return due


def is_due(db: sqlite3.Connection, lane_id: int, now: float) -> bool:
    due = next_due(db, [lane_id])
    return due is not None and due < now


def reschedule(
    db: sqlite3.Connection,
    lane_id: int,
    ttl_of: Callable[[str], float],
    wait: Callable[[float, float], float],
) -> None:
    """Apply a changed TTL to what was already visited. `wait` maps a TTL and a page's share to a delay."""
    sql = (
        "SELECT id, url, visited_at, ttl_share FROM urls WHERE lane_id = ? AND due_at NOTNULL AND visited_at"
    )
    for url_id, url, visited_at, ttl_share in db.execute(sql, (lane_id,)).fetchall():
        ttl = ttl_of(url)
        db.execute("UPDATE urls SET due_at = ? WHERE id = ?", (visited_at + wait(ttl, ttl_share), url_id))
        db.execute("UPDATE documents SET expires_at = fetched_at + ? WHERE id = ?", (ttl, url_id))
