"""Keyword ranking: FTS5 finds candidates within a budget, and BM25 over every term then scores them."""

import math
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, replace

from crawler.search.query import Term, names_in, terms_of
from crawler.store.index import retrieval
from crawler.store.index.keywords import Entry
from crawler.store.index.retrieval import Selection
from crawler.store.index.stems import spaced_stems, stems
from crawler.store.index.words import indexed_words, words

# FTS5 spends about 2 microseconds on each passage that it scores, and 0.05 on each that it only passes.
_SCORED = 5_000
_PASSED = 300_000
_SAMPLE = 2_000
_SHORTEST_PREFIX = 4
_K1, _B = 1.2, 0.75  # BM25's usual constants
_HEADING_WEIGHT = 2
_EXACT = 0.5


@dataclass(frozen=True)
class Sought:
    """A term, with what the corpus says about it."""

    term: Term
    passages: float
    cost: float  # index entries read to find them
    value: float  # its weight times its rarity
    pattern: str  # as it stands in a string of spaced stems


class Lexicon:
    """The keyword side of one state of the corpus."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._size = retrieval.passage_count(db)

    def look_up(self, query: str) -> list[Sought]:
        """The terms of a query that occur in the corpus."""
        terms = terms_of(query)
        stem = stems(word for term in terms for word in term.words)
        counts = {word: self._frequency(Term((word,))) for word in stem}
        return [sought for term in terms if (sought := self._sought(term, stem, counts)).passages]

    def _frequency(self, term: Term) -> float:
        return min(self._size, retrieval.frequency(self._db, term.expression, _SAMPLE))

    def _sought(self, term: Term, stem: dict[str, str], counts: dict[str, float]) -> Sought:
        rarest, cost = min(counts[word] for word in term.words), sum(counts[word] for word in term.words)
        if len(term.words) > 1:
            # To count a phrase of common words takes long, and it is at least as rare as its rarest word.
            passages = self._frequency(term) if rarest and cost < _PASSED / 10 else rarest
        elif not rarest and len(term.words[0]) >= _SHORTEST_PREFIX and term.words[0].isalpha():
            # Half a name, or a stem that Turkish or German only ever writes with an ending.
            term = replace(term, prefix=True)
            passages = cost = self._frequency(term)
        else:
            passages = rarest
        rarity = math.log(1 + (self._size - passages + 0.5) / (passages + 0.5))
        pattern = " " + " ".join(stem[word] for word in term.words) + ("" if term.prefix else " ")
        return Sought(term, passages, cost, term.weight * rarity, pattern)

    def candidates(self, query: str, sought: list[Sought], selection: Selection, limit: int) -> list[int]:
        """Passages with one of the rarer terms. In all but a large corpus, every term is rare enough."""
        if not words(query):
            return retrieval.containing(self._db, query, selection, limit)
        ordered = sorted(sought, key=lambda each: each.passages)
        affordable = _within(ordered, [each.cost for each in ordered], _PASSED)
        leading = _within(affordable, [each.passages for each in affordable], _SCORED)
        if self._size <= _SCORED:
            leading = affordable = ordered
        found = []
        if leading:
            expression = _any(leading) if leading == affordable else f"{_any(leading)} AND {_any(affordable)}"
            # Twice the budget, since the counts of common terms are estimates.
            found = retrieval.matches(self._db, expression, selection, limit, 2 * _SCORED)
        elif affordable:
            found = retrieval.matches(self._db, _all(affordable), selection, limit, _SCORED)
        if common := [each for each in ordered if each not in leading]:
            for expression in dict.fromkeys([_all(common[:4]), _all(common[:2]), _any(common)]):
                if len(found) < limit:
                    found += retrieval.newest_matches(self._db, expression, selection, limit)
        return list(dict.fromkeys(found))


def keyword_scores(query: str, sought: list[Sought], entries: list[Entry]) -> dict[int, float]:
    """BM25 as a share of the most that these terms could score, and more for a name spelt exactly."""
    fields = stemmed(
        [part for _, title, section, text in entries for part in (f"{title}\n{section}", text)], sought
    )
    heads, texts = fields[::2], fields[1::2]
    usual, exact = sum(map(len, texts)) / max(1, len(texts)), _exact(query, entries)
    return {
        key: _bm25(sought, head, text, len(text) / usual) + exact.get(key, 0)
        for (key, *_), head, text in zip(entries, heads, texts, strict=True)
    }


def stemmed(texts: Iterable[str], sought: list[Sought]) -> list[str]:
    """Each text as a string in which to look for these terms' patterns."""
    wanted = [stem for each in sought for stem in each.pattern.split()]
    return spaced_stems(list(map(indexed_words, texts)), wanted)


def _exact(query: str, entries: list[Entry]) -> dict[int, float]:
    """Stems cannot tell __init__ from init, or %x from x. The fewer that hold a name, the more it counts."""
    bonus: dict[int, float] = {}
    names = names_in(query)
    texts = {key: f"{section}\n{text}".replace("\\_", "_").lower() for key, _, section, text in entries}
    for name in names:
        pattern = re.compile(
            r"(?<!\w)" * name[0].isalnum() + re.escape(name) + r"(?!\w)" * name[-1].isalnum()
        )
        holders = [key for key, text in texts.items() if name in text and pattern.search(text)]
        for key in holders:
            bonus[key] = bonus.get(key, 0) + _EXACT / len(names) / math.sqrt(len(holders))
    return bonus


def _bm25(sought: list[Sought], head: str, text: str, length: float) -> float:
    score = 0.0
    for each in sought:
        count = text.count(each.pattern) / (1 - _B + _B * length) + _HEADING_WEIGHT * (each.pattern in head)
        score += each.value * count / (count + _K1)
    return score and score / sum(each.value for each in sought)


def _within(sought: list[Sought], costs: list[float], budget: float) -> list[Sought]:
    chosen = []
    for each, cost in zip(sought, costs, strict=True):
        if cost <= budget:
            chosen.append(each)
            budget -= cost
    return chosen


def _all(sought: list[Sought]) -> str:
    return " AND ".join(each.term.expression for each in sought)


def _any(sought: list[Sought]) -> str:
    return "(" + " OR ".join(each.term.expression for each in sought) + ")"
