"""Only evidence removes a page: the site's answer for that page, in this run.

Removals and rewrites wait for the end of their refresh. If most of a source would go, they are held as a
broken deploy until the site repeats them a day later. A login, a wall, a detour or time alone removes
nothing. An owner's opt-out does not come here: it applies at once.
"""

import sqlite3
from collections import Counter
from typing import NamedTuple

from crawler.clock import DAY
from crawler.engine import due
from crawler.engine.lane import Lane
from crawler.engine.outcome import final_state
from crawler.models import Document, Failure, Redirect
from crawler.reasons import FAILURES, HOST_FAULTS, INTERSTITIALS, MISSING, TRANSIENT, Reason
from crawler.store import pending, runs, sources
from crawler.store.documents import Copy, Documents
from crawler.store.frontier import Frontier
from crawler.store.rows import UrlRow

# Two pages may be merged into one. More than that is a notice, or a redirect to the home page.
_MOST_MERGED = 2
_MOST_CUT_SHORT = 10
_SHRUNK = 4
_NO_EVIDENCE = INTERSTITIALS | HOST_FAULTS | {Reason.DETOUR}
_INCONCLUSIVE = FAILURES | {Reason.EMPTY, Reason.NEEDS_BROWSER}


class Case(NamedTuple):
    """A page that is to go, or to be rewritten."""

    entry: pending.Pending
    row: UrlRow


class Successor(NamedTuple):
    """What takes a page's place: its new text, or the page that it redirects to."""

    fingerprint: bytes
    title: str
    chunk_tokens: int
    changed_at: float


def is_emptied(old: Copy, new: Document) -> bool:
    """Whether only headings are left of a page that had more."""
    lines = new.page.markdown[:1_000].splitlines()
    has_text = any(line and not line.startswith("#") for line in lines)
    return not has_text and old.chunk_tokens > 2 * new.chunk_tokens


def is_shrunk(old: Copy, new: Document | Successor) -> bool:
    """Whether so little is left of a page that it may be a notice."""
    return new.chunk_tokens * _SHRUNK < old.chunk_tokens


def needs_another_look(entry: pending.Pending, row: UrlRow, now: float) -> bool:
    """Whether a new run should ask for a pending page, so that it has the evidence to settle it."""
    return not entry.held or (row.reason is not Reason.DETOUR and now - entry.since >= due.SECOND_OPINION)


