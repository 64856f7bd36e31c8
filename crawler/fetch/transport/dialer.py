"""Open a connection: resolve the name, judge its addresses, and connect to one that was judged."""

import asyncio
from collections.abc import Iterable, Sequence

import httpcore

from crawler.fetch.guard import Guard
from crawler.fetch.transport.deadline import Deadline
from crawler.fetch.transport.resolver import Resolver
from crawler.fetch.transport.sockets import Socket, Sockets
from crawler.fetch.transport.streams import Stream

_ADDRESS_SECONDS = 4.0  # for an address that has others behind it
_PROXY_SECONDS = 10.0


class Dialer(httpcore.AsyncNetworkBackend):
    """The network backend of one transport. It knows each socket that it has open."""

    def __init__(self, sockets: Sockets, resolver: Resolver, guard: Guard | None) -> None:
        """There is no guard on the way to a proxy, since the user named it."""
        self._sockets, self._resolver, self._guard = sockets, resolver, guard
        self._open: set[Socket] = set()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> Stream:
        deadline = Deadline.current()
        with deadline.paused():
            await self._sockets.take_permit()
        try:
            async with asyncio.timeout(None if self._guard else _PROXY_SECONDS):
                addresses = await self._resolver.addresses(host, deadline)
                if self._guard:
                    addresses = self._guard.permitted(host, addresses)
                socket = await self._connect_to_any(host, addresses, port, deadline)
        except BaseException:
            self._sockets.return_permit()
            raise
        self._open.add(socket)
        socket.on_close = self._forget
        return Stream(socket, socket)

    def close_all(self) -> None:
        for socket in list(self._open):
            socket.close()

    async def _connect_to_any(
        self, host: str, addresses: Sequence[str], port: int, deadline: Deadline
    ) -> Socket:
        for address in addresses[:-1]:
            try:
                async with asyncio.timeout(min(_ADDRESS_SECONDS, deadline.left / 2)):
                    return await self._sockets.open(address, port)
            except OSError:
                self._resolver.demote(host, address)
        return await self._sockets.open(addresses[-1], port)

    def _forget(self, socket: Socket) -> None:
        if socket in self._open:
            self._open.remove(socket)
            self._sockets.return_permit()
