"""Each source's state, from counts that are kept as the crawl goes."""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from crawler import clock, urls
from crawler.notes import Note
from crawler.reasons import MISSING, Reason
from crawler.settings.fields import Settings
from crawler.settings.layers import merged
from crawler.store import gaps, runs, sources
from crawler.store.database import database_path, is_being_written, open_reader, snapshot
from crawler.store.frontier import Frontier
from crawler.store.rows import Kind, State
from crawler.store.runs import Ending, StoredRun
from crawler.wording import iso

FEW_PAGES = 3
_SMALL_SOURCE = 50
_RUN_COUNTS = ("visited", "failed", "added", "changed", "removed")
# A sitemap may name these, but they are not the source's to store.
_NOT_OWED = frozenset(
    {Reason.OUT_OF_SCOPE, Reason.EXCLUDED, Reason.OTHER_LANGUAGE, Reason.OTHER_VERSION, Reason.REDIRECT}
)


@dataclass
class SourceStatus:
    """One source's figures, summed over its countries."""

    name: str
    seed: str
    paused: bool
    ttl: float
    countries: list[str] = field(default_factory=list)
    found: int = 0  # page URLs seen: stored + waiting + skipped + failed
    stored: int = 0  # URLs with a copy
    pages: int = 0  # distinct pages among them
    waiting: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    stale: Counter[str] = field(default_factory=Counter)  # copies whose last visit failed
    listed: int = 0  # URLs in scope that a sitemap or llms.txt names
    listed_stored: int = 0
    listing_problems: Counter[str] = field(default_factory=Counter)
    held: int = 0  # removals that look like a broken deploy
    age: float | None = None  # seconds since the oldest copy was confirmed
    expired: int = 0  # copies older than their TTL
    last_run: dict[str, Any] | None = None
    seed_reason: str | None = None  # why the seed itself gave no page
    wider_seed: str | None = None  # for a source with next to nothing: what would cover its links
    outside: int = 0  # how many links that is, up to a few hundred
    listed_elsewhere: str | None = None  # and a URL of another host that its listings name
    other_languages: list[str] = field(default_factory=list)
    other_versions: list[str] = field(default_factory=list)
    queued: int = 0  # pages still to visit, those with an older copy included
    queued_listings: int = 0  # sitemaps and llms.txt files still to read
    listed_missing: int = 0  # listed URLs that the site does not have
    gaps: Counter[str] = field(default_factory=Counter)  # copies that may lack a part, by NoteKind
    gap_examples: dict[str, str] = field(default_factory=dict)  # the address of one copy of each kind
    render: str = Settings.render
    running: bool = False  # a run is working on it now
    stopped_by: Ending | None = None  # how its last run ended, unless that one finished
    run_notes: list[Note] = field(default_factory=list)  # why its last run stopped short

    @property
    def notes(self) -> list[str]:
        """`run_notes` as sentences."""
        return [str(note) for note in self.run_notes]

    def as_json(self) -> dict[str, Any]:
        values = {name: value for name, value in vars(self).items() if name != "run_notes"}
        tallies = {name: dict(value) for name, value in values.items() if isinstance(value, Counter)}
        return values | tallies | {"notes": self.notes}


def source_statuses(db: sqlite3.Connection, names: tuple[str, ...] = ()) -> list[SourceStatus]:
    """The state of the sources with these names, or of all."""
    with snapshot(db):
        ttls, run = dict(db.execute("SELECT id, ttl FROM sources")), current_run(db)
        statuses = {}
        for source in sources.select(sources.all_sources(db), names):
            render = merged(source.settings).get("render", Settings.render)
            statuses[source.id] = SourceStatus(
                source.name, source.seed, source.paused, ttls[source.id], render=render
            )
        sql = "SELECT id, source_id, country, note, scope, paused FROM lanes ORDER BY country"
        for lane_id, source_id, country, note, scope, paused in db.execute(sql):
            if (status := statuses.get(source_id)) is None:
                continue
            if country:
                status.countries.append(country)
            if note and not paused:
                status.run_notes.append(replace(Note.from_stored(note), country=country))
            _add_tallies(db, lane_id, paused, status)
            _add_copies(db, lane_id, status)
            _add_last_run(db, lane_id, run, status)
            _add_scope(db, lane_id, sources.Learnt.from_json(scope), status)
    return list(statuses.values())


