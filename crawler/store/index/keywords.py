"""What the writer calls to keep search true to the passages. Each runs in the caller's transaction."""

import sqlite3
from collections.abc import Iterable
from functools import lru_cache

from crawler.store.index import query_log, vectors
from crawler.store.index.words import indexed

Entry = tuple[int, str, str, str]
"""A passage's id, title, section and text."""

_title = lru_cache(maxsize=64)(indexed)  # a page's passages share theirs


def index(db: sqlite3.Connection, rows: Iterable[Entry]) -> None:
    db.executemany("INSERT INTO keywords (rowid, title, section, text) VALUES (?, ?, ?, ?)", _folded(rows))


def unindex(db: sqlite3.Connection, rows: Iterable[Entry]) -> None:
    """Each row must be exactly as it was indexed: the index keeps no text from which to learn its words."""
    db.executemany(
        "INSERT INTO keywords (keywords, rowid, title, section, text) VALUES ('delete', ?, ?, ?, ?)",
        _folded(rows),
    )


def _folded(rows: Iterable[Entry]) -> list[Entry]:
    # In order of id, because FTS5 writes out a segment whenever an id falls.
    return [
        (key, _title(title), indexed(section), indexed(text)) for key, title, section, text in sorted(rows)
    ]


def drop_passages(db: sqlite3.Connection, ids: Iterable[int]) -> None:
    vectors.drop(db, ids)


def scrub(db: sqlite3.Connection) -> None:
    """After a takedown. Until its segments are merged, the index holds a removed word and its removal."""
    db.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")
    query_log.scrub(db)
