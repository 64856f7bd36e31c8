"""The table of URLs: the seen set, the queue and the refresh schedule.

There is no "in progress" state. A URL stays queued until its outcome commits.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Literal, NamedTuple

from crawler import urls

Kind = Literal["page", "listing", "scout"]
Via = Literal["seed", "probe", "robots", "sitemap", "llms", "link", "redirect"]


class Priority(IntEnum):
    """Lowest first. A new page adds its depth."""

    SEED = 0
    LISTING = 1
    MODIFIED = 2
    REVISIT = 3
    LISTED = 100  # --max-pages holds back all from here on
    LATE_LISTING = 200
    LINKED = 300
    UNLIKELY_LISTING = 9_999
    LAST = 10_000

    @classmethod
    def of_page(cls, listed: bool, depth: int) -> int:
        return cls.LISTED + min(depth, 99) if listed else cls.LINKED + min(depth, 999)


class Sighting(NamedTuple):
    """A URL that was just seen. With a reason, it is recorded and not queued."""

    url: str
    kind: Kind
    via: Via
    found_on: int | None
    depth: int
    priority: int
    listed: bool = False
    lastmod: float | None = None
    twin: str | None = None
    hops: int = 0
    reason: str = ""


class UrlRow(NamedTuple):
    """A row of the table."""

    id: int
    lane_id: int
    url: str
    kind: Kind
    via: Via
    found_on: int | None
    depth: int
    priority: int
    listed: bool = False
    state: Literal["waiting", "stored", "skipped", "failed"] = "waiting"
    reason: str = ""
    detail: str = ""
    queued: bool = True
    lastmod: float | None = None
    twin: str | None = None
    hops: int = 0
    attempts: int = 0
    visited_at: float | None = None
    due_at: float | None = None
    failing_since: float | None = None
    pace: float = 1.0
    etag: str | None = None
    last_modified: str | None = None
    recipe: str | None = None

    @property
    def is_seed(self) -> bool:
        """True for the seed and for where it redirects."""
        return self.priority == Priority.SEED

    @property
    def has_copy(self) -> bool:
        return self.state == "stored" and self.kind == "page"


_SELECT = f"SELECT {', '.join(UrlRow._fields)} FROM urls"
_UNDER = "lane_id = ?1 AND key > ?2 AND key < ?2 || char(127)"


def row_key(url: str, kind: Kind = "page") -> str:
    """Each kind has keys of its own, so that a page tried as a listing is still fetched as a page."""
    return urls.key(url) if kind == "page" else f"{kind}:{urls.key(url)}"


@lru_cache(maxsize=128)
def _update_sql(columns: tuple[str, ...]) -> str:
    return f"UPDATE urls SET {', '.join(f'{column} = ?' for column in columns)} WHERE id = ?"


class Frontier:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def add(self, lane_id: int, find: Sighting) -> int | None:
        """Record a URL and return its id, or None if the lane knows it already."""
        state = "skipped" if find.reason else "waiting"
        cursor = self.db.execute(
            """INSERT OR IGNORE INTO urls (lane_id, key, host, state, queued,
                url, kind, via, found_on, depth, priority, listed, lastmod, twin, hops, reason)
            VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)""",
            (lane_id, row_key(find.url, find.kind), urls.host(find.url), state, not find.reason, *find),
        )
        return cursor.lastrowid if cursor.rowcount else None

    def update(self, url_id: int, **columns: object) -> None:
        self.db.execute(_update_sql(tuple(columns)), (*columns.values(), url_id))

    def queue(self, job: UrlRow, priority: int, **columns: object) -> None:
        """Visit a URL again. A stored copy stands until the outcome is known."""
        fresh = {} if job.state == "stored" else {"state": "waiting", "reason": "", "detail": ""}
        self.update(job.id, queued=True, attempts=0, priority=priority, **fresh, **columns)

    def get(self, url_id: int) -> UrlRow | None:
        return next(self._jobs("id = ?", url_id), None)

    def lookup(self, lane_id: int, url: str, kind: Kind = "page") -> UrlRow | None:
        return next(self._jobs("lane_id = ? AND key = ?", lane_id, row_key(url, kind)), None)

    def next_job(
        self, lane_id: int, host: str, busy: Collection[int], below: int, last: bool
    ) -> UrlRow | None:
        """The first queued URL with a priority under `below`, or the last."""
        where = f"""lane_id = ? AND host = ? AND queued AND priority < ?
            AND id NOT IN (SELECT value FROM json_each(?))
            ORDER BY {"priority DESC, id DESC" if last else "priority, id"} LIMIT 1"""
        return next(self._jobs(where, lane_id, host, below, str(list(busy))), None)

    def queued_hosts(self, lane_id: int) -> Iterator[str]:
        """One index seek for each host, however many URLs wait."""
        sql, host = "SELECT min(host) FROM urls WHERE lane_id = ? AND queued AND host > ?", ""
        while host := self.db.execute(sql, (lane_id, host)).fetchone()[0]:
            yield host

    def in_lane(self, lane_id: int) -> list[UrlRow]:
        return list(self._jobs("lane_id = ?", lane_id))

    def skipped_for(self, lane_id: int, reasons: Collection[str]) -> list[UrlRow]:
        where = "lane_id = ? AND NOT queued AND reason IN (SELECT value FROM json_each(?))"
        counted = self.db.execute(
            f"SELECT 1 FROM tallies WHERE {where} AND n", (lane_id, json.dumps([*reasons]))
        )
        return list(self._jobs(where, lane_id, json.dumps([*reasons]))) if counted.fetchone() else []

    def failed(self, lane_id: int) -> list[UrlRow]:
        """What failed, and the stale copies whose last visit did."""
        where = "lane_id = ? AND NOT queued AND (state = 'failed' OR failing_since IS NOT NULL)"
        return list(self._jobs(where, lane_id))

    def listed_by(self, listing: UrlRow) -> list[UrlRow]:
        return list(self._jobs("found_on = ? AND listed AND kind = 'page'", listing.id))

    def count_stored(self, lane_id: int) -> int:
        sql = "SELECT total(n) FROM tallies WHERE lane_id = ? AND kind = 'page' AND state = 'stored'"
        return int(self.db.execute(sql, (lane_id,)).fetchone()[0])

    def count_queued(self) -> dict[int, int]:
        return dict(self.db.execute("SELECT lane_id, sum(n) FROM tallies WHERE queued GROUP BY lane_id"))

    def has_page_under(self, lane_id: int, folder: str) -> bool:
        """Not the folder's own page in another spelling, a dead link, or a step of the seed's redirects."""
        sql = f"""
            SELECT 1 FROM urls WHERE {_UNDER} AND priority AND substr(key, length(?2) + 1) NOT GLOB '[?]*'
            AND substr(key, length(?2) + 1) NOT GLOB 'index.*'
            AND reason NOT IN ('asset', 'generated', 'not_found', 'not_text', 'redirect', 'soft_404', 'twin')
        """
        return self.db.execute(sql, (lane_id, urls.key(folder))).fetchone() is not None

    def count_listed_under(self, lane_id: int, folder: str, most: int) -> int:
        sql = f"SELECT count(*) FROM (SELECT 1 FROM urls WHERE {_UNDER} AND listed LIMIT ?3)"
        return int(self.db.execute(sql, (lane_id, urls.key(folder), most)).fetchone()[0])

    def stored_under(self, lane_id: int, folder: str) -> list[UrlRow]:
        where = "lane_id = ?1 AND key >= ?2 AND key < ?2 || char(127) AND state = 'stored'"
        return list(self._jobs(where, lane_id, urls.key(folder)))

    def read_as_html(self, lane_id: int) -> list[str]:
        """The addresses whose navigation has been followed, or that a scout is bound for."""
        sql = "SELECT url FROM urls WHERE lane_id = ? AND (kind = 'scout' OR twin = '' AND state = 'stored')"
        return [row[0] for row in self.db.execute(sql, (lane_id,))]

    def redirect_chain(self, job: UrlRow) -> list[UrlRow]:
        """The rows that a URL's redirects pass through, itself first. A loop ends the list."""
        chain = {job.id: job}
        while job.reason == "redirect" and (step := self.lookup(job.lane_id, job.detail, job.kind)):
            if step.id in chain:
                break
            chain[step.id] = job = step
        return list(chain.values())

    def explain_wait(self, lane_id: int, host: str, reason: str, detail: str, since: float | None) -> None:
        """Say on each URL that stays queued why its host was given up."""
        self.db.execute(
            """UPDATE urls SET reason = ?, detail = ?,
                failing_since = CASE state WHEN 'stored' THEN coalesce(failing_since, ?) END
            WHERE lane_id = ? AND host = ? AND queued""",
            (reason, detail, since, lane_id, host),
        )

    def _jobs(self, where: str, *parameters: object) -> Iterator[UrlRow]:
        return map(UrlRow._make, self.db.execute(f"{_SELECT} WHERE {where}", parameters).fetchall())
