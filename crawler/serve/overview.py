"""All that the report and the live page say about a corpus, read from one state of it."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from crawler import clock
from crawler.corpus import Corpus
from crawler.diagnosis import findings
from crawler.diagnosis.findings import Finding
from crawler.diagnosis.report import totals_of
from crawler.diagnosis.run import Run, last_run
from crawler.serve import plots
from crawler.serve.outcomes import Outcome, outcomes_of
from crawler.store import overview as figures
from crawler.store.database import read_chunking, snapshot
from crawler.store.overview import RunRow, Tokens
from crawler.store.runs import Ending
from crawler.store.status import SourceStatus

_AGES = {"Under an hour": 3600, "Under a day": 86_400, "Under a week": 604_800, "Under 30 days": 2_592_000}
_RUNS_SHOWN = 5


class Order(NamedTuple):
    """One way to sort the list of sources."""

    label: str
    key: Callable[[SourceStatus], float | str]


ORDERS = {
    "name": Order("name", lambda source: source.name.casefold()),
    "pages": Order("most pages", lambda source: -source.pages),
    "failed": Order("most failures", lambda source: -(source.failed.total() + source.stale.total())),
    "waiting": Order("most waiting", lambda source: -source.queued),
    "age": Order("oldest copy", lambda source: -(source.age or 0)),
}


@dataclass(frozen=True)
class Sizes:
    """How the chunks' sizes are spread, in tokens."""

    total: int
    sampled: int
    median: int
    limit: int
    plot: plots.Plot


@dataclass(frozen=True)
class Overview:
    """The figures of a whole corpus at one moment."""

    at: float
    run: Run | None
    sources: list[SourceStatus]  # the worst first
    totals: dict[str, int]
    problems: list[Finding]
    omissions: list[Finding]
    outcomes: list[Outcome]
    examples: dict[Outcome, str | None]
    tokens: dict[str, Tokens]
    ages: dict[str, int]
    runs: list[list[RunRow]]  # the newest first; runs in a row that changed nothing share a list
    timeline: plots.Plot | None
    sizes: Sizes | None

    @property
    def all_tokens(self) -> Tokens:
        each = self.tokens.values()
        return Tokens(sum(one.served for one in each), sum(one.chunked for one in each))

    @property
    def troubled(self) -> dict[str, bool]:
        """The sources that need attention, and for each whether it is grave."""
        grave_last = sorted(self.problems, key=lambda problem: problem.grave)
        return {name: problem.grave for problem in grave_last for name in problem.sources}

    def sources_by(self, order: str | None, containing: str) -> list[SourceStatus]:
        """The sources whose name or seed holds a text, in one of the ORDERS or else the worst first."""
        wanted = containing.strip().casefold()
        found = [source for source in self.sources if wanted in f"{source.name} {source.seed}".casefold()]
        return sorted(found, key=ORDERS[order].key) if order else found


def read_overview(corpus: Corpus) -> Overview:
    db, now = corpus.connection, clock.now()
    with snapshot(db):
        statuses, sitting = corpus.status(), figures.last_sitting(db)
        outcomes = outcomes_of(statuses)
        return Overview(
            at=now,
            run=last_run(db, corpus.path),
            sources=findings.worst_first(statuses),
            totals=totals_of(statuses),
            problems=findings.problems(statuses, corpus.path),
            omissions=findings.omissions(statuses, corpus.path),
            outcomes=outcomes,
            examples={one: figures.example(db, one.stored_state, one.reason) for one in outcomes},
            tokens=figures.tokens_by_source(db),
            ages=dict(zip([*_AGES, "Older"], figures.ages(db, now, [*_AGES.values()]), strict=True)),
            runs=_folded(figures.runs(db))[:_RUNS_SHOWN],
            timeline=_timeline(db, *sitting) if sitting else None,
            sizes=_sizes(db),
        )


def _folded(runs: list[RunRow]) -> list[list[RunRow]]:
    """Put runs in a row that changed nothing together, or hourly refreshes would push out all the others."""
    groups: list[list[RunRow]] = []
    for run in runs:
        last = groups[-1][-1] if groups else None
        if last and _is_quiet(last) and _is_quiet(run) and last.command == run.command:
            groups[-1].append(run)
        else:
            groups.append([run])
    return groups


def _is_quiet(run: RunRow) -> bool:
    return run.ending == Ending.FINISHED and not (run.added or run.changed or run.removed)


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
