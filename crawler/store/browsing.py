"""Finding one's way among the pages: a list to turn through, and where one page came from."""

import json
import sqlite3
from typing import Any, NamedTuple

from crawler import urls
from crawler.store.index.retrieval import Filters

_DOCUMENTS = (
    "documents d NOT INDEXED CROSS JOIN lanes l ON l.id = d.lane_id JOIN sources s ON s.id = l.source_id"
)


class Choices(NamedTuple):
    """The values that the corpus has for each filter, sorted."""

    sources: list[str]
    countries: list[str]
    languages: list[str]
    versions_of: dict[str, list[str]]  # by source

    def versions(self, sources: list[str]) -> list[str]:
        """The versions of these sources, or of all."""
        return sorted({label for name in sources or self.sources for label in self.versions_of.get(name, ())})


def choices(db: sqlite3.Connection) -> Choices:
    names = [row[0] for row in db.execute("SELECT name FROM sources ORDER BY name")]
    countries = [row[0] for row in db.execute("SELECT DISTINCT country FROM lanes WHERE country != ''")]
    sql = """
        SELECT DISTINCT s.name, language, version
        FROM (SELECT DISTINCT lane_id, language, version FROM documents NOT INDEXED)
        JOIN lanes l ON l.id = lane_id JOIN sources s ON s.id = l.source_id ORDER BY version
    """
    languages: set[str] = set()
    versions_of: dict[str, list[str]] = {}
    for source, language, version in db.execute(sql):
        if language:
            languages.add(language)
        if version and version not in versions_of.setdefault(source, []):
            versions_of[source].append(version)
    return Choices(names, sorted(countries), sorted(languages), versions_of)


def page_list(
    db: sqlite3.Connection, filters: Filters, containing: str, after: int, most: int
) -> list[dict[str, Any]]:
    """Pages in the order of their ids, so that a list stays whole while a crawl adds to it."""
    sql = f"""
        SELECT document_id, url, source, country, version, title, chunk_tokens, fetched_at, stale FROM pages
        WHERE document_id IN (
            SELECT d.id FROM {_DOCUMENTS} WHERE d.id > :after AND d.alias_of IS NULL AND {filters.sql()}
            AND (:containing = '' OR instr(lower(d.url || ' ' || d.title), lower(:containing)))
            ORDER BY d.id LIMIT :most
        ) ORDER BY document_id
    """
    bindings = {**filters.values(), "containing": containing, "after": after, "most": most}
    return [dict(row) for row in db.execute(sql, bindings)]


def origin_of(db: sqlite3.Connection, page: dict[str, Any]) -> dict[str, Any]:
    """What the store knows of an exported page beyond its row."""
    sql = """
        SELECT d.format, d.body_tokens, nullif(u.twin, '') AS twin, u.etag, u.last_modified, t.anchors
        FROM sources s JOIN lanes l ON l.source_id = s.id JOIN urls u ON u.lane_id = l.id
        JOIN documents d ON d.id = u.id JOIN texts t ON t.id = d.id
        WHERE s.name = ? AND l.country = ? AND u.key = ?
    """
    row = db.execute(sql, (page["source"], page["country"] or "", urls.key(page["url"]))).fetchone()
    return {**dict(row), "anchors": json.loads(row["anchors"])}
