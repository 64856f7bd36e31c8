"""Reads a candidate passage beside the query, and measures what speaks for and against it."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from itertools import compress, count, pairwise
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import numpy as np

from crawler.search import page_kinds
from crawler.search.bm25 import Sought
from crawler.search.query import FILLERS, Query
from crawler.store.index.retrieval import Place
from crawler.store.index.terms import stems, symbols, terms_of_token, tokens
from crawler.store.index.words import without_link_targets, words

Positions = dict[str, list[int]]
"""For each of the query's terms that a text holds, the numbers of the tokens that hold it."""

_SENTENCE = 16  # tokens
_NEAR = 4
_LONG = 2_000  # characters


class Signals(NamedTuple):
    """What is known for and against a passage, each from about 0 to 1. weights.py says how much each counts.

    A share of the query weighs each term by its rarity, and leaves out what the passage's source implies.
    """

    bm25: float = 0  # as a share of the most that the query could score
    similarity: float = 0  # of the vectors
    paraphrased: float = 0  # the similarity again, as far as no candidate holds the query's words
    # The source
    implied: float = 0  # the share of the query that goes without saying there
    named: float = 0  # how surely the query names its product
    # Shares of the query
    covered: float = 0  # anywhere in the passage or above it
    as_typed: float = 0  # with the very endings that were typed
    in_a_sentence: float = 0  # in the best few words of the text
    in_phrases: float = 0  # beside the same neighbours as in the query
    in_path: float = 0  # in the title and the headings above the passage
    in_address: float = 0
    # Whether the passage is about the query and little else
    heading_asked: float = 0  # the share of its heading's words that are in the query
    title_asked: float = 0
    spelt: float = 0  # exactly as the query spells names such as __init__; less if many candidates do so
    defines: float = 0  # one of those names
    # The kind of passage
    history: float = 0  # of releases, which the query does not ask for
    contents: float = 0  # a list of other pages or names, which the query does not ask for
    opens_section: float = 0
    prose: float = 0  # sentences, rather than code or a table
    length: float = 0

    def weighted(self, weights: "Signals") -> float:
        return sum(value * weight for value, weight in zip(self, weights, strict=True))


