"""What each run added, changed and removed."""

import sqlite3
from collections import Counter

from crawler import clock

_KEPT_SECONDS = 30 * 86_400


def begin(db: sqlite3.Connection, command: str, lane_ids: list[int]) -> int:
    # With --watch there may be a run a minute, so only a lane's last one outlives a month.
    db.execute(
        """DELETE FROM run_counts WHERE at < ?
        AND run_id < (SELECT max(run_id) FROM run_counts last WHERE last.lane_id = run_counts.lane_id)""",
        (clock.now() - _KEPT_SECONDS,),
    )
    db.execute("DELETE FROM runs WHERE id NOT IN (SELECT run_id FROM run_counts)")
    [(run_id,)] = db.execute(
        "INSERT INTO runs VALUES (NULL, ?, ?, NULL) RETURNING id", (command, clock.now())
    )
    for lane_id in lane_ids:
        count(db, run_id, lane_id, Counter())
    return int(run_id)


def end(db: sqlite3.Connection, run_id: int) -> None:
    db.execute("UPDATE runs SET ended_at = ? WHERE id = ?", (clock.now(), run_id))


def count(db: sqlite3.Connection, run_id: int, lane_id: int, counts: Counter[str]) -> None:
    db.execute(
        """INSERT INTO run_counts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
            added = added + excluded.added, changed = changed + excluded.changed,
            removed = removed + excluded.removed, lost = lost + excluded.lost, at = excluded.at""",
        (lane_id, run_id, counts["added"], counts["changed"], counts["removed"], counts["lost"], clock.now()),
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
