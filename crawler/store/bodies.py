"""Each page as it was served, so that it can be extracted again with no request.

A URL's body is that of its copy, or of a later answer in which no content was found.
"""

import json
import sqlite3

from crawler.models import Body
from crawler.reasons import NO_CONTENT


def save(db: sqlite3.Connection, url_id: int, body: Body | None, was_empty: bool = False) -> None:
    """Keep a URL's body in place of its last one. With None, the last one is out of date and goes."""
    if body is None:
        db.execute("DELETE FROM bodies WHERE id = ?", (url_id,))
        return
    own = (body.url, json.dumps(body.headers), body.rendered, body.data)
    twin = (body.twin.url, json.dumps(body.twin.headers), body.twin.data) if body.twin else (None,) * 3
    db.execute("INSERT OR REPLACE INTO bodies VALUES (?,?,?,?,?,?,?,?,?)", (url_id, was_empty, *own, *twin))


def load(db: sqlite3.Connection, url_id: int, is_empty: bool) -> Body | None:
    """The body of a URL's copy or, while the URL `is_empty`, that of its last answer."""
    row = db.execute("SELECT * FROM bodies WHERE id = ? AND was_empty = ?", (url_id, is_empty)).fetchone()
    if row is None:
        return None
    twin = None
    if row["twin_url"]:
        twin = Body(row["twin_url"], json.loads(row["twin_headers"]), False, row["twin_data"])
    return Body(row["url"], json.loads(row["headers"]), bool(row["rendered"]), row["data"], twin)


def rereadable(db: sqlite3.Connection, lane_id: int) -> list[int]:
    """The ids of a lane's pages that are stored or were left out as empty, whether or not a body is kept."""
    sql = """
        SELECT id FROM urls WHERE lane_id = ? AND kind = 'page'
        AND (state = 'stored' OR reason IN (SELECT value FROM json_each(?))) ORDER BY id
    """
    return [row[0] for row in db.execute(sql, (lane_id, json.dumps([*NO_CONTENT])))]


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
