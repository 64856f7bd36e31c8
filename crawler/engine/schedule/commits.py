"""A group of outcomes in one transaction. Each is recorded whole or not at all.

If recording one fails, the transaction is rolled back and run again with that outcome as a failure.
A savepoint round each outcome would do the same, but every page would pay for what almost never happens.
"""

import logging
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field

from crawler import clock
from crawler.engine.lane import Lane
from crawler.engine.outcome import Outcome, Retry
from crawler.engine.record.admission import Admission
from crawler.engine.record.recorder import Recorder
from crawler.engine.schedule.host import Finished
from crawler.fetch.door import Door
from crawler.models import Failure
from crawler.reasons import Reason
from crawler.store import sources
from crawler.store.documents import editing
from crawler.store.frontier import Frontier
from crawler.store.ranking import Rankings

log = logging.getLogger("crawler")


class _Unrecordable(Exception):
    """Recording this result raised the error that is its cause."""

    def __init__(self, finished: Finished) -> None:
        self.finished = finished


@dataclass
class Committer:
    """Writes a run's results."""

    frontier: Frontier
    run_id: int
    door: Door
    wake: Callable[[Lane, str], None]
    rankings: Rankings = field(default_factory=dict)

    def commit(self, batch: list[Finished]) -> None:
        replaced: list[Finished] = []
        while True:
            try:
                return self._record_all(batch)
            except _Unrecordable as unrecordable:
                finished, error = unrecordable.finished, unrecordable.__cause__
                assert error is not None
                if any(finished is other for other in replaced):
                    raise error from None  # not even a failure can be recorded, so it is no page's fault
            log.warning(
                "The answer for %s could not be recorded (%s).", finished.row.url, type(error).__name__
            )
            finished.result = Outcome(Failure(Reason.UNREADABLE, type(error).__name__))
            replaced.append(finished)
            self._undo_in_memory(batch)

    def _record_all(self, batch: list[Finished]) -> None:
        recorders: dict[Lane, Recorder] = {}
        with editing(self.frontier.db, self.rankings) as documents:
            for finished in batch:
                if (lane := finished.queue.lane) not in recorders:
                    admission = Admission(lane, self.frontier, documents, self.door, self.wake, clock.now())
                    recorders[lane] = Recorder(admission)
                _record(recorders[lane], finished)
            for recorder in recorders.values():
                recorder.finish(self.run_id)

    def _undo_in_memory(self, batch: list[Finished]) -> None:
        self.rankings.clear()
        for lane in {finished.queue.lane for finished in batch}:
            lane.restore(sources.learnt_by(self.frontier.db, lane.id))


def _record(recorder: Recorder, finished: Finished) -> None:
    try:
        match finished.result:
            case Retry() as retry:
                recorder.retry(finished.row, retry)
            case Reason() as reason:
                recorder.skip(finished.row, reason)
            case outcome:
                finished.verdict = recorder.record(finished.row, outcome)
    except Exception as error:
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise  # a full disk or a damaged file
        raise _Unrecordable(finished) from error
