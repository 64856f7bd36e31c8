"""Compares a local folder with its rows, and queues the files that are new, changed or gone.

No file is opened here. What became of each is for its visit to say, and for the recorder to judge.
"""

import logging

from crawler.engine.lane import Lane, LocalFolder
from crawler.reasons import SCOPE_REASONS, Reason
from crawler.store.documents import Documents
from crawler.store.frontier import Frontier
from crawler.store.rows import Kind, Priority, Sighting, UrlRow, Via

log = logging.getLogger("crawler")


class Survey:
    """One look at one lane's folder, inside the planner's transaction."""

    def __init__(self, frontier: Frontier, documents: Documents, lane: Lane, folder: LocalFolder) -> None:
        self._frontier, self._documents, self._lane, self._folder = frontier, documents, lane, folder

    def run(self) -> None:
        present = set(self._folder.disk.walk())
        if not present:
            log.warning("%s is empty, missing or unreadable.", self._lane.source.name)
        rows = {row.file: row for row in self._frontier.in_lane(self._lane.id)}
        files = sorted(present | rows.keys(), key=lambda file: (file not in present, _claim(file)))
        addresses = self._folder.citing.addresses(files)
        self._recite([row for row in rows.values() if row.url != addresses[row.file]], addresses)
        for file, address in addresses.items():
            if (row := rows.get(file)) is None:
                self._add(file, address)
            elif file not in present and self._is_obsolete(row):
                self._frontier.drop_unread(row)
            elif self._needs_a_visit(row, address):
                self._frontier.queue(row, row.revisit_priority, afresh=row.has_copy)

    def _recite(self, rows: list[UrlRow], addresses: dict[str, str]) -> None:
        self._frontier.move({row.id: addresses[row.file] for row in rows})
        for row in rows:
            self._documents.move(row.id, addresses[row.file])

    def _add(self, file: str, address: str) -> None:
        depth, reason = file.count("/"), self._folder.skip_reason(file, address)
        seen = Sighting(address, Kind.PAGE, Via.FOLDER, None, depth, Priority.of_page(False, depth))
        self._frontier.add(self._lane.id, seen._replace(reason=reason, file=file))

    def _is_obsolete(self, row: UrlRow) -> bool:
        """Whether a row is of an image or script that is gone, or of a folder that can now be listed."""
        return not row.has_copy and (row.reason is Reason.ASSET or self._folder.disk.is_folder(row.file))

    def _needs_a_visit(self, row: UrlRow, address: str) -> bool:
        if row.reason is Reason.FORGOTTEN:
            return False
        if reason := self._folder.skip_reason(row.file, address):
            return row.reason is not reason
        if row.reason in SCOPE_REASONS or row.url != address:  # its links move with its address
            return True
        return not self._folder.disk.is_unchanged(row.etag)


def _claim(file: str) -> tuple[bool, bool, str]:
    """Sorts first the file with the best claim to a shared address: a built page, and then an index."""
    return not file.endswith(".html"), "index." not in file.rpartition("/")[2], file
