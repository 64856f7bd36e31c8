"""Keeps the keyword index up with a run. The workers build it, and this process only reads and saves."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from concurrent.futures import Executor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from crawler.engine.workers.pool import WorkerLost
from crawler.store.database import transaction
from crawler.store.index import keywords, segments

_PAUSE_SECONDS = 0.5


@dataclass
class Indexer:
    """Builds segments of the index on an executor. What it leaves undone is done as the database closes."""

    db: sqlite3.Connection
    executor: Executor

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        """Meanwhile, index the new passages whenever they fill a segment."""
        task = asyncio.create_task(self._follow())
        try:
            yield
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def catch_up(self) -> None:
        with suppress(WorkerLost):
            for after, until in keywords.ranges_to_build(self.db):
                await self._index(after, until)

    async def _follow(self) -> None:
        with suppress(WorkerLost):
            while True:
                span = next(keywords.waiting_spans(self.db, keywords.indexed_until(self.db)), None)
                if span and span.living == segments.CAPACITY:
                    await self._index(span.after, span.until)
                else:
                    await asyncio.sleep(_PAUSE_SECONDS)

    async def _index(self, after: int, until: int) -> None:
        passages = keywords.passages_in(self.db, after, until)
        segment = await asyncio.wrap_future(self.executor.submit(segments.build, after, until, passages))
        with transaction(self.db):
            keywords.save(self.db, segment)
