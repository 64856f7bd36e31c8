"""Single pages on request, through the same door as a crawl. Nothing is stored."""

import asyncio
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, Protocol, Self

from crawler import clock, limits, urls
from crawler.engine.lane import Source, extraction_for, profile_for
from crawler.engine.plan.sources import checked_settings
from crawler.engine.visit.fetcher import Fetcher
from crawler.engine.visit.orders import Orders
from crawler.engine.visit.visit import visit
from crawler.engine.workers.jobs import Expected
from crawler.engine.workers.pool import WorkerPool
from crawler.fetch.door import Door, Memory
from crawler.fetch.transport.network import Network
from crawler.inflate import decoded_body
from crawler.models import Chunking, Document, Failure, Redirect, Refusal, Response
from crawler.reasons import Reason
from crawler.seeds import parse_seed
from crawler.settings.layers import build_chunking, check_options, with_proxy_variable

Render = Literal["auto", "always", "never"] | None


class KnownSites(Memory, Protocol):
    """What a corpus says about the sites that a scraper is asked for."""

    def source_of(self, url: str) -> Source | None:
        """The source whose settings hold for a URL. It may block, and may raise Refusal."""


@dataclass(frozen=True)
class Scraped:
    """One page, as a crawl would store it."""

    url: str  # the address that the page declares if that is on its own site, else where redirects ended
    document: Document
    fetched_at: float
    body: bytes = field(repr=False)  # as it was served


class Scraper:
    """Fetches single pages, as an async context manager. Its pace and robots.txt cache hold across calls.

    A private address is refused unless its host is in `allowed_hosts` or is a known source's.
    """

    def __init__(
        self, allowed_hosts: Iterable[str] = (), known: KnownSites | None = None, **settings: object
    ) -> None:
        self._options = with_proxy_variable({"options": check_options(settings)})["options"]
        self._allowed = [*allowed_hosts, *self._options.get("allow_hosts", ())]
        self._chunking = build_chunking(self._options, Chunking())
        self._known = known
        self._resources = AsyncExitStack()
        self._visits = count(1)

    async def __aenter__(self) -> Self:
        self._network = await self._resources.enter_async_context(Network(self._allowed))
        door = Door(self._network, self._known)
        self._fetcher = Fetcher(door, self._resources.enter_context(WorkerPool()))
        self._resources.push_async_callback(self._fetcher.close)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._resources.aclose()

    async def scrape(self, url: str, render: Render = None, source: Source | None = None) -> Scraped:
        """Fetch a page, with the settings of `source` if one is given.

        Raises Refusal, with the reason, for a page that a crawl would not store.
        """
        seed = parse_seed(url)
        if source:
            self._allow_hosts_of(source)
        else:
            source = Source(0, seed.name, seed.url, checked_settings(seed.url, {**self._options, **seed.own}))
        url = seed.url
        for _ in range(limits.REDIRECTS + 1):
            orders = self._orders(url, await self._known_source(url) or source, render)
            replies: list[Response] = []
            match (await visit(self._fetcher, orders, replies.append)).result:
                case Document() as document:
                    body = decoded_body(replies[0], limits.PDF_BYTES)
                    return Scraped(_cited(url, document.page.canonical), document, clock.now(), body)
                case Redirect(target):
                    url = target
                case Failure(reason, detail):
                    raise Refusal(reason, detail)
        raise Refusal(Reason.BAD_REDIRECT)

    async def _known_source(self, url: str) -> Source | None:
        source = await asyncio.to_thread(self._known.source_of, url) if self._known else None
        if source:
            self._allow_hosts_of(source)
        return source

    def _allow_hosts_of(self, source: Source) -> None:
        self._network.allow([urls.host(source.seed), *source.settings.allow_hosts])

    def _orders(self, url: str, source: Source, render: Render) -> Orders:
        settings = replace(source.settings, render=render or source.settings.render)
        profile = profile_for(source.seed, settings, next(iter(settings.country), ""))
        extraction = replace(extraction_for(settings, self._chunking), keeps_bodies=False)
        # The browser caches scripts and data for a site, so each visit is a site of its own.
        return Orders(url, Expected.PAGE, profile, extraction, settings, site=next(self._visits))


def _cited(url: str, declared: str | None) -> str:
    """Many sites name their home page as every page's canonical address."""
    return (
        declared if declared and urls.site(declared) == urls.site(url) and urls.path(declared) != "/" else url
    )
