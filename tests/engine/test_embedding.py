"""Embedding beside a crawl. The model is a loopback endpoint."""

import asyncio
import os
import signal
import threading
import time

import numpy as np
import pytest

import crawler
from crawler.cli.live import frame
from crawler.engine.dry_run import dry_run
from crawler.engine.embed.crew import Crew
from crawler.engine.embed.forecast import Speed, seconds_to_embed
from crawler.engine.workers import pool
from crawler.store.database import is_being_written, open_writer
from tests.support.crawled import Crawled
from tests.support.search import serving
from tests.support.site import Reply, html, prose

NO_CREDIT = (402, {}, {"error": "out of credit"})


@pytest.fixture
def endpoint(db):
    """An endpoint that an empty database has as its model."""
    with serving() as server:
        with open_writer(db, create=True):
            pass
        with crawler.Corpus(db) as corpus:
            corpus.embed(model="words", endpoint=server.url, tokenizer="o200k_base")
        server.batches.clear()
        yield server


@pytest.fixture
def hanging(endpoint):
    """Set once the endpoint has been asked for a passage. It answers none until `endpoint.go` is set."""
    asked, endpoint.go = threading.Event(), threading.Event()
    endpoint.refuses = lambda inputs: "\n" in inputs[0] and (asked.set() or not endpoint.go.wait(120))
    yield asked
    endpoint.go.set()


@pytest.fixture
def at_full_priority(monkeypatch):
    """For tests that wait for a background worker, which a busy machine would starve."""
    terms = pool._Terms
    monkeypatch.setattr(pool, "_Terms", lambda deadline, memory, background: terms(deadline, memory, False))


def lacking(db):
    return Crawled(db).sql("SELECT (SELECT count(*) FROM passages) - (SELECT count(*) FROM vectors)")[0][0]


def last_page_waits_for(site, condition):
    def last(asked):
        deadline = time.monotonic() + 25
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.02)
        return Reply(html("Last", f"<p>{prose('last')}</p>"), 200 if condition() else 404)

    site.page("/", links=["/a", "/last"])
    site.page("/a")
    site.route("/last", last)


async def test_passages_get_their_own_vectors_while_the_crawl_goes_on(
    site, crawl, db, endpoint, at_full_priority
):
    last_page_waits_for(site, lambda: Crawled(db).sql("SELECT 1 FROM vectors"))
    seen = []
    corpus = await crawl(site, embed=True, on_progress=seen.append)
    embedding = corpus.summary.embedding
    assert (corpus.paths(), embedding.embedded, embedding.waiting) == ({"/", "/a", "/last"}, 3, 0)
    for chunk in corpus.chunks(vectors=True):
        [text] = [text for text in endpoint.inputs if chunk.text.split()[-2] in text]
        expected = np.array(endpoint.vector(text))
        assert chunk.vector == pytest.approx(expected / np.linalg.norm(expected), abs=1e-3)
    assert all(progress.embedding for progress in seen)
    assert any("chunks embedded" in str(row) for row in frame(seen[0], None, 80).renderables)


async def test_only_the_background_crew_has_a_lower_priority():
    for background, niceness in ((True, 19), (False, os.nice(0))):
        crew = Crew(background)
        assert await crew.run_here(os.nice, 0) == niceness
        crew.close()


async def test_a_failing_endpoint_costs_no_page_and_is_tried_again(
    site, crawl, refresh, db, endpoint, at_full_priority, caplog
):
    endpoint.script = [NO_CREDIT] * 10
    last_page_waits_for(site, lambda: "The crawl goes on" in caplog.text)
    corpus = await crawl(site, embed=True)
    embedding = corpus.summary.embedding
    assert (corpus.summary.ending, len(corpus.paths()), embedding.waiting) == ("finished", 3, 3)
    assert "out of credit" in embedding.error
    endpoint.script.clear()
    embedding = (await refresh(all=False, embed=True)).summary.embedding
    assert (embedding.embedded, embedding.error, lacking(db)) == (3, None, 0)


async def test_the_time_limit_ends_the_embedding_too(site, crawl, refresh, hanging):
    site.pages(2)
    await crawl(site)
    seen = []
    summary = (await refresh(all=False, embed=True, max_time=0.6, on_progress=seen.append)).summary
    assert (summary.ending, summary.embedding.waiting, summary.embedding.error) == ("time_limit", 3, None)
    assert seen[-1].seconds_left > 0 and seen[-1].embedding.waiting == 3


async def test_the_rest_is_embedded_without_the_lock_and_a_takedown_gets_no_vector(
    site, crawl, db, endpoint, hanging
):
    site.pages(2)
    running = asyncio.create_task(crawl(site, embed=True))
    while not hanging.is_set() or is_being_written(db):
        await asyncio.sleep(0.02)
    crawler.forget(site.url("/p1"), db)
    endpoint.go.set()
    corpus = await running
    assert corpus.summary.embedding.embedded == 2
    assert corpus.sql("SELECT passage_id FROM vectors") == corpus.sql("SELECT id FROM passages ORDER BY id")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_or_killed_run_leaves_its_passages_for_the_next(
    site, launch, db, endpoint, hanging, number
):
    site.pages(2)
    process = launch("crawl", site.url(), "--rate", 500, "--embed")
    assert hanging.wait(60)
    while is_being_written(db):
        time.sleep(0.02)
    process.send_signal(number)
    messages = process.communicate(timeout=30)[1]
    if number == signal.SIGINT:
        assert process.returncode == 130 and "To embed the rest: crawler embed" in messages
    endpoint.go.set()
    with crawler.Corpus(db) as corpus:
        assert corpus.embed().embedded == 3


def test_the_command_fails_if_the_model_does(site, command, db, endpoint):
    site.pages(1)
    endpoint.script = [NO_CREDIT] * 10
    result = command("crawl", site.url(), "--rate", 500, "--embed", "--quiet", "--db", db)
    assert result.exit_code == 1 and "only keywords find 2 chunks" in result.stderr


def test_the_forecast_counts_what_the_crawl_leaves_undone(monkeypatch):
    monkeypatch.setattr("crawler.machine.cores", lambda: 4)
    speed = Speed(passages=100, busy_seconds=10, cpu_seconds=5)
    assert speed.seconds_after_crawl(500, crawl_seconds=60, is_held_back=True) == 0
    assert speed.seconds_after_crawl(1400, crawl_seconds=60, is_held_back=True) == 10
    assert speed.seconds_after_crawl(1400, crawl_seconds=60, is_held_back=False) == 80


async def test_a_dry_run_counts_the_embedding(site, monkeypatch):
    monkeypatch.setattr("crawler.machine.cores", lambda: 1)
    site.sitemap([f"/p{n}" for n in range(500)])
    [source], seconds = await dry_run([site.url()], rate=500, embed=True)
    assert source.seconds < 2 < seconds == seconds_to_embed(source.pages)
