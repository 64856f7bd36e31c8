"""Which product each source documents, and which words go without saying in it.

A passage of Django's manual is about Django whether or not it says so, and one that does say so is no better
an answer. So a source takes over part of a term's worth from its passages: all of it for the name of its
product, and some for a word that is much commoner there than elsewhere, such as "queryset".
"""

import re
import sqlite3

import numpy as np
from numpy.typing import NDArray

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


class Products:
    """The words by which each source may be called, from its name and the title of its first page."""

    def __init__(self, db: sqlite3.Connection, sources: NDArray[np.int64]) -> None:
        """`sources` has the source id of each passage."""
        self._in_name: dict[int, set[str]] = {}
        self._in_title: dict[int, set[str]] = {}
        for source_id, name, title in retrieval.first_titles(db):
            self._in_name[source_id] = _telling(_SHARED_HOST.sub("", name))
            self._in_title[source_id] = next(filter(None, map(_telling, _TITLE_PARTS.split(title))), set())
        self.count = max(self._in_name, default=0) + 1  # the length of an array that is indexed by source id
        self._sizes = np.bincount(sources, minlength=self.count)

    def judge(
        self, term: str, holders: NDArray[np.int64], may_name: bool
    ) -> tuple[NDArray[np.float32], dict[int, float]]:
        """Say how far each source implies a term, and how surely it names any. `holders` are source ids."""
        counts = np.bincount(holders, minlength=len(self._sizes))
        overall = (len(holders) + 0.5) / (self._sizes.sum() + 1)
        # One mention says nothing about a source.
        within = (np.maximum(0, counts - 1) + _PRIOR * overall) / (self._sizes + _PRIOR)
        implied = np.clip(1 - np.log(within) / np.log(overall), 0, _NAME_IMPLIED)
        named = self._named(term, counts) if may_name else {}
        for source, sureness in named.items():
            implied[source] = max(implied[source], sureness * _NAME_IMPLIED)
        return implied.astype(np.float32), named

    def _named(self, term: str, counts: NDArray[np.int64]) -> dict[int, float]:
        share = counts / (self._sizes + _PRIOR)
        elsewhere = (counts.sum() - counts + 5) / (self._sizes.sum() - self._sizes + 100)
        typical = share / elsewhere
        named = {}
        for source, in_name in self._in_name.items():
            in_title = self._in_title[source]
            # "Apache" is enough for Apache HTTP Server, since few others say it. "Server" is not.
            peculiarity = float(np.clip(np.log10(max(1, typical[source])) / 1.5, 0, 1))
            if term in in_name:
                named[source] = max(1 / len(in_name), peculiarity)
            elif term in in_title and typical[source] > 2:  # a first page may be about anything
                named[source] = max(1 / len(in_title), peculiarity)
            elif (
                typical[source] > 20
                and len(term) > 2
                and any(word.startswith(term) for word in in_name | in_title)
            ):
                named[source] = peculiarity  # Postgres
            elif typical[source] > 30 and share[source] > 0.1 and not in_name | in_title:
                named[source] = peculiarity  # its first page is called "Introduction"
        return named


def _telling(text: str) -> set[str]:
    """The stems of a name or a title that could tell its product from others."""
    return set(stems([word for word in words(text) if word not in _GENERIC and not word.isdigit()]))
