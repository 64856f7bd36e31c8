"""Near-duplicates: MinHash sketches of word shingles, and the linking of pages whose sketches agree."""

import re
import struct
from collections.abc import Iterable

from rensa import RMinHash

_SLOTS = 128
_SEED = 1
_ALIKE = 100  # slots that must agree: 78% of the shingles of two texts
_DIGEST = struct.Struct(f"<{_SLOTS}I")
_BANDS = struct.Struct(f"<{_SLOTS // 8}Q")  # pages are compared only if eight slots in a row agree
_BATCH = 200_000  # characters whose words are held at once

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")


def sketch(text: str) -> bytes:
    """128 bytes, most of which are equal for texts that share most of their runs of three words."""
    if not text or text.isspace():
        return b""
    minhash = RMinHash(_SLOTS, _SEED)
    for start in range(0, len(text), _BATCH):
        words = _words(text[start : start + _BATCH])
        runs = zip(words, words[1:], words[2:], strict=False) if len(words) > 2 else [words]
        minhash.update(map(b" ".join, runs))
    return _DIGEST.pack(*minhash.digest())[::4]  # one byte of each slot tells nearly as much as four


def _words(text: str) -> list[bytes]:
    encoded = text.encode()
    if len(encoded) > 1.3 * len(text):  # perhaps a script with no spaces, where a character is a word
        encoded = " ".join(_WORD.findall(text)).encode()
    return encoded.split()


def near_duplicates(sketches: Iterable[tuple[int, bytes]]) -> dict[int, int]:
    """Maps each near-duplicate to the earlier page that it resembles, which is never one itself.

    A band remembers only its latest page, so that the work stays linear however many pages share it.
    """
    originals: dict[int, tuple[int, int]] = {}
    copies: dict[int, int] = {}
    for page, slots in sketches:
        if len(slots) != _SLOTS:
            continue
        bands = _BANDS.unpack(slots)
        bits = int.from_bytes(slots)
        for other, other_bits in filter(None, map(originals.get, bands)):
            if (bits ^ other_bits).to_bytes(_SLOTS).count(0) >= _ALIKE:
                copies[page] = other
                break
        else:
            originals.update(dict.fromkeys(bands, (page, bits)))
    return copies
