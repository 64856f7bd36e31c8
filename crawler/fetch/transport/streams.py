"""A socket as httpcore reads and writes it, with or without TLS."""

import re
import ssl
from typing import Any

import anyio
import anyio.abc
import httpcore
from anyio.streams.tls import TLSStream

from crawler.fetch.transport.sockets import Socket

_LONGEST_HEAD = 100 * 1024  # httpcore refuses more
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_INTERIM_REPLY = re.compile(rb"HTTP/1\.[01] 1")
_NAME = rb"[-!#$%&'*+.^_`|~0-9A-Za-z]++"
# A line that starts with a space continues the header before it.
_MALFORMED_LINE = re.compile(rb"\n(?!%b:|[ \t])(?:(%b)[ \t]+(?=:)|.*)" % (_NAME, _NAME))


class Stream(httpcore.AsyncNetworkStream):
    """A socket with any layers of TLS over it: one for a site, and one more for an HTTPS proxy.

    The TLS is anyio's. asyncio's keeps 256 KiB for each connection, which hundreds of hosts cannot afford.
    """

    def __init__(self, socket: Socket, top_layer: anyio.abc.ByteStream) -> None:
        self._socket = socket
        self._top_layer = top_layer
        self._expects_head = False
        self._unread = b""

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._expects_head:
            return await self._read_head(max_bytes)
        return await self._receive(max_bytes)

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer:
            self._expects_head = buffer.startswith(b"GET ")
            await self._top_layer.send(buffer)

    async def aclose(self) -> None:
        self._socket.close()

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> "Stream":
        assert server_hostname is not None
        try:
            # Many servers close without a TLS farewell. HTTP's own framing tells a short body.
            secured = await TLSStream.wrap(
                self._top_layer,
                hostname=server_hostname.strip("[]"),
                ssl_context=ssl_context,
                standard_compatible=False,
            )
        except (anyio.EndOfStream, anyio.BrokenResourceError):
            raise ConnectionResetError("the connection was closed during the TLS handshake") from None
        return Stream(self._socket, secured)

    def get_extra_info(self, info: str) -> Any:
        return self._socket.is_readable if info == "is_readable" else None

    async def _receive(self, max_bytes: int) -> bytes:
        if self._unread:
            piece, self._unread = self._unread, b""
            return piece
        try:
            return await self._top_layer.receive(max_bytes)
        except anyio.EndOfStream:
            return b""
        except anyio.BrokenResourceError:
            raise ConnectionResetError("the connection was reset") from None

    async def _read_head(self, max_bytes: int) -> bytes:
        """Read a reply's status line and headers whole, and mend them."""
        self._expects_head = False
        data = await self._receive(max_bytes)
        searched = 0
        while not (end := _END_OF_HEAD.search(data, searched)):
            may_be_head = b"HTTP/".startswith(data[:5]) and len(data) <= _LONGEST_HEAD
            if not may_be_head or not (piece := await self._receive(max_bytes)):
                return data
            searched = max(len(data) - 2, 0)
            data += piece
        head, rest = _mended(data[: end.start()]) + end[0], data[end.end() :]
        if _INTERIM_REPLY.match(head):
            self._expects_head, self._unread = True, rest
            return head
        return head + rest


def _mended(head: bytes) -> bytes:
    """Close up `Name : value`, and drop a line that is no header, as browsers do. httpcore refuses both."""
    return _MALFORMED_LINE.sub(lambda line: b"\n" + line[1] if line[1] else b"", head)
