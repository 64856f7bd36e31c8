"""The one way out: a bounded exchange that follows no redirect and raises for no site's failure."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from crawler import urls
from crawler.fetch.cookies import Cookies
from crawler.fetch.guard import Guard
from crawler.fetch.proxies.rotation import Attempts, Exits
from crawler.fetch.transport.body import BodyReader
from crawler.fetch.transport.exchange import Exchange, Stale, Turn
from crawler.fetch.transport.resolver import Lookup, Resolver, system_lookup
from crawler.fetch.transport.sockets import socket_allowance
from crawler.fetch.transport.transports import Link, Transports
from crawler.models import Failure, Refusal, Request, Response
from crawler.reasons import Reason

_RESOLVER_THREADS = 128
_LONGEST_NAME = 253


class Network:
    """The connections, proxies and address guard of one run. Only allowed hosts may be private."""

    def __init__(self, allowed_hosts: Iterable[str] = (), resolver: Lookup | None = None) -> None:
        most_sockets = socket_allowance()
        self._guard = Guard()
        self._guard.allow(allowed_hosts)
        self._refused: dict[str, Failure] = {}
        self._resolver = Resolver(resolver or system_lookup, min(most_sockets, _RESOLVER_THREADS))
        self._transports = Transports(most_sockets, self._resolver, self._guard)
        self._exits = Exits()
        self._bodies = BodyReader()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._transports.close_idle()
        await asyncio.sleep(0)  # sockets close at the loop's next turn

    def allow(self, hosts: Iterable[str]) -> None:
        """Let these hosts have private addresses, even if they were refused before."""
        self._guard.allow(hosts)
        self._refused.clear()

    def known_refusal(self, host: str) -> Failure | None:
        """The failure of a host that the address guard has already turned down."""
        return self._refused.get(host)

    async def release(self, host: str) -> None:
        """Close the connections of a host that is finished."""
        self._transports.close_idle(host)
        self._resolver.forget(host)

    async def send(self, request: Request, turn: Turn, cookies: Cookies | None = None) -> Response | Failure:
        """GET a resolved URL. Waiting for the turn, a socket or memory is not part of the timeout."""
        try:
            return await self._send_by_any_exit(request, turn, cookies or Cookies())
        except Refusal as refusal:
            if refusal.failure.reason is Reason.PRIVATE_ADDRESS:
                self._refused[urls.host(request.url)] = refusal.failure
            return refusal.failure

    async def _send_by_any_exit(self, request: Request, turn: Turn, cookies: Cookies) -> Response:
        direct = _direct_link(request)
        attempts = Attempts()
        while choice := self._exits.choose(request.route, direct.secure, direct.host, direct.port, attempts):
            chosen, proxy = choice
            self._guard.check_name(direct.host)
            with attempts.by(chosen):
                return await self._send_on(direct._replace(proxy=proxy), request, turn, cookies)
        return await self._send_on(direct, request, turn, cookies)

    async def _send_on(self, link: Link, request: Request, turn: Turn, cookies: Cookies) -> Response:
        rotates = link.proxy is not None and request.route.rotate == "request"
        # Exits that take turns count as one, or no cookie would ever be sent back.
        way_out = request.route if rotates else link.proxy
        request = cookies.added_to(request, way_out)
        response = None
        with suppress(Stale):
            response = await self._exchange(link, request, turn, reuse=not rotates)
        response = response or await self._exchange(link, request, turn, reuse=False)
        cookies.keep(response, way_out)
        return response

    async def _exchange(self, link: Link, request: Request, turn: Turn, *, reuse: bool) -> Response:
        kept = self._transports.take(link) if reuse else None
        transport = kept or self._transports.new(link)
        try:
            response = await Exchange(request, transport, turn, self._bodies).response()
        except BaseException:
            transport.close()
            self._transports.close_link(link)  # what broke this connection has often broken the others
            raise
        if reuse:
            self._transports.keep(transport)
        else:
            transport.close()
        return response


def _direct_link(request: Request) -> Link:
    host = urls.host(request.url)
    if len(host) > _LONGEST_NAME or "" in host.split("."):
        raise Refusal(Reason.UNREACHABLE, "not a valid host name")
    secure = request.url.startswith("https:")
    default_port = 443 if secure else 80
    port = urls.origin(request.url).rpartition(":")[2]
    return Link(secure, host, int(port) if port.isdigit() else default_port, None, request.route.ca_file)
