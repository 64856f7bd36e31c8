"""Finding one's way among the pages: a list to turn through, and where one page came from."""

import json
import sqlite3
from typing import Any

from crawler import urls


def page_list(
    db: sqlite3.Connection, source: str | None, country: str | None, after: int, most: int
) -> list[dict[str, Any]]:
    """Pages in the order of their ids, so that a list stays whole while a crawl adds to it."""
    sql = """
        SELECT document_id, url, source, country, title, chunk_tokens, fetched_at, stale FROM pages
        WHERE document_id IN (
            SELECT id FROM documents NOT INDEXED WHERE id > :after AND alias_of IS NULL AND lane_id IN (
                SELECT l.id FROM lanes l JOIN sources s ON s.id = l.source_id
                WHERE (:source IS NULL OR s.name = :source) AND (:country IS NULL OR l.country = :country)
            ) ORDER BY id LIMIT :most
        ) ORDER BY document_id
    """
    selection = {"source": source, "country": country, "after": after, "most": most}
    return [dict(row) for row in db.execute(sql, selection)]


def origin_of(db: sqlite3.Connection, page: dict[str, Any]) -> dict[str, Any]:
    """What the store knows of an exported page beyond its row."""
    sql = """
        SELECT d.format, d.body_tokens, nullif(u.twin, '') AS twin, u.etag, u.last_modified, t.anchors
        FROM sources s JOIN lanes l ON l.source_id = s.id JOIN urls u ON u.lane_id = l.id
        JOIN documents d ON d.id = u.id JOIN texts t ON t.id = d.id
        WHERE s.name = ? AND l.country = ? AND u.key = ?
    """
    row = db.execute(sql, (page["source"], page["country"] or "", urls.key(page["url"]))).fetchone()
    return {**dict(row), "anchors": json.loads(row["anchors"])}
