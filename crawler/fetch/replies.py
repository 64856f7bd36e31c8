"""What a reply's status and headers ask of the next request."""

from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from crawler import clock, urls
from crawler.fetch.walls import is_wall
from crawler.models import Failure, Response
from crawler.reasons import Reason

REDIRECTS = frozenset({301, 302, 303, 307, 308})
THROTTLES = frozenset({429, 503})
_LONGEST_PAUSE = 7 * 86_400.0
_STATUS_REASONS = {
    206: Reason.CUT_OFF,
    401: Reason.LOGIN,
    403: Reason.FORBIDDEN,
    404: Reason.NOT_FOUND,
    408: Reason.SERVER_ERROR,
    410: Reason.NOT_FOUND,
    **dict.fromkeys(THROTTLES, Reason.THROTTLED),
}


def status_failure(response: Response) -> Failure | None:
    """Why a reply is an error or a wall. None for content and for a redirect."""
    status = response.status
    if is_wall(response):
        reason = Reason.BOT_WALL
    elif status in _STATUS_REASONS:
        reason = _STATUS_REASONS[status]
    elif 200 <= status < 300 or (status in REDIRECTS and redirect_target(response)):
        return None
    elif status in REDIRECTS:
        reason = Reason.BAD_REDIRECT
    else:
        reason = Reason.SERVER_ERROR if status >= 500 else Reason.HTTP_ERROR
    return Failure(reason, f"HTTP {status}", status)


def redirect_target(response: Response, keep_noise: bool = False) -> str | None:
    """The address in a reply's Location header, if it is one on the web."""
    location = response.headers.get("location", "").partition("\n")[0]
    # Servers send a raw UTF-8 path, and headers arrive as Latin-1.
    location = location.encode("latin-1").decode(errors="replace")
    return urls.resolve(location, response.url, keep_noise=keep_noise) if location else None


def redirects_to_itself(response: Response) -> bool:
    """Whether a reply leads back to its own address, give or take a session id."""
    return response.status in REDIRECTS and redirect_target(response) == response.url


def session_redirect(response: Response) -> str | None:
    """Where a page sends a client that lacks a session id. Without the id, that would be a loop."""
    if not redirects_to_itself(response):
        return None
    target = redirect_target(response, keep_noise=True)
    return None if target == response.url else target


def is_throttle(response: Response) -> bool:
    """Whether a reply asks us to slow down. Some walls use the same statuses, and no wait opens those."""
    return response.status in THROTTLES and not is_wall(response)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """For how many seconds a reply's headers ask us to pause, if they say."""
    value = headers.get("retry-after", "").partition("\n")[0].strip()
    if value.replace(".", "", 1).isdecimal():
        return min(float(value), _LONGEST_PAUSE)
    try:
        until, now = (parsedate_tz(text) for text in (value, headers.get("date", "")))
        if until is None:
            return None
        # The server's clock may be off, so its date is measured against its own.
        server_time = mktime_tz(now) if now else clock.now()
        return min(mktime_tz(until) - server_time, _LONGEST_PAUSE)
    except (ValueError, OverflowError):
        return None
