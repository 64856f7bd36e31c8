"""Near-duplicates, such as one section in two versions of a manual, count as one hit."""

from collections.abc import Iterable

from crawler.search.candidate import Candidate
from crawler.store.index.words import without_link_targets, words

_ALIKE = 0.75  # the share of their three-word runs that two passages have in common
_PATIENCE = 10  # once the hits are chosen, stop after this many candidates in a row that repeat none


class _Wording:
    """A candidate's words, for comparing it with others."""

    def __init__(self, candidate: Candidate) -> None:
        plain = words(without_link_targets(candidate.text))
        self.candidate = candidate
        self.words = frozenset(plain)
        self.runs = frozenset(zip(plain, plain[1:], plain[2:], strict=False))

    def stands_for(self, other: "_Wording", asked: frozenset[str]) -> bool:
        # Look-alikes on one page are different things described in one pattern.
        if other.candidate.place.document_id == self.candidate.place.document_id:
            return False
        # So are two passages that differ in the very word that was asked for.
        if (other.words - self.words) & asked:
            return False
        shared = len(self.runs & other.runs)
        return shared > 0 and shared >= _ALIKE * (len(self.runs) + len(other.runs) - shared)


def collapse(ranked: Iterable[Candidate], k: int, query: str) -> list[Candidate]:
    """Return the first k that repeat no better one, each with its `repeats`."""
    asked = frozenset(words(query))
    kept: list[_Wording] = []
    unrelated = 0
    for wording in map(_Wording, ranked):
        if better := next((each for each in kept if each.stands_for(wording, asked)), None):
            better.candidate.repeats.append(wording.candidate)
            unrelated = 0
        elif len(kept) < k:
            kept.append(wording)
        else:
            unrelated += 1
            if unrelated == _PATIENCE:
                break
    return [each.candidate for each in kept]
