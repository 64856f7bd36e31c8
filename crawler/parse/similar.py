"""Near-duplicates: MinHash sketches of word shingles, and the linking of pages whose sketches agree."""

import struct
from collections.abc import Iterable

from rensa import RMinHash

_SLOTS = 128
_SEED = 1
_SHINGLE = 3
_ALIKE = round(_SLOTS * 0.8)  # slots that must agree
_BAND = 8
_BAND_STARTS = range(0, _SLOTS, _BAND)
_DIGEST = struct.Struct(f"<{_SLOTS}I")


def sketch(text: str) -> bytes:
    """128 bytes, most of which are equal for texts that share most of their wording."""
    words = text.encode().split()
    if not words:
        return b""
    minhash = RMinHash(_SLOTS, _SEED)
    minhash.update(list(map(b" ".join, zip(words, words[1:], words[2:], strict=False))) or [b" ".join(words)])
    return _DIGEST.pack(*minhash.digest())[::4]


def near_duplicates(sketches: Iterable[tuple[int, bytes]]) -> dict[int, int]:
    """Maps each near-duplicate to the earlier page that it resembles, which is never one itself."""
    originals: dict[bytes, tuple[int, int]] = {}
    copies: dict[int, int] = {}
    for page, slots in sketches:
        if len(slots) != _SLOTS:
            continue
        bands = [slots[start : start + _BAND] for start in _BAND_STARTS]
        bits = int.from_bytes(slots)
        for other, other_bits in filter(None, map(originals.get, bands)):
            if (bits ^ other_bits).to_bytes(_SLOTS).count(0) >= _ALIKE:
                copies[page] = other
                break
        else:
            originals.update(dict.fromkeys(bands, (page, bits)))
    return copies
