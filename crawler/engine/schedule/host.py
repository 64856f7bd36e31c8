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

from crawler.engine.lane import Lane
from crawler.engine.outcome import Outcome, Retry, retry_delay, throttles_alone
from crawler.engine.schedule.blocks import BlockWatch
from crawler.engine.schedule.health import Health
from crawler.engine.schedule.load import LaneLoad
from crawler.engine.visit.fetcher import Fetcher
from crawler.engine.visit.folder import FileVisit
from crawler.engine.visit.visit import visit
from crawler.engine.workers.pool import ExecutorLost
from crawler.fetch.pace import Pace
from crawler.models import Failure, Response
from crawler.reasons import BLOCKS, HOST_FAULTS, TRANSIENT, Reason
from crawler.store.frontier import Frontier
from crawler.store.rows import Priority, UrlRow

log = logging.getLogger("crawler")

WINDOW = 4
_UNCOMMITTED_SKIPS = 64
_TIMER_SLACK = 0.02  # a timer may fire a tick early, and must not find the rest still running

Shortcut = Callable[[Lane, UrlRow], Outcome | None]
"""Gives the outcome of an allowed URL that need not be requested."""


@dataclass(eq=False)
class HostQueue:
    """One lane's URLs on one host."""

    load: LaneLoad
    host: "Host"
    blocks: BlockWatch
    busy: set[int] = field(default_factory=set)  # being visited, waiting for a commit, or for a retry
    open: int = 0  # visits that have started and not committed
    drained: bool = False
    health: Health = field(default_factory=Health)

    @property
    def lane(self) -> Lane:
        return self.load.lane

    @property
    def has_work(self) -> bool:
        if self.blocks.is_shut:
            return self.open > 0
        return bool(self.busy) or not self.drained

    @property
    def must_wait(self) -> bool:
        """Whether it may start nothing now. A host that is failing or in doubt gets one visit at a time."""
        if self.drained or self.blocks.is_shut:
            return True
        if self.health.failing and time.monotonic() < self.health.rest_until:
            return True
        return self.open > 0 and (self.health.failing or self.blocks.is_in_doubt)


@dataclass
class Finished:
    """A URL's result on its way to a commit."""

    queue: HostQueue
    row: UrlRow
    result: Outcome | Retry | Reason  # a bare reason is why it is skipped
    visited: bool = True
    delay: float = 0.0  # before it may be picked again
    size: int = 0  # its share of the backlog
    verdict: Reason | None = None  # why it gave no content, once it is recorded

    @property
    def failure(self) -> Failure | None:
        if isinstance(self.result, Retry):
            return self.result.failure
        own = self.result.result if isinstance(self.result, Outcome) else None
        if isinstance(own, Failure) and own.reason is self.verdict:
            return own
        return Failure(self.verdict) if self.verdict else None


class Supervisor(Protocol):
    """What a host needs of the scheduler."""

    frontier: Frontier
    fetcher: Fetcher
    shortcut: Shortcut

    def attend(self, host: "Host") -> None: ...
    def has_room(self, host: "Host") -> bool: ...
    def start(self, task: "asyncio.Task[None]") -> None: ...
    def hold(self, size: int) -> int: ...
    def submit(self, finished: Finished) -> None: ...
    def wait_for_lane(self, queue: HostQueue) -> None: ...


