"""report, serve and mcp."""

from pathlib import Path
from typing import Any

import click

from crawler.cli import options
from crawler.cli.shared import db_option
from crawler.errors import require


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, allow_dash=True),
    default="report.html",
    show_default=True,
    help="The file to write, or - for standard output.",
)
@db_option
def report(output: Path, db: Path) -> None:
    """Write one HTML file on coverage, outcomes, freshness and sizes."""
    from crawler.corpus import Corpus
    from crawler.export.target import new_file
    from crawler.serve.report import render_report

    with Corpus(db) as corpus:
        html = render_report(corpus)
    if str(output) == "-":
        click.echo(html)
        return
    with new_file(output, db) as draft:
        draft.write_text(html, encoding="utf-8")
    click.echo(f"Wrote {output}. Open it in a browser: {output.resolve().as_uri()}", err=True)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@click.option(
    "--token",
    envvar="CRAWLER_TOKEN",
    show_envvar=True,
    help="The secret that every request must carry. Needed on any address but loopback.",
)
@click.option(
    "--server-name",
    "names",
    metavar="NAME",
    multiple=True,
    help="A name that clients reach it by. Repeatable.",
)
@db_option
@options.request_options
def serve(host: str, port: int, token: str | None, names: tuple[str, ...], db: Path, **settings: Any) -> None:
    """Serve a web page and a JSON API: overview, search, pages, changes and scrape.

    The options for requests apply to POST /scrape.
    """
    for module in ("starlette", "uvicorn"):
        require(module, "serve")
    from crawler.serve.server import Access, run

    run(
        db,
        Access(host, port, token, names),
        settings,
        lambda url: click.echo(f"Serving {db} at {url}", err=True),
    )


@click.command()
@db_option
def mcp(db: Path) -> None:
    """Give an assistant read-only tools, over MCP on standard input and output."""
    require("mcp", "serve")
    from crawler.serve.mcp import run

    run(db)
