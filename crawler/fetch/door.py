"""The one door. Every request passes the same robots check, pace and address guard here."""

import asyncio
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from crawler import clock, limits, urls
from crawler.fetch.pace import Pace, Spacing
from crawler.fetch.replies import REDIRECTS, THROTTLES, redirect_target, retry_after
from crawler.fetch.robots import Robots, product_token
from crawler.fetch.transport.network import Network
from crawler.inflate import decoded_body
from crawler.models import Failure, Refusal, Request, Response, Route
from crawler.reasons import Reason

DOMAIN_RATE = 3.0
ROBOTS_LIFETIME = 86_400.0
# Gaps up to this are simply waited out after a restart; longer ones are written down before each request.
_UNRECORDED_GAP = 3.0
_BACKOFF_HALF_LIFE = 300.0  # between runs


class Memory(Protocol):
    """What must outlive a restart. Times are seconds since the epoch."""

    def load_robots(self, origin: str, country: str) -> tuple[float, bytes] | None: ...
    def save_robots(self, origin: str, country: str, fetched_at: float, body: bytes) -> None: ...
    def load_pace(self, host: str) -> tuple[float, float] | None: ...
    def save_pace(self, host: str, backoff: float, not_before: float) -> None: ...


@dataclass(frozen=True)
class RequestProfile:
    """Who is asking, and on what terms."""

    headers: Mapping[str, str]
    route: Route
    rate: float
    timeout: float
    obeys_signals: bool = True
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    trusted_origins: frozenset[str] = frozenset()  # the only ones that see the credentials


class _Turn:
    def __init__(self, door: "Door", pace: Pace) -> None:
        self._door, self._pace, self._task = door, pace, asyncio.current_task()
        self.sent_at: float | None = None

    async def depart(self) -> None:
        await self._pace.depart()

    def departed(self) -> None:
        self._pace.departed()
        self.sent_at = self._pace.last_departure
        self._door.requests += 1
        self._door.waiting.discard(self._task)


