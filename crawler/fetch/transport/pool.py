"""Open connections. Each holds one permit, and an idle one gives way to whoever needs a permit."""

import asyncio
import sys
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import httpcore

from crawler.fetch.proxies.proxy import Proxy
from crawler.fetch.transport.streams import TcpStream

_WANTED_FILES = 8192
_MOST_SOCKETS = 2048
# A NAT drops a quiet connection without a word, and the next request on it would time out.
_IDLE_SECONDS = 50


def socket_allowance() -> int:
    """How many sockets the open-file limit leaves us, after raising it as far as is allowed."""
    if sys.platform == "win32":
        return 500
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_FILES if hard == resource.RLIM_INFINITY else min(hard, _WANTED_FILES)
    if soft == resource.RLIM_INFINITY:
        return _MOST_SOCKETS
    if soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    # The rest is for the database, the workers' pipes, look-ups and the program around us.
    return max(4, min(_MOST_SOCKETS, soft * 3 // 4 - 48))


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


@dataclass(eq=False)
class Connection:
    link: Link
    socket: TcpStream
    http: httpcore.AsyncHTTP11Connection
    idle_since: float | None = None  # None until it has served a request


class Pool:
    def __init__(self, size: int) -> None:
        self._permits = asyncio.Semaphore(size)
        self._waiting = 0
        self._by_link: dict[Link, list[Connection]] = {}
        self._by_age: OrderedDict[Connection, None] = OrderedDict()

    def take(self, link: Link) -> Connection | None:
        """An idle connection that still looks alive. It brings its permit along."""
        while idle := self._by_link.get(link):
            connection = self._remove(idle[-1])
            if not connection.socket.ended and not _is_old(connection):
                return connection
            self.discard(connection)
        return None

    async def acquire(self) -> None:
        """Wait for the permit to open one more connection."""
        while self._by_age and (self._permits.locked() or _is_old(next(iter(self._by_age)))):
            self.discard(self._remove(next(iter(self._by_age))))
        self._waiting += 1
        try:
            await self._permits.acquire()
        finally:
            self._waiting -= 1

    def release(self) -> None:
        """Give back a permit under which no connection is open."""
        self._permits.release()

    def keep(self, connection: Connection) -> None:
        if self._waiting or connection.socket.ended or not connection.http.is_idle():
            self.discard(connection)
            return
        connection.idle_since = time.monotonic()
        self._by_link.setdefault(connection.link, []).append(connection)
        self._by_age[connection] = None

    def discard(self, connection: Connection) -> None:
        connection.socket.close()
        self.release()

    def close_idle(self, host: str | None = None) -> None:
        for connection in [each for each in self._by_age if host in (None, each.link.host)]:
            self.discard(self._remove(connection))

    def _remove(self, connection: Connection) -> Connection:
        del self._by_age[connection]
        siblings = self._by_link[connection.link]
        siblings.remove(connection)
        if not siblings:
            del self._by_link[connection.link]
        return connection


def _is_old(connection: Connection) -> bool:
    return connection.idle_since is not None and time.monotonic() - connection.idle_since > _IDLE_SECONDS
