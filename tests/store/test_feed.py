"""The feed's cursors, its vectors, and the choice of sources."""

import sqlite3
from contextlib import closing
from unittest.mock import patch

import pytest

from crawler import Corpus, UsageError
from crawler.store import migrations
from crawler.store.database import APPLICATION_ID
from tests.support.crawled import Crawled
from tests.support.search import MANUAL, SITE, remove, serving, write


def test_a_cursor_from_a_database_that_was_deleted_is_refused(tmp_path):
    first, second = (Crawled(write(tmp_path / name, MANUAL)) for name in ("first.db", "second.db"))
    for corpus, foreign in ((first, second.cursor()), (second, first.cursor()), (first, 2)):
        with pytest.raises(UsageError, match=r"from another.*--since 0"):
            corpus.changes(foreign)
    assert first.changes(first.cursor()) == []
    assert first.cursor() < 10**15


def test_a_cursor_of_format_1_works_on_its_own_database(db):
    with closing(sqlite3.connect(db)) as connection:
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        with patch.object(migrations, "_STEPS", migrations._STEPS[:1]):
            migrations.migrate(connection)
        connection.execute("UPDATE meta SET value = 6631 WHERE key = 'seq'")
        connection.commit()
    assert [row.url for row in Crawled(write(db, MANUAL)).changes(6631)] == [SITE + name for name in MANUAL]


def test_upserts_carry_their_vectors_also_those_embedded_after_the_cursor(db):
    corpus = Crawled(write(db, MANUAL))
    with pytest.raises(UsageError, match="crawler embed"):
        corpus.changes(0, vectors=True)
    with serving() as endpoint, Corpus(db) as opened:
        opened.embed(model="words", endpoint=endpoint.url)
        cursor = corpus.cursor()
        write(db, {"tea": "# Tea\n\nPour boiling water on the leaves."})
        remove(db, "bread")
        early = corpus.changes(cursor, vectors=True)
        assert [(row.op, row.get("vector")) for row in early] == [("upsert", None), ("delete", None)]
        cursor = corpus.cursor()
        opened.embed(model="words", endpoint=endpoint.url)
    chunks = {chunk.id: chunk for chunk in corpus.chunks(vectors=True)}
    [late] = corpus.changes(cursor, vectors=True)
    assert (late.url, len(late.vector)) == (SITE + "tea", 200)
    assert corpus.changes(cursor) == corpus.changes(late.seq, vectors=True) == []
    upserts = [row for row in corpus.changes(0, vectors=True) if row.op == "upsert"]
    assert len(upserts) == len(chunks) == 3
    assert all(row == {**chunks[row.id], "seq": row.seq, "op": "upsert"} for row in upserts)


@pytest.mark.parametrize("kind", ["pages", "chunks", "changes"])
def test_one_source_or_several_can_be_read(db, kind):
    for name, markdown in MANUAL.items():
        corpus = Crawled(write(db, {name: markdown}, source=name))
    assert [row.source for row in corpus.read(kind, source="bread")] == ["bread"]
    assert [row.source for row in corpus.read(kind, source=["cookies", "bread"])] == ["cookies", "bread"]
    with pytest.raises(UsageError, match="did you mean bread"):
        corpus.read(kind, source=["cookies", "braed"])
