"""Searches by many people at once. Each has a connection to itself, so a slow one holds up no other."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.corpus import Corpus
from crawler.errors import CrawlerError, UsageError
from crawler.store.database import is_writable

if TYPE_CHECKING:
    from crawler.search.hits import Hit

FileIdentity = tuple[int, ...]

_IDLE_KEPT = 32
_MODEL_REST_SECONDS = 30


@dataclass(frozen=True)
class Found:
    """A search's hits, and why they are keyword matches alone if more was meant."""

    hits: "list[Hit]"
    notice: str | None = None


class Searches:
    """A pool of open corpora, which keep what they have loaded from one search to the next."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._idle: list[tuple[FileIdentity, Corpus]] = []
        self._model_failure: str | None = None
        self._next_try = 0.0

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop()[1].close()

    def search(self, query: str, k: int, mode: str | None = None, **options: Any) -> Found:
        """Search in this mode. While the embedding model fails, a hybrid search gives its keyword half."""
        with self._corpus() as corpus:
            if mode not in (None, "hybrid"):
                return Found(corpus.search(query, k, mode=mode, **options))
            if not (failure := self._standing_failure()):
                try:
                    hits = corpus.search(query, k, mode=mode, **options)
                except UsageError:
                    raise
                except CrawlerError as error:
                    self._model_failure = failure = str(error.__cause__ or error)
                    self._next_try = time.monotonic() + _MODEL_REST_SECONDS
                else:
                    self._model_failure = None
                    return Found(hits)
            notice = f"These are keyword matches only, because the embedding model failed: {failure}"
            return Found(corpus.search(query, k, mode="keyword", **options), notice)

    def _standing_failure(self) -> str | None:
        """Why the model is not to be asked now. After each rest one search asks it, and the others go on."""
        with self._lock:
            if time.monotonic() < self._next_try:
                return self._model_failure
            self._next_try = time.monotonic() + _MODEL_REST_SECONDS
            return None

    @contextmanager
    def _corpus(self) -> Iterator[Corpus]:
        file = current_file(self._path)
        corpus = self._take_idle(file) or Corpus(self._path)
        try:
            yield corpus
        finally:
            with self._lock:
                self._idle.append((file, corpus))
                if len(self._idle) > _IDLE_KEPT:
                    self._idle.pop(0)[1].close()

    def _take_idle(self, file: FileIdentity) -> Corpus | None:
        """The corpus that was used last, passing over those whose file has since been replaced."""
        with self._lock:
            while self._idle:
                opened, corpus = self._idle.pop()
                if opened == file:
                    return corpus
                corpus.close()
        return None


def current_file(path: Path) -> FileIdentity:
    """Identify the file, so that a connection is dropped once it would no longer see what is there."""
    try:
        file = path.stat()
    except FileNotFoundError:
        raise CrawlerError(f"{path.name} has been moved or deleted") from None
    follows_writes = is_writable(path)  # a read-only file is read as standing still
    return file.st_dev, file.st_ino, 0 if follows_writes else file.st_mtime_ns
