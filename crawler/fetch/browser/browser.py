"""Render pages that scripts build. The browser has no network: every request is answered through `fetch`."""

import asyncio
import importlib.util
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from crawler.fetch.browser.assets import Assets, Fetch, inflated
from crawler.fetch.browser.chromium import (
    CLOSE_SECONDS,
    START_SECONDS,
    Chromium,
    find_chromium,
    sandbox_problem,
)
from crawler.fetch.transport.deadline import Deadline
from crawler.models import Failure, Redirect, Response
from crawler.reasons import Reason

if TYPE_CHECKING:
    from crawler.fetch.browser.tab import Tab

_TABS = 4
_TABS_PER_SITE = 2  # so that a host that makes us wait cannot hold them all
_PAGES_PER_TAB = 50


class _BrowserDied(Exception):
    """Chromium went away while a page was open, perhaps through another page's fault."""


class Browser:
    """A few Chromium tabs that a whole run shares. It serves one run only, as it keeps sites' answers."""

    def __init__(self, executable: str = "") -> None:
        self._executable = executable
        self._chromium: Chromium | None = None
        self._assets = Assets()
        self._permits = asyncio.Semaphore(_TABS)
        self._site_permits: dict[Hashable, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, _TABS_PER_SITE)
        )
        self._idle: list[Tab] = []
        self._busy = 0

    @staticmethod
    def available(executable: str = "") -> bool:
        """Whether Playwright is installed and a Chromium can be found. Neither is started."""
        return importlib.util.find_spec("playwright") is not None and find_chromium(executable) is not None

    async def close(self) -> None:
        self._idle.clear()
        if self._chromium:
            await self._chromium.stop()

    async def render(
        self, url: str, shell: Response, fetch: Fetch, *, site: Hashable, user_agent: str, timeout: float
    ) -> Response | Redirect | Failure:
        """The DOM that `shell`, the HTML already fetched for `url`, turns into."""
        document = inflated(shell)
        if isinstance(document, Failure):
            return document
        if self._chromium is None:
            if not self.available(self._executable):
                return Failure(Reason.NEEDS_BROWSER)
            self._chromium = Chromium(find_chromium(self._executable) or "")
        async with self._site_permits[site], self._permits:
            self._busy += 1
            try:
                for _ in range(2):
                    with suppress(_BrowserDied):
                        return await self._render(url, document, fetch, site, user_agent, timeout)
                return Failure(Reason.RENDER_FAILED, "the browser crashed")
            finally:
                self._busy -= 1

    async def _render(
        self, url: str, document: Response, fetch: Fetch, site: Hashable, user_agent: str, timeout: float
    ) -> Response | Redirect | Failure:
        from playwright.async_api import Error

        from crawler.fetch.browser.traffic import Traffic

        try:
            tab = await self._take(url, site, user_agent)
        except (Error, OSError) as error:
            cause = sandbox_problem(error) or _summary(error)
            return Failure(Reason.RENDER_FAILED, f"Chromium did not start: {cause}")
        deadline = Deadline(timeout)
        traffic = Traffic(document, partial(self._assets.get, site, fetch=fetch), deadline)
        is_sound = False
        try:
            outcome = await tab.show(url, traffic, deadline)
            is_sound = isinstance(outcome, Response)
            return outcome
        except (Error, TimeoutError) as error:
            if not tab.browser.is_connected():
                raise _BrowserDied from error
            return Failure(Reason.RENDER_FAILED, _summary(error))
        finally:
            await (self._put_back(tab) if is_sound else self._discard(tab))

    async def _take(self, url: str, site: Hashable, user_agent: str) -> "Tab":
        from crawler.fetch.browser.tab import Tab

        assert self._chromium is not None
        self._idle = [tab for tab in self._idle if tab.browser.is_connected()]
        # Opening a tab costs more than several pages, and changing its site costs a new process.
        for tab in sorted(self._idle, key=lambda tab: tab.last_site != site):
            if tab.claim(url, site, user_agent):
                self._idle.remove(tab)
                return tab
        while self._idle and len(self._idle) + self._busy > _TABS:
            await self._discard(self._idle.pop(0))
        browser = await self._chromium.running()
        try:
            tab = await asyncio.wait_for(Tab.open(browser, user_agent), START_SECONDS)
        except TimeoutError:
            await self._chromium.stop()
            raise
        tab.claim(url, site, user_agent)
        return tab

    async def _put_back(self, tab: "Tab") -> None:
        from playwright.async_api import Error

        with suppress(Error, TimeoutError):
            if tab.pages_shown < _PAGES_PER_TAB:
                await asyncio.wait_for(tab.clear(), CLOSE_SECONDS)
                self._idle.append(tab)
                return
        await self._discard(tab)

    async def _discard(self, tab: "Tab") -> None:
        from playwright.async_api import Error

        try:
            with suppress(Error):
                await asyncio.wait_for(tab.close(), CLOSE_SECONDS)
        except TimeoutError:
            await self.close()  # a browser that cannot close a tab is hung, and the next page starts another


def _summary(error: Exception) -> str:
    return "it did not finish in time" if isinstance(error, TimeoutError) else str(error).partition("\n")[0]
