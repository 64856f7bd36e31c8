"""The local executor. A call that kills its worker or passes the deadline fails alone.

The standard process pool cannot do this: one dead worker breaks it, and without fork it runs the
caller's script again in each worker.
"""

import json
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Any, NamedTuple, ParamSpec, TypeVar

from crawler import limits, machine
from crawler.engine.workers.calls import Call, CallQueue
from crawler.errors import CrawlerError

P = ParamSpec("P")
T = TypeVar("T")
Answer = tuple[bool, Any]  # whether a call succeeded, and its result or its error

_BOOT = """
import json, sys
sys.path[:] = sys.argv[2:]
from crawler.engine.workers.process import serve
serve(*json.loads(sys.argv[1]))
"""
_ENVIRONMENT = {
    # Threads of numerical libraries would spin, and their stacks count against the memory cap.
    "OPENBLAS_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    # Lookups in the token table land all over 70 MB, so large pages help where glibc can give them.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
# Three workers keep the coordinator, the fourth core, fully busy.
_MOST_WORKERS = 3
# A worker costs as much to start as some hundred pages, so a short queue is left to those that run.
_QUEUE_FOR_ANOTHER = 3


class WorkerLost(Exception):
    """The call crashed its worker or took too long."""


class ExecutorLost(CrawlerError):
    """No call can run. That is no page's fault, so the run stops."""


class _Terms(NamedTuple):
    """What each worker of a pool is held to. They are the arguments of `process.serve`."""

    deadline: float  # seconds for one call
    memory: int | None  # bytes
    background: bool  # it gets only the CPU that others leave


class _Worker:
    def __init__(self, terms: _Terms) -> None:
        self._terms, self._deadline = terms, terms.deadline
        self._process: subprocess.Popen[bytes] | None = None
        self.busy_since: float | None = None

    def call(self, messages: list[bytes]) -> Iterator[Answer]:
        """Give the answers in turn. Each call has the whole deadline."""
        self.busy_since = time.monotonic()
        try:
            process = self._process or self._start()
            assert process.stdin and process.stdout
            process.stdin.write(pickle.dumps(messages))
            process.stdin.flush()
            for _ in messages:
                yield pickle.load(process.stdout)
                self.busy_since = time.monotonic()
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.close()
            raise WorkerLost("it was too slow" if self.is_overdue() else "its worker crashed") from error

    def _start(self) -> "subprocess.Popen[bytes]":
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, json.dumps(self._terms), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT,
        )
        assert process.stdout
        if not process.stdout.read(1):
            self.close()
            raise ExecutorLost(f"{sys.executable} cannot start a worker process; is memory short?")
        return process

    def busy_for(self) -> float:
        since = self.busy_since
        return 0.0 if since is None else time.monotonic() - since

    def is_overdue(self) -> bool:
        return self.busy_for() > self._deadline

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


class WorkerPool(Executor):
    """Worker processes that are started as work arrives, each with a deadline and a memory cap."""

    def __init__(
        self,
        size: int | None = None,
        deadline: float = limits.PARSE_SECONDS,
        memory: int | None = limits.WORKER_BYTES,
        background: bool = False,
    ) -> None:
        self._size = size or min(machine.cores(), _MOST_WORKERS)
        self._terms = _Terms(deadline, memory, background)
        self._calls = CallQueue(self._size)
        self._workers: list[tuple[_Worker, threading.Thread]] = []
        self._hiring = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> "Future[T]":
        return self._queue(pickle.dumps((fn, args, kwargs)), for_first=False)

    def submit_to_first(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> "Future[T]":
        """Submit a call to the first worker, so that only that one loads and caches what the call needs."""
        return self._queue(pickle.dumps((fn, args, kwargs)), for_first=True)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the workers at once. Callers have collected the results that they want."""
        with self._hiring:
            self._closed.set()
        self._calls.close()
        for worker, _ in self._workers:
            worker.kill()
        for _, thread in self._workers if wait else ():
            thread.join()

    def _queue(self, message: bytes, for_first: bool) -> "Future[Any]":
        future: Future[Any] = Future()
        self._calls.put(Call(future, message), for_first)
        if not self._workers or len(self._calls) >= _QUEUE_FOR_ANOTHER:
            self._hire()
        return future

    def _hire(self) -> None:
        with self._hiring:
            if len(self._workers) < self._size and not self._closed.is_set():
                worker, is_first = _Worker(self._terms), not self._workers
                thread = threading.Thread(target=self._feed, args=(worker, is_first), daemon=True)
                self._workers.append((worker, thread))
                thread.start()

    def _watch(self) -> None:
        while not self._closed.wait(0.5):
            workers = [worker for worker, _ in self._workers]
            for worker in filter(_Worker.is_overdue, workers):
                worker.kill()
            if self._calls and all(worker.busy_for() > 2 for worker in workers):
                self._hire()

    def _feed(self, worker: _Worker, is_first: bool) -> None:
        while calls := self._calls.take(is_first):
            if self._closed.is_set():
                for call in calls:
                    call.future.cancel()
            calls = [call for call in calls if call.future.set_running_or_notify_cancel()]
            answers = self._attempt(worker, [call.message for call in calls])
            worker.busy_since = None
            for call, (succeeded, value) in zip(calls, answers, strict=True):
                call.future.set_result(value) if succeeded else call.future.set_exception(value)
        worker.close()

    def _attempt(self, worker: _Worker, messages: list[bytes], again: bool = True) -> list[Answer]:
        """Get an answer to each message. Those behind a call that loses its worker go to a new one."""
        answers: list[Answer] = []
        while unanswered := messages[len(answers) :]:
            try:
                for answer in worker.call(unanswered):
                    answers.append(answer)
            except (WorkerLost, ExecutorLost) as lost:
                if self._closed.is_set():
                    answers += [(False, lost)] * (len(messages) - len(answers))
                elif again and not worker.is_overdue():
                    # The worker may have died of something else, such as a kill from outside.
                    answers += self._attempt(worker, [messages[len(answers)]], again=False)
                else:
                    answers.append((False, lost))
        return answers
