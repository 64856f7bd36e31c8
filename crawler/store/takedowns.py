"""What `crawler forget` has banned, and the rows that a ban concerns."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from crawler import clock, urls
from crawler.models import Document
from crawler.store.frontier import Frontier

Kind = Literal["url", "glob", "source"]

_EVERY_LANE = "*"


class Bans:
    """Every takedown in force."""

    def __init__(self, db: sqlite3.Connection | None = None) -> None:
        rows = db.execute("SELECT target, kind, addresses FROM forgotten").fetchall() if db else []
        self.sources = {row[0] for row in rows if row[1] == "source"}
        self._globs = [row[0] for row in rows if row[1] == "glob"]
        self._marks = {mark for row in rows for mark in json.loads(row[2])}

    def cover(self, url: str) -> bool:
        return urls.comparable(url) in self._marks or any(urls.matches(url, glob) for glob in self._globs)

    def cover_content(self, lane_id: int, document: Document) -> bool:
        """Whether this is a banned page at an address that was not known at the time."""
        content = (document.fingerprint, document.content_hash)
        return not self._marks.isdisjoint((*_marks(lane_id, *content), *_marks(_EVERY_LANE, *content)))


class Copy(NamedTuple):
    """A stored page that a takedown concerns."""

    id: int
    lane_id: int
    fingerprint: bytes
    content_hash: str


def content_marks(db: sqlite3.Connection, removed: Iterable[Copy]) -> set[str]:
    """What bans the content of copies that have just been removed.

    Content that is now nowhere in the corpus is banned from all of it. What another source holds too, such
    as a licence or a page that two versions share, was not asked to go there, so only its own lane bans it.
    """
    held = {value for row in db.execute("SELECT fingerprint, content_hash FROM documents") for value in row}
    marks: set[str] = set()
    for copy in removed:
        content = (copy.fingerprint, copy.content_hash)
        marks.update(_marks(_EVERY_LANE if held.isdisjoint(content) else copy.lane_id, *content))
    return marks


def _marks(lane: int | str, fingerprint: bytes, content_hash: str) -> tuple[str, str]:
    """The fingerprint outlives a change of address, and the hash a change of chunk settings."""
    return f"{lane}:{fingerprint.hex()}", f"{lane}:{content_hash}"


def ban(db: sqlite3.Connection, target: str, kind: Kind, marks: set[str]) -> None:
    for (earlier,) in db.execute("SELECT addresses FROM forgotten WHERE target = ?", (target,)).fetchall():
        marks = marks.union(json.loads(earlier))
    row = (target, kind, json.dumps(sorted(marks)), clock.now())
    db.execute("INSERT OR REPLACE INTO forgotten VALUES (?, ?, ?, ?)", row)


def lift(db: sqlite3.Connection, target: str) -> bool:
    """End a ban. Whatever another ban still covers is refused again when its turn comes."""
    if not db.execute("DELETE FROM forgotten WHERE target = ?", (target,)).rowcount:
        return False
    Frontier(db).queue_forgotten()
    return True


def addresses(db: sqlite3.Connection) -> Iterator[tuple[int, str, str | None, str | None]]:
    """(id, URL, twin, the address of its local file) of every page row."""
    return db.execute("""
        SELECT u.id, url, twin, seed || nullif(file, '') FROM urls u
        JOIN lanes l ON l.id = lane_id JOIN sources s ON s.id = source_id WHERE kind = 'page'
    """)


def copies_of(db: sqlite3.Connection, url_ids: Collection[int]) -> list[Copy]:
    """These documents and their aliases."""
    sql = """
        SELECT id, lane_id, fingerprint, content_hash FROM documents WHERE (lane_id, fingerprint) IN (
            SELECT lane_id, fingerprint FROM documents WHERE id IN (SELECT value FROM json_each(?))
        )
    """
    return [Copy(*row) for row in db.execute(sql, (json.dumps([*url_ids]),))]


def passages_of(db: sqlite3.Connection, url_ids: Collection[int]) -> list[int]:
    sql = "SELECT DISTINCT passage_id FROM occurrences WHERE document_id IN (SELECT value FROM json_each(?))"
    return [row[0] for row in db.execute(sql, (json.dumps([*url_ids]),))]


def pages_holding(db: sqlite3.Connection, passage_ids: Collection[int]) -> list[str]:
    sql = (
        "SELECT DISTINCT url FROM citations WHERE passage_id IN (SELECT value FROM json_each(?)) ORDER BY url"
    )
    return [row[0] for row in db.execute(sql, (json.dumps([*passage_ids]),))]
