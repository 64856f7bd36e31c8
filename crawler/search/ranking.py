"""Ranks the passages for one query, in three steps.

1. Gather candidates: the best by BM25, the nearest by vector, and the definitions of the query's names.
2. Read each beside the query, and add up its weighted signals.
3. Put exact definitions first, and the wanted version before the others.
"""

import math
import sqlite3
from dataclasses import dataclass, replace

import numpy as np

from crawler.search import editions
from crawler.search.bm25 import KeywordIndex
from crawler.search.candidate import Candidate
from crawler.search.lookup import Exactness, Lookup
from crawler.search.nearest import SignIndex
from crawler.search.packing import Matrix
from crawler.search.query import Query
from crawler.search.selecting import best_passing
from crawler.search.signals import Reader, Signals
from crawler.store.index import retrieval
from crawler.store.index.names import Definition
from crawler.store.index.retrieval import Place, Selection
from crawler.versions import version_key

_DEFINITIONS = 30  # the most that become candidates
_ASKED_VERSION = 2.0  # added to the score of a page of the version that the query names


@dataclass(frozen=True)
class Meaning:
    """The vector side of a search: the stored vectors, and the query's."""

    signs: SignIndex
    vector: Matrix


class Ranking:
    """One query against one state of the corpus."""

    def __init__(
        self, db: sqlite3.Connection, index: KeywordIndex, query: Query, selection: Selection, version: str
    ) -> None:
        """`version` is the one that the query names, which is preferred but not required."""
        self._db, self._index, self._selection, self._version = db, index, selection, version
        self.sought = index.look_up(db, query)
        self._reader = Reader(query, self.sought)
        self._bm25 = index.scores(self.sought)
        self._named_sources = {source for each in self.sought for source in each.named}
        self._lookup = Lookup(query, {each.term for each in self.sought if each.named}, version)
        self._selections = [selection]
        if version:
            self._selections.append(retrieval.select(db, replace(selection.filters, version=version)))

    def candidates(self, weights: Signals, meaning: Meaning | None, depth: int) -> list[Candidate]:
        """Return about `depth` candidates from each side that has weight, the best first."""
        ids = self._by_keywords(depth) if weights.bm25 else []
        if meaning:
            ids += self._by_meaning(meaning, depth // 2)
        defined = self._definitions()
        found = self._cited([*ids, *defined], defined)
        self._read(found, defined, meaning)
        for candidate in found:
            candidate.score = sum(map(float.__mul__, map(float, weights), map(float, candidate.signals)))
            if self._version and editions.covers(self._version, candidate.place.version):
                candidate.score += _ASKED_VERSION
        self._lift_exact(found)
        editions.prefer(found, self._version)
        return sorted(found, key=lambda candidate: (-candidate.score, candidate.id))

    def _by_keywords(self, depth: int) -> list[int]:
        rows = np.flatnonzero(self._bm25)
        if not len(rows):
            return []
        implied = sum(np.float32(each.worth) * each.implied for each in self.sought)
        scores = self._bm25[rows] + np.asarray(implied)[self._index.sources[rows]] * np.float32(0.6)
        ids = self._index.ids[rows]
        return [key for each in self._selections for key in best_passing(self._db, ids, scores, each, depth)]

    def _by_meaning(self, meaning: Meaning, depth: int) -> list[int]:
        preferred = None
        if self._named_sources:
            sources = self._index.sources[self._index.rows_of(meaning.signs.ids)]
            preferred = np.isin(sources, list(self._named_sources))
        return meaning.signs.nearest(self._db, meaning.vector, self._selection, depth, preferred)

    def _definitions(self) -> dict[int, tuple[Exactness, Definition]]:
        """The likeliest definitions, by passage id. Of a passage's several, the best is kept."""

        def promise(pair: tuple[Exactness, Definition]) -> tuple[object, ...]:
            exactness, definition = pair
            row = self._index.rows_of([definition.passage_id])[0]
            return (
                int(self._index.sources[row]) in self._named_sources,
                exactness,
                self._bm25[row],
                bool(self._version) and editions.covers(self._version, definition.version),
                version_key(definition.version),
            )

        found = self._lookup.definitions(self._db, self._selection.filters)
        best: dict[int, tuple[Exactness, Definition]] = {}
        for pair in sorted(found, key=promise, reverse=True)[:_DEFINITIONS]:
            best.setdefault(pair[1].passage_id, pair)
        return best

    def _cited(self, ids: list[int], defined: dict[int, tuple[Exactness, Definition]]) -> list[Candidate]:
        """Cite a definition at its own anchor, and a shared passage in the version that was asked for."""
        places: dict[int, Place] = {}
        for selection in self._selections:
            places |= retrieval.cite(self._db, ids, selection.filters)
        for key, (_, definition) in defined.items():
            place = retrieval.place_at(self._db, definition.document_id, definition.position)
            places[key] = replace(place, anchor=definition.anchor or place.anchor)
        return [
            Candidate(key, text, places[key]) for key, _, _, text in retrieval.entries(self._db, list(places))
        ]

    def _read(
        self,
        found: list[Candidate],
        defined: dict[int, tuple[Exactness, Definition]],
        meaning: Meaning | None,
    ) -> None:
        ids = [candidate.id for candidate in found]
        bm25 = (self._bm25[self._index.rows_of(ids)] / self._reader.total).tolist()
        similarity = meaning.signs.similarities(self._db, meaning.vector, ids) if meaning else {}
        # A passage with no vector yet counts as near as its words suggest.
        per_word = max([0, *similarity.values()]) / (max(bm25, default=0) or 1)
        for candidate, words in zip(found, bm25, strict=True):
            candidate.signals = self._reader.read(
                candidate.text, candidate.place, candidate.place.source_id
            )._replace(
                bm25=words,
                defines=candidate.id in defined,
                similarity=similarity.get(candidate.id, per_word * words),
            )
            stated = defined[candidate.id][0] if candidate.id in defined else Exactness.NONE
            candidate.exactness = max(stated, self._lookup.by_its_text(candidate.text, candidate.place))

    def _lift_exact(self, found: list[Candidate]) -> None:
        """Raise each degree of exactness above all that is less exact. A named product's come first."""
        in_product = [each for each in found if each.exactness and each.signals.named]
        scores = [candidate.score for candidate in found]
        step = math.ceil(max(scores, default=0) - min(scores, default=0)) + 1
        for candidate in found:
            if self._lookup.names_a_product and not candidate.signals.named and in_product:
                candidate.exactness = Exactness.NONE
            candidate.score += step * candidate.exactness
