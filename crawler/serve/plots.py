"""Column charts as values. A template draws them, in shares of the room that it has."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from crawler.wording import span

OUTCOMES = ("stored", "skipped", "failed")
_MOST_COLUMNS = 48
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400)
_SIZE_COLUMNS = 32


@dataclass(frozen=True)
class Column:
    """One stacked bar."""

    label: str
    parts: dict[str, int]  # from the bottom up


@dataclass(frozen=True)
class Plot:
    """A column chart."""

    columns: list[Column]
    ticks: tuple[str, str, str]  # at the start, the middle and the end of the axis
    step: str  # what one column spans

    @property
    def top(self) -> int:
        """A round and even number at or above the tallest column."""
        tallest = max(2, *(sum(column.parts.values()) for column in self.columns))
        power: int = 10 ** (len(str(tallest)) - 1)
        rounds = (power * tenths // 10 for tenths in (10, 12, 16, 20, 30, 40, 60, 80, 100))
        return next(top for top in rounds if top >= tallest and top % 2 == 0)


def time_step(seconds: float) -> int:
    """The shortest round span that covers so many seconds in a few dozen columns."""
    least = seconds / _MOST_COLUMNS
    return next((step for step in _STEPS if step > least), _STEPS[-1] * math.ceil(least / _STEPS[-1]))


def over_time(visits: list[tuple[int, str, int]], start: float, step: int) -> Plot:
    """Plot (step number, outcome, URLs) rows, from the first step that has any."""
    first = min(place for place, _, _ in visits)
    start += first * step
    counts = {(place - first, outcome): number for place, outcome, number in visits}
    width = max(place for place, _ in counts) + 1
    form = "%H:%M:%S" if step < 60 else "%H:%M" if width * step < 86_400 else "%d %b %H:%M"

    def clock(place: float) -> str:
        return time.strftime(form, time.gmtime(start + place * step))

    columns = [
        Column(clock(place), {outcome: counts.get((place, outcome), 0) for outcome in OUTCOMES})
        for place in range(width)
    ]
    return Plot(columns, (clock(0), clock(width / 2), f"{clock(width)} UTC"), span(step))


def of_sizes(sizes: Iterable[int], most: int, scale: float) -> Plot:
    """`scale` is how many chunks each of these stands for."""
    step = math.ceil(most / _SIZE_COLUMNS)
    width = math.ceil(most / step)
    counts = Counter(max(size - 1, 0) // step for size in sizes)
    columns = [
        Column(f"{place * step + 1} to {(place + 1) * step} tokens", {"chunks": round(counts[place] * scale)})
        for place in range(width)
    ]
    return Plot(columns, ("0", f"{width * step // 2:,}", f"{width * step:,} tokens"), f"{step} tokens")
