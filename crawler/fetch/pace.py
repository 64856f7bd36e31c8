"""One host's pace. Two requests never leave closer than `interval`, whoever sends them.

A request first takes its turn, before it connects. It then waits once more with its connection ready,
because the gap that the server sees runs from the moment at which the previous request really left.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiolimiter import AsyncLimiter

MOST_IN_FLIGHT = 4
_FIRST_BACKOFF = 0.2
_LONGEST_BACKOFF = 60.0
_RECOVERY = 0.85
_LONG_BACKOFF = 8.0  # past this, gentle steps would take many minutes
_SLOW_REPLY = 1.0
_LONGEST_YIELD = 10.0


class Spacing:
    """A queue whose members leave at least `interval` apart."""

    def __init__(self, interval: float) -> None:
        self.interval = interval
        self.last_departure = float("-inf")
        self.not_before = float("-inf")
        self._limiter: AsyncLimiter | None = None
        self._line = asyncio.Lock()  # sleepers wake in no fixed order, so only the first in line sleeps

    def delay(self) -> float:
        return max(self.last_departure + self.interval, self.not_before) - time.monotonic()

    async def take_turn(self) -> None:
        async with self._line:
            while (delay := self.delay()) > 0:
                await asyncio.sleep(delay)
            # Any larger bucket would burst. A new limiter lets one through at once, hence the wait above.
            if self._limiter is None or self._limiter.time_period != self.interval:
                self._limiter = AsyncLimiter(1, self.interval)
            await self._limiter.acquire()


class Pace(Spacing):
    def __init__(self, interval: float, domain: Spacing | None) -> None:
        super().__init__(interval)
        self.floor = interval  # the rate and Crawl-delay: nothing ever goes below it
        self.backoff = 0.0
        self.crawl_delay = 0.0
        self.domain = domain
        self._slow_gap = 0.0
        self._has_replied = False
        self._latency: float | None = None
        self._best_latency = float("inf")
        self._throttled_at = float("-inf")
        self._slots = asyncio.Semaphore(MOST_IN_FLIGHT)
        self._only_slot = asyncio.Lock()

    @property
    def in_flight_limit(self) -> int:
        return 1 if self.interval >= 1 or self.backoff else MOST_IN_FLIGHT

    @property
    def slowed_by(self) -> str:
        causes = {
            "backing off": self.backoff,
            "slow replies": self._slow_gap,
            "Crawl-delay": self.crawl_delay,
        }
        return next((cause for cause, gap in causes.items() if gap >= self.interval), "")

    def require(self, interval: float) -> None:
        """The slowest wish among a host's sources and its robots.txt holds for all of them."""
        if interval > self.floor:
            self.floor = interval
            self.retune()

    def retune(self) -> None:
        self.interval = max(self.floor, self.backoff, self._slow_gap)

    @asynccontextmanager
    async def permit(self) -> AsyncIterator[None]:
        """A slot first and the limiter last, so that a slow reply cannot release a burst."""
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
        while (delay := max(self.delay(), self.domain.delay() if self.domain else 0)) > 0:
            await asyncio.sleep(delay)
        self.departed()

    def departed(self) -> None:
        self.last_departure = time.monotonic()
        if self.domain:
            self.domain.last_departure = self.last_departure

    def arrived(self) -> None:
        """A server busy with handshakes sees a first request late, so that gap runs from its reply."""
        if not self._has_replied:
            self._has_replied, self.last_departure = True, time.monotonic()

    def throttled(self, sent_at: float, retry_after: float | None) -> None:
        """A 429 or 503. Requests that were in flight together count as one step."""
        now = time.monotonic()
        if sent_at > self._throttled_at:
            self._throttled_at = now
            doubled = max(2 * max(self.backoff, self.floor), _FIRST_BACKOFF)
            self.backoff = min(doubled, max(_LONGEST_BACKOFF, 2 * self.floor))
            self.retune()
        self.not_before = max(self.not_before, now + max(retry_after or 0, self.interval))

    def relax(self, share: float) -> None:
        self.backoff = self.backoff * share if self.backoff * share > self.floor else 0.0
        self.retune()

    def answered(self, latency: float) -> None:
        """A good reply. Errors never come here, so a quick error cannot shorten a gap."""
        self.relax(0.5 if self.backoff > max(_LONG_BACKOFF, 4 * self.floor) else _RECOVERY)
        self._latency = latency if self._latency is None else 0.7 * self._latency + 0.3 * latency
        self._best_latency = min(self._best_latency, self._latency)
        struggling = self._latency > min(_SLOW_REPLY, max(0.15, 4 * self._best_latency))
        # A struggling server gets as long to rest as it worked.
        wanted = self._latency + min(self._latency, _LONGEST_YIELD) if struggling else 0.0
        self._slow_gap = max(wanted, self._slow_gap * 0.7 if self._slow_gap > self.floor else 0.0)
        self.retune()
