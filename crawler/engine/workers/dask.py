"""Where the CPU work runs: local worker processes, or an existing Dask cluster."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

from crawler.engine.workers.pool import ExecutorLost, WorkerLost, WorkerPool
from crawler.errors import CrawlerError, UsageError, require

P = ParamSpec("P")
T = TypeVar("T")

_CONNECT_SECONDS = 10
_LOST = "the Dask scheduler was lost; the same command carries on from here"
_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?)://)?[^/\s]+:\d{1,5}")

Cluster = str | Executor | None
"""The address of a Dask scheduler, an executor that the caller keeps, or None for local workers."""


def open_executor(cluster: Cluster) -> AbstractContextManager[Executor]:
    if isinstance(cluster, Executor):
        return nullcontext(cluster)
    return cluster_executor(cluster) if cluster else WorkerPool()


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    if not _ADDRESS.fullmatch(address):
        raise UsageError(f"{address} is not a scheduler's address, such as tcp://scheduler:8786")
    dask = require("distributed", "cluster")
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise CrawlerError(f"cannot reach a Dask scheduler at {address}") from error
    with client:
        if not client.nthreads():
            raise CrawlerError(f"the Dask cluster at {address} has no workers")
        try:
            client.submit(_probe, pure=False).result()
        except Exception as error:
            raise CrawlerError(f"the workers at {address} need polite-crawler installed: {error}") from error
        yield _DaskExecutor(dask, client.get_executor(pure=False))


def _probe() -> None:
    """Running this proves that a worker can import the package."""


class _DaskExecutor(Executor):
    """Dask's executor with the local pool's errors. Dask itself runs a call again when its worker is lost."""

    def __init__(self, dask: ModuleType, executor: Executor) -> None:
        self._dask, self._executor = dask, executor

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> "Future[T]":
        future: Future[T] = Future()
        try:
            remote = self._executor.submit(fn, *args, **kwargs)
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
        future.set_exception(error) if error else future.set_result(remote.result())
