"""The passages nearest to a vector: a scan of sign bits picks a shortlist, and true cosines rank it."""

import sqlite3
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from crawler.search.packing import WORD, Matrix, Words, best_windows, signs, unpack
from crawler.store.index import retrieval, vectors
from crawler.store.index.retrieval import Selection

_SHORTLIST = 500  # windows
_SAMPLE = 200
_STRIDE = 1 << 15  # windows compared at a time, so that the work stays in the processor's cache


class SignIndex:
    """The stored sign bits in order of id: 56 bytes a window for 384 dimensions."""

    def __init__(self, db: sqlite3.Connection, dimensions: int) -> None:
        width = 1 + -(-dimensions // 64)
        table = np.empty((width, vectors.sign_bytes(db) // (width * WORD.itemsize)), WORD)
        filled = 0
        for block in vectors.sign_blocks(db):
            rows = np.frombuffer(block, WORD).reshape(-1, width)
            table[:, filled : filled + len(rows)] = rows.T
            filled += len(rows)
        self._ids, self._bits = table[0].view("<i8"), table[1:]
        sample = vectors.windows(db, self._ids[:: 1 + len(self._ids) // _SAMPLE].tolist())
        self._centre = unpack(b"".join(sample.values()), dimensions).mean(axis=0)

    def similarities(self, db: sqlite3.Connection, query: Matrix, ids: list[int]) -> dict[int, float]:
        """1 for the same direction, 0 for an average passage: in some models that has a cosine of 0.8."""
        usual = min(float(self._centre @ query), 0.99)
        cosines = best_windows(vectors.windows(db, ids), query)
        return {key: (cosine - usual) / (1 - usual) for key, cosine in cosines.items()}

    def nearest(self, db: sqlite3.Connection, query: Matrix, selection: Selection, limit: int) -> list[int]:
        size = max(_SHORTLIST, 5 * limit)
        if selection.ids is not None:
            shortlist = self._shortlist_among(selection.ids, query, size)
        else:
            shortlist = _closest(self._ids, _distances(self._bits, query), size)
        if selection.filters and selection.ids is None:
            shortlist = retrieval.passing(db, shortlist, selection)
            if len(shortlist) < limit:  # many pass, but few of them near this query
                shortlist = self._shortlist_among(retrieval.all_passing(db, selection.filters), query, size)
        scores = self.similarities(db, query, shortlist)
        return sorted(scores, key=scores.__getitem__, reverse=True)[:limit]

    def _shortlist_among(self, ids: Iterable[int], query: Matrix, size: int) -> list[int]:
        chosen = np.unique(np.fromiter(ids, np.int64))
        starts = np.searchsorted(self._ids, chosen)
        counts = np.searchsorted(self._ids, chosen, "right") - starts
        rows = np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        return _closest(self._ids[rows], _distances(self._bits[:, rows], query), size)


def _distances(bits: Words, query: Matrix) -> NDArray[np.uint16]:
    words = signs(query[None]).T
    distances = np.empty(bits.shape[1], np.uint16)
    for start in range(0, len(distances), _STRIDE):
        part = slice(start, start + _STRIDE)
        np.bitwise_count(bits[:, part] ^ words).sum(axis=0, dtype=np.uint16, out=distances[part])
    return distances


def _closest(ids: NDArray[np.int64], distances: NDArray[np.uint16], size: int) -> list[int]:
    if len(ids) > size:
        near = np.flatnonzero(distances <= np.partition(distances, size)[size])
        ids = ids[near[np.argsort(distances[near], kind="stable")[:size]]]
    return list(set(ids.tolist()))
