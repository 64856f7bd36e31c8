"""One httpx transport for each connection. Its HTTP, SOCKS5 and CONNECT are httpcore's.

httpx's stock transport takes no network backend, and the address guard needs one. Requests go straight to
the transport, since a client would parse each redirect and keep cookies by rules that are not ours.
"""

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
    """One connection of a link. It sends a request's `target` extension as the path, byte for byte."""

    def __init__(self, link: Link, dialer: Dialer) -> None:
        self.link = link
        self.origin = httpx.URL(scheme="https" if link.secure else "http", host=link.host, port=link.port)
        self._dialer = dialer
        # httpcore leaves the brackets off an IPv6 address in what it asks of an HTTP proxy.
        needs_brackets = ":" in link.host and link.proxy is not None and not link.proxy.is_socks
        self._host = (f"[{link.host}]" if needs_brackets else link.host).encode()
        # The pool only picks the kind of connection. Idle ones are kept by Transports, under one cap for all.
        pool = httpcore.AsyncConnectionPool(
            ssl_context=tls_context(link.ca_file) if link.secure else None,
            proxy=_httpcore_proxy(link.proxy, link.ca_file) if link.proxy else None,
            keepalive_expiry=_IDLE_SECONDS,
            network_backend=dialer,
        )
        self._connection = pool.create_connection(self._url(self.origin, b"/").origin)

    @property
    def is_reusable(self) -> bool:
        """Whether its last answer was read to the end, and neither side has given it up since."""
        return self._connection.is_idle() and not self._connection.has_expired()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = self._url(request.url, request.extensions["target"])
        # httpcore would put the target in a proxy's CONNECT too, so only the trace is passed on.
        extensions = {"trace": request.extensions["trace"]}
        message = httpcore.Request(request.method, url, extensions=extensions)
        message.headers = request.headers.raw  # they are bytes already, and checking that again is slow
        answer = await self._connection.handle_async_request(message)
        return httpx.Response(answer.status, headers=answer.headers, stream=_Body(answer))

    def close(self) -> None:
        self._dialer.close_all()

    def _url(self, origin: httpx.URL, target: bytes) -> httpcore.URL:
        return httpcore.URL(scheme=origin.raw_scheme, host=self._host, port=origin.port, target=target)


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
    """The transports that no request is using. Each gives up its socket to whoever needs one."""

    def __init__(self, most_sockets: int, resolver: Resolver, guard: Guard) -> None:
        self._resolver, self._guard = resolver, guard
        self._sockets = Sockets(most_sockets, self._close_oldest_idle)
        self._idle: OrderedDict[Link, list[Transport]] = OrderedDict()  # the longest unused link first

    def take(self, link: Link) -> Transport | None:
        """A transport that is still connected by this link."""
        while link in self._idle:
            transport = self._idle[link].pop()
            if not self._idle[link]:
                del self._idle[link]
            if transport.is_reusable:
                return transport
            transport.close()
        return None

    def new(self, link: Link) -> Transport:
        """A transport that connects at its first request."""
        self._close_expired()
        return Transport(link, Dialer(self._sockets, self._resolver, None if link.proxy else self._guard))

    def keep(self, transport: Transport) -> None:
        """Keep a transport for the next request on its link, unless another link waits for a socket."""
        if transport.is_reusable and not self._sockets.waiting:
            self._idle.setdefault(transport.link, []).append(transport)
            self._idle.move_to_end(transport.link)
        else:
            transport.close()

    def close_link(self, link: Link) -> None:
        for transport in self._idle.pop(link, ()):
            transport.close()

    def close_idle(self, host: str | None = None) -> None:
        for link in [link for link in self._idle if host in (None, link.host)]:
            self.close_link(link)

    def _close_oldest_idle(self) -> bool:
        """Returns whether there was one."""
        if not self._idle:
            return False
        self.close_link(next(iter(self._idle)))
        return True

    def _close_expired(self) -> None:
        while self._idle and not next(iter(self._idle.values()))[-1].is_reusable:
            self._close_oldest_idle()
