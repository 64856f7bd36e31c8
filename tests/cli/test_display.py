import io
import json
import logging
import os
import signal
import sys
from contextlib import ExitStack, suppress
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

from crawler.cli.display import Display
from crawler.cli.live import frame
from crawler.engine.schedule.progress import HostProgress, Progress
from crawler.reasons import Reason

CALM = Progress(
    *(60, 120, 125, 3600, 130, 2.0, 3600, 2, 0),
    slowest=(HostProgress("docs.example", 3600, 3600, "1/s"),),
    errors={"timeout": 2},
)
LONG_HOST = HostProgress(f"{'漢字' * 60}[bold]\x1b[2J", 1_250_000, 9e6, "set aside: robots_unreadable")
BUSY = Progress(
    *(86_399, 1_234_567, 1_300_000, 12_500_000, 1_400_000, 1234.5, 9e6, 490, 10),
    slowest=(LONG_HOST,) * 8,
    errors=dict.fromkeys(Reason, 123_456),
)


def drawn(progress, width=80, cut_in=None):
    console = Console(file=io.StringIO(), width=width)
    console.print(frame(progress, cut_in, width))
    return console.file.getvalue()


def test_the_live_view_tells_the_state_the_end_and_what_holds_it_up():
    words = " ".join(drawn(CALM).split())
    for expected in ("120 stored 3,600 waiting 2.0 pages/s", "1h left: ends at", "docs.example 3,600 1h 1/s"):
        assert expected in words
    assert words.endswith("Errors 2 timeout")
    assert "1h left, but --max-time stops it at" in drawn(CALM, cut_in=600)


@pytest.mark.parametrize("width", [40, 80])
def test_500_hosts_fit_a_small_terminal(width):
    lines = drawn(BUSY, width).splitlines()
    assert len(lines) <= 20
    assert max(map(cell_len, lines)) <= width
    assert "\x1b" not in "".join(lines)


def test_at_80_columns_no_figure_is_cut():
    words = " ".join(drawn(BUSY).split())
    for expected in (
        "490 hosts, 10 set aside",
        "URLs turn up",
        "1,250,000 104d 4h set aside: robots_unreadable",
    ):
        assert expected in words


def test_a_nights_log_is_a_short_list_of_plain_lines(db, capsys):
    with Display(db, "auto", False, None) as display:
        for second in range(0, 8 * 3600, 5):
            display.progress(replace(CALM, elapsed=second))
        logging.getLogger("crawler").warning("from a site: \x1b]0;title\x07")
    first, *others, warning = capsys.readouterr().err.splitlines()
    assert first == (
        "[5s] 120 stored, 3,600 waiting, 2.0 pages/s; 1h left for the URLs known;"
        " slowest: docs.example (1/s); errors: 2 timeout"
    )
    assert 90 < len(others) < 110
    assert warning == "Warning: from a site: ]0;title"


@pytest.mark.parametrize(("max_time", "told"), [(600, True), (7200, False), (None, False)])
def test_a_time_limit_is_told_only_where_it_comes_first(db, capsys, max_time, told):
    with Display(db, "plain", False, max_time) as display:
        display.progress(CALM)
    assert ("--max-time stops it" in capsys.readouterr().err) is told


def test_quiet_keeps_only_warnings(db, capsys):
    with Display(db, "auto", True, None) as display:
        display.progress(CALM)
        logging.getLogger("crawler").info("a tip")
        logging.getLogger("crawler").warning("a fault")
    assert capsys.readouterr().err == "Warning: a fault\n"


def test_json_progress_holds_the_same_figures(db, capsys):
    with Display(db, "json", False, None) as display:
        display.progress(CALM)
    event = json.loads(capsys.readouterr().err)
    assert (event["event"], event["stored"], event["slowest"][0]["host"]) == ("progress", 120, "docs.example")


def test_every_line_of_a_json_log_is_an_event_and_the_last_is_the_summary(site, cli):
    site.pages(2)
    result = cli("crawl", site.url(), "--rate", 500, "--log-format", "json")
    *_, summary = map(json.loads, result.stderr.splitlines())
    assert (summary["event"], summary["pages"], summary["ending"]) == ("summary", 3, "finished")
    assert summary["next"].startswith("crawler search")
    assert result.stdout == ""


def reader_gone(stack):
    reading, writing = os.pipe()
    os.close(reading)
    return {"stderr": stack.enter_context(open(writing, "wb"))}


def never_read(stack):
    reading, writing = os.pipe()
    stack.callback(os.close, reading)
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while os.write(writing, b"x" * 4096):
            pass
    os.set_blocking(writing, True)
    return {"stderr": stack.enter_context(open(writing, "wb"))}


def disk_full(stack):
    return {"stderr": stack.enter_context(open("/dev/full", "wb"))}


def closed(stack):
    return {"preexec_fn": lambda: os.close(2)}


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's devices")
@pytest.mark.parametrize("broken", [reader_gone, never_read, disk_full, closed])
def test_a_crawl_outlives_its_standard_error(site, launch, command, db, broken):
    site.pages(2)
    with ExitStack() as stack:
        assert launch("crawl", site.url(), "--rate", 500, **broken(stack)).wait(timeout=120) == 0
    assert "3 pages from 1 source" in command("status", "--db", db).stdout


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="this system has no pseudo-terminals")
def test_a_crawl_outlives_its_terminal(site, launch, command, db):
    site.pages(5)
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    process = launch("crawl", site.url(), "--rate", 5, stderr=terminal, env=environment, process_group=0)
    os.close(terminal)
    shown = b""
    while b"Slowest hosts" not in shown:
        shown += os.read(screen, 65536)
    os.close(screen)
    os.killpg(process.pid, signal.SIGHUP)  # as a shell does for its jobs
    assert process.wait(timeout=120) == 0
    assert "6 pages from 1 source" in command("status", "--db", db).stdout


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="this system has no pseudo-terminals")
def test_a_terminal_gets_the_live_view_and_then_the_summary(site, launch):
    site.pages(3)
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "80", "PYTHONUTF8": "1"}
    launch("crawl", site.url(), "--rate", 4, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    while b"crawler search" not in shown:
        shown += os.read(screen, 65536)
    os.close(screen)
    assert shown.index(b"Slowest hosts") < shown.index(b"4 pages from 1 source")
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")  # the cursor is shown again
