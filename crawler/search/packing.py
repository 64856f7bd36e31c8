"""Vectors to the bytes of store/index/search.sql, and back."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Words = NDArray[np.uint64]

_FLOAT = np.dtype("<f2")
WORD = np.dtype("<u8")


def unit_length(vectors: Matrix) -> Matrix:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def signs(vectors: Matrix) -> Words:
    """One bit for each dimension, padded to whole 64-bit words."""
    bits = np.pad(vectors > 0, [(0, 0), (0, -vectors.shape[1] % 64)])
    return np.packbits(bits, axis=1).view(WORD)


def pack(passage_id: int, windows: Matrix) -> tuple[int, bytes, bytes]:
    """Make a passage's row of the vectors table."""
    ids = np.full((len(windows), 1), passage_id, dtype=WORD)
    return passage_id, np.hstack([ids, signs(windows)]).tobytes(), windows.astype(_FLOAT).tobytes()


def unpack(windows: bytes, dimensions: int) -> Matrix:
    """Read stored windows, one row each."""
    return np.frombuffer(windows, _FLOAT).reshape(-1, dimensions).astype(np.float32)


def best_windows(stored: Mapping[int, bytes], query: Matrix) -> dict[int, float]:
    """For each passage, the cosine between the query and its nearest window."""
    if not stored:
        return {}
    cosines = unpack(b"".join(stored.values()), len(query)) @ query
    sizes = np.array([len(windows) for windows in stored.values()]) // (len(query) * _FLOAT.itemsize)
    return dict(zip(stored, np.maximum.reduceat(cosines, sizes.cumsum() - sizes).tolist(), strict=True))
