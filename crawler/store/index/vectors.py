"""Stored vectors, as bytes. `sign_blocks` changes in the same transaction as the rows that it repeats."""

import json
import sqlite3
from collections.abc import Iterable, Iterator

BLOCK = 256  # passage ids


def model(db: sqlite3.Connection) -> str | None:
    """The description of the model that made every stored vector."""
    description: str | None = db.execute("SELECT value FROM meta WHERE key = 'embedding'").fetchone()[0]
    return description


def version(db: sqlite3.Connection) -> int:
    """Rises whenever a vector comes or goes."""
    return int(db.execute("SELECT value FROM meta WHERE key = 'vectors_seq'").fetchone()[0])


def start_over(db: sqlite3.Connection, description: str) -> None:
    db.execute("DELETE FROM vectors")
    db.execute("DELETE FROM sign_blocks")
    db.execute("UPDATE meta SET value = ? WHERE key = 'embedding'", [description])
    _advance(db)


def exist(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sign_blocks LIMIT 1").fetchone() is not None


def count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM vectors").fetchone()[0])


def lacking(db: sqlite3.Connection) -> list[int]:
    """The ids of the passages that have no vector."""
    rows = db.execute(
        "SELECT id FROM passages INDEXED BY passages_by_seq"
        " WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE passage_id = passages.id)"
    )
    return sorted(row[0] for row in rows)


def newest_passage(db: sqlite3.Connection) -> int:
    """The highest id of a passage. All that come later have higher ones."""
    return int(db.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()[0])


def lacking_after(db: sqlite3.Connection, passage_id: int) -> list[int]:
    """The ids of the passages after this one that have no vector. It is quick where they are few."""
    rows = db.execute(
        "SELECT id FROM passages WHERE id > ?"
        " AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage_id = passages.id) ORDER BY id",
        [passage_id],
    )
    return [row[0] for row in rows]


def save(db: sqlite3.Connection, rows: list[tuple[int, bytes, bytes]]) -> int:
    """Store (passage id, signs, windows), but not for a passage that a crawl has removed meanwhile."""
    saved = db.executemany(
        "INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM passages WHERE id = ?",
        [(signs, windows, key) for key, signs, windows in rows],
    ).rowcount
    _repack(db, [row[0] for row in rows])
    return saved


def drop(db: sqlite3.Connection, ids: Iterable[int]) -> None:
    ids = list(ids)
    if db.executemany("DELETE FROM vectors WHERE passage_id = ?", [(key,) for key in ids]).rowcount > 0:
        _repack(db, ids)


def _repack(db: sqlite3.Connection, ids: list[int]) -> None:
    for block in {key // BLOCK for key in ids}:
        rows = db.execute(
            "SELECT signs FROM vectors WHERE passage_id >= ? AND passage_id < ? ORDER BY passage_id",
            [block * BLOCK, (block + 1) * BLOCK],
        )
        db.execute("DELETE FROM sign_blocks WHERE block = ?", [block])
        if signs := b"".join(row[0] for row in rows):
            db.execute("INSERT INTO sign_blocks VALUES (?, ?)", [block, signs])
    _advance(db)


def _advance(db: sqlite3.Connection) -> None:
    db.execute("UPDATE meta SET value = value + 1 WHERE key = 'vectors_seq'")


def sign_bytes(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT total(length(signs)) FROM sign_blocks").fetchone()[0])


def sign_blocks(db: sqlite3.Connection) -> Iterator[bytes]:
    return (row[0] for row in db.execute("SELECT signs FROM sign_blocks ORDER BY block"))


def windows(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, bytes]:
    rows = db.execute(
        "SELECT passage_id, windows FROM vectors WHERE passage_id IN (SELECT value FROM json_each(?))",
        [json.dumps(list(ids))],
    )
    return {row[0]: row[1] for row in rows}
