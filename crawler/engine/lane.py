"""One source as seen from one country: its settings, and what its crawls have learnt."""

import base64
import hashlib
import sqlite3
from dataclasses import dataclass, field, replace
from importlib.util import find_spec

from crawler import clock, urls
from crawler.engine.citing import Citing
from crawler.engine.twin_addresses import TwinHabit, is_markdown_address, page_addresses
from crawler.engine.workers.jobs import EXTRACTOR_VERSION, Extraction
from crawler.fetch.door import RequestProfile
from crawler.fetch.folder import Folder
from crawler.fetch.proxies.lists import read_proxy_file
from crawler.fetch.proxies.proxy import parse_proxy
from crawler.fetch.robots import product_token
from crawler.models import Chunking, Route
from crawler.reasons import Reason
from crawler.scope import Scope
from crawler.scope.folder import FolderScope
from crawler.scope.tokens import Tokens
from crawler.scope.traps import Traps
from crawler.settings.fields import LOGIN_SETTINGS, Effect, Settings, affecting
from crawler.store import sources
from crawler.store.rows import Kind, UrlRow
from crawler.store.sources import Learnt
from crawler.store.takedowns import Bans
from crawler.store.url_table import UrlTable


@dataclass(frozen=True)
class Source:
    """A seed with the settings that hold for it in this run."""

    id: int
    name: str
    seed: str
    settings: Settings
    changed: frozenset[str] = field(default=frozenset())  # settings that differ from the last run's


def profile_for(seed: str, settings: Settings, country: str) -> RequestProfile:
    """The terms on which a source's requests are sent."""
    contact = f" (+{settings.contact})" if settings.contact else ""
    headers = {"User-Agent": settings.user_agent + contact}
    if settings.accept_language:
        headers["Accept-Language"] = settings.accept_language
    proxies = [parse_proxy(line) for proxy in settings.proxy for line in proxy.splitlines() if line.strip()]
    if settings.proxy_file:
        proxies += read_proxy_file(settings.proxy_file)
    return RequestProfile(
        headers=headers,
        route=Route(tuple(proxies), country, settings.rotate, settings.ca_file or None),
        rate=settings.rate,
        timeout=settings.timeout,
        obeys_signals=not settings.ignore_page_signals,
        credentials=_credentials(settings),
        trusted_origins=frozenset({urls.origin(seed)}),
    )


def _credentials(settings: Settings) -> dict[str, str]:
    credentials = dict(settings.headers)
    if settings.basic_auth:
        credentials["Authorization"] = "Basic " + base64.b64encode(settings.basic_auth.encode()).decode()
    if settings.cookies:
        credentials["Cookie"] = "; ".join(f"{name}={value}" for name, value in settings.cookies)
    return credentials


def extraction_for(settings: Settings, chunking: Chunking) -> Extraction:
    """How a worker reads a source's pages."""
    has_login = any(getattr(settings, name) for name in LOGIN_SETTINGS)
    return Extraction(
        chunking=chunking,
        agent=product_token(settings.user_agent),
        content_selector=settings.content_selector,
        remove_selectors=settings.remove_selectors,
        redact=settings.redact,
        obeys_signals=not settings.ignore_page_signals,
        keeps_bodies=settings.keep_bodies and not settings.redact and not has_login,
    )


def wants_markdown(settings: Settings) -> bool:
    """Whether a source takes twins at all. Selectors and a browser work on HTML."""
    works_on_html = settings.render == "always" or settings.content_selector or settings.remove_selectors
    return settings.prefer_markdown and not works_on_html


def extraction_tag(settings: Settings) -> str:
    """A short name for the extractor and settings. Validators vouch for a copy only under the same tag."""
    values = {name: getattr(settings, name) for name in affecting(Effect.EXTRACTION)}
    values["user_agent"] = product_token(settings.user_agent)  # a new version number changes no page
    made_by = (EXTRACTOR_VERSION, sorted(values.items()))
    return hashlib.blake2s(repr(made_by).encode(), digest_size=4).hexdigest()


class LocalFolder:
    """A source that is a folder: its files, which of them are wanted, and where they are cited."""

    def __init__(self, source: Source, bans: Bans) -> None:
        self.disk = Folder(source.seed)
        self.scope = FolderScope(source.settings, source.seed)
        self.citing = Citing(source.seed, source.settings.cite_as)
        self._bans = bans

    def skip_reason(self, file: str, address: str) -> Reason | None:
        """Why a file that is cited at `address` is not to be read."""
        if self._bans.cover(address) or self._bans.cover(self.citing.seed + file):
            return Reason.FORGOTTEN
        reason = self.scope.skip_reason(file, address)
        # A folder is listed only if the walk could not enter it, and its visit says why.
        return None if reason is Reason.ASSET and self.disk.is_folder(file) else reason


