import shlex
from collections import Counter
from pathlib import Path

import click
import pytest

from crawler.cli.summary import next_step, summary_lines
from crawler.engine.schedule.session import Summary
from crawler.notes import Note, NoteKind
from crawler.store.status import SourceStatus
from crawler.wording import some, span


def source(name, pages=10, **fields):
    return SourceStatus(name, f"https://{name}/", fields.pop("paused", False), 86_400, pages=pages, **fields)


def summary(*sources, ending="finished"):
    return Summary(ending, 83, 40, 30, 0, 0, sources)


def lines(*sources, quiet=False):
    return [*map(click.unstyle, summary_lines(summary(*sources), Path("crawl.db"), quiet))]


def test_a_good_run_closes_in_three_lines():
    assert lines(source("a.example")) == [
        "Finished in 1m 23s: 10 pages from 1 source in crawl.db.",
        "  40 requests: 30 added.",
        "Next: crawler search 'your question'",
    ]
    assert lines(source("a.example"), source("b.example", 0, paused=True), quiet=True) == []


def test_the_failures_that_are_counted_are_the_runs_own():
    refreshed = source("a.example", failed=Counter(forbidden=1), last_run={"failed": 26})
    assert "  40 requests: 30 added, 26 failed." in lines(refreshed)


def test_what_needs_attention_leads_and_a_source_with_nothing_comes_first():
    shown = lines(source("a.example", failed=Counter(timeout=2)), source("b.example", 0, seed_reason="login"))
    assert shown[:2] == ["Needs attention", "  b.example"]
    assert "asks for a login" in shown[2]
    assert shown[-1] == "To see why: crawler why https://b.example/"


def test_500_sources_with_the_same_troubles_are_summed():
    many = [source(f"s{n}", failed=Counter(timeout=n), skipped=Counter(robots=3)) for n in range(1, 501)]
    shown = lines(*many)
    assert len(shown) < 13
    assert shown[1] == "  s500, s499, s498, s497, s496 and 495 more"
    assert shown[2].startswith("    125,250 URLs failed (timeout)")
    assert any(line.startswith("    1,500 URLs skipped (robots)") for line in shown)


def test_every_source_that_was_cut_short_is_named():
    shown = "\n".join(
        lines(*(source(f"s{n}.example", run_notes=[Note(NoteKind.CUT_SHORT, n % 12)]) for n in range(100)))
    )
    assert all(f"s{n}.example" in shown for n in range(100))


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (summary(source("a"), ending="interrupted"), ["crawl"]),
        (summary(source("a"), ending="time_limit"), ["crawl"]),
        (summary(source("a", failed=Counter(timeout=1))), ["status"]),
        (summary(source("a/?b=$(c)&d='e'", 0)), ["why", "https://a/?b=$(c)&d='e'/"]),
    ],
)
def test_the_next_command_can_be_pasted(run, words):
    assert shlex.split(next_step(run, Path("my docs.db"))[1]) == ["crawler", *words, "--db", "my docs.db"]


def test_spans_and_lists_read_well():
    assert [*map(span, (-1, 59.6, 3661, 90_000))] == ["0s", "1m", "1h 1m", "1d 1h"]
    assert [some("abcd", most) for most in (2, 3, None)] == ["a, b and 2 more", "a, b, c, d", "a, b, c, d"]
