"""One database file, read by many threads for as long as a server runs."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from crawler.corpus import Corpus
from crawler.serve.changes import summarise_changes
from crawler.serve.overview import read_overview
from crawler.serve.searching import Searches, current_file
from crawler.store import browsing
from crawler.store.database import snapshot

Value = TypeVar("Value")


class Library:
    """The service's way into the corpus.

    No snapshot outlives a call, so a crawl's log can be folded in and a takedown can finish.
    """

    def __init__(self, path: Path) -> None:
        Corpus(path).close()  # a wrong file is refused at the start, not in each answer
        self.path = path.absolute()  # for the commands that are shown, which may be run from any folder
        self._searches = Searches(self.path)
        self.search = self._searches.search
        self.overview = Reused(self, read_overview, rest_factor=5)
        self.latest_changes = Reused(self, lambda corpus: summarise_changes(corpus, None, 5), rest_factor=10)
        self.choices = Reused(self, lambda corpus: browsing.choices(corpus.connection), rest_factor=20)

    def close(self) -> None:
        self._searches.close()

    @contextmanager
    def reading(self) -> Iterator[Corpus]:
        """One state of the corpus, on a connection of the caller's own."""
        current_file(self.path)
        with Corpus(self.path) as corpus, snapshot(corpus.connection):
            yield corpus


class Reused(Generic[Value]):
    """A reading of the whole corpus, kept for a multiple of its cost, to leave the machine to the crawl."""

    def __init__(self, library: Library, read: Callable[[Corpus], Value], rest_factor: int) -> None:
        self._library, self._read, self._rest_factor = library, read, rest_factor
        self._lock = threading.Lock()
        self._good_until = float("-inf")

    def __call__(self) -> Value:
        with self._lock:
            started = time.monotonic()
            if self._good_until <= started:
                with self._library.reading() as corpus:
                    self._value = self._read(corpus)
                self._good_until = started + (time.monotonic() - started) * self._rest_factor
            return self._value
