"""The names that pages define, and their titles, so that search can look them up.

A name's key is its parts in lower case, last first: asyncio.Queue.put has the key "put.queue.asyncio.".
So every name that ends in Queue.put or Queue::put lies in one range of keys. A title's key is its words.
"""

import re
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from crawler.models import Document
from crawler.store.index.retrieval import Filters
from crawler.store.index.words import words

_SEPARATOR = re.compile(r"::|->|[.#\\]")
_SECTION_NUMBER = re.compile(r"\A(?:Chapter |Appendix )?(?:[A-Z]\.|\d+\.)(?:\d+\.?)* (?=\D)")
_MOST = 200  # definitions of one name; those with the fewest further qualifiers are read first


class Definition(NamedTuple):
    """Where a page defines a name. A page's title has the name "", and stands at its first passage."""

    name: str
    anchor: str
    passage_id: int
    document_id: int
    position: int
    source_id: int
    version: str | None


def parts(name: str) -> list[str]:
    return [part for part in _SEPARATOR.split(name) if part]


def name_key(name: str) -> str:
    return ".".join(parts(name.lower())[::-1]) + "."


def title_key(title: str) -> str:
    return " ".join(words(_SECTION_NUMBER.sub("", title)))


def put(db: sqlite3.Connection, document_id: int, document: Document) -> None:
    """Store what a page defines, in place of what it defined before."""
    db.execute("DELETE FROM definitions WHERE document_id = ?", (document_id,))
    defined = [
        (name, position, anchor)
        for position, chunk in enumerate(document.chunks)
        for name, anchor in chunk.definitions
    ]
    # Where a heading and a signature both give a name, the anchor that spells it is the signature's.
    defined.sort(key=lambda each: each[0] not in each[2])
    add(db, document_id, document.page.title, defined)


def add(
    db: sqlite3.Connection, document_id: int, title: str, defined: Iterable[tuple[str, int, str]]
) -> None:
    """Store a page's title and its (name, position, anchor) triples. The first of overloads stays."""
    rows = [(document_id, name, position, name_key(name), anchor) for name, position, anchor in defined]
    rows.append((document_id, "", 0, title_key(title), ""))
    db.executemany("INSERT OR IGNORE INTO definitions VALUES (?, ?, ?, ?, ?)", rows)


def ending_in(db: sqlite3.Connection, name: str, filters: Filters) -> list[Definition]:
    """Find the definitions of a name, under any further qualifiers and in any case."""
    key = name_key(name)
    return _between(db, key, key + "\U0010ffff", filters)


def titled(db: sqlite3.Connection, title: str, filters: Filters) -> list[Definition]:
    """Find the pages whose title has just these words."""
    key = title_key(title)
    return _between(db, key, key, filters) if key else []


def _between(db: sqlite3.Connection, first: str, last: str, filters: Filters) -> list[Definition]:
    rows = db.execute(
        f"""SELECT n.name, n.anchor, o.passage_id, d.id, n.position, s.id, d.version FROM definitions n
        CROSS JOIN documents d ON d.id = n.document_id
        CROSS JOIN lanes l ON l.id = d.lane_id CROSS JOIN sources s ON s.id = l.source_id
        CROSS JOIN occurrences o ON o.document_id = d.id AND o.position = n.position
        WHERE n.key BETWEEN :first AND :last AND d.alias_of IS NULL
            AND {filters.sql()} ORDER BY n.key LIMIT {_MOST}""",
        {"first": first, "last": last, **filters.values()},
    )
    return list(map(Definition._make, rows))
