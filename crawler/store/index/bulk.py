"""Finds the terms of thousands of texts at once, as hashes: the same terms that terms.py finds in one.

It works on arrays, and asks terms.py only about each different word. A loop in Python over every word
would cost a fifth of a crawl.
"""

from array import array
from collections import defaultdict
from functools import lru_cache
from itertools import count
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from crawler.store.index import terms

Hashes = NDArray[np.uint64]
Indexes = NDArray[np.intp]

MIX = 0x9E3779B97F4A7C15  # multiplying by it stirs every bit of a number into the highest ones
_PAIRING = 0x9E3779B1  # the first hash of a pair is multiplied by this, and the second is added
_SPACE = ord(" ")
_SHORT = 8  # bytes: such a piece fits in one number
# By a piece's length, the bits of that number which are its own. The key of any longer piece is 0.
_KEY_MASKS = np.array([*((1 << 8 * length) - 1 for length in range(_SHORT + 1)), 0], np.uint64)
_TABLE_BITS = 17


class Occurrences(NamedTuple):
    """The hash of each term that occurs, and beside it the number of the text that it occurs in."""

    hashes: Hashes
    texts: Indexes


def term_hash(term: str) -> int:
    first, is_pair, second = term.encode().partition(b" ")
    return crc32(first) * _PAIRING + crc32(second) if is_pair else crc32(first)


class _Pieces:
    """The runs of some bytes in several texts, in order. Equal runs have the same number."""

    def __init__(self, texts: list[bytes], kept: bytes) -> None:
        self.whole = b" ".join([b"", *texts, b" " * _SHORT])
        spaced = self.whole.translate(kept)
        is_kept = np.frombuffer(spaced, np.uint8) != _SPACE
        edges = np.flatnonzero(is_kept[1:] != is_kept[:-1]) + 1
        self.starts, self.ends = edges[::2].copy(), edges[1::2].copy()
        text_ends = np.cumsum([len(text) + 1 for text in texts])
        self.texts = np.arange(len(texts)).repeat(np.diff(self.starts.searchsorted(text_ends), prepend=0))
        self.different, self.numbers = self._numbered(spaced)

    def _numbered(self, spaced: bytes) -> tuple[list[bytes], Indexes]:
        """Most pieces are short, and find a place in a hash table by the number that their bytes make.

        A dict numbers the rest: those that are long, and those whose place another has taken.
        """
        number_at = np.ndarray(len(spaced) - _SHORT, "<u8", spaced, strides=(1,))
        keys = number_at[self.starts] & _KEY_MASKS.take(self.ends - self.starts, mode="clip")
        places = (keys * np.uint64(MIX) >> np.uint64(64 - _TABLE_BITS)).astype(np.intp)
        table = np.zeros(1 << _TABLE_BITS, "<u8")
        table[places] = keys
        is_taken = table != 0
        numbers = (is_taken.cumsum() - 1)[places]
        placed = table[is_taken].view(f"S{_SHORT}").tolist()

        rest = np.flatnonzero((table[places] != keys) | (keys == 0))
        others = defaultdict[bytes, int](count(len(placed)).__next__)
        bounds = zip(self.starts[rest].tolist(), self.ends[rest].tolist(), strict=True)
        numbers[rest] = [others[spaced[start:end]] for start, end in bounds]
        return [*placed, *others], numbers


def symbols(texts: list[bytes]) -> Occurrences:
    runs = _Pieces(texts, terms.SYMBOL_BYTES)
    return Occurrences(np.array(list(map(crc32, runs.different)), np.uint64)[runs.numbers], runs.texts)


def word_terms(texts: list[bytes]) -> tuple[Occurrences, set[str]]:
    """Find the terms that the words make, and the different stems."""
    words = _Pieces(texts, terms.WORD_BYTES)
    known = list(map(_stem_and_hashes, words.different))
    different_stems = {stem for stem, _ in known}
    packed = [hashes for _, hashes in known]
    hashes = np.frombuffer(b"".join(packed), np.uint64)
    sizes = np.fromiter(map(len, packed), np.intp) // hashes.itemsize
    firsts = (sizes.cumsum() - sizes)[words.numbers]  # where each word's hashes start
    stems = hashes[firsts]

    # Some words have further terms, such as the parts of a camelCase name.
    rich = np.flatnonzero((sizes > 1)[words.numbers])
    more = sizes[words.numbers[rich]] - 1
    further = (firsts[rich] + 1 - (more.cumsum() - more)).repeat(more) + np.arange(more.sum())

    joined = _joined_to_next(words)
    pairs = stems[joined] * np.uint64(_PAIRING) + stems[joined + 1]
    found = Occurrences(
        np.concatenate([stems, hashes[further], pairs]),
        np.concatenate([words.texts, words.texts[rich].repeat(more), words.texts[joined]]),
    )
    return found, different_stems


@lru_cache(maxsize=1 << 16)
def _stem_and_hashes(word: bytes) -> tuple[str, bytes]:
    """The hashes are packed, so that those of many words join into one array."""
    found = terms.terms_of_word(word)
    return found[0], array("Q", map(term_hash, found)).tobytes()


def _joined_to_next(words: _Pieces) -> Indexes:
    """Find the words that are in one token with the next, as "os" and "path" are in os.path.join."""
    in_token = np.frombuffer(words.whole.translate(terms.TOKEN_BYTES), np.uint8) != _SPACE
    candidates = np.flatnonzero(in_token[words.ends[:-1]])  # most words are followed by a space
    gaps = np.column_stack([words.ends[candidates], words.starts[candidates + 1]]).ravel()
    return candidates[np.logical_and.reduceat(in_token, gaps)[::2]]
