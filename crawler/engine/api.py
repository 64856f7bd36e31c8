"""`crawl` and `refresh`, as programs and the command line call them."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from crawler import clock
from crawler.engine import outcome as policy
from crawler.engine.lane import Lane, Source
from crawler.engine.outcome import UNCHANGED, Outcome
from crawler.engine.plan.queueing import Planner, agree_chunking, check_tokenizer
from crawler.engine.plan.sources import SourceRegistry
from crawler.engine.schedule.progress import Progress
from crawler.engine.schedule.session import Session, Summary
from crawler.engine.workers.dask import Cluster, open_executor
from crawler.errors import UsageError
from crawler.seeds import Seeds, read_seeds
from crawler.settings.fields import CHUNK_FIELDS, PER_RUN, Options, Seed
from crawler.settings.layers import check_options, parse_duration
from crawler.store import schedule
from crawler.store.database import StrPath, open_writer
from crawler.store.documents import editing
from crawler.store.frontier import Frontier, Priority, UrlRow

log = logging.getLogger("crawler")

OnProgress = Callable[[Progress], None]
_SHORTEST_SLEEP = 1.0


async def crawl(
    seeds: Seeds = (),
    db: StrPath = "crawl.db",
    *,
    seed_file: StrPath | None = None,
    max_time: float | str | None = None,
    retry_failed: bool = False,
    prune: bool = False,
    reset: bool = False,
    cluster: Cluster = None,
    stop: asyncio.Event | None = None,
    on_progress: OnProgress | None = None,
    **settings: object,
) -> Summary:
    """Crawl the seeds into a database or, with none, continue what it holds.

    A seed is a URL, or the Path of a seed file. Other keywords are settings, such as `rate=2`.
    Setting the event `stop` ends the crawl cleanly. `cluster` is the address of a Dask scheduler, or a
    `concurrent.futures` executor of your own.
    """
    given, options = read_seeds(seeds, seed_file), check_options(settings)
    seconds = None if max_time is None else parse_duration(max_time)
    if not given and not os.path.exists(db):
        raise UsageError("name a site to crawl, or a seed file with --seeds")
    with open_writer(db, create=True) as connection, open_executor(cluster) as executor:
        lanes, names = plan_crawl(
            connection, given, options, retry_failed=retry_failed, prune=prune, reset=reset
        )
        session = Session(connection, executor, seconds, stop or asyncio.Event(), on_progress, prune=prune)
        return await session.run("crawl", lanes, names)


def plan_crawl(
    db: sqlite3.Connection,
    seeds: list[Seed],
    options: Options,
    *,
    retry_failed: bool = False,
    prune: bool = False,
    reset: bool = False,
) -> tuple[list[Lane], tuple[str, ...]]:
    """All in one transaction, so that a mistake in any source changes nothing."""
    with editing(db) as documents:
        from_files = {
            key: value for seed in seeds for key, value in seed.defaults.items() if key in CHUNK_FIELDS
        }
        chunking = agree_chunking(db, from_files | options)
        check_tokenizer(chunking)
        registry, planner = SourceRegistry(db, documents, options, reset=reset), Planner(db, documents)
        enrolled = registry.enrol(seeds) if seeds else registry.recall()
        if prune:
            planner.prune_sources()
        lanes = planner.open_lanes(enrolled, chunking)
        for lane in lanes if retry_failed else ():
            planner.retry_failed(lane)
    _ask_for_contact(enrolled)
    return lanes, tuple(source.name for source in enrolled) if seeds else ()


def _ask_for_contact(enrolled: list[Source]) -> None:
    if any(not source.settings.contact for source in enrolled):
        log.info("Tip: --contact URL_OR_MAIL tells the sites' operators how to reach you.")


async def refresh(
    db: StrPath = "crawl.db",
    *,
    source: str | Iterable[str] = (),
    all: bool = False,
    force: bool = False,
    trust_lastmod: bool = False,
    watch: bool = False,
    max_time: float | str | None = None,
    prune: bool = False,
    cluster: Cluster = None,
    stop: asyncio.Event | None = None,
    on_progress: OnProgress | None = None,
    on_summary: Callable[[Summary], None] | None = None,
    **settings: object,
) -> Summary:
    """Visit what is due, or with `all` everything. Settings given here hold for this run alone.

    With `watch` it sleeps until more is due, calls `on_summary` after each round, and ends only
    through `stop` or `max_time`.
    """
    options, stop = check_options(settings), stop or asyncio.Event()
    if fixed := sorted(options.keys() - PER_RUN):
        raise UsageError(f"refresh does not change {fixed[0]}; set it with crawl")
    names = (source,) if isinstance(source, str) else tuple(source)
    seconds = None if max_time is None else parse_duration(max_time)
    with open_writer(db) as connection, open_executor(cluster) as executor:
        session = Session(connection, executor, seconds, stop, on_progress, prune=prune, watching=watch)
        if trust_lastmod:
            session.shortcut = partial(_unchanged_by_lastmod, Frontier(connection))
        while True:
            lanes = _plan_refresh(connection, names, options, all, force, watch)
            summary = await session.run("refresh", lanes, names)
            if not watch or summary.ending != "finished":
                return summary
            if on_summary:
                on_summary(summary)
            await _sleep_until_due(session, lanes)
            if stop.is_set() or time.monotonic() >= session.deadline:
                return replace(summary, ending="interrupted" if stop.is_set() else "time_limit")
            # The first round has done what was asked for once, and a later broken deploy must be held.
            all = force = session.prune = False


def _plan_refresh(
    db: sqlite3.Connection,
    names: tuple[str, ...],
    options: Options,
    everything: bool,
    force: bool,
    watching: bool,
) -> list[Lane]:
    with editing(db) as documents:
        chunking, planner = agree_chunking(db, {}), Planner(db, documents)
        check_tokenizer(chunking)
        countries, options = options.get("country"), {k: v for k, v in options.items() if k != "country"}
        recalled = SourceRegistry(db, documents, options, remember=False).recall(names)
        lanes = [
            lane
            for lane in planner.open_lanes(recalled, chunking)
            if not countries or lane.country in countries
        ]
        for lane in lanes:
            planner.queue_refresh(lane, everything, force, watching)
    return lanes


def _unchanged_by_lastmod(frontier: Frontier, lane: Lane, job: UrlRow) -> Outcome | None:
    """A page whose lastmod moved has a higher priority by now, and one that left its listing has none."""
    stands = job.priority == Priority.REVISIT and job.lastmod is not None and not job.reason
    if not (stands and job.has_copy and job.recipe == lane.recipe_tag):
        return None
    listing = frontier.get(job.found_on or 0)
    if listing is None or listing.queued or listing.reason or listing.detail:
        return None
    return Outcome(UNCHANGED) if (listing.visited_at or 0) > (job.visited_at or 0) else None


async def _sleep_until_due(session: Session, lanes: list[Lane]) -> None:
    due = schedule.next_due(session.db, [lane.id for lane in lanes])
    queued = Frontier(session.db).count_queued()
    waits = [
        policy.wait_after_failure(lane.settings.ttl)
        for lane in lanes
        if queued.get(lane.id) and not lane.is_full
    ]
    seconds = max(min([due - clock.now() if due else 3600, *waits]), _SHORTEST_SLEEP)
    log.info("Next round at %s.", time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(clock.now() + seconds)))
    with suppress(TimeoutError):
        await asyncio.wait_for(session.stop.wait(), min(seconds, session.deadline - time.monotonic()))
