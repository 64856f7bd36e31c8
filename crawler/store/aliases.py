"""Choosing among the addresses of one page: the documents of a lane that have one fingerprint.

The best is their head, and has no `alias_of`. It is found by the fingerprint, because in a large group the
others may go on naming a former head until the run ends.
"""

import sqlite3
from typing import NamedTuple

from crawler import urls
from crawler.store.ranking import Rank, Rankings, best_document
from crawler.versions import newest_first

_IN_GROUP = "lane_id = ?1 AND fingerprint = ?2"
_RANKED = "SELECT id, url, canonical, version, stale FROM documents"
# Thousands of aliases may lose their head thousands of times in a run, so each time renames only so many.
_RENAMED_AT_ONCE = 16


class Group(NamedTuple):
    """The documents that are one page."""

    lane_id: int
    fingerprint: bytes


class Aliases:
    """The groups of the corpus, for the length of one transaction."""

    def __init__(self, db: sqlite3.Connection, rankings: Rankings) -> None:
        self._db, self._rankings = db, rankings

    def head(self, group: Group) -> int | None:
        sql = f"SELECT id FROM documents WHERE {_IN_GROUP} AND alias_of IS NULL"
        row = self._db.execute(sql, group).fetchone()
        return row[0] if row else None

    def elect(self, group: Group, old_head: int | None, changed: int) -> int | None:
        """Choose the head after one document has joined, left or changed. It comes with no `alias_of`."""
        sql = f"{_RANKED} WHERE id IN (?, ?) AND +lane_id = ? AND +fingerprint = ?"
        rivals = {row["id"]: _rank(row) for row in self._db.execute(sql, (changed, old_head, *group))}
        if (ranking := self._rankings.get(group)) is not None:
            ranking.discard(changed)
            if changed in rivals:
                ranking.add(rivals[changed])
        # While the old head stands as it was, only the newcomer can beat it.
        best_rival = min(rivals, key=rivals.__getitem__, default=None)
        head = self.best(group) if old_head == changed else best_rival
        if head is None:
            return None
        self._db.executemany(
            "UPDATE documents SET alias_of = ?, near_duplicate_of = NULL WHERE id = ?",
            [(head, loser) for loser in rivals if loser != head],
        )
        if old_head not in (head, None) and self.crown(group, head, _RENAMED_AT_ONCE) == _RENAMED_AT_ONCE:
            self._db.execute("UPDATE documents SET recite = 1 WHERE id = ?", (head,))
        return head

    def best(self, group: Group) -> int | None:
        sql = f"{_RANKED} WHERE {_IN_GROUP}"
        return best_document(self._rankings, group, lambda: map(_rank, self._db.execute(sql, group)))

    def crown(self, group: Group, head: int, most: int = -1) -> int:
        """Make a document the head, and let at most so many of the others name it. Returns how many."""
        others = f"SELECT id FROM documents WHERE {_IN_GROUP} AND id != ?3 AND alias_of IS NOT ?3 LIMIT ?4"
        self._db.execute("UPDATE documents SET alias_of = NULL WHERE id = ? AND alias_of NOTNULL", (head,))
        sql = f"UPDATE documents SET alias_of = ?3, near_duplicate_of = NULL WHERE id IN ({others})"
        return self._db.execute(sql, (*group, head, most)).rowcount


def _rank(row: sqlite3.Row) -> Rank:
    """An address that is alive, of the newest version, that the page calls its own, and short."""
    is_borrowed = row["canonical"] != row["url"]
    return row["stale"], newest_first(row["version"]), is_borrowed, urls.address_rank(row["url"]), row["id"]
