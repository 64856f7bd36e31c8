"""Finding a page, or the reason why there is none."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from crawler.corpus import Corpus, Record
from crawler.diagnosis.url import Fate, fates_at
from crawler.errors import CrawlerError
from crawler.serve.addresses import stored_address
from crawler.serve.outline import Outline
from crawler.store import browsing, sources
from crawler.store.index.retrieval import Filters


class NoSuchPage(CrawlerError):
    """The corpus has no page at an address. `fates` is what became of it in each source that has seen it."""

    def __init__(self, url: str, fates: list[Fate]) -> None:
        reasons = [f"In {place_of(fate)}: {fate.explanation}" for fate in fates]
        never = "The crawl has never seen this address."
        super().__init__(f"there is no page at {url}. {' '.join(reasons) or never}")
        self.url, self.fates = url, fates


def find_page(corpus: Corpus, typed: str, names: Sequence[str], country: str | None) -> Record:
    """The page at an address as someone typed it, in these sources or in any. Raises NoSuchPage."""
    url = stored_address(typed)
    if page := corpus.page(url, source=names, country=country):
        return page
    fates = fates_of(corpus, url)
    for fate in fates:  # it may be stored in another form, such as with http
        if page := corpus.page(fate.url, source=names, country=country):
            return page
    raise NoSuchPage(url, fates)


def outline_of(corpus: Corpus, page: Record) -> Outline:
    return Outline(page.markdown, browsing.origin_of(corpus.connection, page)["anchors"])


def fates_of(corpus: Corpus, url: str) -> list[Fate]:
    return fates_at(corpus.connection, url, corpus.path)


def place_of(fate: Fate) -> str:
    return f"{fate.source} ({fate.country})" if fate.country else fate.source


def list_pages(
    corpus: Corpus, filters: Filters, after: int, limit: int, containing: str = ""
) -> tuple[list[dict[str, Any]], int | None]:
    """Short rows, and the `after` of the next ones if there are more."""
    rows = browsing.page_list(corpus.connection, filters, containing, after, limit + 1)
    return rows[:limit], rows[limit - 1]["document_id"] if len(rows) > limit else None


def turn(rows: Iterator[Record], after: int, limit: int) -> tuple[list[Record], int | None]:
    """The rows that follow the first `after`, and the `after` of the next ones if there are more."""
    taken = list(islice(islice(rows, after, None), limit + 1))
    return taken[:limit], after + limit if len(taken) > limit else None


def page_filters(corpus: Corpus, names: Sequence[str], country: str | None, version: str | None) -> Filters:
    """Filters that choose pages as they do in a search. An unknown source is an error."""
    return Filters(source=source_names(corpus, names), country=country or "", version=version or "")


def source_names(corpus: Corpus, typed: Sequence[str]) -> tuple[str, ...]:
    """The names of the sources that were given by name or by seed."""
    chosen = sources.select(sources.all_sources(corpus.connection), typed) if typed else []
    return tuple(source.name for source in chosen)
