"""The hosts that a lane leaves alone between its probes, because they block it or keep failing."""

import sqlite3
from typing import NamedTuple

from crawler.models import Failure
from crawler.reasons import Reason


class SetAside(NamedTuple):
    """One host that is left alone. Times are seconds since the epoch."""

    failure: Failure
    since: float
    probed_at: float
    probe_at: float

    def is_resting(self, now: float) -> bool:
        """Whether the next probe is still to come. A last probe in the future shows a wrong clock."""
        return self.probed_at <= now < self.probe_at


def in_lane(db: sqlite3.Connection, lane_id: int) -> dict[str, SetAside]:
    """By host."""
    sql = "SELECT host, reason, detail, since, probed_at, probe_at FROM set_aside WHERE lane_id = ?"
    rows = db.execute(sql, (lane_id,))
    return {host: SetAside(Failure(Reason(why), detail), *times) for host, why, detail, *times in rows}


def save(db: sqlite3.Connection, lane_id: int, host: str, aside: SetAside) -> None:
    times = (aside.since, aside.probed_at, aside.probe_at)
    row = (lane_id, host, aside.failure.reason, aside.failure.detail, *times)
    db.execute("INSERT OR REPLACE INTO set_aside VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def clear(db: sqlite3.Connection, lane_id: int, host: str) -> None:
    db.execute("DELETE FROM set_aside WHERE lane_id = ? AND host = ?", (lane_id, host))
