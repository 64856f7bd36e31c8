"""embed --cluster, on a real Dask scheduler and worker processes."""

import os
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from distributed import Client

from crawler.cli import main
from tests.support.search import names


@pytest.fixture
def cluster(path, tmp_path):
    """A scheduler and two workers, which are known by the key that each sends to an endpoint."""
    meeting = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(role, *options, key=""):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", f"--scheduler-file={meeting}"]
            command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0", *options]
            env = {**os.environ, "CRAWLER_EMBED_KEY": key, "DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
            process = stack.enter_context(subprocess.Popen(command, env=env))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port=0")
        workers = {f"Bearer {key}": start("worker", "--no-nanny", "--nthreads=1", key=key) for key in "ab"}
        with Client(scheduler_file=str(meeting), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            words = ["embed", "--db", str(path), "--cluster", client.scheduler.address]
        yield SimpleNamespace(
            scheduler=scheduler,
            workers=workers,
            embed=lambda *more: CliRunner().invoke(main, [*words, *more], catch_exceptions=False).stderr,
        )


def test_losing_a_worker_loses_no_passage(corpus, endpoint, cluster):
    def kill_the_first_to_ask(inputs):
        if len(cluster.workers) == 2 and (asking := cluster.workers.keys() & endpoint.keys):
            cluster.workers.pop(asking.pop()).kill()

    endpoint.refuses = kill_the_first_to_ask
    assert "Embedded 3 chunks" in cluster.embed("--model", "words", "--endpoint", endpoint.url)
    assert not set(endpoint.keys).isdisjoint(cluster.workers) and len(cluster.workers) == 1

    assert "Embedded 3 chunks" in cluster.embed("--model", "Xenova/all-MiniLM-L6-v2", "--replace")
    assert names(corpus.search("making loaves"))[0] == "bread"


def test_losing_the_scheduler_is_an_error_and_the_next_run_goes_on(corpus, endpoint, cluster):
    def kill_the_scheduler(inputs):
        if endpoint.keys[-1] in cluster.workers:
            cluster.scheduler.kill()

    endpoint.refuses = kill_the_scheduler
    assert "scheduler was lost" in cluster.embed("--model", "words", "--endpoint", endpoint.url)
    assert corpus.embed().embedded == 3
