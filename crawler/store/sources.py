"""Sources and their lanes, as the database remembers them."""

import json
import os
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from crawler import urls
from crawler.errors import UsageError
from crawler.notes import Note
from crawler.store.documents import Documents


@dataclass(frozen=True)
class StoredSource:
    """A source as the database holds it. `settings` are its layers, without secrets."""

    id: int
    name: str
    seed: str
    seed_file: str | None
    settings: dict[str, Any]
    paused: bool


@dataclass(frozen=True)
class Learnt:
    """What a lane's crawls have learnt about its site. It is the JSON in `lanes.scope`."""

    scope: dict[str, Any] = field(default_factory=dict)  # keywords for Scope
    twins: dict[str, Any] = field(default_factory=dict)  # keywords for TwinHabit
    rules: dict[str, int] = field(
        default_factory=dict
    )  # for each origin, a mark of the robots.txt last applied
    token_parameters: list[str] = field(default_factory=list)
    rescoped: bool = False  # the user has changed its scope, and no pass has finished since
    other_languages: list[str] = field(default_factory=list)  # declared, and not crawled
    other_versions: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, stored: str | None) -> "Learnt":
        return cls(**json.loads(stored or "{}"))

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @property
    def landing(self) -> str | None:
        """The address that the seed led to."""
        return self.scope.get("landing")

    @property
    def roots(self) -> list[str]:
        """The folders that the source covers."""
        return list(self.scope.get("roots", ()))


@dataclass(frozen=True)
class StoredLane:
    """A lane as the database holds it."""

    id: int
    source_id: int
    country: str
    learnt: Learnt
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
        # A folder's name is its whole path, and a relative one will do.
        spellings = (name, name.partition("://")[2].rstrip("/"), name and os.path.abspath(name))
        if (source := next(filter(None, map(by_name.get, spellings)), None)) is None:
            from difflib import get_close_matches

            close = get_close_matches(name, [source.name for source in known], n=1)
            hint = f"did you mean {close[0]}?" if close else "crawler status lists them"
            raise UsageError(f"there is no source {name}; {hint}")
        chosen[source.id] = source
    return list(chosen.values()) if names else known


def asking_for(db: sqlite3.Connection, url: str) -> list[str]:
    """The names of the sources that have a page's address in their schedule."""
    sql = """
        SELECT DISTINCT name FROM sources s JOIN lanes l ON l.source_id = s.id
        JOIN urls u ON u.lane_id = l.id AND u.key = ? WHERE due_at IS NOT NULL OR queued
    """
    return [row[0] for row in db.execute(sql, (urls.key(url),))]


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


def save_settings(db: sqlite3.Connection, source_id: int, settings: dict[str, Any]) -> None:
    db.execute("UPDATE sources SET settings = ? WHERE id = ?", (json.dumps(settings), source_id))


def pause_source(db: sqlite3.Connection, source_id: int, paused: bool = True) -> None:
    db.execute("UPDATE sources SET paused = ? WHERE id = ?", (paused, source_id))


def delete_source(db: sqlite3.Connection, documents: Documents, source_id: int) -> None:
    for lane in lanes_of(db, source_id):
        delete_lane(db, documents, lane.id)
    db.execute("DELETE FROM sources WHERE id = ?", (source_id,))


def lanes_of(db: sqlite3.Connection, source_id: int) -> list[StoredLane]:
    sql = "SELECT id, country, scope, paused, refreshing FROM lanes WHERE source_id = ? ORDER BY id"
    return [
        StoredLane(row[0], source_id, row[1], Learnt.from_json(row[2]), bool(row[3]), row[4])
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
    for table in ("urls", "tallies", "run_counts", "set_aside"):
        db.execute(f"DELETE FROM {table} WHERE lane_id = ?", (lane_id,))
    db.execute("DELETE FROM lanes WHERE id = ?", (lane_id,))


def learnt_by(db: sqlite3.Connection, lane_id: int) -> Learnt:
    return Learnt.from_json(db.execute("SELECT scope FROM lanes WHERE id = ?", (lane_id,)).fetchone()[0])


def save_learnt(db: sqlite3.Connection, lane_id: int, learnt: Learnt) -> None:
    db.execute("UPDATE lanes SET scope = ? WHERE id = ?", (learnt.to_json(), lane_id))


def save_note(db: sqlite3.Connection, lane_id: int, note: Note | None) -> None:
    """Keep why a lane's run stopped short, or with None that it did not."""
    db.execute("UPDATE lanes SET note = ? WHERE id = ?", (note.to_json() if note else "", lane_id))


def set_refreshing(db: sqlite3.Connection, lane_id: int, since: float | None) -> None:
    db.execute("UPDATE lanes SET refreshing = ? WHERE id = ?", (since, lane_id))


def pages_before(db: sqlite3.Connection, lane_id: int) -> int | None:
    """How many pages a lane had before its pending removals began."""
    pages: int | None = db.execute("SELECT pages_before FROM lanes WHERE id = ?", (lane_id,)).fetchone()[0]
    return pages


def set_pages_before(db: sqlite3.Connection, lane_id: int, pages: int) -> None:
    db.execute("UPDATE lanes SET pages_before = ? WHERE id = ?", (pages, lane_id))
