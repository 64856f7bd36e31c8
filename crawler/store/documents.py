"""Writing the last good copy of each URL.

After each change, of a lane's documents with one fingerprint exactly one has no `alias_of`.
Which address is cited depends only on what is stored, never on the order in which it came.
Whether a copy is stale counts as stored from the end of the run that found it so.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, NamedTuple

from crawler import clock
from crawler.models import Document, Labels
from crawler.store import bodies, gaps, history, labels
from crawler.store.aliases import Aliases, Group
from crawler.store.database import transaction
from crawler.store.index import names
from crawler.store.passages import Citation, Passages
from crawler.store.ranking import Rankings

_NO_LABELS = Labels()
_PUT = """
    INSERT INTO documents (
        id, lane_id, url, fingerprint, title, language, version, canonical, modified, format, content_hash,
        chunk_tokens, body_tokens, sketch, fetched_at, changed_at, expires_at, seq, added_at,
        inherits_language, inherits_version
    ) VALUES (
        ?1, ?2, ?3, ?4, ?5, coalesce(?6, ?20), coalesce(?7, ?19), ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16,
        ?17, ?18, ?16, ?6 IS NULL, ?7 IS NULL
    )
    ON CONFLICT (id) DO UPDATE SET (
        url, fingerprint, title, language, version, canonical, modified, format, content_hash, chunk_tokens,
        body_tokens, sketch, fetched_at, changed_at, expires_at, seq, alias_of, near_duplicate_of,
        inherits_language, inherits_version
    ) = (
        ?3, ?4, ?5,
        -- What a page has inherited stays until `relabel`, so that an unchanged page feeds nothing.
        coalesce(?6, iif(inherits_language, language, NULL)),
        coalesce(?7, iif(inherits_version, version, NULL)),
        ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, NULL, NULL, ?6 IS NULL, ?7 IS NULL
    )
"""


class Copy(NamedTuple):
    """What is already stored for a URL."""

    lane_id: int
    url: str
    fingerprint: bytes
    content_hash: str
    title: str
    chunk_tokens: int
    changed_at: float


class _Clocks(NamedTuple):
    """The dates of a copy, and the feed's cursor when it was last confirmed."""

    fetched_at: float
    changed_at: float
    expires_at: float
    seq: int


@contextmanager
def editing(db: sqlite3.Connection, rankings: Rankings | None = None) -> Iterator["Documents"]:
    """One transaction on the corpus."""
    with transaction(db):
        documents = Documents(db, rankings)
        yield documents
        documents.finish()


