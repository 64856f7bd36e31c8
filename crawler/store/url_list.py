"""Every URL that the sources have seen and what became of it, as `export urls` lists them."""

import sqlite3
from collections.abc import Iterator
from typing import Any

from crawler.errors import UsageError
from crawler.reasons import FAILURES, Reason
from crawler.store import sources
from crawler.store.rows import State

_FAILURES = ", ".join(f"'{reason}'" for reason in sorted(FAILURES))
# A page whose refresh failed is still stored, and is listed among the failed as well.
# A sitemap or llms.txt is no page, so it is listed only where it was not read, as `status` counts it.
_WANTED = f"""
    lane_id = :lane AND (:reason IS NULL OR reason = :reason)
    AND (:state IS NULL OR state = :state
        OR :state = 'failed' AND state = 'stored' AND reason IN ({_FAILURES}))
    AND (kind = 'page' OR kind = 'listing' AND (state = 'failed' OR reason = 'too_deep'))
"""
_ROWS = f"""
    SELECT url, :source AS source, nullif(:country, '') AS country, state,
        nullif(reason, '') AS reason, nullif(detail, '') AS detail,
        (SELECT url FROM urls parent WHERE parent.id = urls.found_on) AS found_on,
        strftime('%Y-%m-%dT%H:%M:%SZ', visited_at, 'unixepoch') AS visited_at
    FROM urls WHERE {_WANTED} ORDER BY key
"""


def url_rows(
    db: sqlite3.Connection, names: tuple[str, ...], country: str | None, state: str | None, reason: str | None
) -> Iterator[dict[str, Any]]:
    """The URLs of these sources, or of all, by source and address. A wrong filter is refused at once."""
    if state is not None and state not in list(State):
        raise UsageError(f"there is no state {state!r}; choose from {', '.join(State)}")
    if reason is not None and reason not in list(Reason):
        raise UsageError(f"there is no reason {reason!r}; choose from {', '.join(sorted(Reason))}")
    selections = [
        {"lane": lane.id, "source": source.name, "country": lane.country, "state": state, "reason": reason}
        for source in sources.select(sources.all_sources(db), names)
        for lane in sources.lanes_of(db, source.id)
        if not country or lane.country == country.lower()
    ]
    return (dict(row) for selection in selections for row in _rows(db, selection))


def _rows(db: sqlite3.Connection, selection: dict[str, Any]) -> Iterator[sqlite3.Row]:
    # The tallies spare reading the many lanes that have no such URL.
    if db.execute(f"SELECT 1 FROM tallies WHERE n AND {_WANTED}", selection).fetchone():
        return db.execute(_ROWS, selection)
    return iter(())
