"""A database that the first release really wrote opens whole, and its crawl goes on.

That release is taken from this repository's history and run as a program.
"""

import io
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import crawler
from tests.support.crawled import Crawled
from tests.support.platforms import llms, twin
from tests.support.search import serving
from tests.support.site import Reply, Site, html, prose

FORMAT_1_COMMIT = "94b0f9a"
ROOT = Path(__file__).parents[2]
CODE = "pip install kettle"

WRITE = """
import asyncio, sqlite3, sys, crawler

async def main(seed, endpoint, secret):
    await crawler.crawl(seed, rate=500, exclude="/late/*")
    with crawler.Corpus() as corpus:
        print(corpus.cursor)
    crawler.forget(secret)
    with crawler.Corpus() as corpus:
        corpus.embed(model="test", endpoint=endpoint)
        corpus.search(sys.argv[4], log=True)
    # The scout of /late/ meets a site that does not answer, and stays queued.
    stop, scouts = asyncio.Event(), "SELECT 1 FROM urls WHERE kind = 'scout' AND queued"
    look = lambda _: sqlite3.connect("crawl.db").execute(scouts).fetchall() and stop.set()
    await crawler.crawl(seed, rate=500, exclude="/nothing", stop=stop, on_progress=look)

asyncio.run(main(*sys.argv[1:4]))
"""
KILL_HALFWAY = """
import os, signal, crawler
from crawler.store import migrations

first, second = migrations._STEPS
migrations._STEPS = (first, (*second[:-1], lambda db: os.kill(os.getpid(), signal.SIGKILL)))
crawler.Corpus()
"""


def publish(site):
    site.page("/", links=["/secret", "/guide/a"])
    site.page("/secret")
    site.sitemap(["/negotiated"])
    converted = Reply(f"# N\n\n{prose('n')}\n\n{CODE}", headers={"Content-Type": "text/markdown"})
    page = Reply(html("N", f"<p>{prose('n')}</p><pre>{CODE}</pre>"))
    site.route("/negotiated", lambda asked: converted if "markdown" in asked.headers["accept"] else page)
    llms(site, "/guide/a.md", "/late/b.md")
    site.page("/guide/a")
    twin(site, "/guide/a.md")
    twin(site, "/late/b.md")
    site.route("/late/b", Reply(fault="hang"))


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    archive = subprocess.run(["git", "archive", FORMAT_1_COMMIT, "crawler"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this copy of the project has no history")
    folder, site = tmp_path_factory.mktemp("format_1"), Site()
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    publish(site)
    with serving() as endpoint:
        arguments = [site.url(), endpoint.url, site.url("/secret"), prose("/guide/a")[:30]]
        environment = os.environ | {"PYTHONPATH": str(folder), "no_proxy": "127.0.0.1"}
        cursor = subprocess.check_output(
            [sys.executable, "-c", WRITE, *arguments], cwd=folder, env=environment
        )
        yield SimpleNamespace(db=folder / "crawl.db", site=site, cursor=int(cursor))
    site.stop()


def contents(db):
    tables = {
        "pages": "url, aliases, source, title, markdown, content_hash, fetched_at, etag",
        "chunks": "id, passage_id, seq, url, anchor, section, text",
        "vectors": "passage_id, windows",
        "searches": "at, query",
        "search_hits": "search_id, rank, url",
        "forgotten": "target, kind",
        "urls WHERE kind != 'scout'": "id, url, state, reason, due_at, etag",
    }
    with closing(sqlite3.connect(db)) as file:
        return {
            name: sorted(file.execute(f"SELECT {columns} FROM {name}")) for name, columns in tables.items()
        }


def version(db):
    return Crawled(db).sql("PRAGMA user_version")[0][0]


def test_it_opens_whole(released, db):
    shutil.copy(released.db, db)
    before, corpus = contents(db), Crawled(db)
    assert version(db) == 1 and all(before.values())
    assert corpus.sql("SELECT count(*) FROM urls WHERE kind = 'scout' AND queued") == [(1,)]
    [delete] = [row for row in corpus.changes(released.cursor) if row.op == "delete"]
    assert (version(db), contents(db)) == (2, before)
    assert delete.id not in {chunk.id for chunk in corpus.chunks()}
    for mode in ("keyword", "vector"):
        assert corpus.read("search", prose("/guide/a"), mode=mode)[0].url == released.site.url("/guide/a")


def test_a_kill_in_the_middle_of_the_migration_loses_nothing(released, db):
    shutil.copy(released.db, db)
    before = contents(db)
    assert subprocess.run([sys.executable, "-c", KILL_HALFWAY], cwd=db.parent).returncode == -signal.SIGKILL
    assert (version(db), contents(db)) == (1, before)
    crawler.Corpus(db).close()
    assert (version(db), contents(db)) == (2, before)
    assert Crawled(db).sql("PRAGMA integrity_check") == [("ok",)]


async def test_its_crawl_goes_on_and_its_next_refresh_equals_a_fresh_crawl(
    released, db, crawl, refresh, tmp_path
):
    shutil.copy(released.db, db)
    site = released.site
    site.page("/late/b", links=["/late/unlisted"])
    site.page("/late/unlisted")
    corpus = await crawl()
    assert corpus.paths() == {"/", "/guide/a", "/negotiated", "/late/b", "/late/unlisted"}
    assert "```" not in corpus.page("/negotiated").markdown
    assert f"```\n{CODE}\n```" in (await refresh(all=False)).page("/negotiated").markdown
    fresh = await crawl(site, exclude="/secret", db=tmp_path / "fresh.db")
    assert corpus.content() == fresh.content()
