"""Reading pages and chunks back, a row at a time."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from crawler import urls
from crawler.models import Page

Row = dict[str, Any]

_STORED_PAGES = """
    SELECT s.name, l.country, d.url, d.title, t.markdown, d.format, t.anchors, d.language, d.canonical,
        d.modified, d.version
    FROM documents d JOIN texts t USING (id)
    JOIN lanes l ON l.id = d.lane_id JOIN sources s ON s.id = l.source_id
"""
IN_SELECTION = """
    (:sources IS NULL OR source IN (SELECT value FROM json_each(:sources)))
    AND (:country IS NULL OR country = :country)
"""
OCCURS_IN_SELECTION = f"""(
    :sources IS NULL AND :country IS NULL AND :near_duplicates
    OR EXISTS (
        SELECT 1 FROM citations WHERE citations.passage_id = chunks.passage_id AND {IN_SELECTION}
        AND (:near_duplicates OR near_duplicate_of IS NULL)
    )
)"""


class Selection(NamedTuple):
    """The part of the corpus that is read: one source or several, and a country. None stands for all."""

    sources: str | Sequence[str] | None = None
    country: str | None = None

    def parameters(self, near_duplicates: bool = True) -> Row:
        """The values that `IN_SELECTION` and `OCCURS_IN_SELECTION` name."""
        names = [self.sources] if isinstance(self.sources, str) else self.sources
        sources = json.dumps(names) if names else None
        return {"sources": sources, "country": self.country, "near_duplicates": near_duplicates}


def stored_pages(db: sqlite3.Connection) -> Iterator[tuple[str, str, Page]]:
    """(source, country, page) for each distinct page."""
    for row in db.execute(f"{_STORED_PAGES} WHERE d.alias_of IS NULL ORDER BY d.id"):
        yield row[0], row[1], _page(row)


def document_ids(db: sqlite3.Connection) -> list[int]:
    return [row[0] for row in db.execute("SELECT id FROM documents ORDER BY id")]


def stored_page(db: sqlite3.Connection, document_id: int) -> Page:
    return _page(db.execute(f"{_STORED_PAGES} WHERE d.id = ?", (document_id,)).fetchone())


def _page(row: sqlite3.Row) -> Page:
    fields = dict(zip(row.keys()[2:], row[2:], strict=True))
    fields["anchors"] = tuple(map(tuple, json.loads(fields["anchors"])))
    return Page(**fields)


def pages(db: sqlite3.Connection, selection: Selection, near_duplicates: bool) -> Iterator[Row]:
    sql = f"""
        SELECT * FROM pages WHERE {IN_SELECTION} AND (:near_duplicates OR near_duplicate_of IS NULL)
        ORDER BY document_id
    """
    yield from map(_page_row, db.execute(sql, selection.parameters(near_duplicates)))


def page_at(db: sqlite3.Connection, url: str, selection: Selection) -> Row | None:
    """The page that has this address or alias, with its chunks in order."""
    sql = f"""
        SELECT * FROM pages WHERE {IN_SELECTION} AND document_id IN (
            SELECT head.id FROM lanes l
            CROSS JOIN urls u ON u.lane_id = l.id AND u.key = :key CROSS JOIN documents d ON d.id = u.id
            CROSS JOIN documents head ON (head.lane_id, head.fingerprint) = (d.lane_id, d.fingerprint)
            WHERE head.alias_of IS NULL
        ) ORDER BY country, source LIMIT 1
    """
    row = db.execute(sql, {**selection.parameters(), "key": urls.key(url)}).fetchone()
    if row is None:
        return None
    sql = """
        SELECT c.id, o.anchor, o.section, c.text, c.tokens, c.content_hash, c.url AS cited_at
        FROM occurrences o JOIN chunks c USING (passage_id) WHERE o.document_id = ? ORDER BY o.position
    """
    return {**_page_row(row), "chunks": [dict(chunk) for chunk in db.execute(sql, (row["document_id"],))]}


def _page_row(row: sqlite3.Row) -> Row:
    page = dict(row)
    for internal in ("document_id", "etag", "last_modified"):
        del page[internal]
    page["aliases"] = json.loads(page["aliases"])
    return page


def chunks(
    db: sqlite3.Connection, selection: Selection, near_duplicates: bool, with_ids: bool
) -> Iterator[Row]:
    """Each passage that occurs in the selection."""
    sql = f"SELECT * FROM chunks WHERE {OCCURS_IN_SELECTION} ORDER BY passage_id"
    for row in db.execute(sql, selection.parameters(near_duplicates)):
        yield chunk_row(db, row, with_ids)


def chunk_row(db: sqlite3.Connection, row: sqlite3.Row, with_id: bool) -> Row:
    """A row of the chunks view, with all that its other occurrences add. `with_id` keeps its passage_id."""
    chunk = dict(row)
    del chunk["seq"]
    if not with_id:
        del chunk["passage_id"]
    sql = "SELECT url, source, country FROM citations WHERE passage_id = ?"
    places = db.execute(sql, (row["passage_id"],)).fetchall()
    chunk["also_at"] = sorted({place[0] for place in places} - {chunk["url"]})
    chunk["sources"] = sorted({place[1] for place in places})
    chunk["countries"] = sorted({place[2] for place in places if place[2]})
    chunk["embed_text"] = f"{heading_path(chunk['title'], chunk['section'])}\n\n{chunk['text']}".lstrip("\n")
    return chunk


def heading_path(title: str, section: str) -> str:
    """The title and then the section path, without saying the title twice."""
    if section.partition(" > ")[0] == title:
        return section
    return " > ".join(filter(None, (title, section)))
