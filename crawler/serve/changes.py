"""What changed since a time, a screenful at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from crawler.corpus import Corpus, Record
from crawler.errors import UsageError

KINDS = ("added", "changed", "removed")


@dataclass(frozen=True)
class Changes:
    """How many pages were added, changed and removed, and some of them, the latest first."""

    counts: Counter[str]
    rows: list[Record]
    after: int | None  # where the next rows start, if there are more


def read_changes(
    corpus: Corpus,
    since: str | None,
    limit: int,
    *,
    names: Sequence[str] = (),
    country: str | None = None,
    kind: str | None = None,
    after: int = 0,
) -> Changes:
    """Count all the changes, and work out the diffs of only those that are shown."""
    counts: Counter[str] = Counter()
    shown, matching = [], 0
    for row in corpus.diff(source=names, country=country, since=since, text=False):
        counts[row.change] += 1
        if kind in (None, row.change):
            matching += 1
            if after < matching <= after + limit:
                shown.append(row)
    for row in shown:
        last = row.previous_at and last_change(corpus, row.url, [row.source], row.country)
        row["diff"] = last.diff if last else None
    return Changes(counts, shown, after + limit if matching > after + limit else None)


def last_change(corpus: Corpus, url: str, names: Sequence[str], country: str | None) -> Record | None:
    """One address's last change, or None if no page is or was stored there."""
    try:
        return next(corpus.diff(url, source=names, country=country), None)
    except UsageError:
        return None
