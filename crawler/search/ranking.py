"""Ranks the passages for one query, in three steps.

1. Gather candidates: the best by BM25, the nearest by vector, and the definitions of the query's names.
2. Read each beside the query, and add up its weighted signals.
3. Lift the best passage of each page, put exact definitions first, and the wanted version before the others.
"""

import math
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from crawler import clock
from crawler.search import editions
from crawler.search.bm25 import KeywordIndex
from crawler.search.candidate import Candidate
from crawler.search.lookup import Exactness, Found, Lookup
from crawler.search.nearest import SignIndex
from crawler.search.packing import Matrix
from crawler.search.scene import Scene
from crawler.search.selecting import best_passing
from crawler.search.signals import Reader, Signals
from crawler.store.index import retrieval
from crawler.store.index.names import parts
from crawler.store.index.retrieval import Place, Selection
from crawler.versions import version_key

_DEFINITIONS = 30  # the most that become candidates
_ASKED_VERSION = 2.0  # added to the score of a page of the version that the query names
# What a source adds to BM25 while candidates are gathered, in about the proportions of weights.py.
_IMPLIED, _NAMED = 0.6, 0.25
_READING_ADDS = 2.5  # the signals that reading adds rise with BM25, so it stands in for them until then
_PAGE = 0.6  # how much of the support of a page's other candidates its best one gets
_HALF_LIFE = 90 * 86_400
_OLDEST_LOSES = 0.3


@dataclass(frozen=True)
class Meaning:
    """The vector side of a search: the stored vectors, and the query's."""

    signs: SignIndex
    vector: Matrix


