"""Where the CPU work runs: local worker processes, or an existing Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext

from crawler.engine.pool import WorkerPool
from crawler.errors import CrawlerError, require

_CONNECT_SECONDS = 10

Cluster = str | Executor | None
"""The address of a Dask scheduler, an executor that the caller keeps, or None for local workers."""


def open_executor(cluster: Cluster) -> AbstractContextManager[Executor]:
    if isinstance(cluster, Executor):
        return nullcontext(cluster)
    return cluster_executor(cluster) if cluster else WorkerPool()


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """Dask runs a call again on another worker when one is lost."""
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CrawlerError(f"cannot reach a Dask scheduler at {address}") from error
    with client:
        if not client.nthreads():
            raise CrawlerError(f"the Dask cluster at {address} has no workers")
        executor = client.get_executor(pure=False)
        try:
            executor.submit(_probe).result()
        except Exception as error:
            raise CrawlerError(f"the workers at {address} need polite-crawler installed: {error}") from error
        try:
            yield executor
        finally:
            executor.shutdown(wait=False)


def _probe() -> None:
    """Running this proves that a worker can import the package."""
