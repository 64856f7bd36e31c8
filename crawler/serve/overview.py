"""All that the report and the live page say about a corpus, read from one state of it."""

import sqlite3
from collections import Counter
from dataclasses import dataclass
from typing import Any

from crawler import clock
from crawler.corpus import Corpus
from crawler.diagnosis import findings
from crawler.diagnosis.findings import Finding
from crawler.diagnosis.report import totals_of
from crawler.reasons import Reason
from crawler.serve import plots
from crawler.store import overview as figures
from crawler.store.database import read_chunking, snapshot
from crawler.store.overview import Tokens
from crawler.store.status import SourceStatus

_AGES = {"Under an hour": 3600, "Under a day": 86_400, "Under a week": 604_800, "Under 30 days": 2_592_000}
_RUNS_SHOWN = 5


@dataclass(frozen=True)
class Outcome:
    state: str  # stale, failed or skipped
    reason: Reason
    count: int
    example: str | None


@dataclass(frozen=True)
class Sizes:
    total: int
    sampled: int
    median: int
    limit: int
    plot: plots.Plot


@dataclass(frozen=True)
class Overview:
    at: float
    sources: list[SourceStatus]  # those that need attention first
    totals: dict[str, int]
    problems: list[Finding]
    omissions: list[Finding]
    outcomes: list[Outcome]
    tokens: dict[str, Tokens]
    ages: dict[str, int]
    runs: list[dict[str, Any]]
    sitting: tuple[float, float] | None
    timeline: plots.Plot | None
    sizes: Sizes | None

    @property
    def all_tokens(self) -> Tokens:
        each = self.tokens.values()
        return Tokens(sum(one.served for one in each), sum(one.chunked for one in each))

    @property
    def troubled(self) -> set[str]:
        return {name for problem in self.problems for name in problem.sources}


def read_overview(corpus: Corpus) -> Overview:
    db, now = corpus.connection, clock.now()
    with snapshot(db):
        statuses, sitting = corpus.status(), figures.last_sitting(db)
        problems = findings.problems(statuses, corpus.path)
        return Overview(
            at=now,
            sources=findings.worst_first(statuses),
            totals=totals_of(statuses),
            problems=problems,
            omissions=findings.omissions(statuses, corpus.path),
            outcomes=_outcomes(db, statuses),
            tokens=figures.tokens_by_source(db),
            ages=dict(zip([*_AGES, "Older"], figures.ages(db, now, [*_AGES.values()]), strict=True)),
            runs=figures.recent_runs(db, _RUNS_SHOWN),
            sitting=sitting,
            timeline=_timeline(db, *sitting) if sitting else None,
            sizes=_sizes(db),
        )


def _outcomes(db: sqlite3.Connection, statuses: list[SourceStatus]) -> list[Outcome]:
    outcomes = []
    for shown, state in (("failed", "failed"), ("stale", "stored"), ("skipped", "skipped")):
        counts: Counter[str] = sum((getattr(status, shown) for status in statuses), Counter())
        outcomes += [
            Outcome(shown, Reason(reason), count, figures.example(db, state, reason))
            for reason, count in counts.most_common()
        ]
    return outcomes


def _timeline(db: sqlite3.Connection, start: float, end: float) -> plots.Plot:
    step = plots.time_step(end - start)
    return plots.over_time(figures.visits(db, start, step), start, step)


def _sizes(db: sqlite3.Connection) -> Sizes | None:
    total, sizes = figures.chunk_sizes(db)
    if not sizes:
        return None
    limit = read_chunking(db).max_tokens
    plot = plots.of_sizes(sizes, max(limit, sizes[-1]), total / len(sizes))
    return Sizes(total, len(sizes), sizes[len(sizes) // 2], limit, plot)
