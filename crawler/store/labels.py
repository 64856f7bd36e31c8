"""Reading the version and language of stored pages, and telling what they declare from what they inherit."""

import sqlite3
from typing import NamedTuple

from crawler.models import Labels

_DECLARED = "iif(inherits_version, NULL, version), iif(inherits_language, NULL, language)"


class Labelled(NamedTuple):
    """A stored page with its labels."""

    id: int
    url: str
    format: str
    labels: Labels
    declared: Labels


def in_lane(db: sqlite3.Connection, lane_id: int) -> list[Labelled]:
    sql = f"SELECT id, url, format, version, language, {_DECLARED} FROM documents WHERE lane_id = ?"
    rows = db.execute(sql, (lane_id,))
    return [Labelled(row[0], row[1], row[2], Labels(*row[3:5]), Labels(*row[5:])) for row in rows]


def declared_by(db: sqlite3.Connection, url_id: int) -> Labels:
    return Labels(*db.execute(f"SELECT {_DECLARED} FROM documents WHERE id = ?", (url_id,)).fetchone())