class Reader:
    """Measures passages against one query."""

    def __init__(self, query: Query, sought: list[Sought], sources: int) -> None:
        self._query, self._sought = query, sought
        self.total_worth = sum(each.worth for each in sought) or 1
        # These two signals are the same for every passage of a source, and are kept by source id.
        self.implied, self.named = np.zeros((2, sources), np.float32)
        for each in sought:
            self.implied += each.implied * each.worth / self.total_worth
            for source_id, sureness in each.named.items():
                self.named[source_id] = min(1, self.named[source_id] + sureness)
        self._wanted = frozenset([*query.stems, *(form for each in sought for form in each.forms)])
        self._symbols = {each.term for each in sought if not words(each.term)}
        self._stem_of_typed = dict(zip(words(query.text), query.stems, strict=False))
        self._spellings = list(map(_spelling, query.names))
        self._fillers = {
            word.encode(): (stem,) for word, stem in self._stem_of_typed.items() if word in FILLERS
        }
        # Stemming rewrites only the end of a word, so an ASCII token without any of these holds no term.
        first_stems = {form.split()[0] for each in sought for form in each.forms}
        beginnings = [re.escape(stem[: max(2, len(stem) - 2)].encode()) for stem in first_stems]
        self._may_match = re.compile(b"|".join([rb"[\x80-\xff]", *beginnings]))
        self._wanted_in = cache(self._find_wanted_in)
        self._shares_in = cache(self._find_shares_in)
        self._asked_share = cache(self._find_asked_share)

    def read(self, markdown: str, place: Place) -> Signals:
        """Measure what the passage and its place can tell. ranking.py adds the rest."""
        shares = self._shares_in(place.source_id)

        def share(terms: Collection[str]) -> float:
            return sum(shares.get(term, 0) for term in terms)

        text = without_link_targets(markdown)
        plain = words(f"{place.section} {text}")
        positions = self._positions(text)
        in_path = self._positions(f"{place.title} {place.section}").keys()
        held_symbols = self._symbols.intersection(symbols(text)) if self._symbols else ()
        return Signals(
            implied=float(self.implied[place.source_id]),
            named=float(self.named[place.source_id]),
            covered=share({*positions, *in_path, *held_symbols}),
            as_typed=share({self._stem_of_typed[word] for word in self._stem_of_typed.keys() & plain}),
            in_a_sentence=max(map(share, _sentences(positions)), default=0),
            in_phrases=sum(
                share(pair) / 2 * _togetherness(positions, *pair) for pair in set(pairwise(self._query.stems))
            ),
            in_path=share(in_path),
            in_address=share(self._positions(unquote(urlsplit(place.url).path))),
            heading_asked=self._asked_share(place.section.rpartition(" > ")[2] or place.title),
            title_asked=self._asked_share(place.title),
            spelt=self._share_spelt(f"{place.title}\n{place.section}\n{text}"),
            history=not self._query.asks_for_history and page_kinds.is_history(place.url, place.title),
            contents=0
            if self._query.asks_for_contents
            else page_kinds.contents(place.url, place.title, text),
            opens_section=text.startswith("#"),
            prose=min(1, 3 * sum(map(FILLERS.__contains__, plain)) / (len(plain) + 1)),
            length=math.log(1 + min(len(text), _LONG) / 50, 1 + _LONG / 50),
        )

    def _find_shares_in(self, source_id: int) -> dict[str, float]:
        return {
            form: each.worth * (1 - float(each.implied[source_id])) / self.total_worth
            for each in self._sought
            for form in each.forms
        }

    def _find_wanted_in(self, token: bytes) -> Collection[str]:
        if self._may_match.search(lower := token.lower()):
            return self._wanted.intersection(terms_of_token(token))
        return self._fillers.get(lower, ())

    def _positions(self, text: str) -> Positions:
        positions: Positions = defaultdict(list)
        by_token = list(map(self._wanted_in, tokens(text)))
        for number in compress(count(), by_token):
            for term in by_token[number]:
                positions[term].append(number)
        return positions

    def _find_asked_share(self, heading: str) -> float:
        telling = [word for word in words(heading) if not word.isdigit()]
        said = set(stems([word for word in telling if word not in FILLERS or word in self._query.terms]))
        return len(said & self._wanted) / (len(said) + 0.5)

    def _share_spelt(self, text: str) -> float:
        if not self._spellings:
            return 0
        text = text.replace("\\", "").lower()
        return sum(bool(spelling.search(text)) for spelling in self._spellings) / len(self._spellings)


def _sentences(positions: Positions) -> Iterable[set[str]]:
    """Give the terms within each run of _SENTENCE tokens, for runs that overlap by half."""
    runs: defaultdict[int, set[str]] = defaultdict(set)
    for term, numbers in positions.items():
        for half in {2 * number // _SENTENCE for number in numbers}:
            runs[half].add(term)
            runs[half - 1].add(term)
    return runs.values()


def _togetherness(positions: Positions, first: str, second: str) -> float:
    """Give 1 if the second term follows the first somewhere, and a half if they only come near each other."""
    if first not in positions or second not in positions:
        return 0
    seconds = set(positions[second])
    if any(number in seconds or number + 1 in seconds for number in positions[first]):
        return 1
    is_near = any(
        not seconds.isdisjoint(range(number - _NEAR, number + _NEAR + 1)) for number in positions[first]
    )
    return 0.5 if is_near else 0


def _spelling(name: str) -> re.Pattern[str]:
    """Match a name, but not within a longer one: 3.2.1 is not in 3.2.13."""
    literal = re.escape(name.lower())
    # With the literal first, re can skip ahead to it.
    not_after_word = rf"(?<!\w{literal})" if name[0].isalnum() else ""
    not_before_word = r"(?!\w|\.\d)" if name[-1].isalnum() else ""
    return re.compile(literal + not_after_word + not_before_word)
