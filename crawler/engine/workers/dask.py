"""Where the CPU work runs: local worker processes, or an existing Dask cluster."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

from crawler import limits
from crawler.engine.workers.pool import ExecutorLost, WorkerLost, WorkerPool
from crawler.errors import CrawlerError, UsageError, require

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("crawler")

_CONNECT_SECONDS = 10
_STARTING_SECONDS = 120  # for a cluster's first worker
_LOST = "the Dask scheduler was lost; the same command carries on from here"
_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?)://)?[^/\s]+:\d{1,5}")

Cluster = str | Executor | None
"""The address of a Dask scheduler, an executor that the caller keeps, or None for local workers."""


def open_executor(cluster: Cluster) -> AbstractContextManager[Executor]:
    """The executor that reads pages. Unless it is the caller's, each call has a deadline and a memory cap."""
    if isinstance(cluster, Executor):
        return nullcontext(cluster)
    return cluster_executor(cluster, limits.PARSE_SECONDS) if cluster else WorkerPool()


@contextmanager
def cluster_executor(address: str, deadline: float | None = None) -> Iterator[Executor]:
    """An executor on a Dask cluster. With a `deadline`, a call that takes more seconds fails alone."""
    if not _ADDRESS.fullmatch(address):
        raise UsageError(f"{address} is not a scheduler's address, such as tcp://scheduler:8786")
    dask = require("distributed", "cluster")
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise CrawlerError(f"cannot reach a Dask scheduler at {address}") from error
    with client:
        if not client.nthreads():
            _wait_for_a_worker(client, address)
        try:
            client.submit(_probe, pure=False).result()
        except Exception as error:
            raise CrawlerError(f"the workers at {address} need polite-crawler installed: {error}") from error
        yield _DaskExecutor(dask, client.get_executor(pure=False), deadline)


def _wait_for_a_worker(client: Any, address: str) -> None:
    log.info("Waiting up to %d s for a worker to join the Dask cluster at %s.", _STARTING_SECONDS, address)
    try:
        client.wait_for_workers(1, timeout=_STARTING_SECONDS)
    except TimeoutError:
        raise CrawlerError(
            f"the Dask cluster at {address} has no workers after {_STARTING_SECONDS} s"
        ) from None


def _call_within(deadline: float, call: Callable[[], T]) -> T:
    """Run a call on a Dask worker. Its threads cannot be stopped, so each has a process that can."""
    return _pool_of(threading.get_ident(), deadline).submit(call).result()


@cache
def _pool_of(thread: int, deadline: float) -> WorkerPool:
    """It lasts as long as the Dask worker, since starting a process costs as much as many pages."""
    return WorkerPool(size=1, deadline=deadline)


def _probe() -> None:
    """Running this proves that a worker can import the package."""


class _DaskExecutor(Executor):
    """Dask's executor with the local pool's errors. Dask itself runs a call again when its worker is lost."""

    def __init__(self, dask: ModuleType, executor: Executor, deadline: float | None) -> None:
        self._dask, self._executor, self._deadline = dask, executor, deadline

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> "Future[T]":
        future: Future[T] = Future()
        try:
            if self._deadline is None:
                remote = self._executor.submit(fn, *args, **kwargs)
            else:
                remote = self._executor.submit(_call_within, self._deadline, partial(fn, *args, **kwargs))
        except self._dask.client.ClosedClientError as error:
            raise ExecutorLost(_LOST) from error
        remote.add_done_callback(lambda _: self._relay(remote, future))
        return future

    def _relay(self, remote: "Future[Any]", future: "Future[Any]") -> None:
        if not future.set_running_or_notify_cancel():
            return
        error = ExecutorLost(_LOST) if remote.cancelled() else remote.exception()
        if isinstance(error, self._dask.KilledWorker):
            error = WorkerLost("it crashed several workers")
        if error:
            future.set_exception(error)
        else:
            future.set_result(remote.result())
