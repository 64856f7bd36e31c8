"""The ways in which a made site goes wrong."""

import asyncio
import gzip
import random
import re
import zlib
from asyncio import StreamWriter
from collections.abc import Awaitable, Callable

from benchmarks import madepages
from benchmarks.madeweb import Fault, reply

_BOMB = gzip.compress(bytes(1_000_000)) * 200
_CLOSE = "Connection: close"
Misdeed = Callable[[str, StreamWriter], Awaitable[None]]


def _on(
    share: float, misdeed: Misdeed, *, spares: tuple[str, ...] = ("/", "/robots.txt", "/sitemap.xml")
) -> Fault:
    """A fault that always strikes the same share of a site's paths."""

    async def fault(path: str, writer: StreamWriter) -> bool:
        struck = path not in spares and zlib.crc32(path.encode()) < share * 2**32
        if struck:
            await misdeed(path, writer)
        return struck

    return fault


def _sends(answer: Callable[[str], bytes]) -> Misdeed:
    async def send(path: str, writer: StreamWriter) -> None:
        writer.write(answer(path))
        await writer.drain()

    return send


async def _hang(path: str, writer: StreamWriter) -> None:
    await asyncio.sleep(60)


async def _reset(path: str, writer: StreamWriter) -> None:
    writer.transport.abort()


async def _drip(path: str, writer: StreamWriter) -> None:
    writer.write(reply(200, b" " * 1_000)[:-1_000])
    for _ in range(1_000):
        writer.write(b" ")
        await writer.drain()
        await asyncio.sleep(1)


def _calendar(path: str) -> bytes:
    """Every address gives the same text and a link to one more month."""
    month = re.search(r"month=(\d+)", path)
    page = madepages.page("calendar", [f"/calendar?month={int(month[1]) + 1 if month else 0}"], sections=1)
    return reply(200, page, _CLOSE)


FAULTS: dict[str, Fault] = {
    "always 429": _on(1, _sends(lambda _: reply(429, b"", "Retry-After: 2", _CLOSE))),
    "always 503": _on(1, _sends(lambda _: reply(503, b"", _CLOSE)), spares=()),
    "never answers": _on(1, _hang, spares=()),
    "some 500": _on(0.1, _sends(lambda _: reply(500, b"", _CLOSE))),
    "some hang": _on(0.05, _hang),
    "some drip": _on(0.05, _drip),
    "some reset": _on(0.1, _reset),
    "some cut off": _on(0.1, _sends(lambda path: reply(200, madepages.page(path, []))[:-500])),
    "redirect loops": _on(0.1, _sends(lambda path: reply(302, b"", f"Location: {path}", _CLOSE))),
    "gzip bombs": _on(0.1, _sends(lambda _: reply(200, _BOMB, "Content-Encoding: gzip", _CLOSE))),
    "binary as HTML": _on(
        0.1, _sends(lambda path: reply(200, random.Random(path).randbytes(50_000), _CLOSE))
    ),
    "deep nesting": _on(0.05, _sends(lambda _: reply(200, b"<div>" * 50_000, _CLOSE))),
    "endless calendar": _on(1, _sends(_calendar)),
}
