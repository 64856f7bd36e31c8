"""Keeping one earlier text for each page that has changed or gone.

A row says that a copy was replaced or removed. It holds the text only where nobody has asked us to drop it.
"""

import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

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


def note_reextraction(db: sqlite3.Connection, source_id: int) -> None:
    """Let a diff with no time given count from now, as it does from the start of a run."""
    db.execute("UPDATE lanes SET reextracted_at = ? WHERE source_id = ?", (clock.now(), source_id))


def unpack(markdown: bytes) -> str:
    return zlib.decompress(markdown).decode()


def expire(db: sqlite3.Connection, oldest: float) -> None:
    db.execute("DELETE FROM earlier_texts WHERE ended_at < ?", (oldest,))


def erase(db: sqlite3.Connection, url_ids: Collection[int]) -> None:
    """Leave no trace of these pages' past."""
    sql = "DELETE FROM earlier_texts WHERE id IN (SELECT value FROM json_each(?))"
    db.execute(sql, (json.dumps([*url_ids]),))


def with_text(db: sqlite3.Connection) -> set[int]:
    """The ids of the URLs that have an earlier text."""
    return {row[0] for row in db.execute("SELECT id FROM earlier_texts WHERE markdown IS NOT NULL")}


def drop_repeats(db: sqlite3.Connection, url_ids: Collection[int]) -> None:
    """Drop each earlier text that holds most of one of these pages, as they are or as they were.

    Such a text is the same page at an address that it has left, or a page that included it.
    """
    if not (others := with_text(db).difference(url_ids)):
        return
    owners: dict[int, int] = {}  # for the hash of each line, one of the texts that hold it
    sizes: Counter[int] = Counter()
    for number, text in enumerate(_texts(db, url_ids)):
        for line in set(text.splitlines()):
            if owners.setdefault(hash(line), number) == number:
                sizes[number] += len(line)
    for url_id in others:
        [(markdown,)] = db.execute("SELECT markdown FROM earlier_texts WHERE id = ?", (url_id,))
        shared: Counter[int] = Counter()
        for line in set(unpack(markdown).splitlines()):
            if hash(line) in owners:
                shared[owners[hash(line)]] += len(line)
        if any(2 * size > sizes[number] for number, size in shared.items()):
            db.execute(f"UPDATE earlier_texts SET {_NO_TEXT} WHERE id = ?", (url_id,))


def _texts(db: sqlite3.Connection, url_ids: Collection[int]) -> Iterator[str]:
    for url_id in url_ids:
        for (markdown,) in db.execute("SELECT markdown FROM texts WHERE id = ?", (url_id,)):
            yield markdown
        for (packed,) in db.execute("SELECT markdown FROM earlier_texts WHERE id = ?", (url_id,)):
            yield unpack(packed) if packed else ""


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
