"""One host's owner: it alone starts that host's visits, and its sources take turns.

A visit keeps its place in the window until its outcome commits, so a kill repeats at most a window
of pages, and slow workers stop new requests.
"""

import asyncio
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from crawler.engine import outcome as policy
from crawler.engine.lane import Lane
from crawler.engine.outcome import Outcome
from crawler.engine.record.recorder import Retry
from crawler.engine.schedule.health import Health
from crawler.engine.visit.fetcher import Fetcher
from crawler.engine.visit.visit import Visit
from crawler.engine.workers.pool import ExecutorLost
from crawler.fetch.pace import Pace
from crawler.models import Failure, Response
from crawler.reasons import Reason
from crawler.store.frontier import Frontier, Priority, UrlRow

log = logging.getLogger("crawler")

WINDOW = 4
_UNCOMMITTED_REFUSALS = 64


@dataclass(eq=False)
class HostQueue:
    """One lane's URLs on one host."""

    lane: Lane
    host: "Host"
    busy: set[int] = field(default_factory=set)  # being visited, waiting for a commit, or for a retry
    open: int = 0
    drained: bool = False
    health: Health = field(default_factory=Health)

    @property
    def has_work(self) -> bool:
        return bool(self.busy) or not self.drained


@dataclass
class Finished:
    """A URL's result on its way to a commit."""

    queue: HostQueue
    job: UrlRow
    result: Outcome | Retry | Reason  # a bare reason is a refusal to fetch
    visited: bool = True
    delay: float = 0.0  # before it may be picked again
    size: int = 0


class Dispatcher(Protocol):
    """What a host needs of the run."""

    frontier: Frontier
    fetcher: Fetcher

    def attend(self, host: "Host") -> None: ...
    def has_room(self, host: "Host") -> bool: ...
    def start(self, task: "asyncio.Task[None]") -> None: ...
    def hold(self, size: int) -> int: ...
    def submit(self, finished: Finished) -> None: ...
    def wait_for_lane(self, queue: HostQueue) -> None: ...


