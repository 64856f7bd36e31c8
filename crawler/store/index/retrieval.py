"""What search reads. A filter passes a passage if it passes any one place where the passage occurs."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from crawler.store.index.keywords import Entry
from crawler.versions import version_key

_PLACES = """occurrences o
    JOIN documents d ON d.id = o.document_id
    JOIN lanes l ON l.id = d.lane_id
    JOIN sources s ON s.id = l.source_id"""
_PLACE = """d.id, o.position, s.id, d.url, o.anchor, d.title, o.section, s.name, nullif(l.country, ''),
    d.language, d.version, d.fetched_at,
    min(d.fetched_at, coalesce(0 + strftime('%s', d.modified), d.changed_at))"""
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
    """What a search is limited to. An empty field sets no limit."""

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
        fields = {**vars(self), "source": self.source[0] if len(self.source) == 1 else self.source}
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


@dataclass(frozen=True)
class Place:
    """A passage at one of its places."""

    document_id: int
    position: int  # among the passages of the page, from 0
    source_id: int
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


def passing(db: sqlite3.Connection, ids: Sequence[int], filters: Filters) -> list[int]:
    """Those of some passages that pass, in the given order."""
    rows = db.execute(
        "SELECT given.value FROM json_each(:ids) given"
        f" WHERE EXISTS (SELECT 1 FROM {_PLACES} WHERE o.passage_id = given.value AND {filters.sql()})",
        {"ids": json.dumps(ids), **filters.values()},
    )
    return [row[0] for row in rows]


def all_passing(db: sqlite3.Connection, filters: Filters) -> Iterator[int]:
    """Every passage that passes. An id may come more than once."""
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
    """Find each passage's usual place if that passes the filters, or else the newest place that does."""
    usual = db.execute(
        f"SELECT p.id, {_PLACE} FROM passages p CROSS JOIN {_PLACES} WHERE p.id IN {_LISTED}"
        f" AND o.passage_id = p.id AND o.document_id = p.document_id AND {filters.sql()}"
        " ORDER BY o.position DESC",  # so that of several places in one page, the first is kept
        {"ids": json.dumps(ids), **filters.values()},
    )
    found = {row[0]: Place(*row[1:]) for row in usual}
    others = {key: _other_place(db, key, filters) for key in set(ids) - found.keys()}
    return found | {key: place for key, place in others.items() if place}


def _other_place(db: sqlite3.Connection, passage_id: int, filters: Filters) -> Place | None:
    for condition in ("d.alias_of IS NULL", "1"):
        rows = db.execute(
            f"SELECT {_PLACE} FROM {_PLACES} WHERE o.passage_id = :id AND {condition} AND {filters.sql()}"
            f" LIMIT {_OTHER_PLACES}",
            {"id": passage_id, **filters.values()},
        )
        if places := [Place(*row) for row in rows]:
            return max(places, key=lambda place: version_key(place.version))
    return None


def place_at(db: sqlite3.Connection, document_id: int, position: int) -> Place:
    sql = f"SELECT {_PLACE} FROM {_PLACES} WHERE o.document_id = ? AND o.position = ?"
    return Place(*db.execute(sql, (document_id, position)).fetchone())


def other_places(db: sqlite3.Connection, passage_id: int, url: str, filters: Filters) -> list[str]:
    """The first few pages, beside `url`, on which a passage occurs."""
    rows = db.execute(
        f"SELECT DISTINCT d.url FROM {_PLACES} WHERE o.passage_id = :id AND d.alias_of IS NULL"
        f" AND d.url != :url AND {filters.sql()} LIMIT {_OTHER_PLACES}",
        {"id": passage_id, "url": url, **filters.values()},
    )
    return sorted(row[0] for row in rows)


def version_labels(db: sqlite3.Connection) -> dict[int, list[str]]:
    """The versions that each source's pages have, by the source's id."""
    labels: dict[int, list[str]] = {}
    for source_id, label in db.execute(
        "SELECT DISTINCT source_id, version FROM lanes JOIN"
        " (SELECT DISTINCT lane_id, version FROM documents WHERE version IS NOT NULL) ON lane_id = lanes.id"
    ):
        labels.setdefault(source_id, []).append(label)
    return labels


def first_titles(db: sqlite3.Connection) -> list[tuple[int, str, str]]:
    """Each source's id and name, and the title of its first stored page: its seed, as a rule."""
    rows = db.execute(
        "SELECT s.id, s.name, d.title FROM sources s JOIN lanes l ON l.source_id = s.id"
        " JOIN documents d ON d.id = (SELECT min(+id) FROM documents WHERE lane_id = l.id)"
    )
    return [(row[0], row[1], row[2]) for row in rows]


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
