"""One pass over the frontier: it attends to hosts, commits outcomes in groups, and knows when it is over."""

import asyncio
import logging
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from crawler import clock
from crawler.engine.lane import Lane
from crawler.engine.record.admission import Admission
from crawler.engine.record.recorder import Recorder, Retry
from crawler.engine.schedule import health
from crawler.engine.schedule.host import Finished, Host, HostQueue
from crawler.engine.schedule.progress import Meter, Progress
from crawler.engine.visit.fetcher import Fetcher
from crawler.reasons import Reason
from crawler.store.documents import editing
from crawler.store.frontier import Frontier
from crawler.store.passages import Rankings

log = logging.getLogger("crawler")

Ending = Literal["finished", "time_limit", "interrupted"]
Reopen = Callable[[list[Lane], Rankings], list[Lane]]
"""Given the lanes that have no work, it queues more for some, and returns those."""

_TICK = 0.5
_DRAIN_SECONDS = 3.0
_BACKLOG_BYTES = 24 * 1024 * 1024
_PAGE_WEIGHT = 24 * 1024  # what a visit holds in memory, beside its body


class Scheduler:
    def __init__(
        self,
        db: sqlite3.Connection,
        run_id: int,
        lanes: list[Lane],
        fetcher: Fetcher,
        reopen: Reopen | None,
    ) -> None:
        self._reopen = reopen
        self.frontier, self.fetcher = Frontier(db), fetcher
        self._db, self._run_id, self._lanes = db, run_id, lanes
        self._hosts: dict[str, Host] = {}
        self._queues: dict[tuple[int, str], HostQueue] = {}
        self._working: set[Host] = set()
        self._ready: dict[Host, None] = {}
        self._crowded_out: dict[Host, None] = {}
        self._waiting_for_lane: defaultdict[int, set[HostQueue]] = defaultdict(set)
        self._visits: set[asyncio.Task[None]] = set()
        self._finished: list[Finished] = []
        self._commit_timer: asyncio.TimerHandle | None = None
        self._commit_due = self._tick_due = self._stopping = False
        self._backlog = 0
        self._alarm = asyncio.Event()
        self._crash: BaseException | None = None
        self._meter = Meter()
        self._in_outage = False
        self._rankings: Rankings = {}
        self._on_first_pass = set(lanes)

    async def crawl(
        self, deadline: float, stop: asyncio.Event, on_progress: Callable[[Progress], None] | None
    ) -> Ending:
        """Work until nothing is left that is worth waiting for, `stop` is set, or the deadline passes."""
        for lane in self._lanes:
            self._open(lane)
        ticker = asyncio.create_task(self._keep_time(deadline))
        try:
            while not stop.is_set() and time.monotonic() < deadline:
                await self._step()
                if not self._working:
                    return "finished"
                if self._tick_due and self._tick(on_progress):
                    return "finished"
                await self._alarm.wait()
            return "interrupted" if stop.is_set() else "time_limit"
        finally:
            ticker.cancel()
            await self._wind_down()

    def _open(self, lane: Lane) -> None:
        lane.stored = self.frontier.count_stored(lane.id)
        for name in list(self.frontier.queued_hosts(lane.id)):
            self.wake(lane, name)

    def unfinished(self) -> list[HostQueue]:
        return [queue for queue in self._queues.values() if queue.has_work]

    # What hosts call.

    def attend(self, host: Host) -> None:
        self._ready[host] = None
        self._alarm.set()

    def has_room(self, host: Host) -> bool:
        if self._backlog >= _BACKLOG_BYTES:
            self._crowded_out[host] = None
        return self._backlog < _BACKLOG_BYTES and not self._stopping

    def hold(self, size: int) -> int:
        """Count a body against the backlog until its commit. Return its weight."""
        weight = size + _PAGE_WEIGHT if size else 0
        self._backlog += weight
        return weight

    def start(self, task: "asyncio.Task[None]") -> None:
        self._visits.add(task)
        task.add_done_callback(self._visit_ended)

    def wait_for_lane(self, queue: HostQueue) -> None:
        self._waiting_for_lane[queue.lane.id].add(queue)

    def submit(self, finished: Finished) -> None:
        self._finished.append(finished)
        if self._commit_timer is None:
            # A commit costs as much as several pages, so outcomes gather while other hosts have work.
            gathering = max(0.008 * (len(self._working) - 1), finished.queue.host.pace.interval / 10)
            self._commit_timer = asyncio.get_running_loop().call_later(min(gathering, 0.3), self._call_commit)

    def wake(self, lane: Lane, name: str) -> None:
        """A lane has new work on a host."""
        if (queue := self._queues.get((lane.id, name))) is None:
            pace = self.fetcher.door.pace(name, lane.settings.rate)
            host = self._hosts.get(name) or self._hosts.setdefault(name, Host(name, pace, self))
            queue = self._queues[lane.id, name] = HostQueue(lane, host)
            host.queues.append(queue)
            if len(host.queues) > 1:
                self.fetcher.shared_hosts.add(name)
        queue.drained = False
        self._working.add(queue.host)
        self.attend(queue.host)

    # The loop.

    async def _step(self) -> None:
        self._alarm.clear()
        if self._crash:
            raise self._crash
        if self._commit_due:
            self._commit()
        ready, self._ready = self._ready, {}
        for host in ready:
            host.advance()
            if host in self._working and not any(queue.has_work for queue in host.queues):
                self._working.discard(host)
                for queue in host.queues:
                    queue.lane.seen_links.clear()
                await self.fetcher.door.release(host.name)

    async def _keep_time(self, deadline: float) -> None:
        while True:
            await asyncio.sleep(max(0.01, min(_TICK, deadline - time.monotonic())))
            self._tick_due = True
            self._alarm.set()

    def _call_commit(self) -> None:
        self._commit_due = True
        self._alarm.set()

    def _visit_ended(self, task: "asyncio.Task[None]") -> None:
        self._visits.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._crash = error
            self._alarm.set()

    def _commit(self) -> None:
        batch, self._finished = self._finished, []
        self._commit_due, self._commit_timer = False, None
        recorders: dict[Lane, Recorder] = {}
        with editing(self._db, self._rankings) as documents:
            for finished in batch:
                lane = finished.queue.lane
                if lane not in recorders:
                    door = self.fetcher.door
                    admission = Admission(lane, self.frontier, documents, self.wake, door)
                    recorders[lane] = Recorder(self._db, admission, clock.now())
                _record(recorders[lane], finished)
            for recorder in recorders.values():
                recorder.finish(self._run_id)
        for finished in batch:
            self._backlog -= finished.size
            finished.queue.host.committed(finished)
            self._meter.count(finished)
        for lane in recorders:
            for queue in self._waiting_for_lane.pop(lane.id, ()):
                self.wake(lane, queue.host.name)
        self._ready |= self._crowded_out
        self._crowded_out.clear()

    def _tick(self, on_progress: Callable[[Progress], None] | None) -> bool:
        """Report progress. True if only hosts that keep failing remain."""
        self._tick_due, now = False, time.monotonic()
        waiting = self.unfinished()
        # While a slow source is on its first pass, the others go round again on their own clocks.
        busy = {queue.lane for queue in waiting}
        self._on_first_pass &= busy
        if self._reopen and self._on_first_pass:
            for lane in self._reopen([lane for lane in self._lanes if lane not in busy], self._rankings):
                self.fetcher.forget_answers()
                self._open(lane)
        if on_progress:
            on_progress(self._meter.read(self._lanes, waiting, self.frontier, self.fetcher.door.requests))
        last_answer = max((queue.health.answered_at or 0 for queue in self._queues.values()), default=0)
        outage = health.is_outage([(queue.host.name, queue.health) for queue in waiting], last_answer, now)
        if outage and not self._in_outage and now - last_answer > 5:
            log.warning("Several hosts stopped connecting at once. Waiting up to 30 minutes for the network.")
        self._in_outage = outage and now - last_answer > 5
        hopeless = (queue.health.is_hopeless(queue.host.pace.delay(), now) for queue in self.unfinished())
        return not outage and all(hopeless)

    async def _wind_down(self) -> None:
        """Send nothing more, give what has left a moment to finish, and commit it."""
        self._stopping, until = True, time.monotonic() + _DRAIN_SECONDS
        while self._visits:
            late = self._crash or time.monotonic() > until
            for task in [task for task in self._visits if late or task in self.fetcher.door.waiting]:
                task.cancel()
            await asyncio.wait(self._visits, timeout=0.02)
        if self._commit_timer:
            self._commit_timer.cancel()
        if self._finished and not self._crash:
            self._commit()


def _record(recorder: Recorder, finished: Finished) -> None:
    match finished.result:
        case Retry() as retry:
            recorder.retry(finished.job, retry)
        case Reason() as reason:
            recorder.refuse(finished.job, reason)
        case outcome:
            recorder.record(finished.job, outcome)
