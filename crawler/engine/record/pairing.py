"""A page and its Markdown twin share one row, under the page's address, in whichever order they turn up."""

from typing import TYPE_CHECKING

from crawler import urls
from crawler.engine import twins
from crawler.engine.outcome import OPT_OUTS
from crawler.reasons import Reason
from crawler.scope import SCOPE_REASONS
from crawler.store.frontier import Priority, Sighting, UrlRow, row_key

if TYPE_CHECKING:
    from crawler.engine.record.admission import Admission


class Pairing:
    def __init__(self, admission: "Admission") -> None:
        self._admission, self._lane, self._frontier = admission, admission.lane, admission.frontier

    def pair(self, find: Sighting) -> int | None:
        """Join a URL that was just seen to its other half. For a twin, return the row of its page."""
        lane = self._lane
        # What lies outside may yet come into scope, when the seed proves to be a leaf.
        if find.reason is Reason.OUT_OF_SCOPE and urls.site(find.url) != urls.site(lane.scope.roots[-1]):
            return None
        if twins.is_markdown_address(find.url):
            return self._join_page(find) if find.reason in ("", Reason.OUT_OF_SCOPE) else None
        if lane.twins.has_loose_copies and "?" not in find.url:
            copies = (self._frontier.lookup(lane.id, url) for url in twins.twin_addresses(find.url))
            copy = next((row for row in copies if row and _is_loose_copy(row)), None)
            if copy and not (find.via == "redirect" and find.found_on == copy.id):
                self.readdress(copy, find.url)
        return None

    def _rows_at(self, addresses: list[str]) -> list[UrlRow]:
        return [row for url in addresses if (row := self._frontier.lookup(self._lane.id, url))]

    def _join_page(self, copy: Sighting) -> int | None:
        lane = self._lane
        pages = filter(_can_have_twin, self._rows_at(twins.page_addresses(copy.url)))
        if (page := max(pages, key=lambda row: row.listed, default=None)) is None:
            lane.twins.has_loose_copies = True
            return None
        self._frontier.add(lane.id, copy._replace(reason=Reason.TWIN, listed=False))
        if page.visited_at is None and page.twin is None and copy.listed:
            self._frontier.update(page.id, twin=copy.url)
        reason = lane.scope.skip_reason(page.url, copy.listed) or ""
        self._admission.merge(page, copy._replace(url=page.url, reason=reason))
        return page.id

    def readdress(self, copy: UrlRow, address: str) -> None:
        """The page of a twin has turned up, so the row takes that address, and what is said against it."""
        if self._frontier.lookup(copy.lane_id, address):
            return
        self._frontier.update(copy.id, url=address, key=row_key(address), twin=copy.url)
        self._admission.documents.move(copy.id, address)
        self._frontier.add(copy.lane_id, _as_twin(copy.url, copy.found_on, copy.depth))
        if reason := self._admission.objection(address):
            self._admission.withdraw(copy, reason)

    def declare(self, page: UrlRow, twin: str) -> None:
        """A stored page names its twin, which is therefore no second page."""
        if not self._frontier.add(page.lane_id, _as_twin(twin, page.id, page.depth + 1)):
            for row in self._rows_at([twin]):
                if row.id != page.id and row.twin != "" and _is_loose_copy(row):
                    self._admission.withdraw(row, Reason.TWIN)

    def reconcile(self, job: UrlRow) -> None:
        """With /a from Markdown and /a/ from HTML, only the HTML of /a tells whether they are one page."""
        rows = [
            row
            for row in self._rows_at(twins.page_addresses(f"{twins.stem(job.url)}/index.md"))
            if row.has_copy
        ]
        from_html = [row for row in rows if row.twin == ""]
        for row in rows if from_html else ():
            if row.twin != "" and not row.is_seed:
                self._admission.queue(row, Priority.REVISIT, twin="", etag=None, last_modified=None)


def _as_twin(url: str, found_on: int | None, depth: int) -> Sighting:
    return Sighting(url, "page", "link", found_on, depth, Priority.LINKED, reason=Reason.TWIN)


def _can_have_twin(page: UrlRow) -> bool:
    """Not an address that led nowhere: then the copy is all that there is."""
    return page.state in ("waiting", "stored") or page.reason in OPT_OUTS or page.reason in SCOPE_REASONS


def _is_loose_copy(row: UrlRow) -> bool:
    return not row.is_seed and (row.state in ("waiting", "stored") or row.reason == Reason.OUT_OF_SCOPE)
