"""One source as seen from one country, for the length of a run."""

import base64
import hashlib
import sqlite3
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec

from crawler import clock, urls
from crawler.engine.twins import TwinHabit, is_markdown_address, page_addresses
from crawler.engine.workers.jobs import EXTRACTOR_VERSION, Extraction
from crawler.fetch.door import RequestProfile
from crawler.fetch.proxies.lists import read_proxy_file
from crawler.fetch.proxies.proxy import parse_proxy
from crawler.fetch.robots import product_token
from crawler.models import Chunking, Route
from crawler.reasons import Reason
from crawler.scope import Scope
from crawler.scope.traps import Traps
from crawler.settings.fields import Effect, Settings, affecting
from crawler.store import sources
from crawler.store.frontier import UrlRow
from crawler.store.takedowns import Bans

_BARREN_SCOUTS = 3


@dataclass(frozen=True)
class Source:
    id: int
    name: str
    seed: str
    settings: Settings
    changed: frozenset[str] = field(default=frozenset())  # settings that differ from the last run's


def profile_for(seed: str, settings: Settings, country: str) -> RequestProfile:
    contact = f" (+{settings.contact})" if settings.contact else ""
    headers = {"User-Agent": settings.user_agent + contact}
    if settings.accept_language:
        headers["Accept-Language"] = settings.accept_language
    proxies = [parse_proxy(line) for proxy in settings.proxy for line in proxy.splitlines() if line.strip()]
    if settings.proxy_file:
        proxies += read_proxy_file(settings.proxy_file)
    route = Route(tuple(proxies), country, settings.rotate, settings.ca_file or None)
    obeys, trusted = not settings.ignore_page_signals, frozenset({urls.origin(seed)})
    return RequestProfile(
        headers, route, settings.rate, settings.timeout, obeys, _credentials(settings), trusted
    )


def _credentials(settings: Settings) -> dict[str, str]:
    credentials = dict(settings.headers)
    if settings.basic_auth:
        credentials["Authorization"] = "Basic " + base64.b64encode(settings.basic_auth.encode()).decode()
    if settings.cookies:
        credentials["Cookie"] = "; ".join(f"{name}={value}" for name, value in settings.cookies)
    return credentials


def extraction_for(settings: Settings, chunking: Chunking) -> Extraction:
    agent, obeys = product_token(settings.user_agent), not settings.ignore_page_signals
    return Extraction(
        chunking, agent, settings.content_selector, settings.remove_selectors, settings.redact, obeys
    )


class Lane:
    def __init__(self, source: Source, stored: sources.StoredLane, chunking: Chunking, bans: Bans) -> None:
        self.id, self.source, self.settings, self.bans = stored.id, source, source.settings, bans
        self.country, self.refreshing = stored.country, stored.refreshing
        learnt = stored.scope or {}
        self.scope = Scope(self.settings, source.seed, **learnt.get("scope", {}))
        self.twins = TwinHabit(**learnt.get("twins", {}))
        self.rules: dict[str, int] = learnt.get("rules", {})  # the robots.txt that each origin's pages obey
        self.profile = profile_for(source.seed, self.settings, stored.country)
        self.recipe = extraction_for(self.settings, chunking)
        self.recipe_tag = self._recipe_tag()
        self.traps = Traps()
        self.seen_links: set[str] = set()  # spares the store the navigation that every page repeats
        self.html_folders: set[str] | None = None  # folders whose navigation is read, once Markdown turns up
        self.stored = 0
        self.new_pages_open = 0
        self.listings_open = 0
        self.begin_pass()

    def begin_pass(self) -> None:
        self.started, self.probed, self.visits, self.barren_scouts = clock.now(), False, 0, 0
        self.rules_checked: set[str] = set()

    def _recipe_tag(self) -> str:
        values = {name: getattr(self.settings, name) for name in affecting(Effect.EXTRACTION)}
        values["user_agent"] = self.recipe.agent  # a new version number of the same product changes no page
        parts = sorted(values.items())
        return hashlib.blake2s(repr((EXTRACTOR_VERSION, parts)).encode(), digest_size=4).hexdigest()

    def save(self, db: sqlite3.Connection) -> None:
        learnt = {"scope": self.scope.state(), "twins": asdict(self.twins), "rules": self.rules}
        sources.save_scope(db, self.id, learnt | self.scope.choice.left_out())

    def ttl(self, url: str) -> float:
        overrides = (ttl for glob, ttl in self.settings.ttl_overrides if urls.matches(url, glob))
        return next(overrides, self.settings.ttl)

    @property
    def wants_markdown(self) -> bool:
        """Selectors and a browser work on HTML."""
        s = self.settings
        return (
            s.prefer_markdown and s.render != "always" and not s.content_selector and not s.remove_selectors
        )

    @property
    def is_full(self) -> bool:
        # The second bound ends a source whose endless URLs never yield a page.
        limit = self.settings.max_pages
        return self.stored + self.new_pages_open >= limit or self.visits > 4 * limit + 1_000

    def skip_reason(self, job: UrlRow) -> Reason | None:
        """Why a queued URL is not to be fetched after all, now that more is known."""
        if job.kind == "listing":
            return None
        if self.bans.cover(job.url):
            return Reason.FORGOTTEN
        if job.is_seed:
            return None
        if job.kind == "scout":
            return Reason.TWIN if self.barren_scouts >= _BARREN_SCOUTS and not job.listed else None
        if is_markdown_address(job.url) and self.scope.excludes(page_addresses(job.url)[0]):
            return Reason.EXCLUDED
        # A page that has left its listing is checked, not dropped.
        if reason := self.scope.skip_reason(job.url, job.listed or job.has_copy):
            return reason
        if job.url.lower().endswith(".pdf") and not find_spec("pypdfium2"):
            return Reason.NEEDS_PDF
        vouched_for = job.listed or job.has_copy or self.scope.includes(job.url)
        return Reason.TRAP if not vouched_for and self.traps.cuts(job.url, job.found_on) else None
