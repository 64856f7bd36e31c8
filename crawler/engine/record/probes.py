"""Whatever went can come back, soon.

Of the URLs that failed or went for one reason, a few are probed, at gaps that lengthen from an hour to the
TTL. When one of them is well again, all are asked for at once.
"""

from collections import defaultdict

from crawler.engine import due
from crawler.engine.lane import Lane
from crawler.engine.record.admission import Admission
from crawler.reasons import Reason
from crawler.store import schedule
from crawler.store.frontier import Frontier
from crawler.store.rows import UrlRow

_BAD_DEPLOY = (Reason.NOINDEX, Reason.NOAI, Reason.NOT_FOUND, Reason.SOFT_404, Reason.EMPTY)

PROBES = 3
"""For each reason, and besides the seed. The page that the seed leads to is always one of them."""


def schedule_probes(frontier: Frontier, lane: Lane, now: float) -> None:
    """Bring the due time of a few failing URLs forward. An emptied source is asked for nothing else."""
    by_reason: defaultdict[Reason | None, list[UrlRow]] = defaultdict(list)
    for row in frontier.failing(lane.id):
        by_reason[row.reason].append(row)
    is_emptied = bool(by_reason) and not frontier.count_copies(lane.id)
    if is_emptied:
        schedule.postpone_pages(frontier.db, lane.id, now + due.wait(lane.settings.ttl))
    for rows in by_reason.values():
        last_visit = max(row.visited_at or 0 for row in rows)
        failing_for = last_visit - max(row.failing_since or 0 for row in rows)
        rows.sort(key=lambda row: (row.url != lane.scope.landing, _turn(row)))
        for row in rows[:PROBES]:
            probe_at = last_visit + due.probe_gap(lane.ttl(row.url), failing_for)
            if is_emptied or probe_at < (row.due_at or 0):
                frontier.set_due(row, probe_at)


def _turn(row: UrlRow) -> tuple[bool, float, float]:
    """Order URLs for probing. Those not yet probed go first, the latest hour's failures before older ones.

    They are the likeliest to be back. After that each waits its turn.
    """
    visited_at = row.visited_at or 0
    was_probed = visited_at != row.failing_since
    hour_of_failure = 0 if was_probed else visited_at // due.HOUR
    return was_probed, -hour_of_failure, visited_at


def revive(admission: Admission, recovered: UrlRow) -> None:
    """Queue all that failed as a URL did which is well again. For an emptied source that is everything."""
    lane, frontier = admission.lane, admission.frontier
    reason = recovered.reason if lane.stored else None
    if reason in lane.recovered_from or None in lane.recovered_from:
        return
    lane.recovered_from.add(reason)
    alike = [row for row in frontier.failing(lane.id) if reason in (None, row.reason)]
    if not lane.stored:  # if the first crawl met the bad deploy, its URLs were never marked as failing
        alike += [row for row in frontier.with_reason(lane.id, _BAD_DEPLOY) if row.due_at is not None]
    for row in alike:
        if not lane.has_visited(row):
            admission.queue(row, row.revisit_priority)
    if alike and lane.refreshing:
        admission.queue_listings(lane.started)
