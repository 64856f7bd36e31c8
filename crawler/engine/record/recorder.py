"""One outcome into the store: its page, validators, links and next due time, in the caller's transaction."""

from crawler.engine import due
from crawler.engine.outcome import Outcome, Result, Retry, final_state, reason_of
from crawler.engine.record import noise, probes
from crawler.engine.record.admission import Admission
from crawler.engine.record.discovery import Discovery
from crawler.engine.record.landing import Landing
from crawler.engine.record.redirects import follow_redirect
from crawler.engine.record.removals import is_emptied
from crawler.engine.record.spec_rows import absorb_specs, release_specs
from crawler.engine.record.twin_rows import TwinRows
from crawler.engine.twin_addresses import is_markdown_address
from crawler.models import Document, Failure, Listing, Redirect
from crawler.reasons import (
    BLOCKS,
    FAILURES,
    GONE,
    INTERSTITIALS,
    MISSING,
    NO_CONTENT,
    OPT_OUTS,
    OUTSIDE,
    SCOPE_REASONS,
    TRANSIENT,
    Reason,
)
from crawler.scope.labels import expected_labels
from crawler.store import bodies, pending, runs
from crawler.store.rows import Form, Kind, Priority, Provenance, State, UrlRow, Via

# Such a page is not the source's, so its links are not followed.
_LEADS_NOWHERE = INTERSTITIALS | {Reason.REDIRECT, Reason.RETIRED, Reason.DETOUR}


