"""The URLs that gave no fresh page: how many for each reason, and which."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from crawler.corpus import Corpus, Record
from crawler.reasons import Reason
from crawler.store.status import SourceStatus

_FAILING_SHOWN = 100


@dataclass(frozen=True)
class Outcome:
    """How many URLs ended one way."""

    state: str  # failed, stale or skipped
    reason: Reason
    count: int

    @property
    def stored_state(self) -> str:
        """The state as `export urls` has it: a stale page is a stored one whose last visit failed."""
        return "stored" if self.state == "stale" else self.state


@dataclass(frozen=True)
class Unstored:
    """The first of one source's failed and skipped URLs."""

    outcomes: list[Outcome]
    rows: list[Record]

    @property
    def total(self) -> int:
        return sum(outcome.count for outcome in self.outcomes)


def first_unstored(corpus: Corpus, source: SourceStatus, most: int) -> Unstored:
    """Read `most` of a source's URLs that gave no fresh page, or more where more have failed."""
    outcomes = outcomes_of([source])
    failing = sum(outcome.count for outcome in outcomes if outcome.state != "skipped")
    rows = urls_behind(corpus, outcomes, source=source.name)
    return Unstored(outcomes, list(islice(rows, max(most, min(failing, _FAILING_SHOWN)))))


def outcomes_of(statuses: list[SourceStatus]) -> list[Outcome]:
    """The failed, then the stale, then the skipped, each with its most common reason first."""
    tallies: dict[str, Counter[str]] = {"failed": Counter(), "stale": Counter(), "skipped": Counter()}
    for status in statuses:
        tallies["failed"] += status.failed + status.listing_problems
        tallies["stale"] += status.stale
        tallies["skipped"] += status.skipped
    return [
        Outcome(state, Reason(reason), count)
        for state, tally in tallies.items()
        for reason, count in tally.most_common()
    ]


def urls_behind(corpus: Corpus, outcomes: list[Outcome], **filters: Any) -> Iterator[Record]:
    """The URLs of these outcomes. Rare reasons come first, or thousands of links to other sites would."""
    states = list(dict.fromkeys(outcome.state for outcome in outcomes))
    ordered = sorted(outcomes, key=lambda outcome: (states.index(outcome.state), outcome.count))
    for outcome in ordered:
        rows = corpus.urls(state=outcome.stored_state, reason=outcome.reason, **filters)
        # The stale pages come along with the failed, and have an outcome of their own.
        yield from (row for row in rows if row["state"] == outcome.stored_state)
