"""Ties embedding to a run: to its progress, its time limit and its summary."""

import time
from collections.abc import AsyncIterator
from concurrent.futures import Executor
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from importlib.util import find_spec
from math import inf
from typing import TYPE_CHECKING

from crawler.engine.schedule.progress import Progress
from crawler.engine.schedule.scheduler import OnProgress
from crawler.engine.schedule.session import Session, Summary
from crawler.errors import MissingExtra
from crawler.store.database import StrPath, open_reader

if TYPE_CHECKING:
    from crawler.engine.embed.embedder import Embedder


def check_embedding(embed: bool) -> None:
    """Raise if the run is to embed and cannot. That should show in the evening, not in the morning."""
    if embed and not all(map(find_spec, ("numpy", "onnxruntime"))):
        raise MissingExtra("embed")


class RunEmbedding:
    """The embedding that goes with one run of a session. Without `embed` it does nothing."""

    def __init__(self, embed: bool, cluster: Executor | None) -> None:
        self._embedder: Embedder | None = None
        if embed:
            from crawler.engine.embed import embedder  # it loads numpy, which a plain crawl does without

            self._embedder = embedder.Embedder(cluster)
        self._on_progress: OnProgress | None = None

    def close(self) -> None:
        if self._embedder:
            self._embedder.close()

    @asynccontextmanager
    async def beside(self, session: Session) -> AsyncIterator[None]:
        """Embed in the background while a session runs, and count that in its progress."""
        if self._embedder is None:
            yield
            return
        self._on_progress, session.on_progress = session.on_progress, self._report
        async with self._embedder.beside_crawl(session.db):
            yield

    async def finish(self, path: StrPath, session: Session, summary: Summary, until: float = inf) -> Summary:
        """Embed the rest, within the session's deadline and `until`, and add that to its summary.

        It may take hours, so it needs no writer's lock: another crawl or a takedown can go ahead meanwhile.
        """
        if self._embedder is None:
            return summary
        began = time.monotonic() - summary.seconds

        def may_go_on() -> bool:
            self._report(_after_crawl(summary, time.monotonic() - began))
            return not session.stop.is_set() and time.monotonic() < min(session.deadline, until)

        with closing(open_reader(path)) as db:
            embedded = await self._embedder.finish(db, may_go_on)
        if embedded.waiting and session.stop.is_set():
            summary = replace(summary, ending="interrupted")
        elif embedded.waiting and time.monotonic() >= session.deadline:
            summary = replace(summary, ending="time_limit")
        return replace(summary, seconds=time.monotonic() - began, embedding=embedded)

    def _report(self, crawl: Progress) -> None:
        if not (self._embedder and self._on_progress):
            return
        left = crawl.seconds_left
        embedding = self._embedder.progress(crawl.waiting, crawl.visited, left or 0)
        if embedding.seconds_after_crawl:
            left = (left or 0) + embedding.seconds_after_crawl
        self._on_progress(replace(crawl, seconds_left=left, embedding=embedding))


def _after_crawl(summary: Summary, elapsed: float) -> Progress:
    """The progress of a crawl that is over."""
    return Progress(
        elapsed=elapsed,
        stored=summary.pages,
        visited=0,
        waiting=0,
        requests=summary.requests,
        pages_per_second=0,
        seconds_left=None,
        hosts_working=0,
        hosts_set_aside=0,
        slowest=(),
        errors={},
    )
