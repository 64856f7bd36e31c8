"""When a URL is next due. Each function gives seconds from its last visit.

A URL's TTL is `Lane.ttl`. Its `ttl_share` is the part of that which it waits, from an eighth to all. A page
whose date in a sitemap has moved does not wait: `Admission.merge` queues it at once.
"""

from crawler.clock import DAY

HOUR = 3_600.0
# A job that runs once a period starts at the same hour, not at the same second, and must find its work due.
_EARLY = 0.9
_SMALLEST_SHARE = 0.125

SECOND_OPINION = _EARLY * DAY
"""How much later a site must repeat a mass removal for it to be believed."""


def wait(ttl: float, ttl_share: float = 1.0) -> float:
    """Until the next ordinary visit."""
    return _EARLY * ttl * ttl_share


def next_ttl_share(ttl_share: float, changed: bool) -> float:
    """A page that is seen to change is visited sooner, and quiet visits lengthen its wait again."""
    return max(ttl_share / 2, _SMALLEST_SHARE) if changed else min(ttl_share * 1.5, 1.0)


def probe_gap(ttl: float, failing_for: float = 0.0) -> float:
    """Until something that fails is probed: as long as it has been failing, from an hour up to its TTL."""
    shortest = min(ttl / 10, HOUR)
    return _EARLY * min(max(failing_for, shortest), ttl)


def stale_lifetime(ttl: float) -> float:
    """How long a page may fail before its copy expires."""
    return max(4 * ttl, 30 * DAY)
