"""Whether the last run is running, finished or stopped, and why."""

import sqlite3
from dataclasses import dataclass
from enum import StrEnum

from crawler.diagnosis.commands import DEFAULT_DB, command_line
from crawler.store import runs
from crawler.store.database import StrPath, snapshot
from crawler.store.runs import Ending
from crawler.store.status import current_run
from crawler.wording import iso


class RunState(StrEnum):
    """Where a run stands."""

    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Run:
    """The last crawl or refresh. The counts are its own, not those of the whole corpus."""

    command: str  # crawl or refresh
    state: RunState
    cause: Ending | None  # why it stopped
    explanation: str
    next: str | None  # the command that carries on, if it stopped
    started_at: str
    ended_at: str | None
    visited: int
    failed: int  # of those visits
    waiting: int  # URLs that its sources have yet to visit
    added: int
    changed: int
    removed: int


def last_run(db: sqlite3.Connection, path: StrPath = DEFAULT_DB) -> Run | None:
    """The newest run, if there has been one. `path` is the database as its command is to name it."""
    with snapshot(db):
        if (run := current_run(db)) is None:
            return None
        counts = runs.counts(db, run.id)
        waiting = runs.waiting(db, run.id)
    if run.ending is None:
        state, cause, explanation = RunState.RUNNING, None, f"A {run.command} is running."
    elif run.ending is Ending.FINISHED:
        state, cause, explanation = RunState.FINISHED, None, f"The last {run.command} finished."
    else:
        state, cause = RunState.STOPPED, run.ending
        detail = f" ({run.detail})" if run.detail else ""
        explanation = f"The last {run.command} stopped: {cause.explanation}{detail}."
    return Run(
        command=run.command,
        state=state,
        cause=cause,
        explanation=explanation,
        next=command_line(path, run.command) if cause else None,
        started_at=iso(run.started_at),
        ended_at=iso(run.ended_at) if run.ended_at else None,
        waiting=waiting,
        **{name: counts[name] for name in ("visited", "failed", "added", "changed", "removed")},
    )
