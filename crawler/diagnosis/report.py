"""The state of a corpus as JSON: what `status --json`, `GET /status` and a JSON log give."""

import sqlite3
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from crawler.diagnosis.commands import DEFAULT_DB
from crawler.diagnosis.findings import problems
from crawler.diagnosis.run import last_run
from crawler.diagnosis.source import attention, left_out
from crawler.store import feed
from crawler.store.database import StrPath, snapshot
from crawler.store.status import SourceStatus, source_statuses

_SUMMED = (
    *("found", "stored", "pages", "waiting", "queued", "skipped", "failed"),
    *("stale", "held", "expired", "listed", "listed_stored"),
)


def status_report(
    db: sqlite3.Connection, names: tuple[str, ...] = (), path: StrPath = DEFAULT_DB
) -> dict[str, Any]:
    """The last run, what needs attention, and the figures of these sources or of all, from one state."""
    with snapshot(db):
        run, statuses, cursor = last_run(db, path), source_statuses(db, names), feed.cursor(db)
    return {
        "run": asdict(run) if run else None,
        "attention": [asdict(finding) for finding in problems(statuses, path)],
        "sources": [described(status) for status in statuses],
        "totals": totals_of(statuses),
        "cursor": cursor,
    }


def described(status: SourceStatus) -> dict[str, Any]:
    """One source's figures and sentences."""
    sentences = {"attention": [*map(str, attention(status))], "left_out": [*map(str, left_out(status))]}
    return status.as_json() | sentences


def totals_of(statuses: Iterable[SourceStatus]) -> dict[str, int]:
    """The figures of several sources, summed."""
    totals = dict.fromkeys(_SUMMED, 0)
    for status in statuses:
        for name in _SUMMED:
            value = getattr(status, name)
            totals[name] += value if isinstance(value, int) else value.total()
    return totals
