"""embed --cluster, on a real Dask scheduler and worker processes."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

from crawler.cli import main
from tests.support.search import names


@pytest.fixture
def scheduler():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


@pytest.fixture
def workers(scheduler, tmp_path):
    """Two processes, by the key that each sends to an endpoint."""
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
    command += ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
    with ExitStack() as stack:
        started = {}
        for key in ("first", "second"):
            env = {**os.environ, "CRAWLER_EMBED_KEY": key, "DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
            started[f"Bearer {key}"] = process = stack.enter_context(subprocess.Popen(command, env=env))
            stack.callback(process.kill)
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield started


def test_losing_a_worker_loses_no_passage(path, corpus, endpoint, scheduler, workers):
    def embed(*options):
        words = ["embed", "--db", str(path), "--cluster", scheduler.scheduler_address, *options]
        return CliRunner().invoke(main, words, catch_exceptions=False).stderr

    def kill_the_first_to_ask(inputs):
        if len(workers) == 2 and (asking := workers.keys() & endpoint.keys):
            workers.pop(asking.pop()).kill()

    endpoint.refuses = kill_the_first_to_ask
    assert "Embedded 3 passages" in embed("--model", "words", "--endpoint", endpoint.url, "--batch-size=1")
    assert len(workers) == 1 and len(set(endpoint.keys) - {None}) == 2

    assert "Embedded 3 passages" in embed("--model", "Xenova/all-MiniLM-L6-v2", "--replace")
    assert names(corpus.search("making loaves"))[0] == "bread"
