"""report, serve and mcp."""

import os
from pathlib import Path
from typing import Any

import click

from crawler.cli import options
from crawler.cli.shared import db_option
from crawler.errors import require

_TOKEN_VARIABLE = "CRAWLER_TOKEN"


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, allow_dash=True),
    default="report.html",
    show_default=True,
    help="The file to write, or - for standard output.",
)
@click.option(
    "--since",
    metavar="TIME",
    help="Show what changed since this age or date, such as 7d. The default is each source's last run.",
)
@db_option
def report(output: Path, since: str | None, db: Path) -> None:
    """Write one HTML file on the last run, what needs attention, coverage and what changed."""
    from crawler.corpus import Corpus
    from crawler.export.target import new_file
    from crawler.serve.report import render_report

    with Corpus(db) as corpus:
        html = render_report(corpus, since)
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
    envvar=_TOKEN_VARIABLE,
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
    """Serve a web page, a JSON API, and MCP for assistants at /mcp.

    The options for requests apply to POST /scrape.
    """
    for module in ("mcp", "starlette", "uvicorn"):
        require(module, "serve")
    from crawler.serve.server import Access, run

    if token is None:
        token = os.environ.get(_TOKEN_VARIABLE)  # click passes over a variable that is set but empty
    access = Access(host, port, token and token.strip(), names)
    run(
        db, access, settings, lambda url: click.echo(f"Serving {db}, with MCP under /mcp, at {url}", err=True)
    )


@click.command()
@db_option
def mcp(db: Path) -> None:
    """Give an assistant read-only tools, over MCP on standard input and output."""
    require("mcp", "serve")
    from crawler.serve.mcp import run

    run(db)
