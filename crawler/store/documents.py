"""Writing the last good copy of each URL.

After each change, of a lane's documents with one fingerprint exactly one has no `alias_of`.
Which address is cited depends only on what is stored, never on the order in which it came.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, NamedTuple

from crawler import urls
from crawler.models import Document
from crawler.store.database import transaction
from crawler.store.passages import Passages, Rankings


class Copy(NamedTuple):
    """What is already stored for a URL."""

    lane_id: int
    url: str
    fingerprint: bytes
    content_hash: str
    title: str
    chunk_tokens: int
    changed_at: float


@contextmanager
def editing(db: sqlite3.Connection, rankings: Rankings | None = None) -> Iterator["Documents"]:
    """One transaction on the corpus."""
    with transaction(db):
        documents = Documents(db, rankings)
        yield documents
        documents.finish()


class Documents:
    def __init__(self, db: sqlite3.Connection, rankings: Rankings | None = None) -> None:
        self._db, self.passages = db, Passages(db, {} if rankings is None else rankings)
        self._changed_lanes: set[int] = set()

    def copy(self, url_id: int) -> Copy | None:
        sql = f"SELECT {', '.join(Copy._fields)} FROM documents WHERE id = ?"
        row = self._db.execute(sql, (url_id,)).fetchone()
        return Copy(*row) if row else None

    def alias_of(self, url_id: int) -> str | None:
        sql = "SELECT url FROM documents WHERE id = (SELECT alias_of FROM documents WHERE id = ?)"
        row = self._db.execute(sql, (url_id,)).fetchone()
        return row[0] if row else None

    def count_with(self, lane_id: int, column: Literal["title", "fingerprint"]) -> Counter[object]:
        """How many of a lane's documents have each value."""
        sql = f"SELECT {column}, count(*) FROM documents WHERE lane_id = ? GROUP BY 1"
        return Counter(dict(self._db.execute(sql, (lane_id,)).fetchall()))

    def surviving_tokens(self, url_id: int, document: Document) -> int:
        """How much of the stored copy a new document would keep."""
        digests = {chunk.digest for chunk in document.chunks}
        sql = """
            SELECT hash, tokens FROM occurrences o JOIN passages p ON p.id = passage_id
            WHERE o.document_id = ?
        """
        return sum(tokens for digest, tokens in self._db.execute(sql, (url_id,)) if digest in digests)

    def put(self, url_id: int, lane_id: int, url: str, document: Document, now: float, ttl: float) -> None:
        """Store a document as the copy of a URL, in place of any earlier one."""
        page, old = document.page, self.copy(url_id)
        changed_at = old.changed_at if old and old.content_hash == document.content_hash else now
        fingerprints = {document.fingerprint, old.fingerprint} if old else {document.fingerprint}
        with self._updating_citations(lane_id, fingerprints, url_id) as created:
            self._db.execute(
                "INSERT OR REPLACE INTO documents VALUES (?,?,?,?,NULL,NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                (
                    *(url_id, lane_id, url, document.fingerprint, page.title, page.language, page.version),
                    *(page.canonical, page.modified, page.format, document.content_hash),
                    *(document.chunk_tokens, document.body_tokens, document.sketch),
                    *(now, changed_at, now + ttl, self.passages.next_seq()),
                ),
            )
            self._db.execute(
                "INSERT OR REPLACE INTO texts VALUES (?, ?, ?)",
                (url_id, json.dumps(page.anchors), page.markdown),
            )
            if old:
                self._db.execute("DELETE FROM occurrences WHERE document_id = ?", (url_id,))
            rows = [
                (
                    url_id,
                    position,
                    self.passages.store(chunk, url_id, page.title, created),
                    chunk.section,
                    chunk.anchor,
                )
                for position, chunk in enumerate(document.chunks)
            ]
            self._db.executemany("INSERT INTO occurrences VALUES (?, ?, ?, ?, ?)", rows)

    def recut(self, url_id: int, document: Document) -> None:
        """Replace a copy's chunks, and leave its clocks alone."""
        sql = "SELECT lane_id, url, fetched_at, expires_at, body_tokens FROM documents WHERE id = ?"
        [(lane_id, url, fetched_at, expires_at, body_tokens)] = self._db.execute(sql, (url_id,))
        document = replace(document, body_tokens=body_tokens)
        self.put(url_id, lane_id, url, document, fetched_at, expires_at - fetched_at)

    def confirm(self, url_id: int, now: float, ttl: float) -> None:
        """The stored copy is still true."""
        self._db.execute(
            "UPDATE documents SET fetched_at = ?, expires_at = ?, seq = ? WHERE id = ?",
            (now, now + ttl, self.passages.next_seq(), url_id),
        )

    def move(self, url_id: int, url: str) -> None:
        """Cite a stored copy by another address."""
        if old := self.copy(url_id):
            with self._updating_citations(old.lane_id, {old.fingerprint}, url_id):
                self._db.execute("UPDATE documents SET url = ?, alias_of = NULL WHERE id = ?", (url, url_id))

    def remove(self, url_ids: Iterable[int]) -> None:
        copies = [(url_id, old) for url_id in url_ids if (old := self.copy(url_id))]
        # Worst address first, or each removal would elect a new one among a page's aliases.
        for url_id, old in sorted(copies, key=lambda pair: urls.address_rank(pair[1].url), reverse=True):
            with self._updating_citations(old.lane_id, {old.fingerprint}, url_id):
                self._db.execute("DELETE FROM occurrences WHERE document_id = ?", (url_id,))
                for table in ("texts", "documents", "pending"):
                    self._db.execute(f"DELETE FROM {table} WHERE id = ?", (url_id,))

    def finish(self) -> None:
        self.passages.finish()
        sql = "UPDATE lanes SET compared = 0 WHERE id = ? AND compared"
        self._db.executemany(sql, [(lane_id,) for lane_id in self._changed_lanes])

    @contextmanager
    def _updating_citations(
        self, lane_id: int, fingerprints: set[bytes], url_id: int
    ) -> Iterator[dict[int, bool]]:
        """Restore the invariants after one document changes. The caller notes which passages it creates."""
        old_heads = {fingerprint: self._head(lane_id, fingerprint) for fingerprint in fingerprints}
        before = {
            c for head in old_heads.values() if head for c in self.passages.citations("document_id", head)
        }
        created: dict[int, bool] = {}
        yield created
        self._changed_lanes.add(lane_id)
        if not any(old_heads.values()) and all(created.values()):
            return  # a page that is new in every way is cited rightly already
        heads = [self._elect(lane_id, fingerprint, head == url_id) for fingerprint, head in old_heads.items()]
        after = {c for head in heads if head for c in self.passages.citations("document_id", head)}
        self.passages.update_citations(before, after, created)

    def _head(self, lane_id: int, fingerprint: bytes) -> int | None:
        sql = "SELECT id FROM documents WHERE lane_id = ? AND fingerprint = ? AND alias_of IS NULL"
        row = self._db.execute(sql, (lane_id, fingerprint)).fetchone()
        return row[0] if row else None

    def _elect(self, lane_id: int, fingerprint: bytes, head_changed: bool) -> int | None:
        """Choose the address to cite. While the old head stands, only the newcomer can beat it."""
        group = "lane_id = ? AND fingerprint = ?"
        sql = f"SELECT id, url, canonical FROM documents WHERE {group}"
        rows = self._db.execute(
            sql if head_changed else f"{sql} AND alias_of IS NULL", (lane_id, fingerprint)
        )
        candidates = sorted(
            rows, key=lambda row: (row["canonical"] != row["url"], urls.address_rank(row["url"]))
        )
        if not candidates:
            return None
        head: int = candidates[0]["id"]
        for loser in candidates[1:]:
            self._db.execute(
                "UPDATE documents SET alias_of = ?, near_duplicate_of = NULL WHERE id = ?",
                (head, loser["id"]),
            )
            self._db.execute(
                f"UPDATE documents SET alias_of = ? WHERE {group} AND alias_of = ?",
                (head, lane_id, fingerprint, loser["id"]),
            )
        if head_changed:
            self._db.execute("UPDATE documents SET alias_of = NULL WHERE id = ?", (head,))
        return head
