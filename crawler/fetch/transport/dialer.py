"""Open one connection: resolve, judge the address, connect to that very address, tunnel, and verify TLS."""

import asyncio
import os
import socket
import ssl
from collections.abc import Sequence
from contextlib import ExitStack

import httpcore

from crawler.fetch.guard import Guard
from crawler.fetch.proxies.proxy import Proxy
from crawler.fetch.proxies.rotation import ExitDown, ExitSilent
from crawler.fetch.transport import tunnels
from crawler.fetch.transport.deadline import Deadline
from crawler.fetch.transport.pool import Connection, Link
from crawler.fetch.transport.resolver import Resolver
from crawler.fetch.transport.streams import READ_BYTES, TcpStream, TlsStream
from crawler.fetch.transport.tls import tls_context
from crawler.models import Refusal
from crawler.reasons import Reason

_ADDRESS_SECONDS = 4.0  # for an address that has others behind it
_PROXY_SECONDS = 10.0
_LONGEST_NAME = 253

ORIGIN = httpcore.Origin(b"http", b"link", 80)
"""Stands for every origin: the pool pairs requests with connections, so httpcore need not."""


def describe(error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return error.verify_message
    if isinstance(error, ssl.SSLError):
        return f"TLS error: {(error.reason or 'unknown').replace('_', ' ').lower()}"
    if isinstance(error, socket.gaierror):
        return f"DNS: {error.strerror or error}"
    if isinstance(error, TimeoutError):
        return "no connection in time"
    return os.strerror(error.errno).lower() if error.errno else str(error)


class Dialer:
    def __init__(self, guard: Guard, resolver: Resolver) -> None:
        self._guard = guard
        self._resolver = resolver
        self._scratch = memoryview(bytearray(READ_BYTES))

    async def connect(self, link: Link, deadline: Deadline) -> Connection:
        """Raises Refusal for the site's failures and ExitDown for the proxy's."""
        if len(link.host) > _LONGEST_NAME or "" in link.host.split("."):
            raise Refusal(Reason.UNREACHABLE, "not a valid host name")
        with ExitStack() as on_failure:
            try:
                tcp, stream = await self._reach(link, deadline, on_failure)
                if link.secure:
                    async with deadline:
                        stream = await _secure(stream, link.host, link.ca_file)
            except OSError as error:
                reason = Reason.TLS if isinstance(error, ssl.SSLError) else Reason.UNREACHABLE
                raise Refusal(reason, describe(error)) from error
            on_failure.pop_all()
        return Connection(link, tcp, _Http(ORIGIN, stream))

    async def _reach(
        self, link: Link, deadline: Deadline, on_failure: ExitStack
    ) -> tuple[TcpStream, httpcore.AsyncNetworkStream]:
        if link.proxy is None:
            async with deadline:
                found = await self._resolver.addresses(link.host, deadline)
                tcp = await self._open(
                    link.host, self._guard.permitted(link.host, found), link.port, deadline
                )
            on_failure.callback(tcp.close)
            return tcp, tcp
        self._guard.check_name(link.host)
        tcp, stream = await self._greet(link.proxy, link.ca_file, deadline.left, on_failure)
        if not link.is_forwarded:
            tunnel = tunnels.socks_tunnel if link.proxy.is_socks else tunnels.http_tunnel
            try:
                async with deadline:
                    await tunnel(stream, link.proxy, link.host, link.port)
            except OSError as error:
                raise ExitSilent(Reason.UNREACHABLE, describe(error)) from error
        return tcp, stream

    async def _greet(
        self, proxy: Proxy, ca_file: str | None, seconds: float, on_failure: ExitStack
    ) -> tuple[TcpStream, httpcore.AsyncNetworkStream]:
        """All that involves the proxy alone, so that any failure here is its own."""
        deadline = Deadline(min(seconds, _PROXY_SECONDS))
        try:
            async with deadline:
                found = await self._resolver.addresses(proxy.host, deadline)
                tcp = await self._open(proxy.host, found, proxy.port, deadline)
                on_failure.callback(tcp.close)
                if proxy.is_socks:
                    await tunnels.socks_login(tcp, proxy)
                return tcp, await _secure(tcp, proxy.host, ca_file) if proxy.scheme == "https" else tcp
        except OSError as error:
            raise ExitDown(describe(error)) from error

    async def _open(self, host: str, addresses: Sequence[str], port: int, deadline: Deadline) -> TcpStream:
        for address in addresses[:-1]:
            try:
                async with asyncio.timeout(min(_ADDRESS_SECONDS, deadline.left / 2)):
                    return await self._open_address(address, port)
            except OSError:
                self._resolver.demote(host, address)
        return await self._open_address(addresses[-1], port)

    async def _open_address(self, address: str, port: int) -> TcpStream:
        loop = asyncio.get_running_loop()
        _, stream = await loop.create_connection(lambda: TcpStream(self._scratch), address, port)
        return stream


async def _secure(
    stream: httpcore.AsyncNetworkStream, host: str, ca_file: str | None
) -> httpcore.AsyncNetworkStream:
    try:
        secured = TlsStream(stream, tls_context(ca_file), host)
    except UnicodeError as error:
        raise Refusal(Reason.UNREACHABLE, "not a valid host name") from error
    return await secured.shake_hands()


class _Http(httpcore.AsyncHTTP11Connection):
    def __init__(self, origin: httpcore.Origin, stream: httpcore.AsyncNetworkStream) -> None:
        super().__init__(origin, stream)
        # httpcore's lock yields to the event loop even when it is free. That would cost two turns of the
        # loop a request, and let other work come between a request's departure and its bytes.
        self._state_lock = asyncio.Lock()  # type: ignore[assignment]
