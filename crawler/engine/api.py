"""`crawl` and `refresh`, as programs and the command line call them."""

import asyncio
import logging
import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from crawler import clock
from crawler.engine import due
from crawler.engine.lane import Lane
from crawler.engine.outcome import UNCHANGED, Outcome
from crawler.engine.plan.queueing import Planner, Round, agree_chunking, check_tokenizer
from crawler.engine.plan.sources import SourceRegistry, with_names_resolved
from crawler.engine.schedule.embedding import RunEmbedding, check_embedding
from crawler.engine.schedule.scheduler import OnProgress
from crawler.engine.schedule.session import Session, Summary
from crawler.engine.workers.dask import Cluster, open_executor
from crawler.errors import DatabaseBusy, UsageError
from crawler.seeds import Seeds, page_address, read_seeds
from crawler.settings.fields import CHUNK_FIELDS, PER_RUN, Options, Seed
from crawler.settings.layers import check_options, parse_duration
from crawler.store import schedule, sources
from crawler.store.database import StrPath, open_reader, open_writer
from crawler.store.documents import editing
from crawler.store.folders import cited_address
from crawler.store.rows import Priority, UrlRow
from crawler.store.url_table import UrlTable

log = logging.getLogger("crawler")

_SHORTEST_SLEEP = 1.0
_SHORTEST_EMBEDDING = 60.0  # seconds that a watch gives it after a round, even if the next is due
_LOOK_FOR_NEW_SOURCES = 5.0  # seconds, while a watch sleeps


class CrawlPlan(NamedTuple):
    """What a crawl is to work on."""

    lanes: list[Lane]
    names: tuple[str, ...]  # of the sources to sum up; none means all
    removed: int  # pages that --prune has deleted


async def crawl(
    seeds: Seeds = (),
    db: StrPath = "crawl.db",
    *,
    seed_file: StrPath | None = None,
    source: str | Iterable[str] = (),
    max_time: float | str | None = None,
    retry_failed: bool = False,
    prune: bool = False,
    reset: bool = False,
    embed: bool = False,
    cluster: Cluster = None,
    stop: asyncio.Event | None = None,
    on_progress: OnProgress | None = None,
    **settings: object,
) -> Summary:
    """Crawl the seeds into a database or, with none, continue what it holds.

    A seed is a URL, a local folder, the Path of a seed file, or a source's name. `source` names sources to
    continue. Other keywords are settings, such as `rate=2` or a folder's `cite_as`.
    Setting the event `stop` ends the crawl cleanly. `cluster` is the address of a Dask scheduler, or a
    `concurrent.futures` executor of your own. With `embed`, chunks get their vectors as they are stored;
    the summary's `embedding` says how that went, and holds the error if the model failed.
    """
    given = read_seeds(with_names_resolved(db, seeds, source), seed_file)
    options, deadline = check_options(settings), deadline_after(max_time)
    if not given and not os.path.exists(db):
        raise UsageError("name a site to crawl, or a seed file with --seeds")
    check_embedding(embed)
    with (
        open_executor(cluster) as executor,
        closing(RunEmbedding(embed, executor if cluster else None)) as embedding,
    ):
        with open_writer(db, create=True) as connection:
            plan = plan_crawl(connection, given, options, retry_failed=retry_failed, prune=prune, reset=reset)
            session = Session(
                connection, executor, deadline, stop or asyncio.Event(), on_progress, drops_unwanted=prune
            )
            async with embedding.beside(session):
                summary = await session.run("crawl", *plan)
        return await embedding.finish(db, session, summary)


def deadline_after(max_time: float | str | None) -> float:
    """When a command must end, on the monotonic clock."""
    return float("inf") if max_time is None else time.monotonic() + parse_duration(max_time)


