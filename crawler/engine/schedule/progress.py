"""How far a run has come, and what holds it up."""

import math
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from crawler.engine.embed.forecast import EmbeddingProgress
from crawler.engine.lane import Lane
from crawler.engine.outcome import Outcome
from crawler.engine.schedule.host import Finished, Host, HostQueue
from crawler.reasons import FAILURES
from crawler.store.frontier import Frontier
from crawler.store.rows import Via

_SLOWEST_SHOWN = 8
_SPEED_SECONDS = 15


@dataclass(frozen=True)
class HostProgress:
    """One host's share of the work that is left."""

    host: str
    waiting: int
    seconds_left: float | None  # None while it is set aside
    why: str  # "1/s", "Crawl-delay, 10 s", "set aside: unreachable"...


@dataclass(frozen=True)
class Progress:
    """A run as it stands, for a live view."""

    elapsed: float
    stored: int  # pages in the sources of this run
    visited: int  # URLs settled in this run
    waiting: int
    requests: int
    pages_per_second: float
    seconds_left: float | None  # for the URLs known so far
    hosts_working: int
    hosts_set_aside: int
    slowest: tuple[HostProgress, ...]
    errors: dict[str, int]
    embedding: EmbeddingProgress | None = None  # if the run embeds; `seconds_left` then includes it


class Meter:
    """Counts what a run commits, and estimates from that and each host's pace when it will end."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._visited = 0
        self._errors: Counter[str] = Counter()
        self._history: deque[tuple[float, int]] = deque([(self._started, 0)])

    def count(self, finished: Finished) -> None:
        """Take in a result that has committed."""
        is_final = isinstance(finished.result, Outcome)
        if is_final and finished.row.via is Via.PROBE:
            return  # a wrong guess at a listing's address is neither progress nor an error
        self._visited += is_final and finished.visited
        if (failure := finished.failure) and failure.reason in FAILURES:
            self._errors[failure.reason.value] += 1

    def read(self, lanes: list[Lane], queues: list[HostQueue], frontier: Frontier, requests: int) -> Progress:
        now = time.monotonic()
        self._history.append((now, self._visited))
        while now - self._history[1][0] > _SPEED_SECONDS:
            self._history.popleft()
        speed = (self._visited - self._history[0][1]) / max(now - self._history[0][0], 1e-3)
        hosts = [_host_progress(*share) for share in _shares(queues, frontier.count_queued())]
        paced = [host for host in hosts if host.seconds_left is not None]
        # The slowest host decides, unless this machine cannot keep up with all of them.
        bounds = [host.seconds_left or 0 for host in paced]
        if paced and speed and now - self._started > 5:
            bounds.append(sum(host.waiting for host in paced) / speed)
        hosts.sort(key=lambda host: (host.seconds_left is None, -(host.seconds_left or 0), host.host))
        set_aside = hosts[len(paced) :][: _SLOWEST_SHOWN // 2]
        return Progress(
            elapsed=now - self._started,
            stored=sum(lane.stored for lane in lanes),
            visited=self._visited,
            waiting=sum(host.waiting for host in hosts),
            requests=requests,
            pages_per_second=speed,
            seconds_left=max(bounds, default=None),
            hosts_working=len(paced),
            hosts_set_aside=len(hosts) - len(paced),
            slowest=(*hosts[: min(len(paced), _SLOWEST_SHOWN - len(set_aside))], *set_aside),
            errors=dict(self._errors.most_common()),
        )


def _shares(queues: list[HostQueue], queued: dict[int, int]) -> list[tuple[Host, int, float]]:
    """(host, URLs waiting, seconds that its domain's ceiling needs). A lane counts evenly for its hosts."""
    hosts_of_lane = Counter(queue.lane.id for queue in queues)
    waiting: Counter[Host] = Counter()
    for queue in queues:
        lane = queue.lane
        room = lane.settings.max_pages - (0 if lane.refreshing else lane.stored)
        left = min(queued.get(lane.id, 0), max(room, 1))
        waiting[queue.host] += math.ceil(left / hosts_of_lane[lane.id])
    domains: defaultdict[object, float] = defaultdict(float)
    for host, count in waiting.items():
        domains[host.pace.domain] += count * host.pace.domain.interval if host.pace.domain else 0
    return [(host, count, domains[host.pace.domain]) for host, count in waiting.items()]


def _host_progress(host: Host, waiting: int, domain_seconds: float) -> HostProgress:
    pace, healths = host.pace, [queue.health for queue in host.queues if queue.has_work]
    if (failure := healths[0].failure) and all(health.failing and health.rests > 1 for health in healths):
        return HostProgress(host.name, waiting, None, f"set aside: {failure.reason.value}")
    if not pace.interval:
        return HostProgress(host.name, waiting, 0, "read from the disk")
    pause = max(pace.not_before - time.monotonic(), 0)
    seconds = pause + waiting * pace.interval
    if domain_seconds > seconds:
        return HostProgress(host.name, waiting, domain_seconds, "shares its domain's ceiling")
    why = f"{pace.slowed_by}, {pace.interval:.2g} s apart" if pace.slowed_by else f"{1 / pace.interval:g}/s"
    return HostProgress(
        host.name, waiting, seconds, f"paused for {pause:.0f} s" if pause > pace.interval else why
    )
