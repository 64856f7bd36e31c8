"""diff."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crawler.cli.shared import db_option, plain

if TYPE_CHECKING:
    from crawler.corpus import Record

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("url", required=False)
@click.option("--source", "sources", metavar="NAME", multiple=True, help="Only this source.")
@click.option("--country", metavar="CC", help="Only what was seen from this country.")
@click.option(
    "--since",
    metavar="TIME",
    help="An age such as 7d, or a date or time in UTC.  [default: the start of each source's last run]",
)
@click.option("--list", "only_list", is_flag=True, help="Name the pages, and leave out their diffs.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object for each page.")
@db_option
def diff(
    url: str | None,
    sources: tuple[str, ...],
    country: str | None,
    since: str | None,
    only_list: bool,
    as_json: bool,
    db: Path,
) -> None:
    """Show which pages were added, changed and removed, and how their Markdown changed.

    With a URL, show that page's last change. One earlier text of each page is kept, for 90 days.
    """
    from crawler.corpus import Corpus
    from crawler.store.database import snapshot

    with Corpus(db) as corpus, snapshot(corpus.connection):
        changes = corpus.diff(url, source=sources, country=country, since=since, text=not only_list)
        counts: Counter[str] = Counter()
        for change in changes:
            counts[change.change] += 1
            click.echo(json.dumps(change, ensure_ascii=False) if as_json else _shown(change, url is not None))
    click.echo(_summary(counts, url, since), err=True)


def _shown(change: "Record", alone: bool) -> str:
    """A line that names the page, and its diff. In a list, a removed page's text would hide the rest."""
    country = f"  ({change.country})" if change.country else ""
    lines = [click.style(plain(f"{change.change:<8} {change.at}  {change.url}{country}"), bold=True)]
    if change.get("diff") and (alone or change.change != "removed"):
        lines += _coloured(plain(change.diff).split("\n"))
    elif not change.previous_at and (alone or change.change == "changed"):
        lines.append("         No earlier text is kept.")
    return "\n".join(lines)


def _coloured(lines: Iterable[str]) -> list[str]:
    return [click.style(line, fg=_COLOURS[line[0]]) if line[:1] in _COLOURS else line for line in lines]


def _summary(counts: Counter[str], url: str | None, since: str | None) -> str:
    from crawler.settings.moments import past_moment
    from crawler.wording import iso

    period = f"since {iso(past_moment(since))}" if since else "" if url else "in each source's last run"
    if not counts:
        return f"Nothing changed {period}." + ("" if since else " To look further back, pass --since 7d.")
    found = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("added", "changed", "removed"))
    return f"{found} {period}".rstrip() + "."
