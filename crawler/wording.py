"""Counts, moments and spans of time, as people read them."""

import time
from collections.abc import Mapping, Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """Its two largest units, such as 3h 20m."""
    whole = max(round(seconds), 0)
    for size, unit, part, part_unit in ((86_400, "d", 3600, "h"), (3600, "h", 60, "m"), (60, "m", 1, "s")):
        if whole >= size:
            rest = whole % size // part
            return f"{whole // size:,}{unit}" + (f" {rest}{part_unit}" if rest else "")
    return f"{whole}s"


def iso(seconds: float) -> str:
    """A moment in ISO 8601, in UTC."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def tally(counts: Mapping[str, int], most: int | None = None) -> str:
    """Such as "12 timeout, 3 not_found", the largest first."""
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return some([f"{number:,} {name}" for name, number in ordered], most)


def some(items: Sequence[str], most: int | None = None) -> str:
    rest = 0 if most is None else len(items) - most
    return ", ".join(items[:most]) + f" and {rest:,} more" if rest > 1 else ", ".join(items)
