"""Whether the last run is running, finished or stopped."""

import asyncio
import json
import signal
import sys
import time

import pytest

import crawler
from crawler.store.database import open_writer


def last_run(db):
    with crawler.Corpus(db) as corpus:
        return corpus.last_run(), corpus.attention()


async def test_a_finished_run_needs_nothing(site, crawl, db):
    site.pages(4)
    await crawl(site)
    run, findings = last_run(db)
    assert (run.state, run.cause, run.next, run.added, run.waiting, findings) == (
        "finished",
        None,
        None,
        5,
        0,
        [],
    )


async def test_a_healthy_first_crawl_is_running_and_then_says_why_it_stopped(site, crawl, db):
    site.pages(30)
    stop = asyncio.Event()
    crawling = asyncio.create_task(crawl(site, rate=1, stop=stop))
    while not site.log:
        await asyncio.sleep(0.01)
    run, findings = last_run(db)
    assert (run.state, run.ended_at, findings) == ("running", None, [])
    stop.set()
    await crawling
    run, [finding] = last_run(db)
    assert (run.state, run.cause, run.next) == ("stopped", "interrupted", f"crawler crawl --db {db}")
    assert "interrupted" in finding.message


async def test_a_refresh_at_its_time_limit_counts_what_is_left_and_continues_as_a_refresh(
    site, crawl, refresh, db
):
    site.pages(30)
    await crawl(site)
    site.status("/", 403)
    await refresh(rate=20, max_time=0.5)
    run, (finding, _) = last_run(db)
    assert (run.state, run.cause, run.failed) == ("stopped", "time_limit", 1)
    assert run.visited + run.waiting == 31
    assert run.waiting > 10 and f"{run.waiting} URLs still to visit" in finding.message
    assert run.next.startswith("crawler refresh") and finding.command.startswith("crawler refresh")


async def test_a_crash_is_recorded_with_its_error(site, crawl, db):
    def broken(progress):
        raise RuntimeError("no such luck")

    site.pages(30)
    with pytest.raises(RuntimeError):
        await crawl(site, rate=5, on_progress=broken)
    run, _ = last_run(db)
    assert (run.state, run.cause) == ("stopped", "crashed")
    assert "RuntimeError: no such luck" in run.explanation


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")
def test_a_killed_run_is_told_from_a_live_one(site, launch, command, db):
    def run():
        return json.loads(command("status", "--json", "--db", db).stdout)["run"]

    site.pages(30)
    process = launch("crawl", site.url())
    while not site.log:
        time.sleep(0.01)
    assert run()["state"] == "running"
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert (run()["state"], run()["cause"]) == ("stopped", "killed")
    assert f"To continue: crawler crawl --db {db}" in command("status", "--db", db).stdout
    with open_writer(db):  # as forget or rechunk would, which are no runs
        assert run()["cause"] == "killed"
