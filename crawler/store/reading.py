"""Reading pages and chunks back, a row at a time."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from crawler import urls
from crawler.models import Page

Row = dict[str, Any]

_STORED_PAGES = """
    SELECT s.name, l.country, d.url, d.title, t.markdown, d.format, t.anchors, d.language, d.canonical,
        d.modified, d.version
    FROM documents d JOIN texts t USING (id)
    JOIN lanes l ON l.id = d.lane_id JOIN sources s ON s.id = l.source_id
"""
_IN_SELECTION = "(:source IS NULL OR source = :source) AND (:country IS NULL OR country = :country)"
OCCURS_IN_SELECTION = f"""(
    :source IS NULL AND :country IS NULL AND :near_duplicates
    OR EXISTS (
        SELECT 1 FROM citations WHERE citations.passage_id = chunks.passage_id AND {_IN_SELECTION}
        AND (:near_duplicates OR near_duplicate_of IS NULL)
    )
)"""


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


def pages(
    db: sqlite3.Connection, source: str | None, country: str | None, near_duplicates: bool
) -> Iterator[Row]:
    sql = f"""
        SELECT * FROM pages WHERE {_IN_SELECTION} AND (:near_duplicates OR near_duplicate_of IS NULL)
        ORDER BY document_id
    """
    selection = {"source": source, "country": country, "near_duplicates": near_duplicates}
    yield from map(_page_row, db.execute(sql, selection))


def page_at(db: sqlite3.Connection, url: str, source: str | None, country: str | None) -> Row | None:
    """The page that has this address or alias, with its chunks in order."""
    sql = f"""
        SELECT * FROM pages WHERE {_IN_SELECTION} AND document_id IN (
            SELECT head.id FROM lanes l
            CROSS JOIN urls u ON u.lane_id = l.id AND u.key = :key CROSS JOIN documents d ON d.id = u.id
            CROSS JOIN documents head ON (head.lane_id, head.fingerprint) = (d.lane_id, d.fingerprint)
            WHERE head.alias_of IS NULL
        ) ORDER BY country, source LIMIT 1
    """
    row = db.execute(sql, {"source": source, "country": country, "key": urls.key(url)}).fetchone()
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
    db: sqlite3.Connection, source: str | None, country: str | None, near_duplicates: bool
) -> Iterator[tuple[int, Row]]:
    """(passage id, chunk) for each passage that occurs in the selection."""
    selection = {"source": source, "country": country, "near_duplicates": near_duplicates}
    for row in db.execute(f"SELECT * FROM chunks WHERE {OCCURS_IN_SELECTION} ORDER BY passage_id", selection):
        yield row["passage_id"], chunk_row(db, row)


def chunk_row(db: sqlite3.Connection, row: sqlite3.Row) -> Row:
    """A row of the chunks view, with all that its other occurrences add."""
    chunk = dict(row)
    del chunk["seq"]
    sql = "SELECT url, source, country FROM citations WHERE passage_id = ?"
    places = db.execute(sql, (chunk.pop("passage_id"),)).fetchall()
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
