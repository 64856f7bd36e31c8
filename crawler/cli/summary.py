"""The words that close a run: what needs attention first, and the next command last."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from crawler import urls
from crawler.cli.shared import plain
from crawler.wording import count, some, span, tally

if TYPE_CHECKING:
    from crawler.diagnosis.findings import Finding
    from crawler.engine.dry_run import DryRun
    from crawler.engine.schedule.session import Summary
    from crawler.search.embedding import EmbedSummary

_MOST_FINDINGS = 8
_MOST_NAMES = 5
_ENDINGS = {
    "finished": "Finished in",
    "time_limit": "Reached --max-time after",
    "interrupted": "Stopped after",
}


def summary_lines(summary: "Summary", db: Path, quiet: bool = False) -> Iterator[str]:
    """Styled lines; click.echo drops the styles where there is no terminal."""
    from crawler.diagnosis.findings import omissions, problems
    from crawler.notes import NoteKind

    # Unless it is quiet, the summary itself says that the run stopped, and how to continue.
    findings = [one for one in problems(summary.sources, db) if quiet or one.kind is not NoteKind.UNFINISHED]
    yield from finding_lines("Needs attention", findings, urgent=True)
    yield from _embedding_problems(summary, db)
    if quiet:
        return
    yield from finding_lines("Left out on purpose", omissions(summary.sources, db), urgent=False)
    ending = click.style(f"{_ENDINGS[summary.ending]} {span(summary.seconds)}", bold=True)
    yield f"{ending}: {count(summary.pages, 'page')} from {count(len(summary.sources), 'source')} in {db}."
    yield f"  {_work(summary)}."
    if (embedding := summary.embedding) and (embedding.embedded or embedding.kept or embedding.waiting):
        yield f"  {embedding_line(embedding)}"
    purpose, command = next_step(summary, db)
    yield f"{purpose}: {as_code(command)}"


def embedding_line(embedding: "EmbedSummary") -> str:
    done = f"Embedded {count(embedding.embedded, 'chunk')} with {' '.join(plain(embedding.model).split())}"
    waiting = f", and {embedding.waiting:,} are still to do" if embedding.waiting else ""
    return f"{done}; {embedding.kept:,} already had vectors{waiting}."


def refusal_lines(embedding: "EmbedSummary") -> Iterator[str]:
    if embedding.refused:
        yield f"The model refused {len(embedding.refused):,}, which keywords still find:"
    for url, reason in embedding.refused[:_MOST_NAMES]:
        yield from wrapped(f"{url}: {reason}", 0, sys.stderr)


def _embedding_problems(summary: "Summary", db: Path) -> Iterator[str]:
    from crawler.diagnosis.commands import command_line

    if (embedding := summary.embedding) is None:
        return
    yield from refusal_lines(embedding)
    if embedding.error:
        heading = f"Embedding failed, so only keywords find {count(embedding.waiting, 'chunk')}"
        yield click.style(heading, fg="yellow", bold=True)
        yield from wrapped(f"They are tried again by the next run or round: {embedding.error}", 4, sys.stderr)
        yield f"      {as_code(command_line(db, 'embed'))}"
        yield ""


def _work(summary: "Summary") -> str:
    counts = {
        "changed": summary.changed,
        "removed": summary.removed,
        "failed": sum(source.last_run["failed"] for source in summary.sources if source.last_run),
        "waiting": sum(source.queued for source in summary.sources),
    }
    others = "".join(f", {number:,} {name}" for name, number in counts.items() if number)
    return f"{count(summary.requests, 'request')}: {summary.added:,} added{others}"


def next_step(summary: "Summary", db: Path) -> tuple[str, str]:
    """The command to run next, as (its purpose, the command)."""
    from crawler.diagnosis.commands import command_line
    from crawler.diagnosis.findings import problems

    has_pages_to_visit = any(source.queued or source.queued_listings for source in summary.sources)
    if summary.embedding and summary.embedding.waiting and not has_pages_to_visit:
        return "To embed the rest", command_line(db, "embed")
    if summary.ending != "finished":
        context = click.get_current_context(silent=True)
        refreshing = context is not None and context.command.name == "refresh"
        embed = ["--embed"] if summary.embedding else []
        return "To continue", command_line(db, "refresh" if refreshing else "crawl", *embed)
    if empty := [source for source in summary.sources if not source.pages]:
        if urls.is_file(empty[0].seed):
            return "To see why", command_line(db, "export", "urls", "--source", empty[0].name)
        return "To see why", command_line(db, "why", empty[0].seed)
    if problems(summary.sources):
        return "For the details", command_line(db, "status")
    if not (summary.requests or summary.added or summary.changed or summary.removed):
        return "Nothing was due. To visit every page anyway", command_line(db, "refresh", "--all")
    return "Next", command_line(db, "search", "your question")


def as_code(command: str) -> str:
    """A command as it is shown: on one line, so that it can be copied."""
    return click.style(plain(command), fg="cyan", bold=True)


def finding_lines(
    heading: str,
    findings: "list[Finding]",
    urgent: bool,
    stream: TextIO | None = None,
    most: int = _MOST_FINDINGS,
) -> Iterator[str]:
    """Findings under a heading. Urgent ones come with their commands, and no grave one is cut."""
    if not findings:
        return
    stream = stream or sys.stderr
    yield click.style(heading, fg="yellow" if urgent else None, bold=True)
    shown = [one for place, one in enumerate(findings) if place < most or (one.grave and urgent)]
    for finding in shown:
        names = some(finding.sources, None if finding.grave and urgent else _MOST_NAMES)
        yield from (click.style(line, bold=True) for line in wrapped(names, 2, stream))
        yield from wrapped(finding.message, 4, stream)
        if urgent:
            yield f"      {as_code(finding.command)}"
    if len(findings) > len(shown):
        yield f"  and {len(findings) - len(shown):,} more, which the report lists"
    yield ""


def wrapped(text: str, indent: int, stream: TextIO) -> list[str]:
    """Folded at spaces for a terminal. A log keeps one line, so that grep finds it whole."""
    margin = " " * indent
    if not stream.isatty():
        return [margin + " ".join(plain(text).split())]
    width = min(shutil.get_terminal_size().columns, 110) - indent - 1
    lines = textwrap.wrap(plain(text), width, break_long_words=False, break_on_hyphens=False)
    return [margin + line for line in lines]


def show_dry_runs(dry_runs: "list[DryRun]", seconds: float, embed: bool = False) -> None:
    from crawler.engine.embed.forecast import seconds_to_embed

    for dry_run in dry_runs:
        name = plain(dry_run.name) + (f" ({dry_run.country})" if dry_run.country else "")
        expected = f"{count(dry_run.pages, 'page')} known, about {span(dry_run.seconds)} at its pace"
        click.echo(f"{click.style(name, bold=True)}: {expected}")
        for label, text in _dry_run_rows(dry_run):
            if text:
                click.echo(f"  {label:<10} {plain(text)}")
        click.echo()
    pages = count(sum(dry_run.pages for dry_run in dry_runs), "page")
    click.echo(f"In all: {pages} known in {count(len(dry_runs), 'source')}, about {span(seconds)}.")
    if embed:
        embedding = span(seconds_to_embed(sum(dry_run.pages for dry_run in dry_runs)))
        click.echo(f"That includes embedding beside the crawl: about {embedding} with the default model.")
    click.echo("Links may lead to more. No page was fetched, and nothing was stored.")


def _dry_run_rows(dry_run: "DryRun") -> list[tuple[str, str]]:
    return [
        ("sitemaps", some(dry_run.listings, 3) or "none found, so only links will show its size"),
        ("sections", tally(dry_run.sections, 8)),
        ("languages", tally(dry_run.languages, 8)),
        ("versions", tally(dry_run.versions, 8)),
        ("skipped", tally(dry_run.skipped)),
        *(("attention", note) for note in dry_run.notes),
    ]
