"""A command's hold on the database, the workers and the network, from the first request to the summary."""

import asyncio
import sqlite3
import time
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from crawler import clock, urls
from crawler.engine.lane import Lane
from crawler.engine.near_duplicates import link_near_duplicates
from crawler.engine.plan.queueing import Planner, Round
from crawler.engine.schedule.conclusion import Conclusion
from crawler.engine.schedule.host import Shortcut
from crawler.engine.schedule.indexer import Indexer
from crawler.engine.schedule.scheduler import Ending, OnProgress, Scheduler
from crawler.engine.visit.fetcher import Fetcher
from crawler.engine.workers.jobs import warm_up
from crawler.fetch.door import Door
from crawler.fetch.transport.network import Network
from crawler.store import feed, runs, schedule, sources
from crawler.store.database import transaction
from crawler.store.documents import editing
from crawler.store.frontier import Frontier
from crawler.store.politeness import HostState
from crawler.store.status import SourceStatus, source_statuses

if TYPE_CHECKING:
    from crawler.search.embedding import EmbedSummary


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
    embedding: "EmbedSummary | None" = None  # with `embed`

    @property
    def pages(self) -> int:
        return sum(source.pages for source in self.sources)


@dataclass
class Session:
    """One run of a command over the lanes that were planned for it."""

    db: sqlite3.Connection
    executor: Executor
    deadline: float  # on the monotonic clock
    stop: asyncio.Event
    on_progress: OnProgress | None = None
    shortcut: Shortcut = field(default=lambda lane, row: None)
    applies_held: bool = False  # refresh --prune
    drops_unwanted: bool = False  # crawl --prune
    watching: bool = False

    async def run(self, command: str, lanes: list[Lane], names: tuple[str, ...], removed: int = 0) -> Summary:
        """Work through what is queued, and sum up the sources `names`, or with none all that are active.

        `removed` counts the pages that planning has deleted.
        """
        started = time.monotonic()
        with transaction(self.db):
            run_id = runs.begin(self.db, command, [lane.id for lane in lanes])
        with runs.ending_on_error(self.db, run_id):
            ending, requests = await self._work(run_id, lanes)
            runs.end(self.db, run_id, runs.Ending(ending))
        statuses = tuple(status for status in source_statuses(self.db, names) if not status.paused)
        added, changed, lost = runs.totals(self.db, run_id)
        return Summary(ending, time.monotonic() - started, requests, added, changed, lost + removed, statuses)

    async def _work(self, run_id: int, lanes: list[Lane]) -> tuple[Ending, int]:
        """Crawl and conclude. Gives the ending, and how many requests were sent."""
        indexer = Indexer(self.db, self.executor)
        named = {urls.host(source.seed) for source in sources.all_sources(self.db)}
        async with Network(named.union(*(lane.settings.allow_hosts for lane in lanes))) as network:
            fetcher = Fetcher(Door(network, HostState(self.db)), self.executor)
            self._expire_robots(fetcher.door, lanes)
            if not any(lane.refreshing for lane in lanes) and lanes and Frontier(self.db).count_queued():
                self.executor.submit(warm_up, lanes[0].extraction.chunking)
            reopen = partial(self._reopen, run_id) if self.watching else None
            scheduler = Scheduler(self.db, run_id, lanes, fetcher, self.shortcut, reopen)
            try:
                async with indexer.following():
                    ending = await scheduler.crawl(self.deadline, self.stop, self.on_progress)
            finally:
                await fetcher.close()
        if ending != "interrupted":
            self._conclude(run_id, scheduler, lanes, timed_out=ending == "time_limit")
            with transaction(self.db):
                feed.expire_tombstones(self.db)
            link_near_duplicates(self.db)
            await indexer.catch_up()
        return ending, fetcher.door.requests

    def _expire_robots(self, door: Door, lanes: list[Lane]) -> None:
        rereading = (lane for lane in lanes if lane.rereads_robots)
        door.expire_robots(host for lane in rereading for host in Frontier(self.db).queued_hosts(lane.id))

    def _conclude(self, run_id: int, scheduler: Scheduler, lanes: list[Lane], timed_out: bool) -> None:
        with editing(self.db, scheduler.committer.rankings) as documents:
            conclusion = Conclusion(
                scheduler.frontier, documents, run_id, clock.now(), self.applies_held, self.drops_unwanted
            )
            for lane in lanes:
                conclusion.conclude(scheduler.loads[lane], scheduler.queues_of(lane), timed_out)
            documents.recite()

    def _reopen(self, run_id: int, scheduler: Scheduler, idle: list[Lane]) -> list[Lane]:
        """Conclude the lanes that have run out of work, and begin another round for those that are due."""
        if ended := [lane for lane in idle if lane.refreshing]:
            self._conclude(run_id, scheduler, ended, timed_out=False)
        due = [lane for lane in idle if schedule.is_due(self.db, lane.id, clock.now())]
        for lane in due:
            lane.begin_pass()
            with editing(self.db, scheduler.committer.rankings) as documents:
                Planner(self.db, documents).queue_refresh(lane, Round(watching=True))
        self._expire_robots(scheduler.fetcher.door, due)
        return due
