"""Run a command and measure its whole process tree, start-up included."""

import argparse
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread

import psutil

MB = 1_000_000
UNPACED = 1_000  # a rate at which the CPU and not the pace decides


@dataclass
class Usage:
    started: float = field(default_factory=time.monotonic)
    seconds: float = 0
    cpu: float = 0
    own_cpu: float = 0  # without its children
    memory: list[tuple[float, float]] = field(default_factory=list)  # (second, resident MB of all processes)
    killed: bool = False

    @property
    def peak_mb(self) -> float:
        return max((size for _, size in self.memory), default=0)


def parser(doc: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=doc, formatter_class=argparse.ArgumentDefaultsHelpFormatter)


def add_beside(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--beside", type=Path, help="also run the crawler of this other checkout")


def checkouts(args: argparse.Namespace) -> dict[str, Path | None]:
    """The crawlers to run, by name: this one, and any that --beside names."""
    return {"crawler": None, "beside": args.beside} if args.beside else {"crawler": None}


@contextmanager
def scratch() -> Iterator[Path]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers and files go then too
    with tempfile.TemporaryDirectory(prefix="crawler-benchmark-") as folder:
        yield Path(folder).resolve()


def crawler(*arguments: object, kill_after: float | None = None, checkout: Path | None = None) -> Usage:
    """Run this project's command, or with `checkout` that of another copy of it."""
    if checkout is None:
        return run([sys.executable, "-m", "crawler", *arguments], kill_after=kill_after)
    command = [sys.executable, "-P", "-m", "crawler", *arguments]
    return run(command, kill_after=kill_after, env={"PYTHONPATH": str(checkout.resolve())})


def run(command: Sequence[object], *, kill_after: float | None = None, env: Mapping[str, str] = {}) -> Usage:
    """Its output is dropped. If it fails, the benchmark ends with its messages."""
    words = list(map(str, command))
    with tempfile.TemporaryFile() as messages:
        cpu_before, usage = _waited_cpu(), Usage()
        process = subprocess.Popen(
            words, stdout=subprocess.DEVNULL, stderr=messages, env={**os.environ, **env}
        )
        sampled_cpu = _watch(process, usage, kill_after)
        # The kernel's figure is exact, but leaves out a worker that its parent did not wait for.
        usage.cpu = max(_waited_cpu() - cpu_before, sampled_cpu)
        if process.returncode and not usage.killed:
            messages.seek(0)
            tail = messages.read()[-3_000:].decode(errors="replace")
            sys.exit(f"{' '.join(words)} ended with status {process.returncode}:\n{tail}")
    return usage


def _waited_cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime


def _watch(process: subprocess.Popen[bytes], usage: Usage, kill_after: float | None) -> float:
    """Wait for a process, and return the CPU time that sampling saw in its tree."""
    ended, cpu = Event(), {}
    root = psutil.Process(process.pid)

    def sample_until_it_ends() -> None:
        while not ended.wait(0.02 if len(usage.memory) < 25 else 0.2):
            elapsed = time.monotonic() - usage.started
            usage.memory.append((elapsed, _sample(root, cpu)))
            if kill_after is not None and elapsed > kill_after:
                usage.killed = True
                process.kill()

    sampler = Thread(target=sample_until_it_ends)
    sampler.start()
    try:
        process.wait()
        usage.seconds = time.monotonic() - usage.started
    finally:
        process.kill()
        ended.set()
        sampler.join()
    usage.own_cpu = cpu.get(process.pid, 0)
    return sum(cpu.values())


def _sample(root: psutil.Process, cpu: dict[int, float]) -> float:
    """Note each process's CPU time, and return their memory. Shared pages count for each."""
    resident = 0
    with suppress(psutil.NoSuchProcess):
        for process in (root, *root.children(recursive=True)):
            times = process.cpu_times()
            cpu[process.pid] = times.user + times.system
            resident += process.memory_info().rss
    return resident / MB


def count(database: Path, rows: str = "pages") -> int:
    with closing(sqlite3.connect(database)) as db:
        return db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def table(rows: Sequence[Mapping[str, object]]) -> None:
    """Print rows as a Markdown table."""
    lines = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |")
    print(flush=True)


def figures(values: Mapping[str, object]) -> None:
    table([{"figure": name.replace("_", " "), "value": value} for name, value in values.items()])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if type(value) is int else str(value)
