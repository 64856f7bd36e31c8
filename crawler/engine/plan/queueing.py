"""Before the first request: turn sources into lanes, and put what must be done into the frontier."""

import logging
import sqlite3
from collections.abc import Callable
from importlib.util import find_spec

from crawler import clock
from crawler.engine import outcome as policy
from crawler.engine.lane import Lane, Source
from crawler.errors import UsageError
from crawler.models import Chunking
from crawler.reasons import Reason
from crawler.scope import SCOPE_REASONS, Scope
from crawler.settings.fields import CHUNK_FIELDS, Effect, Options, affecting, retry_when_changed
from crawler.settings.layers import build_chunking
from crawler.store import schedule, sources
from crawler.store.database import get_meta, read_chunking, write_chunking
from crawler.store.documents import Documents
from crawler.store.frontier import Frontier, Priority, Sighting, UrlRow
from crawler.store.takedowns import Bans

log = logging.getLogger("crawler")


def agree_chunking(db: sqlite3.Connection, options: Options) -> Chunking:
    """A corpus is cut one way. Only `rechunk` changes that once it has pages."""
    current = read_chunking(db)
    wanted = build_chunking(options, current)
    if wanted != current and get_meta(db, "seq"):
        different = [
            key for key, name in CHUNK_FIELDS.items() if getattr(wanted, name) != getattr(current, name)
        ]
        flags = " ".join(f"--{key.replace('_', '-')} {options[key]}" for key in different)
        has = ", ".join(f"{key} {getattr(current, CHUNK_FIELDS[key])}" for key in different)
        raise UsageError(f"this corpus is cut with {has}; to change that, first run: crawler rechunk {flags}")
    write_chunking(db, wanted)
    return wanted


def check_tokenizer(chunking: Chunking) -> None:
    """A tokenizer that must be downloaded is fetched once, before any request."""
    if chunking.tokenizer != Chunking().tokenizer:
        from crawler.parse.chunking.tokens import token_counter

        token_counter(chunking.tokenizer)


