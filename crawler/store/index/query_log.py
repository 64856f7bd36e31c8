"""The searches that were asked to be recorded, each with the evidence that it returned."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crawler import clock


def record(
    db: sqlite3.Connection,
    query: str,
    options: Mapping[str, object],
    hits: Sequence[tuple[int, Mapping[str, object]]],
) -> None:
    """`hits` pairs each hit with the id of the document that it cites."""
    search_id = db.execute(
        "INSERT INTO searches (at, query, options) VALUES (?, ?, ?)",
        [clock.now(), query, json.dumps(options)],
    ).lastrowid
    db.executemany(
        "INSERT INTO search_hits VALUES (?, ?, ?, ?, ?)",
        [
            (search_id, rank, document_id, hit["url"], json.dumps(hit, ensure_ascii=False))
            for rank, (document_id, hit) in enumerate(hits, 1)
        ],
    )
    scrub(db, since=search_id or 0)  # a takedown may have come between the search and this record


def entries(db: sqlite3.Connection) -> Iterator[dict[str, Any]]:
    searches = db.execute(
        "SELECT id, strftime('%Y-%m-%dT%H:%M:%SZ', at, 'unixepoch'), query, options FROM searches ORDER BY id"
    )
    for search_id, at, query, options in searches:
        rows = db.execute("SELECT rank, hit FROM search_hits WHERE search_id = ? ORDER BY rank", [search_id])
        hits = [{"rank": rank, **json.loads(hit)} for rank, hit in rows]
        yield {"id": search_id, "at": at, "query": query, **json.loads(options or "{}"), "hits": hits}


def scrub(db: sqlite3.Connection, since: int = 0) -> None:
    """Drop the evidence from pages that are gone, old versions included, and the queries that led to it."""
    gone = (
        "search_hits WHERE search_id >= ? AND NOT EXISTS"
        " (SELECT 1 FROM documents d WHERE d.id = search_hits.document_id AND d.url = search_hits.url)"
    )
    db.execute(
        f"UPDATE searches SET query = NULL, options = NULL WHERE id IN (SELECT search_id FROM {gone})",
        [since],
    )
    db.execute(f"DELETE FROM {gone}", [since])
