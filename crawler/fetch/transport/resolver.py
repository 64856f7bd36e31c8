"""Names to addresses, cached. Look-ups have threads of their own, so slow DNS holds up nothing else."""

import asyncio
import socket
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from itertools import chain, zip_longest

from crawler import urls
from crawler.fetch.transport.deadline import Deadline

Lookup = Callable[[str], Awaitable[Sequence[str]]]
"""A host name to its IP addresses. Raises OSError when there are none."""

_CACHE_SECONDS = 300


async def system_lookup(name: str) -> Sequence[str]:
    answer: Future[list[str]] = Future()
    answer.set_running_or_notify_cancel()

    def ask() -> None:
        try:
            found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
            answer.set_result([str(entry[4][0]) for entry in found])
        except UnicodeError:
            answer.set_exception(socket.gaierror(socket.EAI_NONAME, "not a valid host name"))
        except OSError as error:
            answer.set_exception(error)

    # An executor's threads are joined at exit, where one stuck look-up would hold up Ctrl-C.
    threading.Thread(target=ask, name="resolver", daemon=True).start()
    return await asyncio.wrap_future(answer)


def _alternate_families(addresses: Sequence[str]) -> list[str]:
    """So that a broken IPv6 route costs one attempt, however many addresses it has."""
    unique = list(dict.fromkeys(addresses))
    first = [address for address in unique if (":" in address) == (":" in unique[0])]
    second = [address for address in unique if address not in first]
    return [address for address in chain.from_iterable(zip_longest(first, second)) if address]


class Resolver:
    """A cache of the addresses of hosts, with a cap on the look-ups that run at once."""

    def __init__(self, lookup: Lookup, threads: int) -> None:
        self._lookup = lookup
        self._threads = asyncio.Semaphore(threads)
        self._cache: dict[str, tuple[float, list[str]]] = {}

    async def addresses(self, name: str, deadline: Deadline) -> Sequence[str]:
        """At least one address, the most promising first. Failures are not cached."""
        if urls.is_ip(name):
            return [name]
        if cached := self._cached(name):
            return cached
        with deadline.paused():
            await self._threads.acquire()
        try:
            return self._cached(name) or await self._ask(name)
        finally:
            self._threads.release()

    def demote(self, name: str, address: str) -> None:
        """Try an address that did not answer last from now on."""
        if name in self._cache:
            self._cache[name][1].sort(key=lambda other: other == address)

    def forget(self, name: str) -> None:
        self._cache.pop(name, None)

    def _cached(self, name: str) -> list[str]:
        expiry, addresses = self._cache.get(name, (0.0, []))
        return list(addresses) if time.monotonic() < expiry else []

    async def _ask(self, name: str) -> list[str]:
        addresses = _alternate_families(await self._lookup(name))
        if not addresses:
            raise socket.gaierror(socket.EAI_NONAME, "the name has no address")
        self._cache[name] = time.monotonic() + _CACHE_SECONDS, addresses
        return list(addresses)
