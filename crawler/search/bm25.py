"""BM25 over every passage that holds a term of the query. No passage is passed over, at any size."""

import math
import sqlite3
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.search.products import Products
from crawler.search.query import HINT, Query
from crawler.store.database import get_meta
from crawler.store.index import keywords
from crawler.store.index import postings as layout
from crawler.store.index.segments import Segment

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

K1, B = 1.0, 0.5  # BM25's constants. Passages are cut to a limit, so their length matters less than usual.
# A term in the title, in the section's path, or in its last heading counts as so many in the text.
IN_A_HEADING = 1.5
_COMPLETIONS = 16
_SURE = 0.8  # that a word is a product's name


@dataclass(frozen=True)
class Sought:
    """A term of a query, with what the corpus says about it."""

    term: str
    forms: tuple[str, ...]  # the terms of the index that stand for it: as a rule, itself
    worth: float  # its weight in the query, times its rarity
    rows: Integers  # the passages that hold it, as rows of the index
    sources: Integers  # the source id of each
    strengths: Floats  # how strongly each of them holds it, from 0 to 1
    implied: Floats  # for each source id, how far the term goes without saying there, from 0 to 1
    named: dict[int, float]  # for the sources whose product it may name, how surely, from 0 to 1

    @property
    def names_a_product(self) -> bool:
        return any(sureness >= _SURE for sureness in self.named.values())


class _Piece(NamedTuple):
    """A segment's passages, and whether each still counts."""

    until: int
    slots: NDArray[np.void]
    alive: NDArray[np.bool_]


