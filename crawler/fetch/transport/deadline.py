"""A time allowance that is spent only while we wait for the other side, never while we wait for ourselves."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import TracebackType

_CURRENT: ContextVar["Deadline"] = ContextVar("deadline")


class Deadline:
    """A countdown that runs inside `async with`, can be paused, and raises TimeoutError at zero."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._loop = asyncio.get_running_loop()
        self._timeout: asyncio.Timeout | None = None
        self._pauses = 0

    @staticmethod
    def current() -> "Deadline":
        """The one that this task runs under, for code that a library calls back."""
        return _CURRENT.get()

    async def __aenter__(self) -> None:
        self._token = _CURRENT.set(self)
        self._timeout = asyncio.timeout(None if self._pauses else self._left)
        await self._timeout.__aenter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        assert self._timeout is not None
        _CURRENT.reset(self._token)
        self._left = self.left
        timeout, self._timeout = self._timeout, None
        await timeout.__aexit__(kind, error, traceback)

    @property
    def left(self) -> float:
        end = self._timeout.when() if self._timeout else None
        return self._left if end is None else end - self._loop.time()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock. Pauses may overlap, and may come from other tasks."""
        self._left = self.left
        self._pauses += 1
        self._reschedule()
        try:
            yield
        finally:
            self._pauses -= 1
            self._reschedule()

    def _reschedule(self) -> None:
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(None if self._pauses else self._loop.time() + self._left)
