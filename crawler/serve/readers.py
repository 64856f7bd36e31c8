"""One database file, read by many threads for as long as a server runs."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.corpus import Corpus, Record
from crawler.errors import CrawlerError
from crawler.seeds import parse_seed
from crawler.serve.overview import Overview, read_overview
from crawler.store import browsing, sources
from crawler.store.database import snapshot

if TYPE_CHECKING:
    from crawler.search.hits import Hit

_REST_FACTOR = 5  # an overview is reused for this many times what it cost, to leave the machine to the crawl


class NoSuchPage(CrawlerError):
    """The corpus has no page at this address."""


class Library:
    """No snapshot outlives a call, so a crawl's log can be folded in and a takedown can finish."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._searched = Corpus(path)  # kept open, as it holds the embedding model
        self._file = path.stat()
        self._search_lock, self._overview_lock = threading.Lock(), threading.Lock()
        self._overview: tuple[float, Overview] | None = None

    def close(self) -> None:
        with self._search_lock:
            self._searched.close()

    @contextmanager
    def reading(self) -> Iterator[Corpus]:
        """One state of the corpus, on a connection of the caller's own."""
        self._current_file()
        with Corpus(self.path) as corpus, snapshot(corpus.connection):
            yield corpus

    def search(self, query: str, k: int, **options: Any) -> "list[Hit]":
        with self._search_lock:
            if not os.path.samestat(self._file, file := self._current_file()):
                # The file was replaced, as by a crawl from scratch.
                earlier, self._searched, self._file = self._searched, Corpus(self.path), file
                earlier.close()
            return self._searched.search(query, k, **options)

    def _current_file(self) -> os.stat_result:
        try:
            return self.path.stat()
        except FileNotFoundError:
            raise CrawlerError(f"{self.path.name} has been moved or deleted") from None

    def overview(self) -> Overview:
        with self._overview_lock:
            started = time.monotonic()
            if self._overview is None or self._overview[0] <= started:
                with self.reading() as corpus:
                    overview = read_overview(corpus)
                self._overview = (started + (time.monotonic() - started) * _REST_FACTOR, overview)
            return self._overview[1]


def find_page(corpus: Corpus, url: str, source: str | None, country: str | None) -> Record:
    """Raises NoSuchPage, saying what became of the URL."""
    if page := corpus.page(url, source=source, country=country):
        return page
    fates, url = corpus.why(url), parse_seed(url).url  # without any password that was typed
    stored = [fate for fate in fates if fate.state == "stored"]
    if not stored:
        fate = fates[0].explanation if fates else "The crawl has never seen this address."
        raise NoSuchPage(f"there is no page at {url}. {fate}")
    # The address was typed in another form, such as without its scheme.
    if page := corpus.page(stored[0].url, source=source, country=country):
        return page
    raise NoSuchPage(f"there is no page at {url} in this source and country")


def list_pages(
    corpus: Corpus, source: str | None, country: str | None, after: int, limit: int
) -> tuple[list[dict[str, Any]], int | None]:
    """Short rows, and the `after` of the next ones if there are more."""
    rows = browsing.page_list(corpus.connection, *selection(corpus, source, country), after, limit + 1)
    return rows[:limit], rows[limit - 1]["document_id"] if len(rows) > limit else None


def selection(corpus: Corpus, source: str | None, country: str | None) -> tuple[str | None, str | None]:
    """A source and a country as the store spells them."""
    name = source and sources.name_of(corpus.connection, source)
    return name, country and country.lower()
