"""The table of URLs: the seen set, the queue and the refresh schedule. A row changes only as named here.

There is no "in progress" state: a URL stays queued until its outcome commits.

    Transition       From            To        Queued  Meaning
    add              -               waiting   yes     It was seen
    add              -               skipped   no      It was seen, and is not wanted
    queue            stored          stored    yes     Visit it again; the copy stands meanwhile
    queue            any other       waiting   yes
    retry_later      any             the same  yes     A fault that may pass
    explain_wait     any             the same  yes     Its host was given up for this run
    mark_stored      any             stored    no      A page or a listing was read
    mark_confirmed   stored          stored    no      It has not changed
    mark_visited     stored          stored    no      Its new text waits for the end of the refresh
    mark_stale       stored          stored    no      The visit gave no page; the copy stands
    mark_unstored    any             failed    no      The visit gave no page, and there is no copy
                                     skipped
    mark_skipped     any             skipped   no      It is not asked for, and has no copy
    mark_unwanted    stored          stored    no      It is not asked for, and its copy stands for now

The others change a detail and no state. `schedule.py` does `queue` for all that a refresh finds due.
"""

from collections.abc import Mapping
from functools import lru_cache

from crawler import urls
from crawler.models import Failure, Redirect
from crawler.reasons import Reason
from crawler.store.rows import FOLDERS, Form, Kind, Provenance, Sighting, State, UrlRow, Validators
from crawler.store.url_table import UrlTable, row_key

_NO_FAULT = {"reason": "", "detail": "", "failing_since": None, "is_temporary": False}
# An empty tag matches no extraction, so the next visit sends no validators, and is due at once.
_AFRESH = {"extraction": ""}


@lru_cache(maxsize=128)
def _update_sql(columns: tuple[str, ...]) -> str:
    return f"UPDATE urls SET {', '.join(f'{column} = ?' for column in columns)} WHERE id = ?"


