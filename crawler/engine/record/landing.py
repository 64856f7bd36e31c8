"""Where the seed leads, and so what the source covers.

Nothing is kept that is never asked for again: when the seed moves for good, the pages that it leaves behind
are superseded, and `removals.py` lets them go once the new ones are stored. A detour moves nothing.
"""

from crawler import urls
from crawler.engine.outcome import Outcome
from crawler.engine.record.admission import Admission
from crawler.engine.record.removals import is_shrunk
from crawler.models import Document, Page, Release
from crawler.reasons import Reason
from crawler.scope import section_of
from crawler.scope.detours import former_release
from crawler.store import pending
from crawler.store.rows import Priority, UrlRow, Via


class Landing:
    """Moves one lane's scope as its pages show, and says which of them do not belong to it."""

    def __init__(self, admission: Admission) -> None:
        self._admission, self._lane = admission, admission.lane
        self._frontier, self._documents = admission.frontier, admission.documents

    def is_on_seeds_way(self, row: UrlRow) -> bool:
        """Whether the seed still leads to a row that was queued as its target."""
        return row.via is Via.SEED or any(step.id == row.id for step in self._seeds_way())

    def _seeds_way(self) -> list[UrlRow]:
        seed = self._frontier.lookup(self._lane.id, self._lane.source.seed)
        return self._frontier.redirect_chain(seed) if seed else []

    def skip_reason(self, row: UrlRow, page: Page, outcome: Outcome) -> Reason | None:
        """Learn where a page lies. It may prove not to belong to the source after all."""
        scope = self._lane.scope
        document = outcome.result if isinstance(outcome.result, Document) else None
        if row.is_seed:
            return self._land(row, page, document)
        if self._is_placeholder(row, document):
            return Reason.DETOUR
        if scope.choice.learn(page):
            self._withdraw_other_editions()
        return scope.page_skip_reason(page)

    def land_without_page(self, row: UrlRow) -> None:
        """Settle the scope of a seed that has never given a page."""
        scope = self._lane.scope
        if scope.landing is None:
            # The scope follows a redirect only to where something was found, or along the same path.
            moved_whole = urls.path(row.url).rstrip("/") == urls.path(scope.seed).rstrip("/")
            scope.land(row.url if moved_whole else scope.seed, None)

    def _land(self, row: UrlRow, page: Page, document: Document | None) -> Reason | None:
        scope = self._lane.scope
        former = scope.landing
        is_temporary = any(step.is_temporary for step in self._seeds_way() if step.id != row.id)
        is_elsewhere = row.via is not Via.SEED and row.url != former
        if is_elsewhere and self._is_detour(row, page, document, is_temporary):
            return Reason.DETOUR
        if row.via is not Via.SEED and scope.is_retired(page):
            return Reason.RETIRED
        former_roots = list(scope.roots)
        scope.land(row.url, page, is_temporary)
        if former not in (None, row.url):
            self._move(row, former or "", former_roots)
        # The seed's own page gives way only to an edition that was asked for in its place.
        return scope.page_skip_reason(page) if scope.choice.gives_way(page) else None

    def _is_detour(self, row: UrlRow, page: Page, document: Document | None, is_temporary: bool) -> bool:
        """Whether the seed's new target is a passing notice, and not the manual's new home."""
        scope = self._lane.scope
        home = self._frontier.lookup(row.lane_id, scope.landing or scope.seed)
        if home is None or not home.has_copy:
            is_wider = section_of(scope.seed).startswith(section_of(row.url)) and not scope.covers(row.url)
            return is_temporary and is_wider and not page.generator and not scope.is_retired(page)
        if former_release(home.url, row.url) or (row.has_copy and scope.covers(row.url)):
            return False
        if not is_temporary:
            return not self._resembles(home, document) and not _opens_a_manual(page)
        is_wider = home.url.startswith(section_of(row.url)) and not scope.covers(row.url)
        return is_wider or not self._resembles(home, document)

    def _is_placeholder(self, row: UrlRow, document: Document | None) -> bool:
        """Whether a stored page redirects to this new address temporarily, and the content differs."""
        if row.has_copy or row.listed:
            return False
        is_temporary = False
        for _ in range(row.hops):
            if row.via is not Via.REDIRECT or (origin := self._frontier.get(row.found_on or 0)) is None:
                break
            row = origin
            # One that no longer redirects has shown, too, that its redirect was not for good.
            is_temporary |= row.is_temporary or row.reason is not Reason.REDIRECT
            if row.has_copy:
                return is_temporary and not self._resembles(row, document)
        return False

    def _resembles(self, row: UrlRow, document: Document | None) -> bool:
        old = self._documents.copy(row.id)
        if old is None or document is None or is_shrunk(old, document):
            return False
        is_mostly_kept = 2 * self._documents.surviving_tokens(row.id, document) >= old.chunk_tokens
        return is_mostly_kept or document.page.title == old.title

    def _move(self, home: UrlRow, former: str, former_roots: list[str]) -> None:
        """Supersede the pages that the seed has left. One that the new pages lead to is taken back."""
        lane, scope = self._lane, self._lane.scope
        new_root = scope.leaf_parent or scope.roots[-1]
        release = former_release(former, home.url)
        if release and not lane.settings.versions:
            scope.former_releases.append(release)
        left = [release] if release else [root for root in former_roots if not home.url.startswith(root)]
        for folder in () if lane.is_rescoped else left:
            for row in self._frontier.stored_under(lane.id, folder):
                has_stayed = row.url.startswith(new_root) and not release
                if row.has_copy and row.due_at is not None and not has_stayed:
                    self.supersede(row)
        lane.seen_links.clear()
        lane.has_sought_listings = False
        self._admission.reconsider()
        self._admission.queue_listings(self._admission.now, afresh=True)

    def supersede(self, row: UrlRow) -> None:
        """Stop asking for a copy that the site has put outside the source."""
        if row.via is Via.SEED:
            return  # it is asked for in any case, and goes as any page that redirects
        self._frontier.mark_unwanted(row, Reason.SUPERSEDED)
        self._documents.set_stale(row.id, True)
        pending.record(self._frontier.db, row.id, row.lane_id, self._admission.now, None)

    def learn_releases(self, list_url: str, releases: tuple[Release, ...]) -> None:
        """Take in what a list of versions now says, and judge the source's pages by it."""
        lane, choice = self._lane, self._lane.scope.choice
        at_home = [each._replace(roots=tuple(map(lane.scope.at_home, each.roots))) for each in releases]
        if at_home == choice.releases.lists.get(list_url, []):
            return
        choice.releases.learn(list_url, at_home)
        lane.seen_links.clear()
        self._admission.reconsider()
        self._withdraw_other_editions()
        home = self._frontier.lookup(lane.id, choice.landing or lane.source.seed)
        if home and home.has_copy and choice.gives_way() and (reason := choice.skip_reason(home.url)):
            # The seed must stay in the schedule, which its next visit sees to.
            self._admission.withdraw(home, reason)
            self._admission.queue(home, Priority.SEED)

    def _withdraw_other_editions(self) -> None:
        """Withdraw what a first crawl took before a page declared that it is of another edition."""
        lane = self._lane
        for root in () if lane.refreshing else lane.scope.choice.refused_roots():
            for row in self._frontier.stored_under(lane.id, root):
                if not row.is_seed and (reason := lane.scope.skip_reason(row.url, row.listed)):
                    self._admission.withdraw(row, reason)

    def settle_leaf(self) -> None:
        """Widen a seed with no page under it to its siblings, once its links and listings are read."""
        lane, scope = self._lane, self._lane.scope
        if not scope.leaf_parent:
            return
        # Widening to / would take in the whole host, so read even the low-priority sitemaps first.
        below = Priority.LAST + 1 if urls.path(scope.leaf_parent) == "/" else Priority.UNLIKELY_LISTING
        if self._frontier.next_queued(lane.id, urls.host(scope.leaf_parent), (), below):
            return
        if any(self._frontier.has_page_under(lane.id, root) for root in scope.roots):
            scope.leaf_parent = None
            return
        scope.widen()
        self._admission.reconsider()
        for row in self._frontier.with_reason(lane.id, [Reason.SUPERSEDED]):
            if scope.skip_reason(row.url, row.listed) is None:
                self._admission.queue(row, Priority.REVISIT)


def _opens_a_manual(page: Page) -> bool:
    """Whether a page leads on to others of its own section, as a manual's first page does."""
    section = section_of(page.url)
    if urls.path(urls.parent(section)) != "/" and not page.url.endswith("/"):
        section = urls.parent(section)
    has_neighbours = any(link.startswith(section) and link != page.url for link in page.links)
    return page.generator is not None or bool(page.specs) or has_neighbours
