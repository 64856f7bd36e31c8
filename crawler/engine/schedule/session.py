"""A command's hold on the database, the workers and the network, from the first request to the summary."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial

from crawler import clock, urls
from crawler.engine.lane import Lane
from crawler.engine.likeness import link_near_duplicates
from crawler.engine.plan.queueing import Planner
from crawler.engine.record.removals import Removals
from crawler.engine.schedule.host import HostQueue
from crawler.engine.schedule.progress import Progress
from crawler.engine.schedule.scheduler import Ending, Scheduler
from crawler.engine.visit.fetcher import Fetcher, Shortcut
from crawler.engine.workers.jobs import warm_up
from crawler.fetch.door import Door
from crawler.fetch.transport.network import Network
from crawler.models import Failure
from crawler.notes import Note, NoteKind
from crawler.reasons import Reason
from crawler.store import feed, runs, schedule, sources
from crawler.store.database import transaction
from crawler.store.documents import Documents, editing
from crawler.store.frontier import Frontier
from crawler.store.passages import Rankings
from crawler.store.politeness import HostState
from crawler.store.status import SourceStatus, source_statuses

log = logging.getLogger("crawler")


@dataclass(frozen=True)
class Summary:
    """What a crawl or refresh did, and the state in which it left its sources."""

    ending: Ending
    seconds: float
    requests: int
    added: int
    changed: int
    removed: int
    sources: tuple[SourceStatus, ...]

    @property
    def pages(self) -> int:
        return sum(source.pages for source in self.sources)


@dataclass
class Session:
    db: sqlite3.Connection
    executor: Executor
    max_time: float | None = None
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    on_progress: Callable[[Progress], None] | None = None
    shortcut: Shortcut = field(default=lambda lane, job: None)
    prune: bool = False
    watching: bool = False

    def __post_init__(self) -> None:
        self.deadline = time.monotonic() + (self.max_time or float("inf"))

    async def run(self, command: str, lanes: list[Lane], names: tuple[str, ...]) -> Summary:
        """Work through what is queued. `names` are the sources to sum up; none means all that are active."""
        started = time.monotonic()
        with transaction(self.db):
            run_id = runs.begin(self.db, command, [lane.id for lane in lanes])
        with runs.ending_on_error(self.db, run_id):
            ending, requests = await self._work(command, run_id, lanes)
            runs.end(self.db, run_id, runs.Ending(ending))
        statuses = tuple(status for status in source_statuses(self.db, names) if not status.paused)
        return Summary(ending, time.monotonic() - started, requests, *runs.totals(self.db, run_id), statuses)

    async def _work(self, command: str, run_id: int, lanes: list[Lane]) -> tuple[Ending, int]:
        """Crawl and conclude. Gives the ending, and how many requests were sent."""
        named = {urls.host(source.seed) for source in sources.all_sources(self.db)}
        async with Network(named.union(*(lane.settings.allow_hosts for lane in lanes))) as network:
            door = Door(network, HostState(self.db))
            if command == "refresh":
                self._expire_robots(door, lanes)
            elif lanes and Frontier(self.db).count_queued():
                self.executor.submit(warm_up, lanes[0].recipe.chunking)
            fetcher = Fetcher(door, self.executor, self.shortcut)
            run = Scheduler(
                self.db,
                run_id,
                lanes,
                fetcher,
                partial(self._reopen, run_id, door) if self.watching else None,
            )
            try:
                ending = await run.crawl(self.deadline, self.stop, self.on_progress)
            finally:
                await fetcher.close()
        if ending != "interrupted":
            self._conclude(run_id, lanes, run.unfinished(), ending)
        return ending, door.requests

    def _expire_robots(self, door: Door, lanes: list[Lane]) -> None:
        door.expire_robots(host for lane in lanes for host in Frontier(self.db).queued_hosts(lane.id))

    def _reopen(self, run_id: int, door: Door, idle: list[Lane], rankings: Rankings) -> list[Lane]:
        now = clock.now()
        for lane in (lane for lane in idle if lane.refreshing):
            with editing(self.db, rankings) as documents:
                self._settle(run_id, documents, lane, finished=True)
        due = [lane for lane in idle if schedule.is_due(self.db, lane.id, now)]
        for lane in due:
            lane.begin_pass()
            with editing(self.db, rankings) as documents:
                Planner(self.db, documents).queue_refresh(lane, watching=True)
        self._expire_robots(door, due)
        return due

    def _settle(self, run_id: int, documents: Documents, lane: Lane, finished: bool) -> None:
        removals = Removals(self.db, documents, lane, clock.now())
        removals.settle(self.prune, finished)
        runs.count(self.db, run_id, lane.id, removals.counts)
        if finished:
            lane.refreshing = None
            sources.set_refreshing(self.db, lane.id, None)

    def _conclude(self, run_id: int, lanes: list[Lane], unfinished: list[HostQueue], ending: Ending) -> None:
        frontier, now = Frontier(self.db), clock.now()
        cut_short = {queue.lane.id for queue in unfinished} if ending == "time_limit" else set()
        with editing(self.db) as documents:
            queued = frontier.count_queued()
            for lane in lanes:
                lane.new_pages_open = 0
                if lane.is_full and queued.get(lane.id):
                    sources.save_note(self.db, lane.id, Note(NoteKind.CUT_SHORT, lane.settings.max_pages))
            for queue in unfinished:
                self._explain_wait(frontier, queue, now, gave_up=ending == "finished")
            for lane in lanes:
                self._settle(run_id, documents, lane, finished=lane.id not in cut_short)
            if self.prune:
                Planner(self.db, documents).prune_pages(lanes)
            feed.expire_tombstones(self.db)
        link_near_duplicates(self.db)

    def _explain_wait(self, frontier: Frontier, queue: HostQueue, now: float, gave_up: bool) -> None:
        host, failure = queue.host, queue.health.failure
        if failure is None or not queue.health.failing:
            if not gave_up:
                return
            cause = "Crawl-delay" if host.pace.slowed_by == "Crawl-delay" else "Retry-After"
            failure = Failure(Reason.THROTTLED, f"{cause}: {host.pace.delay():,.0f} s to wait")
        # That our own proxies fail must not count against a site's copies.
        since = None if failure.reason is Reason.NO_EXIT else now
        frontier.explain_wait(queue.lane.id, host.name, failure.reason, failure.detail, since)
        note = Note(NoteKind.HOST_WAITING, reason=failure.reason, host=host.name, detail=failure.detail)
        sources.save_note(self.db, queue.lane.id, note)