class Documents:
    """The stored copies, for the length of one transaction. `finish` must be called before it commits."""

    def __init__(self, db: sqlite3.Connection, rankings: Rankings | None = None) -> None:
        self._db, self._rankings = db, {} if rankings is None else rankings
        self.passages, self._aliases = Passages(db, self._rankings), Aliases(db, self._rankings)
        self._changed_lanes: set[int] = set()

    def copy(self, url_id: int) -> Copy | None:
        sql = f"SELECT {', '.join(Copy._fields)} FROM documents WHERE id = ?"
        row = self._db.execute(sql, (url_id,)).fetchone()
        return Copy(*row) if row else None

    def alias_of(self, url_id: int) -> str | None:
        """The address at which a copy is cited, if that is not its own."""
        sql = """
            SELECT head.url FROM documents d JOIN documents head USING (lane_id, fingerprint)
            WHERE d.id = ? AND head.alias_of IS NULL AND head.id != d.id
        """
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

    def put(
        self,
        url_id: int,
        lane_id: int,
        url: str,
        document: Document,
        now: float,
        ttl: float,
        inherited: Labels = _NO_LABELS,
    ) -> None:
        """Store a document as the copy of a URL. If new, it inherits the labels that it lacks."""
        old = self.copy(url_id)
        self._write(
            url_id,
            lane_id,
            url,
            document,
            old,
            _Clocks(now, now, now + ttl, self.passages.next_seq()),
            inherited,
        )
        bodies.save(self._db, url_id, document.body)
        gaps.save(self._db, url_id, lane_id, document.page)
        if old:
            self.set_stale(url_id, False)
            self._db.execute("UPDATE documents SET unredacted = 0 WHERE id = ? AND unredacted", (url_id,))

    def recut(self, url_id: int, document: Document) -> None:
        """Replace a copy's chunks, and leave its clocks alone."""
        [(body_tokens,)] = self._db.execute("SELECT body_tokens FROM documents WHERE id = ?", (url_id,))
        page = replace(document.page, **labels.declared_by(self._db, url_id)._asdict())
        self._rewrite(url_id, replace(document, page=page, body_tokens=body_tokens))

    def revise(self, url_id: int, document: Document) -> None:
        """Replace a copy with another reading of the same answer, which is no fresher than it was."""
        gaps.save(self._db, url_id, self._rewrite(url_id, document), document.page)

    def _rewrite(self, url_id: int, document: Document) -> int:
        """Write a document under the clocks of the copy that it replaces, and return its lane's id."""
        sql = "SELECT lane_id, url, fetched_at, expires_at, seq FROM documents WHERE id = ?"
        [(lane_id, url, fetched_at, expires_at, seq)] = self._db.execute(sql, (url_id,))
        clocks = _Clocks(fetched_at, clock.now(), expires_at, seq)
        self._write(url_id, lane_id, url, document, self.copy(url_id), clocks)
        return int(lane_id)

    def date_change(self, url_id: int, now: float) -> None:
        """Say that a copy which was just put is new from now on, though its answer came earlier."""
        sql = """
            UPDATE documents SET changed_at = ?1, added_at = iif(added_at = fetched_at, ?1, added_at)
            WHERE id = ?2
        """
        self._db.execute(sql, (now, url_id))

    def confirm(self, url_id: int, now: float, ttl: float) -> None:
        """Note that the stored copy is still true."""
        self._db.execute(
            "UPDATE documents SET fetched_at = ?, expires_at = ?, seq = ? WHERE id = ?",
            (now, now + ttl, self.passages.next_seq(), url_id),
        )
        self.set_stale(url_id, False)

    def set_stale(self, url_id: int, stale: bool) -> None:
        """Note whether a copy's last visit failed, or found it gone. Its citations follow at `recite`."""
        sql = "UPDATE documents SET failing = ?1, recite = 1 WHERE id = ?2 AND failing != ?1"
        self._db.execute(sql, (stale, url_id))

    def recite(self) -> None:
        """Let the copies that have gone stale give way to healthy ones, and those that have recovered return.

        It is done once, at the end of a run. Page by page, an outage would pass each shared passage from one
        address to the next and back to the first, and the feed would repeat them all.
        """
        self._rankings.clear()
        self._db.execute("UPDATE documents SET stale = failing WHERE recite")
        groups = self._db.execute("SELECT DISTINCT lane_id, fingerprint FROM documents WHERE recite")
        for group in map(Group._make, groups.fetchall()):
            self._elect_anew(group)
        shared = """
            SELECT DISTINCT passage_id FROM documents d JOIN occurrences o ON o.document_id = d.id
            WHERE recite AND alias_of IS NULL AND EXISTS (
                SELECT 1 FROM occurrences WHERE passage_id = o.passage_id AND document_id != d.id
            )
        """
        self.passages.recite([row[0] for row in self._db.execute(shared)])
        self._db.execute("UPDATE documents SET recite = 0 WHERE recite")

    def move(self, url_id: int, url: str) -> None:
        """Cite a stored copy by another address."""
        if old := self.copy(url_id):
            with self._updating_citations(old.lane_id, {old.fingerprint}, url_id):
                self._db.execute("UPDATE documents SET url = ?, alias_of = NULL WHERE id = ?", (url, url_id))

    def relabel(self, url_id: int, new: Labels) -> None:
        """Change the version and language that a copy inherits."""
        sql = """
            UPDATE documents SET version = ?, language = ?, alias_of = NULL,
                inherits_version = inherits_version OR version IS NULL,
                inherits_language = inherits_language OR language IS NULL
            WHERE id = ?
        """
        if old := self.copy(url_id):
            with self._updating_citations(old.lane_id, {old.fingerprint}, url_id):
                self._db.execute(sql, (*new, url_id))

    def remove(self, url_ids: Iterable[int], keep_text: bool = False) -> None:
        """Delete copies. `keep_text` is for pages that their site removed: a diff can still show them."""
        copies = [(url_id, old) for url_id in url_ids if (old := self.copy(url_id))]
        heads = {self._aliases.head(Group(old.lane_id, old.fingerprint)) for _, old in copies}
        # Aliases first, or each removal would cite the page's passages at an address that is about to go.
        for url_id, old in sorted(copies, key=lambda pair: pair[0] in heads):
            history.remember(self._db, url_id, keep_text)
            with self._updating_citations(old.lane_id, {old.fingerprint}, url_id):
                self._db.execute("DELETE FROM occurrences WHERE document_id = ?", (url_id,))
                for table in ("texts", "bodies", "documents", "pending"):
                    self._db.execute(f"DELETE FROM {table} WHERE id = ?", (url_id,))

    def finish(self) -> None:
        self.passages.finish()
        sql = "UPDATE lanes SET compared = 0 WHERE id = ? AND compared"
        self._db.executemany(sql, [(lane_id,) for lane_id in self._changed_lanes])

    def _write(
        self,
        url_id: int,
        lane_id: int,
        url: str,
        document: Document,
        old: Copy | None,
        clocks: _Clocks,
        inherited: Labels = _NO_LABELS,
    ) -> None:
        """Write a document's rows in place of those of the `old` copy."""
        page = document.page
        if old and old.content_hash == document.content_hash:
            clocks = clocks._replace(changed_at=old.changed_at)
        elif old:
            history.remember(self._db, url_id, keep_text=True)
        fingerprints = {document.fingerprint, old.fingerprint} if old else {document.fingerprint}
        with self._updating_citations(lane_id, fingerprints, url_id) as created:
            self._db.execute(
                _PUT,
                (
                    *(url_id, lane_id, url, document.fingerprint, page.title, page.language, page.version),
                    *(page.canonical, page.modified, page.format, document.content_hash),
                    *(document.chunk_tokens, document.body_tokens, document.sketch),
                    *clocks,
                    *inherited,
                ),
            )
            self._db.execute(
                "INSERT OR REPLACE INTO texts VALUES (?, ?, ?)",
                (url_id, json.dumps(page.anchors), page.markdown),
            )
            if old:
                self._db.execute("DELETE FROM occurrences WHERE document_id = ?", (url_id,))
            passage_ids = self.passages.store(document.chunks, url_id, page.title, created)
            rows = [
                (url_id, position, passage_ids[position], chunk.section, chunk.anchor)
                for position, chunk in enumerate(document.chunks)
            ]
            self._db.executemany("INSERT INTO occurrences VALUES (?, ?, ?, ?, ?)", rows)
            names.put(self._db, url_id, document)

    @contextmanager
    def _updating_citations(
        self, lane_id: int, fingerprints: set[bytes], url_id: int
    ) -> Iterator[dict[int, bool]]:
        """Restore the invariants after one document changes. The caller notes which passages it creates."""
        groups = [Group(lane_id, fingerprint) for fingerprint in fingerprints]
        old_heads = {group: self._aliases.head(group) for group in groups}
        before = self._citations(old_heads.values())
        created: dict[int, bool] = {}
        yield created
        self._changed_lanes.add(lane_id)
        if not any(old_heads.values()) and all(created.values()):
            return  # a page that is new in every way is cited rightly already
        heads = [self._aliases.elect(group, head, url_id) for group, head in old_heads.items()]
        self.passages.update_citations(before, self._citations(heads), created)

    def _elect_anew(self, group: Group) -> None:
        old_head, head = self._aliases.head(group), self._aliases.best(group)
        assert head is not None
        if head == old_head:
            self._aliases.crown(group, head)
            return
        before = self._citations([old_head])
        self._aliases.crown(group, head)
        self.passages.update_citations(before, self._citations([head]), {})
        self._db.execute("UPDATE documents SET recite = 1 WHERE id = ?", (head,))
        self._changed_lanes.add(group.lane_id)

    def _citations(self, heads: Iterable[int | None]) -> set[Citation]:
        return {citation for head in heads if head for citation in self.passages.in_page(head)}
