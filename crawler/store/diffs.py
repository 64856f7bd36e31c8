"""Reading back which pages were added, changed and removed, and how."""

import sqlite3
from collections.abc import Iterator

from crawler import urls
from crawler.store import history
from crawler.store.reading import IN_SELECTION, Row, Selection
from crawler.store.unified import unified_diff
from crawler.wording import iso

# With no time given, each lane counts from the start of its last run or reextraction.
_CHOSEN = """
    WITH chosen AS MATERIALIZED (
        SELECT l.id AS lane_id, s.name AS source, nullif(l.country, '') AS country, coalesce(:since, (
            SELECT max(coalesce(max(started_at), 0), coalesce(l.reextracted_at, 0))
            FROM run_counts JOIN runs ON runs.id = run_id WHERE lane_id = l.id
        )) AS since
        FROM lanes l JOIN sources s ON s.id = l.source_id
    )
"""
# An alias is listed only where it had a text of its own before, so that a page is not listed twice.
_EVERY_PAGE = f"""{_CHOSEN}
    SELECT d.id, d.url, source, country, d.title, max(d.changed_at, coalesce(e.ended_at, 0)) AS at,
        iif(d.added_at >= since, 'added', 'changed') AS change
    FROM chosen CROSS JOIN documents d USING (lane_id) LEFT JOIN earlier_texts e ON e.id = d.id
    WHERE {IN_SELECTION} AND at >= since AND (d.alias_of IS NULL OR e.id IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM documents head JOIN earlier_texts past USING (id)
        WHERE (head.lane_id, head.fingerprint, past.content_hash) = (d.lane_id, d.fingerprint, e.content_hash)
            AND head.alias_of IS NULL
    ))
    UNION ALL
    SELECT e.id, u.url, source, country, e.title, e.ended_at, 'removed'
    FROM earlier_texts e CROSS JOIN urls u ON u.id = e.id JOIN chosen USING (lane_id)
    WHERE {IN_SELECTION} AND e.ended_at >= since AND e.id NOT IN (SELECT id FROM documents)
    ORDER BY at DESC, url
"""
_ONE_PAGE = f"""{_CHOSEN}
    SELECT u.id, coalesce(d.url, u.url) AS url, source, country, coalesce(d.title, e.title) AS title,
        max(coalesce(d.changed_at, 0), coalesce(e.ended_at, 0)) AS at,
        CASE
            WHEN d.id IS NULL THEN 'removed'
            WHEN d.added_at >= coalesce(e.ended_at, d.changed_at) THEN 'added'
            ELSE 'changed'
        END AS change
    FROM chosen CROSS JOIN urls u ON u.lane_id = chosen.lane_id AND u.key = :key
    LEFT JOIN documents d ON d.id = u.id LEFT JOIN earlier_texts e ON e.id = u.id
    WHERE {IN_SELECTION} AND coalesce(d.id, e.id) IS NOT NULL ORDER BY country, source
"""


def changed_pages(
    db: sqlite3.Connection, selection: Selection, since: float | None, text: bool
) -> Iterator[Row]:
    """The pages that were added, changed or removed since a moment, the latest first."""
    for row in db.execute(_EVERY_PAGE, {**selection.parameters(), "since": since}):
        yield _described(db, row, text)


def last_changes(
    db: sqlite3.Connection, url: str, selection: Selection, since: float, text: bool
) -> list[Row] | None:
    """One address's last change in each lane that holds it, or held it. None if there is no such lane."""
    rows = db.execute(_ONE_PAGE, {**selection.parameters(), "since": since, "key": urls.key(url)}).fetchall()
    return [_described(db, row, text) for row in rows if row["at"] >= since] if rows else None


def _described(db: sqlite3.Connection, row: sqlite3.Row, text: bool) -> Row:
    sql = "SELECT began_at FROM earlier_texts WHERE id = ? AND markdown IS NOT NULL"
    earlier = db.execute(sql, (row["id"],)).fetchone()
    change = {name: row[name] for name in ("url", "source", "country", "change", "title")}
    change |= {"at": iso(row["at"]), "previous_at": earlier and iso(earlier[0])}
    if text:
        change["diff"] = earlier and _diff(db, row["id"], change)
    return change


def _diff(db: sqlite3.Connection, url_id: int, change: Row) -> str:
    sql = "SELECT e.markdown, t.markdown FROM earlier_texts e LEFT JOIN texts t USING (id) WHERE id = ?"
    [(earlier, present)] = db.execute(sql, (url_id,))
    old_name = f"{change['url']}\t{change['previous_at']}"
    new_name = f"{'/dev/null' if present is None else change['url']}\t{change['at']}"
    return unified_diff(history.unpack(earlier), present or "", old_name, new_name)