class Frontier(UrlTable):
    """The table of URLs, with each change that may happen to a row."""

    def add(self, lane_id: int, seen: Sighting) -> int | None:
        """Record a URL and return its id, or None if the lane knows it already."""
        state = State.SKIPPED if seen.reason else State.WAITING
        place = (lane_id, row_key(seen.url, seen.kind), FOLDERS if seen.file else urls.host(seen.url))
        cursor = self.db.execute(
            """INSERT OR IGNORE INTO urls (lane_id, key, host, state, queued,
                url, kind, via, found_on, depth, priority, listed, lastmod, label, hops, file, reason)
            VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,coalesce(?, ''))""",
            (*place, state, not seen.reason, *seen),
        )
        return cursor.lastrowid if cursor.rowcount else None

    def drop(self, row: UrlRow) -> None:
        """Forget a row that has no copy."""
        self.db.execute("DELETE FROM urls WHERE id = ?", (row.id,))

    def drop_unread(self, row: UrlRow) -> None:
        """As `drop`, unless the row had a text that a diff still speaks of."""
        if not self.db.execute("SELECT 1 FROM earlier_texts WHERE id = ?", (row.id,)).fetchone():
            self.drop(row)

    # Into the queue.

    def queue(self, row: UrlRow, priority: int, afresh: bool = False) -> None:
        """Visit a URL again. `afresh` reads it whole, whatever its validators say."""
        columns: dict[str, object] = dict(_AFRESH) if afresh else {}
        if row.state is not State.STORED:
            columns |= {"state": State.WAITING, "reason": "", "detail": ""}
        self._update(row, queued=True, attempts=0, priority=priority, **columns)

    def queue_forgotten(self) -> None:
        """As `queue`, for all that takedowns have removed."""
        sql = "UPDATE urls SET state = ?, reason = '', queued = 1 WHERE reason = ?"
        self.db.execute(sql, (State.WAITING, Reason.FORGOTTEN))

    def retry_later(self, row: UrlRow, failure: Failure, priority: int, attempts: int) -> None:
        self._update(row, attempts=attempts, priority=priority, reason=failure.reason, detail=failure.detail)

    def explain_wait(self, lane_id: int, host: str, failure: Failure) -> None:
        """Say on each new or stored URL that stays queued why its host was given up."""
        sql = """
            UPDATE urls SET reason = ?, detail = ?
            WHERE lane_id = ? AND host = ? AND queued AND state IN ('waiting', 'stored')
        """
        self.db.execute(sql, (failure.reason, failure.detail, lane_id, host))

    # Out of the queue, after a visit.

    def mark_stored(
        self, row: UrlRow, made_of: Provenance, extraction: str, at: float, due: float, ttl_share: float = 1
    ) -> None:
        self._visited(
            row,
            at,
            due,
            **_NO_FAULT,
            state=State.STORED,
            kind=Kind.PAGE,
            ttl_share=ttl_share,
            extraction=extraction,
            form=made_of.form,
            twin=made_of.twin,
            etag=made_of.validators.etag,
            last_modified=made_of.validators.last_modified,
            other_etag=made_of.other_validators.etag,
            other_last_modified=made_of.other_validators.last_modified,
        )

    def mark_listing_read(
        self, row: UrlRow, made_of: Provenance, extraction: str, at: float, due: float, damage: str
    ) -> None:
        """As `mark_stored`, for a listing. `damage` says why it was not read to its end."""
        self.mark_stored(row, made_of, extraction, at, due)
        self._update(row, kind=Kind.LISTING, detail=damage)

    def mark_confirmed(self, row: UrlRow, at: float, due: float, ttl_share: float) -> None:
        # A listing that was damaged and has not changed is damaged still.
        damage = "" if row.reason else row.detail
        self._visited(row, at, due, **_NO_FAULT | {"detail": damage}, ttl_share=ttl_share)

    def mark_visited(self, row: UrlRow, at: float, due: float) -> None:
        self._visited(row, at, due, reason="", detail="")

    def mark_stale(self, row: UrlRow, answer: Failure | Redirect, at: float, due: float) -> None:
        self._visited(row, at, due, **_cause(answer), failing_since=min(row.failing_since or at, at))

    def mark_unstored(
        self,
        row: UrlRow,
        state: State,
        answer: Failure | Redirect,
        at: float,
        due: float | None,
        is_missed: bool,
    ) -> None:
        """A URL that `is_missed` should have given a page, so it is probed before it is due."""
        since = min(row.failing_since or at, at) if is_missed else None
        self._visited(row, at, due, **_cause(answer), state=state, failing_since=since, extraction=None)

    # Out of the queue, with no visit.

    def mark_skipped(self, row: UrlRow, reason: Reason, detail: str = "") -> None:
        """It is never due: only a new sighting or a changed setting brings it back."""
        cleared = {"extraction": None, "visited_at": None, "due_at": None, "queued": False}
        self._update(row, **_NO_FAULT | {"reason": reason, "detail": detail}, **cleared, state=State.SKIPPED)

    def mark_unwanted(self, row: UrlRow, reason: Reason) -> None:
        """If it is wanted again it is read afresh, since the pages that it links may be gone by then."""
        self._update(row, **_NO_FAULT | {"reason": reason}, **_AFRESH, queued=False, due_at=None)

    # Details.

    def set_due(self, row: UrlRow, due: float) -> None:
        self._update(row, due_at=due)

    def set_extraction(self, row: UrlRow, extraction: str) -> None:
        """The copy was made again from the answer that its validators belong to."""
        self._update(row, extraction=extraction)

    def set_validators(self, row: UrlRow, validators: Validators) -> None:
        self._update(row, **validators._asdict())

    def move(self, addresses: Mapping[int, str]) -> None:
        """Give rows, by id, other addresses. One may take the address that another leaves."""
        self.db.executemany("UPDATE urls SET key = id WHERE id = ?", [(url_id,) for url_id in addresses])
        moves = [(url, row_key(url), url_id) for url_id, url in addresses.items()]
        self.db.executemany("UPDATE urls SET url = ?, key = ? WHERE id = ?", moves)

    def set_listed(self, row: UrlRow, seen: Sighting) -> None:
        label = seen.label or row.label
        self._update(row, listed=True, lastmod=seen.lastmod, found_on=seen.found_on, label=label)

    def set_unlisted(self, row: UrlRow) -> None:
        self._update(row, listed=False, lastmod=None)

    def set_found(self, row: UrlRow, seen: Sighting) -> None:
        """Note the sighting for which it is visited now."""
        self._update(row, via=seen.via, found_on=seen.found_on, hops=seen.hops, priority=seen.priority)

    def reprioritise(self, row: UrlRow, priority: int, depth: int) -> None:
        self._update(row, priority=priority, depth=depth)

    def set_twin(self, row: UrlRow, twin: str | None) -> None:
        self._update(row, twin=twin)

    def require_comparison(self, row: UrlRow) -> None:
        """Its twin is no longer taken on trust."""
        self._update(row, form=Form.COMPARED, **_AFRESH)

    def readdress(self, row: UrlRow, page: str) -> None:
        """Move a twin's row to the address of its page."""
        self._update(row, url=page, key=row_key(page), twin=row.url)

    def _visited(self, row: UrlRow, at: float, due: float | None, /, **columns: object) -> None:
        self._update(row, queued=False, attempts=0, visited_at=at, due_at=due, **columns)

    def _update(self, row: UrlRow, /, **columns: object) -> None:
        self.db.execute(_update_sql(tuple(columns)), (*columns.values(), row.id))


def _cause(answer: Failure | Redirect) -> dict[str, object]:
    if isinstance(answer, Redirect):
        return {"reason": Reason.REDIRECT, "detail": answer.target, "is_temporary": answer.is_temporary}
    return {"reason": answer.reason, "detail": answer.detail, "is_temporary": False}
