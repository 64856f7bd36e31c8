"""Sources and their lanes, as the database remembers them."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from crawler.errors import UsageError
from crawler.notes import Note
from crawler.store.documents import Documents


@dataclass(frozen=True)
class StoredSource:
    id: int
    name: str
    seed: str
    seed_file: str | None
    settings: dict[str, Any]
    paused: bool


@dataclass(frozen=True)
class StoredLane:
    id: int
    source_id: int
    country: str
    scope: dict[str, Any] | None
    paused: bool
    refreshing: float | None  # since when


def all_sources(db: sqlite3.Connection) -> list[StoredSource]:
    rows = db.execute("SELECT id, name, seed, seed_file, settings, paused FROM sources ORDER BY id")
    return [StoredSource(row[0], row[1], row[2], row[3], json.loads(row[4]), bool(row[5])) for row in rows]


def select(known: list[StoredSource], names: Collection[str]) -> list[StoredSource]:
    """The sources with these names or seeds. No names means all."""
    by_name = {source.seed: source for source in known} | {source.name: source for source in known}
    chosen = {}
    for name in names:
        if (source := by_name.get(name) or by_name.get(name.partition("://")[2].rstrip("/"))) is None:
            from difflib import get_close_matches

            close = get_close_matches(name, [source.name for source in known], n=1)
            hint = f"did you mean {close[0]}?" if close else "crawler status lists them"
            raise UsageError(f"there is no source {name}; {hint}")
        chosen[source.id] = source
    return list(chosen.values()) if names else known


def name_of(db: sqlite3.Connection, typed: str) -> str:
    return select(all_sources(db), [typed])[0].name


def save_source(
    db: sqlite3.Connection,
    source_id: int | None,
    *,
    name: str,
    seed: str,
    seed_file: str | None,
    settings: dict[str, Any],
    ttl: float,
) -> int:
    """Add a source, or replace and unpause one."""
    sql = "INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, 0) RETURNING id"
    [(saved,)] = db.execute(sql, (source_id, name, seed, seed_file, json.dumps(settings), ttl))
    return int(saved)


def pause_source(db: sqlite3.Connection, source_id: int, paused: bool = True) -> None:
    db.execute("UPDATE sources SET paused = ? WHERE id = ?", (paused, source_id))


def delete_source(db: sqlite3.Connection, documents: Documents, source_id: int) -> None:
    for lane in lanes_of(db, source_id):
        delete_lane(db, documents, lane.id)
    db.execute("DELETE FROM sources WHERE id = ?", (source_id,))


def lanes_of(db: sqlite3.Connection, source_id: int) -> list[StoredLane]:
    sql = "SELECT id, country, scope, paused, refreshing FROM lanes WHERE source_id = ? ORDER BY id"
    return [
        StoredLane(row[0], source_id, row[1], json.loads(row[2] or "null"), bool(row[3]), row[4])
        for row in db.execute(sql, (source_id,))
    ]


def set_countries(db: sqlite3.Connection, source_id: int, countries: tuple[str, ...]) -> None:
    """Give a source a lane for each country, and pause its others."""
    db.execute("UPDATE lanes SET paused = 1 WHERE source_id = ?", (source_id,))
    db.executemany(
        "INSERT INTO lanes (source_id, country) VALUES (?, ?) ON CONFLICT DO UPDATE SET paused = 0",
        [(source_id, country) for country in countries or ("",)],
    )


def delete_lane(db: sqlite3.Connection, documents: Documents, lane_id: int) -> None:
    documents.remove([row[0] for row in db.execute("SELECT id FROM documents WHERE lane_id = ?", (lane_id,))])
    for table in ("urls", "tallies", "run_counts"):
        db.execute(f"DELETE FROM {table} WHERE lane_id = ?", (lane_id,))
    db.execute("DELETE FROM lanes WHERE id = ?", (lane_id,))


def save_scope(db: sqlite3.Connection, lane_id: int, scope: dict[str, Any]) -> None:
    db.execute("UPDATE lanes SET scope = ? WHERE id = ?", (json.dumps(scope), lane_id))


def save_note(db: sqlite3.Connection, lane_id: int, note: Note | None) -> None:
    """Keep why a lane's run stopped short, or with None that it did not."""
    db.execute("UPDATE lanes SET note = ? WHERE id = ?", (note.to_json() if note else "", lane_id))


def set_refreshing(db: sqlite3.Connection, lane_id: int, since: float | None) -> None:
    db.execute("UPDATE lanes SET refreshing = ? WHERE id = ?", (since, lane_id))