class Recorder:
    """Records one lane's outcomes in one transaction. `finish` must be called before it commits."""

    def __init__(self, admission: Admission) -> None:
        self._admission, self._lane, self._counts = admission, admission.lane, admission.counts
        self._frontier, self._documents, self._now = admission.frontier, admission.documents, admission.now
        self._db = admission.frontier.db
        self._twin_rows = TwinRows(admission)
        self._discovery = Discovery(admission, self._twin_rows)
        self._landing = Landing(admission)

    def finish(self, run_id: int) -> None:
        self._landing.settle_leaf()
        self._lane.save(self._db)
        self._lane.count_stored(self._frontier)
        if any(self._counts.values()):
            runs.count(self._db, run_id, self._lane.id, self._counts)

    def _current(self, asked: UrlRow) -> UrlRow | None:
        """A row as it is now. While its URL was on its way, it may have been readdressed or withdrawn."""
        row = self._frontier.get(asked.id)
        if row is None or (not row.queued and (row.state is State.SKIPPED or row.due_at is None)):
            return None
        # It keeps the seed's priority only if it was asked for as the seed's, and the seed still leads here.
        if row.is_seed or asked.is_seed:
            is_seed = asked.is_seed and self._landing.is_on_seeds_way(row)
            return row._replace(priority=Priority.SEED if is_seed else Priority.REVISIT)
        return row

    def retry(self, asked: UrlRow, retry: Retry) -> None:
        """Leave a URL in the queue after a fault that may pass."""
        if (row := self._current(asked)) is None:
            return
        priority = row.priority
        if retry.demoted and (not row.is_seed or self._lane.scope.landing):
            # --max-pages must not hold back what is already stored.
            priority = Priority.DEMOTED_REVISIT if row.state is State.STORED or row.is_seed else Priority.LAST
        self._frontier.retry_later(row, retry.failure, priority, row.attempts + retry.charged)

    def skip(self, asked: UrlRow, reason: Reason) -> None:
        """Take a URL out of the queue without a request."""
        if (row := self._current(asked)) is None:
            return
        if reason not in SCOPE_REASONS and reason is not Reason.URL_TOO_LONG:
            self.record(asked, Outcome(Failure(reason)))
        elif not row.has_copy:
            self._frontier.mark_skipped(row, reason)
        elif reason in OUTSIDE and not self._lane.is_rescoped:
            self._landing.supersede(row)
        else:  # what the user has put out of scope stays until --prune
            self._frontier.mark_unwanted(row, reason)

    def record(self, asked: UrlRow, outcome: Outcome) -> Reason | None:
        """Record a visit. Return why it gave no content, which may be more than the visit could tell."""
        if self._lane.folder:
            return self._record_file(asked, outcome)
        self._admission.obey_new_rules(asked.url)
        self._twin_rows.learn(asked, outcome)
        if (row := self._row_for(asked, outcome)) is None or self._twin_rows.requeue_if_suspect(row, outcome):
            return outcome.reason
        result = self._judged(row, outcome)
        if row.reason is Reason.DETOUR and not isinstance(result, Redirect):
            # The detour is over. If the page now seems gone, the day until that is believed starts anew.
            pending.cancel(self._db, row.id)
        reason = self._settle(row, result, outcome)
        # This comes last, since what a page leads to can change its own row.
        self._follow(row, outcome, reason)
        return reason

    def _record_file(self, asked: UrlRow, outcome: Outcome) -> Reason | None:
        """A local file has no robots.txt and no twin, and leads nowhere: its folder is listed whole."""
        if (row := self._current(asked)) is None:
            return outcome.reason
        if reason := self._settle(row, self._judged_content(row, outcome.result), outcome):
            self._frontier.set_validators(row, outcome.provenance.validators)
        return reason

    def _settle(self, row: UrlRow, result: Result, outcome: Outcome) -> Reason | None:
        """Write what an outcome was judged to mean."""
        match result:
            case Document():
                self._store(row, result, outcome.provenance)
            case Listing():
                self._read_listing(row, result, outcome.provenance)
            case Failure() | Redirect():
                self._fail(row, result)
            case _:
                self._confirm(row)
        reason = reason_of(result)
        if reason in NO_CONTENT and outcome.body:
            bodies.save(self._db, row.id, outcome.body, was_empty=True)
        self._count(row, reason)
        return reason

    def _row_for(self, asked: UrlRow, outcome: Outcome) -> UrlRow | None:
        """The row that an outcome belongs to, or None if it no longer says anything about that row."""
        row = self._current(asked)
        if row is None or not is_markdown_address(asked.url) or asked.is_seed:
            return row
        if row.url == asked.url:  # still a loose twin, whose visit may have found its page
            self._twin_rows.take_page_address(row, outcome)
            return self._current(asked)
        # A link gave the row its page's address meanwhile. The outcome stands only if it fits that page.
        is_trusted = outcome.provenance.form is Form.TRUSTED and not outcome.reason
        if is_trusted or outcome.page_address == row.url:
            return row
        self._admission.queue(row, row.priority)
        return None

    def _judged(self, row: UrlRow, outcome: Outcome) -> Result:
        """An outcome's result in the light of the scope, the takedowns and the stored copy."""
        page, result = outcome.page, outcome.result
        if isinstance(result, Redirect):
            return follow_redirect(self._admission, self._discovery, row, result)
        if isinstance(result, Listing):
            return result
        is_error_page = row.is_seed and outcome.reason is Reason.SOFT_404
        if page is None or outcome.reason in INTERSTITIALS or is_error_page:
            if row.is_seed and outcome.reason is not Reason.PRIVATE_ADDRESS:
                self._landing.land_without_page(row)
            return result
        if reason := self._landing.skip_reason(row, page, outcome):
            return Failure(reason)
        return self._judged_content(row, result)

    def _judged_content(self, row: UrlRow, result: Result) -> Result:
        if isinstance(result, Document) and self._lane.bans.cover_content(row.lane_id, result):
            return Failure(Reason.FORGOTTEN)
        old = self._documents.copy(row.id) if row.has_copy else None
        if isinstance(result, Document) and old and is_emptied(old, result):
            return Failure(Reason.EMPTY)
        return result

    # The four ends of a visit.

    def _store(self, row: UrlRow, document: Document, made_of: Provenance) -> None:
        lane, ttl = self._lane, self._lane.ttl(row.url)
        old = self._documents.copy(row.id) if row.has_copy else None
        # A first crawl may read a page again to choose its form. That is no change of the page.
        is_second_reading = lane.has_visited(row) and not lane.refreshing
        changed = old is not None and old.content_hash != document.content_hash and not is_second_reading
        ttl_share = due.next_ttl_share(row.ttl_share, changed)
        if old and changed and 2 * self._documents.surviving_tokens(row.id, document) < old.chunk_tokens:
            # Only the end of the refresh can tell a rewrite from one notice that has replaced every page.
            replacement = pending.Replacement(document, made_of, ttl_share)
            pending.record(self._db, row.id, lane.id, self._now, replacement)
            self._frontier.mark_visited(row, self._now, self._now + due.wait(ttl))
            absorb_specs(self._admission, row, document.page)
            return
        if old:
            pending.cancel(self._db, row.id)
        expected = expected_labels(lane.scope, row.url, document.page.format)
        self._documents.put(row.id, lane.id, row.url, document, self._now, ttl, expected)
        due_at = self._now + due.wait(ttl, ttl_share)
        self._frontier.mark_stored(row, made_of, lane.extraction_tag, self._now, due_at, ttl_share)
        self._counts["added"] += old is None
        self._counts["changed"] += changed
        absorb_specs(self._admission, row, document.page)
        if not is_markdown_address(row.url):
            self._twin_rows.absorb_twins(row, made_of.twin or document.page.twin)
            self._twin_rows.reconcile(row)
        self._note_recovery(row)

    def _confirm(self, row: UrlRow) -> None:
        ttl, ttl_share = self._lane.ttl(row.url), due.next_ttl_share(row.ttl_share, changed=False)
        if row.state is not State.STORED:  # its copy was withdrawn while the site was being asked about it
            self._admission.queue(row, row.priority)
            return
        if row.has_copy:
            pending.cancel(self._db, row.id)
            self._documents.confirm(row.id, self._now, ttl)
            if row.reason and row.twin != row.url:
                self._twin_rows.absorb_twins(row, row.twin)
        self._frontier.mark_confirmed(row, self._now, self._now + due.wait(ttl, ttl_share), ttl_share)
        self._note_recovery(row)

    def _read_listing(self, row: UrlRow, listing: Listing, made_of: Provenance) -> None:
        if row.has_copy:
            self._remove(row)
        if row.is_seed:
            self._lane.scope.land_on_listing(row.url)
        if listing.format == "versions":
            self._landing.learn_releases(row.url, listing.releases)
            self._discovery.enter_releases(row)
        else:
            self._discovery.listing(row, listing)
        due_at = self._now + due.wait(self._lane.settings.ttl)
        self._frontier.mark_listing_read(
            row, made_of, self._lane.extraction_tag, self._now, due_at, listing.problem
        )
        self._note_recovery(row)

    def _fail(self, row: UrlRow, answer: Failure | Redirect) -> None:
        reason, due_at = reason_of(answer), self._now + due.wait(self._lane.ttl(row.url))
        if reason in MISSING:
            self._twin_rows.release_twins(row)
        if row.has_copy and reason not in OPT_OUTS:
            # A failure is never the truth: the copy and its validators stay.
            if reason in GONE:
                pending.record(self._db, row.id, row.lane_id, self._now, None)
                release_specs(self._admission, row, still_shown=[])
            else:
                pending.cancel(self._db, row.id)
            self._frontier.mark_stale(row, answer, self._now, due_at)
            self._documents.set_stale(row.id, True)
            return
        if row.has_copy:
            self._remove(row)
        if row.kind is Kind.LISTING and (reason in GONE or reason is Reason.NOT_A_LISTING):
            self._landing.learn_releases(row.url, ())
        state = final_state(row, reason)
        if reason is Reason.DETOUR and self._lane.stored:
            # A notice is asked for only while some page leads to it.
            self._frontier.mark_unstored(row, state, answer, self._now, due=None, is_missed=False)
            return
        self._frontier.mark_unstored(row, state, answer, self._now, due_at, _is_missed(row, reason, state))

    def _remove(self, row: UrlRow) -> None:
        self._documents.remove([row.id])
        self._counts["removed"] += 1

    # What follows from it.

    def _note_recovery(self, row: UrlRow) -> None:
        if row.reason or row.failing_since:
            probes.revive(self._admission, row)

    def _count(self, row: UrlRow, reason: Reason | None) -> None:
        if row.kind is Kind.PAGE:
            self._counts["visited"] += 1
            self._counts["failed"] += reason in FAILURES

    def _follow(self, row: UrlRow, outcome: Outcome, reason: Reason | None) -> None:
        """Queue what a page leads to."""
        # Only reading it has shown that it is, for instance, of another language.
        is_rejected = reason in SCOPE_REASONS and reason is not outcome.reason and not row.is_seed
        if outcome.page and not is_rejected and reason not in _LEADS_NOWHERE:
            noise.note_text(self._admission, row, outcome.page, outcome)
            self._discovery.links(row, outcome.page, outcome.provenance.form)
        is_spec = outcome.page is not None and outcome.page.url in outcome.page.specs  # the whole source
        if row.priority <= Priority.LISTING and reason not in (Reason.RETIRED, Reason.DETOUR) and not is_spec:
            self._seek_listings(row, reason)

    def _seek_listings(self, row: UrlRow, reason: Reason | None) -> None:
        """Look for listings once the seed has landed, and again if one that was announced is not there."""
        lane, scope = self._lane, self._lane.scope
        if scope.landing is None or scope.listing_seed or (row.is_seed and reason is Reason.REDIRECT):
            return
        was_announced_in_vain = row.via is Via.ROBOTS and reason not in (None, Reason.REDIRECT)
        if was_announced_in_vain or not lane.has_sought_listings:
            lane.has_sought_listings = True
            robots = self._admission.door.known_robots(scope.landing, lane.profile)
            self._discovery.seek_listings(robots.sitemaps if robots else (), was_announced_in_vain)


def _is_missed(row: UrlRow, reason: Reason | None, state: State) -> bool:
    """Whether a URL that gave nothing is expected to give something again."""
    if reason is Reason.REDIRECT:
        return row.failing_since is not None
    may_pass = state is State.FAILED and (reason in TRANSIENT or reason in BLOCKS)
    return may_pass or row.state is State.STORED or row.failing_since is not None or row.is_seed
