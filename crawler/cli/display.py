"""What a run shows on standard error: a live view on a terminal, else a plain or JSON line now and then."""

import json
import logging
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

import click

from crawler import clock
from crawler.cli.shared import plain
from crawler.cli.summary import next_step, summary_lines
from crawler.wording import iso, span, tally

if TYPE_CHECKING:
    from crawler.engine.schedule.progress import Progress
    from crawler.engine.schedule.session import Summary

_FIRST_LINE_SECONDS = 5
_LONGEST_GAP_SECONDS = 300


class _View(Protocol):
    def progress(self, progress: "Progress", cut_in: float | None) -> None:
        """`cut_in` is the seconds until --max-time, where that comes before the end."""

    def message(self, level: str, text: str) -> None: ...
    def summary(self, summary: "Summary") -> None: ...
    def clear(self) -> None: ...


class Display(logging.Handler):
    """Shows a run's log, progress and summary while it is entered."""

    def __init__(self, db: Path, log_format: str, quiet: bool, max_time: float | None) -> None:
        super().__init__(logging.WARNING if quiet else logging.INFO)
        self._view = _view(db, log_format, quiet)
        self._quiet = quiet
        self._deadline = time.monotonic() + max_time if max_time else math.inf
        self._logger = logging.getLogger("crawler")
        self._earlier_level = self._logger.level

    def __enter__(self) -> Self:
        self._logger.setLevel(self.level)
        self._logger.addHandler(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self._logger.removeHandler(self)
        self._logger.setLevel(self._earlier_level)
        self._view.clear()

    def emit(self, record: logging.LogRecord) -> None:
        self._view.message(record.levelname.lower(), plain(self.format(record)))

    def progress(self, progress: "Progress") -> None:
        if self._quiet:
            return
        allowed = max(self._deadline - time.monotonic(), 0)
        self._view.progress(progress, allowed if allowed < (progress.seconds_left or 0) else None)

    def summary(self, summary: "Summary") -> None:
        self._view.clear()
        self._view.summary(summary)


def _view(db: Path, log_format: str, quiet: bool) -> _View:
    if log_format == "json":
        return _JsonLines(db)
    if log_format == "auto" and not quiet and _on_terminal():
        from crawler.cli.live import LiveView

        return LiveView(db)
    return _PlainLines(db, quiet)


def _on_terminal() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


class _Cadence:
    """Often at first, to show that all is well, and then so seldom that a night's log stays short."""

    def __init__(self) -> None:
        self._next: float = _FIRST_LINE_SECONDS

    def is_due(self, elapsed: float) -> bool:
        if elapsed < self._next:
            return False
        self._next = elapsed + min(elapsed, _LONGEST_GAP_SECONDS)
        return True


class _PlainLines:
    def __init__(self, db: Path, quiet: bool) -> None:
        self._db, self._quiet, self._cadence = db, quiet, _Cadence()

    def progress(self, progress: "Progress", cut_in: float | None) -> None:
        if not self._cadence.is_due(progress.elapsed):
            return
        parts = [
            f"[{span(progress.elapsed)}] {progress.stored:,} stored, {progress.waiting:,} waiting,"
            f" {progress.pages_per_second:,.1f} pages/s"
        ]
        if embedding := progress.embedding:
            parts.append(f"{embedding.embedded:,} chunks embedded, {embedding.waiting:,} to do")
        if progress.seconds_left is not None:
            parts.append(f"{span(progress.seconds_left)} left for the URLs known")
        parts += [f"--max-time stops it in {span(cut_in)}"] if cut_in is not None else []
        parts += [f"slowest: {host.host} ({host.why})" for host in progress.slowest[:1]]
        parts += [f"errors: {tally(progress.errors, 4)}"] if progress.errors else []
        say(plain("; ".join(parts)))

    def message(self, level: str, text: str) -> None:
        say(text if level == "info" else f"{level.capitalize()}: {text}")

    def summary(self, summary: "Summary") -> None:
        for line in summary_lines(summary, self._db, self._quiet):
            say(line)

    def clear(self) -> None:
        self._cadence = _Cadence()


class _JsonLines:
    def __init__(self, db: Path) -> None:
        self._db, self._cadence = db, _Cadence()

    def progress(self, progress: "Progress", cut_in: float | None) -> None:
        if self._cadence.is_due(progress.elapsed):
            self._write("progress", {**asdict(progress), "seconds_to_max_time": cut_in})

    def message(self, level: str, text: str) -> None:
        self._write("log", {"level": level, "message": text})

    def summary(self, summary: "Summary") -> None:
        from crawler.diagnosis.findings import problems
        from crawler.diagnosis.report import described

        sources = [described(source) for source in summary.sources]
        attention = [asdict(finding) for finding in problems(summary.sources, self._db)]
        fields = {**vars(summary), "pages": summary.pages, "sources": sources, "attention": attention}
        fields["embedding"] = asdict(summary.embedding) if summary.embedding else None
        self._write("summary", {**fields, "next": next_step(summary, self._db)[1]})

    def clear(self) -> None:
        self._cadence = _Cadence()

    def _write(self, event: str, fields: dict[str, Any]) -> None:
        say(json.dumps({"time": iso(clock.now()), "event": event, **fields}))


def say(line: str) -> None:
    click.echo(line, err=True)


@contextmanager
def counting(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `advance(done, total)`: a bar on a terminal, else a line now and then."""
    if _on_terminal():
        from crawler.cli.live import bar

        with bar(label) as advance_bar:
            yield advance_bar
        return
    started, cadence = time.monotonic(), _Cadence()

    def advance(done: int, total: int) -> None:
        if cadence.is_due(elapsed := time.monotonic() - started):
            say(f"[{span(elapsed)}] {label}: {done:,} of {total:,}")

    yield advance
