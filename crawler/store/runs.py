"""The record of runs: how each ended, and what it did to each lane."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import NamedTuple

from crawler import clock

_KEPT_SECONDS = 30 * 86_400
_COUNTS = ("added", "changed", "removed", "lost", "visited", "failed")
# By way of the lanes, since the table is ordered by lane and holds a month of runs.
_OF_RUN = "FROM run_counts WHERE lane_id IN (SELECT id FROM lanes) AND run_id = ?"


class Ending(StrEnum):
    """How a run ended."""

    FINISHED = "finished"
    TIME_LIMIT = "time_limit"
    INTERRUPTED = "interrupted"
    CRASHED = "crashed"
    KILLED = "killed"

    @property
    def explanation(self) -> str:
        return {
            Ending.FINISHED: "it had nothing more to do",
            Ending.TIME_LIMIT: "it reached --max-time",
            Ending.INTERRUPTED: "it was interrupted, as by Ctrl-C",
            Ending.CRASHED: "it met an error",
            Ending.KILLED: "its process was killed, or its machine went down",
        }[self]


class StoredRun(NamedTuple):
    """A row of the table. A run with no ending is running, or was killed before it could record one."""

    id: int
    command: str
    started_at: float
    ended_at: float | None
    ending: Ending | None
    detail: str


def begin(db: sqlite3.Connection, command: str, lane_ids: list[int]) -> int:
    """Record the start of a run over these lanes, and return its id."""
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


def mark_killed(db: sqlite3.Connection) -> None:
    """End the runs that have no ending. Only a new writer may, as it alone knows that they are dead."""
    db.execute(
        """UPDATE runs SET ending = ?, ended_at = (SELECT max(at) FROM run_counts WHERE run_id = runs.id)
        WHERE ending IS NULL""",
        (Ending.KILLED,),
    )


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


def newest(db: sqlite3.Connection) -> StoredRun | None:
    """The run that began last."""
    sql = "SELECT id, command, started_at, ended_at, ending, detail FROM runs ORDER BY id DESC LIMIT 1"
    if (row := db.execute(sql).fetchone()) is None:
        return None
    return StoredRun(*row)._replace(ending=Ending(row["ending"]) if row["ending"] else None)


def counts(db: sqlite3.Connection, run_id: int) -> Counter[str]:
    """A run's counts, summed over its lanes."""
    sums = ", ".join(f"total({name})" for name in _COUNTS)
    row = db.execute(f"SELECT {sums} {_OF_RUN}", (run_id,)).fetchone()
    return Counter(dict(zip(_COUNTS, map(int, row), strict=True)))


def totals(db: sqlite3.Connection, run_id: int) -> tuple[int, int, int]:
    """The pages that a run added, changed and removed."""
    summed = counts(db, run_id)
    return summed["added"], summed["changed"], summed["removed"]


def waiting(db: sqlite3.Connection, run_id: int) -> int:
    """The pages that are still to be visited in a run's lanes, those with an older copy included."""
    lanes = f"SELECT lane_id {_OF_RUN}"
    sql = f"SELECT total(n) FROM tallies WHERE queued AND kind = 'page' AND lane_id IN ({lanes})"
    return int(db.execute(sql, (run_id,)).fetchone()[0])
