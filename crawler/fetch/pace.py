"""One host's pace. Two requests never leave closer than `interval`, whoever sends them.

A request first takes its turn from the limiter, before it connects. It then waits once more with its
connection ready, because the gap that the server sees runs from when the previous request really left.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiolimiter import AsyncLimiter

MOST_IN_FLIGHT = 4
_NEVER = float("-inf")
_FIRST_BACKOFF = 0.2
_LONGEST_BACKOFF = 60.0
_RECOVERY = 0.85
_LONG_BACKOFF = 8.0  # past this, gentle steps would take many minutes
_SLOW_REPLY = 1.0
_QUICK_REPLY = 0.15
_LONGEST_YIELD = 10.0
_SEVERAL_HOSTS = 3
_TOGETHER = 60.0  # hosts that throttle within this many seconds do so together
_FIRST_DOMAIN_PAUSE = 2.0


class Spacing:
    """A queue whose members get their turns `interval` apart, and none before `not_before`."""

    def __init__(self, interval: float) -> None:
        self.interval = interval
        self.last_departure = _NEVER
        self.not_before = _NEVER
        self._last_turn = _NEVER
        self._limiter: AsyncLimiter | None = None
        self._line = asyncio.Lock()  # keeps the order across a pause and a change of limiter

    def pause(self) -> float:
        """Seconds until a pause ends."""
        return self.not_before - time.monotonic()

    def delay(self) -> float:
        """Seconds until the next request may leave."""
        return max(self.last_departure + self.interval - time.monotonic(), self.pause())

    async def take_turn(self) -> None:
        async with self._line:
            while True:
                if self._limiter is None or self._limiter.time_period != self.interval:
                    self._limiter = await self._new_limiter()
                await self._limiter.acquire()
                if (pause := self.pause()) <= 0:
                    break
                await asyncio.sleep(pause)
            self._last_turn = time.monotonic()

    async def _new_limiter(self) -> AsyncLimiter:
        """A limiter for today's interval, already filled with what is left of the current gap."""
        limiter = AsyncLimiter(1, self.interval)  # any larger bucket would burst
        elapsed = time.monotonic() - max(self._last_turn, self.last_departure)
        await limiter.acquire(max(1 - elapsed / self.interval, 0))
        return limiter


class DomainPace(Spacing):
    """What the hosts of one registered domain share: a ceiling, and a pause once several of them throttle."""

    def __init__(self, interval: float) -> None:
        super().__init__(interval)
        self.backoff = 0.0  # the shortest pause after the next throttle; zero while the domain is well
        self._paused_at = _NEVER
        self._throttles: dict[str, tuple[float, float]] = {}  # by host: when, and the pause it was given

    def resume(self, backoff: float, pause: float) -> None:
        """Go on from where an earlier run left off."""
        self.backoff = backoff if backoff >= _FIRST_DOMAIN_PAUSE else 0.0
        self.not_before = time.monotonic() + pause

    def throttled(self, host: str, sent_at: float, pause: float) -> bool:
        """Note one host's throttle, and say whether the whole domain now pauses."""
        if sent_at < self._paused_at:
            return False
        now = time.monotonic()
        self._throttles = {name: seen for name, seen in self._throttles.items() if now - seen[0] < _TOGETHER}
        self._throttles[host] = now, pause
        # Until a good reply follows a pause, one throttle is enough to show that nothing has changed.
        if len(self._throttles) < _SEVERAL_HOSTS and not self.backoff:
            return False
        # The shortest, so that one host's own long pause is not put on all the others.
        asked = min(seconds for _, seconds in self._throttles.values())
        least = self.backoff or _FIRST_DOMAIN_PAUSE
        self.not_before = now + max(asked, least)
        self.backoff = min(2 * least, _LONGEST_BACKOFF)
        self._paused_at = now
        self._throttles.clear()
        return True

    def recovered(self, sent_at: float) -> bool:
        """Note a good reply, and say whether it is the first since a pause."""
        if not self.backoff or sent_at < self._paused_at:
            return False
        self.backoff = 0.0
        return True


