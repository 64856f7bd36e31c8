"""`crawler why`: what became of one URL, in sentences that a user can act on."""

import sqlite3
from dataclasses import dataclass
from urllib.parse import unquote

from crawler import urls
from crawler.diagnosis.commands import DEFAULT_DB, WORTH_RETRYING, command_for
from crawler.notes import Note, NoteKind
from crawler.reasons import Reason
from crawler.seeds import page_address
from crawler.store import sources
from crawler.store.database import StrPath, snapshot
from crawler.store.documents import Documents
from crawler.store.folders import cited_address
from crawler.store.frontier import Frontier
from crawler.store.rows import Kind, State, UrlRow, Via
from crawler.store.status import SourceStatus, source_statuses
from crawler.wording import iso

_FOUND = {
    Via.SEED: "it is the seed",
    Via.PROBE: "sitemaps and llms.txt files are often at this address",
    Via.ROBOTS: "robots.txt names it",
    Via.SITEMAP: "listed in {}",
    Via.LLMS: "listed in {}",
    Via.LINK: "linked from {}",
    Via.REDIRECT: "{} redirects to it",
    Via.FOLDER: "it is the file {}",
}


@dataclass(frozen=True)
class Fate:
    """What became of a URL in one source."""

    url: str
    source: str
    country: str | None
    state: State
    reason: Reason | None
    explanation: str
    found: str
    visited_at: str | None
    due_at: str | None
    found_on: str | None = None  # the page or sitemap that names it
    command: str | None = None  # what would get it stored, where one command can


def why(db: sqlite3.Connection, typed: str, path: StrPath = DEFAULT_DB) -> list[Fate]:
    """A URL's fate in each source that has seen it. `path` is the database as commands are to name it."""
    return fates_at(db, page_address(typed), path)


def fates_at(db: sqlite3.Connection, url: str, path: StrPath) -> list[Fate]:
    """As `why`, for an address in its stored form. It looks only at the database, never at the disk."""
    frontier, fates = Frontier(db), []
    with snapshot(db):
        url = cited_address(db, url)
        for source in sources.all_sources(db):
            for lane in sources.lanes_of(db, source.id):
                row = frontier.lookup(lane.id, url) or frontier.lookup(lane.id, url, Kind.LISTING)
                if row := row or _same_site(frontier, lane, url):
                    fates.append(_fate(db, row, source.name, lane.country, path))
    # The source that it belongs to says more than those that merely link to it.
    return sorted(fates, key=lambda fate: fate.reason in (Reason.OUT_OF_SCOPE, Reason.NOT_LISTED))


def _fate(db: sqlite3.Connection, row: UrlRow, source: str, country: str, path: StrPath) -> Fate:
    frontier = Frontier(db)
    parent = frontier.get(row.found_on) if row.found_on else None
    found = _FOUND[Via.SITEMAP if row.listed and row.via is Via.LINK else row.via]
    end = row if row.has_copy else frontier.redirect_chain(row)[-1]
    obstacle = command = None
    if end.state is State.WAITING or end.reason in (*WORTH_RETRYING, Reason.NEEDS_BROWSER):
        [status] = source_statuses(db, (source,))
        if obstacle := _obstacle(end, status, country):
            command = command_for(obstacle, [status], path)
    explanation = _sentence(db, end, obstacle)
    if row.reason is Reason.REDIRECT and not row.has_copy:
        target = row.detail if end is row else end.url
        explanation = f"It redirects to {target}." + (
            "" if end.reason is Reason.REDIRECT else f" {explanation}"
        )
    return Fate(
        url=row.url,
        source=source,
        country=country or None,
        state=row.state,
        reason=row.reason,
        explanation=explanation,
        found=found.format(parent.url if parent else unquote(row.file) or "a page that is gone"),
        visited_at=iso(row.visited_at) if row.visited_at else None,
        due_at=iso(row.due_at) if row.due_at else None,
        found_on=parent.url if parent else None,
        command=command,
    )


def _same_site(frontier: Frontier, lane: sources.StoredLane, url: str) -> UrlRow | None:
    """Links to a site's http or www form are recorded under the form that its seed landed on."""
    landing = lane.learnt.landing
    if landing and urls.site(landing) == urls.site(url):
        return frontier.lookup(lane.id, urls.origin(landing) + urls.target(url))
    return None


def _obstacle(row: UrlRow, status: SourceStatus, country: str) -> Note | None:
    """What stands between a URL and a fresh copy. None if a run is on its way to it."""
    if row.reason is Reason.NEEDS_BROWSER:
        return Note(NoteKind.RENDER_OFF if status.render == "never" else NoteKind.NEEDS_BROWSER)
    if row.reason:
        return Note(NoteKind.FAILED, reason=row.reason) if row.reason in WORTH_RETRYING else None
    if status.running:
        return None
    # A note that names a host is about that host's URLs, which then have a reason of their own.
    notes = (note for note in status.run_notes if note.country == country and not note.host)
    return next(notes, Note(NoteKind.UNFINISHED))


def _sentence(db: sqlite3.Connection, row: UrlRow, obstacle: Note | None) -> str:
    detail = f" ({row.detail})" if row.detail else ""
    advice = f"{row.reason.advice}{detail}" if row.reason else ""
    if obstacle and obstacle.kind is NoteKind.RENDER_OFF:
        advice = 'scripts build its content, and this source has render = "never"'
    if row.state is State.WAITING:
        return f"Waiting: {advice}." if advice else _why_waiting(obstacle)
    if row.state is not State.STORED:
        return f"{row.state.capitalize()}: {advice}."
    if row.kind is Kind.LISTING:
        return f"Read as a list of pages{detail}." + (f" The last visit failed: {advice}." if advice else "")
    original = Documents(db).alias_of(row.id)
    stored = f"Stored as an alias of {original}, which has the same content." if original else "Stored."
    return f"{stored} This copy is stale: {advice}." if advice else stored


def _why_waiting(obstacle: Note | None) -> str:
    if obstacle is None:
        return "Waiting for its turn in the run that is under way."
    if obstacle.kind is NoteKind.UNFINISHED:
        return "Waiting: the last run stopped before its turn came."
    return f"Not visited, because of its source: {obstacle}."
