"""Weeks of unattended refreshes against living sites, with the promises checked after every round.

Dates pass through `crawler.clock.now`. A run's own waits, between retries and before it gives a host up, are
real time, so they are shortened.
"""

import asyncio
import random
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from unittest.mock import patch

import crawler
from crawler import urls
from crawler.notes import NoteKind
from tests.support.calendar import DAY, HOUR, Calendar
from tests.support.crawled import Crawled, timeless
from tests.support.site import Site
from tests.support.weeks.web import NOTICE, LivingSite, Trouble

TTL = 7 * DAY
RATE = 2_000
MOST_PROBE_REQUESTS = 6  # robots.txt, the seed with its redirect, and three probes
_SHORT_WAITS = {
    "crawler.engine.outcome._FIRST_RETRY_SECONDS": 0.005,
    "crawler.engine.schedule.health._RESTS": (0.02, 0.04, 0.3),
    "crawler.engine.schedule.health.GRACE": 0.2,
    "crawler.engine.schedule.health._GRACE_IF_NEVER_REACHED": 0.05,
    "crawler.engine.schedule.scheduler._TICK": 0.03,
}
_OPT_OUTS = (Trouble.NOINDEX, Trouble.DISALLOWED)
_WHOLE_HOST = (Trouble.ERRORS, Trouble.WALL, Trouble.FORBIDDEN)


@dataclass
class Watched:
    """A site, and what the simulation must remember to judge the crawler by."""

    site: LivingSite
    name: str
    held: set = field(default_factory=set)  # the paths in the corpus after the last round
    changed_at: float = 0
    well_rounds: list = field(default_factory=list)  # times of the finished refreshes since then
    troubled_at: float | None = None  # since when, until it has been seen to be back
    mended_at: float = 0
    owed: set = field(default_factory=set)  # what the corpus held before the trouble
    first_said_gone: dict = field(default_factory=dict)


