"""The JSON API's reading half. docs/service.md describes it."""

from itertools import islice

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from crawler.diagnosis.report import status_report
from crawler.serve.html import link
from crawler.serve.parameters import SEARCH, Parameters
from crawler.serve.readers import Library, find_page, list_pages, selection
from crawler.store import feed

_MOST_PAGES = 200
_MOST_CHANGES = 5_000


class Api:
    def __init__(self, library: Library) -> None:
        self._library = library

    def routes(self) -> list[Route]:
        endpoints = (self.status, self.search, self.pages, self.page, self.changes)
        return [Route(f"/{endpoint.__name__}", endpoint) for endpoint in endpoints]

    def status(self, request: Request) -> JSONResponse:
        given = Parameters(request, "source")
        with self._library.reading() as corpus:
            return JSONResponse(status_report(corpus.connection, tuple(given.values()), corpus.path))

    def search(self, request: Request) -> JSONResponse:
        given = Parameters(request, *SEARCH)
        hits = self._library.search(given.required("q"), **given.search_options())
        return JSONResponse({"hits": [hit.as_json() for hit in hits]})

    def pages(self, request: Request) -> JSONResponse:
        given = Parameters(request, "source", "country", "after", "limit")
        after, limit = given.number("after", 0), given.number("limit", 50, 1, _MOST_PAGES)
        with self._library.reading() as corpus:
            rows, last = list_pages(corpus, *given.place(), after, limit)
            pages = [find_page(corpus, row["url"], row["source"], row["country"]) for row in rows]
        for page in pages:
            del page["chunks"]
        return JSONResponse({"pages": pages, "next": last and link("/pages", **{**given, "after": last})})

    def page(self, request: Request) -> JSONResponse:
        given = Parameters(request, "url", "source", "country")
        with self._library.reading() as corpus:
            return JSONResponse(find_page(corpus, given.required("url"), *given.place()))

    def changes(self, request: Request) -> JSONResponse:
        given = Parameters(request, "since", "after", "began", "limit", "source", "country")
        since, limit = given.number("since", 0), given.number("limit", 500, 1, _MOST_CHANGES)
        with self._library.reading() as corpus:
            # Only `since` must be a cursor still honoured: a first sync passes through much older positions.
            feed.check_cursor(corpus.connection, since)
            newest = feed.cursor(corpus.connection)
            position = max(since, given.number("after", 0, most=newest))
            began = given.number("began", 0 if position else newest, most=newest)
            rows = feed.changes(corpus.connection, position, *selection(corpus, *given.place()), False, began)
            changes = list(islice(rows, limit + 1))
            more = len(changes) > limit
            cursor = changes[limit - 1]["seq"] if more else newest
        following = link("/changes", **{**given, "after": cursor, "began": began or None}) if more else None
        return JSONResponse({"changes": changes[:limit], "cursor": cursor, "next": following})
