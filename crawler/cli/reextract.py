"""reextract."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crawler.cli import options
from crawler.cli.shared import db_option, plain
from crawler.wording import count, some

if TYPE_CHECKING:
    from crawler.engine.rereading import Reextracted


@click.command()
@click.option("--source", metavar="NAME", multiple=True, help="Only this source. Repeatable.")
@options.option_for("content_selector")
@options.option_for("remove_selectors")
@options.cluster_option
@db_option
def reextract(db: Path, **arguments: Any) -> None:
    """Extract pages again from their kept bodies, with no network.

    Use it to try selectors, or after an upgrade. Selectors replace the source's own and are remembered;
    '' clears them. The change feed gets only what changed.
    """
    from crawler.cli.display import counting
    from crawler.diagnosis.commands import command_line
    from crawler.engine import reextract as maintenance

    with counting("Extracting pages") as advance:
        results = maintenance.reextract(db, on_progress=advance, **arguments)
    for result in results:
        refresh = command_line(db, "refresh", "--source", result.source)
        click.echo(plain("\n  ".join(_lines(result, refresh))), err=True)
    if any(result.changed or result.added for result in results):
        click.echo(f"Next: {command_line(db, 'diff')}", err=True)
    if results and all(result.refused for result in results):
        sys.exit(1)


def _lines(result: "Reextracted", refresh: str) -> list[str]:
    counts = [f"{count(result.pages, 'page')} read"]
    if result.matched is not None:
        counts.append(f"{result.matched:,} matched")
    counts.append(f"{result.changed:,} changed")
    if result.added:
        counts.append(f"{result.added:,} no longer empty")
    lines = [f"{result.source}: {', '.join(counts)}"]
    if result.refused:
        return [*lines, f"It is left as it was, because {result.refused}."]
    if result.emptied:
        pages = count(len(result.emptied), "page")
        lines.append(f"Kept the text of {pages} that would be empty: {some(result.emptied, 3)}")
    if result.without_body:
        pages = count(result.without_body, "page")
        lines.append(f"{pages} had no kept body to read. This fetches those that are out of date: {refresh}")
    return lines
