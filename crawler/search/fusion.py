"""One score from two. Scores are added, not ranks: a rank forgets whether a side had a real match.

A keyword score is the share of the query that a passage covers. It is high for an identifier or an error
message and low for a paraphrase, so words weigh most in the queries that they can answer.
"""

from collections.abc import Mapping

Scores = dict[int, float]

_WORDS = 0.5
_HALF_LIFE = 90 * 86_400
_OLDEST_LOSES = 0.3


def fuse(keyword: Mapping[int, float], meaning: Mapping[int, float]) -> Scores:
    """`keyword` scores every candidate. One with no vector yet counts as near as its words suggest."""
    per_word = max([0, *meaning.values()]) / (max(keyword.values(), default=0) or 1)
    return {key: meaning.get(key, per_word * words) + _WORDS * words for key, words in keyword.items()}


def aged(score: float, age: float) -> float:
    """Enough to put the newer of two good answers first, and too little to bury the only one."""
    return score - abs(score) * _OLDEST_LOSES * (1 - 2 ** -(max(0, age) / _HALF_LIFE))
