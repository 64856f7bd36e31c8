"""Gives each passage its vectors. Safe beside a crawl: it writes in short transactions of its own."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from threading import Event

from crawler import machine
from crawler.errors import CrawlerError, UsageError
from crawler.search.batches import Batch, embed_batch
from crawler.search.encoders import encoder_for
from crawler.search.model import Model, stored_model
from crawler.search.model_choice import choose_model
from crawler.settings.layers import check_options
from crawler.store.database import transaction
from crawler.store.index import retrieval, vectors
from crawler.store.index.keywords import Entry

Progress = Callable[[int, int], None]
"""Called with the passages done and the passages to do."""

BATCH_SIZE = 32
ENDPOINT_REQUESTS = 4
CLUSTER_BATCHES = 64


@dataclass(frozen=True)
class EmbedSummary:
    """What one run of embedding did."""

    model: str
    embedded: int
    kept: int  # passages that had their vectors already
    refused: tuple[tuple[str, str], ...] = ()  # (URL, the model's reason); the next run tries them again
    # Only beside a crawl, which outlives a failing model and may end before the embedding does:
    waiting: int = 0  # passages that were not reached
    error: str | None = None

    @property
    def has_failed(self) -> bool:
        """Whether the model broke down, or refused every passage of the database."""
        return bool(self.error or (self.refused and not self.embedded and not self.kept))


def embed(
    db: sqlite3.Connection,
    *,
    model: str | None = None,
    endpoint: str | None = None,
    onnx_file: str | None = None,
    pooling: str | None = None,
    query_prefix: str | None = None,
    passage_prefix: str | None = None,
    window: int | None = None,
    tokenizer: str | None = None,
    replace: bool = False,
    batch_size: int = BATCH_SIZE,
    workers: int | None = None,
    executor: Executor | None = None,
    on_progress: Progress | None = None,
) -> EmbedSummary:
    """Embed the passages that lack a vector, with the database's model unless another is named.

    Another model is refused while vectors exist; `replace` drops them first.
    """
    if batch_size < 1 or (workers is not None and workers < 1):
        raise UsageError("the batch size and the number of workers must be at least 1")
    settings = {
        "pooling": pooling,
        "query_prefix": query_prefix,
        "passage_prefix": passage_prefix,
        "window": window,
        "tokenizer": check_options({"tokenizer": tokenizer}).get("tokenizer"),
    }
    fresh = replace or not vectors.exist(db)
    chosen = choose_model(stored_model(db), model, endpoint, onnx_file, settings, fresh=fresh)
    adopt(db, chosen, replacing=replace)
    return embed_missing(db, chosen, batch_size, workers, executor, on_progress)


def adopt(db: sqlite3.Connection, model: Model, *, replacing: bool) -> None:
    """Make a model the database's own, dropping the vectors of any other."""
    with transaction(db):
        current = stored_model(db)
        if current != model and vectors.exist(db) and not replacing:
            raise CrawlerError("another embed has just begun with a different model")
        if replacing or current != model:
            vectors.start_over(db, model.dumps())


def embed_missing(
    db: sqlite3.Connection,
    model: Model,
    batch_size: int = BATCH_SIZE,
    workers: int | None = None,
    executor: Executor | None = None,
    on_progress: Progress | None = None,
) -> EmbedSummary:
    """Embed the passages that lack a vector, with the model that the database has adopted."""
    ids, kept = vectors.lacking(db), vectors.count(db)
    report = on_progress or (lambda done, total: None)
    report(0, len(ids))
    if ids and not executor:
        encoder_for(model)  # once, not in each thread
    threads = workers or (ENDPOINT_REQUESTS if model.endpoint else machine.cores())
    batches = (retrieval.entries(db, ids[at : at + batch_size]) for at in range(0, len(ids), batch_size))
    embedded, refused = 0, dict[int, str]()
    ahead = (workers or CLUSTER_BATCHES) if executor else 2 * threads
    with nullcontext((executor, None)) if executor else own_threads(threads) as (pool, stop):
        work = partial(embed_batch, model=model, batch_size=batch_size, stop=stop)
        for batch in _as_they_finish(pool, ahead, work, batches):
            embedded += save(db, model, batch)
            refused |= batch.refused
            report(embedded + len(refused), len(ids))
    return EmbedSummary(model.name, embedded, kept, by_address(db, refused))


def by_address(db: sqlite3.Connection, refused: dict[int, str]) -> tuple[tuple[str, str], ...]:
    """Pair the reason for each refused passage with the URL at which it is cited."""
    cited = retrieval.cite(db, list(refused), retrieval.Filters())
    return tuple((cited[key].url, refused[key]) for key in cited)


@contextmanager
def own_threads(count: int) -> Iterator[tuple[Executor, Event]]:
    """Start threads, with the event that stops them. The model and the network both release the GIL."""
    stop = Event()
    with ThreadPoolExecutor(count) as pool:
        try:
            yield pool, stop
        finally:
            stop.set()  # or Ctrl-C would wait for an endpoint's retries


def _as_they_finish(
    pool: Executor, ahead: int, work: Callable[[list[Entry]], Batch], batches: Iterator[list[Entry]]
) -> Iterator[Batch]:
    running: set[Future[Batch]] = set()
    try:
        while True:
            more = islice(batches, ahead - len(running))
            running |= {pool.submit(work, entries) for entries in more}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            # What succeeded is saved before a failure is raised.
            yield from (future.result() for future in sorted(done, key=lambda f: f.exception() is not None))
    finally:
        for future in running:
            future.cancel()


def save(db: sqlite3.Connection, model: Model, batch: Batch) -> int:
    """Store a batch's vectors, and count those whose passages still exist. No passage's id is ever reused."""
    with transaction(db):
        if stored_model(db) != model:
            raise CrawlerError("another embed has replaced the model")
        return vectors.save(db, batch.packed)


def vectors_of(db: sqlite3.Connection, passage_ids: Iterable[int]) -> dict[int, list[float]]:
    """One unit vector for each of these passages that is embedded: the mean of its windows."""
    model, stored = stored_model(db), vectors.windows(db, passage_ids)
    if model is None or not stored:
        return {}
    from crawler.search.packing import unit_length, unpack

    means = {key: unit_length(unpack(blob, model.dimensions).mean(axis=0)) for key, blob in stored.items()}
    return {key: mean.astype(float).round(6).tolist() for key, mean in means.items()}
