"""One tab, with cookies and storage of its own, which shows one page at a time."""

import asyncio
from collections.abc import Hashable
from importlib import resources
from typing import NamedTuple

from playwright.async_api import Browser, BrowserContext, Error, Page, Route

from crawler import limits, urls
from crawler.fetch.browser.traffic import Traffic
from crawler.fetch.transport.deadline import Deadline
from crawler.models import Failure, Redirect, Response
from crawler.reasons import Reason

_GLANCE_MS = 40
_SLOW_GLANCE_MS = 200
_BUSY_SECONDS = 3.5  # how long unchanged text is doubted while the page has timers running
_BLANK_SECONDS = 6.0  # how long a page that asks for nothing may show nothing
_RESTLESS_SECONDS = 6.0  # how long text may keep changing with no request to explain it
_KEPT_HEADERS = ("x-robots-tag", "content-signal", "content-language", "link")


class _Glance(NamedTuple):
    text_length: int
    is_blank: bool
    is_busy: bool
    is_loaded: bool


class Tab:
    """A browser context with one page, which is used again for one page after another."""

    def __init__(self, user_agent: str, browser: Browser, context: BrowserContext, page: Page) -> None:
        self._user_agent = user_agent
        self._owners: dict[str, Hashable] = {}
        self.last_site: Hashable = None
        self.browser = browser
        self.pages_shown = 0
        self._context = context
        self._page = page
        self._traffic: Traffic | None = None

    @classmethod
    async def open(cls, browser: Browser, user_agent: str) -> "Tab":
        context = await browser.new_context(
            user_agent=user_agent, service_workers="block", accept_downloads=False, reduced_motion="reduce"
        )
        context.set_default_timeout(0)
        await context.add_init_script(resources.files(__package__).joinpath("page.js").read_text("utf-8"))
        tab = cls(user_agent, browser, context, await context.new_page())
        await context.route("**", tab._route)
        return tab

    def claim(self, url: str, site: Hashable, user_agent: str) -> bool:
        """Take the tab, unless it holds what the domain's scripts stored for another source or country."""
        domain = urls.registered_domain(urls.host(url))
        if user_agent != self._user_agent or self._owners.get(domain, site) != site:
            return False
        self._owners[domain] = site
        self.last_site = site
        return True

    async def close(self) -> None:
        await self._context.close()

    async def clear(self) -> None:
        """End the page's scripts. This also makes the next `#/route` load afresh, with nothing left over."""
        for popup in self._context.pages[1:]:
            await popup.close()
        await self._page.goto("about:blank", wait_until="commit")

    async def show(self, url: str, traffic: Traffic, deadline: Deadline) -> Response | Redirect | Failure:
        """Raises TimeoutError at the deadline, and Playwright's Error when the page or browser crashes."""
        self.pages_shown += 1
        self._traffic = traffic
        reading = asyncio.ensure_future(self._load_and_read(url, traffic, deadline))
        try:
            async with deadline:
                await asyncio.wait((reading, traffic.verdict), return_when=asyncio.FIRST_COMPLETED)
            return traffic.verdict.result() if traffic.verdict.done() else reading.result()
        finally:
            self._traffic = None
            traffic.stop()
            if not reading.cancel():
                reading.exception()  # the verdict has the last word, and asyncio would log this as unseen

    async def _route(self, route: Route) -> None:
        if self._traffic:
            self._traffic.accept(route, self._page)

    async def _load_and_read(
        self, url: str, traffic: Traffic, deadline: Deadline
    ) -> Response | Redirect | Failure:
        await self._page.goto(url, wait_until="commit")
        while True:
            try:
                glance = await self._settle(traffic, deadline)
                return traffic.refusal if glance.is_blank and traffic.refusal else await self._read(traffic)
            except Error as error:
                if "context was destroyed" not in error.message:  # a script has loaded another page
                    raise

    async def _settle(self, traffic: Traffic, deadline: Deadline) -> _Glance:
        """Wait until nothing is on its way and the text has stopped changing."""
        last = None
        answered = -1
        patience = deadline.left / 2
        while True:
            await traffic.drain()
            if traffic.answered != answered:
                answered, last, last_answer = traffic.answered, None, deadline.left
            is_slow = last_answer - deadline.left > 0.5
            glance = await self._glance(_SLOW_GLANCE_MS if is_slow else _GLANCE_MS)
            if traffic.is_pending or traffic.answered != answered or not glance.is_loaded:
                continue
            if last is None or glance.text_length != last.text_length:
                last_change = deadline.left
            elif last_change - deadline.left >= min(patience, _doubt(glance)):
                return glance
            if not glance.is_blank and last_answer - deadline.left >= min(patience, _RESTLESS_SECONDS):
                return glance
            last = glance

    async def _glance(self, after_ms: int) -> _Glance:
        return _Glance(*await self._page.evaluate(f"__politeCrawler.measure({after_ms})"))

    async def _read(self, traffic: Traffic) -> Response | Failure:
        location, markup = await self._page.evaluate(f"__politeCrawler.read({limits.PAGE_BYTES})")
        body = str(markup).encode(errors="replace")
        if len(body) > limits.PAGE_BYTES:
            return Failure(Reason.TOO_LARGE, f"over {limits.PAGE_BYTES:,} bytes when rendered")
        url = urls.resolve(location, hash_routes=True)
        if url is None:
            return Failure(Reason.RENDER_FAILED, "its scripts leave for an address that is not on the web")
        # The shell's validators are left out: they say nothing about what its scripts fetch.
        headers = {name: value for name, value in traffic.document.headers.items() if name in _KEPT_HEADERS}
        headers["content-type"] = "text/html; charset=utf-8"
        return Response(url, 200, headers, body, traffic.document.latency)


def _doubt(glance: _Glance) -> float:
    """For how many seconds the text must stay the same before it counts as whole."""
    if glance.is_blank:
        return _BLANK_SECONDS
    return _BUSY_SECONDS if glance.is_busy else 0
