"""What an answer means for its URL. Pure: no network, no store, no clock."""

from dataclasses import dataclass
from enum import Enum, auto

from crawler.models import Document, Failure, Listing, Page
from crawler.reasons import Reason
from crawler.settings.fields import DAY
from crawler.store.frontier import UrlRow

HOST_FAULTS = frozenset(
    {Reason.UNREACHABLE, Reason.TLS, Reason.THROTTLED, Reason.ROBOTS_UNREADABLE, Reason.NO_EXIT}
)
"""These say nothing about the URL, so they do not use up its attempts."""

ATTEMPTS = {Reason.SERVER_ERROR: 4, Reason.CUT_OFF: 4, Reason.TIMEOUT: 3, Reason.RENDER_FAILED: 2}
TRANSIENT = HOST_FAULTS.union(ATTEMPTS)
OPT_OUTS = frozenset({Reason.ROBOTS, Reason.NOINDEX, Reason.NOAI, Reason.FORGOTTEN})
GONE = frozenset(
    {Reason.NOT_FOUND, Reason.SOFT_404, Reason.REDIRECT, Reason.RETIRED, Reason.GENERATED}
    | {Reason.OTHER_LANGUAGE, Reason.OTHER_VERSION}
)
FAILURES = TRANSIENT | {
    *(Reason.FORBIDDEN, Reason.LOGIN, Reason.BOT_WALL, Reason.HTTP_ERROR, Reason.BAD_REDIRECT),
    *(Reason.TOO_LARGE, Reason.TOO_COMPLEX, Reason.UNREADABLE),
}
"""What --retry-failed redoes. Every other reason is a skip."""

DUE_SHARE = 0.9
_QUICKEST_PACE = 0.125


class Unchanged(Enum):
    UNCHANGED = auto()


UNCHANGED = Unchanged.UNCHANGED
Result = Document | Listing | Failure | Unchanged


@dataclass(frozen=True)
class Outcome:
    result: Result
    page: Page | None = None  # for its links and declarations, even when it is not stored
    etag: str | None = None
    last_modified: str | None = None
    twin: str | None = None  # a new value for the row's twin
    is_temporary: bool = False  # of a redirect

    @property
    def reason(self) -> Reason | None:
        return self.result.reason if isinstance(self.result, Failure) else None


def retry_delay(job: UrlRow, reason: Reason) -> float | None:
    """Seconds until a URL is tried again, or None when it has had its attempts."""
    attempts = min(ATTEMPTS.get(reason, 0), 2) if job.via == "probe" else ATTEMPTS.get(reason, 0)
    return 1.2 * 2.0**job.attempts if job.attempts + 1 < attempts else None


def throttles_alone(job: UrlRow, failure: Failure) -> bool:
    """Whether a URL has been refused so often, between answers for others, that it is given up."""
    return job.attempts + 1 >= (3 if failure.status == 503 else 7)


def final_state(job: UrlRow, reason: Reason) -> str:
    """A guess at a listing's address that is refused was merely wrong."""
    failures = TRANSIENT if job.via == "probe" else FAILURES
    return "failed" if reason in failures and job.kind != "scout" else "skipped"


def next_ttl_share(pace: float, changed: bool) -> float:
    return max(pace / 2, _QUICKEST_PACE) if changed else min(pace * 1.5, 1.0)


def wait(ttl: float, pace: float) -> float:
    """Short of the TTL, so that a job that runs once a TTL always finds the page due."""
    return ttl * DUE_SHARE * pace


def wait_after_failure(ttl: float) -> float:
    return min(ttl / 10, 3600)


def stale_lifetime(ttl: float) -> float:
    return max(4 * ttl, 30 * DAY)


def is_mass_removal(removals: int, pages: int) -> bool:
    return removals > 10 and removals > pages / 2
