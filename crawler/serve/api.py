"""The JSON API's reading half. docs/service.md describes it."""

from itertools import islice

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from crawler.diagnosis.report import status_report
from crawler.serve.addresses import stored_address
from crawler.serve.changes import with_diffs
from crawler.serve.lookup import find_page, list_pages, page_filters, source_names, turn
from crawler.serve.parameters import SEARCH, Parameters
from crawler.serve.readers import Library
from crawler.store import feed

_MOST_PAGES = 200
_MOST_ROWS = 5_000


class Api:
    """The endpoints that answer with JSON."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def routes(self) -> list[Route]:
        endpoints = (self.status, self.search, self.pages, self.page, self.urls, self.diff, self.changes)
        return [Route(f"/{endpoint.__name__}", endpoint) for endpoint in endpoints]

    def status(self, request: Request) -> JSONResponse:
        given = Parameters(request, "source")
        with self._library.reading() as corpus:
            return JSONResponse(status_report(corpus.connection, tuple(given.sources), corpus.path))

    def search(self, request: Request) -> JSONResponse:
        given = Parameters(request, *SEARCH)
        found = self._library.search(given.required("q"), **given.search_options())
        notice = {"notice": found.notice} if found.notice else {}
        return JSONResponse({"hits": [hit.as_json() for hit in found.hits], **notice})

    def pages(self, request: Request) -> JSONResponse:
        given = Parameters(request, "source", "version", "country", "containing", "after", "limit")
        after, limit = given.number("after", 0), given.number("limit", 50, 1, _MOST_PAGES)
        with self._library.reading() as corpus:
            filters = page_filters(corpus, given.sources, given.get("country"), given.get("version"))
            rows, last = list_pages(corpus, filters, after, limit, given.get("containing", ""))
            pages = [find_page(corpus, row["url"], [row["source"]], row["country"]) for row in rows]
        for page in pages:
            del page["chunks"]
        return JSONResponse({"pages": pages, "next": last and given.link(after=last)})

    def page(self, request: Request) -> JSONResponse:
        given = Parameters(request, "url", "source", "country")
        with self._library.reading() as corpus:
            return JSONResponse(find_page(corpus, given.required("url"), given.sources, given.get("country")))

    def urls(self, request: Request) -> JSONResponse:
        given = Parameters(request, "source", "country", "state", "reason", "after", "limit")
        filters = {name: given.get(name) for name in ("state", "reason")} | given.place()
        after, limit = given.number("after", 0), given.number("limit", 500, 1, _MOST_ROWS)
        with self._library.reading() as corpus:
            rows, following = turn(corpus.urls(**filters), after, limit)
        return JSONResponse({"urls": rows, "next": following and given.link(after=following)})

    def diff(self, request: Request) -> JSONResponse:
        given = Parameters(request, "url", "source", "country", "since", "after", "limit")
        after, limit = given.number("after", 0), given.number("limit", 500, 1, _MOST_ROWS)
        url = stored_address(given["url"]) if "url" in given else None
        with self._library.reading() as corpus:
            changed = corpus.diff(url, since=given.get("since"), text=False, **given.place())
            rows, following = turn(changed, after, limit)
            pages = with_diffs(corpus, rows)
        return JSONResponse({"pages": pages, "next": following and given.link(after=following)})

    def changes(self, request: Request) -> JSONResponse:
        given = Parameters(request, "since", "after", "began", "limit", "source", "country")
        since, limit = given.number("since", 0), given.number("limit", 500, 1, _MOST_ROWS)
        with self._library.reading() as corpus:
            # Only `since` must be a cursor still honoured: a first sync passes through much older positions.
            feed.check_cursor(corpus.connection, since)
            newest = feed.cursor(corpus.connection)
            position = max(since, given.number("after", 0, most=newest))
            began = given.number("began", 0 if position else newest, most=newest)
            names, country = source_names(corpus, given.sources), given.get("country", "").lower() or None
            rows = feed.changes(corpus.connection, position, names, country, False, began)
            changes = list(islice(rows, limit + 1))
            more = len(changes) > limit
            cursor = changes[limit - 1]["seq"] if more else newest
        following = given.link(after=cursor, began=began or None) if more else None
        return JSONResponse({"changes": changes[:limit], "cursor": cursor, "next": following})
