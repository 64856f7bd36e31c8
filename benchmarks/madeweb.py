"""Serve made pages from many loopback addresses, with TLS, delay or faults where asked. Needs Linux.

The server is a thread of the benchmark, so its CPU time is not counted as the crawler's.
"""

import asyncio
import re
import resource
import ssl
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from threading import Thread

from benchmarks import madepages
from benchmarks.audit import JITTER

Fault = Callable[[str, asyncio.StreamWriter], Awaitable[bool]]
"""Given a request's path, it either answers in its own way and returns True, or lets it pass."""


def addresses(count: int) -> list[str]:
    return [f"127.{101 + n // 250}.{1 + n % 250}.1" for n in range(count)]


def reply(status: int, body: bytes = b"", *headers: str, kind: str = "text/html") -> bytes:
    lines = [f"HTTP/1.1 {status} -", f"Content-Type: {kind}", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


@dataclass
class MadeWeb:
    sites: dict[str, int]  # each address, with its number of pages
    port: int
    sections: int = 8
    delay: float = 0  # of one round trip
    tls: ssl.SSLContext | None = None
    faults: dict[str, Fault] = field(default_factory=dict)
    arrivals: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    connections: int = 0

    def origin(self, address: str) -> str:
        return f"{'https' if self.tls else 'http'}://{address}:{self.port}"

    def short_gaps(self, rate: float) -> int:
        return sum(b - a < JITTER / rate for times in self.arrivals.values() for a, b in pairwise(times))

    @contextmanager
    def serving(self, folder: Path) -> Iterator[Path]:
        """Yields a seed file that names every site."""
        seeds = folder / "seeds.txt"
        seeds.write_text("".join(f"{self.origin(address)}/\n" for address in self.sites))
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        listening: Future[Callable[[], object]] = Future()
        thread = Thread(target=lambda: asyncio.run(self._serve(listening)), daemon=True)
        thread.start()
        stop = listening.result()
        try:
            yield seeds
        finally:
            stop()
            thread.join()

    async def _serve(self, listening: Future[Callable[[], object]]) -> None:
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        try:
            server = await asyncio.start_server(self._converse, list(self.sites), self.port, ssl=self.tls)
        except OSError as error:
            listening.set_exception(SystemExit(f"{error}; choose another --port"))
            return
        listening.set_result(lambda: loop.call_soon_threadsafe(stopped.set))
        await stopped.wait()
        server.close()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        address = writer.get_extra_info("sockname")[0]
        fault = self.faults.get(address)
        self.connections += 1
        handshakes = 2 if self.tls else 1  # their round trips are charged to the first request
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                self.arrivals[address].append(time.monotonic())
                await asyncio.sleep(self.delay * (1 + handshakes))
                handshakes = 0
                if fault and await fault(path, writer):
                    break
                writer.write(self._answer(address, path))
                await writer.drain()
        writer.close()

    def _answer(self, address: str, path: str) -> bytes:
        origin, pages = self.origin(address), self.sites[address]
        if path == "/robots.txt":
            return reply(
                200, f"User-agent: *\nAllow: /\nSitemap: {origin}/sitemap.xml\n".encode(), kind="text/plain"
            )
        if path == "/sitemap.xml":
            return reply(200, madepages.sitemap(origin, pages), kind="text/xml")
        topic = re.fullmatch(r"/(?:topics/(\d+)\.html)?", path)
        if not topic or (number := int(topic[1] or 0)) >= pages:
            return reply(404)
        links = [madepages.path(n % pages) for n in (*range(20), *range(number + 1, number + 11))]
        return reply(200, madepages.page(address + path, links, self.sections))
