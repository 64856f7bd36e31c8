"""TCP sockets, and the cap on how many are open over all hosts."""

import asyncio
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import cast

import anyio
import anyio.abc

READ_BYTES = 64 * 1024
_WANTED_FILES = 8192
_MOST_SOCKETS = 2048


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


class Socket(asyncio.BufferedProtocol, anyio.abc.ByteStream):
    """One TCP connection, which buffers little more than one read.

    anyio's own socket yields to the event loop before each write, so other work could come between a
    request's departure and its bytes. It also stops and starts polling at each read, which costs CPU time.
    """

    def __init__(self, scratch: memoryview) -> None:
        """`scratch` is shared by all sockets of a loop, since what arrives is copied out at once."""
        self.on_close: Callable[[Socket], None] = lambda socket: None
        self._scratch = scratch
        self._pieces: deque[bytes] = deque()
        self._buffered = 0
        self._has_ended = False
        self._was_reset = False
        self._reader: asyncio.Future[None] | None = None

    @property
    def is_readable(self) -> bool:
        """Whether a read would return at once. Between requests, that means that the server has left."""
        return self._has_ended or bool(self._pieces)

    async def receive(self, max_bytes: int = READ_BYTES) -> bytes:
        if not self.is_readable:
            self._transport.resume_reading()
            self._reader = asyncio.get_running_loop().create_future()
            await self._reader
        if not self._pieces:
            raise anyio.BrokenResourceError if self._was_reset else anyio.EndOfStream
        piece = self._pieces.popleft()
        if len(piece) > max_bytes:
            self._pieces.appendleft(piece[max_bytes:])
            piece = piece[:max_bytes]
        self._buffered -= len(piece)
        return piece

    async def send(self, item: bytes) -> None:
        """Write without waiting, as requests are small. A closed connection shows at the next read."""
        if not self._transport.is_closing():
            self._transport.write(item)

    async def send_eof(self) -> None:
        self._transport.write_eof()

    async def aclose(self) -> None:
        self.close()

    def close(self) -> None:
        self._has_ended = True
        self._pieces.clear()
        self._transport.abort()
        self.on_close(self)

    # asyncio calls the rest.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._scratch

    def buffer_updated(self, nbytes: int) -> None:
        self._pieces.append(bytes(self._scratch[:nbytes]))
        self._buffered += nbytes
        if self._buffered >= READ_BYTES:
            self._transport.pause_reading()
        self._wake_reader()

    def eof_received(self) -> None:
        self._has_ended = True
        self._wake_reader()

    def connection_lost(self, exc: Exception | None) -> None:
        self._was_reset = exc is not None and not self._has_ended
        self.eof_received()

    def _wake_reader(self) -> None:
        if self._reader and not self._reader.done():
            self._reader.set_result(None)


class Sockets:
    """Opens the sockets of all hosts. Each needs one of a fixed number of permits."""

    def __init__(self, permits: int, close_an_idle_one: Callable[[], bool]) -> None:
        self.waiting = 0  # for a permit
        self._permits = asyncio.Semaphore(permits)
        self._close_an_idle_one = close_an_idle_one
        self._scratch = memoryview(bytearray(READ_BYTES))

    async def take_permit(self) -> None:
        """Wait for a permit. Idle connections give theirs up first."""
        while self._permits.locked() and self._close_an_idle_one():
            pass
        self.waiting += 1
        try:
            await self._permits.acquire()
        finally:
            self.waiting -= 1

    def return_permit(self) -> None:
        self._permits.release()

    async def open(self, address: str, port: int) -> Socket:
        loop = asyncio.get_running_loop()
        _, socket = await loop.create_connection(lambda: Socket(self._scratch), address, port)
        return socket
