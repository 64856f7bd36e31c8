"""What all visits share: the door, the workers, the browser and recent answers."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from crawler import urls
from crawler.fetch.door import Door, RequestProfile
from crawler.models import Failure, Response

if TYPE_CHECKING:
    from crawler.fetch.browser.browser import Browser

_RECENT_BYTES = 24 * 1024 * 1024
_HEADER_BYTES = 2_000
_SHARED_STATUSES = (200, 301, 304, 308, 404)  # a retry could not improve these


class Fetcher:
    """The way to the web for a run's visits.

    On `shared_hosts`, sources that overlap and the routes of one shell ask once and share the answer.
    """

    def __init__(self, door: Door, executor: Executor) -> None:
        self.door, self.executor = door, executor
        self.shared_hosts: set[str] = set()
        self._browsers: dict[str, Browser | None] = {}
        self._recent: OrderedDict[Hashable, asyncio.Future[Response | None]] = OrderedDict()
        self._recent_bytes = 0

    def browser(self, executable: str) -> "Browser | None":
        """The browser, or None where it is not installed."""
        if executable not in self._browsers:
            from crawler.fetch.browser.browser import Browser

            self._browsers[executable] = Browser(executable) if Browser.available(executable) else None
        return self._browsers[executable]

    async def close(self) -> None:
        for browser in filter(None, self._browsers.values()):
            await browser.close()

    async def get(self, url: str, profile: RequestProfile, headers: Mapping[str, str]) -> Response | Failure:
        """Send one request through the door, unless the same one was just answered."""
        if urls.host(url) not in self.shared_hosts:
            return await self.door.get(url, profile, headers)
        sent = (*headers.items(), *profile.headers.items(), *profile.credentials.items())
        key = (url.partition("#")[0], sent, profile.route, profile.trusted_origins, profile.obeys_signals)
        if (earlier := self._recent.get(key)) and (response := await asyncio.shield(earlier)):
            return response
        answer = self._recent[key] = asyncio.get_running_loop().create_future()
        kept = None
        try:
            reply = await self.door.get(url, profile, headers)
            if isinstance(reply, Response) and reply.status in _SHARED_STATUSES:
                kept = reply
            return reply
        finally:
            answer.set_result(kept)
            self._trim(kept)

    def forget(self, response: Response) -> None:
        """Share a response no longer, because it proved to be damaged."""
        for key, answer in list(self._recent.items()):
            if answer.done() and answer.result() is response:
                del self._recent[key]
                self._recent_bytes -= _weight(response)

    def forget_answers(self) -> None:
        self._recent.clear()
        self._recent_bytes = 0

    def _trim(self, added: Response | None) -> None:
        self._recent_bytes += _weight(added)
        while self._recent_bytes > _RECENT_BYTES and self._recent:
            key, oldest = next(iter(self._recent.items()))
            if not oldest.done():
                return
            del self._recent[key]
            self._recent_bytes -= _weight(oldest.result())


def _weight(response: Response | None) -> int:
    return len(response.body) + _HEADER_BYTES if response else 0
