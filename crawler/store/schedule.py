"""What a refresh must visit, and when the next one is due."""

import json
import sqlite3
from collections.abc import Callable, Collection

from crawler.store.frontier import Priority

_QUEUE = f"""
    UPDATE urls SET queued = 1, attempts = 0, priority = CASE
        WHEN via = 'seed' THEN {Priority.SEED:d}
        WHEN kind = 'listing' THEN {Priority.LISTING:d}
        WHEN state = 'stored' AND kind = 'page' THEN {Priority.REVISIT:d}
        ELSE {Priority.LINKED:d} + depth END
    WHERE lane_id = :lane AND NOT queued AND due_at IS NOT NULL
"""


def queue_due(db: sqlite3.Connection, lane_id: int, recipe: str, due_by: float, visited_before: float) -> int:
    """Queue what is due or was extracted in another way, and with it the listings. Return how much."""
    parameters = {"lane": lane_id, "due_by": due_by, "recipe": recipe, "before": visited_before}
    sql = f"{_QUEUE} AND (due_at <= :due_by OR visited_at < :before OR recipe != :recipe)"
    if count := db.execute(sql, parameters).rowcount:
        db.execute(f"{_QUEUE} AND kind = 'listing'", parameters)
    return count


def drop_validators(db: sqlite3.Connection, lane_id: int) -> None:
    """Unless an earlier run did so, and has not yet read everything again."""
    sql = """
        UPDATE urls SET recipe = '' WHERE lane_id = ?1 AND recipe IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM urls WHERE lane_id = ?1 AND recipe = '' AND queued AND reason = '')
    """
    db.execute(sql, (lane_id,))


def next_due(db: sqlite3.Connection, lane_ids: Collection[int]) -> float | None:
    sql = """
        SELECT min((SELECT due_at FROM urls WHERE lane_id = value AND due_at IS NOT NULL AND NOT queued
            ORDER BY due_at LIMIT 1))
        FROM json_each(?)
    """
    due: float | None = db.execute(sql, (json.dumps([*lane_ids]),)).fetchone()[0]
    return due


def is_due(db: sqlite3.Connection, lane_id: int, now: float) -> bool:
    return (next_due(db, [lane_id]) or now) < now


def reschedule(
    db: sqlite3.Connection,
    lane_id: int,
    ttl_of: Callable[[str], float],
    wait: Callable[[float, float], float],
) -> None:
    """Apply a changed TTL to what was already visited. `wait` maps a TTL and a pace to a delay."""
    sql = "SELECT id, url, visited_at, pace FROM urls WHERE lane_id = ? AND due_at IS NOT NULL AND visited_at"
    for url_id, url, visited_at, pace in db.execute(sql, (lane_id,)).fetchall():
        ttl = ttl_of(url)
        db.execute("UPDATE urls SET due_at = ? WHERE id = ?", (visited_at + wait(ttl, pace), url_id))
        db.execute("UPDATE documents SET expires_at = fetched_at + ? WHERE id = ?", (ttl, url_id))
