"""Each origin's robots.txt: fetched, kept and expired.

Rules that were once read stand until a real answer replaces them. That is another robots.txt, or a 404 or
410 for it. A refusal, a login, a maintenance page or a wall says nothing about the rules.
"""

import asyncio
import zlib
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from crawler import clock, limits, urls
from crawler.fetch.memory import Memory
from crawler.fetch.paces import Paces
from crawler.fetch.profile import RequestProfile
from crawler.fetch.replies import REDIRECTS, redirect_target
from crawler.fetch.robots import Robots, has_records, is_blank, product_token
from crawler.fetch.walls import holds_challenge, is_wall
from crawler.inflate import decoded_body
from crawler.models import Failure, Refusal, Response
from crawler.reasons import Reason

LIFETIME = 86_400.0
_DOUBTFUL_LIFETIME = 3_600.0  # of what is assumed for want of a real answer; it also ends with the run
_WALL_LIFETIME = 600.0

Send = Callable[[str, RequestProfile], Awaitable[Response | Failure]]
_Key = tuple[str, str]  # origin and country


@dataclass
class _Copy:
    """The robots.txt that is in force for an origin, and what the last attempt to read it gave."""

    body: bytes
    checked_at: float
    expiries: int = 0  # how often its host had been expired by then
    lifetime: float = LIFETIME
    wall: Failure | None = None
    rules: dict[str, Robots] = field(default_factory=dict)  # by User-Agent