def current_run(db: sqlite3.Connection) -> StoredRun | None:
    """The newest run. It is without an ending only if it is still running."""
    run, path = runs.newest(db), database_path(db)
    if run is None or run.ending or is_being_written(path):
        return run
    # The caller's snapshot may be from just before the run ended in good order.
    with closing(open_reader(path)) as latest:
        return run._replace(ending=Ending.KILLED) if runs.newest(latest) == run else run


def _add_tallies(db: sqlite3.Connection, lane_id: int, paused: bool, status: SourceStatus) -> None:
    sql = "SELECT kind, state, reason, listed, queued, n FROM tallies WHERE lane_id = ? AND n"
    for kind, state, reason, listed, queued, count in db.execute(sql, (lane_id,)):
        if kind == Kind.LISTING and (state == State.FAILED or reason == Reason.TOO_DEEP):
            status.listing_problems[reason] += count
        if kind == Kind.LISTING and queued and not paused:
            status.queued_listings += count
        if kind != Kind.PAGE:
            continue
        _add_pages(status, state, reason, count)
        if queued and not paused:
            status.queued += count
        if listed and reason not in _NOT_OWED:
            status.listed += count
            if state == State.STORED:
                status.listed_stored += count
            elif reason in MISSING:
                status.listed_missing += count


def _add_pages(status: SourceStatus, state: str, reason: str, count: int) -> None:
    status.found += count
    if state == State.WAITING:
        status.waiting += count
    elif state == State.FAILED:
        status.failed[reason] += count
    elif state == State.SKIPPED:
        status.skipped[reason] += count
    else:
        status.stored += count
        if reason:
            status.stale[reason] += count


def _add_copies(db: sqlite3.Connection, lane_id: int, status: SourceStatus) -> None:
    now = clock.now()
    sql = """
        SELECT total(alias_of IS NULL), min(fetched_at), total(expires_at < ?),
            (SELECT count(*) FROM pending WHERE lane_id = ? AND held)
        FROM documents WHERE lane_id = ?
    """
    pages, oldest, expired, held = db.execute(sql, (now, lane_id, lane_id)).fetchone()
    status.pages += int(pages)
    status.expired += int(expired)
    status.held += held
    for gap in gaps.tallies(db, lane_id):
        status.gaps[gap.kind.value] += gap.pages
        status.gap_examples[gap.kind.value] = gap.example
    if oldest is not None:
        status.age = round(max(status.age or 0, now - oldest), 1)


def _add_last_run(
    db: sqlite3.Connection, lane_id: int, newest: StoredRun | None, status: SourceStatus
) -> None:
    sql = f"""
        SELECT id, command, started_at, ending, {", ".join(_RUN_COUNTS)}
        FROM run_counts JOIN runs ON id = run_id WHERE lane_id = ? ORDER BY run_id DESC LIMIT 1
    """
    if newest is None or (row := db.execute(sql, (lane_id,)).fetchone()) is None:
        return
    ending = newest.ending if row["id"] == newest.id else Ending(row["ending"] or Ending.KILLED)
    if ending is None:
        status.running = True
    elif ending is not Ending.FINISHED:
        status.stopped_by = ending
    other_countries = status.last_run or {}
    counts = {name: row[name] + other_countries.get(name, 0) for name in _RUN_COUNTS}
    status.last_run = {"command": row["command"], "started_at": iso(row["started_at"]), **counts}


def _add_scope(db: sqlite3.Connection, lane_id: int, learnt: sources.Learnt, status: SourceStatus) -> None:
    """Add what the source left out and, for a small one, the facts that may explain its size."""
    status.other_languages = learnt.other_languages
    status.other_versions = learnt.other_versions
    frontier = Frontier(db)
    if status.pages >= _SMALL_SOURCE or (seed := frontier.lookup(lane_id, status.seed)) is None:
        return
    end = frontier.redirect_chain(seed)[-1]
    status.seed_reason = end.reason if end.state in (State.SKIPPED, State.FAILED) else None
    if status.pages >= FEW_PAGES and end is seed:
        return  # the user chose this section
    top = urls.origin(end.url) + "/"
    refused = f"SELECT url FROM urls WHERE lane_id = ? AND reason = '{Reason.OUT_OF_SCOPE}'"
    sql = f"{refused} AND key > ? AND key < ? LIMIT 500"
    if outside := [row[0] for row in db.execute(sql, (lane_id, top, top + "\x7f"))]:
        status.wider_seed, status.outside = urls.common_folder([end.url, *outside]), len(outside)
    elif row := db.execute(f"{refused} AND listed LIMIT 1", (lane_id,)).fetchone():
        status.listed_elsewhere = row[0]
