"""The passages nearest to a vector: a scan of sign bits picks a shortlist, and true cosines rank it."""

import sqlite3

import numpy as np
from numpy.typing import NDArray

from crawler.search.packing import WORD, Matrix, best_windows, signs, unpack
from crawler.search.selecting import best_passing
from crawler.store.index import vectors
from crawler.store.index.retrieval import Selection

_SHORTLIST = 300  # windows
_SAMPLE = 200
_STRIDE = 1 << 15  # windows compared at a time, so that the work stays in the processor's cache


class SignIndex:
    """The sign bits of every stored window: 56 bytes each for 384 dimensions."""

    def __init__(self, db: sqlite3.Connection, dimensions: int) -> None:
        width = 1 + -(-dimensions // 64)
        table = np.empty((width, vectors.sign_bytes(db) // (width * WORD.itemsize)), WORD)
        filled = 0
        for block in vectors.sign_blocks(db):
            rows = np.frombuffer(block, WORD).reshape(-1, width)
            table[:, filled : filled + len(rows)] = rows.T
            filled += len(rows)
        self.ids: NDArray[np.int64] = table[0].view("<i8")  # each window's passage
        self._bits = table[1:]
        sample = vectors.windows(db, self.ids[:: 1 + len(self.ids) // _SAMPLE].tolist())
        self._centre = unpack(b"".join(sample.values()), dimensions).mean(axis=0)

    def similarities(self, db: sqlite3.Connection, query: Matrix, ids: list[int]) -> dict[int, float]:
        """Give 1 for the same direction, and 0 for an average passage, whose cosine is 0.8 in some models."""
        usual = min(float(self._centre @ query), 0.99)
        cosines = best_windows(vectors.windows(db, ids), query)
        return {key: (cosine - usual) / (1 - usual) for key, cosine in cosines.items()}

    def closeness(self, query: Matrix) -> Matrix:
        """Score every window roughly: the fewer of its sign bits differ from the query's, the higher."""
        words = signs(query[None]).T
        differing = np.empty(len(self.ids), np.uint16)
        for start in range(0, len(differing), _STRIDE):
            part = slice(start, start + _STRIDE)
            np.bitwise_count(self._bits[:, part] ^ words).sum(axis=0, dtype=np.uint16, out=differing[part])
        return np.negative(differing, dtype=np.float32)

    def nearest(
        self,
        db: sqlite3.Connection,
        query: Matrix,
        selection: Selection,
        limit: int,
        preferred: NDArray[np.bool_] | None = None,
    ) -> list[int]:
        """Find the nearest passages, and as many again among the `preferred` windows."""
        closeness, found = self.closeness(query), []
        groups: list[slice | NDArray[np.bool_]] = [slice(None)]
        for among in groups if preferred is None else [*groups, preferred]:
            shortlist = best_passing(
                db, self.ids[among], closeness[among], selection, max(_SHORTLIST, 5 * limit)
            )
            scores = self.similarities(db, query, shortlist)
            found += sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
        return found
