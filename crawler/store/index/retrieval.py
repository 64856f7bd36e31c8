"""What search reads. A filter passes a passage if it passes any one place where the passage occurs."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice

from crawler.store.index.keywords import Entry

_PLACES = """occurrences o
    JOIN documents d ON d.id = o.document_id
    JOIN lanes l ON l.id = d.lane_id
    JOIN sources s ON s.id = l.source_id"""
_CONDITIONS = {
    "source": "s.name IN (SELECT value FROM json_each(:source))",
    # "3.2" covers v3.2 and 3.2.4.
    "version": "instr(lower(ltrim(d.version, 'vV')) || '.', lower(ltrim(:version, 'vV')) || '.') = 1",
    "country": "l.country = :country COLLATE NOCASE",
    # "pt" covers pt-BR.
    "language": "substr(replace(d.language, '_', '-') || '-', 1, length(:language) + 1)"
    " = replace(:language, '_', '-') || '-' COLLATE NOCASE",
    # It may start at the scheme or at the host.
    "url_prefix": ":url_prefix IN"
    " (substr(d.url, 1, length(:url_prefix)), substr(d.url, instr(d.url, '://') + 3, length(:url_prefix)))",
    "fetched_after": "d.fetched_at >= :fetched_after",
}
_LISTED = "(SELECT value FROM json_each(:ids))"
_OTHER_PLACES = 20
_FEW = 20_000


@dataclass(frozen=True)
class Filters:
    source: tuple[str, ...] = ()
    version: str = ""
    country: str = ""
    language: str = ""
    url_prefix: str = ""
    fetched_after: float | None = None

    def __bool__(self) -> bool:
        return bool(self.given())

    def given(self) -> dict[str, object]:
        """The filters that are set. One source is given as its name, and several as a list."""
        fields = {**asdict(self), "source": self.source[0] if len(self.source) == 1 else self.source}
        return {name: value for name, value in fields.items() if value}

    def values(self) -> dict[str, object]:
        """The parameters of `sql`."""
        return {**self.given(), "source": json.dumps(self.source)}

    def sql(self) -> str:
        return " AND ".join(_CONDITIONS[name] for name in self.given()) or "1"


@dataclass(frozen=True)
class Selection:
    """The passages that pass some filters: listed where they are few, or else checked as they come up."""

    filters: Filters
    ids: list[int] | None = None

    def values(self) -> dict[str, object]:
        return {**self.filters.values(), "selected": json.dumps(self.ids)}

    def listed(self, passage_id: str) -> str:
        # The plus keeps SQLite from running the full-text query again for each id.
        return "1" if self.ids is None else f"+{passage_id} IN (SELECT value FROM json_each(:selected))"

    def checked(self, passage_id: str) -> str:
        if self.ids is not None or not self.filters:
            return "1"
        return f"EXISTS (SELECT 1 FROM {_PLACES} WHERE o.passage_id = {passage_id} AND {self.filters.sql()})"


@dataclass(frozen=True)
class Place:
    """A passage at one of its places."""

    document_id: int
    url: str
    anchor: str | None
    title: str
    section: str
    source: str
    country: str | None
    language: str | None
    version: str | None
    fetched_at: float
    written_at: float  # the date that the page declares, or else when it was last seen to change


def passage_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM passages").fetchone()[0])


def select(db: sqlite3.Connection, filters: Filters) -> Selection:
    if not filters:
        return Selection(filters)
    first = list(islice(all_passing(db, filters), _FEW))
    return Selection(filters, sorted(set(first)) if len(first) < _FEW else None)


def matches(
    db: sqlite3.Connection, expression: str, selection: Selection, limit: int, among: int
) -> list[int]:
    """The best by BM25 of the `among` newest passages that match an FTS5 expression."""
    # Each LIMIT keeps its subquery whole, so that the filters are checked only until there are enough.
    rows = db.execute(
        f"""SELECT id FROM (
            SELECT id FROM (
                SELECT rowid AS id, bm25(keywords, 1, 2, 1) AS score FROM keywords
                WHERE keywords MATCH :expression AND {selection.listed("rowid")}
                ORDER BY rowid DESC LIMIT :among
            ) ORDER BY score LIMIT :among
        ) ranked WHERE {selection.checked("ranked.id")} LIMIT :limit""",
        {"expression": expression, "limit": limit, "among": among, **selection.values()},
    )
    return [row[0] for row in rows]


def newest_matches(db: sqlite3.Connection, expression: str, selection: Selection, limit: int) -> list[int]:
    """Unranked, so that it stops at the limit however many passages match."""
    rows = db.execute(
        f"SELECT rowid FROM keywords WHERE keywords MATCH :expression AND {selection.listed('rowid')}"
        f" AND {selection.checked('keywords.rowid')} ORDER BY rowid DESC LIMIT :limit",
        {"expression": expression, "limit": limit, **selection.values()},
    )
    return [row[0] for row in rows]


def frequency(db: sqlite3.Connection, expression: str, sample: int) -> float:
    """How many passages match: counted up to `sample`, and beyond that judged by how soon it was reached."""
    found, last = db.execute(
        "SELECT count(*), max(id) FROM (SELECT rowid AS id FROM keywords WHERE keywords MATCH ? LIMIT ?)",
        [expression, sample],
    ).fetchone()
    if found < sample:
        return float(found)
    lowest, highest = db.execute(
        "SELECT (SELECT min(id) FROM passages), (SELECT max(id) FROM passages)"
    ).fetchone()
    return float(found * (highest - lowest + 1) / (last - lowest + 1))


def containing(db: sqlite3.Connection, text: str, selection: Selection, limit: int) -> list[int]:
    """Reads the passages themselves, for symbols that the index does not hold."""
    rows = db.execute(
        f"SELECT id FROM passages p WHERE {selection.listed('p.id')} AND instr(p.text, :text)"
        f" AND {selection.checked('p.id')} LIMIT :limit",
        {"text": text, "limit": limit, **selection.values()},
    )
    return [row[0] for row in rows]


def passing(db: sqlite3.Connection, ids: Sequence[int], selection: Selection) -> list[int]:
    rows = db.execute(
        f"SELECT given.value FROM json_each(:ids) given WHERE {selection.checked('given.value')}",
        {"ids": json.dumps(ids), **selection.values()},
    )
    return [row[0] for row in rows]


def all_passing(db: sqlite3.Connection, filters: Filters) -> Iterator[int]:
    """May repeat an id."""
    rows = db.execute(
        "SELECT o.passage_id FROM sources s CROSS JOIN lanes l ON l.source_id = s.id"
        " CROSS JOIN documents d ON d.lane_id = l.id CROSS JOIN occurrences o ON o.document_id = d.id"
        f" WHERE {filters.sql()}",
        filters.values(),
    )
    return (row[0] for row in rows)


def entries(db: sqlite3.Connection, ids: Sequence[int]) -> list[Entry]:
    rows = db.execute(
        f"SELECT id, title, section, text FROM passages WHERE id IN {_LISTED}", {"ids": json.dumps(ids)}
    )
    return [(row[0], row[1], row[2], row[3]) for row in rows]


def identity(db: sqlite3.Connection, passage_id: int) -> tuple[str, str, int]:
    """A passage's public id, content hash and token count."""
    row = db.execute(
        "SELECT id, content_hash, tokens FROM chunks WHERE passage_id = ?", [passage_id]
    ).fetchone()
    return row[0], row[1], row[2]


