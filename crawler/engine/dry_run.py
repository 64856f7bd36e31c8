"""A dry run: robots.txt and the listings are read into a scratch database, and no page is fetched."""

import asyncio
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from crawler import urls
from crawler.engine.api import deadline_after, plan_crawl
from crawler.engine.embed.forecast import seconds_to_embed
from crawler.engine.lane import Lane
from crawler.engine.outcome import Outcome
from crawler.engine.plan.sources import with_names_resolved
from crawler.engine.record.discovery import LISTING_NAME
from crawler.engine.schedule.scheduler import OnProgress
from crawler.engine.schedule.session import Session
from crawler.engine.workers.pool import WorkerPool
from crawler.errors import UsageError
from crawler.fetch.door import DOMAIN_RATE
from crawler.fetch.robots import Robots
from crawler.models import Failure, Page
from crawler.reasons import Reason
from crawler.scope.editions import version_folder
from crawler.seeds import Seeds, read_seeds
from crawler.settings.layers import check_options
from crawler.store.database import StrPath, open_writer
from crawler.store.frontier import Frontier
from crawler.store.politeness import HostState
from crawler.store.rows import Kind, State, UrlRow
from crawler.store.scratch import copy_terms

_UNLISTED = "no sitemap or llms.txt names pages here; the crawl will start at the seed and follow its links"


@dataclass
class DryRun:
    """What a source's listings promise. Pages that only links lead to are not known yet."""

    name: str
    country: str | None
    pages: int = 0
    seconds: float = 0.0  # at its pace
    listings: list[str] = field(default_factory=list)
    sections: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    versions: Counter[str] = field(default_factory=Counter)  # as the addresses suggest
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


async def dry_run(
    seeds: Seeds = (),
    remembered: StrPath | None = None,
    *,
    seed_file: StrPath | None = None,
    source: str | Iterable[str] = (),
    max_time: float | None = None,
    reset: bool = False,
    embed: bool = False,
    stop: asyncio.Event | None = None,
    on_progress: OnProgress | None = None,
    **settings: object,
) -> tuple[list[DryRun], float]:
    """Preview each source, and give the seconds that crawling them all would take.

    The settings, back-off and takedowns in the database `remembered` hold here too. It is not changed.
    With `embed` the time includes embedding, which runs beside the crawl.
    """
    given = read_seeds(with_names_resolved(remembered, seeds, source), seed_file)
    if not given and not remembered:
        raise UsageError("a dry run needs a site, or a seed file with --seeds")
    with tempfile.TemporaryDirectory() as folder, open_writer(Path(folder, "dry_run.db"), create=True) as db:
        if remembered:
            copy_terms(remembered, db)
        lanes, names, _ = plan_crawl(db, given, check_options(settings), reset=reset)
        with WorkerPool() as executor:
            deadline, stop = deadline_after(max_time), stop or asyncio.Event()
            session = Session(db, executor, deadline, stop, on_progress, _listings_only)
            summary = await session.run("dry run", lanes, names)
        loads: Counter[str] = Counter()
        dry_runs = [_count(db, lane, loads) for lane in lanes]
    notes = {status.name: status.notes for status in summary.sources}
    for one, lane in zip(dry_runs, lanes, strict=True):
        one.notes = notes[one.name] or ([_UNLISTED] if one.pages <= 1 and not lane.folder else [])
    embedding = seconds_to_embed(sum(one.pages for one in dry_runs)) if embed else 0
    return dry_runs, max([*loads.values(), embedding])


def _listings_only(lane: Lane, row: UrlRow) -> Outcome | None:
    is_listing = row.kind is Kind.LISTING or (row.is_seed and LISTING_NAME.search(urls.path(row.url)))
    return (
        None
        if is_listing
        else Outcome(Failure(Reason.DRY_RUN), Page(row.url, "", "") if row.is_seed else None)
    )


def _count(db: sqlite3.Connection, lane: Lane, loads: Counter[str]) -> DryRun:
    """`loads` gathers the seconds that each host and each domain is busy for, over all sources."""
    result, rows = DryRun(lane.source.name, lane.country or None), Frontier(db).in_lane(lane.id)
    result.listings = [row.url for row in rows if row.kind is Kind.LISTING and row.state is State.STORED]
    if lane.folder:
        result.listings = [lane.source.seed]
    root = lane.folder.citing.root if lane.folder else lane.scope.roots[-1]
    origins: Counter[str] = Counter()
    for row in (row for row in rows if row.kind is Kind.PAGE):
        if row.reason and row.reason is not Reason.DRY_RUN and not row.queued:
            result.skipped[row.reason] += 1
        elif result.pages < lane.settings.max_pages:
            result.pages += 1
            origins[urls.origin(row.url)] += 1
            below = row.url[len(root) :] if row.url.startswith(root) else urls.path(row.url)[1:]
            result.sections[below.partition("/")[0] + "/" if "/" in below else "(top)"] += 1
        else:
            result.skipped["max_pages"] += 1
        if row.reason != Reason.OUT_OF_SCOPE:
            choice, folder = lane.scope.choice, version_folder(row.url)
            language, version = choice.languages.label_of(row.url), choice.versions.label_of(row.url)
            result.languages += {language: 1} if language else {}
            result.versions += {version or folder[1]: 1} if folder else {}
    for origin, count in () if lane.folder else origins.items():
        host, saved = urls.host(origin + "/"), HostState(db).load_robots(origin, lane.country)
        delay = Robots.parse(saved[1], lane.extraction.agent).crawl_delay if saved else None
        seconds = (count + len(result.listings)) * max(1 / lane.settings.rate, delay or 0)
        result.seconds = max(result.seconds, seconds)
        loads[host] += round(seconds)
        loads[f"*.{urls.registered_domain(host)}"] += round(count / max(DOMAIN_RATE, lane.settings.rate))
    return result
