"""Standard error that may lose messages, so that losing it never costs the work."""

import io
import os
import sys
import threading
from contextlib import suppress
from typing import Any, BinaryIO

_PATIENCE_SECONDS = 2


def make_lossy() -> None:
    """From now on, no write to standard error raises an error or waits for long."""
    original: Any = sys.stderr
    if original is None:  # the process was started with it closed
        sys.stderr = open(os.devnull, "w", errors="replace")  # noqa: SIM115
    elif sys.stderr is sys.__stderr__:  # a program that embeds the command keeps the stream that it set
        # Below any buffer, which would keep what could not be written and fail again at exit.
        unbuffered = getattr(original.buffer, "raw", original.buffer)
        sys.stderr = io.TextIOWrapper(
            _Lossy(unbuffered), original.encoding, original.errors, line_buffering=True
        )


class _Lossy(io.RawIOBase):
    """A stream that drops what it cannot deliver.

    A terminal may close or be paused, a log's disk may fill, and a pipe's reader may leave or stop reading.
    """

    name = "<stderr>"

    def __init__(self, target: BinaryIO) -> None:
        self._target = target
        self._writing = threading.Lock()
        self._writer: threading.Thread | None = None

    def write(self, data: Any) -> int:
        with self._writing:
            is_stuck = self._writer is not None and self._writer.is_alive()
            if data and not is_stuck:
                self._writer = threading.Thread(target=self._deliver, args=(bytes(data),), daemon=True)
                self._writer.start()
                self._writer.join(_PATIENCE_SECONDS)
        return len(data)

    def _deliver(self, data: bytes) -> None:
        with suppress(OSError):
            while data and (written := self._target.write(data)):
                data = data[written:]

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._target.isatty()

    def fileno(self) -> int:
        return self._target.fileno()
