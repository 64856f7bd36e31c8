"""CPU work on a real Dask scheduler with worker processes."""

import asyncio
import subprocess
import sys
import threading
import time

import pytest

import crawler
from crawler.engine.workers import dask
from crawler.engine.workers.pool import WorkerLost

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, its process, and two workers with no nanny to replace them."""
    contact, processes = tmp_path / "scheduler.json", []

    def start(program, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--host=127.0.0.1", *options]
        command += ["--no-dashboard", "--dashboard-address=127.0.0.1:0", f"--scheduler-file={contact}"]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    start("scheduler", "--port=0")
    start("worker", "--nthreads=1", "--no-nanny")
    start("worker", "--nthreads=1", "--no-nanny")
    try:
        with distributed.Client(scheduler_file=contact, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes[0], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


async def kill_midway(process, site):
    while len(site.log) < 30:
        await asyncio.sleep(0.005)
    process.kill()


async def test_losing_a_worker_loses_no_page(site, crawl, cluster, db, tmp_path):
    address, _, workers = cluster
    site.pages(80)
    corpus, _ = await asyncio.gather(crawl(site, cluster=address), kill_midway(workers[0], site))
    assert corpus.content() == (await crawl(site, db=tmp_path / "local.db")).content()
    site.page("/p1", "<p>New words.</p>")
    assert (await crawler.refresh(db, all=True, cluster=address)).changed == 1
    assert crawler.rechunk(db, cluster=address, chunk_tokens=64) == 81
    assert max(chunk.tokens for chunk in corpus.chunks()) <= 64


async def test_losing_the_scheduler_stops_the_run_and_blames_no_page(site, crawl, cluster):
    address, scheduler, _ = cluster
    paths = site.pages(80)
    with pytest.raises(crawler.CrawlerError, match="scheduler was lost"):
        await asyncio.gather(crawl(site, cluster=address), kill_midway(scheduler, site))
    assert (await crawl()).paths() == paths


def test_a_call_that_passes_its_deadline_fails_alone(cluster):
    with dask.cluster_executor(cluster[0], deadline=3) as executor:
        stuck = executor.submit(time.sleep, 600)
        with pytest.raises(WorkerLost, match="too slow"):
            stuck.result(timeout=60)
        assert executor.submit(len, "after").result(timeout=60) == 5


def test_workers_that_are_still_starting_are_waited_for(monkeypatch, caplog):
    caplog.set_level("INFO", "crawler")
    places = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=0, processes=False, dashboard_address=None, **places) as empty:
        with (
            monkeypatch.context() as patch,
            pytest.raises(crawler.CrawlerError, match="no workers after 1 s"),
        ):
            patch.setattr(dask, "_STARTING_SECONDS", 1)
            dask.cluster_executor(empty.scheduler_address).__enter__()
        threading.Timer(1, empty.scale, [1]).start()
        with dask.cluster_executor(empty.scheduler_address) as executor:
            assert executor.submit(len, "late").result(timeout=60) == 4
    assert "Waiting up to 120 s" in caplog.text


def test_a_mistyped_address_is_refused_before_any_request(site, cli):
    run = cli("crawl", site.url(), "--cluster", "http://127.0.0.1")
    assert (run.returncode, site.log) == (2, [])
    assert "tcp://scheduler:8786" in run.stderr
