"""Gives each passage its vectors. Safe beside a crawl: it writes in short transactions of its own."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from crawler.errors import CrawlerError, UsageError
from crawler.search.model import Model, Pooling, Rejected, encoder_for, require_extra, stored_model
from crawler.search.model_choice import choose_model
from crawler.search.windows import passage_windows
from crawler.store import retrieval, vectors
from crawler.store.database import transaction
from crawler.store.keywords import Entry
from crawler.store.reading import heading_path

if TYPE_CHECKING:
    from crawler.search.packing import Matrix

Progress = Callable[[int, int], None]
"""Called with the passages done and the passages to do."""

_ENDPOINT_REQUESTS = 4
_CLUSTER_BATCHES = 64


@dataclass(frozen=True)
class EmbedSummary:
    model: str
    embedded: int
    kept: int  # passages that had their vectors already
    refused: tuple[tuple[str, str], ...] = ()  # (URL, the model's reason); the next run tries them again


@dataclass(frozen=True)
class _Batch:
    packed: list[tuple[int, bytes, bytes]]
    refused: dict[int, str]


def embed(
    db: sqlite3.Connection,
    *,
    model: str | None = None,
    endpoint: str | None = None,
    onnx_file: str | None = None,
    pooling: Pooling | None = None,
    query_prefix: str | None = None,
    passage_prefix: str | None = None,
    window: int | None = None,
    tokenizer: str | None = None,
    replace: bool = False,
    batch_size: int = 32,
    workers: int | None = None,
    executor: Executor | None = None,
    on_progress: Progress | None = None,
) -> EmbedSummary:
    """Embed the passages that lack a vector, with the database's model unless another is named.

    Another model is refused while vectors exist; `replace` drops them first.
    """
    require_extra()
    if batch_size < 1 or (workers is not None and workers < 1):
        raise UsageError("the batch size and the number of workers must be at least 1")
    settings = {
        "pooling": pooling,
        "query_prefix": query_prefix,
        "passage_prefix": passage_prefix,
        "window": window,
        "tokenizer": tokenizer,
    }
    chosen = choose_model(db, model, endpoint, onnx_file, settings, replacing=replace)
    adopt(db, chosen, replacing=replace)
    return embed_missing(db, chosen, batch_size, workers, executor, on_progress)


def adopt(db: sqlite3.Connection, model: Model, *, replacing: bool) -> None:
    with transaction(db):
        current = stored_model(db)
        if current != model and vectors.exist(db) and not replacing:
            raise CrawlerError("another embed has just begun with a different model")
        if replacing or current != model:
            vectors.start_over(db, model.dumps())


def embed_missing(
    db: sqlite3.Connection,
    model: Model,
    batch_size: int = 32,
    workers: int | None = None,
    executor: Executor | None = None,
    on_progress: Progress | None = None,
) -> EmbedSummary:
    ids, kept = vectors.lacking(db), vectors.count(db)
    report = on_progress or (lambda done, total: None)
    report(0, len(ids))
    if ids and not executor:
        encoder_for(model)  # once, not in each thread
    # Threads are enough: the model and the network both release the interpreter's lock.
    threads = workers or (_ENDPOINT_REQUESTS if model.endpoint else _cores())
    batches = (retrieval.entries(db, ids[at : at + batch_size]) for at in range(0, len(ids), batch_size))
    embedded, refused = 0, dict[int, str]()
    with nullcontext(executor) if executor else ThreadPoolExecutor(threads) as pool:
        ahead = (workers or _CLUSTER_BATCHES) if executor else 2 * threads
        for batch in _as_they_finish(pool, ahead, model, batches, batch_size):
            embedded += _save(db, model, batch)
            refused |= batch.refused
            report(embedded + len(refused), len(ids))
    cited = retrieval.cite(db, list(refused), retrieval.Filters())
    return EmbedSummary(model.name, embedded, kept, tuple((cited[key].url, refused[key]) for key in cited))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _as_they_finish(
    pool: Executor, ahead: int, model: Model, batches: Iterator[list[Entry]], batch_size: int
) -> Iterator[_Batch]:
    running: set[Future[_Batch]] = set()
    try:
        while True:
            more = islice(batches, ahead - len(running))
            running |= {pool.submit(_embed_batch, model, entries, batch_size) for entries in more}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            # What succeeded is saved before a failure is raised.
            yield from (future.result() for future in sorted(done, key=lambda f: f.exception() is not None))
    finally:
        for future in running:
            future.cancel()


def _save(db: sqlite3.Connection, model: Model, batch: _Batch) -> int:
    with transaction(db):
        if stored_model(db) != model:
            raise CrawlerError("another embed has replaced the model")
        return vectors.save(db, batch.packed)


def _embed_batch(model: Model, entries: list[Entry], batch_size: int) -> _Batch:
    """Runs in a worker. A refused batch is halved until the passage at fault stands alone."""
    try:
        return _Batch(_pack_windows(model, entries, batch_size), {})
    except Rejected as error:
        if len(entries) == 1 and batch_size == 1:
            return _Batch([], {entries[0][0]: str(error)})
    middle = (len(entries) + 1) // 2
    halves = [half for half in (entries[:middle], entries[middle:]) if half]
    parts = [_embed_batch(model, half, (batch_size + 1) // 2) for half in halves]
    return _Batch(
        [row for part in parts for row in part.packed],
        {key: reason for part in parts for key, reason in part.refused.items()},
    )


def _pack_windows(model: Model, entries: list[Entry], batch_size: int) -> list[tuple[int, bytes, bytes]]:
    import numpy as np

    from crawler.search.packing import pack

    count = encoder_for(model).count
    cut = {
        key: passage_windows(model, heading_path(title, section), text, count)
        for key, title, section, text in entries
    }
    encoded = _encoded(model, [text for texts in cut.values() for text in texts], batch_size)
    return [pack(key, np.stack(list(islice(encoded, len(texts))))) for key, texts in cut.items()]


def _encoded(model: Model, texts: list[str], batch_size: int) -> Iterator["Matrix"]:
    for at in range(0, len(texts), batch_size):
        yield from model.checked(encoder_for(model).encode(texts[at : at + batch_size]))


def vectors_of(db: sqlite3.Connection, passage_ids: Iterable[int]) -> dict[int, list[float]]:
    """One unit vector for each of these passages that is embedded: the mean of its windows."""
    model, stored = stored_model(db), vectors.windows(db, passage_ids)
    if model is None or not stored:
        return {}
    require_extra()
    from crawler.search.packing import unit_length, unpack

    means = {key: unit_length(unpack(blob, model.dimensions).mean(axis=0)) for key, blob in stored.items()}
    return {key: mean.astype(float).round(6).tolist() for key, mean in means.items()}
