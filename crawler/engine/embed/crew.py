"""The workers that embed, and the calls that they have been given."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from crawler import machine
from crawler.engine.embed.forecast import Speed
from crawler.engine.workers.pool import WorkerPool
from crawler.search.batches import Batch
from crawler.search.embedding import BATCH_SIZE, CLUSTER_BATCHES, ENDPOINT_REQUESTS
from crawler.search.jobs import embed_passages
from crawler.search.model import Model
from crawler.store.index.keywords import Entry

# A process holds one copy of the model. More threads than this would wait for its GIL.
_THREADS_A_PROCESS = 4
_PASSAGES_A_THREAD = 16  # in one call: a third of a second with the default model
_SPARE_CALLS = 3  # they wait in the pool, which hires another process only for a queue
_LONGEST_CALL = 3600.0


class Crew:
    """Worker processes of one priority, or a cluster. No process starts before it has work."""

    def __init__(self, background: bool = False, cluster: Executor | None = None) -> None:
        self.is_background, self.speed = background, Speed()
        self._cluster, self._processes = cluster, math.ceil(machine.cores() / _THREADS_A_PROCESS)
        self._pool = WorkerPool(self._processes, _LONGEST_CALL, memory=None, background=background)
        self._calls: dict[asyncio.Future[tuple[Batch, float]], list[int]] = {}

    def close(self) -> None:
        """End the processes, and drop what they were doing."""
        for call in self._calls:
            discard(call)
        self._pool.shutdown(wait=False)

    def run_here(self, job: Callable[..., Any], *arguments: object) -> "asyncio.Future[Any]":
        """Run a job on this machine, even if there is a cluster."""
        return asyncio.wrap_future(self._pool.submit(job, *arguments))

    @property
    def in_hand(self) -> list[int]:
        """The ids of the passages that were handed out and have not been collected."""
        return [key for ids in self._calls.values() for key in ids]

    def wanted(self, model: Model) -> int:
        """How many passages make the next call, or 0 while there are calls enough."""
        if self._cluster:
            return BATCH_SIZE if len(self._calls) < CLUSTER_BATCHES else 0
        if model.endpoint:  # one call at a time, which makes several requests at once
            return 0 if self._calls else BATCH_SIZE * ENDPOINT_REQUESTS
        has_room = len(self._calls) < self._processes + _SPARE_CALLS
        return _PASSAGES_A_THREAD * self._threads(model) if has_room else 0

    def _threads(self, model: Model) -> int:
        if self._cluster:
            return 1
        return ENDPOINT_REQUESTS if model.endpoint else math.ceil(machine.cores() / self._processes)

    def hand_out(self, entries: list[Entry], model: Model) -> None:
        call = (self._cluster or self._pool).submit(embed_passages, entries, model, self._threads(model))
        self._calls[asyncio.wrap_future(call)] = [entry[0] for entry in entries]

    async def collect(self, timeout: float, keep: Callable[[Batch], None]) -> None:
        """Wait for results and pass each to `keep`. A call that fails raises, and stays in hand."""
        if not self._calls:
            await asyncio.sleep(timeout)
            return
        started = time.monotonic()
        done, _ = await asyncio.wait(self._calls, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        self.speed.busy_seconds += time.monotonic() - started
        successes_first = sorted(done, key=lambda call: call.exception() is not None)
        for call in successes_first:
            batch, cpu_seconds = call.result()
            keep(batch)
            self.speed.passages += len(self._calls.pop(call))
            self.speed.cpu_seconds += cpu_seconds


def discard(call: "asyncio.Future[Any]") -> None:
    """Give up a call, without asyncio's complaint that its error was never looked at."""
    if not call.cancel() and not call.cancelled():
        call.exception()