def plan_crawl(
    db: sqlite3.Connection,
    seeds: list[Seed],
    options: Options,
    *,
    retry_failed: bool = False,
    prune: bool = False,
    reset: bool = False,
) -> CrawlPlan:
    """Enrol the seeds and queue their work, in one transaction, so that a mistake in any changes nothing."""
    with editing(db) as documents:
        from_files = {
            key: value for seed in seeds for key, value in seed.defaults.items() if key in CHUNK_FIELDS
        }
        chunking = agree_chunking(db, from_files | options)
        check_tokenizer(chunking)
        registry, planner = SourceRegistry(db, documents, options, reset=reset), Planner(db, documents)
        enrolled = registry.enrol(seeds) if seeds else registry.recall()
        removed = planner.prune_sources() if prune else 0
        lanes = planner.open_lanes(enrolled, chunking)
        for lane in lanes:
            planner.survey(lane)
            if retry_failed:
                planner.retry_failed(lane)
    _ask_for_contact(lanes)
    return CrawlPlan(lanes, tuple(source.name for source in enrolled) if seeds else (), removed)


def _ask_for_contact(lanes: list[Lane]) -> None:
    if any(not lane.settings.contact and not lane.folder for lane in lanes):
        log.info("Tip: --contact URL_OR_MAIL tells the sites' operators how to reach you.")


async def refresh(
    db: StrPath = "crawl.db",
    *,
    source: str | Iterable[str] = (),
    urls: str | Iterable[str] = (),
    all: bool = False,
    force: bool = False,
    trust_lastmod: bool = False,
    watch: bool = False,
    max_time: float | str | None = None,
    prune: bool = False,
    embed: bool = False,
    cluster: Cluster = None,
    stop: asyncio.Event | None = None,
    on_progress: OnProgress | None = None,
    on_summary: Callable[[Summary], None] | None = None,
    **settings: object,
) -> Summary:
    """Visit what is due, with `all` everything, or with `urls` those pages. Settings hold for this run alone.

    With `watch` it sleeps until more is due, calls `on_summary` after each round, and ends only
    through `stop` or `max_time`.
    """
    options, stop = check_options(settings), stop or asyncio.Event()
    if fixed := sorted(options.keys() - PER_RUN):
        raise UsageError(f"refresh does not change {fixed[0]}; set it with crawl")
    pages = tuple(page_address(url) for url in _several(urls))
    if pages and watch:
        raise UsageError("a watch follows whole sources; name those instead of pages")
    deadline = deadline_after(max_time)
    check_embedding(embed)
    with open_executor(cluster) as executor:
        embedding = partial(RunEmbedding, embed, executor if cluster else None)
        rounds = _Refresh(
            db,
            _several(source),
            pages,
            options,
            trust_lastmod,
            executor,
            deadline,
            stop,
            on_progress,
            embedding,
        )
        summary = await rounds.run(Round(all, force, prune, watch))
        while watch and summary.ending == "finished":
            if on_summary:
                on_summary(summary)
            if (later := await rounds.run_when_due()) is None:
                return replace(summary, ending="interrupted" if stop.is_set() else "time_limit")
            summary = later
        return summary


