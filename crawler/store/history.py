"""Keeping one earlier text for each page that has changed or gone.

A row says that a copy was replaced or removed. It holds the text only where nobody has asked us to drop it.
"""

import json
import sqlite3
import zlib
from collections.abc import Collection, Sequence

from crawler import clock

_NO_TEXT = "title = '', markdown = NULL"


def remember(db: sqlite3.Connection, url_id: int, keep_text: bool) -> None:
    """Note a copy that is about to be replaced or removed."""
    sql = """
        SELECT content_hash, changed_at, unredacted, title, CAST(markdown AS BLOB) AS markdown
        FROM documents JOIN texts USING (id) WHERE id = ?
    """
    old = db.execute(sql, (url_id,)).fetchone()
    text: tuple[str, bytes | None] = ("", None)
    if keep_text and not old["unredacted"]:
        text = (old["title"], zlib.compress(old["markdown"], 1))
    db.execute(
        "INSERT OR REPLACE INTO earlier_texts VALUES (?, ?, ?, ?, ?, ?)",
        (url_id, clock.now(), old["changed_at"], old["content_hash"], *text),
    )


def unpack(markdown: bytes) -> str:
    return zlib.decompress(markdown).decode()


def expire(db: sqlite3.Connection, oldest: float) -> None:
    db.execute("DELETE FROM earlier_texts WHERE ended_at < ?", (oldest,))


def erase(db: sqlite3.Connection, url_ids: Collection[int]) -> None:
    """Leave no trace of these pages' past, nor of the same text at other addresses of their lanes."""
    sql = """
        DELETE FROM earlier_texts WHERE id IN (
            SELECT id FROM earlier_texts JOIN urls USING (id) WHERE (lane_id, content_hash) IN (
                SELECT lane_id, content_hash FROM earlier_texts JOIN urls USING (id)
                WHERE id IN (SELECT value FROM json_each(?))
            )
        )
    """
    db.execute(sql, (json.dumps([*url_ids]),))


def obey_redaction(db: sqlite3.Connection, source_id: int, rules: Sequence[str]) -> bool:
    """Drop a source's earlier texts if it has a new `redact` rule, and return whether it has.

    Its present texts were stored without that rule too, so they are marked never to become earlier ones.
    """
    lanes = db.execute("SELECT id, redact FROM lanes WHERE source_id = ?", (source_id,)).fetchall()
    stricter = [(lane_id,) for lane_id, obeyed in lanes if not set(rules) <= set(json.loads(obeyed))]
    db.executemany("UPDATE documents SET unredacted = 1 WHERE lane_id = ?", stricter)
    db.executemany(
        f"UPDATE earlier_texts SET {_NO_TEXT} WHERE id IN (SELECT id FROM urls WHERE lane_id = ?)", stricter
    )
    db.execute("UPDATE lanes SET redact = ? WHERE source_id = ?", (json.dumps([*rules]), source_id))
    return bool(stricter)
