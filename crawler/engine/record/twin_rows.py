"""A page and its Markdown twin share one row, under the page's address, in whichever order they turn up.

A twin whose page is not known has a row of its own, and is called loose. `visit/twins.py` says which form
of a page is kept.
"""

from crawler.engine.lane import wants_markdown
from crawler.engine.outcome import Outcome, TwinFinding
from crawler.engine.record.admission import Admission
from crawler.engine.twin_addresses import is_markdown_address, page_addresses, stem, twin_addresses
from crawler.models import Document
from crawler.reasons import NO_CONTENT, OPT_OUTS, SCOPE_REASONS, Reason
from crawler.store.rows import Form, Kind, Priority, Sighting, State, UrlRow, Via


class TwinRows:
    """Keeps one lane's pages and twins paired, and its trust in those twins up to date."""

    def __init__(self, admission: Admission) -> None:
        self._admission, self._lane, self._frontier = admission, admission.lane, admission.frontier

    # As addresses are seen.

    def join_page(self, twin: Sighting) -> int | None:
        """Give a newly seen Markdown address to its page, and return that row. None if it is loose."""
        pages = filter(_can_have_twin, self._frontier.at(self._lane.id, page_addresses(twin.url)))
        if (page := max(pages, key=lambda row: row.listed, default=None)) is None:
            self._lane.twins.has_loose_copies = True
            return None
        self._frontier.add(self._lane.id, twin._replace(reason=Reason.TWIN, listed=False))
        reason = self._lane.scope.skip_reason(page.url, twin.listed)
        self._admission.merge(page, twin._replace(url=page.url, reason=reason))
        if twin.listed and page.twin is None:
            self._give_twin(page, twin.url)
        return page.id

    def _give_twin(self, page: UrlRow, twin: str) -> None:
        """Name a page's twin. The seed is read before any listing, and its form must not depend on that."""
        self._frontier.set_twin(page, twin)
        is_unsettled = page.reason in NO_CONTENT or (page.has_copy and not self._lane.refreshing)
        if is_unsettled and not page.queued and wants_markdown(self._lane.settings):
            self._admission.queue(page, Priority.REVISIT, afresh=True)

    def loose_twin_of(self, url: str) -> UrlRow | None:
        """The loose twin whose page this would be, unless its page has been sought in vain."""
        if not self._lane.twins.has_loose_copies or "?" in url:
            return None
        rows = self._frontier.at(self._lane.id, twin_addresses(url))
        unread = (row for row in rows if not row.has_copy or row.form is Form.TRUSTED)
        return next(filter(_is_loose, unread), None)

    def readdress(self, twin: UrlRow, address: str) -> None:
        """Move a loose twin's row to its page's address, and apply what is said against that address."""
        self._frontier.readdress(twin, address)
        self._admission.documents.move(twin.id, address)
        self._frontier.add(twin.lane_id, _as_twin(twin.url, twin.found_on, twin.depth))
        if reason := self._admission.skip_reason(address):
            self._admission.withdraw(twin._replace(url=address), reason)

    def follow_redirect(self, row: UrlRow, target_id: int) -> None:
        """Let a page that redirects to another spelling of its address take its twin along."""
        target = self._frontier.get(target_id)
        if row.twin and target and not target.twin and target.url in page_addresses(row.twin):
            self._frontier.set_twin(target, row.twin)

    # As visits are recorded.

    def take_page_address(self, twin: UrlRow, outcome: Outcome) -> None:
        """Move a loose twin's row to the page that its visit found, or that its Markdown declares."""
        declared = (
            outcome.page.canonical if outcome.page and outcome.provenance.form is Form.TRUSTED else None
        )
        address = outcome.page_address or declared
        if address is None or address not in page_addresses(twin.url):
            return
        page = self._frontier.lookup(twin.lane_id, address)
        if page and (page.queued or page.has_copy or page.is_seed):
            self._admission.withdraw(twin, Reason.TWIN)
            if page.twin is None:
                self._give_twin(page, twin.url)
        elif page is None or outcome.page_address:
            if page:
                self._frontier.drop(page)
            self.readdress(twin, address)

    def learn(self, row: UrlRow, outcome: Outcome) -> None:
        """Note what a visit showed of the site's twins."""
        habit = self._lane.twins
        if outcome.page and outcome.page.twin:
            habit.learn(row.url, outcome.page.twin)
        if outcome.page_address:
            habit.page_ending = outcome.page_address.removeprefix(stem(outcome.page_address))
        elif outcome.provenance.twin == row.url and outcome.provenance.form is Form.OWN:
            habit.pageless += 1
        if outcome.twin_finding is TwinFinding.SOUND:
            habit.misses, habit.is_used = 0, True
        elif outcome.twin_finding is TwinFinding.MISSING and not row.twin:
            habit.misses += 1
        elif outcome.twin_finding is TwinFinding.UNSAFE and not habit.is_distrusted:
            habit.is_distrusted = True
            for trusted in self._frontier.with_twins(row.lane_id):
                if trusted.form is Form.TRUSTED and trusted.due_at is not None:
                    self._compare(trusted)

    def requeue_if_suspect(self, row: UrlRow, outcome: Outcome) -> bool:
        """Queue a twin that was read alone to be compared, if it repeats another or trust has ended."""
        if outcome.provenance.form is not Form.TRUSTED or not isinstance(outcome.result, Document):
            return False
        same_text = self._frontier.with_content(row.lane_id, outcome.result.fingerprint, most=2)
        repeated = [other for other in same_text if other.id != row.id]
        if not repeated and not self._lane.twins.is_distrusted:
            return False
        for doubted in (row, *(other for other in repeated if other.form is Form.TRUSTED)):
            self._compare(doubted)
        return True

    def _compare(self, row: UrlRow) -> None:
        self._frontier.require_comparison(row)
        self._admission.queue(row, row.revisit_priority)

    def absorb_twins(self, page: UrlRow, declared: str | None) -> None:
        """A page has answered, so the rows of its twins are no second page."""
        addresses = [declared] if declared and declared != page.url else []
        if addresses:
            self._frontier.add(page.lane_id, _as_twin(addresses[0], page.id, page.depth + 1))
        if self._lane.twins.has_loose_copies and "?" not in page.url:
            addresses += twin_addresses(page.url)
        for row in self._frontier.at(page.lane_id, addresses):
            if row.id != page.id and _is_loose(row):
                self._admission.withdraw(row, Reason.TWIN)

    def reconcile(self, row: UrlRow) -> None:
        """Read /a and /a/ in the same way, since only that tells whether they are one page."""
        if not self._lane.twins.is_used or "?" in row.url or not wants_markdown(self._lane.settings):
            return
        spellings = [
            url for url in page_addresses(twin_addresses(row.url)[0]) if not is_markdown_address(url)
        ]
        stored = [
            other
            for other in self._frontier.at(row.lane_id, spellings)
            if other.has_copy and not other.reason
        ]
        if len(stored) < 2:
            return
        twin = next((other.twin for other in stored if other.twin and other.form is not Form.OWN), None)
        for other in stored if twin else ():
            if other.form is Form.TRUSTED:
                self._compare(other)
            elif other.twin is None:
                self._frontier.set_twin(other, twin)
                self._admission.queue(other, Priority.REVISIT, afresh=True)

    def release_twins(self, page: UrlRow) -> None:
        """Queue the twins of a page that is not there, as they may be pages of their own."""
        if "?" in page.url or is_markdown_address(page.url):
            return
        for twin in self._frontier.at(page.lane_id, twin_addresses(page.url)):
            is_listed = page.listed and twin.url == page.twin
            # What is left over of a page that has been deleted, and is no longer listed, is no page.
            if twin.reason is Reason.TWIN and (is_listed or page.visited_at is None):
                if is_listed:
                    seen = _as_twin(twin.url, page.found_on, page.depth)
                    self._frontier.set_listed(twin, seen._replace(label=page.label))
                self._admission.queue(twin, Priority.of_page(page.listed, twin.depth))


def _as_twin(url: str, found_on: int | None, depth: int) -> Sighting:
    return Sighting(url, Kind.PAGE, Via.LINK, found_on, depth, Priority.LINKED, reason=Reason.TWIN)


def _can_have_twin(page: UrlRow) -> bool:
    """Not an address that led nowhere: then the twin is all that there is."""
    if page.state in (State.WAITING, State.STORED):
        return True
    return page.reason in OPT_OUTS or page.reason in SCOPE_REASONS or page.reason in NO_CONTENT


def _is_loose(row: UrlRow) -> bool:
    is_wanted = row.state in (State.WAITING, State.STORED) or row.reason is Reason.OUT_OF_SCOPE
    return is_wanted and not row.is_seed