def _several(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


@dataclass
class _Refresh:
    """The rounds of one refresh. It is the database's writer only during a round."""

    path: StrPath
    names: tuple[str, ...]
    pages: tuple[str, ...]
    options: Options
    trusts_lastmod: bool
    executor: Executor
    deadline: float
    stop: asyncio.Event
    on_progress: OnProgress | None
    embedding: Callable[[], RunEmbedding]  # makes that of each round

    async def run(self, asked: Round) -> Summary:
        with closing(self.embedding()) as embedding:
            session, summary = await self._visit(asked, embedding)
            spare = max(self._next_round - clock.now(), _SHORTEST_EMBEDDING) if asked.watching else math.inf
            return await embedding.finish(self.path, session, summary, time.monotonic() + spare)

    async def _visit(self, asked: Round, embedding: RunEmbedding) -> tuple[Session, Summary]:
        with open_writer(self.path) as db:
            lanes = self._plan(db, asked)
            session = Session(db, self.executor, self.deadline, self.stop, self.on_progress)
            session.applies_held, session.watching = asked.prune, asked.watching
            if self.trusts_lastmod:
                session.shortcut = partial(_unchanged_by_lastmod, UrlTable(db))
            names = self.names or (tuple({lane.source.name: None for lane in lanes}) if self.pages else ())
            async with embedding.beside(session):
                summary = await session.run("refresh", lanes, names)
            self._next_round = _next_round(db, lanes)
            self._known_sources = sources.all_sources(db)
        return session, summary

    def _plan(self, db: sqlite3.Connection, asked: Round) -> list[Lane]:
        countries = self.options.get("country")
        options = {key: value for key, value in self.options.items() if key != "country"}
        self.pages = tuple(cited_address(db, url) for url in self.pages)
        with editing(db) as documents:
            chunking, planner = agree_chunking(db, {}), Planner(db, documents)
            check_tokenizer(chunking)
            names = self._sources_of_pages(db) if self.pages else self.names
            recalled = SourceRegistry(db, documents, options, remember=False).recall(names)
            lanes = planner.open_lanes(recalled, chunking)
            lanes = [lane for lane in lanes if not countries or lane.country in countries]
            for lane in lanes:
                if self.pages:
                    planner.queue_pages(lane, self.pages, asked.force)
                else:
                    planner.queue_refresh(lane, asked)
        return lanes

    def _sources_of_pages(self, db: sqlite3.Connection) -> tuple[str, ...]:
        chosen = {source.name for source in sources.select(sources.all_sources(db), self.names)}
        names: dict[str, None] = {}
        for url in self.pages:
            if not (holders := [name for name in sources.asking_for(db, url) if name in chosen]):
                which = "none of these sources" if self.names else "no source"
                raise UsageError(f"{which} has the page {url}; crawler why tells what became of it")
            names |= dict.fromkeys(holders)
        return tuple(names)

    async def run_when_due(self) -> Summary | None:
        """Sleep until something is due or the sources change, and run a round. None if it must end first."""
        log.info("Next round at %s.", time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(self._next_round)))
        while True:
            seconds = min(max(self._next_round - clock.now(), _SHORTEST_SLEEP), _LOOK_FOR_NEW_SOURCES)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stop.wait(), min(seconds, self.deadline - time.monotonic()))
            if self.stop.is_set() or time.monotonic() >= self.deadline:
                return None
            if clock.now() >= self._next_round or self._have_sources_changed():
                # The first round has done what was asked for once, and a later broken deploy must be held.
                with suppress(DatabaseBusy):
                    return await self.run(Round(watching=True))

    def _have_sources_changed(self) -> bool:
        with closing(open_reader(self.path)) as db:
            return sources.all_sources(db) != self._known_sources


def _next_round(db: sqlite3.Connection, lanes: list[Lane]) -> float:
    """When a page is next due, a lane that stopped short is worth another try, or a folder another look."""
    now, queued = clock.now(), UrlTable(db).count_queued()
    waiting = [lane for lane in lanes if queued.get(lane.id) and lane.stored < lane.settings.max_pages]
    folders = [lane for lane in lanes if lane.folder]
    retries = [now + due.probe_gap(lane.settings.ttl) for lane in (*waiting, *folders)]
    return min([schedule.next_due(db, [lane.id for lane in lanes]) or now + due.HOUR, *retries])


def _unchanged_by_lastmod(table: UrlTable, lane: Lane, row: UrlRow) -> Outcome | None:
    """Confirm a page with no request, if a listing that was just read gives it the same lastmod as before."""
    # A page whose lastmod moved has a higher priority by now, and one that left its listing has no lastmod.
    stands = row.priority == Priority.REVISIT and row.lastmod is not None and not row.reason
    if not (stands and row.has_copy and row.extraction == lane.extraction_tag):
        return None
    listing = table.get(row.found_on or 0)
    if listing is None or listing.queued or listing.reason or listing.detail:
        return None
    return Outcome(UNCHANGED) if (listing.visited_at or 0) > (row.visited_at or 0) else None
