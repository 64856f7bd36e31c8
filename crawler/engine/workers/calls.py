"""The calls that wait for a pool's workers."""

import threading
from collections import deque
from concurrent.futures import Future
from typing import Any, NamedTuple

# Waking a worker, and the event loop after it, is paid once for a batch and not for each page.
_LARGEST_BATCH = 8
# A batch's results come together, so large calls, which are slow, get little company.
_BATCH_BYTES = 1_000_000


class Call(NamedTuple):
    """A pickled function with its arguments, and where its result goes."""

    future: "Future[Any]"
    message: bytes


class CallQueue:
    """A queue between threads that hands out calls in batches, once there are plenty for every worker."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._for_any, self._for_first = deque[Call](), deque[Call]()
        self._changed = threading.Condition()
        self._closed = False

    def __len__(self) -> int:
        """Count the calls that any worker may take."""
        return len(self._for_any)

    def put(self, call: Call, for_first: bool) -> None:
        with self._changed:
            (self._for_first if for_first else self._for_any).append(call)
            self._changed.notify_all()

    def take(self, is_first: bool) -> list[Call]:
        """Wait for a worker's next calls. There are none once the queue is closed and empty."""
        with self._changed:
            while True:
                if is_first and self._for_first:
                    return [self._for_first.popleft()]
                if self._for_any:
                    return self._batch()
                if self._closed:
                    return []
                self._changed.wait()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _batch(self) -> list[Call]:
        """Take at least one call, and leave most for whichever worker is free first."""
        share = min(len(self._for_any) // (self._workers + 1), _LARGEST_BATCH)
        batch = [self._for_any.popleft()]
        size = len(batch[0].message)
        while len(batch) < share and size < _BATCH_BYTES:
            batch.append(self._for_any.popleft())
            size += len(batch[-1].message)
        return batch
