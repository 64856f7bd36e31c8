"""One URL's work: through the door, to a worker, and to the browser if it turns out to be a shell."""

import asyncio
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from crawler.engine import outcome as policy
from crawler.engine import twins
from crawler.engine.lane import Lane
from crawler.engine.outcome import UNCHANGED, Outcome
from crawler.engine.visit.fetcher import Fetcher
from crawler.engine.workers.jobs import Expectation, Parsed, header_directives, opt_out, parse_response
from crawler.engine.workers.pool import WorkerLost
from crawler.fetch.replies import REDIRECTS, redirect_target, session_redirect, status_failure
from crawler.fetch.robots import refuses_ai_input
from crawler.models import Document, Failure, Listing, Page, Response
from crawler.reasons import Reason
from crawler.store.frontier import UrlRow

if TYPE_CHECKING:
    from crawler.fetch.browser.browser import Browser

_ACCEPT_HTML = "text/html,application/xhtml+xml,*/*;q=0.8"
_ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,*/*;q=0.8"
_SURE_LISTING = re.compile(r"/(?:[\w-]*sitemap[\w-]*\.xml(?:\.gz)?|llms\.txt)$")
_LETDOWNS = (Reason.NOT_FOUND, Reason.SOFT_404, Reason.EMPTY, Reason.BAD_TWIN, Reason.NOT_TEXT)


class Visit:
    def __init__(
        self, fetcher: Fetcher, lane: Lane, job: UrlRow, answered: Callable[[Response], None]
    ) -> None:
        """`answered` is told of each good response as it arrives, before the slow work on it."""
        self._fetcher, self._lane, self._job, self._answered = fetcher, lane, job, answered

    async def outcome(self) -> Outcome:
        job, lane = self._job, self._lane
        if refusal := await self._fetcher.door.ask_robots(job.url, lane.profile):
            return Outcome(refusal)
        if shortcut := self._fetcher.shortcut(lane, job):
            return shortcut
        if job.kind == "listing" and not job.is_seed:
            return await self._read(job.url, "listing", "*/*")
        if job.kind == "scout":
            return await self._read(job.url, "links", _ACCEPT_HTML)
        if job.is_seed:
            return await self._read_seed()
        if job.via == "llms" and twins.is_markdown_address(job.url):
            return await self._read_loose_copy()
        # Markdown has no navigation, so only a page that a listing vouches for is asked for it.
        if not (lane.wants_markdown and job.twin != "" and (job.listed or job.twin)):
            return await self._read_html(job.url)
        return await self._read_twin(job.twin or lane.twins.guess(job.url))

    async def _read_seed(self) -> Outcome:
        # Where the seed has come to lead elsewhere, the scope needs the page itself.
        landed_here = self._lane.scope.landing == self._job.url
        outcome = await self._read(self._job.url, "either", _ACCEPT_HTML, conditional=landed_here)
        if outcome.page is None or outcome.page.format != "html":
            return outcome
        if _SURE_LISTING.search(self._job.url) and not outcome.reason:
            return Outcome(Failure(Reason.NOT_A_LISTING, "the site answered with an HTML page"))
        return replace(outcome, twin="")

    async def _read_html(self, url: str, conditional: bool = True) -> Outcome:
        outcome = await self._read(url, "page", _ACCEPT_HTML, conditional)
        # Once stored from HTML a page stays so, or its chunks would change with nothing changed.
        return replace(outcome, twin="") if isinstance(outcome.result, Document) else outcome

    async def _read_twin(self, twin: str | None) -> Outcome:
        """The Markdown at another address or, with none, by content negotiation."""
        job, lane = self._job, self._lane
        first = await self._read(twin or job.url, "page", _ACCEPT_MARKDOWN)
        is_markdown = first.page is not None and first.page.format in ("markdown", "text")
        if first.result is UNCHANGED or first.reason in policy.TRANSIENT - {Reason.SERVER_ERROR}:
            return first
        if not twin and not is_markdown and first.result != Failure(Reason.HTTP_ERROR, "HTTP 406", 406):
            return replace(first, twin="") if isinstance(first.result, Document) else first
        if is_markdown and first.page and not first.page.defect and not first.reason:
            lane.twins.misses = 0
            return replace(first, twin=twin)
        if first.reason is Reason.SERVER_ERROR and job.has_copy:
            return first
        lane.twins.misses += bool(twin) and not job.twin
        second = await self._read_html(job.url, conditional=False)
        return replace(first, twin=twin) if is_markdown and _only_copy(first, second) else second

    async def _read_loose_copy(self) -> Outcome:
        """A listed Markdown file whose page is not known. If it lets us down, its page is guessed."""
        first = await self._read(self._job.url, "page", _ACCEPT_MARKDOWN)
        defect = first.reason or (first.page and first.page.defect)
        is_html = isinstance(first.result, Document) and first.result.page.format == "html"
        if defect not in _LETDOWNS and not is_html:
            return first
        guesses = (twins.page_addresses(self._job.url)[0], f"{twins.stem(self._job.url)}.html")
        for address in (guess for guess in dict.fromkeys(guesses) if guess.count("/") > 2):
            second = await self._read_html(address, conditional=False)
            if second.reason is not Reason.NOT_FOUND:
                break
        usable = isinstance(second.result, Document) or second.reason in policy.TRANSIENT
        return second if usable or (second.reason is Reason.REDIRECT and first.reason) else first

    async def _read(self, url: str, expected: Expectation, accept: str, conditional: bool = True) -> Outcome:
        lane, validators = self._lane, self._validators() if conditional else {}
        reply = await self._fetcher.get(url, lane, {"Accept": accept, **validators})
        if isinstance(reply, Response) and (with_session := session_redirect(reply)):
            reply = await self._fetcher.get(with_session, lane, {"Accept": accept, **validators})
            reply = replace(reply, url=url) if isinstance(reply, Response) else reply
        if isinstance(reply, Failure):
            return Outcome(reply)
        # After an error the host's next URL is chosen only once that error has been judged.
        if reply.status < 400:
            self._answered(reply)
        if lane.profile.obeys_signals and refuses_ai_input(reply.headers.get("content-signal", "")):
            return Outcome(Failure(Reason.NOAI, "Content-Signal header"))
        if reply.status == 304 and validators:
            said = header_directives(
                reply.headers.get("x-robots-tag", ""), lane.recipe.agent, self._job.twin != ""
            )
            reason = opt_out(said) if lane.profile.obeys_signals and self._job.kind == "page" else None
            return Outcome(Failure(reason) if reason else UNCHANGED)
        if failure := status_failure(reply):
            return Outcome(failure)
        if reply.status in REDIRECTS:
            redirect = Failure(Reason.REDIRECT, redirect_target(reply) or "")
            return Outcome(redirect, is_temporary=reply.status in (302, 303, 307))
        result = await self._digest(reply, expected)
        if isinstance(result, Failure) and result.reason in policy.TRANSIENT:
            self._fetcher.forget(reply)
        if self._needs_browser(url, result) and (browser := self._fetcher.browser(lane.settings.chromium)):
            # A shell stays the same while its content changes, so its validators are not kept.
            return _outcome(await self._render(browser, url, reply, expected), {})
        if self._needs_browser(url, result) and not isinstance(result, Page):
            return Outcome(Failure(Reason.NEEDS_BROWSER))
        return _outcome(result, reply.headers)

    def _validators(self) -> dict[str, str]:
        job = self._job
        if job.state != "stored" or job.recipe != self._lane.recipe_tag:
            return {}
        pairs = (("If-None-Match", job.etag), ("If-Modified-Since", job.last_modified))
        return {name: value for name, value in pairs if value}

    def _needs_browser(self, url: str, result: Parsed) -> bool:
        page, mode = result.page if isinstance(result, Document) else result, self._lane.settings.render
        if not isinstance(page, Page) or page.format != "html" or page.redirect or mode == "never":
            return False
        if page.defect in policy.OPT_OUTS or page.defect is Reason.BOT_WALL:
            return False
        return mode == "always" or page.defect is Reason.NEEDS_BROWSER or "#" in url

    async def _render(self, browser: "Browser", url: str, shell: Response, expected: Expectation) -> Parsed:
        lane, door = self._lane, self._fetcher.door
        rendered = await browser.render(
            url,
            shell,
            lambda address, headers: door.follow(address, lane.profile, headers),
            site=lane.id,
            user_agent=lane.profile.headers["User-Agent"],
            timeout=lane.settings.timeout,
        )
        if isinstance(rendered, Failure):
            return rendered
        result = await self._digest(rendered, "page" if expected == "either" else expected, rendered=True)
        still_empty = isinstance(result, Page) and result.defect is Reason.NEEDS_BROWSER
        return replace(result, defect=Reason.EMPTY) if isinstance(result, Page) and still_empty else result

    async def _digest(self, response: Response, expected: Expectation, rendered: bool = False) -> Parsed:
        future = self._fetcher.executor.submit(
            parse_response, response, self._lane.recipe, expected, rendered
        )
        try:
            return await asyncio.wrap_future(future)
        except WorkerLost as lost:
            return Failure(Reason.TOO_COMPLEX, str(lost))


def _only_copy(markdown: Outcome, html: Outcome) -> bool:
    """Markdown that lacks something is still better than nothing."""
    final = html.reason not in (None, Reason.REDIRECT, *policy.TRANSIENT, *policy.OPT_OUTS)
    return isinstance(markdown.result, Document) and final


def _outcome(result: Parsed, headers: Mapping[str, str]) -> Outcome:
    if isinstance(result, Failure):
        return Outcome(result)
    if isinstance(result, Page):
        # With neither a redirect nor a defect, it was read for its links alone.
        failure = Failure(Reason.REDIRECT, result.redirect) if result.redirect else None
        return Outcome(failure or Failure(result.defect or Reason.TWIN), result)
    etag, last_modified = (
        headers.get(name, "").partition("\n")[0] or None for name in ("etag", "last-modified")
    )
    return Outcome(result, None if isinstance(result, Listing) else result.page, etag, last_modified)