class RobotsCache:
    """The rules of all origins, for each country. It passes their Crawl-delay on to the hosts' paces."""

    def __init__(self, send: Send, paces: Paces, memory: Memory | None) -> None:
        self._send, self._paces, self._memory = send, paces, memory
        self._copies: dict[_Key, _Copy | None] = {}
        self._locks: defaultdict[_Key, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._expiries: Counter[str] = Counter()

    def expire(self, hosts: Iterable[str]) -> None:
        """Have their robots.txt read again before the next request, however recent it is."""
        self._expiries.update(hosts)

    def known(self, url: str, profile: RequestProfile) -> Robots | None:
        """The rules for a URL, if they are at hand and fresh."""
        copy = self._fresh_copy(url, profile)
        return self._rules(copy, url, profile) if copy and not copy.wall else None

    def mark(self, url: str, profile: RequestProfile) -> int | None:
        """A number that tells one robots.txt from another, if the rules are at hand and fresh."""
        copy = self._fresh_copy(url, profile)
        return zlib.crc32(copy.body) if copy and not copy.wall else None

    async def read(self, url: str, profile: RequestProfile) -> Robots | Failure:
        """The rules for a URL, fetched if need be, or why nothing may be asked of its origin."""
        copy = self._fresh_copy(url, profile)
        if copy is None:
            async with self._locks[urls.origin(url), profile.route.country]:
                renewed = self._fresh_copy(url, profile) or await self._renew(url, profile)
            if isinstance(renewed, Failure):
                return renewed
            copy = renewed
        return copy.wall or self._rules(copy, url, profile)

    def _fresh_copy(self, url: str, profile: RequestProfile) -> _Copy | None:
        key = urls.origin(url), profile.route.country
        if key not in self._copies:
            self._copies[key] = self._recall(url, profile)
        copy = self._copies[key]
        if copy is None or copy.expiries != self._expiries[urls.host(url)]:
            return None
        # An age below zero means that the clock was set back, and so tells nothing.
        return copy if 0 <= clock.now() - copy.checked_at < copy.lifetime else None

    def _recall(self, url: str, profile: RequestProfile) -> _Copy | None:
        saved = self._saved(urls.origin(url), profile.route.country)
        if saved is None:
            return None
        fetched_at, body = saved
        # Even if it has expired, its Crawl-delay holds between the last run and the request that renews it.
        delay = _parsed(body, profile).crawl_delay or 0
        self._paces.wait_out_last_run(self._paces.of(urls.host(url), profile.rate), delay)
        return _Copy(body, fetched_at)

    def _saved(self, origin: str, country: str) -> tuple[float, bytes] | None:
        return self._memory.load_robots(origin, country) if self._memory else None

    def _standing(self, origin: str, country: str) -> bytes:
        """The rules last read, here or by a crawl beside us. With none, RFC 9309 allows everything."""
        if (copy := self._copies[origin, country]) and copy.body:
            return copy.body
        saved = self._saved(origin, country)
        return saved[1] if saved else b""

    def _rules(self, copy: _Copy, url: str, profile: RequestProfile) -> Robots:
        agent = profile.headers["User-Agent"]
        if agent not in copy.rules:
            robots = copy.rules[agent] = _parsed(copy.body, profile)
            self._paces.of(urls.host(url), profile.rate).obey_crawl_delay(robots.crawl_delay or 0)
        return copy.rules[agent]

    async def _renew(self, url: str, profile: RequestProfile) -> _Copy | Failure:
        origin, host, country = urls.origin(url), urls.host(url), profile.route.country
        answer = await self._fetch(origin, profile)
        now, expiries = clock.now(), self._expiries[host]
        if isinstance(answer, bytes):
            copy = _Copy(answer, now, expiries)
            if self._memory:
                self._memory.save_robots(origin, country, now, answer)
        elif answer is None:
            copy = _Copy(self._standing(origin, country), now, expiries, _DOUBTFUL_LIFETIME)
        elif answer.reason is Reason.BOT_WALL:
            copy = _Copy(self._standing(origin, country), now, expiries, _WALL_LIFETIME, wall=answer)
        else:
            return answer
        self._copies[origin, country] = copy
        self._rules(copy, url, profile)
        self._paces.remember_if_slow(host)  # its Crawl-delay runs from this very request
        return copy

    async def _fetch(self, origin: str, profile: RequestProfile) -> bytes | Failure | None:
        """The robots.txt, a failure that forbids everything for now, or None for any other answer."""
        url = f"{origin}/robots.txt"
        for _ in range(limits.REDIRECTS):
            reply = await self._send(url, profile)
            if isinstance(reply, Failure):
                return _unreadable(reply, is_elsewhere=urls.origin(url) != origin)
            if reply.status not in REDIRECTS or is_wall(reply):
                return _judged(reply)
            if (target := redirect_target(reply)) is None:
                break
            url = target
        return None


def _parsed(body: bytes, profile: RequestProfile) -> Robots:
    return Robots.parse(body, product_token(profile.headers["User-Agent"]))


def _unreadable(failure: Failure, *, is_elsewhere: bool) -> Failure:
    """Name robots.txt as the cause, unless the failure would be the same for any page of the origin."""
    is_other_hosts = is_elsewhere and failure.reason is not Reason.NO_EXIT
    if is_other_hosts or failure.reason in (Reason.TIMEOUT, Reason.CUT_OFF):
        return Failure(Reason.ROBOTS_UNREADABLE, failure.detail or failure.reason)
    return failure


def _judged(reply: Response) -> bytes | Failure | None:
    """What the last reply to a request for robots.txt amounts to."""
    status = reply.status
    wall = Failure(Reason.BOT_WALL, f"HTTP {status} for robots.txt", status)
    if is_wall(reply):
        return wall
    if status >= 500 or status in (408, 429):
        return Failure(Reason.ROBOTS_UNREADABLE, f"HTTP {status}")
    # A login or maintenance page that a redirect led to may be missing or empty too.
    is_in_place = urls.path(reply.url).rstrip("/").endswith("robots.txt")
    if status in (404, 410):
        return b"" if is_in_place else None
    if not 200 <= status < 300:
        return None
    try:
        body = decoded_body(reply, limits.ROBOTS_BYTES, truncate=True)
    except Refusal as refusal:
        return Failure(Reason.ROBOTS_UNREADABLE, refusal.failure.detail)
    is_final = status != 202  # "accepted, but not done"
    if has_records(body) or (is_blank(body) and is_in_place and is_final):
        return body
    return wall if holds_challenge(reply) else None
