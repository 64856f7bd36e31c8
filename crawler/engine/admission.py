"""Admission to the frontier: one row for each URL, however often and however it is found."""

from collections.abc import Callable
from dataclasses import dataclass

from crawler import limits, urls
from crawler.engine import twins
from crawler.engine.lane import Lane
from crawler.engine.policy import OPT_OUTS
from crawler.reasons import Reason
from crawler.scope import SCOPE_REASONS
from crawler.store.documents import Documents
from crawler.store.frontier import Find, Frontier, Job, Priority, row_key

_REVOCABLE = frozenset(
    {Reason.OUT_OF_SCOPE, Reason.NOT_LISTED, Reason.NOFOLLOW, Reason.ASSET, Reason.GENERATED}
)


@dataclass
class Admission:
    lane: Lane
    frontier: Frontier
    documents: Documents
    wake: Callable[[Lane, str], None]  # a host has new work
    run_started: float

    def unlist(self, row: Job) -> None:
        """A page that has left its listing is checked, not dropped."""
        self.frontier.update(row.id, listed=False, lastmod=None)
        if row.has_copy and not row.queued and self._is_from_earlier_run(row):
            self._queue(row, Priority.REVISIT)

    def settle_leaf(self) -> None:
        """With the lane's work done: if nothing lies under the seed, it means its siblings."""
        scope = self.lane.scope
        if any(self.frontier.has_key_under(self.lane.id, root) for root in scope.roots):
            scope.leaf_parent = None
        elif scope.leaf_parent:
            scope.widen()
            self.reconsider(frozenset({Reason.OUT_OF_SCOPE}))

    def reconsider(self, reasons: frozenset[Reason] = SCOPE_REASONS) -> None:
        """The scope has changed, so queue what it now covers."""
        for row in self.frontier.skipped_for(self.lane.id, reasons):
            if row.kind == "page" and not self.lane.scope.refusal(row.url, row.listed):
                self._queue(row, (Priority.LISTED if row.listed else Priority.LINKED) + min(row.depth, 99))

    def admit(self, find: Find) -> int:
        """Record a URL, or add to what is known of it. Return the id of the row that stands for it."""
        lane = self.lane
        if find.kind == "page" and find.priority != Priority.SEED:
            url = find.url if find.via == "redirect" else lane.scope.at_home(find.url)
            reason = lane.scope.refusal(url, find.listed) or find.reason
            if reason is Reason.URL_TOO_LONG:
                url = url[: limits.URL_LENGTH + 1]
            if reason or url is not find.url:
                find = find._replace(url=url, reason=reason)
            if page_id := self._pair_with_twin(find):
                return page_id
        if url_id := self.frontier.add(lane.id, find):
            if not find.reason:
                self.wake(lane, urls.host(find.url))
            return url_id
        known = self.frontier.lookup(lane.id, find.url, find.kind)
        assert known is not None
        self._merge(known, find)
        return known.id

    def _merge(self, known: Job, find: Find) -> None:
        moved = (
            find.lastmod is not None
            and find.lastmod != known.lastmod
            and (known.found_on == find.found_on or find.lastmod > (known.lastmod or known.visited_at or 0))
        )
        if find.listed and (not known.listed or moved):
            self.frontier.update(known.id, listed=True, lastmod=find.lastmod, found_on=find.found_on)
        if find.reason is Reason.OTHER_LANGUAGE and known.state == "waiting" and not known.is_seed:
            self.frontier.update(known.id, state="skipped", reason=find.reason, queued=False)
        elif find.reason:
            return
        elif known.has_copy and moved and self._is_from_earlier_run(known):
            self._queue(known, min(known.priority, Priority.MODIFIED) if known.queued else Priority.MODIFIED)
        elif known.queued:
            if find.priority < known.priority and (known.priority < Priority.LAST or not find.priority):
                self.frontier.update(known.id, priority=find.priority, depth=min(find.depth, known.depth))
        elif self._deserves_a_visit(known, find):
            self._queue(known, find.priority, found_on=find.found_on, via=find.via, hops=find.hops)

    def _deserves_a_visit(self, known: Job, find: Find) -> bool:
        if known.state != "skipped":
            return False
        if known.visited_at is None:
            return known.reason in _REVOCABLE or (known.reason == Reason.TRAP and find.listed)
        # A page that was missing may be back, if something has begun to point to it.
        is_news = find.via == "redirect" or not (find.listed and known.listed)
        return (
            known.reason == Reason.NOT_FOUND
            and known.kind == "page"
            and is_news
            and self._is_from_earlier_run(known)
        )

    def _is_from_earlier_run(self, row: Job) -> bool:
        return self.lane.refreshing and (row.visited_at or 0) < self.run_started

    def _queue(self, row: Job, priority: int, **columns: object) -> None:
        self.frontier.queue(row, priority, **columns)
        self.wake(self.lane, urls.host(row.url))

    def _pair_with_twin(self, find: Find) -> int | None:
        """A page and its Markdown copy share one row, under the page's address. Return it for a copy."""
        # What lies outside may yet come into scope, when the seed proves to be a leaf.
        if find.reason is Reason.OUT_OF_SCOPE and urls.site(find.url) != urls.site(self.lane.scope.roots[-1]):
            return None
        if twins.is_markdown_address(find.url):
            return self._join_page(find) if find.reason in ("", Reason.OUT_OF_SCOPE) else None
        if self.lane.twins.has_loose_copies and "?" not in find.url:
            copies = (self.frontier.lookup(self.lane.id, url) for url in twins.twin_addresses(find.url))
            if copy := next((row for row in copies if row and _is_loose_copy(row)), None):
                self.readdress(copy, find.url)
        return None

    def _join_page(self, copy: Find) -> int | None:
        lane = self.lane
        rows = (self.frontier.lookup(lane.id, url) for url in twins.page_addresses(copy.url))
        page = next((row for row in rows if row and _can_have_twin(row)), None)
        if page is None:
            lane.twins.has_loose_copies = True
            return None
        self.frontier.add(lane.id, copy._replace(reason=Reason.TWIN, listed=False))
        if page.visited_at is None and page.twin is None and copy.listed:
            self.frontier.update(page.id, twin=copy.url)
        self._merge(page, copy._replace(url=page.url, reason=lane.scope.refusal(page.url, copy.listed) or ""))
        return page.id

    def readdress(self, copy: Job, address: str) -> None:
        """The page of a Markdown copy has turned up, so the row takes that address."""
        if self.frontier.lookup(copy.lane_id, address) is None:
            self.frontier.update(copy.id, url=address, key=row_key(address), twin=copy.url)
            self.documents.move(copy.id, address)
            find = Find(
                copy.url, "page", copy.via, copy.found_on, copy.depth, copy.priority, reason=Reason.TWIN
            )
            self.frontier.add(copy.lane_id, find)


def _can_have_twin(page: Job) -> bool:
    """Not an address that led nowhere: then the copy is all that there is."""
    return page.state in ("waiting", "stored") or page.reason in OPT_OUTS or page.reason in SCOPE_REASONS


def _is_loose_copy(row: Job) -> bool:
    return not row.is_seed and (row.state in ("waiting", "stored") or row.reason == Reason.OUT_OF_SCOPE)
