"""Which product each source documents, and which words go without saying in it.

A passage of Django's manual is about Django whether or not it says so, and one that does say so is no better
an answer. So a source takes over part of a term's worth from its passages: all of it for the name of its
product, and some for a word that is much commoner there than elsewhere, such as "queryset".
"""

import re
import sqlite3

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crawler.store.index import retrieval
from crawler.store.index.terms import stems
from crawler.store.index.words import words

_SAID_OF_ANY_SITE = """
a an and the of for to with in on s welcome home main front page index contents table overview introduction
intro getting started doc docs documentation manual guide guides reference handbook tutorial api user users
developer developers dev administrator help support learn wiki official online project version release
www com org net io app ai co readthedocs gitbook html htm en us latest stable current master localhost
sitemap xml llms txt
"""
_GENERIC = frozenset(_SAID_OF_ANY_SITE.split())
_TITLE_PARTS = re.compile(r": | [-–—|·] ")
_SHARED_HOST = re.compile(r"\.(?:github|gitlab)\.io\b")

_PRIOR = (
    50  # passages of the whole corpus's kind that are added to each source, so that a small one says little
)
_NAME_IMPLIED = 0.9  # not 1, so that a query of the name alone still finds the passages that say it
_SHORTEST_NICKNAME = 4


def rarity(holders: ArrayLike, passages: ArrayLike) -> NDArray[np.float64]:
    """BM25's inverse document frequency."""
    return np.asarray(np.log((np.asarray(passages) + 1) / (np.asarray(holders) + 0.5)))


class Products:
    """The words by which each source may be called, from its name and the title of its first page."""

    def __init__(self, db: sqlite3.Connection, sources: NDArray[np.int64]) -> None:
        """`sources` has the source id of each passage."""
        self._in_name: dict[int, set[str]] = {}
        self._in_title: dict[int, set[str]] = {}
        for source_id, name, title in retrieval.first_titles(db):
            self._in_name[source_id] = _telling(_SHARED_HOST.sub("", name))
            self._in_title[source_id] = next(filter(None, map(_telling, _TITLE_PARTS.split(title))), set())
        self._sizes = np.bincount(sources, minlength=max(self._in_name, default=0) + 1)

    def judge(self, term: str, holders: NDArray[np.int64]) -> tuple[NDArray[np.float32], frozenset[int]]:
        """Say how far each source implies a term, and which it names, from the source of each holder."""
        counts = np.bincount(holders, minlength=len(self._sizes))
        passages = max(1, int(self._sizes.sum()))
        within = rarity(counts + _PRIOR * len(holders) / passages, self._sizes + _PRIOR)
        implied = np.clip(1 - within / rarity(len(holders), passages), 0, _NAME_IMPLIED)
        named = self._named(term, counts) if term.isalnum() else []
        implied[named] = _NAME_IMPLIED
        return implied.astype(np.float32), frozenset(named)

    def _named(self, term: str, counts: NDArray[np.int64]) -> list[int]:
        named = {source for source, called in self._in_name.items() if term in called}
        share = counts / (self._sizes + _PRIOR)
        elsewhere = (counts.sum() - counts + 5) / (self._sizes.sum() - self._sizes + 100)
        # A first page may be about anything, so a word of its title must also be typical of the source.
        for source in np.flatnonzero((share > 0.02) & (share > 2 * elsewhere)).tolist():
            called = self._in_title.get(source, set()) | self._in_name.get(source, set())
            is_nickname = len(term) >= _SHORTEST_NICKNAME and any(word.startswith(term) for word in called)
            # Some first pages are called "Introduction". Then the name is a word peculiar to the source.
            is_peculiar = not called and share[source] > 0.1 and share[source] > 30 * elsewhere[source]
            if term in called or is_nickname or is_peculiar:
                named.add(source)
        return sorted(named)


def _telling(text: str) -> set[str]:
    """The stems of a name or a title that could tell its product from others."""
    return set(stems([word for word in words(text) if word not in _GENERIC and not word.isdigit()]))
