"""Fetches the other files that a page is made from: the OpenAPI file behind a viewer, and what that names."""

from collections.abc import Iterable

from crawler import limits, urls
from crawler.engine.visit.fetcher import Fetcher
from crawler.engine.visit.orders import Orders
from crawler.engine.workers.signals import header_directives, opt_out
from crawler.fetch.replies import status_failure
from crawler.fetch.robots import refuses_ai_input
from crawler.models import Failure, Response
from crawler.reasons import TRANSIENT, Reason

_ACCEPT = {"Accept": "application/json,application/yaml,*/*;q=0.8"}


class OtherFiles:
    """The files of one visit's page. Each passes the door as any request does."""

    def __init__(self, fetcher: Fetcher, orders: Orders) -> None:
        self.fetched: dict[str, Response | Failure] = {}
        self._door, self._orders = fetcher.door, orders
        self._bytes = 0

    async def add(self, addresses: Iterable[str]) -> Failure | None:
        """Fetch these files. Returns a fault that may pass, if the page should wait for that."""
        for address in addresses:
            reply = self.fetched[address] = await self._fetch(address)
            if isinstance(reply, Response):
                self._bytes += len(reply.body)
            elif reply.reason in TRANSIENT and (fault := self._fault_of_the_page(address, reply)):
                return fault
        return None

    def _fault_of_the_page(self, address: str, failure: Failure) -> Failure | None:
        detail = f"its file {urls.resolve(address)}: {failure.detail or failure.reason}"
        if urls.host(address) == urls.host(self._orders.url):
            return Failure(failure.reason, detail, failure.status)
        # Another host's fault must not count against this one. It may never end, so a first copy goes ahead.
        return Failure(Reason.SERVER_ERROR, detail) if self._orders.has_copy else None

    async def _fetch(self, address: str) -> Response | Failure:
        url, profile = urls.resolve(address, keep_noise=True), self._orders.profile
        if url is None:
            return Failure(Reason.OUT_OF_SCOPE, "it is not a web address")
        if len(url) > limits.URL_LENGTH:
            return Failure(Reason.URL_TOO_LONG)
        if any(urls.matches(url, glob) for glob in self._orders.settings.exclude):
            return Failure(Reason.EXCLUDED)
        if len(self.fetched) >= limits.SPEC_FILES or self._bytes > limits.PAGE_BYTES:
            return Failure(Reason.TOO_LARGE, "the page's other files are past their limit")
        reply = await self._door.follow(url, profile, _ACCEPT)
        if isinstance(reply, Failure):
            return reply
        if profile.obeys_signals and self._opts_out(reply):
            return Failure(Reason.NOAI)
        return status_failure(reply) or reply

    def _opts_out(self, reply: Response) -> bool:
        """Sites mark a data file noindex so that its page is listed instead, as they do a twin."""
        directives = header_directives(reply, self._orders.extraction.agent, True)
        return bool(opt_out(directives)) or refuses_ai_input(reply.headers.get("content-signal", ""))
