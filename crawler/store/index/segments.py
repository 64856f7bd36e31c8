"""One piece of the keyword index: a few thousand passages, and for each term those of them that hold it.

Building one needs no database, so a crawl leaves that to a worker process.
"""

import struct
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from crawler.store.index.terms import count_terms, word_terms

# A posting says how one passage holds one term, in 32 bits. From the lowest:
COUNT = 0xFFFF  # how often the term occurs in the text
IN_TITLE = 1 << 16  # of the page
IN_SECTION = 1 << 17  # in the path of headings above the passage
IN_HEADING = 1 << 18  # in the last of those headings
SLOT_SHIFT = 20  # the passage's place in the segment
CAPACITY = 1 << (32 - SLOT_SHIFT)


class Passage(NamedTuple):
    """What the index reads of a passage."""

    id: int
    source_id: int
    title: str
    section: str
    text: str


@dataclass(frozen=True)
class Segment:
    """The passages whose `seq` was above `after` and at most `until`, when it was built."""

    after: int
    until: int
    slots: bytes  # three numbers for each passage: its id, its source's id, and its length in terms
    postings: dict[str, bytes]


def build(after: int, until: int, passages: list[Passage]) -> Segment:
    """Index at most CAPACITY passages."""
    slots: list[int] = []
    postings: defaultdict[str, list[int]] = defaultdict(list)
    for slot, passage in enumerate(passages):
        held = count_terms(passage.text)
        length = held.total()
        slots += passage.id, passage.source_id, length
        if length > COUNT:
            held &= type(held)(dict.fromkeys(held, COUNT))  # no count may spill into the flags
        heading = passage.section.rpartition(" > ")[2]
        for flag, text in (IN_TITLE, passage.title), (IN_SECTION, passage.section), (IN_HEADING, heading):
            for term in word_terms(text):
                held[term] = held.get(term, 0) | flag
        place = slot << SLOT_SHIFT
        for term, how in held.items():
            postings[term].append(place | how)
    return Segment(after, until, _packed(slots), {term: _packed(postings[term]) for term in sorted(postings)})


def _packed(numbers: list[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)
