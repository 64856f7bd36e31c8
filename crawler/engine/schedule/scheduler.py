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
from crawler.engine.schedule import health
from crawler.engine.schedule.blocks import BlockWatch
from crawler.engine.schedule.commits import Committer
from crawler.engine.schedule.host import Finished, Host, HostQueue, Shortcut
from crawler.engine.schedule.load import LaneLoad
from crawler.engine.schedule.progress import Meter, Progress
from crawler.engine.visit.fetcher import Fetcher
from crawler.fetch.pace import Pace
from crawler.store import set_aside
from crawler.store.frontier import Frontier
from crawler.store.rows import FOLDERS

log = logging.getLogger("crawler")

Ending = Literal["finished", "time_limit", "interrupted"]
OnProgress = Callable[[Progress], None]
Reopen = Callable[["Scheduler", list[Lane]], list[Lane]]
"""Given the lanes that have no work, it queues more for some, and returns those."""

_TICK = 0.5
_DRAIN_SECONDS = 3.0
_BACKLOG_BYTES = 24 * 1024 * 1024
_PAGE_WEIGHT = 24 * 1024  # what a visit holds in memory, beside its body
# A commit costs as much as several pages, so outcomes gather while other hosts have work.
_GATHERING_FOR_A_HOST = 0.008
_LONGEST_GATHERING = 0.3
_SILENCE_BEFORE_WARNING = 5.0
_FILES_AT_ONCE = 32  # a disk needs no sparing, and the workers must not wait for a commit


