"""Admission to the frontier: one row for each URL, however often and however it is found."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from crawler import urls
from crawler.engine import due
from crawler.engine.lane import Lane
from crawler.fetch.door import Door
from crawler.models import Failure
from crawler.reasons import OPT_OUTS, OUTSIDE, Reason
from crawler.store import schedule
from crawler.store.documents import Documents
from crawler.store.frontier import Frontier
from crawler.store.rows import Kind, Priority, Sighting, State, UrlRow, Via

# A URL that was left out for one of these is taken when it is next seen with nothing against it.
_REVOCABLE = frozenset(
    {Reason.OUT_OF_SCOPE, Reason.NOT_LISTED, Reason.OTHER_VERSION}
    | {Reason.NOFOLLOW, Reason.ASSET, Reason.GENERATED}
)


@dataclass
class Admission:
    """One lane's way into and out of the frontier, for the length of one transaction."""

    lane: Lane
    frontier: Frontier
    documents: Documents
    door: Door
    wake: Callable[[Lane, str], None]  # tells the scheduler that a host has new work
    now: float
    counts: Counter[str] = field(default_factory=Counter)  # what the transaction did, for the run's record

    def add(self, seen: Sighting) -> int:
        """Record a URL, or add to what is known of it. Return the id of its row."""
        if url_id := self.frontier.add(self.lane.id, seen):
            if not seen.reason:
                self.wake(self.lane, urls.host(seen.url))
            return url_id
        known = self.frontier.lookup(self.lane.id, seen.url, seen.kind)
        assert known is not None
        self.merge(known, seen)
        return known.id

    def merge(self, known: UrlRow, seen: Sighting) -> None:
        """Add a sighting to a known row, and queue the row if that is a reason to visit it."""
        is_modified = _lastmod_moved(known, seen)
        is_relabelled = bool(seen.label) and seen.label != known.label
        if seen.listed and (not known.listed or is_modified or is_relabelled):
            self.frontier.set_listed(known, seen)
        if seen.reason is Reason.OTHER_LANGUAGE and known.state is State.WAITING and not known.is_seed:
            self.frontier.mark_skipped(known, seen.reason)
        if seen.reason:
            return
        if known.has_copy and is_modified and not self.lane.has_visited(known):
            self.queue(known, min(known.priority, Priority.MODIFIED) if known.queued else Priority.MODIFIED)
        elif known.queued:
            if known.via is Via.REDIRECT and seen.via is not Via.REDIRECT and not known.is_seed:
                # It is a page in its own right, and so no detour.
                self.frontier.set_found(known, seen._replace(priority=known.priority))
            is_demoted = known.priority == Priority.LAST and seen.priority != Priority.SEED
            if seen.priority < known.priority and not is_demoted:
                self.frontier.reprioritise(known, seen.priority, min(seen.depth, known.depth))
        elif self._deserves_a_visit(known, seen):
            self.queue(known, seen.priority)
            if known.via is not Via.SEED:
                self.frontier.set_found(known, seen)

    def _deserves_a_visit(self, known: UrlRow, seen: Sighting) -> bool:
        if known.reason is Reason.SUPERSEDED:
            return True
        if known.reason is Reason.DETOUR and seen.via is not Via.REDIRECT and not known.has_copy:
            return True  # what seemed a notice is linked as a page
        if known.state is State.SKIPPED and known.visited_at is None:
            is_listed_after_all = known.reason is Reason.TRAP and seen.listed
            return known.reason in _REVOCABLE or is_listed_after_all or seen.priority == Priority.SEED
        if self.lane.has_visited(known):
            return False
        if seen.priority == Priority.SEED:
            return True  # the scope must see where the seed leads
        # A page that was missing may be back, if something has begun to point to it.
        was_missing = known.state is State.SKIPPED and known.reason in (Reason.NOT_FOUND, Reason.DETOUR)
        is_listed_as_before = seen.listed and known.listed and seen.via is not Via.REDIRECT
        return (
            was_missing and not is_listed_as_before and known.kind is Kind.PAGE and bool(self.lane.refreshing)
        )

    def queue(self, row: UrlRow, priority: int, afresh: bool = False) -> None:
        self.frontier.queue(row, priority, afresh)
        self.wake(self.lane, row.host)

    def queue_listings(self, visited_before: float, afresh: bool = False) -> None:
        """Queue the lane's listings, and wake the hosts that now have work."""
        schedule.queue_listings(self.frontier.db, self.lane.id, visited_before, afresh)
        for host in self.frontier.queued_hosts(self.lane.id):
            self.wake(self.lane, host)

    def unlist(self, row: UrlRow) -> None:
        """Note that a page has left its listing. It is checked, not dropped."""
        self.frontier.set_unlisted(row)
        is_unchecked = not row.queued and not self.lane.has_visited(row) and row.due_at is not None
        if row.has_copy and is_unchecked and self.lane.refreshing:
            self.queue(row, Priority.REVISIT)

    def reconsider(self) -> None:
        """Queue what the scope has come to cover."""
        for row in self.frontier.with_reason(self.lane.id, OUTSIDE):
            reason = self.lane.scope.skip_reason(row.url, row.listed)
            if reason is None and (row.visited_at is None or row.has_copy):
                self.queue(row, row.revisit_priority)
            elif reason and reason is not row.reason and row.visited_at is None:
                self.frontier.mark_skipped(row, reason)

    def withdraw(self, row: UrlRow, reason: Reason, detail: str = "") -> None:
        """Take back a URL that should not have been taken, and remove its copy."""
        if row.has_copy:
            self.documents.remove([row.id])
            if self.lane.has_visited(row) and not self.lane.refreshing:
                self.counts["added"] -= 1
            else:
                self.counts["removed"] += 1
        if reason in OPT_OUTS:  # an owner may change their mind
            due_at = self.now + due.wait(self.lane.ttl(row.url))
            self.frontier.mark_unstored(row, State.SKIPPED, Failure(reason), self.now, due_at, row.has_copy)
        else:
            self.frontier.mark_skipped(row, reason, detail)

    def skip_reason(self, url: str) -> Reason | None:
        """What the user or robots.txt says against an address that is not itself requested."""
        if self.lane.bans.cover(url):
            return Reason.FORGOTTEN
        if self.lane.scope.excludes(url):
            return Reason.EXCLUDED
        failure = self.door.known_robots_failure(url, self.lane.profile)
        return failure.reason if failure else None

    def obey_new_rules(self, url: str) -> None:
        """Apply a changed robots.txt also to the pages that are not due."""
        lane, origin = self.lane, urls.origin(url)
        if origin in lane.rules_checked or (mark := self.door.rules_mark(url, lane.profile)) is None:
            return
        lane.rules_checked.add(origin)
        if lane.rules.get(origin) == mark:
            return
        lane.rules[origin] = mark
        for row in self.frontier.with_reason(lane.id, [Reason.ROBOTS]):
            if row.url.startswith(f"{origin}/") and not self.door.known_robots_failure(row.url, lane.profile):
                self.queue(row, row.revisit_priority)
        for row in self.frontier.stored_under(lane.id, f"{origin}/"):
            if row.has_copy and (failure := self.door.known_robots_failure(row.url, lane.profile)):
                self.withdraw(row, failure.reason)


def _lastmod_moved(known: UrlRow, seen: Sighting) -> bool:
    if seen.lastmod is None or seen.lastmod == known.lastmod:
        return False
    # Two listings may disagree for ever, so another's date counts only if it is later.
    return known.found_on == seen.found_on or seen.lastmod > (known.lastmod or known.visited_at or 0)
