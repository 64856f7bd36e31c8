"""Remembering the order of many rivals for a citation, so that losing the best is cheap."""

from bisect import bisect_left, insort
from collections.abc import Callable, Hashable, Iterable
from typing import Any

Rank = tuple[Any, ...]
"""The least is the best. Its last item is the id of the document that it ranks."""

_MANY = 32


class Ranking:
    """The documents that hold one passage or one page's content, best first."""

    def __init__(self, ranks: Iterable[Rank]) -> None:
        self._sorted = sorted(ranks)
        self._by_document = {rank[-1]: rank for rank in self._sorted}

    def __len__(self) -> int:
        return len(self._sorted)

    def add(self, rank: Rank) -> None:
        self.discard(rank[-1])
        self._by_document[rank[-1]] = rank
        insort(self._sorted, rank)

    def discard(self, document_id: int) -> None:
        if rank := self._by_document.pop(document_id, None):
            del self._sorted[bisect_left(self._sorted, rank)]

    def best(self) -> int | None:
        return self._sorted[0][-1] if self._sorted else None


Rankings = dict[Hashable, Ranking]
"""The long rankings, by what they are of. They hold while every change to the corpus goes through them."""


def best_document(rankings: Rankings, key: Hashable, read: Callable[[], Iterable[Rank]]) -> int | None:
    """The best of a ranking, which is read from the store unless it is remembered."""
    ranking = rankings.pop(key, None) or Ranking(read())
    if len(ranking) > _MANY:
        rankings[key] = ranking
    return ranking.best()
