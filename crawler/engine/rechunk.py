"""Cutting the stored Markdown anew, with no network."""

import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from itertools import islice

from crawler.engine.near_duplicates import link_near_duplicates
from crawler.engine.plan.queueing import check_tokenizer
from crawler.engine.workers.dask import open_executor
from crawler.engine.workers.jobs import recut
from crawler.engine.workers.ordered import in_order
from crawler.engine.workers.pool import WorkerLost
from crawler.errors import CrawlerError, UsageError
from crawler.models import Chunking, Document
from crawler.settings.fields import CHUNK_FIELDS
from crawler.settings.layers import build_chunking, check_options
from crawler.store import pending, reading
from crawler.store.database import (
    StrPath,
    open_writer,
    read_chunking,
    transaction,
    write_chunking,
)
from crawler.store.documents import editing

_BATCH = 64


def rechunk(
    db: StrPath = "crawl.db",
    *,
    cluster: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    **settings: object,
) -> int:
    """Cut the stored Markdown with new `chunk_tokens`, `overlap`, `tokenizer` or `chunk_links`.

    It is one transaction, so a corpus is never half of one and half of the other. Returns the page count.
    """
    options = check_options(settings)
    if stray := options.keys() - CHUNK_FIELDS:
        raise UsageError(f"rechunk does not change {min(stray)}")
    with open_writer(db) as connection, open_executor(cluster) as executor:
        chunking = build_chunking(options, read_chunking(connection))
        check_tokenizer(chunking)
        ids, done = reading.document_ids(connection), 0
        results = _recut_all(connection, executor, ids, chunking)
        with transaction(connection):
            while batch := list(islice(results, _BATCH)):
                with editing(connection) as documents:
                    for url_id, document in batch:
                        documents.recut(url_id, document)
                done += len(batch)
                if on_progress:
                    on_progress(done, len(ids))
            pending.discard_replacements(connection)
            write_chunking(connection, chunking)
        link_near_duplicates(connection)
    return len(ids)


def _recut_all(
    db: sqlite3.Connection, executor: Executor, ids: list[int], chunking: Chunking
) -> Iterator[tuple[int, Document]]:
    def submit(url_id: int) -> Future[Document]:
        return executor.submit(recut, reading.stored_page(db, url_id), chunking)

    for url_id, future in in_order(ids, submit):
        try:
            yield url_id, future.result()
        except WorkerLost as lost:
            raise CrawlerError(
                f"{reading.stored_page(db, url_id).url} could not be cut, so nothing changed: {lost}"
            ) from lost
