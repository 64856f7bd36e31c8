"""Keeps the keyword index up with a run. The workers build it, and this process only reads and saves."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from concurrent.futures import Executor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import islice

from crawler.engine.workers.pool import WorkerLost, WorkerPool
from crawler.store.database import transaction
from crawler.store.index import keywords, segments

_PAUSE_SECONDS = 0.5
_AT_ONCE = 4  # segments; each waits its turn behind the pages, so one at a time falls behind a fast crawl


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
        ranges = keywords.ranges_to_build(self.db)
        with suppress(WorkerLost):
            while some := list(islice(ranges, _AT_ONCE)):
                await self._index(some)

    async def _follow(self) -> None:
        with suppress(WorkerLost):
            while True:
                waiting = islice(keywords.waiting_spans(self.db, keywords.indexed_until(self.db)), _AT_ONCE)
                await self._index([(span.after, span.until) for span in waiting if span.is_full])
                await asyncio.sleep(_PAUSE_SECONDS)

    async def _index(self, ranges: list[tuple[int, int]]) -> None:
        """Save in order, since all that lies before the last saved segment counts as indexed."""
        # Each worker that builds segments loads numpy and stems the same words again, so one does it all.
        executor = self.executor
        submit = executor.submit_to_first if isinstance(executor, WorkerPool) else executor.submit
        building = [
            submit(segments.build, after, until, keywords.passages_in(self.db, after, until))
            for after, until in ranges
        ]
        for future in building:
            segment = await asyncio.wrap_future(future)
            with transaction(self.db):
                keywords.save(self.db, segment)
