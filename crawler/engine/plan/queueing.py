"""Before the first request: turn sources into lanes, and put what must be done into the frontier."""

import logging
import sqlite3
from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib.util import find_spec

from crawler import clock
from crawler.engine import due
from crawler.engine.lane import Lane, Source
from crawler.engine.plan.survey import Survey
from crawler.engine.record import probes
from crawler.engine.record.removals import needs_another_look
from crawler.errors import UsageError
from crawler.models import Chunking
from crawler.reasons import FAILURES, SCOPE_REASONS, Reason
from crawler.scope import Scope
from crawler.settings.fields import CHUNK_FIELDS, Effect, Options, affecting, retry_when_changed
from crawler.settings.layers import build_chunking
from crawler.store import bodies, gaps, history, pending, schedule, sources
from crawler.store.database import get_meta, read_chunking, write_chunking
from crawler.store.documents import Documents
from crawler.store.frontier import Frontier
from crawler.store.rows import Kind, Priority, Sighting, State, UrlRow, Via
from crawler.store.takedowns import Bans

log = logging.getLogger("crawler")


@dataclass(frozen=True)
class Round:
    """What one round of a refresh was asked to do."""

    everything: bool = False  # --all
    force: bool = False
    prune: bool = False
    watching: bool = False


def agree_chunking(db: sqlite3.Connection, options: Options) -> Chunking:
    """The way in which the corpus is cut. Only `rechunk` changes that once it has pages."""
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
    """Load a tokenizer that must be downloaded, once and before any request."""
    if chunking.tokenizer != Chunking().tokenizer:
        from crawler.parse.chunking.tokens import token_counter

        token_counter(chunking.tokenizer)


