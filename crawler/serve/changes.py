"""What changed since a time. Diffs are worked out only for the pages that are shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from crawler.corpus import Corpus, Record
from crawler.errors import UsageError

KINDS = ("changed", "removed", "added")  # as a summary ranks them


@dataclass(frozen=True)
class Changes:
    """How many pages were added, changed and removed, and some of them."""

    counts: Counter[str]
    rows: list[Record]
    after: int | None = None  # where the next rows start, if there are more


def list_changes(corpus: Corpus, kind: str | None, after: int, limit: int, **filters: Any) -> Changes:
    """Count the changes that pass the filters of `Corpus.diff`, and read a screenful, the latest first."""
    counts: Counter[str] = Counter()
    shown, matching = [], 0
    for row in corpus.diff(text=False, **filters):
        counts[row.change] += 1
        if kind in (None, row.change):
            matching += 1
            if after < matching <= after + limit:
                shown.append(row)
    return Changes(counts, with_diffs(corpus, shown), after + limit if matching > after + limit else None)


def summarise_changes(corpus: Corpus, since: str | None, most: int) -> Changes:
    """Count all changes and read a few. Added pages come last, or one new source would hide every edit."""
    counts: Counter[str] = Counter()
    shown = []
    for row in corpus.diff(since=since, text=False):
        counts[row.change] += 1
        if counts[row.change] <= most:
            shown.append(row)
    shown.sort(key=lambda row: KINDS.index(row.change))
    return Changes(counts, with_diffs(corpus, shown[:most]))


def with_diffs(corpus: Corpus, rows: list[Record]) -> list[Record]:
    """Give each row of `Corpus.diff(text=False)` its diff, which is None where no earlier text is kept."""
    for row in rows:
        last = row.previous_at and last_change(corpus, row.url, [row.source], row.country)
        row["diff"] = last.diff if last else None
    return rows


def last_change(corpus: Corpus, url: str, names: Sequence[str], country: str | None) -> Record | None:
    """One address's last change, or None if no page is or was stored there."""
    try:
        return next(corpus.diff(url, source=names, country=country), None)
    except UsageError:
        return None
