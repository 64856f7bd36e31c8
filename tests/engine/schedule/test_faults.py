"""No page and no host costs more than itself."""

import asyncio
import gzip
import os
import subprocess
import sys
import time

import pytest

from crawler import limits
from crawler.engine.workers.pool import ExecutorLost, WorkerLost, WorkerPool
from tests.support.crawled import Crawled
from tests.support.site import Reply, html, prose

WHOLE = html("Whole", f"<p>{prose('whole', 400)}</p><p>The end.</p>")
HALF_GZIP = gzip.compress(WHOLE.encode())[:600]


async def test_passing_faults_are_retried_while_other_pages_go_on(site, crawl):
    faults = {
        "/error": {"status": 500},
        "/reset": {"fault": "reset"},
        "/cut": {"body": WHOLE, "fault": "cut"},
        "/gzip": {"body": HALF_GZIP, "headers": {"Content-Encoding": "gzip"}},
        "/hang": {"fault": "hang"},
    }
    site.page("/", links=[*faults, "/fine"])
    site.page("/fine")
    for path, fault in faults.items():
        site.reply_once(path, **fault)
        site.page(path, f"<p>{prose(path)}</p><p>The end.</p>")
    corpus = await crawl(site, timeout=1.5)
    assert all(corpus.page(path).markdown.strip().endswith("The end.") for path in faults)
    first, second = (asked.at for asked in site.log if asked.path == "/error")
    assert second - first > 1


async def test_pages_that_always_fail_are_accounted_for_and_retry_failed_redoes_only_them(site, crawl):
    paths = site.pages(5)
    site.route("/p1", Reply(fault="hang"))
    site.status("/p2", 500)
    site.status("/p3", 403)
    status = (await crawl(site, timeout=1)).status()
    assert (status.failed, status.waiting) == ({"timeout": 1, "server_error": 1, "forbidden": 1}, 0)
    site.pages(5)
    site.log.clear()
    assert (await crawl(retry_failed=True)).paths() == paths
    assert sorted(site.asked()) == ["/p1", "/p2", "/p3"]


async def test_a_broken_section_does_not_hide_the_rest_of_a_site(site, crawl):
    broken = [f"/broken/{n}" for n in range(40)]
    site.page("/", links=[*broken, "/sound"])
    site.page("/sound")
    for path in broken:
        site.status(path, 500)
    stop = asyncio.Event()
    corpus = await crawl(site, stop=stop, on_progress=lambda progress: progress.stored == 2 and stop.set())
    assert corpus.paths() == {"/", "/sound"}


async def test_a_host_that_keeps_failing_is_set_aside_and_the_run_ends(site, new_site, crawl):
    paths = site.pages(3)
    throttling, dead = new_site(), new_site()
    throttling.fallback = lambda asked: Reply("", 429, {"Retry-After": "100"})
    dead.stop()
    corpus = await crawl(site, throttling, dead)
    assert corpus.paths() == paths
    assert [status.waiting for status in corpus.read("status")] == [0, 1, 1]
    assert corpus.why(dead.url()).explanation.startswith("Waiting: the host could not be reached")
    dead.start()
    dead.page("/")
    assert len((await crawl(dead)).pages()) == len(paths) + 1


async def test_an_outage_of_our_own_network_is_waited_out(new_site, crawl, monkeypatch):
    monkeypatch.setattr(
        "crawler.engine.schedule.health.GRACE", 1.0
    )  # giving up would come long before the end
    sites = [new_site() for _ in range(3)]
    for site in sites:
        site.pages(12)

    async def outage():
        while min(len(site.log) for site in sites) < 7:
            await asyncio.sleep(0.02)
        for site in sites:
            await asyncio.to_thread(site.stop)
        await asyncio.sleep(4)
        for site in sites:
            site.start()

    corpus, _ = await asyncio.gather(crawl(*sites, rate=8), outage())
    assert [status.stored for status in corpus.read("status")] == [13] * 3


async def test_limits_refuse_with_their_reason(site, crawl):
    long_url = "/" + "x" * limits.URL_LENGTH
    site.page("/", links=["/bomb", "/nested", "/r0", long_url])
    site.route(
        "/bomb",
        Reply(gzip.compress(b" " * (limits.LISTING_BYTES + 1), 1), headers={"Content-Encoding": "gzip"}),
    )
    site.route("/nested", Reply("<div>" * 200_000 + "deep"))
    for n in range(30):
        site.redirect(f"/r{n}", f"/r{n + 1}")
    status = (await crawl(site)).status()
    assert status.failed == {"too_large": 1, "too_complex": 1, "bad_redirect": 1}
    assert status.skipped == {"url_too_long": 1, "redirect": limits.REDIRECTS}


def test_a_call_that_crashes_or_hangs_its_worker_fails_alone():
    with WorkerPool(size=1, deadline=2) as pool:
        crash, hang, fine = pool.submit(os._exit, 1), pool.submit(time.sleep, 600), pool.submit(abs, -3)
        with pytest.raises(WorkerLost, match="crashed"):
            crash.result()
        with pytest.raises(WorkerLost, match="too slow"):
            hang.result()
        assert fine.result() == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_worker_cannot_pass_the_memory_cap():
    with WorkerPool() as pool, pytest.raises(MemoryError):
        pool.submit(bytearray, limits.WORKER_BYTES).result()


def test_no_worker_outlives_its_parent():
    psutil = pytest.importorskip("psutil")
    script = (
        "import os, time; from crawler.engine.workers.pool import WorkerPool; pool = WorkerPool(size=1);"
        "print(pool.submit(os.getpid).result(), flush=True); pool.submit(time.sleep, 600).result()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        time.sleep(0.2)
        parent.kill()
    deadline = time.monotonic() + 20
    while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.1)


def limited(name, value):
    resource = pytest.importorskip("resource")
    return lambda: resource.setrlimit(getattr(resource, name), (value, value))


def test_a_full_disk_stops_the_run_with_one_line_and_a_sound_database(site, cli, db):
    paths = site.pages(60)
    for path in paths - {"/"}:
        site.page(path, f"<p>{prose(path, 4000)}</p>")
    run = cli("crawl", site.url(), "--rate", 500, "-q", preexec_fn=limited("RLIMIT_FSIZE", 1_500_000))
    assert run.returncode == 1
    assert run.stderr.splitlines()[-1].startswith("Error: cannot write to crawl.db")
    assert Crawled(db).sql("PRAGMA integrity_check") == [("ok",)]
    assert cli("crawl").returncode == 0
    assert Crawled(db).paths() == paths


def test_many_hosts_work_under_a_low_open_file_limit(new_site, cli, db):
    sites = [new_site() for _ in range(150)]
    for site in sites:
        site.page("/")
    run = cli("crawl", *(site.url() for site in sites), "--rate", 5, preexec_fn=limited("RLIMIT_NOFILE", 128))
    assert run.returncode == 0
    assert len(Crawled(db).pages()) == len(sites)


def test_workers_that_cannot_start_stop_the_run(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", os.devnull)
    with WorkerPool() as pool, pytest.raises(ExecutorLost, match="cannot start a worker"):
        pool.submit(abs, 1).result()
