"""Reads a candidate passage beside the query, and measures what speaks for and against it."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from crawler.search import page_kinds
from crawler.search.bm25 import Sought
from crawler.search.query import FILLERS, Query
from crawler.store.index.retrieval import Place
from crawler.store.index.terms import stems, symbols, tokens, word_terms
from crawler.store.index.words import without_link_targets, words

_FILLER_STEMS = frozenset(stems(list(FILLERS)))


class Signals(NamedTuple):
    bm25: float = 0
    product: float = 0
    named: float = 0
    covered: float = 0
    paragraph: float = 0
    sentence: float = 0
    opening: float = 0
    in_heading: float = 0
    in_path: float = 0
    in_address: float = 0
    heading_asked: float = 0
    title_asked: float = 0
    phrases: float = 0
    heading_phrases: float = 0
    spelt: float = 0
    spelt_in_heading: float = 0
    defines: float = 0
    history: float = 0
    history_asked: float = 0
    contents: float = 0
    labels: float = 0
    length: float = 0
    first: float = 0
    code: float = 0
    prose: float = 0
    similarity: float = 0
    similarity2: float = 0


class Reader:
    def __init__(self, query: Query, sought: list[Sought]) -> None:
        self._query, self._sought = query, sought
        self.total = sum(each.worth for each in sought) or 1
        self._asked = {form for each in sought for form in each.forms} | set(query.stems)
        self._spellings = [(name.lower(), _spelling(name)) for name in query.names]
        self._has_symbols = any(not words(each.term) for each in sought)
        self._worth = lru_cache(maxsize=None)(self._worth_in)

    def _worth_in(self, source: int) -> tuple[dict[str, float], dict[str, float], float, bool]:
        worth = {
            each.term: each.worth * (1 - float(each.implied[source])) / self.total for each in self._sought
        }
        forms = {form: worth[each.term] for each in self._sought for form in each.forms}
        phrases = {
            f" {a} {b} ": (worth.get(a, 0) + worth.get(b, 0)) / 2 for a, b in pairwise(self._query.stems)
        }
        return forms, phrases, 1 - sum(worth.values()), any(source in each.named for each in self._sought)

    def read(self, text: str, place: Place, source: int) -> Signals:
        worth, phrases, product, named = self._worth(source)
        wanted = set(worth)

        def share(terms: Iterable[str]) -> float:
            return sum(map(worth.__getitem__, terms))

        text = without_link_targets(text)
        heading = place.section.rpartition(" > ")[2] or place.title
        path = wanted.intersection(word_terms(f"{place.title} {place.section}"))
        address = wanted.intersection(word_terms(unquote(urlsplit(place.url).path)))
        blocks = text.split("\n\n")
        paragraphs = [wanted.intersection(word_terms(block)) for block in blocks]
        body = [p for p, b in zip(paragraphs, blocks, strict=True) if not b.startswith("#")]
        sentences = [wanted.intersection(word_terms(block)) for block in re.split(r"\n|(?<=[.?!]) ", text)]
        held = path.union(*paragraphs, wanted.intersection(symbols(text)) if self._has_symbols else ())
        running, running_heading = _spaced_stems(text), _spaced_stems(heading)
        lower = f"{place.section}\n{text}".replace("\\", "").lower()
        head = f"{place.title}\n{heading}".lower()
        history = page_kinds.is_history(place.url, place.title)
        n = len(self._spellings) or 1
        toks = running.split()
        return Signals(
            product=product,
            named=named,
            covered=share(held),
            paragraph=max(share(each | path) for each in paragraphs),
            sentence=max(share(each) for each in sentences),
            opening=share(path.union(*body[:2])),
            in_heading=share(wanted.intersection(word_terms(heading))),
            in_path=share(path),
            in_address=share(address),
            heading_asked=self._asked_share(running_heading),
            title_asked=self._asked_share(_spaced_stems(place.title)),
            phrases=sum(w for phrase, w in phrases.items() if phrase in running),
            heading_phrases=sum(w for phrase, w in phrases.items() if phrase in running_heading),
            spelt=sum(name in lower and bool(p.search(lower)) for name, p in self._spellings) / n,
            spelt_in_heading=sum(name in head and bool(p.search(head)) for name, p in self._spellings) / n,
            history=history and not self._query.asks_for_history,
            history_asked=history and self._query.asks_for_history,
            contents=page_kinds.is_contents(place.url, place.title) and not self._query.asks_for_contents,
            labels=0 if self._query.asks_for_contents else page_kinds.share_of_labels(text),
            length=math.log(min(len(text), 2000) + 50) / 5,
            first=place.position == 0,
            code="```" in text,
            prose=min(1, 3 * sum(map(_FILLER_STEMS.__contains__, toks)) / (len(toks) + 1)),
        )

    def _asked_share(self, spaced: str) -> float:
        said = {
            stem
            for stem in spaced.split()
            if not stem.isdigit() and (stem not in _FILLER_STEMS or stem in self._query.terms)
        }
        return len(said & self._asked) / (len(said) + 0.5)


def _spelling(name: str) -> re.Pattern[str]:
    before, after = r"(?<!\w)" * name[0].isalnum(), r"(?!\w|\.\d)" * name[-1].isalnum()
    return re.compile(before + re.escape(name.lower()) + after)


def _spaced_stems(text: str) -> str:
    return f" {' '.join(filter(None, map(_token_stems, tokens(text))))} "


@lru_cache(maxsize=1 << 15)
def _token_stems(token: bytes) -> str:
    return " ".join(stems(words(token.decode())))
