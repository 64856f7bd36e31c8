"""Where a page and a passage are cited, and what the feed says of it."""

import random
import sqlite3
from contextlib import closing

import pytest

from crawler.models import Chunking, Page
from crawler.parse.document import prepare
from crawler.store.database import open_writer
from crawler.store.documents import Documents, editing
from crawler.store.scratch import build_corpus
from tests.support.crawled import Crawled, timeless
from tests.support.search import SITE
from tests.support.site import prose


def section(name):
    return f"## {name}\n\n{prose(name, 45)}"


def document(path, *sections, version=None):
    markdown = "\n\n".join(map(section, sections))
    return prepare(Page(SITE + path, "Manual", markdown, version=version), Chunking(max_tokens=200))


def store(db, *documents):
    build_corpus(db, [("docs", "", one) for one in documents])
    return Crawled(db)


def cited(corpus, name):
    [chunk] = [chunk for chunk in corpus.chunks() if chunk.text.startswith(f"## {name}\n")]
    return chunk.url.removeprefix(SITE)


def end_run(db, **stale):
    """Record visits that failed or did not, each in a transaction of its own, and end the run."""
    with open_writer(db) as connection:
        ids = dict(connection.execute("SELECT url, id FROM documents").fetchall())
        for path, failed in stale.items():
            with editing(connection) as documents:
                if failed:
                    documents.set_stale(ids[SITE + path], True)
                else:
                    documents.confirm(ids[SITE + path], 0, 1)
        with editing(connection) as documents:
            documents.recite()


@pytest.mark.parametrize("order", [1, -1])
def test_a_passage_is_cited_on_its_own_page_and_not_on_the_one_that_repeats_them_all(db, order):
    pages = [document("all", "fs", "net", "os"), *(document(f"api/{n}", n) for n in ("fs", "net", "os"))]
    corpus = store(db, *pages[::order])
    assert [cited(corpus, name) for name in ("fs", "net", "os")] == ["api/fs", "api/net", "api/os"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_newest_version_is_cited_for_a_passage_and_for_a_whole_page(db, order):
    pages = [document(f"{v}/a", "shared", v, version=v) for v in ("3.2.4", "3.2.13", "dev")]
    pages += [document(f"{v}/b", "whole", version=v) for v in ("3.2.4", "3.2.13", "dev")]
    corpus = store(db, *pages[::order])
    assert (cited(corpus, "shared"), cited(corpus, "whole")) == ("3.2.13/a", "3.2.13/b")
    assert corpus.page("/3.2.13/b").aliases == [SITE + "3.2.4/b", SITE + "dev/b"]


def test_a_failing_copy_gives_way_to_a_healthy_one_until_it_recovers(db):
    pages = [document("a", "shared", "a"), document("bb", "shared", "b")]
    corpus = store(db, *pages, document("c", "whole"), document("dd", "whole"))
    cursor = corpus.cursor()
    end_run(db, a=True, c=True)
    assert (cited(corpus, "shared"), cited(corpus, "whole"), cited(corpus, "a")) == ("bb", "dd", "a")
    assert {row.url for row in corpus.changes(cursor)} == {SITE + "bb", SITE + "dd"}
    end_run(db, a=False, c=False)
    assert (cited(corpus, "shared"), cited(corpus, "whole")) == ("a", "c")


def test_an_outage_of_the_whole_site_and_its_end_leave_the_feed_empty(db):
    pages = [document("a", "shared", "a"), document("bb", "shared", "b")]
    corpus = store(db, *pages, document("c", "whole"), document("dd", "whole"))
    cursor = corpus.cursor()
    end_run(db, a=True, bb=True, c=True, dd=True)
    end_run(db, dd=False, c=False, bb=False, a=False)
    assert corpus.changes(cursor) == []


def test_a_page_that_grows_feeds_only_what_is_new(db):
    corpus = store(db, document("a", "one"))
    cursor = corpus.cursor()
    store(db, document("a", "one", "two", "three"))
    assert [row.section for row in corpus.changes(cursor)] == ["two", "three"]


@pytest.mark.parametrize("seed", range(3))
def test_citations_and_a_replica_depend_only_on_what_is_stored(tmp_path, seed):
    rng, db = random.Random(seed), tmp_path / "edited.db"
    texts = [("x",), ("x",), ("x",), ("x", "y"), ("x", "y", "z", "w")]

    def draw(path):
        sections = rng.choice([*texts, ("x", path), ("x", path)])
        return document(path, *sections, version=rng.choice([None, "1", "2"]))

    pages = {f"p{n}": draw(f"p{n}") for n in range(120)}
    corpus, rankings, failing, replica, cursor = store(db, *pages.values()), {}, {}, {}, 0
    with open_writer(db) as connection:
        ids = {url.removeprefix(SITE): key for url, key in connection.execute("SELECT url, id FROM urls")}
        for step in range(150):
            # The cited pages are the ones whose change has the most to undo.
            urls = [row[0] for row in connection.execute("SELECT url FROM chunks WHERE section = 'x'")]
            path = rng.choice([urls[0].removeprefix(SITE), rng.choice([*pages])])
            with editing(connection, rankings) as documents:
                if (action := rng.random()) < 0.6:
                    pages[path], failing[path] = draw(path), False
                    documents.put(ids[path], 1, SITE + path, pages[path], 0, 1)
                elif action < 0.8:
                    failing[path] = True
                    documents.set_stale(ids[path], True)
                else:
                    del pages[path]
                    documents.remove([ids[path]])
                if step % 50 == 49:
                    documents.recite()
            if step % 10 == 9:
                for row in corpus.changes(cursor):
                    replica[row.id], cursor = timeless(row) if row.op == "upsert" else None, row.seq
    fresh = store(tmp_path / "fresh.db", *pages.values())
    end_run(fresh.db, **{path: failed for path, failed in failing.items() if path in pages})
    assert corpus.content() == fresh.content()
    assert [replica[key] for key in sorted(replica) if replica[key]] == fresh.content()[1]
    heads = "SELECT id FROM documents WHERE alias_of IS NULL"
    assert corpus.sql(f"SELECT id FROM documents WHERE alias_of NOT IN ({heads})") == []


@pytest.mark.parametrize("before", [lambda path: ["same"], lambda path: ["same", path]])
def test_pages_that_part_from_a_crowd_one_by_one_take_linear_work(tmp_path, before):
    def steps(count):
        db, paths = tmp_path / f"{count}.db", [f"p{n:04}" for n in range(count)]
        store(db, *(document(path, *before(path)) for path in paths))
        ticks, rankings = [], {}
        with closing(sqlite3.connect(db)) as connection:
            connection.row_factory = sqlite3.Row
            connection.set_progress_handler(lambda: ticks.append(1), 1_000)
            for url_id, path in enumerate(paths, start=1):
                grown = document(path, "same", path, f"{path}b", f"{path}c")
                Documents(connection, rankings).put(url_id, 1, SITE + path, grown, 0, 1)
        return len(ticks)

    assert steps(400) < 5 * steps(100)
