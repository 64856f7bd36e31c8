"""A moment in the past, as a user gives it."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from crawler import clock
from crawler.errors import UsageError
from crawler.settings import checks
from crawler.wording import iso

Moment = str | float | datetime | timedelta

_EARLIEST_TIMESTAMP = 1e9  # 2001; as an age it would be over thirty years


def past_moment(given: Moment) -> float:
    """Seconds since the epoch for an age such as 7d, a date or time in ISO 8601, or a Unix time.

    A date or time with no zone is in UTC, like every time that the crawler shows.
    """
    moment = _moment(given)
    if not moment <= clock.now() + 1:
        raise UsageError(f"{given} is in the future; it is now {iso(clock.now())}, and times are in UTC")
    return moment


def _moment(given: Moment) -> float:
    if isinstance(given, datetime):
        return given.timestamp()
    if isinstance(given, timedelta):
        return clock.now() - given.total_seconds()
    text = str(given).strip()
    with suppress(ValueError):
        if float(text) == 0 or float(text) >= _EARLIEST_TIMESTAMP:
            return float(text)
    with suppress(ValueError):
        written = datetime.fromisoformat(text.upper())
        return written.replace(tzinfo=written.tzinfo or UTC).timestamp()
    try:
        return clock.now() - checks.duration(text)
    except UsageError:
        raise UsageError(
            f"{text!r} is not a time; give an age such as 12h or 7d, or a date such as 2026-03-01"
        ) from None
