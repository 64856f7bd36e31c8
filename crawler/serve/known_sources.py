"""What the corpus says about fetching a URL: its source's settings, its takedowns and its host's back-off."""

import sqlite3
from dataclasses import replace

from crawler import urls
from crawler.diagnosis import url as explain
from crawler.engine.lane import Source
from crawler.engine.plan.sources import SourceRegistry
from crawler.errors import CrawlerError, UsageError
from crawler.models import Refusal
from crawler.reasons import Reason
from crawler.scope import section_of
from crawler.serve.addresses import is_web
from crawler.serve.readers import Library
from crawler.settings.fields import Options
from crawler.store import sources
from crawler.store.documents import Documents
from crawler.store.politeness import HostState
from crawler.store.sources import StoredSource
from crawler.store.takedowns import Bans


class Terms:
    """The terms on which a scrape may ask a site. It only reads them, as a crawl may be writing."""

    def __init__(self, library: Library, options: Options) -> None:
        self._library, self._options = library, options

    def source_of(self, url: str) -> Source | None:
        """The source on whose terms a URL is fetched. Raises Refusal for what was taken down."""
        with self._library.reading() as corpus:
            db = corpus.connection
            known, inside = _nearest(db, url)
            bans = Bans(db)
            if bans.cover(url) or (known and inside and known.name in bans.sources):
                raise Refusal(Reason.FORGOTTEN)
            if known is None:
                return None
            try:
                source = SourceRegistry(db, Documents(db), self._options, remember=False).recall_one(known)
            except UsageError as error:  # the fault of whoever started the service, not of its caller
                raise CrawlerError(
                    f"the source {known.name} cannot be reached from this service: {error}"
                ) from None
        if inside:
            return source
        # The rest of a site shares the source's pace, exits and redactions, but not its login or layout.
        settings = replace(source.settings, headers=(), basic_auth="", cookies=(), content_selector="")
        return replace(source, settings=settings)

    def load_pace(self, host: str) -> tuple[float, float] | None:
        with self._library.reading() as corpus:
            return HostState(corpus.connection).load_pace(host)

    def load_robots(self, origin: str, country: str) -> tuple[float, bytes] | None:
        """A crawl's copy, dated long ago: the door reads afresh, and keeps to it if no real answer comes."""
        with self._library.reading() as corpus:
            saved = HostState(corpus.connection).load_robots(origin, country)
        return (0.0, saved[1]) if saved else None

    def save_robots(self, origin: str, country: str, fetched_at: float, body: bytes) -> None:
        """Only a crawl writes."""

    def save_pace(self, host: str, backoff: float, not_before: float) -> None:
        """The door holds each pace itself, and asks for it only once."""


def _nearest(db: sqlite3.Connection, url: str) -> tuple[StoredSource | None, bool]:
    """The source that holds a URL or has the deepest section around it, else any of its site; and which."""
    # A folder's pages may be cited at web addresses, but no request is ever made on a folder's terms.
    known = [source for source in sources.all_sources(db) if is_web(source.seed)]
    holders = {fate.source for fate in explain.why(db, url) if fate.state == "stored"}
    if holder := next((source for source in known if source.name in holders), None):
        return holder, True
    roots = [(root, one) for one in known for root in _roots(db, one) if urls.site(root) == urls.site(url)]
    address = urls.comparable(url).partition("?")[0] + "/"
    if around := [(root, one) for root, one in roots if address.startswith(urls.comparable(root))]:
        return max(around, key=lambda pair: len(pair[0]))[1], True
    return roots[0][1] if roots else None, False


def _roots(db: sqlite3.Connection, source: StoredSource) -> list[str]:
    lanes = sources.lanes_of(db, source.id)
    return [section_of(source.seed), *(root for lane in lanes for root in lane.learnt.roots)]
