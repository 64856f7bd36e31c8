"""The live view on a terminal. Its height is bounded, however many hosts there are."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich import progress as bars
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from crawler import clock
from crawler.cli.shared import plain
from crawler.cli.summary import summary_lines
from crawler.wording import count, span, tally

if TYPE_CHECKING:
    from crawler.engine.embed.forecast import EmbeddingProgress
    from crawler.engine.schedule.progress import Progress
    from crawler.engine.schedule.session import Summary

_WIDEST = 100
_KEEPING_UP_SECONDS = 2


class LiveView:
    """A run's progress, redrawn in place in a terminal."""

    def __init__(self, db: Path) -> None:
        self._db = db
        self._console = Console(stderr=True, highlight=False)
        self._live: Live | None = None

    def progress(self, progress: "Progress", cut_in: float | None) -> None:
        if self._live is None:
            self._live = Live(
                console=self._console, auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
            # A second Ctrl-C ends the process at once, and would leave a hidden cursor hidden.
            self._console.show_cursor()
        self._live.update(frame(progress, cut_in, min(self._console.width, _WIDEST)), refresh=True)

    def message(self, level: str, text: str) -> None:
        self._console.print(Text(text, "dim" if level == "info" else "yellow"), soft_wrap=True)

    def summary(self, summary: "Summary") -> None:
        click.echo("\n".join(["", *summary_lines(summary, self._db)]), err=True)

    def clear(self) -> None:
        if self._live is not None:
            self._live.stop()
            self._live = None


def frame(progress: "Progress", cut_in: float | None, width: int) -> RenderableType:
    rows: list[RenderableType] = [Text(), _totals(progress), _bar(progress, width)]
    if progress.embedding:
        rows.append(_embedding(progress.embedding, is_alone=not progress.hosts_working))
    rows.append(_forecast(progress, cut_in))
    if progress.slowest:
        rows += [Text(), _hosts(progress, width)]
    if progress.errors:
        rows += [Text(), _line(("Errors  ", "bold red"), tally(progress.errors, 4))]
    return Group(*rows)


def _line(*parts: str | tuple[str, str]) -> Text:
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


def _totals(progress: "Progress") -> Text:
    speed = progress.pages_per_second
    return _line(
        *((f"{progress.stored:,}", "bold green"), " stored   "),
        *((f"{progress.waiting:,}", "bold"), " waiting   "),
        *((f"{speed:,.1f}" if speed < 100 else f"{speed:,.0f}", "bold"), " pages/s   "),
        (count(progress.hosts_working, "host"), "dim"),
        (f", {progress.hosts_set_aside:,} set aside" if progress.hosts_set_aside else "", "yellow"),
    )


def _embedding(embedding: "EmbeddingProgress", is_alone: bool) -> Text:
    after = embedding.seconds_after_crawl
    outlook = "keeping up" if (after or 0) < _KEEPING_UP_SECONDS else f"adds {span(after or 0)}"
    return _line(
        *((f"{embedding.embedded:,}", "bold green"), " chunks embedded   "),
        *((f"{embedding.waiting:,}", "bold"), " to do   "),
        ("the model is failing", "yellow") if after is None else ("" if is_alone else outlook, "dim"),
    )


def _bar(progress: "Progress", width: int) -> Table:
    grid = Table.grid()
    done, waiting = progress.visited, progress.waiting
    if progress.embedding and not progress.hosts_working:  # only the embedding is left
        done, waiting = progress.embedding.embedded, progress.embedding.waiting
    grid.add_row(ProgressBar(max(done + waiting, 1), done, width - 1, complete_style="green"))
    return grid


def _forecast(progress: "Progress", cut_in: float | None) -> Text:
    elapsed, left = f"{span(progress.elapsed)} so far", progress.seconds_left
    if left is None:
        return _line(elapsed)
    opening = (f"{elapsed}, ", (f"{span(left)} left", "bold"))
    if cut_in is not None:
        return _line(*opening, (f", but --max-time stops it at {_clock(cut_in)}", "yellow"))
    return _line(
        *opening,
        f": ends at {_clock(left)}",
        (" unless more URLs turn up" if progress.hosts_working else "", "dim"),
    )


def _clock(ahead: float) -> str:
    return time.strftime("%H:%M" if ahead < 20 * 3600 else "%d %b %H:%M", time.localtime(clock.now() + ahead))


def _hosts(progress: "Progress", width: int) -> Table:
    table = Table(
        Column("Slowest hosts", ratio=1, no_wrap=True),
        Column("Waiting", justify="right", min_width=7, no_wrap=True),
        Column("Left", justify="right", width=7, no_wrap=True),
        Column("Pace", ratio=1, no_wrap=True),
        box=None,
        pad_edge=False,
        header_style="dim",
        width=width - 1,
    )
    for host in progress.slowest:
        left = "-" if host.seconds_left is None else span(host.seconds_left)
        why = Text(plain(host.why), "" if host.why.endswith("/s") else "yellow")
        table.add_row(Text(plain(host.host)), f"{host.waiting:,}", left, why)
    return table


@contextmanager
def bar(label: str) -> Iterator[Callable[[int, int], None]]:
    columns = (label, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn())
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as shown:
        task = shown.add_task(label, total=None)
        yield lambda done, total: shown.update(task, completed=done, total=total)
