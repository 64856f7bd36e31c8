"""Reading the table of URLs. `Frontier` adds the ways in which it is changed."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from crawler import urls
from crawler.reasons import NO_PAGE, Reason
from crawler.store.rows import Form, Kind, State, UrlRow, Via

_SELECT = f"SELECT {', '.join(UrlRow._fields)} FROM urls"
# Calling an enum costs ten times a look-up, and a crawl reads several rows for each page.
_STATES = {state.value: state for state in State}
_KINDS = {kind.value: kind for kind in Kind}
_VIAS = {via.value: via for via in Via}
_FORMS = {form.value: form for form in Form}
_REASONS = {reason.value: reason for reason in Reason}


def row_key(url: str, kind: Kind = Kind.PAGE) -> str:
    """A URL's key. Each kind has its own, so that a page tried as a listing is still fetched as a page."""
    return urls.key(url) if kind == Kind.PAGE else f"{kind}:{urls.key(url)}"


def _typed(stored: Sequence[Any]) -> UrlRow:
    state, kind, via, form, reason = stored[:5]
    return UrlRow(_STATES[state], _KINDS[kind], _VIAS[via], _FORMS[form], _REASONS.get(reason), *stored[5:])


class UrlTable:
    """The questions that are asked of the table of URLs."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def get(self, url_id: int) -> UrlRow | None:
        return self._first("id = ?", url_id)

    def lookup(self, lane_id: int, url: str, kind: Kind = Kind.PAGE) -> UrlRow | None:
        return self._first("lane_id = ? AND key = ?", lane_id, row_key(url, kind))

    def at(self, lane_id: int, addresses: Collection[str]) -> list[UrlRow]:
        """The pages that are known at these addresses, in their order."""
        return [row for url in addresses if (row := self.lookup(lane_id, url))]

    def in_lane(self, lane_id: int) -> list[UrlRow]:
        return self._all("lane_id = ?", lane_id)

    def redirect_chain(self, row: UrlRow) -> list[UrlRow]:
        """The rows that a URL's redirects pass through, itself first. A loop ends the list."""
        chain = {row.id: row}
        while row.reason is Reason.REDIRECT and (step := self.lookup(row.lane_id, row.detail, row.kind)):
            if step.id in chain:
                break
            chain[step.id] = row = step
        return list(chain.values())

    # The queue.

    def next_queued(
        self,
        lane_id: int,
        host: str,
        busy: Collection[int],
        below: int,
        last: bool = False,
        only_copies: bool = False,
    ) -> UrlRow | None:
        """The first queued URL with a priority under `below`, or the last that is not known to fail.

        Among equals the longest unvisited is first, so even refreshes that are cut short reach each page.
        """
        where = """lane_id = ? AND host = ? AND queued AND priority < ?
            AND id NOT IN (SELECT value FROM json_each(?))"""
        if only_copies:
            where += " AND state = 'stored' AND kind = 'page'"
        if last:
            where += " AND failing_since IS NULL ORDER BY priority DESC, visited_at DESC, id DESC"
        else:
            where += " ORDER BY priority, visited_at, id"
        return self._first(f"{where} LIMIT 1", lane_id, host, below, str(list(busy)))

    def queued_hosts(self, lane_id: int) -> Iterator[str]:
        """The hosts on which a lane has work. It costs one seek for each, however many URLs wait."""
        sql, host = "SELECT min(host) FROM urls WHERE lane_id = ? AND queued AND host > ?", ""
        while host := self.db.execute(sql, (lane_id, host)).fetchone()[0]:
            yield host

    def count_queued(self) -> dict[int, int]:
        """How many URLs are queued, by lane."""
        return dict(self.db.execute("SELECT lane_id, sum(n) FROM tallies WHERE queued GROUP BY lane_id"))

    # By state and reason.

    def count_copies(self, lane_id: int) -> dict[Reason | None, int]:
        """How many pages have a copy, by the reason for which it is stale."""
        sql = """
            SELECT reason, sum(n) FROM tallies WHERE lane_id = ? AND kind = 'page' AND state = 'stored' AND n
            GROUP BY reason
        """
        return {_REASONS.get(reason): count for reason, count in self.db.execute(sql, (lane_id,))}

    def with_reason(self, lane_id: int, reasons: Collection[Reason]) -> list[UrlRow]:
        """The rows that are not queued, and were left out or went stale for one of these reasons."""
        where = "lane_id = ? AND NOT queued AND reason IN (SELECT value FROM json_each(?))"
        parameters = (lane_id, json.dumps([*reasons]))
        counted = self.db.execute(f"SELECT 1 FROM tallies WHERE {where} AND n", parameters).fetchone()
        return self._all(where, *parameters) if counted else []

    def failing(self, lane_id: int) -> list[UrlRow]:
        """The rows that are not queued and whose last visit failed, or found a stored page gone."""
        return self._all("lane_id = ? AND failing_since IS NOT NULL AND NOT queued", lane_id)

    def healthy_copy(self, lane_id: int, host: str) -> UrlRow | None:
        """The page nearest to the seed whose last visit went well, and that is not due."""
        where = "lane_id = ? AND host = ? AND state = 'stored' AND kind = 'page' AND reason = ''"
        return self._first(f"{where} AND NOT queued ORDER BY depth, id LIMIT 1", lane_id, host)

    def listed_by(self, listing: UrlRow) -> list[UrlRow]:
        return self._all("found_on = ? AND listed AND kind = 'page'", listing.id)

    def with_twins(self, lane_id: int) -> list[UrlRow]:
        """The stored pages that have a twin."""
        return self._all("lane_id = ? AND twin IS NOT NULL AND state = 'stored'", lane_id)

    def with_content(self, lane_id: int, fingerprint: bytes, most: int) -> list[UrlRow]:
        """Some of the pages whose copy has this fingerprint."""
        copies = "SELECT id FROM documents WHERE lane_id = ? AND fingerprint = ? LIMIT ?"
        return self._all(f"id IN ({copies})", lane_id, fingerprint, most)

    def content_hash(self, row: UrlRow) -> str:
        """The hash of a row's stored Markdown, or nothing."""
        copy = self.db.execute("SELECT content_hash FROM documents WHERE id = ?", (row.id,)).fetchone()
        return str(copy[0]) if copy else ""

    def fingerprint(self, row: UrlRow) -> bytes:
        """The fingerprint of a row's copy, or no bytes."""
        copy = self.db.execute("SELECT fingerprint FROM documents WHERE id = ?", (row.id,)).fetchone()
        return bytes(copy[0]) if copy else b""

    # By address.

    def stored_under(self, lane_id: int, folder: str) -> list[UrlRow]:
        where = "lane_id = ?1 AND key >= ?2 AND key < ?2 || char(127) AND state = 'stored'"
        return self._all(where, lane_id, urls.key(folder))

    def has_page_under(self, lane_id: int, folder: str) -> bool:
        """Whether a page lies below a folder.

        The folder's own page in another spelling, a dead link and a step of the seed's redirects are none.
        """
        sql = """
            SELECT 1 FROM urls WHERE lane_id = ?1 AND key > ?2 AND key < ?2 || char(127) AND priority
            AND substr(key, length(?2) + 1) NOT GLOB '[?]*' AND substr(key, length(?2) + 1) NOT GLOB 'index.*'
            AND reason NOT IN (SELECT value FROM json_each(?3))
        """
        parameters = (lane_id, urls.key(folder), json.dumps([*NO_PAGE]))
        return self.db.execute(sql, parameters).fetchone() is not None

    def with_parameter(self, lane_id: int, name: str) -> list[UrlRow]:
        """The pages whose query has this parameter."""
        where = "lane_id = ?1 AND kind = 'page' AND (instr(url, '?' || ?2) OR instr(url, '&' || ?2))"
        return self._all(where, lane_id, f"{name}=")

    def _first(self, where: str, *parameters: object) -> UrlRow | None:
        rows = self._all(where, *parameters)
        return rows[0] if rows else None

    def _all(self, where: str, *parameters: object) -> list[UrlRow]:
        return list(map(_typed, self.db.execute(f"{_SELECT} WHERE {where}", parameters)))