class Planner:
    """Queues what changed settings, due times and a command's options call for, in one transaction."""

    def __init__(self, db: sqlite3.Connection, documents: Documents) -> None:
        self._db, self._documents, self._frontier = db, documents, Frontier(db)

    def open_lanes(self, enrolled: list[Source], chunking: Chunking) -> list[Lane]:
        """The lanes of these sources that are not paused, with their seeds and changed settings queued."""
        bans = Bans(self._db)
        stored = [(source, lane) for source in enrolled for lane in sources.lanes_of(self._db, source.id)]
        lanes = [Lane(source, lane, chunking, bans) for source, lane in stored if not lane.paused]
        for lane in lanes:
            sources.save_note(self._db, lane.id, None)
            if not lane.folder:
                seed = Sighting(lane.source.seed, Kind.PAGE, Via.SEED, None, 0, Priority.SEED)
                self._frontier.add(lane.id, seed)
            self._erase_unwanted(lane)
            self._note_size(lane)
            self._apply_changes(lane)
            self._requeue(lane, self._newly_possible(lane))
            self._requeue_unrendered(lane)
        return lanes

    def survey(self, lane: Lane) -> None:
        """Queue what has changed in a lane's folder, if it has one. That is free, so no TTL applies."""
        if lane.folder:
            Survey(self._frontier, self._documents, lane, lane.folder).run()

    def _erase_unwanted(self, lane: Lane) -> None:
        """Erase the bodies and earlier texts that a source's settings do not let it keep."""
        if not lane.extraction.keeps_bodies:
            self._db.execute("PRAGMA secure_delete = ON")  # or they would stay in the file's free pages
            bodies.erase_source(self._db, lane.source.id)
        if history.obey_redaction(self._db, lane.source.id, lane.settings.redact):
            pending.discard_replacements(self._db)

    def _note_size(self, lane: Lane) -> None:
        """Note how many pages a lane has, unless pending removals are measured against an earlier size."""
        lane.count_stored(self._frontier)
        if not pending.in_lane(self._db, lane.id):
            sources.set_pages_before(self._db, lane.id, lane.stored)

    # Changed settings. `settings/fields.py` says what each one affects.

    def _apply_changes(self, lane: Lane) -> None:
        changed = lane.source.changed
        if changed & affecting(Effect.SCHEDULE):
            schedule.reschedule(self._db, lane.id, lane.ttl, due.wait)
        # Each survey judges all of a folder's files anew.
        if not lane.folder and ("url" in changed or changed & affecting(Effect.SCOPE)):
            self._rescope(lane)
        if changed & affecting(Effect.EXTRACTION):
            schedule.queue_due(self._db, lane.id, lane.extraction_tag, clock.now(), 0, 0)
        if changed & affecting(Effect.ROBOTS):
            lane.rules.clear()
        if changed & affecting(Effect.LOGIN):
            self._requeue_redirects(lane, lambda end: end.state is not State.STORED)
        self._requeue(lane, [reason for key in changed for reason in retry_when_changed(key)])

    def _rescope(self, lane: Lane) -> None:
        """Queue what a changed scope may judge otherwise."""
        changed, seed = lane.source.changed, lane.source.seed
        if "url" in changed:
            lane.scope = Scope(lane.settings, seed)
        # Other editions are reached from the seed's page.
        lands_again = bool(changed & {"url", "lang", "versions"})
        if lands_again:
            lane.scope.edition_roots = []
        for row in self._frontier.in_lane(lane.id):
            is_home = row.url in (seed, lane.scope.landing)
            if row.via is Via.SEED and row.url != seed:
                self._frontier.set_found(row, Sighting(row.url, row.kind, Via.LINK, None, 0, Priority.LINKED))
            elif lands_again and is_home:
                if row.url == seed:
                    self._frontier.set_found(row, Sighting(seed, row.kind, Via.SEED, None, 0, Priority.SEED))
                self._frontier.queue(row, Priority.SEED, afresh=True)
            elif row.kind is Kind.LISTING and row.state is State.STORED:
                # Long listings are not recorded whole.
                self._frontier.queue(row, Priority.SEED if is_home else Priority.LISTING, afresh=True)
            elif self._may_now_belong(lane, row):
                self._frontier.queue(row, Priority.of_page(row.listed, row.depth))
        lane.is_rescoped = True
        lane.save(self._db)

    def _may_now_belong(self, lane: Lane, row: UrlRow) -> bool:
        """Whether a URL that was left out is to be judged again at its turn, after the seed has landed."""
        if row.kind is not Kind.PAGE or row.queued or row.reason not in SCOPE_REASONS:
            return False
        return lane.scope.skip_reason(row.url, row.listed) is not Reason.ASSET

    def _newly_possible(self, lane: Lane) -> list[Reason]:
        """The reasons that an extra which is now installed has cured."""
        reasons = [Reason.NEEDS_PDF] if find_spec("pypdfium2") else []
        if self._frontier.with_reason(lane.id, [Reason.NEEDS_BROWSER]) and _can_render(lane):
            reasons.append(Reason.NEEDS_BROWSER)
        return reasons

    def _requeue_unrendered(self, lane: Lane) -> None:
        """Read the copies that were stored incomplete again, now that there is a browser."""
        if (url_ids := gaps.unrendered(self._db, lane.id)) and _can_render(lane):
            for row in filter(None, map(self._frontier.get, url_ids)):
                self._frontier.queue(row, row.priority, afresh=True)

    def _requeue(self, lane: Lane, reasons: Collection[Reason]) -> int:
        rows = self._frontier.with_reason(lane.id, reasons) if reasons else []
        for row in rows:
            self._frontier.queue(row, row.priority)
        return len(rows)

    def _requeue_redirects(self, lane: Lane, leads_nowhere: Callable[[UrlRow], bool]) -> None:
        """Queue the redirects to a login or an error, which may themselves be what is cured."""
        redirects = self._frontier.with_reason(lane.id, [Reason.REDIRECT])
        for row in [row for row in redirects if leads_nowhere(self._frontier.redirect_chain(row)[-1])]:
            self._frontier.queue(row, row.priority)

    # What a command asks for.

    def retry_failed(self, lane: Lane) -> None:
        """Queue what failed, and read robots.txt again if it has forbidden anything."""
        self._requeue_redirects(lane, lambda end: end.state is State.FAILED)
        for row in self._frontier.with_reason(lane.id, FAILURES | {Reason.EMPTY, Reason.DETOUR}):
            if row.state is State.FAILED or row.failing_since:
                self._frontier.queue(row, row.priority)
        lane.rereads_robots = bool(self._requeue(lane, [Reason.ROBOTS]))

    def queue_refresh(self, lane: Lane, asked: Round) -> None:
        """Queue what is due, what is pending and the probes, or with `everything` all."""
        now, everything = clock.now(), asked.everything or asked.force
        began = self._began(lane, now) if everything else now
        self._note_size(lane)
        if asked.force:
            schedule.drop_validators(self._db, lane.id, began)
        self.survey(lane)
        probes.schedule_probes(self._frontier, lane, now)
        # Each round reads robots.txt and the listings, so a watch takes along what is nearly due.
        takes_along = asked.watching and schedule.is_due(self._db, lane.id, now)
        due_by = now + lane.settings.ttl / 10 if takes_along else now
        schedule.queue_due(self._db, lane.id, lane.extraction_tag, now, due_by, began if everything else 0)
        self._queue_pending(lane, now, asked.prune)
        lane.rests_set_aside_hosts = not everything and not asked.prune
        if any(self._frontier.queued_hosts(lane.id)):
            self._begin_refresh(lane, began)

    def _began(self, lane: Lane, now: float) -> float:
        """When a refresh of everything began: now, unless this run carries on one that was just cut short."""
        is_recent = now - due.HOUR < schedule.last_visit(self._db, lane.id) <= now
        return lane.refreshing if lane.refreshing and is_recent else now

    def _queue_pending(self, lane: Lane, now: float, prune: bool) -> None:
        for entry in pending.in_lane(self._db, lane.id):
            row = self._frontier.get(entry.id)
            if row is None or not (prune or needs_another_look(entry, row, now)):
                continue
            if row.reason is Reason.SUPERSEDED:  # the evidence against it is where the seed leads
                row = self._frontier.lookup(lane.id, lane.source.seed)
            if row and not row.queued and row.due_at is not None:
                self._frontier.queue(row, Priority.SEED if row.via is Via.SEED else Priority.DEMOTED_REVISIT)

    def queue_pages(self, lane: Lane, addresses: Collection[str], force: bool) -> None:
        """Queue the pages that a lane has at these addresses, ahead of all others."""
        for row in self._frontier.at(lane.id, addresses):
            if row.due_at is not None or row.queued:
                self._frontier.queue(row, min(row.revisit_priority, Priority.MODIFIED), afresh=force)
                self._begin_refresh(lane, lane.refreshing or clock.now())

    def _begin_refresh(self, lane: Lane, began: float) -> None:
        lane.refreshing, lane.rereads_robots = began, True
        sources.set_refreshing(self._db, lane.id, began)

    def prune_sources(self) -> int:
        """Delete the paused sources and countries. Return how many pages they had."""
        banned, removed = Bans(self._db).sources, 0
        for source in sources.all_sources(self._db):
            is_dropped = source.paused and source.name not in banned
            for lane in sources.lanes_of(self._db, source.id):
                if is_dropped or lane.paused:
                    removed += sum(self._frontier.count_copies(lane.id).values())
                    sources.delete_lane(self._db, self._documents, lane.id)
            if is_dropped:
                sources.delete_source(self._db, self._documents, source.id)
                log.info("Deleted: %s", source.name)
        return removed


def _can_render(lane: Lane) -> bool:
    from crawler.fetch.browser.browser import Browser  # here, because most runs never ask

    return not lane.folder and lane.settings.render != "never" and Browser.available(lane.settings.chromium)
