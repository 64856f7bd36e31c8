"""Which product each source documents, and which words go without saying in it.

A passage of Django's manual is about Django whether or not it says so, and one that does say so is no better
an answer. So a source takes over part of a term's worth from its passages: all of it for the name of its
product, and some for a word that is much commoner there than elsewhere, such as "queryset".
"""

import math
import re
import sqlite3
import string
from collections import Counter
from itertools import chain
from typing import NamedTuple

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

_PRIOR = 50  # average passages that are added to each source, so that a small one says little
_NAME_IMPLIED = 0.9  # not 1, so that a query of the name alone still finds the passages that say it
_TYPICAL, _PECULIAR = 2, 32  # how many times commoner a word is in a source than elsewhere


class _Names(NamedTuple):
    """The stems by which one source may be called."""

    in_name: frozenset[str]
    in_title: frozenset[str]  # of its first page

    def sureness(self, term: str, lift: float, share: float, namesakes: int) -> float:
        """Judge from 0 to 1 whether a term names the source.

        `share` of its passages hold the term, which is `lift` times as many as elsewhere. The names of so
        many `namesakes` hold it, as python-flask and python-attrs hold "python".
        """
        # "Apache" is enough for Apache HTTP Server, since few others say it. "Server" is a third of the name.
        peculiarity = min(1, math.log(max(1, lift), _PECULIAR))
        every = self.in_name | self.in_title
        if term in self.in_name:
            return (
                1
                if len(self.in_name) == 1
                else max(1 / len(self.in_name) / namesakes, peculiarity, self._by_title(term, lift))
            )
        if by_title := self._by_title(term, lift):
            return max(by_title, peculiarity)
        # Postgres, or psycopg2.
        is_short_form = len(term.rstrip(string.digits)) > 2 and any(
            word.startswith(term.rstrip(string.digits)) for word in every
        )
        is_unnamed = not every and share > 0.1  # its first page is called "Introduction"
        return peculiarity if (is_short_form or is_unnamed) and lift > _PECULIAR / 2 else 0

    def _by_title(self, term: str, lift: float) -> float:
        """A first page may be about anything, so a word of its title must also be typical of the source."""
        return 1 / len(self.in_title) if term in self.in_title and lift > _TYPICAL else 0


class Products:
    """What each source is called, and how many passages it has."""

    def __init__(self, db: sqlite3.Connection, sources: NDArray[np.int64]) -> None:
        """`sources` has the source id of each passage."""
        self._names: dict[int, _Names] = {}
        for source_id, name, title in retrieval.first_titles(db):
            in_title = next(filter(None, map(_telling, _TITLE_PARTS.split(title))), frozenset[str]())
            self._names[source_id] = _Names(_telling(_SHARED_HOST.sub("", name)), in_title)
        different = {names.in_name for names in self._names.values()}  # the versions of a product count once
        self._namesakes = Counter(chain.from_iterable(different))
        self.count = max(self._names, default=0) + 1  # the length of an array that is indexed by source id
        self._sizes = np.bincount(sources, minlength=self.count)

    def judge(
        self, term: str, holders: NDArray[np.int64], may_name: bool
    ) -> tuple[NDArray[np.float32], dict[int, float]]:
        """Say how far each source implies a term, and how surely it names any. `holders` are source ids."""
        counts = np.bincount(holders, minlength=self.count)
        overall = (len(holders) + 0.5) / (self._sizes.sum() + 1)
        # One mention says nothing about a source.
        within = (np.maximum(0, counts - 1) + _PRIOR * overall) / (self._sizes + _PRIOR)
        # The part of the term's rarity that is gone once the source is known.
        implied = np.clip(1 - np.log(within) / np.log(overall), 0, _NAME_IMPLIED)
        named = self._named(term, counts) if may_name else {}
        for source_id, sureness in named.items():
            implied[source_id] = max(implied[source_id], sureness * _NAME_IMPLIED)
        return implied.astype(np.float32), named

    def _named(self, term: str, counts: NDArray[np.int64]) -> dict[int, float]:
        shares = counts / (self._sizes + _PRIOR)
        # Where there is little else, as in a corpus of one source, a twentieth is taken to be usual.
        elsewhere = (counts.sum() - counts + 5) / (self._sizes.sum() - self._sizes + 100)
        lifts = (shares / elsewhere).tolist()
        sureness = {
            source_id: names.sureness(term, lifts[source_id], shares[source_id], self._namesakes[term])
            for source_id, names in self._names.items()
            if lifts[source_id] > _TYPICAL or term in names.in_name
        }
        named = {source_id: value for source_id, value in sureness.items() if value}
        # "Django" is all of one product's name, so it says less of Django REST framework.
        if in_full := {source_id for source_id in named if {term} in self._names[source_id]}:
            return {key: value if key in in_full else value / 2 for key, value in named.items()}
        return named


def _telling(text: str) -> frozenset[str]:
    """The stems of a name or a title that could tell its product from others."""
    return frozenset(stems([word for word in words(text) if word not in _GENERIC and not word.isdigit()]))
