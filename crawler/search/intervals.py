"""Figures from the ranks of answers, with the uncertainty that a small set of questions leaves."""

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

_Z = 1.96
_RESAMPLES = 1_000


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% confidence interval."""

    value: float
    low: float
    high: float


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
