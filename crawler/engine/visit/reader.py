"""Reading one address: through the door, to a worker, and to the browser if it turns out to be a shell."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import ParamSpec, TypeVar

from crawler import urls
from crawler.engine.outcome import UNCHANGED, Outcome, Result, reason_of
from crawler.engine.visit.fetcher import Fetcher
from crawler.engine.visit.files import OtherFiles
from crawler.engine.visit.orders import Orders
from crawler.engine.workers.jobs import Expected, Parsed, parse_with_files
from crawler.engine.workers.pool import WorkerLost
from crawler.engine.workers.signals import header_directives, opt_out
from crawler.fetch.replies import REDIRECTS, redirect_target, session_redirect, status_failure
from crawler.fetch.robots import refuses_ai_input
from crawler.models import Document, Failure, FilesNeeded, Page, Redirect, Response
from crawler.reasons import INTERSTITIALS, OPT_OUTS, TRANSIENT, Reason
from crawler.scope import detours
from crawler.store.rows import Form, Provenance, Validators

P = ParamSpec("P")
T = TypeVar("T")

# A page is never asked for as Markdown: CDNs answer that with a conversion that loses code.
_ACCEPT_HTML = "text/html,application/xhtml+xml,*/*;q=0.8"
_ACCEPT = {Expected.LISTING: "*/*", Expected.TWIN: "text/markdown,text/plain;q=0.9,*/*;q=0.8"}
_TEMPORARY = frozenset({302, 303, 307})
_COOKIE_HOPS = 3
_APACHE_SUFFIX = re.compile(r'-(?:gzip|br)"$')
_END_OF_HTML = re.compile(rb"</(?:html|body)\s*>", re.IGNORECASE)
_NO_VALIDATORS = Validators()


@dataclass(frozen=True)
class Reading:
    """What one address gave."""

    url: str
    result: Result
    page: Page | None = None
    validators: Validators = _NO_VALIDATORS
    response: Response | None = None

    @property
    def reason(self) -> Reason | None:
        return reason_of(self.result)

    def outcome(self, form: Form = Form.OWN, twin: str | None = None) -> Outcome:
        """The outcome of a visit that keeps this reading."""
        return Outcome(self.result, self.page, Provenance(form, self.validators, twin))


class Reader:
    """Reads addresses for one visit. `answered` hears of each good response, before the slow work on it."""

    def __init__(self, fetcher: Fetcher, orders: Orders, answered: Callable[[Response], None]) -> None:
        self._fetcher, self._orders, self._answered = fetcher, orders, answered

    async def read(self, url: str, expected: Expected, validators: Validators = _NO_VALIDATORS) -> Reading:
        """Fetch and parse an address. With validators, the result may be UNCHANGED."""
        conditions = _conditions(validators)
        reply = await self._whole_reply(url, {"Accept": _ACCEPT.get(expected, _ACCEPT_HTML), **conditions})
        if isinstance(reply, Failure):
            return Reading(url, reply)
        # After an error the host's next URL is chosen only once that error has been judged.
        if reply.status < 400:
            self._answered(reply)
        obeys_signals = self._orders.profile.obeys_signals
        if obeys_signals and refuses_ai_input(reply.headers.get("content-signal", "")):
            return Reading(url, Failure(Reason.NOAI, "Content-Signal header"))
        if reply.status == 304 and conditions:
            refused = expected is not Expected.LISTING and self.header_opt_out(reply, expected)
            return Reading(url, Failure(refused) if refused else UNCHANGED, response=reply)
        if failure := status_failure(reply):
            return Reading(url, failure)
        if reply.status in REDIRECTS:
            return Reading(url, Redirect(redirect_target(reply) or url, reply.status in _TEMPORARY))
        parsed, has_other_files = await self._parse(reply, expected)
        reading = reading_of(url, parsed, reply)
        if has_other_files:  # they may change while this one stays the same
            reading = replace(reading, validators=_NO_VALIDATORS)
        if reading.reason in TRANSIENT:
            self._fetcher.forget(reply)
        return reading

    def header_opt_out(self, reply: Response, expected: Expected) -> Reason | None:
        """The opt-out in a reply's X-Robots-Tag, if the source obeys such signals."""
        if not self._orders.profile.obeys_signals:
            return None
        return opt_out(header_directives(reply, self._orders.extraction.agent, expected is Expected.TWIN))

    async def rendered(self, reading: Reading) -> Reading:
        """A reading as the browser shows it, if it needs the browser. Any other is returned as it is."""
        orders, page, shell = self._orders, reading.page, reading.response
        if page is None or shell is None or not self._may_render(page):
            return reading
        is_shell = page.defect is Reason.NEEDS_BROWSER
        is_required = orders.settings.render == "always" or "#" in reading.url
        if not (is_shell or is_required or page.incomplete):
            return reading
        if (browser := self._fetcher.browser(orders.settings.chromium)) is None:
            is_unusable = is_required and isinstance(reading.result, Document)
            return Reading(reading.url, Failure(Reason.NEEDS_BROWSER)) if is_unusable else reading
        shown = await browser.render(
            reading.url,
            shell,
            lambda address, headers: self._fetcher.door.follow(address, orders.profile, headers),
            site=orders.site,
            user_agent=orders.profile.headers["User-Agent"],
            timeout=orders.settings.timeout,
        )
        if not isinstance(shown, Response):
            return Reading(reading.url, shown)
        parsed, _ = await self._parse(shown, Expected.PAGE, rendered=True)
        if isinstance(parsed, Page) and parsed.defect is Reason.NEEDS_BROWSER:
            parsed = replace(parsed, defect=Reason.EMPTY)
        # A shell stays the same while its content changes, so its validators are not kept.
        return reading_of(reading.url, parsed, None)

    async def work(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Failure:
        """Run a job in a worker."""
        return await work(self._fetcher.executor, job, *args, **kwargs)

    async def _parse(
        self, response: Response, expected: Expected, rendered: bool = False
    ) -> tuple[Parsed, bool]:
        """Parse a response, fetching any other files that it needs. Also says whether there were any."""
        orders, files = self._orders, OtherFiles(self._fetcher, self._orders)
        terms = (response, orders.extraction, expected, rendered, orders.label)
        while isinstance(parsed := await self.work(parse_with_files, *terms, files.fetched), FilesNeeded):
            if fault := await files.add(parsed.addresses):
                return fault, True
        return parsed, bool(files.fetched)

    def _may_render(self, page: Page) -> bool:
        if page.format != "html" or page.redirect or self._orders.settings.render == "never":
            return False
        return page.defect not in OPT_OUTS and page.defect not in INTERSTITIALS

    async def _whole_reply(self, url: str, headers: dict[str, str]) -> Response | Failure:
        """Fetch an address, twice if a reply that states no length may have been cut off unseen."""
        first = await self._reply(url, headers)
        if isinstance(first, Failure) or not self._may_be_cut(first):
            return first
        self._fetcher.forget(first)
        second = await self._reply(url, headers)
        if isinstance(second, Failure) or not self._may_be_cut(second) or _end_alike(first.body, second.body):
            return second
        self._fetcher.forget(second)
        return Failure(Reason.CUT_OFF, "it ends early, and its length is not stated")

    def _may_be_cut(self, reply: Response) -> bool:
        framing = ("content-length", "transfer-encoding", "content-encoding")
        if reply.status != 200 or any(name in reply.headers for name in framing):
            return False
        if "html" in reply.headers.get("content-type", ""):
            return not _END_OF_HTML.search(reply.body[-2_000:])
        return self._orders.has_copy  # text has no end mark, so it is checked where it would replace a copy

    async def _reply(self, url: str, headers: dict[str, str]) -> Response | Failure:
        """An address's own reply, after any errand on which the site first sends a newcomer."""
        reply = await self._fetcher.get(url, self._orders.profile, headers)
        if isinstance(reply, Failure) or reply.status not in REDIRECTS:
            return reply
        if with_session := session_redirect(reply):
            reply = await self._fetcher.get(with_session, self._orders.profile, headers)
            return replace(reply, url=url) if isinstance(reply, Response) else reply
        if await self._leads_back(reply):
            return await self._fetcher.get(url, self._orders.profile, headers)
        return reply

    async def _leads_back(self, first: Response) -> bool:
        """Follow redirects that may only be fetching a cookie. True if they return to where they began."""
        reply = first
        for _ in range(_COOKIE_HOPS):
            target = redirect_target(reply) if reply.status in _TEMPORARY else None
            if target is None or urls.site(target) != urls.site(first.url):
                return False
            if target == first.url:
                return reply is not first
            is_errand = "set-cookie" in reply.headers or detours.has_way_back(target)
            if not is_errand or detours.names_a_login(target, first.url):
                return False
            step = await self._fetcher.door.get(target, self._orders.profile, {"Accept": _ACCEPT_HTML})
            if isinstance(step, Failure):
                return False
            reply = step
        return False


async def work(executor: Executor, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Failure:
    """Run a job in a worker. One that costs the worker its life is a failure of its page."""
    try:
        return await asyncio.wrap_future(executor.submit(job, *args, **kwargs))
    except WorkerLost as lost:
        return Failure(Reason.TOO_COMPLEX, str(lost))


def _conditions(validators: Validators) -> dict[str, str]:
    conditions = {}
    if etag := validators.etag:
        # Apache adds the encoding to the ETag that it sends, and matches only the one without.
        plain = _APACHE_SUFFIX.sub('"', etag)
        conditions["If-None-Match"] = etag if plain == etag else f"{etag}, {plain}"
    if validators.last_modified:
        conditions["If-Modified-Since"] = validators.last_modified
    return conditions


def _end_alike(first: bytes, second: bytes) -> bool:
    """Whether two tries gave the same bytes, or HTML that differs in a timestamp and ends on the same tag."""
    return first == second or (first[-64:] == second[-64:] and second.rstrip().endswith(b">"))


def reading_of(url: str, parsed: Parsed, response: Response | None) -> Reading:
    """What a worker's answer means. The validators are those of `response`."""
    if isinstance(parsed, Failure):
        return Reading(url, parsed)
    validators = Validators.of(response.headers if response else {})
    if isinstance(parsed, Page):
        result = Redirect(parsed.redirect) if parsed.redirect else Failure(parsed.defect or Reason.EMPTY)
        return Reading(url, result, parsed, validators, response)
    return Reading(url, parsed, parsed.page if isinstance(parsed, Document) else None, validators, response)
