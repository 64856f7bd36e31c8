"""Embeds passages as a crawl stores them.

Workers only compute. Their vectors are saved here, on the crawl's own thread and between its transactions, so
there is still one writer. Nothing records what is in hand: a passage lacks a vector until that commits.
"""

import asyncio
import logging
import sqlite3
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import asynccontextmanager
from functools import partial

from crawler.engine.embed.crew import Crew, discard
from crawler.engine.embed.forecast import EmbeddingProgress, passages_to_come
from crawler.engine.workers.pool import WorkerLost
from crawler.search.batches import Batch
from crawler.search.embedding import EmbedSummary, adopt, by_address, save
from crawler.search.jobs import first_model
from crawler.search.model import DEFAULT_MODEL, Model, stored_model
from crawler.store.database import snapshot
from crawler.store.index import retrieval, vectors

log = logging.getLogger("crawler")

_GLANCE = 0.25  # seconds between looks for new passages
_REST_AFTER_FAILURE = 60.0
# A process cannot get its priority back. Starting another takes about this long, so a short tail stays put.
_GRACE = 1.0


class Embedder:
    """One run's embedding: in the background while the crawl lasts, and then with all the CPU."""

    def __init__(self, cluster: Executor | None) -> None:
        self._cluster = cluster  # used after the crawl, since it would make the crawl's pages wait
        self._crew = Crew(background=True)
        self._model: Model | None = None
        self._choice: asyncio.Future[Model] | None = None
        self._waiting: deque[int] = deque()
        self._newest = self._new = self._embedded = 0
        self._refused: dict[int, str] = {}
        self._error: str | None = None

    def close(self) -> None:
        """End the workers, and put back what they had in hand."""
        self._waiting.extend(self._crew.in_hand)
        self._crew.close()
        if self._choice:
            discard(self._choice)
            self._choice = None

    @asynccontextmanager
    async def beside_crawl(self, db: sqlite3.Connection) -> AsyncIterator[None]:
        """Embed in the background for the length of a block, through the crawl's connection."""
        with snapshot(db):
            self._waiting.extend(vectors.lacking(db))
            self._newest = vectors.newest_passage(db)
        task = asyncio.create_task(self._keep_up(db))
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def finish(self, db: sqlite3.Connection, may_go_on: Callable[[], bool]) -> EmbedSummary:
        """Embed what is left, until all is done, the model fails or `may_go_on` says no."""
        self._find_new(db)
        grace_ends = time.monotonic() + _GRACE
        while self._left and may_go_on():
            if self._crew.is_background and (self._error or time.monotonic() > grace_ends):
                self._replace_crew(Crew(cluster=self._cluster))
            if not await self._step(db) and not self._crew.is_background:
                break
        model = stored_model(db)
        kept = max(vectors.count(db) - self._embedded, 0)
        waiting = len(set(vectors.lacking(db)) - self._refused.keys()) if self._left else 0
        name, refused = model.name if model else DEFAULT_MODEL, by_address(db, self._refused)
        return EmbedSummary(name, self._embedded, kept, refused, waiting, self._error)

    def progress(self, urls_waiting: int, urls_visited: int, crawl_seconds: float) -> EmbeddingProgress:
        """Where the embedding stands, given what the crawl has left to do."""
        passages = self._left + passages_to_come(urls_waiting, urls_visited, self._new)
        is_held_back = self._crew.is_background and not (self._model and self._model.endpoint)
        seconds = self._crew.speed.seconds_after_crawl(passages, crawl_seconds, is_held_back)
        return EmbeddingProgress(self._embedded, self._left, None if self._error else seconds)

    @property
    def _left(self) -> int:
        return len(self._waiting) + len(self._crew.in_hand)

    def _replace_crew(self, crew: Crew) -> None:
        self.close()
        self._crew = crew

    async def _keep_up(self, db: sqlite3.Connection) -> None:
        while True:
            self._find_new(db)
            earlier = self._error
            if not await self._step(db):
                if self._error != earlier:
                    log.warning(
                        "Embedding failed, and will be tried again. The crawl goes on: %s", self._error
                    )
                self._replace_crew(Crew(background=True))
                await asyncio.sleep(_REST_AFTER_FAILURE)

    def _find_new(self, db: sqlite3.Connection) -> None:
        if ids := vectors.lacking_after(db, self._newest):
            self._waiting.extend(ids)
            self._newest = ids[-1]
            self._new += len(ids)

    async def _step(self, db: sqlite3.Connection) -> bool:
        """Hand out work and save what comes back, for a moment. False if that failed."""
        try:
            if self._model is None:
                await self._choose_model(db)
            else:
                self._hand_out(db, self._model)
                await self._crew.collect(_GLANCE, partial(self._save, db, self._model))
        except Exception as error:  # whatever it is, the crawl must not suffer for it
            is_crash = isinstance(error, WorkerLost)
            self._error = (
                "the model crashed its worker, which may need more memory" if is_crash else str(error)
            )
            self._model = None  # another embed may have replaced it
            return False
        return True

    async def _choose_model(self, db: sqlite3.Connection) -> None:
        if vectors.exist(db):
            self._model = stored_model(db)
        elif not self._waiting:
            await asyncio.sleep(_GLANCE)
        else:
            self._choice = self._choice or self._crew.run_here(first_model, stored_model(db))
            await asyncio.wait([self._choice], timeout=_GLANCE)
            if self._choice.done():
                model, self._choice = self._choice.result(), None
                adopt(db, model, replacing=False)
                self._model = model

    def _hand_out(self, db: sqlite3.Connection, model: Model) -> None:
        while self._waiting and (wanted := self._crew.wanted(model)):
            ids = [self._waiting.popleft() for _ in range(min(wanted, len(self._waiting)))]
            try:
                self._crew.hand_out(retrieval.entries(db, ids), model)
            except Exception:
                self._waiting.extend(ids)
                raise

    def _save(self, db: sqlite3.Connection, model: Model, batch: Batch) -> None:
        self._embedded += save(db, model, batch)
        self._refused |= batch.refused
        self._error = None
