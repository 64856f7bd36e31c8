"""The file itself."""

import sqlite3
from contextlib import closing

import pytest

import crawler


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