class KeywordIndex:
    """The keyword side of one state of the corpus. Each entry of each segment is a row.

    It holds a few numbers for each row, and reads postings when a query needs them.
    """

    def __init__(self, db: sqlite3.Connection, previous: "KeywordIndex | None" = None) -> None:
        self._unsaved: list[Segment] = _waiting_segments(db, previous._unsaved if previous else [])
        pieces = [_stored_piece(db, span) for span in keywords.stored_spans(db)]
        pieces += [_checked_piece(db, each.after, each.until, each.slots) for each in self._unsaved]
        starts = np.cumsum([0, *(len(piece.slots) for piece in pieces)])
        self._first_row = {piece.until: int(start) for piece, start in zip(pieces, starts, strict=False)}
        slots = np.concatenate([np.empty(0, layout.SLOT), *(piece.slots for piece in pieces)])
        self._alive = np.concatenate([np.empty(0, bool), *(piece.alive for piece in pieces)])
        # By row: each passage and its source, and what one occurrence counts for in a text of its length.
        self.ids: Integers = np.where(self._alive, slots["id"].astype(np.int64), -1)
        self.sources: Integers = np.where(self._alive, slots["source_id"], 0).astype(np.int64)
        self.size = int(self._alive.sum())
        usual_length = max(1, slots["length"][self._alive].sum() / max(1, self.size))
        self._per_occurrence = (1 / (1 - B + B * slots["length"] / usual_length)).astype(np.float32)
        # By passage id.
        self.row_by_id = np.zeros(self.ids.max(initial=0) + 1, np.int32)
        self.row_by_id[self.ids[self._alive]] = np.flatnonzero(self._alive)
        self.source_by_id = np.zeros_like(self.row_by_id)
        self.source_by_id[self.ids[self._alive]] = self.sources[self._alive]
        self.products = Products(db, self.sources[self._alive])

    def look_up(self, db: sqlite3.Connection, query: Query) -> list[Sought]:
        """Look up the terms of a query, and the other spellings of its words."""
        sought = [self.sought(db, term, weight) for term, weight in query.terms.items()]
        # The "py" of SciPy is no further clue.
        products = {each.term for each in sought if each.names_a_product}
        hints = {term for word, terms in query.hints.items() if word not in products for term in terms}
        return sought + [self.sought(db, term, HINT) for term in sorted(hints - query.terms.keys())]

    def scores(self, sought: list[Sought]) -> Floats:
        """Score every row by BM25, less the part of each term that its source implies."""
        scores = np.zeros(len(self.ids), np.float32)
        for each in sought:
            worth_by_source = np.float32(each.worth) * (1 - each.implied)
            np.add.at(scores, each.rows, worth_by_source[each.sources] * each.strengths)
        return scores

    def sought(self, db: sqlite3.Connection, term: str, weight: float) -> Sought:
        """Look one term up."""
        forms = [term]
        rows, postings = self._postings(db, term)
        # An unknown word may be half a name, or a stem that Turkish or German only writes with an ending.
        if not len(rows) and (forms := self._completions(db, term)):
            found = [self._postings(db, form) for form in forms]
            rows, first = np.unique(np.concatenate([each[0] for each in found]), return_index=True)
            postings = np.concatenate([each[1] for each in found])[first]
        occurrences = (postings & layout.COUNT).astype(np.float32) * self._per_occurrence[rows]
        occurrences += np.bitwise_count(postings & layout.FLAGS) * np.float32(IN_A_HEADING)
        sources = self.sources[rows]
        implied, named = self.products.judge(term, sources, may_name=weight == 1)
        worth = weight * math.log((self.size + 1) / (len(rows) + 0.5))
        return Sought(
            term, tuple(forms), worth, rows, sources, occurrences / (occurrences + K1), implied, named
        )

    def _postings(self, db: sqlite3.Connection, term: str) -> tuple[Integers, NDArray[np.uint32]]:
        """Read the living postings of a term, and the row of each."""
        bucket = layout.bucket_of(term)
        lists = keywords.postings(db, bucket)
        lists |= {
            each.until: each.buckets[bucket].postings for each in self._unsaved if bucket in each.buckets
        }
        own = layout.of_term(term, lists.values())
        postings = np.concatenate([np.empty(0, np.uint32), *own])
        rows = np.array([self._first_row[until] for until in lists], np.int64).repeat(list(map(len, own)))
        rows += postings >> layout.SLOT_SHIFT & layout.SLOT_MASK
        if self.size == len(self.ids):
            return rows, postings
        alive = self._alive[rows]
        return rows[alive], postings[alive]

    def _completions(self, db: sqlite3.Connection, beginning: str) -> list[str]:
        if len(beginning) < layout.BEGINNING or not beginning.isalpha():
            return []
        bucket = layout.bucket_of(beginning[: layout.BEGINNING])
        lists = keywords.stems(db, bucket)
        lists += [each.buckets[bucket].stems for each in self._unsaved if bucket in each.buckets]
        found = {stem for stem in "".join(lists).split() if stem.startswith(beginning)}
        return sorted(found)[:_COMPLETIONS]


def _waiting_segments(db: sqlite3.Connection, earlier: list[Segment]) -> list[Segment]:
    """Index in memory what a running or killed crawl has not yet indexed, going on from an earlier state."""
    after = keywords.indexed_until(db)
    # Another thread's snapshot may have been newer than this one.
    still_true = earlier and earlier[0].after == after and earlier[-1].until <= get_meta(db, "seq")
    kept = earlier if still_true else []
    waiting = keywords.waiting_spans(db, kept[-1].until if kept else after)
    return [*kept, *(keywords.build(db, span.after, span.until) for span in waiting)]


def _stored_piece(db: sqlite3.Connection, span: keywords.Span) -> _Piece:
    slots = keywords.slots(db, span)
    if span.living < span.indexed:
        return _checked_piece(db, span.after, span.until, slots)
    return _Piece(span.until, np.frombuffer(slots, layout.SLOT), np.ones(span.indexed, bool))


def _checked_piece(db: sqlite3.Connection, after: int, until: int, slots: bytes) -> _Piece:
    table = np.frombuffer(slots, layout.SLOT)
    return _Piece(until, table, np.isin(table["id"], keywords.living_ids(db, after, until)))
