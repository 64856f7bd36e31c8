"""Judges whether the corpus covers a question at all. Rank cannot say: something always comes first."""

import math

from crawler.search.candidate import Candidate
from crawler.search.signals import Signals

_BEST = 5  # candidates that are looked at
_NAMED = 0.2  # the evidence that it is of the product that was asked about
# Among more passages, some will fit any question better by chance, so more evidence is needed.
_SMALL, _LARGE = 1_000, 150_000  # passages
_ENOUGH_BY_WORDS = (0.33, 0.74)  # in a small corpus and in a large one
_ENOUGH_WITH_VECTORS = (0.62, 1.2)


def is_weak(ranked: list[Candidate], passages: int, has_vectors: bool) -> bool:
    """Whether none of the best candidates, out of so many passages, answers enough of the query."""
    in_small, in_large = _ENOUGH_WITH_VECTORS if has_vectors else _ENOUGH_BY_WORDS
    largeness = math.log(min(max(passages, _SMALL), _LARGE) / _SMALL, _LARGE / _SMALL)
    enough = in_small + (in_large - in_small) * largeness
    return not any(each.exactness or _evidence(each.signals) >= enough for each in ranked[:_BEST])


def _evidence(signals: Signals) -> float:
    """The share of the query that a passage or its source accounts for, and the vectors' similarity."""
    return signals.covered + signals.implied + _NAMED * signals.named + signals.similarity
