"""The commands that change a corpus with no network: remove, forget and rechunk."""

from pathlib import Path
from typing import Any

import click

from crawler.cli import options
from crawler.cli.shared import db_option, plain
from crawler.wording import count


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@db_option
def remove(sources: tuple[str, ...], db: Path) -> None:
    """Delete sources, with their pages and settings.

    The change feed gets the deletions. Unlike forget, it bans nothing: crawling the seed adds it again.
    """
    from crawler.engine import remove as maintenance

    for name, pages in maintenance.remove(sources, db).items():
        click.echo(f"Removed {plain(name)} and its {count(pages, 'page')}.", err=True)
    click.echo("Crawling a seed again, or a seed file that names it, brings it back.", err=True)


@click.command()
@click.argument("target", metavar="URL|GLOB|SOURCE")
@click.option("--undo", is_flag=True, help="Let the next crawl fetch it again.")
@db_option
def forget(target: str, undo: bool, db: Path) -> None:
    """Remove pages for good, as a takedown asks.

    The text leaves every table, index, log and free page, and later crawls keep it out.
    """
    from crawler.engine import forget as maintenance

    forgotten = maintenance.forget(target, db, undo=undo)
    if undo:
        click.echo(f"{plain(target)} is allowed again; crawler crawl fetches it.", err=True)
        return
    done = (
        f"Removed {count(forgotten.pages, 'page')}"
        if forgotten.pages
        else "No stored page matches; check the spelling with crawler why"
    )
    click.echo(f"{done}. Later crawls keep the {forgotten.kind} {plain(target)} out.", err=True)
    if forgotten.still_at:
        click.echo("These other pages still hold some of the same text:", err=True)
        click.echo("\n".join(forgotten.still_at))


@click.command()
@options.chunk_options
@options.cluster_option
@db_option
def rechunk(db: Path, **arguments: Any) -> None:
    """Cut the stored Markdown anew, with no network."""
    from crawler.cli.display import counting
    from crawler.engine import rechunk as maintenance

    with counting("Cutting pages") as advance:
        pages = maintenance.rechunk(db, on_progress=advance, **arguments)
    click.echo(f"Cut {pages:,} pages. crawler embed gives vectors to the new chunks.", err=True)
