"""Judges whether the corpus covers a question at all. Rank cannot say: something always comes first."""

import math

from crawler.search.candidate import Candidate
from crawler.search.signals import Signals

_BEST = 5  # candidates that are looked at


def is_weak(ranked: list[Candidate], passages: int, has_vectors: bool) -> bool:
    """Whether none of the best candidates, out of so many passages, answers enough of the query."""
    # Among more passages, some will hold more of any question's words by chance.
    size = min(1, max(0, math.log10(max(1, passages) / 1_000) / 2.2))  # 0 at 1,000 passages, 1 at 160,000
    least = 0.34 + 0.42 * size
    return not any(each.exactness or _evidence(each.signals) >= least for each in ranked[:_BEST])


def _evidence(signals: Signals) -> float:
    return signals.covered + signals.implied + 0.2 * signals.named