class Planner:
    def __init__(self, db: sqlite3.Connection, documents: Documents) -> None:
        self._db, self._documents, self._frontier = db, documents, Frontier(db)

    def open_lanes(self, enrolled: list[Source], chunking: Chunking) -> list[Lane]:
        bans = Bans(self._db)
        stored = [(source, lane) for source in enrolled for lane in sources.lanes_of(self._db, source.id)]
        lanes = [Lane(source, lane, chunking, bans) for source, lane in stored if not lane.paused]
        for lane in lanes:
            sources.save_note(self._db, lane.id, None)
            self._frontier.add(lane.id, Sighting(lane.source.seed, "page", "seed", None, 0, Priority.SEED))
            self._apply_changes(lane)
            self._requeue(lane, self._newly_possible(lane))
        return lanes

    def _apply_changes(self, lane: Lane) -> None:
        changed = lane.source.changed
        if changed & affecting(Effect.SCHEDULE):
            schedule.reschedule(self._db, lane.id, lane.ttl, policy.wait)
        if "url" in changed or changed & affecting(Effect.SCOPE):
            self._rescope(lane)
        if changed & affecting(Effect.EXTRACTION):
            schedule.queue_due(self._db, lane.id, lane.recipe_tag, 0, 0)
        if changed & affecting(Effect.LOGIN):
            self._requeue_redirects(lane, lambda end: end.state != "stored")
        self._requeue(lane, [reason for key in changed for reason in retry_when_changed(key)])

    def _requeue_redirects(self, lane: Lane, leads_nowhere: Callable[[UrlRow], bool]) -> None:
        """A redirect to a login or an error may itself be what is cured."""
        redirects = self._frontier.skipped_for(lane.id, [Reason.REDIRECT])
        for row in [row for row in redirects if leads_nowhere(self._frontier.redirect_chain(row)[-1])]:
            self._frontier.queue(row, row.priority)

    def _rescope(self, lane: Lane) -> None:
        changed, landing = lane.source.changed, lane.scope.landing
        if "url" in changed:
            lane.scope = Scope(lane.settings, lane.source.seed)
        # Other editions are reached from the seed's page, and long listings are not recorded whole.
        relands = bool(changed & {"url", "lang", "versions"})
        if relands and "url" not in changed:
            lane.scope.edition_roots = []
        for row in self._frontier.in_lane(lane.id):
            if row.via == "seed" and row.url != lane.source.seed:
                self._frontier.update(row.id, via="link", priority=Priority.LINKED)
            elif relands and row.url in (lane.source.seed, landing if "url" not in changed else None):
                self._frontier.queue(row, Priority.SEED, etag=None, last_modified=None)
            elif row.kind == "listing" and row.state == "stored":
                priority = Priority.SEED if row.url == landing else Priority.LISTING
                self._frontier.queue(row, priority, etag=None, last_modified=None)
            elif row.kind == "page" and row.reason in SCOPE_REASONS and not row.queued:
                # Each is judged again when its turn comes, after the seed has landed.
                self._frontier.queue(row, Priority.of_page(row.listed, row.depth))
        lane.save(self._db)

    def _newly_possible(self, lane: Lane) -> list[Reason]:
        reasons = [Reason.NEEDS_PDF] if find_spec("pypdfium2") else []
        if lane.settings.render != "never" and self._frontier.skipped_for(lane.id, [Reason.NEEDS_BROWSER]):
            from crawler.fetch.browser.browser import Browser

            reasons += [Reason.NEEDS_BROWSER] if Browser.available(lane.settings.chromium) else []
        return reasons

    def _requeue(self, lane: Lane, reasons: list[Reason]) -> None:
        for row in self._frontier.skipped_for(lane.id, reasons) if reasons else ():
            self._frontier.queue(row, row.priority)

    def retry_failed(self, lane: Lane) -> None:
        self._requeue_redirects(lane, lambda end: end.state == "failed")
        for row in self._frontier.failed(lane.id):
            if row.reason in policy.FAILURES or row.reason == Reason.EMPTY:
                self._frontier.queue(row, row.priority)

    def queue_refresh(
        self, lane: Lane, everything: bool = False, force: bool = False, watching: bool = False
    ) -> None:
        """`everything` leaves out what a refresh that was cut short has visited, so that it resumes."""
        now = clock.now()
        began = lane.refreshing or now
        if force:
            schedule.drop_validators(self._db, lane.id)
        # Each round reads robots.txt and the listings, so a watch takes along what is nearly due.
        is_due = watching and schedule.is_due(self._db, lane.id, now)
        due_by = now + lane.settings.ttl / 10 if is_due else now
        if schedule.queue_due(self._db, lane.id, lane.recipe_tag, due_by, began if everything else 0):
            lane.refreshing = began
            sources.set_refreshing(self._db, lane.id, began)

    def prune_sources(self) -> None:
        """Delete the paused sources and countries."""
        banned = Bans(self._db).sources
        for source in sources.all_sources(self._db):
            if source.paused and source.name not in banned:
                sources.delete_source(self._db, self._documents, source.id)
                log.info("Deleted: %s", source.name)
            for stored in sources.lanes_of(self._db, source.id):
                if stored.paused:
                    sources.delete_lane(self._db, self._documents, stored.id)

    def prune_pages(self, lanes: list[Lane]) -> None:
        """Delete the pages that are now out of scope."""
        for lane in lanes:
            copies = [row for row in self._frontier.in_lane(lane.id) if row.has_copy]
            kept = (lane.source.seed, lane.scope.landing)
            refused = {
                row.id: why
                for row in copies
                if row.url not in kept and (why := lane.scope.skip_reason(row.url, True))
            }
            self._documents.remove(refused)
            for url_id, reason in refused.items():
                self._frontier.update(
                    url_id,
                    state="skipped",
                    reason=reason,
                    queued=False,
                    due_at=None,
                    visited_at=None,
                    recipe=None,
                )
            if refused:
                log.info("Deleted: %d pages of %s that are out of scope", len(refused), lane.source.name)
