"""Lean byte streams for httpcore, on asyncio's transports. A stream buffers little more than one read.

asyncio's own TLS layer keeps 256 KiB for each connection, which hundreds of hosts cannot afford.
"""

import asyncio
import ssl
from collections import deque
from collections.abc import Callable
from typing import cast

import httpcore

READ_BYTES = 64 * 1024


class TcpStream(asyncio.BufferedProtocol, httpcore.AsyncNetworkStream):
    def __init__(self, scratch: memoryview) -> None:
        """`scratch` is shared by all streams of a loop, since what arrives is copied out at once."""
        self.ended = False
        self.after_write: Callable[[], None] | None = None  # called once
        self._scratch = scratch
        self._pieces: deque[bytes] = deque()
        self._buffered = 0
        self._error: Exception | None = None
        self._reader: asyncio.Future[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._scratch

    def buffer_updated(self, nbytes: int) -> None:
        self._pieces.append(bytes(self._scratch[:nbytes]))
        self._buffered += nbytes
        if self._buffered >= READ_BYTES:
            self._transport.pause_reading()
        self._wake()

    def eof_received(self) -> None:
        self.ended = True
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._error = None if self.ended else exc
        self.eof_received()

    def _wake(self) -> None:
        if self._reader and not self._reader.done():
            self._reader.set_result(None)

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if not self._pieces and not self.ended:
            self._transport.resume_reading()
            self._reader = asyncio.get_running_loop().create_future()
            await self._reader
        if not self._pieces:
            if self._error:
                raise ConnectionResetError("the connection was reset")
            return b""
        piece = self._pieces.popleft()
        if len(piece) > max_bytes:
            self._pieces.appendleft(piece[max_bytes:])
            piece = piece[:max_bytes]
        self._buffered -= len(piece)
        return piece

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        """Never waits: requests are small. Writing to a closed stream shows at the next read."""
        if not buffer:
            return
        if not self._transport.is_closing():
            self._transport.write(buffer)
        if notify := self.after_write:
            self.after_write = None
            notify()

    def close(self) -> None:
        self.ended = True
        self._pieces.clear()
        self._transport.abort()

    async def aclose(self) -> None:
        self.close()


class TlsStream(httpcore.AsyncNetworkStream):
    """TLS over any stream, another TLS stream included, as an HTTPS proxy needs."""

    def __init__(self, inner: httpcore.AsyncNetworkStream, context: ssl.SSLContext, host: str) -> None:
        self._inner = inner
        self._incoming = ssl.MemoryBIO()
        self._outgoing = ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)

    async def shake_hands(self) -> "TlsStream":
        while True:
            try:
                self._tls.do_handshake()
            except ssl.SSLWantReadError:
                if not await self._receive():
                    raise ConnectionResetError("the connection was closed during the TLS handshake") from None
            else:
                await self._flush()
                return self

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        while True:
            try:
                return self._tls.read(max_bytes)
            except ssl.SSLZeroReturnError:
                return b""
            except ssl.SSLWantReadError:
                # Many servers close without a TLS farewell. HTTP's own framing tells a short body.
                if not await self._receive():
                    return b""

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer:
            self._tls.write(buffer)
            await self._flush()

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def _flush(self) -> None:
        await self._inner.write(self._outgoing.read())

    async def _receive(self) -> int:
        await self._flush()
        return self._incoming.write(await self._inner.read(READ_BYTES))
