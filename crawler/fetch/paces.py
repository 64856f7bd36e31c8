"""The pace of every host and domain, adapted to their replies and remembered from one run to the next."""

import time

from crawler import clock, urls
from crawler.fetch.memory import Memory
from crawler.fetch.pace import DomainPace, Pace
from crawler.fetch.replies import is_throttle, retry_after
from crawler.models import Response

DOMAIN_RATE = 3.0
# Gaps up to this are simply waited out after a restart; longer ones are written down before each request.
_UNRECORDED_GAP = 3.0
_BACKOFF_HALF_LIFE = 300.0  # between runs


class Paces:
    """One Pace for each host, whichever source, exit or country asks it."""

    def __init__(self, memory: Memory | None) -> None:
        self._memory = memory
        self._opened = time.monotonic()
        self._hosts: dict[str, Pace] = {}
        self._domains: dict[str, DomainPace] = {}

    def of(self, host: str, rate: float) -> Pace:
        """A host's pace, slowed to `rate` if it was quicker."""
        if (pace := self._hosts.get(host)) is None:
            pace = self._hosts[host] = Pace(1 / rate, self._domain_of(host, rate))
            self._recall(host, pace)
        pace.require(1 / rate)
        return pace

    def adapt(self, host: str, sent_at: float, reply: Response) -> None:
        """Slow down after a throttle, and recover after a good reply."""
        pace = self._hosts[host]
        pace.arrived()
        was_backing_off = pace.backoff
        if is_throttle(reply):
            pace.throttled(sent_at, retry_after(reply.headers))
            if pace.domain and pace.domain.throttled(host, sent_at, pace.delay()):
                self._remember(_domain_key(host), pace.domain.backoff, pace.domain.delay())
        elif reply.status < 400:
            pace.answered(reply.latency)
            if pace.domain and pace.domain.recovered(sent_at):
                self._remember(_domain_key(host), 0, 0)
        if was_backing_off or pace.backoff:
            self._remember_host(host)

    def remember_if_slow(self, host: str) -> None:
        """Write down a gap that is too long for the next run to wait out unasked."""
        pace = self._hosts[host]
        if pace.backoff or pace.interval > _UNRECORDED_GAP:
            self._remember_host(host)

    def wait_out_last_run(self, pace: Pace, gap: float) -> None:
        """Keep a gap after the last run, which may have been killed just after a request."""
        pace.not_before = max(pace.not_before, self._opened + min(gap, _UNRECORDED_GAP))

    def _domain_of(self, host: str, rate: float) -> DomainPace | None:
        if urls.is_ip(host):
            return None
        key, interval = _domain_key(host), 1 / max(DOMAIN_RATE, rate)
        if (domain := self._domains.get(key)) is None:
            domain = self._domains[key] = DomainPace(interval)
            if remembered := self._remembered(key):
                domain.resume(*remembered)
        domain.interval = min(domain.interval, interval)
        return domain

    def _recall(self, host: str, pace: Pace) -> None:
        if remembered := self._remembered(host):
            pace.resume(*remembered)
            self.wait_out_last_run(pace, pace.floor)
        elif self._memory:
            self._memory.save_pace(host, 0, 0)  # so that the next run knows that this one was here

    def _remembered(self, key: str) -> tuple[float, float] | None:
        """What is left of an earlier run's back-off, and the seconds left of its pause."""
        saved = self._memory.load_pace(key) if self._memory else None
        if saved is None:
            return None
        backoff, not_before = saved
        pause = not_before - clock.now()
        if pause > 0:
            self._remember(key, backoff, pause)  # by today's clock, in case that was set back
        rested = max(-pause, 0)
        return backoff * 0.5 ** (rested / _BACKOFF_HALF_LIFE), pause

    def _remember_host(self, host: str) -> None:
        pace = self._hosts[host]
        self._remember(host, pace.backoff, max(pace.own_delay(), pace.interval))

    def _remember(self, key: str, backoff: float, pause: float) -> None:
        if self._memory:
            self._memory.save_pace(key, backoff, clock.now() + pause)


def _domain_key(host: str) -> str:
    """The name under which a host's domain is remembered. No host has it."""
    return f"*.{urls.registered_domain(host)}"
