"""Which stored copies may lack some of their page, and why. Each kind of gap is a note about the source."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from crawler.models import Page
from crawler.notes import NoteKind


class Tally(NamedTuple):
    """The copies of one lane that have one kind of gap."""

    kind: NoteKind
    pages: int
    example: str  # the address of one of them, or of its local file


def kinds_in(page: Page) -> Iterator[NoteKind]:
    if page.incomplete:
        yield NoteKind.UNRENDERED if page.format == "html" and not page.rendered else NoteKind.INCOMPLETE
    if page.selector_matched is False:
        yield NoteKind.SELECTOR_UNMATCHED
    if page.keeps_little:
        yield NoteKind.LITTLE_TEXT


def save(db: sqlite3.Connection, document_id: int, lane_id: int, page: Page) -> None:
    """Note a copy's gaps in place of those of the copy before it."""
    db.execute("DELETE FROM gaps WHERE document_id = ?", (document_id,))
    for kind in kinds_in(page):
        db.execute("INSERT INTO gaps VALUES (?, ?, ?)", (document_id, kind, lane_id))


def tallies(db: sqlite3.Connection, lane_id: int) -> list[Tally]:
    sql = """
        SELECT gap, pages, coalesce(seed || nullif(file, ''), url) FROM (
            SELECT kind AS gap, count(*) AS pages, max(document_id) AS id
            FROM gaps WHERE lane_id = ? GROUP BY kind
        ) JOIN urls USING (id) JOIN lanes l ON l.id = lane_id JOIN sources s ON s.id = source_id
    """
    return [Tally(NoteKind(kind), pages, url) for kind, pages, url in db.execute(sql, (lane_id,))]


def unrendered(db: sqlite3.Connection, lane_id: int) -> list[int]:
    """The ids of the copies that a browser would complete."""
    sql = "SELECT document_id FROM gaps WHERE lane_id = ? AND kind = ?"
    return [row[0] for row in db.execute(sql, (lane_id, NoteKind.UNRENDERED))]
