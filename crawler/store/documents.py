"""Writing the corpus.

After each change: of a lane's documents with one fingerprint, exactly one has no `alias_of`; a passage
exists if and only if it occurs somewhere; and its `seq` has moved if and only if its citations have.
Which address is cited depends only on what is stored, never on the order in which it came.
"""

import json
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, NamedTuple

from crawler import urls
from crawler.models import Chunk, Document
from crawler.store import keywords
from crawler.store.database import get_meta, set_meta, transaction

_CITATIONS = """
    SELECT passage_id, document_id, url, anchor, title, section, language, version, source, country
    FROM citations WHERE {} = ? ORDER BY document_id, position
"""
_EXHUME = "DELETE FROM tombstones WHERE hash = ?"
_MANY_CITATIONS = 32


class Citation(NamedTuple):
    passage_id: int
    document_id: int
    url: str
    anchor: str | None
    title: str
    section: str
    language: str | None
    version: str | None
    source: str
    country: str | None

    def rank(self) -> tuple[object, ...]:
        return urls.address_rank(self.url), self.source, self.country or ""


Rankings = dict[int, dict[int, Citation]]
"""For passages on very many pages, their citations by document, worst first. It is valid while every
change to the corpus goes through it, and spares reading them all again each time that the best is lost."""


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
        self._db, self._rankings = db, {} if rankings is None else rankings
        self._seq: int = get_meta(db, "seq")
        # FTS5 writes a segment whenever another statement intervenes, so its rows wait for the end.
        self._to_index: dict[int, tuple[int, str, str, str]] = {}
        self._to_unindex: list[tuple[int, str, str, str]] = []
        self._dropped: list[int] = []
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
        with self._reciting(lane_id, fingerprints, url_id) as created:
            self._db.execute(
                "INSERT OR REPLACE INTO documents VALUES (?,?,?,?,NULL,NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                (
                    *(url_id, lane_id, url, document.fingerprint, page.title, page.language, page.version),
                    *(page.canonical, page.modified, page.format, document.content_hash),
                    *(document.chunk_tokens, document.body_tokens, document.sketch),
                    *(now, changed_at, now + ttl, self._next_seq()),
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
                    self._passage(chunk, url_id, page.title, created),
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
            (now, now + ttl, self._next_seq(), url_id),
        )

    def move(self, url_id: int, url: str) -> None:
        """Cite a stored copy by another address."""
        if old := self.copy(url_id):
            with self._reciting(old.lane_id, {old.fingerprint}, url_id):
                self._db.execute("UPDATE documents SET url = ?, alias_of = NULL WHERE id = ?", (url, url_id))

    def remove(self, url_ids: Iterable[int]) -> None:
        copies = [(url_id, old) for url_id in url_ids if (old := self.copy(url_id))]
        # Worst address first, or each removal would elect a new one among a page's aliases.
        for url_id, old in sorted(copies, key=lambda pair: urls.address_rank(pair[1].url), reverse=True):
            with self._reciting(old.lane_id, {old.fingerprint}, url_id):
                self._db.execute("DELETE FROM occurrences WHERE document_id = ?", (url_id,))
                for table in ("texts", "documents", "pending"):
                    self._db.execute(f"DELETE FROM {table} WHERE id = ?", (url_id,))

    def announce(self, source_name: str) -> None:
        """Feed every passage of a source again, because its name has changed."""
        sql = "SELECT DISTINCT passage_id FROM citations WHERE source = ?"
        for (passage_id,) in self._db.execute(sql, (source_name,)).fetchall():
            self._cite(min(self._citations("passage_id", passage_id), key=Citation.rank), has_left=True)

    def finish(self) -> None:
        set_meta(self._db, "seq", self._seq)
        sql = "UPDATE lanes SET compared = 0 WHERE id = ? AND compared"
        self._db.executemany(sql, [(lane_id,) for lane_id in self._changed_lanes])
        if self._dropped:
            keywords.drop_passages(self._db, self._dropped)
        if self._to_unindex:
            keywords.unindex(self._db, self._to_unindex)
        if self._to_index:
            keywords.index(self._db, sorted(self._to_index.values()))

    def _next_seq(self) -> int:
        self._seq += 1
        return self._seq

    def _passage(self, chunk: Chunk, url_id: int, title: str, created: dict[int, bool]) -> int:
        digest = chunk.digest
        if row := self._db.execute("SELECT id FROM passages WHERE hash = ?", (digest,)).fetchone():
            created.setdefault(row[0], False)
            return int(row[0])
        seq, was_dropped = self._next_seq(), self._db.execute(_EXHUME, (digest,)).rowcount
        place = (url_id, chunk.anchor, title, chunk.section)
        passage_id = self._db.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (digest, seq, seq if was_dropped else 0, *place, chunk.tokens, chunk.text),
        ).lastrowid
        assert passage_id is not None
        self._to_index[passage_id] = (passage_id, title, chunk.section, chunk.text)
        created[passage_id] = True
        return passage_id

    @contextmanager
    def _reciting(self, lane_id: int, fingerprints: set[bytes], url_id: int) -> Iterator[dict[int, bool]]:
        """Restore the invariants after one document changes. The caller notes which passages it creates."""
        old_heads = {fingerprint: self._head(lane_id, fingerprint) for fingerprint in fingerprints}
        before = {c for head in old_heads.values() if head for c in self._citations("document_id", head)}
        created: dict[int, bool] = {}
        yield created
        self._changed_lanes.add(lane_id)
        if not any(old_heads.values()) and all(created.values()):
            return  # a page that is new in every way is cited rightly already
        heads = [self._elect(lane_id, fingerprint, head == url_id) for fingerprint, head in old_heads.items()]
        after = {c for head in heads if head for c in self._citations("document_id", head)}
        changes: defaultdict[int, list[Citation]] = defaultdict(list)
        for citation in before ^ after:
            if not created.get(citation.passage_id):
                changes[citation.passage_id].append(citation)
        for passage_id, citations in changes.items():
            self._recite(
                passage_id, [c for c in citations if c in before], [c for c in citations if c in after]
            )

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

    def _citations(self, column: str, value: int) -> list[Citation]:
        """The first occurrence of each passage in each page."""
        first: dict[tuple[int, int], Citation] = {}
        for row in self._db.execute(_CITATIONS.format(column), (value,)):
            first.setdefault((row[0], row[1]), Citation._make(row))
        return list(first.values())

    def _recite(self, passage_id: int, lost: list[Citation], gained: list[Citation]) -> None:
        sql = """
            SELECT p.id, d.id, d.url, p.anchor, p.title, p.section, d.language, d.version, s.name,
                nullif(l.country, '')
            FROM passages p JOIN documents d ON d.id = p.document_id
            JOIN lanes l ON l.id = d.lane_id JOIN sources s ON s.id = l.source_id WHERE p.id = ?
        """
        row = self._db.execute(sql, (passage_id,)).fetchone()
        if gained:
            self._rankings.pop(passage_id, None)
        for citation in lost:
            self._rankings.get(passage_id, {}).pop(citation.document_id, None)
        if row is None or any(citation.document_id == row[1] for citation in lost):
            best = self._best_citation(passage_id)
        elif {c.url for c in lost} == {c.url for c in gained}:
            return  # only the heading or title at another place moved, and no export shows those
        else:
            best = min(Citation._make(row), *gained, key=Citation.rank) if gained else Citation._make(row)
        if best is None:
            self._drop(passage_id)
        else:
            stays_in = {(c.source, c.country) for c in (best, *gained)}
            self._cite(best, has_left=any((c.source, c.country) not in stays_in for c in lost))

    def _best_citation(self, passage_id: int) -> Citation | None:
        if (ranked := self._rankings.get(passage_id)) is None:
            citations = sorted(self._citations("passage_id", passage_id), key=Citation.rank, reverse=True)
            ranked = {citation.document_id: citation for citation in citations}
            if len(ranked) > _MANY_CITATIONS:
                self._rankings[passage_id] = ranked
        return next(reversed(ranked.values()), None)

    def _cite(self, best: Citation, has_left: bool) -> None:
        old = self._indexed_row(best.passage_id)
        if old[1:3] != (best.title, best.section):
            self._unindex(old)
            self._to_index[best.passage_id] = (best.passage_id, best.title, best.section, old[3])
        self._db.execute(
            """UPDATE passages SET seq = ?1, left_seq = iif(?2, ?1, left_seq),
                document_id = ?3, anchor = ?4, title = ?5, section = ?6 WHERE id = ?7""",
            (
                self._next_seq(),
                has_left,
                best.document_id,
                best.anchor,
                best.title,
                best.section,
                best.passage_id,
            ),
        )

    def _drop(self, passage_id: int) -> None:
        self._unindex(self._indexed_row(passage_id))
        self._db.execute(
            "INSERT OR REPLACE INTO tombstones SELECT hash, ?, ? FROM passages WHERE id = ?",
            (self._next_seq(), time.time(), passage_id),
        )
        self._db.execute("DELETE FROM passages WHERE id = ?", (passage_id,))
        self._dropped.append(passage_id)

    def _indexed_row(self, passage_id: int) -> tuple[int, str, str, str]:
        row = self._db.execute(
            "SELECT title, section, text FROM passages WHERE id = ?", (passage_id,)
        ).fetchone()
        return passage_id, row[0], row[1], row[2]

    def _unindex(self, row: tuple[int, str, str, str]) -> None:
        if self._to_index.pop(row[0], None) is None:
            self._to_unindex.append(row)
