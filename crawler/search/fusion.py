"""One score from several. Scores are added, not ranks: a rank forgets how clear a winner was."""

from collections.abc import Mapping

Scores = dict[int, float]

_HALF_LIFE = 90 * 86_400
_OLDEST_KEEPS = 0.7


def fuse(keyword: Mapping[int, float], vector: Mapping[int, float]) -> Scores:
    """`keyword` scores every candidate. One that has no vector yet is judged by its words alone."""
    words, meaning = scaled(keyword), scaled(vector)
    if not any(keyword.values()):
        return meaning
    return {key: (score + meaning.get(key, score)) / 2 for key, score in words.items()}


def scaled(scores: Mapping[int, float]) -> Scores:
    """From 0 for the worst candidate to 1 for the best."""
    low, high = min(scores.values(), default=0), max(scores.values(), default=0)
    return {key: (score - low) / (high - low) if high > low else 1 for key, score in scores.items()}


def recency(age: float) -> float:
    """Enough to put the newer of two good answers first, and too little to bury the only one."""
    return float(_OLDEST_KEEPS + (1 - _OLDEST_KEEPS) * 0.5 ** (max(0, age) / _HALF_LIFE))
