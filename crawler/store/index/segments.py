"""One piece of the keyword index: a few thousand passages, and which terms each of them holds."""

from dataclasses import dataclass
from typing import NamedTuple

CAPACITY = 4096  # passages
SLOT_BYTES = 12


class Passage(NamedTuple):
    """What the index reads of a passage."""

    id: int
    source_id: int
    title: str
    section: str
    text: str


PassageRow = tuple[int, int, str, str, str]
"""A Passage's fields as a plain tuple, which reaches a worker process in a third of the time."""


class Bucket(NamedTuple):
    """One stored row of a segment. A term's hash says which bucket has its postings."""

    postings: bytes
    stems: str  # with a space before each, for finding those that start with some letters


@dataclass(frozen=True)
class Segment:
    """The passages whose `seq` was above `after` and at most `until`, when it was built."""

    after: int
    until: int
    slots: bytes  # for each passage in turn; postings.py describes these bytes and the buckets'
    buckets: dict[int, Bucket]


def build(after: int, until: int, rows: list[PassageRow]) -> Segment:
    """Index at most CAPACITY passages. It needs no database, so a crawl leaves it to a worker process."""
    from crawler.store.index import postings  # so that the crawl's own process never loads numpy

    return Segment(after, until, *postings.of(list(map(Passage._make, rows))))
