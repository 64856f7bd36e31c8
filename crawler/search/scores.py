"""The results of an evaluation, with the uncertainty that a small set of questions leaves."""

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from crawler.search.questions import Question

CUT = 10
_Z = 1.96
_RESAMPLES = 1_000

Why = Literal[
    "page not in the corpus", "answer not in the corpus", "answer split between chunks", "ranked too low"
]


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Miss:
    """A question with no answer among the first five hits."""

    question: Question
    why: Why
    rank: int | None  # where the answer came, if among the first ten
    first_hit: str | None


@dataclass(frozen=True)
class Score:
    """One mode, on one way of chunking."""

    mode: str
    chunk_tokens: int
    overlap: int
    passages: int
    hit_at_1: Estimate
    hit_at_5: Estimate
    mrr_at_10: Estimate
    ranks: tuple[int | None, ...]  # for each question, in order
    misses: tuple[Miss, ...]

    def as_json(self) -> dict[str, Any]:
        misses = [{**asdict(miss), **asdict(miss.question)} for miss in self.misses]
        return {**asdict(self), "questions": len(self.ranks), "ranks": list(self.ranks), "misses": misses}


def hit_rate(ranks: Sequence[int | None], cut: int) -> Estimate:
    """With Wilson's interval, which stays honest for few questions and near 0 or 1."""
    total = len(ranks)
    share = sum(rank is not None and rank <= cut for rank in ranks) / total
    centre = share + _Z**2 / (2 * total)
    spread = _Z * math.sqrt(share * (1 - share) / total + (_Z / total) ** 2 / 4)
    scale = 1 + _Z**2 / total
    return Estimate(share, max(0, (centre - spread) / scale), min(1, (centre + spread) / scale))


def mean_reciprocal_rank(ranks: Sequence[int | None]) -> Estimate:
    """With a seeded bootstrap interval."""
    values = [1 / rank if rank else 0.0 for rank in ranks]
    # One hit and one miss join the pool, or a few equal results would claim an interval of no width.
    pool, draw, mean = [*values, 0.0, 1.0], random.Random(0), statistics.fmean(values)
    means = [statistics.fmean(draw.choices(pool, k=len(values))) for _ in range(_RESAMPLES)]
    cuts = statistics.quantiles(means, n=40)
    return Estimate(mean, min(mean, cuts[0]), max(mean, cuts[-1]))