class Door:
    def __init__(self, network: Network, memory: Memory | None = None) -> None:
        self.requests = 0
        self.waiting: set[object] = set()  # tasks whose request has not left yet
        self._network, self._memory = network, memory
        self._opened = time.monotonic()
        self._paces: dict[str, Pace] = {}
        self._domains: dict[str, Spacing] = {}
        self._robots: dict[tuple[str, str, str], tuple[float, Robots]] = {}
        self._bodies: dict[tuple[str, str], tuple[float, bytes]] = {}
        self._robots_locks: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._robots_valid_from: dict[str, float] = {}
        self._private: dict[str, Failure] = {}

    def expire_robots(self, hosts: Iterable[str]) -> None:
        """Read their robots.txt again before the next request."""
        self._robots_valid_from |= dict.fromkeys(hosts, clock.now())

    async def release(self, host: str) -> None:
        await self._network.release(host)

    def pace(self, host: str, rate: float) -> Pace:
        if (pace := self._paces.get(host)) is None:
            pace = self._paces[host] = Pace(1 / rate, self._domain(host, rate))
            self._recall(host, pace)
        pace.require(1 / rate)
        return pace

    def _domain(self, host: str, rate: float) -> Spacing | None:
        if urls.is_ip(host):
            return None
        interval = 1 / max(DOMAIN_RATE, rate)
        domain = self._domains.setdefault(urls.registered_domain(host), Spacing(interval))
        domain.interval = min(domain.interval, interval)
        return domain

    def _recall(self, host: str, pace: Pace) -> None:
        if not self._memory:
            return
        if remembered := self._memory.load_pace(host):
            pace.backoff, not_before = remembered
            rested = clock.now() - not_before
            pace.not_before = time.monotonic() - rested
            pace.relax(0.5 ** (max(rested, 0) / _BACKOFF_HALF_LIFE))
            self._wait_out_last_run(pace, pace.floor)
        else:
            self._memory.save_pace(host, 0, 0)  # so that the next run knows that this one was here

    def _wait_out_last_run(self, pace: Pace, gap: float) -> None:
        """It may have been killed just after a request."""
        pace.not_before = max(pace.not_before, self._opened + min(gap, _UNRECORDED_GAP))

    def remember_pace(self, host: str, pace: Pace) -> None:
        if self._memory:
            self._memory.save_pace(host, pace.backoff, clock.now() + max(pace.delay(), pace.interval))

    def known_robots(self, url: str, profile: RequestProfile) -> Robots | None:
        """The rules for a URL, if they are at hand and fresh."""
        key = (urls.origin(url), profile.route.country, profile.headers["User-Agent"])
        oldest = max(clock.now() - ROBOTS_LIFETIME, self._robots_valid_from.get(urls.host(url), 0))
        if (known := self._robots.get(key)) and known[0] >= oldest:
            return known[1]
        saved = self._saved_robots(*key[:2])
        if saved is None or (known and known[0] == saved[0]):
            return None
        robots = Robots.parse(saved[1], product_token(key[2]))
        self._robots[key] = saved[0], robots
        pace, delay = self.pace(urls.host(url), profile.rate), robots.crawl_delay or 0
        if key[:2] not in self._bodies:
            self._wait_out_last_run(pace, delay)
        if saved[0] < oldest:
            return None
        pace.crawl_delay = max(pace.crawl_delay, delay)
        pace.require(pace.crawl_delay)
        if key[:2] in self._bodies and pace.interval > _UNRECORDED_GAP:
            self.remember_pace(urls.host(url), pace)
        return robots

    def rules_mark(self, url: str, profile: RequestProfile) -> int | None:
        """Tells one robots.txt from another, if the rules are at hand."""
        saved = self.known_robots(url, profile) and self._saved_robots(
            urls.origin(url), profile.route.country
        )
        return zlib.crc32(saved[1]) if saved else None

    def _saved_robots(self, origin: str, country: str) -> tuple[float, bytes] | None:
        saved = self._bodies.get((origin, country))
        return saved or (self._memory.load_robots(origin, country) if self._memory else None)

    async def robots(self, url: str, profile: RequestProfile) -> Robots | Failure:
        origin, country = urls.origin(url), profile.route.country
        while (robots := self.known_robots(url, profile)) is None:
            async with self._robots_locks[origin, country]:
                if self.known_robots(url, profile):
                    continue
                body = await self._fetch_robots(origin, profile)
                if isinstance(body, Failure):
                    return body
                self._bodies[origin, country] = clock.now(), body
                if self._memory:
                    self._memory.save_robots(origin, country, clock.now(), body)
        return robots

    async def _fetch_robots(self, origin: str, profile: RequestProfile) -> bytes | Failure:
        """RFC 9309: a 4xx or a lost redirect allows everything; a 5xx or no answer allows nothing."""
        url: str | None = f"{origin}/robots.txt"
        for _ in range(limits.REDIRECTS):
            if url is None:
                break
            reply = await self._send(url, profile, {}, limits.ROBOTS_BYTES, truncate=True)
            if isinstance(reply, Failure):
                elsewhere = urls.origin(url) != origin and reply.reason is not Reason.NO_EXIT
                passing = elsewhere or reply.reason in (Reason.TIMEOUT, Reason.CUT_OFF)
                return Failure(Reason.ROBOTS_UNREADABLE, reply.detail or reply.reason) if passing else reply
            if reply.status >= 500 or reply.status == 429:
                return Failure(Reason.ROBOTS_UNREADABLE, f"HTTP {reply.status}")
            if reply.status not in REDIRECTS:
                return _robots_body(reply) if 200 <= reply.status < 300 else b""
            url = redirect_target(reply)
        return b""

    @staticmethod
    def robots_failure(robots: Robots, url: str, profile: RequestProfile) -> Failure | None:
        if not robots.allows(url.partition("#")[0]):
            return Failure(Reason.ROBOTS)
        if profile.obeys_signals and not robots.allows_ai_input(url):
            return Failure(Reason.NOAI, "Content-Signal in robots.txt")
        return None

    def known_robots_failure(self, url: str, profile: RequestProfile) -> Failure | None:
        """As far as the rules are at hand."""
        robots = self.known_robots(url, profile)
        return self.robots_failure(robots, url, profile) if robots else None

    async def ask_robots(self, url: str, profile: RequestProfile) -> Failure | None:
        """Why a URL may not be asked for, once robots.txt has been read."""
        robots = await self.robots(url, profile)
        return robots if isinstance(robots, Failure) else self.robots_failure(robots, url, profile)

    async def get(self, url: str, profile: RequestProfile, headers: Mapping[str, str]) -> Response | Failure:
        """One request. A redirect is returned, so that its target comes through the door again."""
        return await self.ask_robots(url, profile) or await self._send(
            url, profile, headers, limits.PAGE_BYTES
        )

    async def follow(
        self, url: str, profile: RequestProfile, headers: Mapping[str, str]
    ) -> Response | Failure:
        for _ in range(limits.REDIRECTS + 1):
            reply = await self.get(url, profile, headers)
            if isinstance(reply, Failure) or reply.status not in REDIRECTS:
                return reply
            if (target := redirect_target(reply)) is None:
                break
            if urls.origin(target) != urls.origin(url):
                # A page's script may have added a key of its own, which was meant for the first origin.
                headers = {name: value for name, value in headers.items() if name.lower() == "accept"}
            url = target
        return Failure(Reason.BAD_REDIRECT)

    async def _send(
        self,
        url: str,
        profile: RequestProfile,
        headers: Mapping[str, str],
        max_bytes: int,
        truncate: bool = False,
    ) -> Response | Failure:
        credentials = profile.credentials if urls.origin(url) in profile.trusted_origins else {}
        merged = {
            name.title(): v for part in (headers, profile.headers, credentials) for name, v in part.items()
        }
        request = Request(url.partition("#")[0], merged, profile.route, profile.timeout, max_bytes, truncate)
        host, task = urls.host(url), asyncio.current_task()
        if host in self._private:
            return self._private[host]
        pace = self.pace(host, profile.rate)
        turn = _Turn(self, pace)
        self.waiting.add(task)
        try:
            async with pace.permit():
                if pace.backoff or pace.interval > _UNRECORDED_GAP:
                    self.remember_pace(host, pace)
                reply = await self._network.send(request, turn)
                self._adapt(host, pace, turn, reply)
        finally:
            self.waiting.discard(task)
        return reply

    def _adapt(self, host: str, pace: Pace, turn: _Turn, reply: Response | Failure) -> None:
        if isinstance(reply, Failure) and reply.reason is Reason.PRIVATE_ADDRESS:
            self._private[host] = reply  # so that a long list of such URLs does not wait for the pace
        if isinstance(reply, Failure) or turn.sent_at is None:
            return
        pace.arrived()
        was_backing_off = pace.backoff
        if reply.status in THROTTLES:
            pace.throttled(turn.sent_at, retry_after(reply))
        elif reply.status < 400:
            pace.answered(reply.latency)
        if was_backing_off or pace.backoff:
            self.remember_pace(host, pace)


def _robots_body(reply: Response) -> bytes | Failure:
    try:
        return decoded_body(reply, limits.ROBOTS_BYTES, truncate=True)
    except Refusal as refusal:
        return Failure(Reason.ROBOTS_UNREADABLE, refusal.failure.detail)
