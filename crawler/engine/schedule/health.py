"""Whether a source's host is answering, when to try it again, and when to stop waiting for it."""

from collections.abc import Collection

from crawler.engine.outcome import HOST_FAULTS
from crawler.models import Failure
from crawler.reasons import Reason
from crawler.store.frontier import UrlRow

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
    """The failures since the last real answer. Times are on the monotonic clock."""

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

    def succeeded(self, job: UrlRow, now: float) -> None:
        self.answered_at, self.failure, self.failing = now, None, False
        self.rest_until = self.rests = self._newly_failed = 0
        if self._failed or self.suspects:
            self.suspects.update(url for url, reason in self._failed.items() if reason is Reason.THROTTLED)
            self.suspects.discard(job.id)
            self._failed.clear()

    def failed(self, job: UrlRow, failure: Failure, started: float, now: float) -> bool:
        """Note a passing fault. True if this URL has failed before with no answer in between."""
        again = job.id in self._failed
        self.since = self.since if self.failure else now
        self.failure, self._failed[job.id] = failure, failure.reason
        self._newly_failed += not again and not job.attempts
        if failure.reason is Reason.TIMEOUT:
            self.since = min(self.since, max(started, self.answered_at or 0))
        is_lasting = len(self._failed) > 1 and now - self.since > GRACE - 10
        self.failing |= self._newly_failed >= _FAILED_URLS or is_lasting or failure.reason in HOST_FAULTS
        # Requests that were in flight together count as one.
        if self.failing and started >= self._failed_at:
            # After a 429 the pace does the waiting, for every source on the host.
            rest = 0 if failure.reason is Reason.THROTTLED else _RESTS[min(self.rests, len(_RESTS) - 1)]
            self.rest_until, self.rests, self._failed_at = now + rest, self.rests + 1, now
        return again

    def is_hopeless(self, pause: float, now: float) -> bool:
        """Whether the next try, after the host's pause, lies too far off to keep a run open for it alone."""
        if not self.failing or self.failure is None:
            return pause > _LONGEST_AWAITED_PAUSE
        reason, reached = self.failure.reason, self.answered_at is not None
        if reason is Reason.THROTTLED and self.rests <= 1:
            return pause > (_LONGEST_AWAITED_PAUSE if reached else _LONGEST_FIRST_PAUSE)
        if not reached and reason is Reason.TLS:
            return True
        brief = not reached and reason in (Reason.UNREACHABLE, Reason.NO_EXIT)
        return max(self.rest_until, now + pause) - self.since > (_GRACE_IF_NEVER_REACHED if brief else GRACE)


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
