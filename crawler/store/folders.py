"""Finding a local folder's page by its file. Only the database is asked, never the disk."""

import sqlite3

from crawler import urls


def cited_address(db: sqlite3.Connection, url: str) -> str:
    """The address at which the file at a `file://` address is cited. Any other address stays as it is."""
    if not urls.is_file(url):
        return url
    sql = """
        SELECT u.url FROM sources s JOIN lanes l ON l.source_id = s.id
        CROSS JOIN urls u ON u.lane_id = l.id AND u.file != '' AND u.file = substr(?1, length(s.seed) + 1)
        WHERE substr(?1, 1, length(s.seed)) = s.seed ORDER BY u.url != ?1, s.id LIMIT 1
    """
    row = db.execute(sql, (url,)).fetchone()
    return str(row[0]) if row else url
