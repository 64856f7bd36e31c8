"""What a visit gives, and what that means for its URL. Pure: no network, no store, no clock."""

from dataclasses import dataclass
from enum import Enum, auto

from crawler.models import Body, Document, EmptyPage, Failure, Listing, Page, Redirect
from crawler.reasons import FAILURES, TRANSIENT, Reason
from crawler.store.rows import Provenance, State, UrlRow, Via

ATTEMPTS = {Reason.SERVER_ERROR: 4, Reason.CUT_OFF: 4, Reason.TIMEOUT: 3, Reason.RENDER_FAILED: 2}
"""How often a URL is tried in one run, for the faults that may be its own."""

_ATTEMPTS_AT_A_GUESS = 2
_FIRST_RETRY_SECONDS = 1.2
_UNAVAILABLE_ANSWERS = 3
_THROTTLED_ANSWERS = 7


class Unchanged(Enum):
    """The site says that the stored copy is still true."""

    UNCHANGED = auto()


UNCHANGED = Unchanged.UNCHANGED
Result = Document | Listing | Redirect | Failure | Unchanged


class TwinFinding(Enum):
    """What a visit showed about a page's twin."""

    SOUND = auto()
    MISSING = auto()
    UNSAFE = auto()  # taken alone, it would have lost content or passed over an opt-out


@dataclass(frozen=True)
class Outcome:
    """All that one visit saw."""

    result: Result
    page: Page | None = None  # for its links and declarations, even when it is not stored
    provenance: Provenance = Provenance()  # noqa: RUF009 (a named tuple is immutable)
    twin_finding: TwinFinding | None = None
    page_address: str | None = None  # for a twin whose page was not known: where that page answered

    @property
    def reason(self) -> Reason | None:
        return reason_of(self.result)

    @property
    def body(self) -> Body | None:
        """The answer as it was served, if the source keeps bodies."""
        if isinstance(self.result, Document):
            return self.result.body
        return self.page.body if isinstance(self.page, EmptyPage) else None


@dataclass(frozen=True)
class Retry:
    """A fault that may pass. The URL stays queued."""

    failure: Failure
    charged: bool  # it used up one of the URL's attempts
    demoted: bool  # the host's other URLs go first


def reason_of(result: Result) -> Reason | None:
    """Why a result is not content, if it is not."""
    if isinstance(result, Redirect):
        return Reason.REDIRECT
    return result.reason if isinstance(result, Failure) else None


def retry_delay(row: UrlRow, reason: Reason) -> float | None:
    """Seconds until a URL is tried again, or None when it has had its attempts."""
    allowed = ATTEMPTS.get(reason, 0)
    if row.via is Via.PROBE:
        allowed = min(allowed, _ATTEMPTS_AT_A_GUESS)
    return _FIRST_RETRY_SECONDS * 2.0**row.attempts if row.attempts + 1 < allowed else None


def throttles_alone(row: UrlRow, failure: Failure) -> bool:
    """Whether a URL has been refused so often, between answers for others, that it is given up."""
    allowed = _UNAVAILABLE_ANSWERS if failure.status == 503 else _THROTTLED_ANSWERS
    return row.attempts + 1 >= allowed


def final_state(row: UrlRow, reason: Reason | None) -> State:
    """The state of a URL that gave no page. A refused guess at a listing was merely wrong."""
    failures = TRANSIENT if row.via is Via.PROBE else FAILURES
    return State.FAILED if reason in failures else State.SKIPPED
