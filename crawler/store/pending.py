"""Removals and rewrites that wait for the end of their refresh."""

import json
import sqlite3
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from crawler.models import Body, Chunk, Document, Page
from crawler.store.rows import Form, Provenance, Validators


class Pending(NamedTuple):
    """A page whose removal or rewrite is not yet applied."""

    id: int
    since: float
    held: bool
    # Of the replacement, if there is one.
    fingerprint: bytes | None
    title: str
    chunk_tokens: int

    @property
    def is_rewrite(self) -> bool:
        return self.fingerprint is not None


class Replacement(NamedTuple):
    """A page's new text, with what its row is to say once that is stored."""

    document: Document
    provenance: Provenance
    ttl_share: float


def record(db: sqlite3.Connection, url_id: int, lane_id: int, now: float, new: Replacement | None) -> None:
    """Note a removal, or with `new` a rewrite. A repeated observation keeps the time of the first."""
    db.execute(
        """INSERT INTO pending VALUES (?, ?, ?, 0, ?, ?)
        ON CONFLICT DO UPDATE SET since = min(since, excluded.since),
            fingerprint = excluded.fingerprint, replacement = excluded.replacement""",
        (url_id, lane_id, now, new and new.document.fingerprint, new and _encode(new)),
    )


def cancel(db: sqlite3.Connection, url_id: int) -> None:
    db.execute("DELETE FROM pending WHERE id = ?", (url_id,))


def hold(db: sqlite3.Connection, url_id: int) -> None:
    db.execute("UPDATE pending SET held = 1 WHERE id = ?", (url_id,))


def in_lane(db: sqlite3.Connection, lane_id: int) -> list[Pending]:
    sql = """
        SELECT id, since, held, fingerprint, json_extract(replacement, '$[0].page.title'),
            (SELECT sum(json_extract(value, '$.tokens')) FROM json_each(replacement, '$[0].chunks'))
        FROM pending WHERE lane_id = ? ORDER BY id
    """
    return [Pending(*row) for row in db.execute(sql, (lane_id,))]


def replacement(db: sqlite3.Connection, url_id: int) -> Replacement:
    [(text,)] = db.execute("SELECT replacement FROM pending WHERE id = ?", (url_id,))
    fields, (form, validators, twin, other_validators), ttl_share = json.loads(text)
    fields["page"] = Page(**fields["page"])
    fields["chunks"] = tuple(Chunk(**chunk) for chunk in fields["chunks"])
    fields["fingerprint"], fields["sketch"] = map(bytes.fromhex, (fields["fingerprint"], fields["sketch"]))
    fields["body"] = _body(fields["body"])
    provenance = Provenance(Form(form), Validators(*validators), twin, Validators(*other_validators))
    return Replacement(Document(**fields), provenance, ttl_share)


def _body(fields: dict[str, Any] | None) -> Body | None:
    if fields is None:
        return None
    fields["data"], fields["twin"] = bytes.fromhex(fields["data"]), _body(fields["twin"])
    return Body(**fields)


def discard_replacements(db: sqlite3.Connection) -> None:
    """Drop the new texts that wait. They stay pending, so the next refresh asks for them again."""
    db.execute("UPDATE pending SET fingerprint = NULL, replacement = NULL")


def _encode(new: Replacement) -> str:
    document = replace(new.document, page=replace(new.document.page, links=()))
    return json.dumps(
        [asdict(document), new.provenance, new.ttl_share],
        default=lambda v: v.hex() if isinstance(v, bytes) else [*v],
    )
