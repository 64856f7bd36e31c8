"""Single pages on request, with no database, through the same door as a crawl."""

import time
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Literal, Self

from crawler import limits, urls
from crawler.engine.lane import Lane, Source
from crawler.engine.pool import WorkerPool
from crawler.engine.roster import checked_settings, with_proxy_variable
from crawler.engine.visit import Visit
from crawler.engine.workshop import Workshop
from crawler.fetch.door import Door
from crawler.fetch.network import Network
from crawler.inflate import decoded_body
from crawler.models import Chunking, Document, Failure, Refusal, Response
from crawler.options import build_chunking, check_options
from crawler.reasons import Reason
from crawler.seeds import parse_seed
from crawler.store.frontier import Job, Priority
from crawler.store.sources import StoredLane
from crawler.store.takedowns import Bans


@dataclass(frozen=True)
class Scraped:
    url: str  # the address that the page declares if that is on its own site, else where redirects ended
    document: Document
    fetched_at: float
    body: bytes = field(repr=False)  # as it was served


class Scraper:
    """An async context manager. Its pace and robots.txt cache hold across calls.

    A private address is refused unless its host is in `allowed_hosts`.
    """

    def __init__(self, allowed_hosts: Iterable[str] = (), **settings: object) -> None:
        self._options = with_proxy_variable({"options": check_options(settings)})["options"]
        self._allowed = [*allowed_hosts, *self._options.get("allow_hosts", ())]
        self._chunking = build_chunking(self._options, Chunking())
        self._resources = AsyncExitStack()
        self._calls = 0

    async def __aenter__(self) -> Self:
        network = await self._resources.enter_async_context(Network(self._allowed))
        self._workshop = Workshop(Door(network), self._resources.enter_context(WorkerPool()))
        self._resources.push_async_callback(self._workshop.close)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._resources.aclose()

    async def scrape(self, url: str, render: Literal["auto", "always", "never"] | None = None) -> Scraped:
        """Raises Refusal, with the reason, for a page that a crawl would not store."""
        seed = parse_seed(url)
        settings = checked_settings(
            seed.url, {**self._options, **seed.own, **check_options({"render": render})}
        )
        # The browser caches scripts and data for a lane, so each call gets a lane of its own.
        self._calls += 1
        stored = StoredLane(self._calls, 0, next(iter(settings.country), ""), None, False, False)
        lane, url = Lane(Source(0, seed.name, seed.url, settings), stored, self._chunking, Bans()), seed.url
        for _ in range(limits.REDIRECTS + 1):
            job = Job(0, lane.id, url, "page", "link", None, 0, Priority.LINKED)
            replies: list[Response] = []
            result = (await Visit(self._workshop, lane, job, replies.append).outcome()).result
            if isinstance(result, Document):
                declared = result.page.canonical
                trusted = declared and urls.site(declared) == urls.site(url) and urls.path(declared) != "/"
                body = decoded_body(replies[-1], limits.PDF_BYTES)
                return Scraped(declared if declared and trusted else url, result, time.time(), body)
            assert isinstance(result, Failure)
            if result.reason is not Reason.REDIRECT:
                raise Refusal(result.reason, result.detail)
            url = result.detail
        raise Refusal(Reason.BAD_REDIRECT)