class Scheduler:
    """The loop of a run. It lets hosts start visits, bounds what waits in memory, and commits."""

    def __init__(
        self,
        db: sqlite3.Connection,
        run_id: int,
        lanes: list[Lane],
        fetcher: Fetcher,
        shortcut: Shortcut,
        reopen: Reopen | None = None,
    ) -> None:
        self.frontier, self.fetcher, self.shortcut = Frontier(db), fetcher, shortcut
        self.committer = Committer(self.frontier, run_id, fetcher.door, self.wake)
        self._lanes, self._reopen = lanes, reopen
        self._on_first_pass = set(lanes)
        self.loads: dict[Lane, LaneLoad] = {}
        self._hosts: dict[str, Host] = {}
        self._queues: defaultdict[Lane, dict[str, HostQueue]] = defaultdict(dict)
        self._working: set[Host] = set()
        self._ready: dict[Host, None] = {}
        self._crowded_out: dict[Host, None] = {}
        self._waiting_for_lane: defaultdict[Lane, set[HostQueue]] = defaultdict(set)
        self._visits: set[asyncio.Task[None]] = set()
        self._finished: list[Finished] = []
        self._backlog = 0
        self._commit_timer: asyncio.TimerHandle | None = None
        self._commit_due = self._tick_due = self._stopping = self._in_outage = False
        self._alarm = asyncio.Event()
        self._crash: BaseException | None = None
        self._meter = Meter()

    async def crawl(self, deadline: float, stop: asyncio.Event, on_progress: OnProgress | None) -> Ending:
        """Work until nothing is left that is worth waiting for, `stop` is set, or the deadline passes."""
        for lane in self._lanes:
            self._open(lane)
        ticker = asyncio.create_task(self._keep_time(deadline))
        try:
            while not stop.is_set() and time.monotonic() < deadline:
                await self._step()
                if not self._working:
                    return "finished"
                if self._tick_due:
                    self._tick(on_progress)
                    if self._only_hopeless_hosts_remain():
                        return "finished"
                await self._alarm.wait()
            return "interrupted" if stop.is_set() else "time_limit"
        finally:
            ticker.cancel()
            await self._wind_down()

    def queues_of(self, lane: Lane) -> list[HostQueue]:
        return list(self._queues[lane].values())

    def _unfinished(self) -> list[HostQueue]:
        return [queue for host in self._working for queue in host.queues if queue.has_work]

    def _open(self, lane: Lane) -> None:
        lane.count_stored(self.frontier)
        self.loads[lane] = LaneLoad(lane, self.frontier)
        for queue in self._queues.pop(lane, {}).values():
            queue.host.queues.remove(queue)
        for name in list(self.frontier.queued_hosts(lane.id)):
            self.wake(lane, name)

    def _new_queue(self, lane: Lane, name: str) -> HostQueue:
        if name == FOLDERS:
            fresh = Host(name, Pace(0, None), self, _FILES_AT_ONCE)
        else:
            fresh = Host(name, self.fetcher.door.pace(name, lane.settings.rate), self)
        host = self._hosts.setdefault(name, fresh)
        queue = self._queues[lane][name] = HostQueue(self.loads[lane], host, self._block_watch(lane, name))
        host.queues.append(queue)
        if len(host.queues) > 1:
            self.fetcher.shared_hosts.add(name)
        return queue

    def _block_watch(self, lane: Lane, name: str) -> BlockWatch:
        """A refresh only probes a host that was set aside, and not before its time unless it is told to."""
        aside = set_aside.in_lane(self.frontier.db, lane.id).get(name) if lane.refreshing else None
        blocks = BlockWatch(aside.failure if aside else None)
        if aside and lane.rests_set_aside_hosts and aside.is_resting(clock.now()):
            blocks.shut(aside.failure)
        return blocks

    # What hosts and recorders call.

    def wake(self, lane: Lane, name: str) -> None:
        """Note that a lane has new work on a host."""
        queue = self._queues[lane].get(name) or self._new_queue(lane, name)
        queue.drained = False
        self._working.add(queue.host)
        self.attend(queue.host)

    def attend(self, host: Host) -> None:
        """Let a host advance at the loop's next step."""
        self._ready[host] = None
        self._alarm.set()

    def has_room(self, host: Host) -> bool:
        """Whether another visit may start. A host that finds no room is attended to after the next commit."""
        if self._backlog >= _BACKLOG_BYTES:
            self._crowded_out[host] = None
            return False
        return not self._stopping

    def hold(self, size: int) -> int:
        """Count a body against the backlog until its commit. Return its weight."""
        weight = size + _PAGE_WEIGHT if size else 0
        self._backlog += weight
        return weight

    def start(self, task: "asyncio.Task[None]") -> None:
        self._visits.add(task)
        task.add_done_callback(self._visit_ended)

    def wait_for_lane(self, queue: HostQueue) -> None:
        """Wake a queue again when its lane next commits, which may lift what holds it back."""
        self._waiting_for_lane[queue.lane].add(queue)

    def submit(self, finished: Finished) -> None:
        """Add a result to the next commit."""
        self._finished.append(finished)
        if self._commit_timer is None:
            for_others = _GATHERING_FOR_A_HOST * (len(self._working) - 1)
            gathering = min(max(for_others, finished.queue.host.pace.interval / 10), _LONGEST_GATHERING)
            self._commit_timer = asyncio.get_running_loop().call_later(gathering, self._call_commit)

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
                await self._release(host)

    async def _release(self, host: Host) -> None:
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
        self.committer.commit(batch)
        for finished in batch:
            self._backlog -= finished.size
            finished.queue.host.committed(finished)
            self._meter.count(finished)
        for lane in {finished.queue.lane for finished in batch}:
            for queue in self._waiting_for_lane.pop(lane, ()):
                self.wake(lane, queue.host.name)
        self._ready |= self._crowded_out
        self._crowded_out.clear()

    def _tick(self, on_progress: OnProgress | None) -> None:
        self._tick_due = False
        waiting = self._unfinished()
        # While a slow source is on its first pass, the others go round again on their own clocks.
        busy = {queue.lane for queue in waiting}
        self._on_first_pass &= busy
        if self._reopen and self._on_first_pass:
            for lane in self._reopen(self, [lane for lane in self._lanes if lane not in busy]):
                self.fetcher.forget_answers()
                self._open(lane)
        if on_progress:
            on_progress(self._meter.read(self._lanes, waiting, self.frontier, self.fetcher.door.requests))

    def _only_hopeless_hosts_remain(self) -> bool:
        """Whether all that is left is on hosts that keep failing, while our own network seems to be up."""
        waiting, now = self._unfinished(), time.monotonic()
        if not all(queue.health.failing or queue.host.pace.delay() > 0 for queue in waiting):
            self._in_outage = False
            return False
        every_queue = (queue for host in self._hosts.values() for queue in host.queues)
        last_answer = max((queue.health.answered_at or 0 for queue in every_queue), default=0)
        if not health.is_outage([(queue.host.name, queue.health) for queue in waiting], last_answer, now):
            self._in_outage = False
            return all(queue.health.is_hopeless(queue.host.pace.delay(), now) for queue in waiting)
        if not self._in_outage and now - last_answer > _SILENCE_BEFORE_WARNING:
            self._in_outage = True
            log.warning("Several hosts stopped connecting at once. Waiting up to 30 minutes for the network.")
        return False

    async def _wind_down(self) -> None:
        """Send nothing more, give what has left a moment to finish, and commit it."""
        self._stopping, until = True, time.monotonic() + _DRAIN_SECONDS
        while self._visits:
            is_late = self._crash or time.monotonic() > until
            for task in [task for task in self._visits if is_late or task in self.fetcher.door.waiting]:
                task.cancel()
            await asyncio.wait(self._visits, timeout=0.02)
        if self._commit_timer:
            self._commit_timer.cancel()
        if self._finished and not self._crash:
            self._commit()