class Removals:
    """Settles what is pending for one lane, at the end of a pass."""

    def __init__(self, db: sqlite3.Connection, documents: Documents, lane: Lane, now: float) -> None:
        self._db, self._documents, self._lane, self._now = db, documents, lane, now
        self._frontier = Frontier(db)
        self.counts: Counter[str] = Counter()

    def settle(self, prune: bool, finished: bool) -> None:
        """Apply or hold what is pending. `prune` is the user's word that the site means it."""
        cases = [Case(entry, self._row(entry.id)) for entry in pending.in_lane(self._db, self._lane.id)]
        superseded = [case for case in cases if case.row.reason is Reason.SUPERSEDED]
        moves, losses, detours = self._sort(
            [case for case in cases if case.row.reason is not Reason.SUPERSEDED]
        )
        if prune:
            believed = losses + detours
        else:
            is_mass = self._is_mass_removal(len(losses) + len(detours))
            believed = [case for case in losses if self._is_believed(case, is_mass, finished)]
            self._hold([*detours, *(losses if is_mass else ())])
        believed = [case for case in believed if self._has_evidence(case.row)]
        self.counts["lost"] += len(believed)
        self._apply([case for case in moves if self._has_evidence(case.row)], are_lost=False)
        self._apply(believed, are_lost=True)
        self._settle_superseded(superseded, prune)
        self._expire(prune)

    def _row(self, url_id: int) -> UrlRow:
        row = self._frontier.get(url_id)
        assert row is not None
        return row

    def _has_evidence(self, row: UrlRow) -> bool:
        return self._lane.has_visited(row) and not row.queued

    def _is_mass_removal(self, losses: int) -> bool:
        """Whether more than half of the pages that there were have gone within a day."""
        if not losses:
            return False
        lost_today, removed_today = runs.lost_since(self._db, self._lane.id, self._now - DAY)
        pages = sources.pages_before(self._db, self._lane.id) or self._lane.stored
        return 2 * (lost_today + losses) > pages + removed_today

    def _is_believed(self, case: Case, is_mass: bool, finished: bool) -> bool:
        is_repeated = (case.row.visited_at or 0) - case.entry.since >= due.SECOND_OPINION
        # A refresh that was cut short may have seen only the start of a broken deploy.
        return is_repeated or (finished and not is_mass)

    # Telling a move from a loss.

    def _sort(self, cases: list[Case]) -> tuple[list[Case], list[Case], list[Case]]:
        """Moves and rewrites, losses, and detours. What is none of these yet stays pending."""
        losses: list[Case] = []
        detours: list[Case] = []
        heirs: list[tuple[Case, Successor]] = []
        unsettled = {case.row.id for case in cases}
        for case in cases:
            entry, row = case
            if row.reason is Reason.DETOUR:
                detours.append(case)
            elif entry.fingerprint:
                heirs.append((case, Successor(entry.fingerprint, entry.title, entry.chunk_tokens, self._now)))
            elif row.reason is Reason.REDIRECT:
                match self._judge_redirect(row, unsettled):
                    case Successor() as successor:
                        heirs.append((case, successor))
                    case Failure(Reason.DETOUR) as detour:
                        detours.append(Case(entry, self._mark(row, detour)))
                    case Failure(Reason.NOT_FOUND):
                        losses.append(case)
                    case Failure() as failure:
                        self._keep_as_stale(row, failure)
            elif row.reason:  # with none it is a rewrite whose text was discarded, and is asked for again
                losses.append(case)
        moves, replaced = self._sort_heirs(heirs)
        return moves, losses + replaced, detours

    def _judge_redirect(self, row: UrlRow, unsettled: set[int]) -> Successor | Failure | None:
        """What a page's redirects come to: a page, a loss, a detour or a fault. None if not yet known."""
        chain = self._frontier.redirect_chain(row)
        end, is_temporary = chain[-1], any(step.is_temporary for step in chain)
        if end.queued and end is not row:
            return None
        if end.reason in (Reason.DETOUR, Reason.MAINTENANCE):
            return Failure(Reason.DETOUR, row.detail)
        if end.reason and end.reason in _INCONCLUSIVE:
            return Failure(end.reason, row.detail)
        if not end.reason and end.id not in unsettled and (to := self._documents.copy(end.id)):
            return Successor(to.fingerprint, to.title, to.chunk_tokens, to.changed_at)
        if is_temporary and end.reason not in MISSING:
            return Failure(Reason.DETOUR, row.detail)
        return Failure(Reason.NOT_FOUND)

    def _sort_heirs(self, heirs: list[tuple[Case, Successor]]) -> tuple[list[Case], list[Case]]:
        """The pages that live on in their successors, and those lost to a notice or another page."""
        moves: list[Case] = []
        losses: list[Case] = []
        changes = [(case, old, new) for case, new in heirs if (old := self._documents.copy(case.row.id))]
        with_title, with_text = self._crowds([(old, new) for _, old, new in changes])
        began = min((case.entry.since for case, _ in heirs), default=0)
        for case, old, new in changes:
            was_there_before = new.changed_at < began
            is_another_page = new.title != old.title and (
                with_title[new.title] > _MOST_MERGED or was_there_before
            )
            # An author may cut a page short, but keeps its title and does not cut many at once.
            is_gutted = is_shrunk(old, new) and (new.title != old.title or len(changes) > _MOST_CUT_SHORT)
            is_notice = with_text[new.fingerprint] > _MOST_MERGED or is_gutted
            is_lost = new.fingerprint != old.fingerprint and (is_another_page or is_notice)
            (losses if is_lost else moves).append(case)
        return moves, losses

    def _crowds(self, changes: list[tuple[Copy, Successor]]) -> tuple[Counter[object], Counter[object]]:
        """How many pages have each title, and each text, counting those of earlier refreshes."""
        if not changes:
            return Counter(), Counter()
        with_title = self._documents.count_with(self._lane.id, "title")
        with_text = self._documents.count_with(self._lane.id, "fingerprint")
        for new in {old.fingerprint: new for old, new in changes}.values():
            with_title[new.title] += 1
            with_text[new.fingerprint] += 1
        return with_title, with_text

    # Pages that the seed has left, and pages that have long failed.

    def _settle_superseded(self, cases: list[Case], prune: bool) -> None:
        """Remove them once the seed's new pages are stored. With half of those missing, wait a day."""
        if not cases:
            return
        frontier, lane = self._frontier, self._lane
        home = frontier.lookup(lane.id, lane.scope.landing or lane.source.seed)
        is_home_well = home is not None and home.has_copy and not home.reason and self._has_evidence(home)
        is_full_size = 2 * frontier.count_copies(lane.id).get(None, 0) >= len(cases)
        is_read = not frontier.count_queued().get(lane.id)
        has_gaps = any(row.reason in TRANSIENT and not row.has_copy for row in frontier.failing(lane.id))
        has_waited = self._now - min(case.entry.since for case in cases) >= due.SECOND_OPINION
        is_replaced = (is_read and is_full_size and not has_gaps) or (
            has_waited and (is_read or is_full_size)
        )
        if prune or (is_home_well and is_replaced):
            self._documents.remove((case.row.id for case in cases), keep_text=True)
            for case in cases:
                frontier.mark_skipped(case.row, Reason.OUT_OF_SCOPE)
            self.counts["removed"] += len(cases)
            return
        if is_read:
            self._hold(cases)
        self._probe_seed(min(case.entry.since for case in cases))

    def _probe_seed(self, moved_at: float) -> None:
        """Ask again soon where the seed leads: the move may be undone, or is to be confirmed."""
        seed = self._frontier.lookup(self._lane.id, self._lane.source.seed)
        if seed and seed.visited_at and seed.due_at:
            probe_at = seed.visited_at + due.probe_gap(self._lane.settings.ttl, seed.visited_at - moved_at)
            self._frontier.set_due(seed, min(probe_at, seed.due_at))

    def _expire(self, prune: bool) -> None:
        """Remove the copies that have failed for their whole lifetime, and again now, on a sound site."""
        copies = self._frontier.count_copies(self._lane.id)
        is_site_well = 2 * copies.get(None, 0) >= sum(copies.values())
        if copies.keys() <= {None} or not (is_site_well or prune):
            return
        expired = []
        for row in self._frontier.failing(self._lane.id):
            is_old = self._now - (row.failing_since or 0) > due.stale_lifetime(self._lane.ttl(row.url))
            is_no_answer = row.reason in _NO_EVIDENCE
            if row.has_copy and is_old and (prune or (self._has_evidence(row) and not is_no_answer)):
                expired.append(row)
        self._remove(expired, are_lost=True)

    # Applying.

    def _mark(self, row: UrlRow, failure: Failure) -> UrlRow:
        self._frontier.mark_stale(row, failure, row.visited_at or self._now, row.due_at or self._now)
        return self._row(row.id)

    def _keep_as_stale(self, row: UrlRow, failure: Failure) -> None:
        pending.cancel(self._db, row.id)
        self._mark(row, failure)

    def _hold(self, cases: list[Case]) -> None:
        for entry, row in cases:
            pending.hold(self._db, row.id)
            if row.queued:
                continue
            if entry.is_rewrite:
                row = self._mark(row, Failure(Reason.REPLACED))
            second_opinion = entry.since + due.SECOND_OPINION
            if row.reason is not Reason.DETOUR and second_opinion < (row.due_at or 0):
                self._frontier.set_due(row, second_opinion)

    def _apply(self, cases: list[Case], are_lost: bool) -> None:
        """Rewrite or remove pages. What is lost, and has not merely moved on, is looked for again soon."""
        # Replacements first, so that a passage that only changes its page keeps its vector.
        for entry, row in cases:
            if entry.is_rewrite:
                self._replace(row, are_lost)
        self._remove([row for entry, row in cases if not entry.is_rewrite], are_lost)

    def _replace(self, row: UrlRow, is_lost: bool) -> None:
        document, provenance, ttl_share = pending.replacement(self._db, row.id)
        seen_at, ttl = row.visited_at or self._now, self._lane.ttl(row.url)
        if is_lost:
            ttl_share = min(ttl_share, DAY / ttl)
        pending.cancel(self._db, row.id)
        self._documents.put(row.id, row.lane_id, row.url, document, seen_at, ttl)
        due_at = seen_at + due.wait(ttl, ttl_share)
        self._frontier.mark_stored(row, provenance, self._lane.extraction_tag, seen_at, due_at, ttl_share)
        self.counts["changed"] += 1

    def _remove(self, rows: list[UrlRow], are_lost: bool) -> None:
        self._documents.remove((row.id for row in rows), keep_text=True)
        for row in rows:
            answer: Failure | Redirect = Failure(row.reason or Reason.NOT_FOUND, row.detail)
            if row.reason is Reason.REDIRECT:
                answer = Redirect(row.detail, row.is_temporary)
            seen_at = row.visited_at or self._now
            due_at = seen_at + due.wait(self._lane.ttl(row.url))
            self._frontier.mark_unstored(row, final_state(row, row.reason), answer, seen_at, due_at, are_lost)
        self.counts["removed"] += len(rows)