class Host:
    def __init__(self, name: str, pace: Pace, run: Dispatcher) -> None:
        self.name, self.pace, self._run = name, pace, run
        self.queues: deque[HostQueue] = deque()
        self._open = 0
        self._fetching = 0
        self._refusals = 0

    def advance(self) -> None:
        """Start whatever may start now."""
        idle_turns = 0
        while idle_turns < len(self.queues) and self._may_start():
            queue = self.queues[0]
            self.queues.rotate(-1)
            if job := self._pick(queue):
                self._start(queue, job)
            idle_turns = 0 if job else idle_turns + 1

    def _may_start(self) -> bool:
        free = self._open < WINDOW and self._fetching < self.pace.in_flight_limit
        return free and self._refusals < _UNCOMMITTED_REFUSALS and self._run.has_room(self)

    def _pick(self, queue: HostQueue) -> UrlRow | None:
        lane, health = queue.lane, queue.health
        if queue.drained or (health.failing and (queue.open or time.monotonic() < health.rest_until)):
            return None
        # Pages wait for the seed and the first listings, which may move the scope or name their twins.
        below = Priority.LISTED if lane.is_full else Priority.LAST + 1
        below = Priority.MODIFIED if lane.listings_open else below
        job = None
        if health.rests % 2 and health.failure and health.failure.reason in policy.ATTEMPTS:
            # One broken section must not hide a sound site, so every other try is from the far end.
            job = self._run.frontier.next_job(
                lane.id, self.name, queue.busy, min(below, Priority.LAST), last=True
            )
        job = job or self._run.frontier.next_job(lane.id, self.name, queue.busy, below, last=False)
        if job is None:
            queue.drained = True
            if below <= Priority.LAST:
                self._run.wait_for_lane(queue)
        return job

    def _start(self, queue: HostQueue, job: UrlRow) -> None:
        lane = queue.lane
        queue.busy.add(job.id)
        if settled := self._without_request(lane, job):
            self._refusals += 1
            self._run.submit(Finished(queue, job, settled, visited=False))
            return
        if "#" in job.url:
            self._run.fetcher.shared_hosts.add(self.name)
        self._count(queue, job, +1)
        self._fetching += 1
        lane.visits += not job.visited_at
        self._run.start(asyncio.create_task(self._visit(queue, job)))

    def _without_request(self, lane: Lane, job: UrlRow) -> Outcome | Reason | None:
        if reason := lane.skip_reason(job):
            return reason
        door = self._run.fetcher.door
        if (robots := door.known_robots(job.url, lane.profile)) is None:
            return None
        objection = door.robots_failure(robots, job.url, lane.profile)
        return Outcome(objection) if objection else self._run.fetcher.shortcut(lane, job)

    def _count(self, queue: HostQueue, job: UrlRow, step: int) -> None:
        self._open += step
        queue.open += step
        # One that has failed before may wait long for its host, and the pages must not.
        if (job.priority <= Priority.LISTING or job.kind == "scout") and job.reason not in policy.TRANSIENT:
            queue.lane.listings_open += step
        if job.kind == "page" and not job.has_copy:
            queue.lane.new_pages_open += step

    async def _visit(self, queue: HostQueue, job: UrlRow) -> None:
        sizes: list[int] = []
        started = time.monotonic()

        def answered(response: Response) -> None:
            self._fetching -= not sizes
            sizes.append(self._run.hold(len(response.body)))
            self._run.attend(self)

        outcome = await _guarded(Visit(self._run.fetcher, queue.lane, job, answered), job)
        finished = self._judge(queue, job, outcome, started)
        finished.size = sum(sizes)
        self._run.submit(finished)
        if not sizes:
            self._fetching -= 1
            self._run.attend(self)

    def _judge(self, queue: HostQueue, job: UrlRow, outcome: Outcome, started: float) -> Finished:
        health, now, failure = queue.health, time.monotonic(), outcome.result
        if not isinstance(failure, Failure) or failure.reason not in policy.TRANSIENT:
            health.succeeded(job, now)
            return Finished(queue, job, outcome)
        again = health.failed(job, failure, started, now)
        if health.failing:
            self._later(health.rest_until - now, lambda: None)
            # A 503 may be one page's alone, so another URL is tried next.
            is_throttle = failure.reason is Reason.THROTTLED
            charged = is_throttle and job.id in health.suspects
            if charged and policy.throttles_alone(job, failure):
                health.succeeded(job, now)
                return Finished(queue, job, outcome)
            demoted = again or is_throttle or failure.reason not in policy.HOST_FAULTS
            return Finished(queue, job, Retry(failure, charged, demoted))
        if (delay := policy.retry_delay(job, failure.reason)) is None:
            return Finished(queue, job, outcome)
        return Finished(queue, job, Retry(failure, charged=True, demoted=False), delay=delay)

    def committed(self, finished: Finished) -> None:
        queue, job = finished.queue, finished.job
        if finished.visited:
            self._count(queue, job, -1)
        else:
            self._refusals -= 1

        def release() -> None:
            queue.busy.discard(job.id)
            queue.drained = queue.drained and not isinstance(finished.result, Retry)

        if finished.delay:
            self._later(finished.delay, release)
        else:
            release()
        self._run.attend(self)

    def _later(self, delay: float, action: Callable[[], None]) -> None:
        def act() -> None:
            action()
            self._run.attend(self)

        # A timer may fire a tick early, and must not find the rest still running.
        asyncio.get_running_loop().call_later(delay + 0.02, act)


async def _guarded(visit: Visit, job: UrlRow) -> Outcome:
    """Whatever one page does to a parser costs that page alone."""
    try:
        return await visit.outcome()
    except (sqlite3.Error, ExecutorLost):
        raise
    except Exception as error:
        log.debug("could not read %s", job.url, exc_info=True)
        return Outcome(Failure(Reason.UNREADABLE, type(error).__name__))
