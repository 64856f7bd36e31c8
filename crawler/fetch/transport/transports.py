"""One httpx transport for each site and exit. Its pool, SOCKS5 and CONNECT are httpcore's.

httpx's stock transport takes no network backend, and the address guard needs one. Requests go straight to
the transport, since a client would parse each redirect and keep cookies by rules that are not ours.
"""

import time
from collections import OrderedDict
from collections.abc import AsyncIterable, AsyncIterator
from typing import NamedTuple, cast

import httpcore
import httpx

from crawler.fetch.guard import Guard
from crawler.fetch.proxies.proxy import Proxy
from crawler.fetch.transport.dialer import Dialer
from crawler.fetch.transport.resolver import Resolver
from crawler.fetch.transport.sockets import Sockets
from crawler.fetch.transport.tls import tls_context

# A NAT drops a quiet connection without a word, and the next request on it would time out.
_IDLE_SECONDS = 50


class Link(NamedTuple):
    """Where a connection leads, and by which way. Only requests with equal links may share one."""

    secure: bool
    host: str
    port: int
    proxy: Proxy | None
    ca_file: str | None

    @property
    def is_forwarded(self) -> bool:
        """Whether the proxy itself reads and answers the requests, with no tunnel."""
        return self.proxy is not None and not self.secure and not self.proxy.is_socks


class Transport(httpx.AsyncBaseTransport):
    """The connections of one link. It sends a request's `target` extension as the path, byte for byte."""

    def __init__(self, link: Link, dialer: Dialer) -> None:
        self.link = link
        self.origin = httpx.URL(scheme="https" if link.secure else "http", host=link.host, port=link.port)
        self.users = 0
        self.last_used = 0.0
        self._dialer = dialer
        # httpcore leaves the brackets off an IPv6 address in what it asks of an HTTP proxy.
        needs_brackets = ":" in link.host and link.proxy is not None and not link.proxy.is_socks
        self._host = (f"[{link.host}]" if needs_brackets else link.host).encode()
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=tls_context(link.ca_file) if link.secure else None,
            proxy=_httpcore_proxy(link.proxy, link.ca_file) if link.proxy else None,
            max_connections=None,
            keepalive_expiry=_IDLE_SECONDS,
            network_backend=dialer,
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = httpcore.URL(
            scheme=request.url.raw_scheme,
            host=self._host,
            port=request.url.port,
            target=request.extensions["target"],
        )
        # httpcore would put the target in a proxy's CONNECT too, so only the trace is passed on.
        extensions = {"trace": request.extensions["trace"]}
        message = httpcore.Request(request.method, url, extensions=extensions)
        message.headers = request.headers.raw  # they are bytes already, and checking that again is slow
        answer = await self._pool.handle_async_request(message)
        return httpx.Response(answer.status, headers=answer.headers, stream=_Body(answer))

    async def close_idle_connections(self) -> None:
        for connection in self._pool.connections:
            if connection.is_idle():
                await connection.aclose()

    def close(self) -> None:
        self._dialer.close_all()


class _Body(httpx.AsyncByteStream):
    def __init__(self, answer: httpcore.Response) -> None:
        self._answer = answer

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(cast(AsyncIterable[bytes], self._answer.stream))

    async def aclose(self) -> None:
        await self._answer.aclose()


class _Secret(bytes):
    """Bytes that do not show in httpcore's debug log, which prints the login of a SOCKS5 proxy."""

    def __repr__(self) -> str:
        return "<secret>"


def _httpcore_proxy(proxy: Proxy, ca_file: str | None) -> httpcore.Proxy:
    login = _Secret(proxy.user.encode()), _Secret(proxy.password.encode())
    return httpcore.Proxy(
        httpcore.URL(scheme=proxy.scheme, host=proxy.host, port=proxy.port, target="/"),
        auth=login if any(login) else None,
        ssl_context=tls_context(ca_file) if proxy.scheme == "https" else None,
    )


class Transports:
    """The transports of all links. One that no request is using gives up its sockets to whoever needs one."""

    def __init__(self, most_sockets: int, resolver: Resolver, guard: Guard) -> None:
        self._resolver, self._guard = resolver, guard
        self._sockets = Sockets(most_sockets, self._close_oldest_idle)
        self._busy: dict[Link, Transport] = {}
        self._idle: OrderedDict[Link, Transport] = OrderedDict()  # the longest unused first

    def take(self, link: Link, *, shared: bool) -> Transport:
        """The transport for a link, to be given back. One that is not shared has no connection yet."""
        transport = (self._busy.get(link) or self._idle.pop(link, None)) if shared else None
        if transport is None:
            self._close_expired()
            guard = None if link.proxy else self._guard
            transport = Transport(link, Dialer(self._sockets, self._resolver, guard))
        if shared:
            self._busy[link] = transport
        transport.users += 1
        return transport

    async def give_back(self, transport: Transport, *, failed: bool) -> None:
        """After a failure no further request gets it, since httpcore keeps half-made connections for ever."""
        link = transport.link
        is_shared = self._busy.get(link) is transport
        transport.users -= 1
        if is_shared and (failed or not transport.users):
            del self._busy[link]
        is_kept = is_shared and not failed and not self._sockets.waiting
        if is_kept and not transport.users:
            transport.last_used = time.monotonic()
            self._idle[link] = transport
        elif not transport.users:
            transport.close()
        elif not is_kept:
            await transport.close_idle_connections()

    def close_idle(self, host: str | None = None) -> None:
        for link in [link for link in self._idle if host in (None, link.host)]:
            self._idle.pop(link).close()

    def _close_oldest_idle(self) -> bool:
        """Returns whether there was one."""
        if not self._idle:
            return False
        _, oldest = self._idle.popitem(last=False)
        oldest.close()
        return True

    def _close_expired(self) -> None:
        used_before = time.monotonic() - _IDLE_SECONDS
        while self._idle and next(iter(self._idle.values())).last_used < used_before:
            self._close_oldest_idle()
