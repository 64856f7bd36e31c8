"""One outcome into the store: its page, validators, links and next due time, in the caller's transaction."""

import logging
import sqlite3
from dataclasses import dataclass

from crawler import limits
from crawler.engine import outcome as policy
from crawler.engine import twins
from crawler.engine.outcome import Outcome
from crawler.engine.record.admission import Admission
from crawler.engine.record.discovery import Discovery
from crawler.engine.record.landing import Lessons
from crawler.models import Document, Failure, Listing
from crawler.reasons import Reason
from crawler.scope import SCOPE_REASONS
from crawler.settings.fields import DAY
from crawler.store import pending, runs
from crawler.store.frontier import Priority, UrlRow

log = logging.getLogger("crawler")

_CLEAN = {"state": "stored", "reason": "", "detail": "", "failing_since": None}


@dataclass(frozen=True)
class Retry:
    """A passing fault. The URL stays queued."""

    failure: Failure
    charged: bool  # it used up one of the URL's attempts
    demoted: bool  # the host's other URLs go first


class Recorder:
    def __init__(self, db: sqlite3.Connection, admission: Admission, now: float) -> None:
        self._db, self._admission, self._now, self._counts = db, admission, now, admission.counts
        self._lane, self._frontier, self._documents = admission.lane, admission.frontier, admission.documents
        self._discovery = Discovery(admission)
        self._lessons = Lessons(admission, self._discovery)

    def finish(self, run_id: int) -> None:
        self._admission.settle_leaf()
        if any(self._counts.values()):
            runs.count(self._db, run_id, self._lane.id, self._counts)

    def _current(self, job: UrlRow) -> UrlRow | None:
        """While a URL is on its way, its row may be given another address, or be withdrawn."""
        row = self._frontier.get(job.id)
        return (
            None
            if row is None or (row.state == "skipped" and not row.queued)
            else row._replace(priority=job.priority)
        )

    def retry(self, job: UrlRow, retry: Retry) -> None:
        if self._current(job) is None:
            return
        priority = job.priority
        if retry.demoted and (not job.is_seed or self._lane.scope.landing):
            # --max-pages must not hold back what is already stored.
            priority = Priority.LISTED - 1 if job.state == "stored" or job.is_seed else Priority.LAST
        failure, attempts = retry.failure, job.attempts + retry.charged
        self._frontier.update(
            job.id, attempts=attempts, priority=priority, reason=failure.reason, detail=failure.detail
        )

    def refuse(self, job: UrlRow, reason: Reason) -> None:
        """A URL that is not fetched. A copy that has fallen out of scope stays until --prune."""
        if self._current(job) is None:
            return
        if reason in SCOPE_REASONS or reason is Reason.URL_TOO_LONG:
            state = "stored" if job.has_copy else "skipped"
            self._frontier.update(job.id, state=state, reason=reason, detail="", queued=False, due_at=None)
        else:
            self.record(job, Outcome(Failure(reason)))

    def record(self, job: UrlRow, outcome: Outcome) -> None:
        """An answer that cannot be recorded costs its own URL. Left queued, it would stop every later run."""
        try:
            self._record(job, outcome)
        except (ValueError, LookupError, OverflowError) as error:
            log.warning("The answer for %s could not be recorded (%s).", job.url, type(error).__name__)
            state = "stored" if self._documents.copy(job.id) else "failed"
            wait = policy.wait(self._lane.ttl(job.url), 1)
            self._done(job, wait, state=state, reason=Reason.UNREADABLE, detail=type(error).__name__)

    def _record(self, job: UrlRow, outcome: Outcome) -> None:
        habit = dict(vars(self._lane.twins))
        result = self._lessons.judge(job, outcome)
        if twins.is_markdown_address(job.url):
            self._take_page_address(job, outcome)
        self._admission.obey_new_rules(job.url)
        if (row := self._current(job)) is None:
            return
        if row.url != job.url and isinstance(result, Failure):
            self._admission.queue(row, row.priority, twin="")  # that was the twin's failure, not the page's
            return
        job = row
        match result:
            case Document() if job.has_copy and self._is_emptied(job, result):
                self._fail(job, Failure(Reason.EMPTY))
            case Document():
                self._store(job, result, outcome)
            case Listing():
                self._read_listing(job, result, outcome)
            case Failure(Reason.REDIRECT):
                # A seed that is stored does not take the scope along to a passing notice.
                is_detour = job.is_seed and job.has_copy and outcome.is_temporary
                self._fail(
                    job, self._followed(job._replace(priority=Priority.LINKED) if is_detour else job, result)
                )
            case Failure():
                self._fail(job, result)
            case _:
                self._confirm(job)
        self._lessons.follow(job, outcome, result)
        if job.is_seed or job.kind == "listing" or habit != vars(self._lane.twins):
            self._lane.save(self._db)

    def _take_page_address(self, job: UrlRow, outcome: Outcome) -> None:
        """A twin may name its page, or have given way to it."""
        if isinstance(outcome.result, Document) and not job.is_seed:
            page, row = outcome.result.page, self._frontier.get(job.id)
            address = page.url if page.format == "html" else page.canonical or job.url
            if row and row.url == job.url and address in twins.page_addresses(job.url):
                self._admission.pairing.readdress(row, address)

    def _done(self, job: UrlRow, wait: float, **columns: object) -> None:
        self._frontier.update(
            job.id, queued=False, attempts=0, visited_at=self._now, due_at=self._now + wait, **columns
        )

    def _validators(self, outcome: Outcome) -> dict[str, object]:
        twin = {} if outcome.twin is None else {"twin": outcome.twin}
        return {
            "etag": outcome.etag,
            "last_modified": outcome.last_modified,
            "recipe": self._lane.recipe_tag,
            **twin,
        }

    def _is_emptied(self, job: UrlRow, document: Document) -> bool:
        """Only headings are left of a page that had more."""
        lines = document.page.markdown[:1_000].splitlines()
        if any(line and not line.startswith("#") for line in lines):
            return False
        old = self._documents.copy(job.id)
        return old is not None and old.chunk_tokens > 2 * document.chunk_tokens

    def _store(self, job: UrlRow, document: Document, outcome: Outcome) -> None:
        lane, ttl = self._lane, self._lane.ttl(job.url)
        old = self._documents.copy(job.id) if job.has_copy else None
        changed = old is not None and old.content_hash != document.content_hash
        pace = policy.next_ttl_share(job.pace, changed)
        if old and changed and 2 * self._documents.surviving_tokens(job.id, document) < old.chunk_tokens:
            # Only the end of the refresh can tell a rewrite from one notice that has replaced every page.
            replacement = pending.Replacement(document, {**self._validators(outcome), "pace": pace})
            pending.record(self._db, job.id, lane.id, self._now, replacement)
            self._done(job, min(policy.wait(ttl, 1), policy.wait(DAY, 1)))
            return
        if old:
            pending.cancel(self._db, job.id)
        self._documents.put(job.id, lane.id, job.url, document, self._now, ttl)
        self._done(job, policy.wait(ttl, pace), kind="page", pace=pace, **_CLEAN, **self._validators(outcome))
        self._counts["changed" if old else "added"] += changed or not old
        lane.stored += not old
        lane.twins.is_used |= document.page.format == "markdown" and outcome.twin != ""
        if lane.twins.is_used and "?" not in job.url:
            self._admission.pairing.reconcile(job)

    def _confirm(self, job: UrlRow) -> None:
        ttl, pace = self._lane.ttl(job.url), policy.next_ttl_share(job.pace, changed=False)
        damage = job.detail if job.kind == "listing" and not job.reason else ""
        if job.has_copy:
            pending.cancel(self._db, job.id)
            self._documents.confirm(job.id, self._now, ttl)
        self._done(job, policy.wait(ttl, pace), pace=pace, **{**_CLEAN, "detail": damage})

    def _read_listing(self, job: UrlRow, listing: Listing, outcome: Outcome) -> None:
        if job.has_copy:
            self._remove(job)
        if job.is_seed:
            self._lane.scope.land_on_listing(job.url)
        self._discovery.listing(job, listing)
        columns = {**_CLEAN, **self._validators(outcome), "detail": listing.problem, "kind": "listing"}
        self._done(job, policy.wait(self._lane.settings.ttl, 1), **columns)

    def _followed(self, job: UrlRow, redirect: Failure) -> Failure:
        target = redirect.detail
        if len(target) > limits.URL_LENGTH or job.hops >= limits.REDIRECTS:
            return Failure(
                Reason.BAD_REDIRECT, f"over {limits.REDIRECTS} redirects, or to a very long address"
            )
        known = self._frontier.lookup(job.lane_id, target, job.kind)
        chain = self._frontier.redirect_chain(known) if known else []
        # A queued row is about to be asked again, so its old redirect proves no loop.
        if any(row.id == job.id for row in chain) and not any(
            row.queued and row.id != job.id for row in chain
        ):
            stale = [row for row in chain if row.id != job.id and (row.visited_at or 0) < self._lane.started]
            if not stale:
                return Failure(Reason.BAD_REDIRECT, "a loop")
            for row in stale:
                self._admission.queue(row, job.priority)
        self._discovery.redirect(job, target)
        if not job.listed and job.kind == "page":
            self._lane.traps.saw_redirect(job.url, target)
        return redirect

    def _fail(self, job: UrlRow, failure: Failure) -> None:
        reason, ttl = failure.reason, self._lane.ttl(job.url)
        why = {"reason": reason, "detail": failure.detail}
        if job.has_copy and reason not in policy.OPT_OUTS:
            # A failure is never the truth: the copy and its validators stay.
            if reason in policy.GONE:
                pending.record(self._db, job.id, job.lane_id, self._now, None)
            else:
                pending.cancel(self._db, job.id)
            self._done(
                job, policy.wait_after_failure(ttl), failing_since=job.failing_since or self._now, **why
            )
            return
        if job.has_copy:
            self._remove(job)
        self._done(
            job,
            policy.wait(ttl, 1),
            state=policy.final_state(job, reason),
            recipe=None,
            failing_since=None,
            **why,
        )

    def _remove(self, job: UrlRow) -> None:
        self._documents.remove([job.id])
        self._counts["removed"] += 1
        self._lane.stored -= 1
