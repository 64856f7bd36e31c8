"""Admission to the frontier: one row for each URL, however often and however it is found."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from crawler import limits, urls
from crawler.engine.lane import Lane
from crawler.engine.outcome import OPT_OUTS
from crawler.engine.record.pairing import Pairing
from crawler.fetch.door import Door
from crawler.reasons import Reason
from crawler.store.documents import Documents
from crawler.store.frontier import Frontier, Priority, Sighting, UrlRow

_REVOCABLE = frozenset(
    {Reason.OUT_OF_SCOPE, Reason.NOT_LISTED, Reason.NOFOLLOW, Reason.ASSET, Reason.GENERATED}
)


@dataclass
class Admission:
    lane: Lane
    frontier: Frontier
    documents: Documents
    wake: Callable[[Lane, str], None]  # a host has new work
    door: Door

    def __post_init__(self) -> None:
        self.counts: Counter[str] = Counter()  # pages added, changed and removed
        self.newly_queued = 0
        self.pairing = Pairing(self)

    def unlist(self, row: UrlRow) -> None:
        """A page that has left its listing is checked, not dropped."""
        self.frontier.update(row.id, listed=False, lastmod=None)
        if row.has_copy and not row.queued and self._is_from_earlier_run(row):
            self.queue(row, Priority.REVISIT)

    def settle_leaf(self) -> None:
        """Once the seed's links and listings are done: if no page lies under it, it means its siblings."""
        lane, scope = self.lane, self.lane.scope
        if not scope.leaf_parent:
            return
        # A giant host's unlikely sitemaps are waited for only if the alternative is that whole host.
        below = Priority.LAST + 1 if urls.path(scope.leaf_parent) == "/" else Priority.UNLIKELY_LISTING
        if self.frontier.next_job(lane.id, urls.host(scope.leaf_parent), (), below, last=False):
            return
        if any(self.frontier.has_page_under(lane.id, root) for root in scope.roots):
            scope.leaf_parent = None
        else:
            scope.widen()
            self._reconsider()
        lane.save(self.frontier.db)

    def _reconsider(self) -> None:
        """The scope has widened, so queue what it now covers."""
        for row in self.frontier.skipped_for(self.lane.id, [Reason.OUT_OF_SCOPE]):
            if (reason := self.lane.scope.skip_reason(row.url, row.listed)) is None:
                self.queue(row, Priority.of_page(row.listed, row.depth))
            elif reason is not Reason.OUT_OF_SCOPE:
                self.frontier.update(row.id, reason=reason)

    def admit(self, find: Sighting) -> int:
        """Record a URL, or add to what is known of it. Return the id of the row that stands for it."""
        lane = self.lane
        if find.kind == "page" and find.priority != Priority.SEED:
            url = find.url if find.via == "redirect" else lane.scope.at_home(find.url)
            reason = lane.scope.skip_reason(url, find.listed) or find.reason
            if reason is Reason.URL_TOO_LONG:
                url = url[: limits.URL_LENGTH + 1]
            if reason or url is not find.url:
                find = find._replace(url=url, reason=reason)
            if page_id := self.pairing.pair(find):
                return page_id
        if url_id := self.frontier.add(lane.id, find):
            if not find.reason:
                self.newly_queued += 1
                self.wake(lane, urls.host(find.url))
            return url_id
        known = self.frontier.lookup(lane.id, find.url, find.kind)
        assert known is not None
        self.merge(known, find)
        return known.id

    def merge(self, known: UrlRow, find: Sighting) -> None:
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
        elif known.has_copy and moved and (known.visited_at or 0) < self.lane.started:
            self.queue(known, min(known.priority, Priority.MODIFIED) if known.queued else Priority.MODIFIED)
        elif known.queued:
            if find.priority < known.priority and (known.priority < Priority.LAST or not find.priority):
                self.frontier.update(known.id, priority=find.priority, depth=min(find.depth, known.depth))
        elif self._deserves_a_visit(known, find):
            self.queue(known, find.priority, found_on=find.found_on, via=find.via, hops=find.hops)

    def _deserves_a_visit(self, known: UrlRow, find: Sighting) -> bool:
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

    def _is_from_earlier_run(self, row: UrlRow) -> bool:
        return bool(self.lane.refreshing) and (row.visited_at or 0) < self.lane.started

    def queue(self, row: UrlRow, priority: int, **columns: object) -> None:
        self.frontier.queue(row, priority, **columns)
        self.wake(self.lane, urls.host(row.url))

    def objection(self, url: str) -> Reason | None:
        """What the user or robots.txt says against an address that is not itself requested."""
        if self.lane.scope.excludes(url):
            return Reason.EXCLUDED
        failure = self.door.known_robots_failure(url, self.lane.profile)
        return failure.reason if failure else None

    def withdraw(self, row: UrlRow, reason: Reason) -> None:
        """What has come to light shows that a URL should not have been taken."""
        if row.has_copy:
            self.documents.remove([row.id])
            self.lane.stored -= 1
            self.counts.update({"removed": 1} if (row.visited_at or 0) < self.lane.started else {"added": -1})
        due_at = row.due_at if reason in OPT_OUTS else None  # a publisher may change their mind
        self.frontier.update(row.id, state="skipped", reason=reason, queued=False, recipe=None, due_at=due_at)

    def obey_new_rules(self, url: str) -> None:
        """A changed robots.txt also holds for the pages that are not due."""
        lane, origin = self.lane, urls.origin(url)
        if origin in lane.rules_checked or (mark := self.door.rules_mark(url, lane.profile)) is None:
            return
        lane.rules_checked.add(origin)
        if lane.rules.get(origin) != mark:
            for row in self.frontier.stored_under(lane.id, f"{origin}/"):
                if row.has_copy and (failure := self.door.known_robots_failure(row.url, lane.profile)):
                    self.withdraw(row, failure.reason)
            lane.rules[origin] = mark
            lane.save(self.frontier.db)

    def withdraw_other_editions(self) -> None:
        """So that a corpus does not depend on which pages came before the one that declared an edition."""
        scope = self.lane.scope
        for root in () if self.lane.refreshing else scope.choice.refused_roots():
            for row in self.frontier.stored_under(self.lane.id, root):
                if not row.is_seed and (reason := scope.skip_reason(row.url, row.listed)):
                    self.withdraw(row, reason)
