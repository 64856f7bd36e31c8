"""The end of a refresh: pending removals are applied, unless they look like a broken deploy."""

import sqlite3
from collections import Counter
from typing import NamedTuple

from crawler.engine import outcome as policy
from crawler.engine.lane import Lane
from crawler.reasons import Reason
from crawler.settings.fields import DAY
from crawler.store import pending, runs
from crawler.store.documents import Copy, Documents
from crawler.store.frontier import Frontier, UrlRow

# Two pages may be merged into one. More than that is a notice or a redirect to the home page.
_MOST_MERGED = 2
_SHRUNK = 4

Cases = list[tuple[pending.Pending, UrlRow]]


class Successor(NamedTuple):
    """What takes a page's place: its new text, or the page that it redirects to."""

    fingerprint: bytes
    title: str
    chunk_tokens: int
    changed_at: float


class Removals:
    def __init__(self, db: sqlite3.Connection, documents: Documents, lane: Lane, now: float) -> None:
        self._db, self._documents, self._lane, self._now = db, documents, lane, now
        self._frontier = Frontier(db)
        self.counts: Counter[str] = Counter()

    def settle(self, prune: bool, finished: bool) -> None:
        """A refresh that is not `finished` may have seen only the start of a broken deploy."""
        harmless, losses = self._sort()
        pages = self._frontier.count_stored(self._lane.id)
        lost_today, removed_today = runs.lost_since(self._db, self._lane.id, self._now - DAY)
        agreed: Cases = []
        doubted: Cases = []
        for row, job in losses:
            # A daily job starts at the same hour, not at the same second.
            is_agreed = (job.visited_at or 0) - row.since >= policy.wait(DAY, 1)
            (agreed if is_agreed else doubted).append((row, job))
        if not prune and policy.is_mass_removal(lost_today + len(losses), pages + removed_today):
            self._hold(doubted)
            doubted = []
        elif not prune and not finished:
            doubted = [(row, job) for row, job in doubted if self._now - row.since > DAY]
        self.counts["lost"] += len(agreed) + len(doubted)
        self._apply([*harmless, *agreed, *doubted])
        self._expire()

    def _sort(self) -> tuple[Cases, Cases]:
        """Moves and rewrites, and real losses. What is neither yet stays pending."""
        losses: Cases = []
        heirs: list[tuple[pending.Pending, UrlRow, Copy, Successor]] = []
        for row in pending.in_lane(self._db, self._lane.id):
            job, old = self._frontier.get(row.id), self._documents.copy(row.id)
            assert job is not None and old is not None
            end = self._frontier.redirect_chain(job)[-1]
            if row.fingerprint:
                heirs.append(
                    (row, job, old, Successor(row.fingerprint, row.title, row.chunk_tokens, self._now))
                )
            elif end.id != job.id and not end.reason and (to := self._documents.copy(end.id)):
                heirs.append(
                    (row, job, old, Successor(to.fingerprint, to.title, to.chunk_tokens, to.changed_at))
                )
            elif not _is_undecided(end):
                losses.append((row, job))
        crowds = self._crowds([(old, new) for _, _, old, new in heirs])
        began = min((row.since for row, *_ in heirs), default=0)
        harmless: Cases = []
        for row, job, old, new in heirs:
            is_another_page = new.title != old.title and (
                crowds[new.title] > _MOST_MERGED or new.changed_at < began
            )
            is_notice = (
                crowds[new.fingerprint] > _MOST_MERGED or new.chunk_tokens * _SHRUNK < old.chunk_tokens
            )
            is_lost = new.fingerprint != old.fingerprint and (is_another_page or is_notice)
            (losses if is_lost else harmless).append((row, job))
        return harmless, losses

    def _crowds(self, changes: list[tuple[Copy, Successor]]) -> Counter[object]:
        """How many pages have each title and each text, counting those of earlier refreshes."""
        if not changes:
            return Counter()
        crowds = self._documents.count_with(self._lane.id, "title")
        crowds += self._documents.count_with(self._lane.id, "fingerprint")
        for new in {old.fingerprint: new for old, new in changes}.values():
            crowds.update((new.title, new.fingerprint))
        return crowds

    def _hold(self, rows: Cases) -> None:
        for row, job in rows:
            pending.hold(self._db, row.id)
            if row.fingerprint:
                self._frontier.update(
                    row.id, reason=Reason.REPLACED, failing_since=job.failing_since or row.since
                )

    def _apply(self, rows: Cases) -> None:
        # Replacements first, so that a passage that only changes its page keeps its vector.
        for row, job in rows:
            if row.fingerprint:
                self._replace(job)
        self._remove([job for row, job in rows if not row.fingerprint])

    def _replace(self, job: UrlRow) -> None:
        document, columns = pending.replacement(self._db, job.id)
        seen_at, ttl = job.visited_at or self._now, self._lane.ttl(job.url)
        pending.cancel(self._db, job.id)
        self._documents.put(job.id, job.lane_id, job.url, document, seen_at, ttl)
        due_at = seen_at + policy.wait(ttl, columns["pace"])
        self._frontier.update(job.id, reason="", detail="", failing_since=None, due_at=due_at, **columns)
        self.counts["changed"] += 1

    def _remove(self, jobs: list[UrlRow]) -> None:
        self._documents.remove(job.id for job in jobs)
        for job in jobs:
            state = (
                "waiting" if job.queued else policy.final_state(job, Reason(job.reason or Reason.NOT_FOUND))
            )
            due_at = self._now + policy.wait(self._lane.ttl(job.url), 1)
            self._frontier.update(
                job.id, state=state, failing_since=None, recipe=None, twin=job.twin or None, due_at=due_at
            )
        self.counts["removed"] += len(jobs)

    def _expire(self) -> None:
        failing = pending.long_failing(self._db, self._lane.id, self._now - policy.stale_lifetime(0))
        expired = [
            row[0] for row in failing if self._now - row[2] > policy.stale_lifetime(self._lane.ttl(row[1]))
        ]
        self._remove([job for url_id in expired if (job := self._frontier.get(url_id))])


def _is_undecided(end: UrlRow) -> bool:
    """A redirect to a login, a wall or an error is a failure, and a failure removes nothing."""
    return (
        end.state == "waiting"
        or end.reason in policy.FAILURES
        or end.reason in (Reason.EMPTY, Reason.NEEDS_BROWSER)
    )
