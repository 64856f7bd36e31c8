"""Robots rules and back-off, kept so that a restart stays polite."""

import sqlite3


class HostState:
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
        row = self._db.execute("SELECT backoff, not_before FROM hosts WHERE host = ?", (host,)).fetchone()
        return (row[0], row[1]) if row else None

    def save_pace(self, host: str, backoff: float, not_before: float) -> None:
        self._db.execute("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?)", (host, backoff, not_before))
