"""The stored keyword index, and how it follows the passages.

A passage gets a new `seq` whenever it is stored or cited anew, and the segments divide the values of `seq`
among them. So writing a passage costs nothing here:

- A passage whose `seq` lies beyond the last segment is waiting. A search reads those itself.
- A segment's entry counts only while its passage exists and still has a `seq` in the segment's range.

Each function runs in the caller's transaction.
"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from crawler.store.index import query_log, segments
from crawler.store.index.segments import PassageRow, Segment

Entry = tuple[int, str, str, str]
"""A passage's id, title, section and text."""

_BUCKET = "segments CROSS JOIN buckets ON segment = until AND number = ?"


class Span(NamedTuple):
    """A range of `seq`: above `after`, and at most `until`."""

    after: int
    until: int
    living: int  # the passages that are in it now
    indexed: int  # the entries that a stored segment has for it, living or not

    @property
    def is_full(self) -> bool:
        return self.living == segments.CAPACITY


def version(db: sqlite3.Connection) -> int:
    """A number that rises whenever a segment is saved."""
    return int(db.execute("SELECT value FROM meta WHERE key = 'keywords_seq'").fetchone()[0])


def indexed_until(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(until), -1) FROM segments").fetchone()[0])


def stored_spans(db: sqlite3.Connection) -> Iterator[Span]:
    after = -1
    for until, size in db.execute("SELECT until, length(slots) FROM segments ORDER BY until").fetchall():
        sql = "SELECT count(*) FROM passages WHERE seq > ? AND seq <= ?"
        yield Span(after, until, db.execute(sql, (after, until)).fetchone()[0], size // segments.SLOT_BYTES)
        after = until


def waiting_spans(db: sqlite3.Connection, after: int) -> Iterator[Span]:
    """Divide the passages beyond a `seq` into spans that fill a segment each, and a last one that may not."""
    sql = "SELECT max(seq), count(*) FROM (SELECT seq FROM passages WHERE seq > ? ORDER BY seq LIMIT ?)"
    while True:
        until, living = db.execute(sql, (after, segments.CAPACITY)).fetchone()
        if not living:
            return
        yield Span(after, until, living, 0)
        after = until


def passages_in(db: sqlite3.Connection, after: int, until: int) -> list[PassageRow]:
    rows = db.execute(
        "SELECT p.id, l.source_id, p.title, p.section, p.text FROM passages p"
        " JOIN documents d ON d.id = p.document_id JOIN lanes l ON l.id = d.lane_id"
        " WHERE p.seq > ? AND p.seq <= ?",
        (after, until),
    )
    return list(map(tuple, rows))


def build(db: sqlite3.Connection, after: int, until: int) -> Segment:
    return segments.build(after, until, passages_in(db, after, until))


def save(db: sqlite3.Connection, segment: Segment) -> None:
    """Store a segment in place of those in its range."""
    bounds = segment.after, segment.until
    db.execute("DELETE FROM buckets WHERE segment > ? AND segment <= ?", bounds)
    db.execute("DELETE FROM segments WHERE until > ? AND until <= ?", bounds)
    if segment.slots:
        db.execute("INSERT INTO segments VALUES (?, ?)", (segment.until, segment.slots))
        rows = ((segment.until, number, *bucket) for number, bucket in segment.buckets.items())
        db.executemany("INSERT INTO buckets (segment, number, postings, stems) VALUES (?, ?, ?, ?)", rows)
    db.execute("UPDATE meta SET value = value + 1 WHERE key = 'keywords_seq'")


def ranges_to_build(db: sqlite3.Connection, least_living: float = 0.5) -> Iterator[tuple[int, int]]:
    """Plan to index the waiting passages, join small segments, and rebuild those that are mostly dead."""
    for group in _grouped([*stored_spans(db), *waiting_spans(db, indexed_until(db))]):
        first = group[0]
        if len(group) > 1 or not first.indexed or first.living < least_living * first.indexed:
            yield first.after, group[-1].until


def catch_up(db: sqlite3.Connection, least_living: float = 0.5) -> None:
    for after, until in ranges_to_build(db, least_living):
        save(db, build(db, after, until))


def _grouped(spans: list[Span]) -> list[list[Span]]:
    """Gather neighbours whose living passages fit in one segment."""
    groups: list[list[Span]] = []
    for span in spans:
        if groups and span.living + sum(each.living for each in groups[-1]) <= segments.CAPACITY:
            groups[-1].append(span)
        else:
            groups.append([span])
    return groups


def scrub(db: sqlite3.Connection) -> None:
    """Erase the words of removed passages from the index and the query log, after a takedown."""
    catch_up(db, least_living=1)
    query_log.scrub(db)


def slots(db: sqlite3.Connection, span: Span) -> bytes:
    found: bytes = db.execute("SELECT slots FROM segments WHERE until = ?", (span.until,)).fetchone()[0]
    return found


def living_ids(db: sqlite3.Connection, after: int, until: int) -> list[int]:
    return [
        row[0] for row in db.execute("SELECT id FROM passages WHERE seq > ? AND seq <= ?", (after, until))
    ]


def postings(db: sqlite3.Connection, bucket: int) -> dict[int, bytes]:
    """Read one bucket's postings from each segment, by the segment's `until`."""
    return dict(db.execute(f"SELECT until, postings FROM {_BUCKET}", (bucket,)).fetchall())


def stems(db: sqlite3.Connection, bucket: int) -> list[str]:
    """Read one bucket's list of stems from each segment."""
    return [row[0] for row in db.execute(f"SELECT stems FROM {_BUCKET}", (bucket,))]
