"""Filling a scratch database: for a dry run, or for comparing chunk settings."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from itertools import islice

from crawler import clock
from crawler.models import Document
from crawler.settings.fields import Settings
from crawler.store import sources
from crawler.store.database import StrPath, open_reader, open_writer, transaction
from crawler.store.documents import editing
from crawler.store.frontier import Frontier
from crawler.store.rows import Kind, Priority, Provenance, Sighting, Via

_BATCH = 200


def copy_terms(path: StrPath, scratch: sqlite3.Connection) -> None:
    """Copy the sources, host back-off and takedowns into a scratch database."""
    with closing(open_reader(path)) as db, transaction(scratch):
        for table in ("sources", "hosts", "forgotten"):
            for row in db.execute(f"SELECT * FROM {table}"):
                scratch.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", tuple(row))


def build_corpus(path: StrPath, documents: Iterable[tuple[str, str, Document]]) -> None:
    """Write (source, country, document) triples. A URL that is there already gets the new document."""
    ttl, remaining = Settings().ttl, iter(documents)
    with open_writer(path, create=True) as db:
        frontier = Frontier(db)

        def lane_id(name: str, country: str, seed: str) -> int:
            db.execute(
                "INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, NULL, '{}', ?, 1)", (name, seed, ttl)
            )
            [(source_id,)] = db.execute("SELECT id FROM sources WHERE name = ?", (name,))
            db.execute("INSERT OR IGNORE INTO lanes (source_id, country) VALUES (?, ?)", (source_id, country))
            return next(lane.id for lane in sources.lanes_of(db, source_id) if lane.country == country)

        while batch := list(islice(remaining, _BATCH)):
            with editing(db) as corpus:
                for name, country, document in batch:
                    url = document.page.url
                    lane = lane_id(name, country, url)
                    frontier.add(lane, Sighting(url, Kind.PAGE, Via.LINK, None, 0, Priority.LINKED))
                    row = frontier.lookup(lane, url)
                    assert row is not None
                    frontier.mark_stored(row, Provenance(), "", clock.now(), clock.now() + ttl)
                    corpus.put(row.id, lane, url, document, clock.now(), ttl)