class Lane:
    """One source from one country, for the length of a run.

    Only `plan` and `record` change it. What it learns is saved in the transaction that taught it.
    """

    def __init__(self, source: Source, stored: sources.StoredLane, chunking: Chunking, bans: Bans) -> None:
        self.id, self.source, self.settings, self.bans = stored.id, source, source.settings, bans
        self.country, self.refreshing = stored.country, stored.refreshing
        self.profile = profile_for(source.seed, self.settings, stored.country)
        self.folder = LocalFolder(source, bans) if urls.is_file(source.seed) else None
        citing = self.folder.citing if self.folder else None
        self.extraction = replace(extraction_for(self.settings, chunking), citing=citing)
        self.extraction_tag = extraction_tag(self.settings)
        self.traps = Traps()
        self.stored = 0  # pages with a copy, but for those that a move of the seed has superseded
        self.rereads_robots = False
        self.rests_set_aside_hosts = False  # they are not even probed before their time
        self.restore(stored.learnt)
        self.begin_pass()

    def restore(self, learnt: Learnt) -> None:
        """Take up what the store says was learnt, and nothing since."""
        self.scope = Scope(self.settings, self.source.seed, **learnt.scope)
        self.twins = TwinHabit(**learnt.twins)
        self.rules = dict(learnt.rules)
        self.tokens = Tokens(set(learnt.token_parameters))
        self.is_rescoped = learnt.rescoped
        self.seen_links: set[str] = set()  # spares the store the navigation that every page repeats
        self._saved = ""
        self._forget_pass()

    def begin_pass(self) -> None:
        """Start a crawl or one round of a refresh."""
        self.started = clock.now()
        self._forget_pass()

    def _forget_pass(self) -> None:
        self.has_sought_listings = False
        self.rules_checked: set[str] = set()  # origins
        self.recovered_from: set[Reason | None] = set()

    def save(self, db: sqlite3.Connection) -> None:
        """Write what was learnt, if it has changed."""
        learnt = Learnt(
            scope=self.scope.state(),
            twins=vars(self.twins),
            rules=self.rules,
            token_parameters=sorted(self.tokens.parameters),
            rescoped=self.is_rescoped,
        )
        if (state := learnt.to_json()) != self._saved:
            self._saved = state
            languages, versions = self.scope.choice.left_out()
            sources.save_learnt(
                db, self.id, replace(learnt, other_languages=languages, other_versions=versions)
            )

    def count_stored(self, table: UrlTable) -> None:
        copies = table.count_copies(self.id)
        self.stored = sum(copies.values()) - copies.get(Reason.SUPERSEDED, 0)

    def has_visited(self, row: UrlRow) -> bool:
        """Whether a row's last visit was in this pass."""
        return row.visited_at is not None and self.started <= row.visited_at <= clock.now()

    def ttl(self, url: str) -> float:
        overrides = (ttl for glob, ttl in self.settings.ttl_overrides if urls.matches(url, glob))
        return next(overrides, self.settings.ttl)

    def unwanted_reason(self, row: UrlRow) -> Reason | None:
        """Why a stored page no longer belongs to the source."""
        if self.folder:
            return self.folder.scope.skip_reason(row.file, row.url)
        return self.scope.skip_reason(row.url, listed=True)

    def skip_reason(self, row: UrlRow) -> Reason | None:
        """Why a queued URL is not to be fetched after all, now that more is known."""
        if self.folder:
            return self.folder.skip_reason(row.file, row.url)
        if row.kind is Kind.LISTING:
            return None
        if self.bans.cover(row.url):
            return Reason.FORGOTTEN
        if row.is_seed:
            return None
        if is_markdown_address(row.url) and self.scope.excludes(page_addresses(row.url)[0]):
            return Reason.EXCLUDED
        # A page that has left its listing is checked, not dropped.
        is_vouched_for = row.listed or row.has_copy
        if reason := self.scope.skip_reason(row.url, is_vouched_for, among_pages=True):
            return reason
        if row.url.lower().endswith(".pdf") and not find_spec("pypdfium2"):
            return Reason.NEEDS_PDF
        if is_vouched_for or self.scope.includes(row.url):
            return None
        return Reason.TRAP if self.traps.cuts(row.url, row.found_on) else None
