"""The one way out: a bounded exchange that follows no redirect, keeps no cookie and raises for no site."""

import asyncio
from collections.abc import Iterable
from typing import Protocol, Self

from crawler import urls
from crawler.fetch.guard import Guard
from crawler.fetch.proxies.rotation import Attempts, Exits
from crawler.fetch.transport.body import BodyReader
from crawler.fetch.transport.deadline import Deadline
from crawler.fetch.transport.dialer import Dialer
from crawler.fetch.transport.exchange import Stale, exchange
from crawler.fetch.transport.pool import Connection, Link, Pool, socket_allowance
from crawler.fetch.transport.resolver import Lookup, Resolver, system_lookup
from crawler.models import Failure, Refusal, Request, Response

_RESOLVER_THREADS = 128


class Turn(Protocol):
    """A request's place in its host's pace. Each `depart` that returns is followed by one `departed`."""

    async def depart(self) -> None:
        """Wait until the request may leave. Its connection is ready."""

    def departed(self) -> None:
        """Its bytes have just been written."""


class Network:
    def __init__(self, allowed_hosts: Iterable[str] = (), resolver: Lookup | None = None) -> None:
        sockets = socket_allowance()
        self._guard = Guard()
        self._guard.allow(allowed_hosts)
        self._resolver = Resolver(resolver or system_lookup, min(sockets, _RESOLVER_THREADS))
        self._dialer = Dialer(self._guard, self._resolver)
        self._pool = Pool(sockets)
        self._exits = Exits()
        self._bodies = BodyReader()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._pool.close_idle()
        await asyncio.sleep(0)  # transports close at the loop's next turn

    def allow(self, hosts: Iterable[str]) -> None:
        """Let these hosts have private addresses."""
        self._guard.allow(hosts)

    async def release(self, host: str) -> None:
        """Close the connections of a host that is finished."""
        self._pool.close_idle(host)
        self._resolver.forget(host)

    async def send(self, request: Request, turn: Turn) -> Response | Failure:
        """GET a resolved URL. Waiting for the turn, a socket or memory is not part of the timeout."""
        try:
            return await self._send_by_any_exit(request, turn)
        except Refusal as refusal:
            return refusal.failure

    async def _send_by_any_exit(self, request: Request, turn: Turn) -> Response:
        secure, host, port = _endpoint(request.url)
        direct = Link(secure, host, port, None, request.route.ca_file)
        attempts = Attempts()
        while choice := self._exits.choose(request.route, secure, host, port, attempts):
            chosen, proxy = choice
            with attempts.by(chosen):
                return await self._send_on(direct._replace(proxy=proxy), request, turn)
        return await self._send_on(direct, request, turn)

    async def _send_on(self, link: Link, request: Request, turn: Turn) -> Response:
        if connection := self._pool.take(link):
            try:
                return await self._use(connection, request, turn, Deadline(request.timeout))
            except Stale:
                pass
        deadline = Deadline(request.timeout)
        return await self._use(await self._connect(link, deadline), request, turn, deadline)

    async def _connect(self, link: Link, deadline: Deadline) -> Connection:
        await self._pool.acquire()
        try:
            return await self._dialer.connect(link, deadline)
        except BaseException:
            self._pool.release()
            raise

    async def _use(
        self, connection: Connection, request: Request, turn: Turn, deadline: Deadline
    ) -> Response:
        try:
            await turn.depart()
            response = await exchange(connection, request, turn.departed, deadline, self._bodies)
        except BaseException:
            self._pool.discard(connection)
            raise
        if connection.link.proxy and request.route.rotate == "request":
            self._pool.discard(connection)
        else:
            self._pool.keep(connection)
        return response


def _endpoint(url: str) -> tuple[bool, str, int]:
    secure = url.startswith("https:")
    port = urls.origin(url).rpartition(":")[2]
    return secure, urls.host(url), int(port) if port.isdigit() else 443 if secure else 80
