"""The local pool with many calls waiting, which it sends to its workers in batches."""

import os
import time

import pytest

from crawler.engine.workers.pool import WorkerLost, WorkerPool


def test_calls_that_crash_or_hang_a_worker_cost_the_rest_of_their_batch_nothing():
    with WorkerPool(size=1, deadline=1) as pool:
        pool.submit(time.sleep, 0.2)  # meanwhile the rest queue up
        fine = [pool.submit(abs, -n) for n in range(2)]
        crash, hang = pool.submit(os._exit, 1), pool.submit(time.sleep, 600)
        fine += [pool.submit(abs, -n) for n in range(2, 30)]
        assert [future.result() for future in fine] == list(range(30))
        with pytest.raises(WorkerLost, match="crashed"):
            crash.result()
        with pytest.raises(WorkerLost, match="too slow"):
            hang.result()


def test_each_call_of_a_batch_has_the_whole_deadline():
    with WorkerPool(size=1, deadline=1) as pool:
        pool.submit(time.sleep, 0.2)
        slow = [pool.submit(time.sleep, 0.5) for _ in range(4)]
        for _ in range(20):
            pool.submit(abs, 1)
        assert [future.result() for future in slow] == [None] * 4


def test_calls_for_the_first_worker_wait_for_it_while_another_is_idle():
    with WorkerPool(size=2) as pool:
        first = pool.submit(os.getpid).result()
        pool.submit_to_first(time.sleep, 0.5)
        others = [pool.submit(os.getpid) for _ in range(20)]
        assert pool.submit_to_first(os.getpid).result() == first
        assert {future.result() for future in others} - {first}


def test_shutting_down_settles_every_call():
    with WorkerPool(size=1) as pool:
        pool.submit(abs, 1).result()
        futures = [pool.submit(time.sleep, 600) for _ in range(20)]
        time.sleep(0.1)
    assert all(future.done() for future in futures)