class Pace(Spacing):
    """The gap between one host's requests: the longest that its rate, robots.txt and replies call for."""

    def __init__(self, interval: float, domain: DomainPace | None) -> None:
        super().__init__(interval)
        self.floor = interval  # the rate and Crawl-delay: nothing ever goes below it
        self.backoff = 0.0
        self.crawl_delay = 0.0
        self.domain = domain
        self._slow_gap = 0.0
        self._has_replied = False
        self._latency: float | None = None
        self._best_latency = float("inf")
        self._throttled_at = _NEVER
        self._slots = asyncio.Semaphore(MOST_IN_FLIGHT)
        self._only_slot = asyncio.Lock()

    @property
    def in_flight_limit(self) -> int:
        return 1 if self.interval >= 1 or self.backoff else MOST_IN_FLIGHT

    @property
    def slowed_by(self) -> str:
        """What sets the interval, in words, or nothing if it is the rate."""
        causes = {
            "backing off": self.backoff,
            "slow replies": self._slow_gap,
            "Crawl-delay": self.crawl_delay,
        }
        return next((cause for cause, gap in causes.items() if gap >= self.interval), "")

    def delay(self) -> float:
        """Seconds until the next request may leave, counting a pause of the whole domain."""
        return max(self.own_delay(), self.domain.pause()) if self.domain else self.own_delay()

    def own_delay(self) -> float:
        return super().delay()

    def require(self, interval: float) -> None:
        """Raise the floor. The slowest wish among a host's sources and its robots.txt holds for all."""
        if interval > self.floor:
            self.floor = interval
            self._retune()

    def obey_crawl_delay(self, seconds: float) -> None:
        self.crawl_delay = max(self.crawl_delay, seconds)
        self.require(seconds)

    def resume(self, backoff: float, pause: float) -> None:
        """Go on from where an earlier run left off."""
        self.not_before = time.monotonic() + pause
        self._back_off(backoff)

    @asynccontextmanager
    async def permit(self) -> AsyncIterator[None]:
        """Take a slot first and the turn last, so that a slow reply cannot release a burst."""
        async with self._slots:
            if alone := self.in_flight_limit == 1:
                await self._only_slot.acquire()
            try:
                await self.take_turn()
                if self.domain:
                    await self.domain.take_turn()
                yield
            finally:
                if alone:
                    self._only_slot.release()

    async def depart(self) -> None:
        """Wait until the gap since the previous departure is whole."""
        while (delay := max(self.delay(), self.domain.delay() if self.domain else 0)) > 0:
            if delay > self.interval / 10:
                self._limiter = None  # its turns have run ahead, so the next one counts from this departure
            await asyncio.sleep(delay)
        self.departed()

    def departed(self) -> None:
        self.last_departure = time.monotonic()
        if self.domain:
            self.domain.last_departure = self.last_departure

    def arrived(self) -> None:
        """Count the first gap from the first reply, as a server busy with handshakes sees a request late."""
        if not self._has_replied:
            self._has_replied, self.last_departure = True, time.monotonic()

    def throttled(self, sent_at: float, retry_after: float | None) -> None:
        """Pause and double the gap after a 429 or 503. Requests that were in flight together count once."""
        now = time.monotonic()
        if sent_at > self._throttled_at:
            self._throttled_at = now
            doubled = max(2 * self.backoff, 2 * self.floor, _FIRST_BACKOFF)
            longest = max(_LONGEST_BACKOFF, 2 * self.floor)
            self._back_off(min(doubled, longest))
        self.not_before = max(self.not_before, now + max(retry_after or 0, self.interval))

    def answered(self, latency: float) -> None:
        """Adapt to a good reply. Errors never come here, so a quick error cannot shorten a gap."""
        self._latency = latency if self._latency is None else 0.7 * self._latency + 0.3 * latency
        self._best_latency = min(self._best_latency, self._latency)
        is_far_from_best = self._latency > max(_QUICK_REPLY, 4 * self._best_latency)
        is_struggling = self._latency > _SLOW_REPLY or is_far_from_best
        # A struggling server gets as long to rest as it worked.
        wanted = self._latency + min(self._latency, _LONGEST_YIELD) if is_struggling else 0.0
        fading = self._slow_gap * 0.7 if self._slow_gap > self.floor else 0.0
        self._slow_gap = max(wanted, fading)
        is_long = self.backoff > max(_LONG_BACKOFF, 4 * self.floor)
        self._back_off(self.backoff * (0.5 if is_long else _RECOVERY))

    def _back_off(self, gap: float) -> None:
        self.backoff = gap if gap > self.floor else 0.0
        self._retune()

    def _retune(self) -> None:
        self.interval = max(self.floor, self.backoff, self._slow_gap)
