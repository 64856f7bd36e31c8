"""The bytes of a segment of the keyword index, and how they are made from its passages."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from crawler.store.index import bulk, terms
from crawler.store.index.segments import Bucket, Passage
from crawler.store.index.words import without_link_targets

Numbers = NDArray[np.uint64]

# A posting says how one passage holds one term, in 64 bits. From the lowest:
POSTING = np.dtype("<u8")
COUNT = 0x1FF  # how often the term occurs in the text
IN_TITLE = 0x200  # of the page
IN_SECTION = 0x400  # in the path of headings above the passage
IN_HEADING = 0x800  # in the last of those headings
FLAGS = IN_TITLE | IN_SECTION | IN_HEADING
SLOT_SHIFT = 12  # the passage's place in the segment
SLOT_MASK = 0xFFF
HASH_SHIFT = 24  # the term's hash
_BUCKET_SHIFT = 54  # the hash's first ten bits say in which row the posting is stored
BUCKETS = 1024

SLOT = np.dtype([("id", "<u4"), ("source_id", "<u4"), ("length", "<u4")])
BEGINNING = 4  # the letters of a stem that say in which row it is listed

_BATCH = 500_000
_FIELDS = np.array([0, IN_TITLE, IN_SECTION, IN_HEADING], np.uint64)


def _hash_of(term: str) -> int:
    """Give the bits by which a posting names its term."""
    return bulk.term_hash(term) * bulk.MIX % (1 << 64) >> HASH_SHIFT


@lru_cache(maxsize=1 << 14)
def bucket_of(term: str) -> int:
    return _hash_of(term) >> (_BUCKET_SHIFT - HASH_SHIFT)


def of_term(term: str, buckets: Iterable[bytes]) -> list[NDArray[np.uint32]]:
    """Pick a term's postings out of each of some buckets, which are sorted. The hash's half is left off."""
    least = _hash_of(term) << HASH_SHIFT
    bounds = np.array([least, least | (1 << HASH_SHIFT) - 1], POSTING)
    found = []
    for bucket in buckets:
        start, end = np.frombuffer(bucket, POSTING).searchsorted(bounds).tolist()
        found.append(np.frombuffer(bucket, "<u4")[2 * start : 2 * end : 2])
    return found


def of(passages: list[Passage]) -> tuple[bytes, dict[int, Bucket]]:
    """Make a segment's slots and buckets."""
    parts, lengths, stems = [np.empty(0, POSTING)], list[int](), set[str]()
    for batch in _batches(passages):
        fields = [terms.encoded(field) for passage in batch for field in _fields(passage)]
        words, batch_stems = bulk.word_terms(fields)
        parts.append(_postings(words, bulk.symbols(fields[:: len(_FIELDS)]), len(lengths), len(batch)))
        lengths += np.bincount(words.texts, minlength=len(fields))[:: len(_FIELDS)].tolist()
        stems |= batch_stems
    slots = [(each.id, each.source_id, length) for each, length in zip(passages, lengths, strict=True)]
    return np.array(slots, SLOT).tobytes(), _buckets(np.sort(np.concatenate(parts)), stems)


def _batches(passages: list[Passage]) -> Iterator[list[Passage]]:
    """Take about _BATCH characters at a time, since the arrays need twenty times their size."""
    ends = accumulate(len(passage.text) + len(passage.section) for passage in passages)
    for _, batch in groupby(zip(ends, passages, strict=True), key=lambda pair: pair[0] // _BATCH):
        yield [passage for _, passage in batch]


def _postings(words: bulk.Occurrences, symbols: bulk.Occurrences, first_slot: int, count: int) -> Numbers:
    by_passage = np.arange(first_slot, first_slot + count, dtype=np.uint64) << SLOT_SHIFT
    by_field = (by_passage[:, None] | _FIELDS).ravel()
    occurrences: Numbers = np.concatenate([words.hashes, symbols.hashes])
    occurrences *= np.uint64(bulk.MIX)
    occurrences &= ~np.uint64((1 << HASH_SHIFT) - 1)
    occurrences |= np.concatenate([by_field[words.texts], by_passage[symbols.texts]])
    return _joined(occurrences)


def _fields(passage: Passage) -> tuple[str, ...]:
    """Give the texts for which _FIELDS has the flags."""
    heading = passage.section.rpartition(" > ")[2]
    return without_link_targets(passage.text), passage.title, passage.section, heading


def _joined(occurrences: Numbers) -> Numbers:
    """Join the occurrences of each term in each passage: count those in the text, and gather the flags."""
    occurrences.sort()
    pair = occurrences >> SLOT_SHIFT
    starts = np.flatnonzero(np.concatenate([[True], pair[1:] != pair[:-1]])[: len(pair)])
    counts = np.add.reduceat(pair << SLOT_SHIFT == occurrences, starts, dtype=np.uint64)
    return np.asarray(np.bitwise_or.reduceat(occurrences, starts) | np.minimum(counts, COUNT), POSTING)


def _buckets(postings: Numbers, stems: set[str]) -> dict[int, Bucket]:
    listed = [""] * BUCKETS
    for stem in stems:
        if len(stem) > BEGINNING and stem.isalpha():
            listed[bucket_of(stem[:BEGINNING])] += f" {stem}"
    starts = np.searchsorted(postings, np.arange(1, BUCKETS, dtype=np.uint64) << _BUCKET_SHIFT)
    buckets = (
        Bucket(part.tobytes(), some) for part, some in zip(np.split(postings, starts), listed, strict=True)
    )
    return {number: bucket for number, bucket in enumerate(buckets) if any(bucket)}
