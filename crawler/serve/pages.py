"""The screens for people: the overview, a source, search, the lists, and the inspector."""

from collections.abc import Sequence
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from crawler.corpus import Corpus, Record
from crawler.diagnosis import findings
from crawler.diagnosis.report import totals_of
from crawler.errors import CrawlerError, UsageError
from crawler.search import WEAK_MATCH
from crawler.serve.addresses import fragment_of
from crawler.serve.changes import KINDS, last_change, list_changes
from crawler.serve.html import render
from crawler.serve.lookup import NoSuchPage, fates_of, find_page, list_pages, outline_of, page_filters, turn
from crawler.serve.outcomes import first_unstored, outcomes_of, urls_behind
from crawler.serve.overview import ORDERS
from crawler.serve.parameters import SEARCH, Parameters
from crawler.serve.readers import Library
from crawler.serve.searching import Found
from crawler.store import browsing
from crawler.store.index import vectors
from crawler.store.rows import State

_LISTED = 100
_CHANGES = 50
_PREVIEWED = 10
_HIT_STEPS = (10, 30, 100)


class Pages:
    """The endpoints that answer with HTML."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def routes(self) -> list[Route]:
        endpoints = (self.source, self.search, self.pages, self.urls, self.changes, self.page)
        return [Route("/", self.overview), *(Route(f"/ui/{one.__name__}", one) for one in endpoints)]

    def show(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        return HTMLResponse(render(template, database=self._library.path.name, served=True, **values), status)

    def overview(self, request: Request) -> HTMLResponse:
        given, overview = Parameters(request, "containing", "sort"), self._library.overview()
        sources = overview.sources_by(given.one_of("sort", list(ORDERS)), given.get("containing", ""))
        orders = {name: order.label for name, order in ORDERS.items()}
        values = {"overview": overview, "sources": sources, "given": given, "orders": orders}
        return self.show("overview.html", changes=self._library.latest_changes(), since=None, **values)

    def source(self, request: Request) -> HTMLResponse:
        names = Parameters(request, "source").sources
        if len(names) != 1:
            raise UsageError("name one source")
        with self._library.reading() as corpus:
            statuses = corpus.status(*names)
            unstored = first_unstored(corpus, statuses[0], _PREVIEWED)
            pages, more_pages = list_pages(corpus, page_filters(corpus, names, None, None), 0, _PREVIEWED)
        return self.show(
            "source.html",
            source=statuses[0],
            totals=totals_of(statuses),
            problems=findings.problems(statuses, corpus.path),
            omissions=findings.omissions(statuses, corpus.path),
            unstored=unstored,
            pages=pages,
            more_pages=more_pages,
        )

    def search(self, request: Request) -> HTMLResponse:
        given, found, more, status, error = Parameters(request, *SEARCH), Found([]), None, 200, None
        try:
            options = given.search_options()
            if "q" in given:
                found = self._search_in_steps(given["q"], **options)
            if len(found.hits) >= options["k"]:
                more = next((step for step in _HIT_STEPS if step > options["k"]), None)
        except CrawlerError as failure:  # shown beside the form, which keeps what was typed
            status, error = 400 if isinstance(failure, UsageError) else 503, str(failure)
        with self._library.reading() as corpus:
            embedded = vectors.exist(corpus.connection)
        return self.show(
            "search.html",
            status,
            given=given,
            found=found,
            more=more,
            error=error,
            choices=self._library.choices(),
            embedded=embedded,
            weak_match=WEAK_MATCH,
            mcp_address=f"{request.base_url}mcp",
        )

    def _search_in_steps(self, query: str, k: int, **options: Any) -> Found:
        """Find k hits that begin with those of each earlier step. A deeper search alone may reorder them."""
        found = Found([])
        for step in [*(step for step in _HIT_STEPS if step < k), k]:
            deeper = self._library.search(query, step, **options)
            shown = {hit.id for hit in found.hits}
            shown |= {copy.id for hit in found.hits for copy in hit.near_duplicates}
            hits = found.hits + [hit for hit in deeper.hits if hit.id not in shown]
            found = Found(hits[:step], deeper.notice)
        return found

    def pages(self, request: Request) -> HTMLResponse:
        given = Parameters(request, "source", "version", "country", "containing", "after")
        with self._library.reading() as corpus:
            filters = page_filters(corpus, given.sources, given.get("country"), given.get("version"))
            start, containing = given.number("after", 0), given.get("containing", "")
            rows, after = list_pages(corpus, filters, start, _LISTED, containing)
        return self.show("pages.html", given=given, pages=rows, after=after, choices=self._library.choices())

    def urls(self, request: Request) -> HTMLResponse:
        given = Parameters(request, "source", "country", "state", "reason", "after")
        with self._library.reading() as corpus:
            outcomes = outcomes_of(corpus.status(*given.sources))
            if "state" in given or "reason" in given:
                found = corpus.urls(state=given.get("state"), reason=given.get("reason"), **given.place())
            else:
                found = urls_behind(corpus, outcomes, **given.place())
            rows, after = turn(found, given.number("after", 0), _LISTED)
        values = {"given": given, "rows": rows, "after": after, "outcomes": outcomes, "states": [*State]}
        return self.show("urls.html", choices=self._library.choices(), **values)

    def changes(self, request: Request) -> HTMLResponse:
        given = Parameters(request, "source", "country", "since", "change", "after")
        kind, after = given.one_of("change", KINDS), given.number("after", 0)
        with self._library.reading() as corpus:
            changes = list_changes(corpus, kind, after, _CHANGES, since=given.get("since"), **given.place())
        values = {"given": given, "changes": changes, "kinds": KINDS}
        return self.show("changes.html", choices=self._library.choices(), **values)

    def page(self, request: Request) -> Response:
        given = Parameters(request, "url", "source", "country", "view")
        view, typed = given.one_of("view", ("markdown", "diff")), given.required("url")
        with self._library.reading() as corpus:
            try:
                page = find_page(corpus, typed, given.sources, given.get("country"))
            except NoSuchPage as missing:
                change = last_change(corpus, missing.url, given.sources, given.get("country"))
                return self.show("why.html", 404, url=missing.url, fates=missing.fates, change=change)
            if not (fragment := fragment_of(typed)):
                return self._inspector(corpus, page, view)
            outline = outline_of(corpus, page)
            if chunk := outline.chunk_at(fragment, page.chunks):
                return RedirectResponse(f"{given.link(url=page.url)}#{chunk['id']}", 303)
            return self._inspector(corpus, page, view, fragment, outline.nearest_anchors(fragment))

    def _inspector(
        self,
        corpus: Corpus,
        page: Record,
        view: str | None,
        lost_anchor: str = "",
        nearest: Sequence[str] = (),
    ) -> HTMLResponse:
        fates = {(fate.source, fate.country): fate for fate in fates_of(corpus, page.url)}
        own = fates.pop((page.source, page.country), None)
        return self.show(
            "page.html",
            page=page,
            origin=browsing.origin_of(corpus.connection, page),
            fate=own,
            elsewhere=list(fates.values()),
            view=view,
            change=last_change(corpus, page.url, [page.source], page.country) if view == "diff" else None,
            lost_anchor=lost_anchor,
            nearest=nearest,
        )
