"""The links between near-duplicate pages of one lane."""

import sqlite3

from crawler import urls
from crawler.versions import newest_first


def lanes_to_compare(db: sqlite3.Connection) -> list[int]:
    return [row[0] for row in db.execute("SELECT id FROM lanes WHERE NOT compared")]


def sketches(db: sqlite3.Connection, lane_id: int) -> list[tuple[int, bytes]]:
    """(id, sketch) of each page. The first of several that are alike is their original, so the best lead."""
    sql = "SELECT id, sketch, version, url FROM documents WHERE lane_id = ? AND alias_of IS NULL"
    rows = db.execute(sql, (lane_id,)).fetchall()
    rows.sort(key=lambda row: (newest_first(row["version"]), urls.address_rank(row["url"])))
    return [(row["id"], row["sketch"]) for row in rows]


def link(db: sqlite3.Connection, lane_id: int, originals: dict[int, int]) -> None:
    clear = (
        "UPDATE documents SET near_duplicate_of = NULL WHERE lane_id = ? AND near_duplicate_of IS NOT NULL"
    )
    db.execute(clear, (lane_id,))
    pairs = [(original, duplicate) for duplicate, original in originals.items()]
    db.executemany("UPDATE documents SET near_duplicate_of = ? WHERE id = ?", pairs)
    db.execute("UPDATE lanes SET compared = 1 WHERE id = ?", (lane_id,))
