"""Near-duplicates: MinHash sketches of short runs of text, and the linking of pages whose sketches agree."""

import math
import struct
from collections.abc import Iterable

from rensa import RMinHash

_SLOTS = 128
_SEED = 1
_ALIKE = 100  # slots that must agree: 78% of the runs of two texts
_DIGEST = struct.Struct(f"<{_SLOTS}I")
_BANDS = struct.Struct(f"<{_SLOTS // 8}Q")  # pages are compared only if eight slots in a row agree
_BATCH = 200_000  # bytes whose runs are held at once
_RUN = 16  # bytes: about three words of English, or five characters of Chinese


def sketch(text: str) -> bytes:
    """128 bytes, most of which are equal for texts that share most of their runs of a few words."""
    if not text or text.isspace():
        return b""
    encoded = text.encode().replace(b"\n", b" ")
    batches = [_minhash(encoded[start : start + _BATCH]) for start in range(0, len(encoded), _BATCH)]
    slots = map(min, *batches) if len(batches) > 1 else batches[0]
    return _DIGEST.pack(*slots)[::4]  # one byte of each slot tells nearly as much as four


def _minhash(text: bytes) -> list[int]:
    runs = _runs(text)
    matrix = RMinHash.digest_matrix_from_flat_token_hashes(runs, [0, len(runs)], _SLOTS, _SEED)
    slots: list[int] = matrix.to_rows()[0]
    return slots


def _runs(text: bytes) -> memoryview:
    """A number for the run that starts at each byte: every second byte of the run, read as 64 bits.

    Making an object for each word and each run would take five times as long.
    """
    padded = text + b" " * 2 * _RUN
    size = 8 * math.ceil(len(text) / _RUN)
    halves = padded[0::2], padded[1::2]
    # Cut into eights, a half gives the runs that lie end to end. Each shift gives those between them.
    shifted = [memoryview(half)[shift : shift + size] for half in halves for shift in range(8)]
    return memoryview(b"".join(shifted)).cast("Q")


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