class Host:
    """One host's queues, and the window of its visits that have not committed."""

    def __init__(self, name: str, pace: Pace, scheduler: Supervisor, window: int = WINDOW) -> None:
        self.name, self.pace, self._scheduler, self._window = name, pace, scheduler, window
        self.queues: deque[HostQueue] = deque()
        self._open = 0
        self._fetching = 0
        self._skips = 0

    def advance(self) -> None:
        """Start whatever may start now."""
        idle_turns = 0
        while idle_turns < len(self.queues) and self._may_start():
            queue = self.queues[0]
            self.queues.rotate(-1)
            if not queue.must_wait and (row := self._pick(queue)):
                self._start(queue, row)
                idle_turns = 0
            else:
                idle_turns += 1

    def _may_start(self) -> bool:
        is_free = self._open < self._window and self._fetching < self.pace.in_flight_limit
        return is_free and self._skips < _UNCOMMITTED_SKIPS and self._scheduler.has_room(self)

    def _pick(self, queue: HostQueue) -> UrlRow | None:
        frontier, blocks, below = self._scheduler.frontier, queue.blocks, queue.load.priority_limit
        place = (queue.lane.id, self.name, queue.busy)
        row = frontier.next_queued(*place, below)
        if row is None:
            queue.drained = True
            if below <= Priority.LAST:
                self._scheduler.wait_for_lane(queue)
            return None
        from_far_end = queue.health.tries_far_end or blocks.tries_far_end
        if from_far_end:
            row = frontier.next_queued(*place, min(below, Priority.LAST), last=True) or row
        if blocks.is_in_doubt:  # a page that was served before tells more than a listing or a dead link
            row = frontier.next_queued(*place, below, last=from_far_end, only_copies=True) or row
        if blocks.needs_witness:
            row = self._witness(queue) or row
            blocks.witness = row.id
        return row

    def _witness(self, queue: HostQueue) -> UrlRow | None:
        """A page that is known to have been open to this lane."""
        frontier = self._scheduler.frontier
        row = frontier.get(queue.blocks.last_welcome or 0) or frontier.healthy_copy(queue.lane.id, self.name)
        return row if row and row.has_copy and row.id not in queue.busy else None

    def _start(self, queue: HostQueue, row: UrlRow) -> None:
        queue.busy.add(row.id)
        if settled := self._without_request(queue.lane, row):
            self._skips += 1
            if queue.blocks.witness == row.id:
                queue.blocks.witness = None
            self._scheduler.submit(Finished(queue, row, settled, visited=False))
            return
        if "#" in row.url:
            self._scheduler.fetcher.shared_hosts.add(self.name)
        self._open += 1
        self._fetching += 1
        queue.open += 1
        queue.load.begin(row)
        self._scheduler.start(asyncio.create_task(self._visit(queue, row)))

    def _without_request(self, lane: Lane, row: UrlRow) -> Outcome | Reason | None:
        if reason := lane.skip_reason(row):
            return reason
        if lane.folder:
            return self._scheduler.shortcut(lane, row)
        door = self._scheduler.fetcher.door
        if (robots := door.known_robots(row.url, lane.profile)) is None:
            return None
        failure = door.robots_failure(robots, row.url, lane.profile)
        return Outcome(failure) if failure else self._scheduler.shortcut(lane, row)

    async def _visit(self, queue: HostQueue, row: UrlRow) -> None:
        sizes: list[int] = []
        started = time.monotonic()

        def end_fetching() -> None:
            self._fetching -= 1
            self._scheduler.attend(self)

        def answered(response: Response) -> None:
            if not sizes:
                end_fetching()
            sizes.append(self._scheduler.hold(len(response.body)))

        finished = self._judge(queue, row, await self._outcome(queue, row, answered), started)
        finished.size = sum(sizes)
        self._scheduler.submit(finished)
        if not sizes:
            end_fetching()

    async def _outcome(self, queue: HostQueue, row: UrlRow, answered: Callable[[Response], None]) -> Outcome:
        """Visit a URL. Whatever one page does to a parser costs that page alone."""
        lane, fetcher = queue.lane, self._scheduler.fetcher
        try:
            if lane.folder:
                file = FileVisit(lane.folder, fetcher.executor, queue.load.orders(row))
                return await file.outcome(row, answered)
            if failure := await fetcher.door.ask_robots(row.url, lane.profile):
                if failure.reason in BLOCKS:  # a wall in front of robots.txt is in front of everything
                    queue.blocks.shut(failure)
                return Outcome(failure)
            return self._scheduler.shortcut(lane, row) or await visit(
                fetcher, queue.load.orders(row), answered
            )
        except (sqlite3.Error, ExecutorLost):
            raise
        except Exception as error:
            log.debug("could not read %s", row.url, exc_info=True)
            return Outcome(Failure(Reason.UNREADABLE, type(error).__name__))

    def _judge(self, queue: HostQueue, row: UrlRow, outcome: Outcome, started: float) -> Finished:
        """Decide whether an outcome is final, or its URL is tried again."""
        health, now, failure = queue.health, time.monotonic(), outcome.result
        if not isinstance(failure, Failure) or failure.reason not in TRANSIENT:
            health.succeeded(row, now)
            return Finished(queue, row, outcome)
        has_failed_before = health.failed(row, failure, started, now)
        if not health.failing:
            delay = retry_delay(row, failure.reason)
            result = outcome if delay is None else Retry(failure, charged=True, demoted=False)
            return Finished(queue, row, result, delay=delay or 0)
        self._later(health.rest_until - now, lambda: None)
        # A 429 or 503 may be one page's alone, so another URL is tried next.
        is_throttle = failure.reason is Reason.THROTTLED
        charged = is_throttle and row.id in health.suspects
        if charged and throttles_alone(row, failure):
            health.succeeded(row, now)
            return Finished(queue, row, outcome)
        demoted = has_failed_before or is_throttle or failure.reason not in HOST_FAULTS
        return Finished(queue, row, Retry(failure, charged, demoted))

    def committed(self, finished: Finished) -> None:
        """Free the place of a URL whose result is in the store."""
        queue, row = finished.queue, finished.row
        if finished.visited:
            self._open -= 1
            queue.open -= 1
            queue.load.end(row, was_stored=finished.failure is None)
            queue.blocks.note(row, finished.failure)
        else:
            self._skips -= 1

        def release() -> None:
            queue.busy.discard(row.id)
            # It may still be queued: for a retry, or because its outcome called for another visit.
            queue.drained = False

        if finished.delay:
            self._later(finished.delay, release)
        else:
            release()
        self._scheduler.attend(self)

    def _later(self, delay: float, action: Callable[[], None]) -> None:
        def act() -> None:
            action()
            self._scheduler.attend(self)

        asyncio.get_running_loop().call_later(delay + _TIMER_SLACK, act)
