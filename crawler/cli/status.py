"""status and why."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crawler.cli.shared import db_option, plain
from crawler.cli.summary import as_code, finding_lines, wrapped
from crawler.wording import count, span, tally

if TYPE_CHECKING:
    from crawler.diagnosis.run import Run
    from crawler.store.status import SourceStatus

_WORK = "{visited:,} visited, {failed:,} failed; {added:,} added, {changed:,} changed, {removed:,} removed"
_LABEL_MARGIN = 12
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for a program.")


@click.command()
@click.option("--source", "names", metavar="NAME", multiple=True, help="Only this source. Repeatable.")
@_json_option
@db_option
def status(names: tuple[str, ...], as_json: bool, db: Path) -> None:
    """Show how the last run ended, what each source has, and what it lacks and why.

    It works while a crawl is running.
    """
    from crawler.corpus import Corpus
    from crawler.diagnosis.findings import problems, worst_first
    from crawler.diagnosis.report import status_report
    from crawler.store.database import snapshot

    with Corpus(db) as corpus, snapshot(corpus.connection):
        if as_json:
            click.echo(json.dumps(status_report(corpus.connection, names, db), indent=2))
            return
        statuses, run = corpus.status(*names), corpus.last_run()
    findings = problems(statuses, db)
    lines = [line for one in worst_first(statuses) for line in _source_lines(one)]
    lines += finding_lines("Needs attention", findings, urgent=True, stream=sys.stdout, most=len(findings))
    click.echo("\n".join([*lines, _totals(statuses), *(_run_lines(run) if run else ())]))


def _totals(statuses: "list[SourceStatus]") -> str:
    from crawler.diagnosis.report import totals_of

    totals = totals_of(statuses)
    figures = ", ".join(f"{totals[name]:,} {name}" for name in ("waiting", "skipped", "failed"))
    return f"{count(totals['pages'], 'page')} from {count(len(statuses), 'source')}; {figures}."


def _run_lines(run: "Run") -> Iterator[str]:
    yield click.style(plain(run.explanation), bold=True, fg="yellow" if run.cause else None)
    to_go = f"; {run.waiting:,} to go" if run.waiting else ""
    yield f"  Since {run.started_at}: {_WORK.format_map(vars(run))}{to_go}."
    if run.next:
        yield f"To continue: {as_code(run.next)}"


def _source_lines(source: "SourceStatus") -> Iterator[str]:
    marks = [*source.countries, *(["paused"] if source.paused else [])]
    yield click.style(plain(source.name), bold=True) + (f" ({', '.join(marks)})" if marks else "")
    for label, text in _rows(source):
        if text:
            yield _labelled(f"{label:<9}", text)
    yield ""


def _labelled(label: str, text: str) -> str:
    return f"  {label} " + "\n".join(wrapped(text, _LABEL_MARGIN, sys.stdout)).lstrip()


def _rows(source: "SourceStatus") -> list[tuple[str, str]]:
    from crawler.diagnosis.source import listing_state

    aliases = source.stored - source.pages
    states = f"{source.stored:,} stored, {source.waiting:,} waiting"
    unstored = f"{source.skipped.total():,} skipped, {source.failed.total():,} failed"
    return [
        ("pages", f"{source.pages:,}" + (f", and {aliases:,} more at a second address" if aliases else "")),
        ("found", f"{count(source.found, 'URL')}: {states}, {unstored}"),
        ("listed", listing_state(source)),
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
    expired = f"; {source.expired:,} past it" if source.expired else ""
    return f"{span(source.age)} at most, against a TTL of {span(source.ttl)}{expired}"


def _last_run(source: "SourceStatus") -> str:
    form = "{command} at {started_at}: " + _WORK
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
        if fate.command:
            click.echo(f"  {'next':<8} {as_code(fate.command)}")
    if not fates:
        from crawler import urls
        from crawler.diagnosis.commands import command_line
        from crawler.seeds import page_address

        url = page_address(url)  # without any password that was typed
        if urls.is_file(url):
            click.echo(f"{plain(url)} was never seen: it is new, hidden or in no source's folder.", err=True)
            sys.exit(1)
        click.echo(
            f"{plain(url)} was never seen: no page, sitemap or llms.txt read so far names it.", err=True
        )
        click.echo(f"To add it as a source: {as_code(command_line(db, 'crawl', url))}", err=True)
        sys.exit(1)