def cite(db: sqlite3.Connection, ids: Sequence[int], filters: Filters) -> dict[int, Place]:
    """Each passage at its usual place if that passes the filters, or else at another that does."""
    found = {key: _citation(db, key, filters) for key in ids}
    return {key: citation for key, citation in found.items() if citation}


def _citation(db: sqlite3.Connection, passage_id: int, filters: Filters) -> Place | None:
    usual = "o.document_id = (SELECT document_id FROM passages WHERE id = :id)"
    for place in (usual, "d.alias_of IS NULL", "1"):
        row = db.execute(
            "SELECT d.id, d.url, o.anchor, d.title, o.section, s.name, nullif(l.country, ''), d.language,"
            " d.version, d.fetched_at,"
            " min(d.fetched_at, coalesce(0 + strftime('%s', d.modified), d.changed_at))"
            f" FROM {_PLACES} WHERE o.passage_id = :id AND {place} AND {filters.sql()} LIMIT 1",
            {"id": passage_id, **filters.values()},
        ).fetchone()
        if row:
            return Place(*row)
    return None


def other_places(db: sqlite3.Connection, passage_id: int, url: str, filters: Filters) -> list[str]:
    """The first few pages, beside `url`, on which a passage occurs."""
    rows = db.execute(
        f"SELECT DISTINCT d.url FROM {_PLACES} WHERE o.passage_id = :id AND d.alias_of IS NULL"
        f" AND d.url != :url AND {filters.sql()} LIMIT {_OTHER_PLACES}",
        {"id": passage_id, "url": url, **filters.values()},
    )
    return sorted(row[0] for row in rows)


def page_urls(db: sqlite3.Connection) -> Iterator[tuple[int, str]]:
    """Every stored address, with the id of the document that stands for it."""
    return ((row[0], row[1]) for row in db.execute("SELECT coalesce(alias_of, id), url FROM documents"))


def page_passages(db: sqlite3.Connection, document_id: int) -> list[tuple[str, str]]:
    """The public id and text of each passage of a page, in order."""
    rows = db.execute(
        "SELECT c.id, c.text FROM occurrences o JOIN chunks c ON c.passage_id = o.passage_id"
        " WHERE o.document_id = ? ORDER BY o.position",
        [document_id],
    )
    return [(row[0], row[1]) for row in rows]


def page_markdown(db: sqlite3.Connection, document_id: int) -> str:
    row = db.execute("SELECT markdown FROM texts WHERE id = ?", [document_id]).fetchone()
    return str(row[0]) if row else ""
