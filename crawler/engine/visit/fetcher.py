"""What all visits share: the door, the workers, the browser and recent answers."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from crawler import urls
from crawler.engine.lane import Lane
from crawler.engine.outcome import Outcome
from crawler.fetch.door import Door
from crawler.models import Failure, Response
from crawler.store.frontier import UrlRow

if TYPE_CHECKING:
    from crawler.fetch.browser.browser import Browser

Shortcut = Callable[[Lane, UrlRow], Outcome | None]
"""Gives the outcome of an allowed URL that need not be requested."""

_RECENT_BYTES = 24 * 1024 * 1024


class Fetcher:
    def __init__(self, door: Door, executor: Executor, shortcut: Shortcut = lambda lane, job: None) -> None:
        self.door, self.executor, self.shortcut = door, executor, shortcut
        self.shared_hosts: set[str] = set()
        self._browsers: dict[str, Browser | None] = {}
        self._recent: OrderedDict[Hashable, asyncio.Future[Response | None]] = OrderedDict()
        self._recent_bytes = 0

    def browser(self, executable: str) -> "Browser | None":
        if executable not in self._browsers:
            from crawler.fetch.browser.browser import Browser

            self._browsers[executable] = Browser(executable) if Browser.available(executable) else None
        return self._browsers[executable]

    async def close(self) -> None:
        for browser in filter(None, self._browsers.values()):
            await browser.close()

    async def get(self, url: str, lane: Lane, headers: Mapping[str, str]) -> Response | Failure:
        """Sources that overlap, and the routes of one shell, share an answer instead of asking twice."""
        profile = lane.profile
        if urls.host(url) not in self.shared_hosts:
            return await self.door.get(url, profile, headers)
        terms = (
            *headers.items(),
            *profile.headers.items(),
            *profile.credentials.items(),
            profile.obeys_signals,
        )
        key = (url.partition("#")[0], profile.route, profile.trusted_origins, terms)
        if (earlier := self._recent.get(key)) and (response := await asyncio.shield(earlier)):
            return response
        answer = self._recent[key] = asyncio.get_running_loop().create_future()
        kept = None
        try:
            reply = await self.door.get(url, profile, headers)
            # Only an answer that a retry could not improve is shared.
            if isinstance(reply, Response) and reply.status in (200, 301, 304, 308, 404):
                kept = reply
            return reply
        finally:
            answer.set_result(kept)
            self._trim(kept)

    def forget(self, response: Response) -> None:
        for key, answer in list(self._recent.items()):
            if answer.done() and answer.result() is response:
                del self._recent[key]
                self._recent_bytes -= _weight(response)

    def forget_answers(self) -> None:
        self._recent.clear()
        self._recent_bytes = 0

    def _trim(self, added: Response | None) -> None:
        self._recent_bytes += _weight(added)
        while (
            self._recent_bytes > _RECENT_BYTES and self._recent and next(iter(self._recent.values())).done()
        ):
            self._recent_bytes -= _weight(self._recent.popitem(last=False)[1].result())


def _weight(response: Response | None) -> int:
    return len(response.body) + 2_000 if response else 0
