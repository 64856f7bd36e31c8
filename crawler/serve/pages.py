"""The pages for people: overview, search, a list of pages, and the inspector."""

from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route

from crawler.errors import UsageError
from crawler.serve.html import render
from crawler.serve.parameters import SEARCH, Parameters
from crawler.serve.readers import Library, find_page, list_pages
from crawler.store import browsing, sources
from crawler.store.index import vectors

_LISTED = 100


class Pages:
    def __init__(self, library: Library) -> None:
        self._library = library

    def routes(self) -> list[Route]:
        endpoints = (self.search, self.pages, self.page)
        return [Route("/", self.overview), *(Route(f"/ui/{one.__name__}", one) for one in endpoints)]

    def show(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        return HTMLResponse(render(template, database=self._library.path.name, served=True, **values), status)

    def overview(self, request: Request) -> HTMLResponse:
        return self.show("overview.html", overview=self._library.overview())

    def search(self, request: Request) -> HTMLResponse:
        given, hits, error = Parameters(request, *SEARCH), [], None
        with self._library.reading() as corpus:
            names = sorted(source.name for source in sources.all_sources(corpus.connection))
            embedded = vectors.exist(corpus.connection)
        try:
            hits = self._library.search(given.get("q", ""), **given.search_options())
        except UsageError as mistake:
            error = str(mistake)  # shown beside the form, which keeps what was typed
        values = {"given": given, "hits": hits, "error": error, "sources": names, "embedded": embedded}
        return self.show("search.html", 400 if error else 200, **values)

    def pages(self, request: Request) -> HTMLResponse:
        given = Parameters(request, "source", "country", "after")
        with self._library.reading() as corpus:
            rows, after = list_pages(corpus, *given.place(), given.number("after", 0), _LISTED)
        return self.show("pages.html", given=given, pages=rows, after=after)

    def page(self, request: Request) -> HTMLResponse:
        given = Parameters(request, "url", "source", "country", "view")
        with self._library.reading() as corpus:
            page = find_page(corpus, given.required("url"), *given.place())
            origin = browsing.origin_of(corpus.connection, page)
            fates = {(fate.source, fate.country): fate for fate in corpus.why(page.url)}
        fate = fates.get((page.source, page.country))
        return self.show(
            "page.html", page=page, origin=origin, fate=fate, whole=given.get("view") == "markdown"
        )
