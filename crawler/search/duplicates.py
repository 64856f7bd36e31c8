"""Near-duplicates, such as one section in two versions of a manual, count as one hit."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from crawler.store.index.retrieval import Place
from crawler.store.index.words import without_link_targets, words

_ALIKE = 0.75  # the share of their three-word runs that two passages have in common
_PATIENCE = 10  # once the hits are chosen, stop after this many candidates in a row that repeat none


@dataclass
class Candidate:
    key: int
    score: float
    text: str
    citation: Place
    repeats: list["Candidate"] = field(default_factory=list)

    def __post_init__(self) -> None:
        plain = words(without_link_targets(self.text))
        self.words = frozenset(plain)
        self.runs = frozenset(zip(plain, plain[1:], plain[2:], strict=False))

    def stands_for(self, other: "Candidate", asked: frozenset[str]) -> bool:
        # Look-alikes on one page are different things described in one pattern. So are two
        # passages that differ in the very word that was asked for.
        if other.citation.document_id == self.citation.document_id or (other.words - self.words) & asked:
            return False
        shared = len(self.runs & other.runs)
        return shared > 0 and shared >= _ALIKE * (len(self.runs) + len(other.runs) - shared)


def collapse(ranked: Iterable[Candidate], k: int, query: str) -> list[Candidate]:
    """The first k that repeat no better one, each with its `repeats`."""
    asked = frozenset(words(query))
    kept: list[Candidate] = []
    unrelated = 0
    for candidate in ranked:
        if better := next((each for each in kept if each.stands_for(candidate, asked)), None):
            better.repeats.append(candidate)
            unrelated = 0
        elif len(kept) < k:
            kept.append(candidate)
        elif (unrelated := unrelated + 1) == _PATIENCE:
            break
    return kept