class Simulation:
    def __init__(self, seed, folder, sizes=(3, 9, 14)):
        self.rng, self.folder, self.sizes = random.Random(seed), folder, sizes
        self.corpus, self.calendar = Crawled(folder / "weeks.db"), Calendar()
        self.replica, self.cursor = {}, 0
        self.story, self.tally = [], Counter()

    async def run(self, weeks):
        """Raises AssertionError, with the story so far, at the first broken promise."""
        with ExitStack() as stack:
            for name, value in {**_SHORT_WAITS, "crawler.clock.now": self.calendar.now}.items():
                stack.enter_context(patch(name, value))
            self.workers = stack.enter_context(ThreadPoolExecutor(1))
            self.watched = [self._new_site(stack, n, size) for n, size in enumerate(self.sizes)]
            try:
                await self._crawl(self.corpus.db, *self.watched)
                self._check_round(finished=False, set_aside={})
                while self.calendar.offset < weeks * 7 * DAY:
                    await self._round()
            except AssertionError as broken:
                raise AssertionError("\n".join([*self.story[-40:], str(broken)])) from broken
        return self.tally

    def _new_site(self, stack, number, size):
        server = Site(f"127.0.0.{number + 1}")
        stack.callback(server.stop)
        site = LivingSite(server, self.rng, size, has_releases=self.rng.random() < 0.5)
        return Watched(site, site.seed.removeprefix("http://").rstrip("/"), changed_at=self.calendar.now())

    async def _crawl(self, db, *watched):
        seeds = [one.site.seed for one in watched]
        return Crawled(db, await crawler.crawl(seeds, db=db, rate=RATE, cluster=self.workers))

    def _tell(self, event):
        self.story.append(f"day {self.calendar.offset / DAY:.2f}: {event}")

    # One round.

    async def _round(self):
        for one in self.watched:
            self._live(one)
        is_eventful = any(one.site.trouble or one.troubled_at for one in self.watched)
        hours = self.rng.choice([1, 1, 5, 24, 24, 72, 170] if is_eventful else [24, 72, 170])
        self.calendar.skip(hours=31 * 24 if self.rng.random() < 0.04 else hours)
        how = self.rng.choices(["refresh", "all", "killed", "cut", "crawl"], [12, 2, 2, 2, 2])[0]
        self._tell(how)
        self.tally[how] += 1
        set_aside = self._set_aside() if how != "crawl" else {}
        for one in self.watched:
            one.site.forget_answers()
        finished = await self._command(how)
        self._check_round(finished, dict.fromkeys(set_aside) if how == "all" else set_aside)
        for one in self.watched if finished else ():
            await self._check_equals_fresh_crawl(one)

    def _live(self, one):
        """Let a site change, break or recover. It is then mostly left until the corpus has caught up."""
        site, now = one.site, self.calendar.now()
        if site.trouble:
            if self.rng.random() < 0.6:
                return
            site.set_trouble(None)
            one.mended_at = now
            self._tell(f"{one.name} is mended")
        elif self.rng.random() > (0.9 if one.well_rounds is None else 0.12):
            return
        elif self.rng.random() < 0.5:
            site.set_trouble(self.rng.choice(list(Trouble)))
            if one.troubled_at is None:
                one.troubled_at, one.owed = now, set(one.held)
            self._tell(f"{one.name} has trouble: {site.trouble.name}")
            self.tally[site.trouble.name.lower()] += 1
        else:
            for _ in range(self.rng.randint(1, 4)):
                site.change()
            self._tell(f"{one.name} has {site.folder}{sorted(site.articles)}, less {site.disallowed}")
        one.changed_at, one.well_rounds = now, []

    async def _command(self, how):
        """Run one command. True if it was a refresh that finished."""
        common = {"db": self.corpus.db, "cluster": self.workers}
        if how == "crawl":
            await crawler.crawl(**common)
            return False
        if how == "killed":
            await self._kill_a_refresh(common)
            return False
        max_time = self.rng.uniform(0.01, 0.08) if how == "cut" else None
        return (await crawler.refresh(**common, all=how == "all", max_time=max_time)).ending == "finished"

    async def _kill_a_refresh(self, common):
        """Leave the file as a kill would: with what had committed at some moment, and nothing after."""
        stop, after, left = asyncio.Event(), self.rng.randint(1, 25), self.folder / "killed.db"
        refresh = asyncio.create_task(crawler.refresh(**common, stop=stop))
        await asyncio.sleep(0)
        while not refresh.done() and sum(len(one.site.server.log) for one in self.watched) < after:
            await asyncio.sleep(0.001)
        with closing(sqlite3.connect(self.corpus.db)) as db, closing(sqlite3.connect(left)) as copy:
            db.backup(copy)
        stop.set()
        await refresh
        shutil.move(left, self.corpus.db)

    def _set_aside(self):
        """For each source whose host is set aside, when it is next probed."""
        notes = ((status.name, note) for status in self.corpus.read("status") for note in status.run_notes)
        return {name: note.until for name, note in notes if note.kind is NoteKind.HOST_SET_ASIDE}

    # The promises.

    def _check_round(self, finished, set_aside):
        self.tally["rounds"] += 1
        for one in self.watched:
            pages = self.corpus.pages(source=one.name)
            held = {urls.path(url) for page in pages for url in (page.url, *page.aliases)}
            assert not any(NOTICE in page.markdown for page in pages), f"{one.name} stores a notice or a blog"
            self._check_removals(one, held)
            self._check_politeness(one, set_aside)
            one.held = held
            if finished:
                self._check_is_back(one, pages)
        self._check_replica()

    def _check_removals(self, one, held):
        """A page that is served goes only on the site's word in this run, and most go only on its second."""
        site, now = one.site, self.calendar.now()
        asked = set(site.server.asked())
        one.first_said_gone = {
            path: at for path, at in one.first_said_gone.items() if path not in asked - site.said_gone
        }
        one.first_said_gone = dict.fromkeys(site.said_gone, now) | one.first_said_gone
        refused = {path for path in one.held if path in site.rules_read or "/" in site.rules_read}
        gone = ((one.held - held) & site.served()) - refused
        # After a month of its own 403s, on a site that is otherwise well, a copy expires.
        may_expire = site.trouble is Trouble.SOME_FORBIDDEN and now - one.troubled_at > 30 * DAY
        unexplained = gone - site.said_gone - (asked if may_expire else set())
        assert not unexplained, f"{one.name} lost {sorted(unexplained)} with no evidence"
        sudden = {path for path in gone if now - one.first_said_gone.get(path, 0) < 20 * HOUR}
        is_mass = 2 * len(sudden) > len(one.held) and site.trouble not in _OPT_OUTS
        assert not is_mass, f"{one.name} lost {len(sudden)} of {len(one.held)} pages, and none was held"

    def _check_politeness(self, one, set_aside):
        site, requests = one.site, one.site.server.asked()
        assert not site.broke_rules, f"{one.name} was asked for {site.broke_rules} against robots.txt"
        if one.name in set_aside and site.trouble in _WHOLE_HOST:
            is_resting = self.calendar.now() < (set_aside[one.name] or 0)
            assert len(requests) <= (0 if is_resting else MOST_PROBE_REQUESTS), f"{one.name} got {requests}"
            self.tally["probe checks"] += 1

    def _check_is_back(self, one, pages):
        """A mended site is whole again after as long as its trouble lasted, from an hour up to its TTL."""
        if one.site.trouble or one.troubled_at is None:
            return
        gap = min(max(one.mended_at - one.troubled_at, HOUR), TTL)
        if self.calendar.now() - one.mended_at >= gap:
            missing = (one.owed & one.site.served()) - one.held
            assert not missing, f"{one.name} is mended, and {sorted(missing)} did not come back"
            one.troubled_at = None
            self.tally["recoveries"] += 1

    def _check_replica(self):
        for row in self.corpus.changes(self.cursor):
            self.replica.pop(row.id, None)
            if row.op == "upsert":
                self.replica[row.id] = timeless(row)
        self.cursor = self.corpus.cursor()
        assert self.replica == {chunk.id: timeless(chunk) for chunk in self.corpus.chunks()}, (
            "the feed lost track"
        )

    async def _check_equals_fresh_crawl(self, one):
        """The corpus equals a fresh crawl after a refresh a TTL from the last change, and one a day later."""
        if one.site.trouble or one.well_rounds is None:
            return
        now = self.calendar.now()
        if not any(now - earlier >= DAY for earlier in one.well_rounds):
            one.well_rounds += [now] if now - one.changed_at >= TTL else []
            return
        fresh = await self._crawl(self.folder / "fresh.db", one)
        ours, theirs = (_content(corpus, one.name) for corpus in (self.corpus, fresh))
        fresh.db.unlink()
        assert ours == theirs, f"{one.name} differs from a fresh crawl in {_brief(ours ^ theirs)}"
        one.well_rounds = None
        self.tally["comparisons with a fresh crawl"] += 1


def _content(corpus, source):
    """Each page and each passage, with its citation. A page's two forms differ in a last line feed."""
    pages = {
        (p.url, *p.aliases, p.title, p.markdown.strip(), p.stale or "") for p in corpus.pages(source=source)
    }
    return pages | {(c.url, c.anchor or "", c.section, c.id) for c in corpus.chunks(source=source)}


def _brief(rows):
    return [tuple(value[:50] for value in row) for row in sorted(rows)[:4]]
