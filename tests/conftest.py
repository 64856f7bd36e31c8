import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

import crawler
from crawler.cli import main
from crawler.engine.workers.pool import WorkerPool
from tests.support.calendar import Calendar
from tests.support.crawled import Crawled
from tests.support.site import Site

FAST = 500


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs every program that the tests need, so there a skip is a fault."""
    report = yield
    if (
        report.skipped
        and os.environ.get("CRAWLER_TESTS_SKIP_NOTHING")
        and "shared" not in str(report.longrepr)
    ):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def _no_proxies_from_outside(monkeypatch):
    monkeypatch.delenv("CRAWLER_PROXY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.0/8,localhost," + ",".join(f"127.0.0.{n}" for n in range(1, 10)))


@pytest.fixture
def new_site():
    """Each further site is another host."""
    sites = []

    def start(address=None, **keywords):
        try:
            sites.append(Site(address or f"127.0.0.{len(sites) + 1}", **keywords))
        except OSError:
            pytest.skip("this system has only one loopback address")
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def db(tmp_path):
    return tmp_path / "crawl.db"


@pytest.fixture
def calendar(monkeypatch):
    """Lets days pass, or the clock go back, for crawls in this process."""
    monkeypatch.setattr("crawler.clock.now", (days := Calendar()).now)
    return days


@pytest.fixture(scope="session")
def workers():
    """Starting a worker costs more than most tests, so crawls through the API share one pool."""
    with WorkerPool(size=2) as pool:
        yield pool


@pytest.fixture
def crawl(db, workers):
    """Crawl sites, URLs or seed files through the API, at a high rate."""

    async def run(*seeds, db=db, rate=FAST, cluster=workers, **settings):
        seeds = [seed.url() if isinstance(seed, Site) else seed for seed in seeds]
        return Crawled(db, await crawler.crawl(seeds, db=db, rate=rate, cluster=cluster, **settings))

    return run


@pytest.fixture
def refresh(db, workers):
    async def run(all=True, **settings):
        return Crawled(db, await crawler.refresh(db, all=all, cluster=workers, **settings))

    return run


@pytest.fixture
def launch(tmp_path):
    """Start the command in the folder of the `db` fixture."""
    processes = []

    def start(*arguments, **keywords):
        command = [sys.executable, "-m", "crawler", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        processes.append(subprocess.Popen(command, cwd=tmp_path, **{**pipes, **keywords}))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def command():
    """Run the command in this process, which is much quicker than `cli`."""
    return lambda *arguments: CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def cli(launch):
    """Run the command to its end."""

    def run(*arguments, **keywords):
        process = launch(*arguments, **keywords)
        stdout, stderr = process.communicate(timeout=240)
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    return run
