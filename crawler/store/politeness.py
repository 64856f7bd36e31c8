"""Robots rules and back-off, kept so that a restart stays polite."""

import sqlite3

from crawler import clock


class HostState:
    """Each origin's last real robots.txt, and the back-off and pause of each host and domain."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def load_robots(self, origin: str, country: str) -> tuple[float, bytes] | None:
        sql = "SELECT fetched_at, body FROM robots WHERE origin = ? AND country = ?"
        row = self._db.execute(sql, (origin, country)).fetchone()
        return (row[0], row[1]) if row else None

    def save_robots(self, origin: str, country: str, fetched_at: float, body: bytes) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO robots VALUES (?, ?, ?, ?)", (origin, country, fetched_at, body)
        )

    def load_pace(self, host: str) -> tuple[float, float] | None:
        """A host's back-off and the end of its pause. Setting the clock back does not lengthen the pause."""
        sql = "SELECT backoff, not_before, saved_at FROM hosts WHERE host = ?"
        row = self._db.execute(sql, (host,)).fetchone()
        if row is None:
            return None
        backoff, not_before, saved_at = row
        set_back_by = max(saved_at - clock.now(), 0)
        return backoff, not_before - set_back_by

    def save_pace(self, host: str, backoff: float, not_before: float) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO hosts VALUES (?, ?, ?, ?)", (host, backoff, not_before, clock.now())
        )
