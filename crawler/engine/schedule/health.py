"""Whether a source's host is answering, when to try it again, and when to stop waiting for it."""

from collections.abc import Collection

from crawler.engine.outcome import ATTEMPTS
from crawler.models import Failure
from crawler.reasons import HOST_FAULTS, Reason
from crawler.store.rows import UrlRow

GRACE = 65.0
OUTAGE_GRACE = 1_800.0
_GRACE_IF_NEVER_REACHED = 10.0
_LONGEST_AWAITED_PAUSE = 310.0
_LONGEST_FIRST_PAUSE = 90.0  # of a host that has given no page yet
_RESTS = (1.0, 2.0, 4.0, 8.0, 15.0, 15.0, 30.0, 60.0)
_FAILED_URLS = 10
_HOSTS_FOR_OUTAGE = 3
_NO_CONNECTION = frozenset({Reason.UNREACHABLE, Reason.NO_EXIT})
_LATE_ANSWER = 2.0  # an answer is counted only once a worker has read it


class Health:
    """One host's faults since its last real answer to a lane. Times are on the monotonic clock."""

    def __init__(self) -> None:
        self.answered_at: float | None = None
        self.failure: Failure | None = None
        self.failing = False  # the host is at fault, not single pages
        self.since = 0.0
        self.rest_until = 0.0
        self.rests = 0
        self.suspects: set[int] = set()  # URLs that were throttled, though the host then answered another
        self._failed: dict[int, Reason] = {}
        self._failed_at = 0.0
        self._newly_failed = 0

    @property
    def tries_far_end(self) -> bool:
        """One broken section must not hide a sound site, so every other try is from the queue's far end."""
        may_be_one_section = self.failure is not None and self.failure.reason in ATTEMPTS
        return may_be_one_section and self.rests % 2 == 1

    def succeeded(self, row: UrlRow, now: float) -> None:
        self.answered_at, self.failure, self.failing = now, None, False
        self.rest_until = self.rests = self._newly_failed = 0
        if self._failed or self.suspects:
            self.suspects.update(url for url, reason in self._failed.items() if reason is Reason.THROTTLED)
            self.suspects.discard(row.id)
            self._failed.clear()

    def failed(self, row: UrlRow, failure: Failure, started: float, now: float) -> bool:
        """Note a fault that may pass. True if this URL has failed before with no answer in between."""
        again = row.id in self._failed
        if self.failure is None:
            self.since = now
        if failure.reason is Reason.TIMEOUT:
            self.since = min(self.since, max(started, self.answered_at or 0))
        self.failure, self._failed[row.id] = failure, failure.reason
        if not again and not row.attempts:
            self._newly_failed += 1
        is_lasting = len(self._failed) > 1 and now - self.since > GRACE - 10
        self.failing |= self._newly_failed >= _FAILED_URLS or is_lasting or failure.reason in HOST_FAULTS
        # Requests that were in flight together count as one.
        if self.failing and started >= self._failed_at:
            self._rest(failure, now)
        return again

    def _rest(self, failure: Failure, now: float) -> None:
        # After a 429 the pace does the waiting, for every source on the host.
        seconds = 0 if failure.reason is Reason.THROTTLED else _RESTS[min(self.rests, len(_RESTS) - 1)]
        self.rest_until, self._failed_at = now + seconds, now
        self.rests += 1

    def is_hopeless(self, pause: float, now: float) -> bool:
        """Whether the next try, after the host's pause, lies too far off to keep a run open for it alone."""
        if not self.failing or self.failure is None:
            return pause > _LONGEST_AWAITED_PAUSE
        reason, was_reached = self.failure.reason, self.answered_at is not None
        if reason is Reason.THROTTLED and self.rests <= 1:
            return pause > (_LONGEST_AWAITED_PAUSE if was_reached else _LONGEST_FIRST_PAUSE)
        if not was_reached and reason is Reason.TLS:
            return True
        grace = _GRACE_IF_NEVER_REACHED if not was_reached and reason in _NO_CONNECTION else GRACE
        next_try = max(self.rest_until, now + pause)
        return next_try - self.since > grace


def is_outage(waiting: Collection[tuple[str, Health]], last_answer: float, now: float) -> bool:
    """Whether our own network is down: several healthy hosts stopped connecting, and none answered since."""
    lost = {
        host
        for host, health in waiting
        if health.answered_at is not None
        and health.failure is not None
        and health.failure.reason in _NO_CONNECTION
        and health.since > last_answer - _LATE_ANSWER
    }
    return len(lost) >= _HOSTS_FOR_OUTAGE and now - last_answer < OUTAGE_GRACE