class Ranking:
    """One query against one state of the corpus."""

    def __init__(
        self, db: sqlite3.Connection, index: KeywordIndex, scene: Scene, selections: list[Selection]
    ) -> None:
        """The first selection is the search's. A second narrows it to the version that the query names."""
        self._db, self._index, self._selections, self._version = db, index, selections, scene.version
        self.scene = scene
        self.passages = len(selections[0].ids or ()) or index.size  # about how many are searched
        self._reader = Reader(scene.query, scene.sought, index.products.count)
        self._bm25 = index.scores(scene.sought) / np.float32(self._reader.total_worth)
        self._lookup = Lookup(scene)

    def candidates(
        self, weights: Signals, meaning: Meaning | None, depth: int, prefer_recent: bool = False
    ) -> list[Candidate]:
        """Return about `depth` candidates, the best first."""
        selection, *in_version = self._selections
        ids = self._gather(selection, weights, meaning, depth)
        for narrower in in_version:
            ids += self._gather(narrower, weights, meaning, depth // 3)
        defined = self._definitions()
        found = self._cited([*ids, *defined], defined)
        self._read(found, defined, meaning)
        for candidate in found:
            candidate.score = candidate.signals.weighted(weights)
            if self._version and editions.covers(self._version, candidate.place.version):
                candidate.score += _ASKED_VERSION
            if prefer_recent:
                candidate.score -= abs(candidate.score) * _loss_by_age(candidate.place)
        _lift_best_of_each_page(found)
        self._lift_exact(found)
        editions.prefer(found, self._version)
        return sorted(found, key=lambda candidate: (-candidate.score, candidate.id))

    def _gather(
        self, selection: Selection, weights: Signals, meaning: Meaning | None, depth: int
    ) -> list[int]:
        """Let both sides name passages, and keep those that the indexes show most worth reading."""
        ids = self._by_keywords(selection, depth) if weights.bm25 else []
        if not meaning:
            return ids
        ids = list({*ids, *self._by_meaning(meaning, selection, depth)})
        sources = self._index.source_by_id[ids]
        bm25, similarities = self._measured(ids, meaning)
        promise = bm25 * weights.bm25 * _READING_ADDS + similarities * weights.similarity
        promise += (self._reader.implied * weights.implied + self._reader.named * weights.named)[sources]
        return [ids[at] for at in np.argsort(-promise)[:depth]]

    def _by_keywords(self, selection: Selection, depth: int) -> list[int]:
        rows = np.flatnonzero(self._bm25 > 0)
        ids, sources, bm25 = self._index.ids[rows], self._index.sources[rows], self._bm25[rows]
        scores = bm25 + (_IMPLIED * self._reader.implied + _NAMED * self._reader.named)[sources]
        found = best_passing(self._db, ids, scores, selection, depth)
        if self._reader.named.any():  # "swift" or "requests" may be meant as a plain word
            elsewhere = (self._reader.named == 0)[sources]
            found += best_passing(self._db, ids[elsewhere], scores[elsewhere], selection, depth // 6)
        return found

    def _by_meaning(self, meaning: Meaning, selection: Selection, depth: int) -> list[int]:
        in_product = None
        if self._reader.named.any():
            in_product = (self._reader.named > 0)[self._index.source_by_id][meaning.signs.ids]
        return meaning.signs.nearest(self._db, meaning.vector, selection, depth, in_product)

    def _measured(self, ids: list[int], meaning: Meaning | None) -> tuple[Matrix, Matrix]:
        """Give the BM25 and the similarity of some passages."""
        bm25 = self._bm25[self._index.row_by_id[ids]]
        known = meaning.signs.similarities(self._db, meaning.vector, ids) if meaning else {}
        # A passage with no vector yet counts as near as its words suggest.
        guesses = bm25 * max([0, *known.values()]) / (bm25.max(initial=0) or 1)
        return bm25, np.array(list(map(known.get, ids, guesses)), np.float32)

    def _definitions(self) -> dict[int, Found]:
        """Find the likeliest definitions, by passage id. Of a passage's several, the best is kept."""

        def promise(found: Found) -> tuple[object, ...]:
            passage_id, version = found.definition.passage_id, found.definition.version
            return (
                self._reader.named[found.definition.source_id] if self._lookup.has_context else 0,
                found.exactness,
                self._bm25[self._index.row_by_id[passage_id]],
                bool(self._version) and editions.covers(self._version, version),
                version_key(version),
            )

        every = self._lookup.definitions(self._db, self._selections[0].filters)
        best: dict[int, Found] = {}
        for found in sorted(every, key=promise, reverse=True)[:_DEFINITIONS]:
            best.setdefault(found.definition.passage_id, found)
        return best

    def _cited(self, ids: list[int], defined: dict[int, Found]) -> list[Candidate]:
        """Cite a definition at its own anchor, and a shared passage in the version that was asked for."""
        places: dict[int, Place] = {}
        for selection in self._selections:
            places |= retrieval.cite(self._db, ids, selection.filters)
        for key, (_, definition) in defined.items():
            place = retrieval.place_at(self._db, definition.document_id, definition.position)
            section = _own_section(place.section, definition.name)
            places[key] = replace(place, anchor=definition.anchor or place.anchor, section=section)
        entries = retrieval.entries(self._db, list(places))
        return [Candidate(key, text, places[key]) for key, _, _, text in entries]

    def _read(self, found: list[Candidate], defined: dict[int, Found], meaning: Meaning | None) -> None:
        bm25, similarities = self._measured([candidate.id for candidate in found], meaning)
        readings = [self._reader.read(candidate.text, candidate.place) for candidate in found]
        unmatched = 1 - max((each.covered + each.implied for each in readings), default=0)
        spelling_alike = max(1, sum(each.spelt for each in readings))
        for candidate, signals, words, similarity in zip(found, readings, bm25, similarities, strict=True):
            definition = defined.get(candidate.id)
            candidate.signals = signals._replace(
                bm25=float(words),
                similarity=float(similarity),
                paraphrased=float(similarity) * unmatched,
                spelt=signals.spelt / math.sqrt(spelling_alike),
                defines=bool(definition),
            )
            candidate.exactness = max(
                definition.exactness if definition else Exactness.NONE,
                self._lookup.by_its_text(candidate.text, candidate.place),
            )

    def _lift_exact(self, found: list[Candidate]) -> None:
        """Raise each degree of exactness above all that is less exact."""
        scores = [candidate.score for candidate in found]
        step = math.ceil(max(scores, default=0) - min(scores, default=0)) + 1
        best_named = self._reader.named.max()
        for candidate in found:
            # "git --dry-run" does not ask for another product's option.
            if self._lookup.has_context and candidate.signals.named < best_named:
                candidate.exactness = Exactness.NONE
            candidate.score += step * candidate.exactness


def _lift_best_of_each_page(found: list[Candidate]) -> None:
    """A page with several good passages is likelier to be the right one. A score is the log of a chance."""
    by_page: defaultdict[int, list[Candidate]] = defaultdict(list)
    for candidate in found:
        by_page[candidate.place.document_id].append(candidate)
    for on_page in by_page.values():
        best = max(on_page, key=lambda candidate: candidate.score)
        best.score += _PAGE * math.log(sum(math.exp(each.score - best.score) for each in on_page))


def _loss_by_age(place: Place) -> float:
    """Enough to put the newer of two good answers first, and too little to bury the only one."""
    age = max(0, clock.now() - place.written_at)
    return _OLDEST_LOSES * (1 - math.pow(2, -age / _HALF_LIFE))


def _own_section(section: str, name: str) -> str:
    """A member's path of headings. Short members share a passage, which is headed by one of them."""
    above, separator, last = section.rpartition(" > ")
    owner = parts(name)[:-1]
    return above + separator + name if owner and parts(last)[:-1] == owner else section
