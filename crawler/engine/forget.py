"""Takedowns: removing pages from every part of the file, and keeping them out."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from crawler import urls
from crawler.engine import twin_addresses as twins
from crawler.engine.near_duplicates import link_near_duplicates
from crawler.engine.plan import folder_sources
from crawler.errors import CrawlerError, UsageError
from crawler.reasons import Reason
from crawler.seeds import page_address
from crawler.store import history, pending, sources, takedowns
from crawler.store.database import (
    StrPath,
    open_writer,
    transaction,
    wipe_free_space,
)
from crawler.store.documents import Documents, editing
from crawler.store.folders import cited_address
from crawler.store.frontier import Frontier
from crawler.store.index import keywords


@dataclass(frozen=True)
class Forgotten:
    """What a takedown removed."""

    kind: takedowns.Kind
    pages: int
    still_at: tuple[str, ...]  # other pages that hold some of the same passages


def forget(target: str, db: StrPath = "crawl.db", *, undo: bool = False) -> Forgotten:
    """Remove a URL, a glob or a source from every part of the file, and keep it out until `undo`."""
    with open_writer(db) as connection:
        known = sources.all_sources(connection)
        source = next((s for s in known if s.name == target), None) or folder_sources.known_at(target, known)
        target = source.name if source else target
        kind: takedowns.Kind = "source" if source else "glob" if "*" in target else "url"
        target = _address(connection, target) if kind == "url" else target
        if undo:
            with transaction(connection):
                if not takedowns.lift(connection, target):
                    raise UsageError(f"{target} was not forgotten")
                if source:
                    sources.pause_source(connection, source.id, paused=False)
            return Forgotten(kind, 0, ())
        with editing(connection) as documents:
            forgotten = _take_down(connection, documents, target, kind, source)
        link_near_duplicates(connection)
        with transaction(connection):
            keywords.scrub(connection)
        if not wipe_free_space(connection):
            raise CrawlerError(
                "the pages are gone, but a reader keeps their text in the WAL; close it and repeat this"
            )
        return forgotten


def _address(db: sqlite3.Connection, typed: str) -> str:
    """A word with no slash is more likely a mistyped source than an address."""
    if "/" not in typed:
        sources.select(sources.all_sources(db), [typed])
    return cited_address(db, page_address(typed))


def _take_down(
    db: sqlite3.Connection,
    documents: Documents,
    target: str,
    kind: takedowns.Kind,
    source: sources.StoredSource | None,
) -> Forgotten:
    frontier, lanes = Frontier(db), sources.lanes_of(db, source.id) if source else []
    if source:
        named = [job.id for lane in lanes for job in frontier.in_lane(lane.id) if job.has_copy]
    else:
        named = list(_rows_named(db, frontier, target, kind))
    copies = takedowns.copies_of(db, named)
    copy_ids = {copy.id for copy in copies}
    url_ids = copy_ids.union(named)
    jobs = [job for url_id in url_ids if (job := frontier.get(url_id))]
    addresses = {url for job in jobs for url in (job.url, job.twin) if url}
    addresses.update([target] if kind == "url" else [])
    marks = {urls.comparable(url) for address in addresses for url in _spellings(address)}
    # A folder may come to be cited elsewhere, so its files are banned as files too.
    files = (file for url_id, _, _, file in takedowns.addresses(db) if file and url_id in url_ids)
    marks.update(map(urls.comparable, files))
    passages = takedowns.passages_of(db, copy_ids)
    pages = len(copy_ids | (url_ids & history.with_text(db)))
    history.drop_repeats(db, url_ids)
    documents.remove(copy_ids)
    history.erase(db, url_ids)
    takedowns.ban(db, target, kind, marks if source else marks | takedowns.content_marks(db, copies))
    for job in (job for job in jobs if job.reason != Reason.TWIN):
        frontier.mark_skipped(job, Reason.FORGOTTEN)
    for lane in lanes:
        sources.delete_lane(db, documents, lane.id)
    if source:
        sources.pause_source(db, source.id)
    pending.discard_replacements(db)
    return Forgotten(kind, pages, tuple(takedowns.pages_holding(db, passages)))


def _spellings(url: str) -> list[str]:
    """An address with and without its slash or index file, and its twins."""
    if "?" in url or "#" in url:
        return [url]
    if twins.is_markdown_address(url):
        return [url, *twins.page_addresses(url)]
    folder = url.removesuffix("index.html").rstrip("/")
    forms = [folder, f"{folder}/", f"{folder}/index.html"]
    return [url, *(form for form in forms if form.count("/") > 2), *twins.twin_addresses(url)]


def _rows_named(
    db: sqlite3.Connection, frontier: Frontier, target: str, kind: takedowns.Kind
) -> Iterator[int]:
    """The rows that a URL or glob names, and where such a URL has moved."""
    spellings = set(map(urls.comparable, _spellings(target))) if kind == "url" else set()

    def names(url: str) -> bool:
        return urls.matches(url, target) if kind == "glob" else urls.comparable(url) in spellings

    for url_id, *addresses in takedowns.addresses(db):
        if any(map(names, filter(None, addresses))) and (job := frontier.get(url_id)):
            yield job.id
            chain = frontier.redirect_chain(job)
            # A page that is gone often leads to the home page, or to the top of its section.
            is_above = job.url.startswith(twins.stem(chain[-1].url) + "/") or chain[-1].is_seed
            yield from (row.id for row in chain if kind == "url" and not is_above)
