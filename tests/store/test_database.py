"""The file itself."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

import crawler
from crawler.store import migrations
from crawler.store.database import APPLICATION_ID, get_meta, open_reader, open_writer, set_meta, transaction
from crawler.store.index import query_log
from tests.support.search import MANUAL, write


async def test_a_foreign_file_is_refused_untouched(site, crawl, db, tmp_path):
    with closing(sqlite3.connect(db)) as foreign:
        foreign.execute("CREATE TABLE pages (precious)")
    notes = tmp_path / "notes.db"
    notes.write_text("These are my notes, not a database. " * 9)
    for file, message in ((db, "not a polite-crawler database"), (notes, "cannot be read")):
        before = file.read_bytes()
        with pytest.raises(crawler.CrawlerError, match=message):
            await crawl(site, db=file)
        assert file.read_bytes() == before


async def test_a_newer_database_is_refused_untouched(site, crawl, db):
    site.page("/")
    (await crawl(site)).sql("PRAGMA user_version = 99")
    before = db.read_bytes()
    with pytest.raises(crawler.CrawlerError, match="newer"):
        await crawl(site)
    with pytest.raises(crawler.CrawlerError, match="newer"):
        crawler.Corpus(db)
    assert db.read_bytes() == before


def test_reading_does_not_create_a_database(db):
    with pytest.raises(crawler.UsageError, match="no database"):
        crawler.Corpus(db)
    assert not db.exists()


async def test_a_finished_crawl_leaves_one_file_whose_counts_are_true(site, crawl, refresh, db):
    site.pages(4)
    await crawl(site)
    site.remove("/p0")
    corpus = await refresh()
    assert [file.name for file in db.parent.iterdir()] == ["crawl.db"]
    columns = "lane_id, kind, state, reason, queued, listed"
    counted = corpus.sql(f"SELECT {columns}, count(*) FROM urls GROUP BY {columns}")
    assert corpus.sql("SELECT * FROM tallies WHERE n") == counted


async def test_an_export_is_one_state_though_a_refresh_runs_beside_it(site, crawl, refresh, db):
    site.pages(3)
    before = (await crawl(site)).chunks()
    with crawler.Corpus(db) as corpus:
        stream = corpus.chunks()
        rows = [next(stream)]
        site.remove("/p2")
        await refresh()
        assert [*rows, *stream] == before
        assert [row.op for row in corpus.changes(corpus.cursor)] == ["delete"]


async def test_a_cursor_that_is_ahead_or_too_old_is_refused_with_the_way_to_resync(site, crawl, refresh):
    site.pages(1)
    corpus = await crawl(site)
    cursor = corpus.cursor()
    with pytest.raises(crawler.UsageError, match=r"ahead.*--since 0"):
        corpus.changes(cursor + 1)
    site.remove("/p0")
    (await refresh()).age(91 * 86_400)
    await refresh()
    with pytest.raises(crawler.UsageError, match=r"too old.*--since 0"):
        corpus.changes(cursor)
    assert [row.op for row in corpus.changes(0)] == ["upsert"]


def test_a_logged_search_does_not_fail_the_writer(db):
    with open_writer(write(db, MANUAL)) as writer, closing(open_reader(db)) as searcher:
        searcher.execute("PRAGMA busy_timeout = 0")
        with transaction(writer):
            seen = get_meta(writer, "seq")
            with suppress(sqlite3.OperationalError):  # it may have to wait; the writer may not fail
                query_log.record(searcher, "a question", {}, [])
            set_meta(writer, "seq", seen + 1)
        assert get_meta(searcher, "seq") == seen + 1


def test_an_old_sqlite_is_named_before_anything_is_made(db, command, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    result = command("crawl", "http://127.0.0.1:9/", "--db", db)
    assert (result.exit_code, db.exists()) == (1, False)
    assert result.stderr.startswith("Error: SQLite 3.35 or later is needed, and this Python has 3.31.1")


@pytest.fixture
def without_write_access(db):
    """Run the command once the database's folder is read-only. Root must first give up its exemption."""
    if sys.platform == "win32":
        pytest.skip("folders have no mode here")
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*arguments):
        db.parent.chmod(0o555)
        words = [*unprivileged, sys.executable, "-m", "crawler", *arguments, "--db", db]
        return subprocess.run(words, capture_output=True, text=True, check=False)

    yield run
    db.parent.chmod(0o755)


def test_a_database_in_a_read_only_folder_can_be_read(db, without_write_access):
    write(db, MANUAL)
    assert "3 pages from 1 source" in without_write_access("status").stdout
    assert "https://" in without_write_access("search", "timeout").stdout
    assert "Exported 3 pages" in without_write_access("export", "pages").stderr
    assert "read-only" in without_write_access("forget", "docs").stderr


def test_an_older_format_in_a_read_only_folder_is_read_through_a_copy(db, without_write_access, monkeypatch):
    monkeypatch.setattr(migrations, "_STEPS", migrations._STEPS[:1])
    with closing(sqlite3.connect(db, isolation_level=None)) as old:
        old.executescript(f"PRAGMA journal_mode = WAL; PRAGMA application_id = {APPLICATION_ID}")
        migrations.migrate(old)
        old.execute("INSERT INTO sources VALUES (1, 'docs', 'https://docs.example/', NULL, '{}', 60, 0)")
        old.execute("INSERT INTO lanes (source_id, country, note) VALUES (1, '', 'it was {cut} short')")
    before = db.read_bytes()
    result = without_write_access("status")
    assert "it was {cut} short" in result.stdout
    assert "a temporary copy is read" in result.stderr
    assert db.read_bytes() == before


def test_a_read_only_export_fails_if_the_owner_writes_meanwhile(db, monkeypatch):
    os.utime(write(db, MANUAL), (0, 0))
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: False)
        corpus = crawler.Corpus(db)
    with corpus:
        assert len(list(corpus.urls())) == 3
        with open_writer(db) as owner:
            set_meta(owner, "later", 1)
        with pytest.raises(crawler.CrawlerError, match="changed by another user"):
            list(corpus.urls())
