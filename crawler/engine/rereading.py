"""One lane's kept bodies, through the workers and into the store, as if the site had just sent them.

A copy is replaced only by a page with content. No clock moves, since nothing was asked of the site.
"""

import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field, replace
from itertools import islice

from crawler import clock
from crawler.engine import due
from crawler.engine.lane import Lane, wants_markdown
from crawler.engine.record.removals import is_emptied
from crawler.engine.twin_addresses import is_markdown_address
from crawler.engine.workers.jobs import Expected, Parsed, parse_again
from crawler.engine.workers.ordered import in_order
from crawler.engine.workers.pool import WorkerLost
from crawler.models import Body, Document, Failure, Page
from crawler.reasons import NO_CONTENT, Reason
from crawler.store import bodies
from crawler.store.documents import Documents, editing
from crawler.store.frontier import Frontier
from crawler.store.ranking import Rankings
from crawler.store.rows import Form, Provenance, UrlRow, Validators

_BATCH = 64


@dataclass
class Reextracted:
    """What `reextract` did to one source."""

    source: str
    pages: int = 0  # read again from their bodies
    matched: int | None = None  # of those, how many the selectors matched; None if none was tried
    changed: int = 0
    added: int = 0  # they were empty before
    emptied: list[str] = field(
        default_factory=list
    )  # these would lose their content, so they keep their text
    without_body: int = 0  # the next refresh reads these
    refused: str = ""  # why the selectors were not applied, if they were not


class Rereading:
    """The pages of one lane that are stored, or were left out as empty. It adds to its source's `result`."""

    def __init__(self, db: sqlite3.Connection, lane: Lane, result: Reextracted) -> None:
        self._db, self._lane, self._result, self._frontier = db, lane, result, Frontier(db)
        self.url_ids = bodies.rereadable(db, lane.id)

    def run(self, executor: Executor, advance: Callable[[], None]) -> None:
        def submit(kept: tuple[UrlRow, Body]) -> Future[Parsed]:
            row, body = kept
            expected = Expected.TWIN if _is_twin_alone(row) else Expected.PAGE
            return executor.submit(parse_again, body, self._lane.extraction, expected, row.label)

        readings = in_order(self._with_bodies(advance), submit)
        rankings: Rankings = {}
        while batch := list(islice(readings, _BATCH)):
            with editing(self._db, rankings) as documents:
                for (row, body), future in batch:
                    self._record(documents, row, body, _answer(future))
                    advance()

    def _with_bodies(self, advance: Callable[[], None]) -> Iterator[tuple[UrlRow, Body]]:
        """The rows that have a usable body. The others are left to the next refresh."""
        for row in filter(None, map(self._frontier.get, self.url_ids)):
            if body := self._usable_body(row):
                yield row, body
            else:
                self._leave_to_refresh(row)
                advance()

    def _usable_body(self, row: UrlRow) -> Body | None:
        body = bodies.load(self._db, row.id, is_empty=row.reason in NO_CONTENT)
        if body is None or wants_markdown(self._lane.settings):
            return body
        # Selectors work on HTML, which a page that was taken as Markdown alone does not have.
        return None if _is_twin_alone(row) else replace(body, twin=None)

    def _leave_to_refresh(self, row: UrlRow) -> None:
        """A copy that was made in another way is due already. One that could have a body is made so."""
        self._result.without_body += 1
        if not row.has_copy:
            self._frontier.set_due(row, clock.now())
        elif self._lane.extraction.keeps_bodies and row.extraction == self._lane.extraction_tag:
            self._frontier.set_extraction(row, "")

    def _record(self, documents: Documents, row: UrlRow, body: Body, parsed: Parsed) -> None:
        result, old = self._result, documents.copy(row.id)
        result.pages += 1
        page = parsed.page if isinstance(parsed, Document) else parsed
        if isinstance(page, Page) and (matched := _is_matched(page)) is not None:
            result.matched = (result.matched or 0) + matched
        if not isinstance(parsed, Document) or (old and is_emptied(old, parsed)):
            if old and row.reason not in NO_CONTENT:
                result.emptied.append(row.url)
            return
        if self._lane.bans.cover_content(row.lane_id, parsed):
            return
        if row.reason not in NO_CONTENT:
            documents.revise(row.id, parsed)
            self._vouch_for(row, body, parsed.page)
        elif old or not self._lane.scope.page_skip_reason(parsed.page):
            self._store_repaired(documents, row, replace(parsed, body=body))
            result.added += old is None
        if old and (old.content_hash, old.title) != (parsed.content_hash, parsed.page.title):
            result.changed += 1

    def _vouch_for(self, row: UrlRow, body: Body, page: Page) -> None:
        """Let the next refresh ask only whether the page has changed, if no more is wanted of that visit."""
        tag = self._lane.extraction_tag
        if row.extraction == tag:
            return
        # A row that waits for a good visit may have a body that was asked for on other terms.
        if row.queued or row.reason or not row.extraction or self._has_unknown_links(row, page):
            self._frontier.set_extraction(row, "")
        elif row.form is Form.COMPARED and page.format == "html":
            made_of = Provenance(Form.OWN, row.provenance.other_validators)
            self._frontier.mark_stored(row, made_of, tag, row.visited_at or 0, row.due_at or 0, row.ttl_share)
            bodies.save(self._db, row.id, replace(body, twin=None))
        else:
            self._frontier.set_extraction(row, tag)

    def _has_unknown_links(self, row: UrlRow, page: Page) -> bool:
        """Whether a new extractor has found a way to a page that no crawl has seen. A visit follows it."""
        lane = self._lane
        links = set(page.links) - lane.seen_links
        lane.seen_links |= links
        wanted = (
            url for url in links if not lane.scope.skip_reason(url, False) and not is_markdown_address(url)
        )
        return any(self._frontier.lookup(row.lane_id, url) is None for url in wanted)

    def _store_repaired(self, documents: Documents, row: UrlRow, document: Document) -> None:
        """Store the content of an answer that was empty, as of the visit that got it."""
        assert document.body is not None
        seen_at, ttl = row.visited_at or clock.now(), self._lane.ttl(row.url)
        validators = Validators() if document.body.rendered else Validators.of(document.body.headers)
        tag = "" if row.queued else self._lane.extraction_tag
        documents.put(row.id, row.lane_id, row.url, document, seen_at, ttl)
        documents.date_change(row.id, clock.now())
        self._frontier.mark_stored(
            row, Provenance(Form.OWN, validators), tag, seen_at, seen_at + due.wait(ttl)
        )


def _is_matched(page: Page) -> bool | None:
    """Whether the content selector found anything or, with none, whether a remove selector did."""
    return page.removal_matched if page.selector_matched is None else page.selector_matched


def _is_twin_alone(row: UrlRow) -> bool:
    return row.has_copy and row.form is Form.TRUSTED


def _answer(future: Future[Parsed]) -> Parsed:
    try:
        return future.result()
    except WorkerLost as lost:
        return Failure(Reason.TOO_COMPLEX, str(lost))
