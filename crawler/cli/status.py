"""status and why."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crawler.cli.shared import db_option, plain
from crawler.cli.summary import command_line, wrapped
from crawler.wording import count, some, span, tally

if TYPE_CHECKING:
    from crawler.store.status import SourceStatus

_MOST_NAMES = 5
_LABEL_MARGIN = 12
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for a program.")


@click.command()
@click.option("--source", "names", metavar="NAME", multiple=True, help="Only this source. Repeatable.")
@_json_option
@db_option
def status(names: tuple[str, ...], as_json: bool, db: Path) -> None:
    """Show what each source has, and what it lacks and why.

    It works while a crawl is running.
    """
    from crawler.corpus import Corpus
    from crawler.diagnosis.source import problems, status_report, totals_of

    with Corpus(db) as corpus:
        statuses = corpus.status(*names)
    if as_json:
        click.echo(json.dumps(status_report(statuses, corpus.cursor), indent=2))
        return
    totals = totals_of(statuses)
    lines = [line for one in statuses for line in _source_lines(one)]
    figures = ", ".join(f"{totals[name]:,} {name}" for name in ("waiting", "skipped", "failed"))
    whole = f"{count(totals['pages'], 'page')} from {count(len(statuses), 'source')}; {figures}."
    troubled = [*dict.fromkeys(name for problem in problems(statuses) for name in problem.sources)]
    closing = [f"Needs attention: {plain(some(troubled, _MOST_NAMES))}"] if troubled else []
    click.echo("\n".join([*lines, whole, *closing]))


def _source_lines(source: "SourceStatus") -> Iterator[str]:
    from crawler.diagnosis.source import described

    marks = [*source.countries, *(["paused"] if source.paused else [])]
    yield click.style(plain(source.name), bold=True) + (f" ({', '.join(marks)})" if marks else "")
    for label, text in _rows(source):
        if text:
            yield _labelled(f"{label:<9}", text)
    for line in described(source)["attention"]:
        yield _labelled(click.style("attention", fg="yellow"), line)
    yield ""


def _labelled(label: str, text: str) -> str:
    return f"  {label} " + "\n".join(wrapped(text, _LABEL_MARGIN, sys.stdout)).lstrip()


def _rows(source: "SourceStatus") -> list[tuple[str, str]]:
    aliases = source.stored - source.pages
    states = f"{source.stored:,} stored, {source.waiting:,} waiting"
    unstored = f"{source.skipped.total():,} skipped, {source.failed.total():,} failed"
    return [
        ("pages", f"{source.pages:,}" + (f", and {aliases:,} more at a second address" if aliases else "")),
        ("found", f"{count(source.found, 'URL')}: {states}, {unstored}"),
        ("listed", f"{source.listed_stored:,} of {source.listed:,} stored" if source.listed else ""),
        ("skipped", tally(source.skipped)),
        ("failed", tally(source.failed)),
        ("stale", tally(source.stale)),
        ("held", count(source.held, "removal") if source.held else ""),
        ("age", _age(source)),
        ("last run", _last_run(source)),
    ]


def _age(source: "SourceStatus") -> str:
    if source.age is None:
        return ""
    expired = f"; {source.expired:,} past it, which crawler refresh visits" if source.expired else ""
    return f"{span(source.age)} at most, against a TTL of {span(source.ttl)}{expired}"


def _last_run(source: "SourceStatus") -> str:
    form = "{command} at {started_at}: {added:,} added, {changed:,} changed, {removed:,} removed"
    return form.format_map(source.last_run) if source.last_run else ""


@click.command()
@click.argument("url")
@_json_option
@db_option
def why(url: str, as_json: bool, db: Path) -> None:
    """Tell what became of one URL, and where it was found."""
    from crawler.corpus import Corpus

    with Corpus(db) as corpus:
        fates = corpus.why(url)
    if as_json:
        click.echo(json.dumps([asdict(fate) for fate in fates], indent=2))
    for fate in [] if as_json else fates:
        rows = {
            "source": fate.source + (f" ({fate.country})" if fate.country else ""),
            "state": fate.state + (f" ({fate.reason})" if fate.reason else ""),
            "found": fate.found,
            "visited": fate.visited_at,
            "due": fate.due_at,
        }
        click.secho(plain(fate.url), bold=True)
        click.echo("\n".join(wrapped(fate.explanation, 2, sys.stdout)))
        click.echo("\n".join(f"  {label:<8} {plain(text)}" for label, text in rows.items() if text))
    if not fates:
        from crawler.seeds import parse_seed

        url = parse_seed(url).url  # without any password that was typed
        click.echo(f"{plain(url)} was never seen: no page or listing read so far names it.", err=True)
        click.echo(f"To add it as a source: {command_line(db, 'crawl', url)}", err=True)
        sys.exit(1)
