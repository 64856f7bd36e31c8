"""The end of a lane's pass: what waits is explained, what is pending is settled, and probes are planned."""

from collections import Counter
from dataclasses import dataclass

from crawler.engine import due
from crawler.engine.lane import Lane
from crawler.engine.record import probes
from crawler.engine.record.labelling import settle_labels, versions_not_found
from crawler.engine.record.redirects import drop_past_notices
from crawler.engine.record.removals import Removals
from crawler.engine.schedule.host import HostQueue
from crawler.engine.schedule.load import LaneLoad
from crawler.models import Failure
from crawler.notes import Note, NoteKind
from crawler.reasons import BLOCKS, Reason
from crawler.store import runs, set_aside, similarity, sources
from crawler.store.documents import Documents
from crawler.store.frontier import Frontier
from crawler.store.set_aside import SetAside


@dataclass
class Conclusion:
    """Concludes lanes, inside one transaction."""

    frontier: Frontier
    documents: Documents
    run_id: int
    now: float
    applies_held: bool = False  # refresh --prune
    drops_unwanted: bool = False  # crawl --prune

    def conclude(self, load: LaneLoad, queues: list[HostQueue], timed_out: bool) -> None:
        """`timed_out` says that --max-time ended the run, so hosts that still have work were not given up."""
        db, lane = self.frontier.db, load.lane
        finished = not (timed_out and any(queue.has_work for queue in queues))
        if finished and (missing := versions_not_found(db, lane)):  # a later note may explain why
            sources.save_note(db, lane.id, Note(NoteKind.VERSION_NOT_FOUND, detail=", ".join(missing)))
        is_cut_short = lane.stored >= lane.settings.max_pages or (finished and load.is_full)
        if is_cut_short and self.frontier.count_queued().get(lane.id):
            sources.save_note(db, lane.id, Note(NoteKind.CUT_SHORT, lane.settings.max_pages))
        earlier = set_aside.in_lane(db, lane.id)
        for queue in queues:
            self._conclude_host(queue, earlier.get(queue.host.name), timed_out)
        removals = Removals(db, self.documents, lane, self.now)
        removals.settle(self.applies_held, finished)
        drop_past_notices(self.frontier, lane.id)
        if self.drops_unwanted or (finished and lane.is_rescoped):
            self._settle_scope(lane, removals.counts)
        has_changed_pages = lane.id in similarity.lanes_to_compare(db)  # perhaps in a run that was killed
        if queues or lane.source.changed or has_changed_pages:  # most lanes of a refresh have nothing due
            settle_labels(db, self.documents, lane)
        runs.count(db, self.run_id, lane.id, removals.counts)
        probes.schedule_probes(self.frontier, lane, self.now)
        if finished and lane.refreshing:
            lane.refreshing = None
            sources.set_refreshing(db, lane.id, None)

    def _conclude_host(self, queue: HostQueue, earlier: SetAside | None, timed_out: bool) -> None:
        """Set a host aside if it was given up with URLs still queued, and say why they wait."""
        db, lane, host = self.frontier.db, queue.lane, queue.host.name
        has_queued = host in self.frontier.queued_hosts(lane.id)
        failure = _why_given_up(queue, timed_out) if has_queued else None
        if earlier and (queue.blocks.has_answered or not has_queued):
            set_aside.clear(db, lane.id, host)
            earlier = None
        if failure is None:
            return
        self.frontier.explain_wait(lane.id, host, failure)
        note = Note(NoteKind.HOST_WAITING, reason=failure.reason, host=host, detail=failure.detail)
        # That our own proxies fail is nothing against the host.
        if failure.reason is not Reason.NO_EXIT:
            aside = (
                earlier if earlier and not queue.blocks.was_asked else self._set_aside(lane, failure, earlier)
            )
            set_aside.save(db, lane.id, host, aside)
            if aside.is_resting(self.now):
                note = Note(NoteKind.HOST_SET_ASIDE, 0, failure.reason, host, failure.detail, aside.probe_at)
        sources.save_note(db, lane.id, note)

    def _set_aside(self, lane: Lane, failure: Failure, earlier: SetAside | None) -> SetAside:
        since = min(earlier.since, self.now) if earlier else self.now
        # A first fault may be over by the next run, whenever that is. A block is meant.
        may_be_over = earlier is None and failure.reason not in BLOCKS
        gap = 0 if may_be_over else due.probe_gap(lane.settings.ttl, self.now - since)
        return SetAside(failure, since, self.now, self.now + gap)

    def _settle_scope(self, lane: Lane, counts: Counter[str]) -> None:
        """Mark the copies that the user has put out of scope, or delete them if that was asked for."""
        homes = (lane.source.seed, lane.scope.landing)
        for row in self.frontier.in_lane(lane.id):
            if not row.has_copy or row.url in homes or row.reason is Reason.SUPERSEDED:
                continue
            if (reason := lane.unwanted_reason(row)) is None:
                continue
            if self.drops_unwanted:
                self.documents.remove([row.id])
                self.frontier.mark_skipped(row, reason)
                counts["removed"] += 1
            else:
                self.frontier.mark_unwanted(row, reason)
        lane.is_rescoped = False
        lane.save(self.frontier.db)


def _why_given_up(queue: HostQueue, timed_out: bool) -> Failure | None:
    if queue.blocks.is_shut:
        return queue.blocks.failure
    if not queue.has_work:
        return None
    if queue.health.failing:
        return queue.health.failure
    if timed_out:
        return None
    pace = queue.host.pace
    cause = "Crawl-delay" if pace.slowed_by == "Crawl-delay" else "Retry-After"
    return Failure(Reason.THROTTLED, f"{cause}: {pace.delay():,.0f} s to wait")
