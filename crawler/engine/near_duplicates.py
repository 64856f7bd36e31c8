"""Near-duplicates are linked once a source's pages have settled."""

import sqlite3

from crawler.store import similarity
from crawler.store.database import transaction


def link_near_duplicates(db: sqlite3.Connection) -> None:
    """Compare the pages of each lane that has changed since it was last compared."""
    if lane_ids := similarity.lanes_to_compare(db):
        from crawler.parse.similar import near_duplicates

        with transaction(db):
            for lane_id in lane_ids:
                similarity.link(db, lane_id, near_duplicates(similarity.sketches(db, lane_id)))
