"""At the end of a pass, gives each page the version and language that follow from all that is now known."""

import sqlite3

from crawler.engine.lane import Lane
from crawler.scope.labels import settled_labels
from crawler.store import labels
from crawler.store.documents import Documents


def settle_labels(db: sqlite3.Connection, documents: Documents, lane: Lane) -> None:
    """Correct the labels that a lane's pages were given as they came. Most are right already."""
    pages = labels.in_lane(db, lane.id)
    settled = settled_labels(lane.scope, [(page.url, page.format, page.declared) for page in pages])
    for page, right in zip(pages, settled, strict=True):
        if right != page.labels:
            documents.relabel(page.id, right)


def versions_not_found(db: sqlite3.Connection, lane: Lane) -> list[str]:
    """The versions that the source's settings name, and that none of its pages is of, if it has any."""
    asked = [name for name in lane.settings.versions if name != "all"]
    if not asked or not lane.stored:
        return []
    pages = ((page.url, page.labels.version) for page in labels.in_lane(db, lane.id))
    return lane.scope.choice.missing_versions(asked, pages)
