"""Writing the passages that pages share.

After each change a passage exists if and only if it occurs somewhere, is cited at its best occurrence, and
has a new `seq` if and only if its citations have changed.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crawler import clock, urls
from crawler.models import Chunk
from crawler.store.database import get_meta, set_meta
from crawler.store.index import vectors
from crawler.store.ranking import Rank, best_document
from crawler.store.ranking import Rankings as Rankings
from crawler.versions import newest_first

_CITATIONS = """
    SELECT o.passage_id, d.id, d.url, o.anchor, d.title, o.section, d.language, d.version, s.name,
        nullif(l.country, ''), d.stale, d.chunk_tokens
    FROM occurrences o JOIN documents d ON d.id = o.document_id
    JOIN lanes l ON l.id = d.lane_id JOIN sources s ON s.id = l.source_id
    WHERE d.alias_of IS NULL AND {} ORDER BY o.document_id, o.position
"""
_CITED = """
    SELECT p.id, d.id, d.url, p.anchor, p.title, p.section, d.language, d.version, s.name,
        nullif(l.country, ''), d.stale, d.chunk_tokens
    FROM passages p JOIN documents d ON d.id = p.document_id
    JOIN lanes l ON l.id = d.lane_id JOIN sources s ON s.id = l.source_id WHERE p.id = ?
"""
_LOOK_UP = (
    "SELECT (SELECT id FROM passages WHERE hash = ?1), EXISTS (SELECT 1 FROM tombstones WHERE hash = ?1)"
)


class Citation(NamedTuple):
    """The first place where a passage occurs in one page."""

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
    # These two are in no export. They only decide which place is cited.
    stale: bool
    size: int  # the page's, in doublings, so that a small edit seldom moves a citation

    @classmethod
    def of(cls, row: sqlite3.Row) -> "Citation":
        return cls._make((*row[:-1], row[-1].bit_length()))

    def rank(self) -> Rank:
        """A page that is alive, of the newest version, at a plain address, and about little else."""
        address = urls.address_rank(self.url)
        plainness, length = address[:3], address[3:]
        place = (self.source, self.country or "", self.document_id)
        return self.stale, newest_first(self.version), plainness, self.size, length, *place

    def shown(self) -> tuple[object, ...]:
        return self[:-2]

    def place(self) -> tuple[str, str, str | None]:
        return self.url, self.source, self.country


class Passages:
    """The passages of the corpus, for the length of one transaction."""

    def __init__(self, db: sqlite3.Connection, rankings: Rankings) -> None:
        self._db, self._rankings = db, rankings
        self._seq: int = get_meta(db, "seq")
        self._dropped: list[int] = []

    def announce(self, source_name: str) -> None:
        """Feed every passage of a source again, because its name has changed."""
        self._rankings.clear()
        sql = "SELECT DISTINCT passage_id FROM citations WHERE source = ?"
        for (passage_id,) in self._db.execute(sql, (source_name,)).fetchall():
            self._cite(min(self._in_every_page(passage_id), key=Citation.rank), has_left=True)

    def recite(self, passage_ids: Iterable[int]) -> None:
        """Cite passages at their best occurrences, after their pages' ranks have changed."""
        for passage_id in passage_ids:
            best = min(self._in_every_page(passage_id), key=Citation.rank)
            if best != self._cited(passage_id):
                self._cite(best, has_left=False)

    def finish(self) -> None:
        set_meta(self._db, "seq", self._seq)
        if self._dropped:
            vectors.drop(self._db, self._dropped)

    def next_seq(self) -> int:
        self._seq = (self._seq or get_meta(self._db, "origin")) + 1
        return self._seq

    def store(self, chunks: Sequence[Chunk], url_id: int, title: str, created: dict[int, bool]) -> list[int]:
        """The passage id of each of a page's chunks. `created` is told which of them are new."""
        ids = []
        for chunk in chunks:
            known_id, was_dropped = self._db.execute(_LOOK_UP, (chunk.digest,)).fetchone()
            ids.append(known_id or self._create(chunk, url_id, title, was_dropped))
            created.setdefault(ids[-1], known_id is None)
        return ids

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

    def in_page(self, document_id: int) -> list[Citation]:
        return self._citations("o.document_id = ?", document_id)

    def _in_every_page(self, passage_id: int) -> list[Citation]:
        return self._citations("o.passage_id = ?", passage_id)

    def _citations(self, condition: str, *values: int) -> list[Citation]:
        first: dict[tuple[int, int], Citation] = {}
        for row in self._db.execute(_CITATIONS.format(condition), values):
            first.setdefault((row[0], row[1]), Citation.of(row))
        return list(first.values())

    def _create(self, chunk: Chunk, url_id: int, title: str, was_dropped: bool) -> int:
        if was_dropped:
            self._db.execute("DELETE FROM tombstones WHERE hash = ?", (chunk.digest,))
        seq = self.next_seq()
        place = (url_id, chunk.anchor, title, chunk.section)
        passage_id = self._db.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (chunk.digest, seq, seq if was_dropped else 0, *place, chunk.tokens, chunk.text),
        ).lastrowid
        assert passage_id is not None
        return passage_id

    def _cited(self, passage_id: int) -> Citation | None:
        """Where a passage is cited, unless that page has just been removed."""
        row = self._db.execute(_CITED, (passage_id,)).fetchone()
        return Citation.of(row) if row else None

    def _update_citation(self, passage_id: int, lost: list[Citation], gained: list[Citation]) -> None:
        if (ranking := self._rankings.get(passage_id)) is not None:
            for citation in lost:
                ranking.discard(citation.document_id)
            for citation in gained:
                ranking.add(citation.rank())
        old = self._cited(passage_id)
        lost_by_page = {citation.document_id: citation for citation in lost}
        if old and old.document_id not in lost_by_page:
            best: Citation | None = min([old, *gained], key=Citation.rank)
        else:
            old = old and lost_by_page[old.document_id]
            best = self._best_citation(passage_id)
        if best is None:
            self._drop(passage_id)
            return
        # Of the places where it is not cited, the exports show no heading or title.
        has_other_places = {c.place() for c in lost} != {c.place() for c in gained}
        if has_other_places or old is None or old.shown() != best.shown():
            stays_in = {(c.source, c.country) for c in (best, *gained)}
            self._cite(best, has_left=any((c.source, c.country) not in stays_in for c in lost))

    def _best_citation(self, passage_id: int) -> Citation | None:
        page = best_document(
            self._rankings, passage_id, lambda: map(Citation.rank, self._in_every_page(passage_id))
        )
        if page is None:
            return None
        return self._citations("o.passage_id = ? AND o.document_id = ?", passage_id, page)[0]

    def _cite(self, best: Citation, has_left: bool) -> None:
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
        self._db.execute(
            "INSERT OR REPLACE INTO tombstones SELECT hash, ?, ? FROM passages WHERE id = ?",
            (self.next_seq(), clock.now(), passage_id),
        )
        self._db.execute("DELETE FROM passages WHERE id = ?", (passage_id,))
        self._dropped.append(passage_id)
