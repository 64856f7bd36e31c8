"""The change feed. Each passage and each tombstone holds only its latest seq, so it is always compact."""

import heapq
import sqlite3
import uuid
from collections.abc import Iterator, Sequence

from crawler import clock
from crawler.errors import UsageError
from crawler.store import history
from crawler.store.database import get_meta, set_meta
from crawler.store.reading import OCCURS_IN_SELECTION, Row, Selection, chunk_row

TOMBSTONE_DAYS = 90
_RESYNC = "empty your store and export changes --since 0"
_EMBEDDED_LATER = "(SELECT seq FROM embeddings WHERE passage_id = chunks.passage_id) > chunks.seq IS TRUE"


def cursor(db: sqlite3.Connection) -> int:
    return int(get_meta(db, "seq"))


def open_cursor(db: sqlite3.Connection) -> sqlite3.Cursor:
    """The cursor as the first row of a statement that stays open, and so pins the state it belongs to."""
    return db.execute("SELECT value FROM meta, (VALUES (1), (2), (3)) WHERE key = 'seq'")


def check_cursor(db: sqlite3.Connection, since: int) -> None:
    if since < 0:
        raise UsageError("a cursor is 0 or more")
    # Each database counts from a random origin of its own, so another's cursor falls outside its range.
    if 0 < since <= get_meta(db, "origin"):
        raise UsageError(f"cursor {since} is from another database; to resync, {_RESYNC}")
    if since > cursor(db):
        raise UsageError(
            f"cursor {since} is ahead of this database, which is at {cursor(db)}, so it is from another;"
            f" to resync, {_RESYNC}"
        )
    if 0 < since < get_meta(db, "horizon"):
        raise UsageError(
            f"cursor {since} is too old, as deletions are kept {TOMBSTONE_DAYS} days; to resync, {_RESYNC}"
        )


def changes(
    db: sqlite3.Connection,
    since: int,
    sources: str | Sequence[str] | None,
    country: str | None,
    touch: bool,
    began: int = 0,
    vectors: bool = False,
) -> Iterator[Row]:
    """The rows after a cursor, in order.

    A store that was empty at the cursor `began` holds nothing that had left the selection by then.
    With `vectors`, getting a vector is a change too, and each upsert has the `passage_id` to find it by.
    """
    asked = Selection(sources, country).parameters()
    asked |= {"since": since, "began": began if since else cursor(db), "vectors": vectors}
    streams = [_upserts(db, asked), _deletes(db, since)]
    if vectors:
        streams.append(_embedded(db, asked))
    if touch:
        streams.append(_touches(db, asked))
    return heapq.merge(*streams, key=lambda row: row["seq"])


def _upserts(db: sqlite3.Connection, asked: Row) -> Iterator[Row]:
    sql = f"""
        SELECT {OCCURS_IN_SELECTION} AS selected, * FROM chunks
        WHERE seq > :since AND iif(
            selected,
            NOT (:vectors AND {_EMBEDDED_LATER}),
            (SELECT left_seq FROM passages WHERE id = passage_id) > max(:since, :began)
        )
        ORDER BY seq
    """
    for row in db.execute(sql, asked):
        if row["selected"]:
            chunk = chunk_row(db, row, asked["vectors"])
            del chunk["selected"]
            yield {"seq": row["seq"], "op": "upsert", **chunk}
        else:
            # It has left the selection while living on in another source.
            yield {"seq": row["seq"], "op": "delete", "id": row["id"]}


def _embedded(db: sqlite3.Connection, asked: Row) -> Iterator[Row]:
    """The passages whose latest change is that they got a vector."""
    sql = f"""
        SELECT e.seq AS embedded, chunks.* FROM embeddings e CROSS JOIN chunks USING (passage_id)
        WHERE e.seq > :since AND e.seq > chunks.seq AND {OCCURS_IN_SELECTION} ORDER BY e.seq
    """
    for row in db.execute(sql, asked):
        chunk = chunk_row(db, row, with_id=True)
        yield {"seq": chunk.pop("embedded"), "op": "upsert", **chunk}


def _deletes(db: sqlite3.Connection, since: int) -> Iterator[Row]:
    for digest, seq in db.execute("SELECT hash, seq FROM tombstones WHERE seq > ? ORDER BY seq", (since,)):
        yield {"seq": seq, "op": "delete", "id": _passage_uuid(digest)}


def _passage_uuid(digest: bytes) -> str:
    """As the chunks view spells it."""
    text = digest[:16].hex()
    return str(uuid.UUID(f"{text[:12]}8{text[13:16]}8{text[17:]}"))


def _touches(db: sqlite3.Connection, asked: Row) -> Iterator[Row]:
    sql = f"""
        SELECT d.seq, 'touch' AS op, chunks.id, chunks.fetched_at, chunks.expires_at
        FROM documents d JOIN passages p ON p.document_id = d.id JOIN chunks ON chunks.passage_id = p.id
        WHERE d.seq > :since AND p.seq <= :since AND {OCCURS_IN_SELECTION} ORDER BY d.seq
    """
    yield from map(dict, db.execute(sql, asked))


def expire_tombstones(db: sqlite3.Connection) -> None:
    """Let go of old deletions, and of the earlier texts that are as old."""
    oldest = clock.now() - TOMBSTONE_DAYS * 86_400
    history.expire(db, oldest)
    if horizon := db.execute("SELECT max(seq) FROM tombstones WHERE at < ?", (oldest,)).fetchone()[0]:
        db.execute("DELETE FROM tombstones WHERE seq <= ?", (horizon,))
        set_meta(db, "horizon", horizon)
