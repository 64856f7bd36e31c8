"""Writing the passages that pages share.

After each change a passage exists if and only if it occurs somewhere, is cited at its best occurrence, and
has a new `seq` if and only if its citations have changed.
"""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from crawler import clock, urls
from crawler.models import Chunk
from crawler.store.database import get_meta, set_meta
from crawler.store.index import keywords

_CITATIONS = """
    SELECT passage_id, document_id, url, anchor, title, section, language, version, source, country
    FROM citations WHERE {} = ? ORDER BY document_id, position
"""
_DROP_TOMBSTONE = "DELETE FROM tombstones WHERE hash = ?"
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


class Passages:
    def __init__(self, db: sqlite3.Connection, rankings: Rankings) -> None:
        self._db, self._rankings = db, rankings
        self._seq: int = get_meta(db, "seq")
        # FTS5 writes a segment whenever another statement intervenes, so its rows wait for the end.
        self._to_index: dict[int, tuple[int, str, str, str]] = {}
        self._to_unindex: list[tuple[int, str, str, str]] = []
        self._dropped: list[int] = []

    def announce(self, source_name: str) -> None:
        """Feed every passage of a source again, because its name has changed."""
        sql = "SELECT DISTINCT passage_id FROM citations WHERE source = ?"
        for (passage_id,) in self._db.execute(sql, (source_name,)).fetchall():
            self._cite(min(self.citations("passage_id", passage_id), key=Citation.rank), has_left=True)

    def finish(self) -> None:
        set_meta(self._db, "seq", self._seq)
        if self._dropped:
            keywords.drop_passages(self._db, self._dropped)
        if self._to_unindex:
            keywords.unindex(self._db, self._to_unindex)
        if self._to_index:
            keywords.index(self._db, self._to_index.values())

    def next_seq(self) -> int:
        self._seq += 1
        return self._seq

    def store(self, chunk: Chunk, url_id: int, title: str, created: dict[int, bool]) -> int:
        digest = chunk.digest
        if row := self._db.execute("SELECT id FROM passages WHERE hash = ?", (digest,)).fetchone():
            created.setdefault(row[0], False)
            return int(row[0])
        seq, was_dropped = self.next_seq(), self._db.execute(_DROP_TOMBSTONE, (digest,)).rowcount
        place = (url_id, chunk.anchor, title, chunk.section)
        passage_id = self._db.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (digest, seq, seq if was_dropped else 0, *place, chunk.tokens, chunk.text),
        ).lastrowid
        assert passage_id is not None
        self._to_index[passage_id] = (passage_id, title, chunk.section, chunk.text)
        created[passage_id] = True
        return passage_id

    def update_citations(self, before: set[Citation], after: set[Citation], created: dict[int, bool]) -> None:
        """Follow a change of some pages' citations. Passages that were just created are right already."""
        changes: defaultdict[int, list[Citation]] = defaultdict(list)
        for citation in before ^ after:
            if not created.get(citation.passage_id):
                changes[citation.passage_id].append(citation)
        for passage_id, citations in changes.items():
            self._update_citation(
                passage_id, [c for c in citations if c in before], [c for c in citations if c in after]
            )

    def citations(self, column: str, value: int) -> list[Citation]:
        """The first occurrence of each passage in each page."""
        first: dict[tuple[int, int], Citation] = {}
        for row in self._db.execute(_CITATIONS.format(column), (value,)):
            first.setdefault((row[0], row[1]), Citation._make(row))
        return list(first.values())

    def _update_citation(self, passage_id: int, lost: list[Citation], gained: list[Citation]) -> None:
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
            best = min([Citation._make(row), *gained], key=Citation.rank)
        if best is None:
            self._drop(passage_id)
        else:
            stays_in = {(c.source, c.country) for c in (best, *gained)}
            self._cite(best, has_left=any((c.source, c.country) not in stays_in for c in lost))

    def _best_citation(self, passage_id: int) -> Citation | None:
        if (ranked := self._rankings.get(passage_id)) is None:
            citations = sorted(self.citations("passage_id", passage_id), key=Citation.rank, reverse=True)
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
                self.next_seq(),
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
            (self.next_seq(), clock.now(), passage_id),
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
