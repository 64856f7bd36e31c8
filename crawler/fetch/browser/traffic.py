"""One page's requests. Each is answered from the shell, the site's assets or the door, or else refused."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from playwright.async_api import Error, Page, Request, Route

from crawler import limits, urls
from crawler.fetch.browser.assets import fault_of, is_out_of_contact, is_transient
from crawler.fetch.transport.deadline import Deadline
from crawler.models import Failure, Redirect, Response
from crawler.reasons import Reason

_CONTENT_TYPES = ("script", "xhr", "fetch")
_TRACKERS = re.compile(
    r"(?:^|\.)(?:google-analytics\.com|googletagmanager\.com|googlesyndication\.com|doubleclick\.net|hotjar\.com"
    r"|segment\.(?:com|io)|plausible\.io|clarity\.ms|cloudflareinsights\.com|carbonads\.(?:com|net)"
    r"|ethicalads\.io|hm\.baidu\.com|facebook\.net|intercom\.io|disqus\.com)$"
)
# The door says who we are and whose login is used; the rest would make an answer partial or uncacheable.
_WITHHELD = re.compile(
    r"user-agent|cookie|referer|host|range|cache-control|pragma|accept-(?:encoding|language)"
    r"|(?:sec|if|proxy|upgrade)-.*"
)
_SHOWN = re.compile(r"content-(?:type|language)|last-modified|etag|access-control-.*")
_MOST_POLLS = 8
_REFUND = 0.9  # of a poll, when its answer is new


class Traffic:
    """The requests that one page makes while it is shown, and whether any of them has cost the page."""

    def __init__(
        self,
        shell: Response,
        get: Callable[[str, Mapping[str, str]], Awaitable[Response | Failure]],
        deadline: Deadline,
    ) -> None:
        self.document = shell
        self.answered = 0
        self.verdict: asyncio.Future[Redirect | Failure] = asyncio.get_running_loop().create_future()
        """Set when the outcome is known without the DOM."""
        self.refusal: Failure | None = None
        """What to blame if the page stays blank."""
        self._get = get
        self._deadline = deadline
        self._tasks: set[asyncio.Task[None]] = set()
        self._polls: dict[str, float] = {}
        self._answers: set[tuple[str, int]] = set()
        self._requests = 0
        self._loads = 0

    @property
    def is_pending(self) -> bool:
        return bool(self._tasks)

    async def drain(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    def accept(self, route: Route, page: Page) -> None:
        task = asyncio.create_task(self._serve(route, page))
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _conclude(self, outcome: Redirect | Failure) -> None:
        if not self.verdict.done():
            self.verdict.set_result(outcome)

    def _finished(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self.verdict.done():
            self.verdict.set_exception(error)

    async def _serve(self, route: Route, page: Page) -> None:
        request = route.request
        with suppress(Error):  # the page has gone, or no longer wants it
            if request.is_navigation_request():
                answer = self._navigate(request) if request.frame is page.main_frame else None
            else:
                answer = await self._resource(request)
            if answer is None:
                await route.abort("aborted")
            else:
                self.answered += 1
                await route.fulfill(status=answer.status, headers=_shown_headers(answer), body=answer.body)

    def _navigate(self, request: Request) -> Response | None:
        """Answer a page load. A script that loads another page is a redirect, which the crawl judges."""
        self._loads += 1
        target = urls.resolve(request.url, hash_routes=True)
        is_by_script = self._loads > 1
        if is_by_script and target and target.partition("#")[0] != self.document.url:
            self._conclude(Redirect(target))
        elif self._loads > limits.REDIRECTS:
            self._conclude(Failure(Reason.BAD_REDIRECT, "its scripts keep reloading it"))
        return None if self.verdict.done() else self.document

    async def _resource(self, request: Request) -> Response | None:
        is_content = request.resource_type in _CONTENT_TYPES
        if not is_content and request.resource_type != "stylesheet":
            return None
        path = request.url.partition("?")[0]
        if path in self._polls:
            self._polls[path] += 1
        if self._polls.get(path, 0) > _MOST_POLLS or (answer := await self._ask(request)) is None:
            return None
        # Sections that are loaded one after another differ. A poll repeats itself, or never ends.
        said = (path, hash(answer.body) if isinstance(answer, Response) else 0)
        refund = 0 if said in self._answers else _REFUND
        self._polls[path] = max(self._polls.get(path, 0) - refund, 0)
        self._answers.add(said)
        if is_content and (fault := fault_of(answer)):
            self._note(fault, request.url)
        return None if isinstance(answer, Failure) or _is_leak(request, answer) else answer

    async def _ask(self, request: Request) -> Response | Failure | None:
        url = urls.resolve(request.url)
        if request.method != "GET" or url is None or _TRACKERS.search(urls.host(url)):
            return None
        self._requests += 1
        if self._requests > limits.REQUESTS_PER_RENDER:
            return Failure(Reason.TOO_COMPLEX, f"over {limits.REQUESTS_PER_RENDER} requests")
        headers = {name: value for name, value in request.headers.items() if not _WITHHELD.fullmatch(name)}
        with self._deadline.paused():
            return await self._get(url, headers)

    def _note(self, fault: Failure, url: str) -> None:
        # The query is left out, since it may hold a key.
        fault = Failure(fault.reason, f"{url.partition('?')[0]}: {fault.detail or fault.reason}")
        is_elsewhere = urls.host(url) != urls.host(self.document.url)
        # A widget on a host that is long gone must not cost a page that shows well without it.
        is_dispensable = is_elsewhere and is_out_of_contact(fault)
        if fault.reason is Reason.TOO_COMPLEX or (is_transient(fault) and not is_dispensable):
            self._conclude(fault)
        self.refusal = self.refusal or fault


def _is_leak(request: Request, answer: Response) -> bool:
    """Whether a redirect, which Chromium never saw, would let a script read another origin's data."""
    is_moved = urls.origin(answer.url) != urls.origin(request.url)
    is_shared = "access-control-allow-origin" in answer.headers
    return is_moved and not is_shared and request.resource_type in ("xhr", "fetch")


def _shown_headers(answer: Response) -> dict[str, str]:
    shown = {name: value.split("\n")[-1] for name, value in answer.headers.items() if _SHOWN.fullmatch(name)}
    # Where this header is missing, Playwright adds one that lets every origin read the answer.
    return {"access-control-allow-origin": "none", **shown}
