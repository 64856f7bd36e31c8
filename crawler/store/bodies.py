"""Each page as it was served, so that it can be extracted again with no request.

A URL's body is that of its copy, or of a later answer in which no content was found.
"""

import json
import sqlite3
from collections.abc import Collection

from crawler.models import Body
from crawler.reasons import Reason

EMPTY_REASONS = (Reason.EMPTY, Reason.NEEDS_BROWSER)
"""Why a page is left out, or its copy is stale, when a selector or a better extractor might read it."""


def save(db: sqlite3.Connection, url_id: int, body: Body | None, was_empty: bool = False) -> None:
    """Keep a URL's body in place of its last one. With None, the last one is out of date and goes."""
    if body is None:
        db.execute("DELETE FROM bodies WHERE id = ?", (url_id,))
        return
    row = (url_id, was_empty, body.url, json.dumps(body.headers), body.rendered, body.data)
    db.execute("INSERT OR REPLACE INTO bodies VALUES (?, ?, ?, ?, ?, ?)", row)


def load(db: sqlite3.Connection, url_id: int, is_empty: bool) -> Body | None:
    """A URL's body. That of an empty answer is given only while the URL `is_empty` still."""
    sql = "SELECT url, headers, rendered, data FROM bodies WHERE id = ? AND (? OR NOT was_empty)"
    row = db.execute(sql, (url_id, is_empty)).fetchone()
    return Body(row["url"], json.loads(row["headers"]), bool(row["rendered"]), row["data"]) if row else None


def erase(db: sqlite3.Connection, url_ids: Collection[int]) -> None:
    db.execute("DELETE FROM bodies WHERE id IN (SELECT value FROM json_each(?))", (json.dumps([*url_ids]),))


def erase_source(db: sqlite3.Connection, source_id: int) -> None:
    """Drop every body of a source that is to keep none, those that wait for the end of a refresh included."""
    lanes = "SELECT id FROM lanes WHERE source_id = ?"
    db.execute(
        f"DELETE FROM bodies WHERE id IN (SELECT id FROM urls WHERE lane_id IN ({lanes}))", (source_id,)
    )
    db.execute(
        f"""UPDATE pending SET replacement = json_set(replacement, '$[0].body', NULL)
        WHERE lane_id IN ({lanes}) AND replacement IS NOT NULL""",
        (source_id,),
    )
