"""What one lane has under way in a pass, and the orders that each of its visits gets."""

from functools import cached_property

from crawler.engine.lane import Lane, wants_markdown
from crawler.engine.twin_addresses import is_markdown_address
from crawler.engine.visit.orders import Orders
from crawler.engine.visit.twins import Sample
from crawler.engine.workers.jobs import Expected
from crawler.reasons import TRANSIENT
from crawler.store.rows import Form, Kind, Priority, State, UrlRow
from crawler.store.url_table import UrlTable


class LaneLoad:
    """One lane's visits, from their start to their commit. It says how far down the queue a host may pick."""

    def __init__(self, lane: Lane, table: UrlTable) -> None:
        self.lane, self._table = lane, table
        self._wants_markdown = wants_markdown(lane.settings)
        self._listings_open = 0
        self._new_pages_open = 0
        self._first_visits = 0

    @property
    def is_full(self) -> bool:
        """Whether --max-pages is reached. The second bound ends a source whose endless URLs yield no page."""
        limit = self.lane.settings.max_pages
        return self.lane.stored + self._new_pages_open >= limit or self._first_visits > 4 * limit + 1_000

    @property
    def priority_limit(self) -> int:
        """Only URLs with a priority under this may start now."""
        # Pages wait for the seed and the first listings, which may move the scope or name their twins.
        if self._listings_open:
            return Priority.MODIFIED
        return Priority.LISTED if self.is_full else Priority.LAST + 1

    def begin(self, row: UrlRow) -> None:
        self._first_visits += row.visited_at is None
        self._count(row, +1)

    def end(self, row: UrlRow, was_stored: bool) -> None:
        self._count(row, -1)
        if not was_stored and not row.has_copy and self.lane.twins.is_used:
            self._sample.release(row)

    def _count(self, row: UrlRow, step: int) -> None:
        # One that has failed before may wait long for its host, and the pages must not.
        if row.priority <= Priority.LISTING and row.reason not in TRANSIENT:
            self._listings_open += step
        if row.kind is Kind.PAGE and not row.has_copy:
            self._new_pages_open += step

    def orders(self, row: UrlRow) -> Orders:
        """All that a visit to a row needs to know."""
        lane, expected = self.lane, _expected(row)
        # Where the seed has come to lead elsewhere, the scope needs the page itself.
        has_moved = row.is_seed and row.url != lane.scope.landing
        is_known = row.state is State.STORED and row.extraction == lane.extraction_tag and not has_moved
        twin = self._twin(row, expected)
        keeps_html = is_known and row.form is Form.OWN
        is_compared = twin is not None and self._sample.takes(row, lane.twins)
        return Orders(
            url=row.url,
            expected=expected,
            profile=lane.profile,
            extraction=lane.extraction,
            settings=lane.settings,
            site=lane.id,
            twin=twin,
            trusts_twin=twin is not None and not (is_compared or keeps_html or row.is_seed),
            label=row.label,
            has_copy=row.has_copy,
            known=row.provenance if is_known else None,
            known_hash=self._table.content_hash(row) if keeps_html and row.has_copy else "",
            page_guesses=lane.twins.page_guesses(row.url) if expected is Expected.TWIN else (),
            home_fingerprint=self._home_fingerprint() if expected is Expected.TWIN else b"",
        )

    def _twin(self, row: UrlRow, expected: Expected) -> str | None:
        if not self._wants_markdown or expected is Expected.LISTING:
            return None
        if expected is Expected.TWIN:
            return row.url
        if row.twin == row.url:
            return None
        return row.twin or (self.lane.twins.guess(row.url) if row.listed else None)

    @cached_property
    def _sample(self) -> Sample:
        return Sample(self._table.with_twins(self.lane.id))

    def _home_fingerprint(self) -> bytes:
        home = self._table.lookup(self.lane.id, self.lane.scope.landing or self.lane.source.seed)
        return self._table.fingerprint(home) if home else b""


def _expected(row: UrlRow) -> Expected:
    if row.is_seed:
        return Expected.PAGE_OR_LISTING
    if row.kind is Kind.LISTING:
        return Expected.LISTING
    return Expected.TWIN if row.listed and is_markdown_address(row.url) else Expected.PAGE
