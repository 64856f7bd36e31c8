"""Removals and rewrites that wait for the end of their refresh."""

import json
import sqlite3
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from crawler.models import Chunk, Document, Page


class Pending(NamedTuple):
    id: int
    since: float
    # Of the replacement, if there is one.
    fingerprint: bytes | None
    title: str
    chunk_tokens: int


class Replacement(NamedTuple):
    document: Document
    validators: dict[str, Any]


def record(db: sqlite3.Connection, url_id: int, lane_id: int, now: float, new: Replacement | None) -> None:
    """A repeated observation keeps the time of the first."""
    db.execute(
        """INSERT INTO pending VALUES (?, ?, ?, 0, ?, ?)
        ON CONFLICT DO UPDATE SET fingerprint = excluded.fingerprint, replacement = excluded.replacement""",
        (url_id, lane_id, now, new and new.document.fingerprint, new and _encode(new)),
    )


def cancel(db: sqlite3.Connection, url_id: int) -> None:
    db.execute("DELETE FROM pending WHERE id = ?", (url_id,))


def hold(db: sqlite3.Connection, url_id: int) -> None:
    db.execute("UPDATE pending SET held = 1 WHERE id = ?", (url_id,))


def in_lane(db: sqlite3.Connection, lane_id: int) -> list[Pending]:
    sql = """
        SELECT id, since, fingerprint, json_extract(replacement, '$[0].page.title'),
            (SELECT sum(json_extract(value, '$.tokens')) FROM json_each(replacement, '$[0].chunks'))
        FROM pending WHERE lane_id = ? ORDER BY id
    """
    return [Pending(*row) for row in db.execute(sql, (lane_id,))]


def replacement(db: sqlite3.Connection, url_id: int) -> Replacement:
    [(text,)] = db.execute("SELECT replacement FROM pending WHERE id = ?", (url_id,))
    fields, validators = json.loads(text)
    fields["page"] = Page(**fields["page"])
    fields["chunks"] = tuple(Chunk(**chunk) for chunk in fields["chunks"])
    fields["fingerprint"], fields["sketch"] = map(bytes.fromhex, (fields["fingerprint"], fields["sketch"]))
    return Replacement(Document(**fields), validators)


def discard_replacements(db: sqlite3.Connection) -> None:
    """Their pages keep the old validators, so the next refresh meets the new text again."""
    db.execute(
        "UPDATE urls SET due_at = 0 WHERE id IN (SELECT id FROM pending WHERE replacement IS NOT NULL)"
    )
    db.execute("DELETE FROM pending WHERE replacement IS NOT NULL")


def long_failing(db: sqlite3.Connection, lane_id: int, before: float) -> list[tuple[int, str, float]]:
    """(id, URL, since) of the copies that have failed since before a time."""
    stale = "SELECT 1 FROM tallies WHERE lane_id = ? AND state = 'stored' AND reason != '' AND n"
    if not db.execute(stale, (lane_id,)).fetchone():
        return []
    sql = """
        SELECT id, u.url, failing_since FROM documents d JOIN urls u USING (id)
        WHERE d.lane_id = ? AND failing_since < ?
    """
    return [tuple(row) for row in db.execute(sql, (lane_id, before))]


def _encode(new: Replacement) -> str:
    document = replace(new.document, page=replace(new.document.page, links=()))
    return json.dumps(
        [asdict(document), new.validators], default=lambda v: v.hex() if isinstance(v, bytes) else [*v]
    )
