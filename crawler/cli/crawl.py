"""crawl and refresh."""

import gc
import importlib
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from crawler.cli import options
from crawler.cli.shared import Duration, db_option
from crawler.errors import UsageError

if TYPE_CHECKING:
    import asyncio

    from crawler.engine.schedule.session import Summary

T = TypeVar("T")

# Our libraries load these if they can. That takes as long as a hundred pages, and a crawl uses none of them.
_OPTIONAL_IMPORTS = {"numpy", "pandas", "pygments", "h2", "trio"}

_run_options = options.together(
    db_option,
    options.option_for("max_pages"),
    click.option("--max-time", type=Duration(), help="Stop cleanly after this long."),
    click.option("--embed", is_flag=True, help="Embed the new chunks, beside the crawl."),
    click.option("--strict", is_flag=True, help="Exit with status 1 if any source has no page."),
    click.option(
        "--log-format",
        type=click.Choice(["auto", "plain", "json"]),
        default="auto",
        help="How progress is shown.  [default: live on a terminal, else plain]",
    ),
    click.option("-q", "--quiet", is_flag=True, help="Show only warnings and what needs attention."),
    options.cluster_option,
    options.request_options,
)


@click.command()
@click.argument("seeds", nargs=-1, metavar="[SEED]...")
@click.option(
    "--seeds", "seed_file", metavar="FILE", help="A list of URLs, or TOML with settings for each source."
)
@click.option("--source", metavar="NAME", multiple=True, help="Continue only this source. Repeatable.")
@click.option(
    "--dry-run", is_flag=True, help="Read only robots.txt, sitemaps and llms.txt, and show what to expect."
)
@click.option("--retry-failed", is_flag=True, help="Try again what failed in earlier runs.")
@click.option("--prune", is_flag=True, help="Delete paused sources, and pages that are now out of scope.")
@click.option("--reset", is_flag=True, help="Drop the options that earlier runs left with these sources.")
@_run_options
@options.scope_options
@options.reading_options
@options.chunk_options
def crawl(db: Path, dry_run: bool, strict: bool, log_format: str, quiet: bool, **arguments: Any) -> None:
    """Crawl sites into the database, or continue the last crawl.

    A SEED is a site, a section, a sitemap, an llms.txt or a local folder. Sources and their settings are
    remembered, so it may also be a source's name.
    """
    _prepare_process(*(["sqlite_utils"] if dry_run or not db.exists() else []))
    from crawler.cli.display import Display
    from crawler.engine import api

    with Display(db, log_format, quiet, arguments["max_time"]) as display:
        if dry_run:
            from crawler.cli.summary import show_dry_runs
            from crawler.engine.dry_run import dry_run as preview

            for name in ("retry_failed", "prune", "cluster"):
                del arguments[name]
            previewed, _ = _until_signal(
                lambda stop: preview(
                    remembered=db if db.exists() else None,
                    stop=stop,
                    on_progress=display.progress,
                    **arguments,
                )
            )
        else:
            summary, caught = _until_signal(
                lambda stop: api.crawl(db=db, stop=stop, on_progress=display.progress, **arguments)
            )
            display.summary(summary)
    if dry_run:
        show_dry_runs(*previewed, embed=arguments["embed"])
    else:
        _finish(summary, caught, strict)


@click.command()
@click.argument("targets", nargs=-1, metavar="[NAME|URL]...")
@click.option("--all", is_flag=True, help="Visit every page, due or not.")
@click.option("--source", metavar="NAME", multiple=True, help="Only this source. Repeatable.")
@click.option("--force", is_flag=True, help="Fetch and read every page again, without validators.")
@click.option("--trust-lastmod", is_flag=True, help="Skip pages whose sitemap lastmod stands still.")
@click.option("--watch", is_flag=True, help="Keep running, and sleep until the next page is due.")
@click.option("--prune", is_flag=True, help="Apply removals that are held as a broken deploy.")
@_run_options
def refresh(
    targets: tuple[str, ...],
    db: Path,
    strict: bool,
    log_format: str,
    quiet: bool,
    **arguments: Any,
) -> None:
    """Visit the pages that are due, and store what changed.

    With a NAME it keeps to that source. With a URL it visits just that page, due or not.
    """
    _prepare_process()
    from crawler.cli.display import Display
    from crawler.engine import api

    names, arguments["urls"] = _names_and_urls(targets, db)
    arguments["source"] += names
    with Display(db, log_format, quiet, arguments["max_time"]) as display:
        summary, caught = _until_signal(
            lambda stop: api.refresh(
                db, stop=stop, on_progress=display.progress, on_summary=display.summary, **arguments
            ),
            # A watch has no end of its own, so closing its terminal is a way to end it.
            outlives_terminal=not arguments["watch"],
        )
        display.summary(summary)
    _finish(summary, caught, strict)


def _names_and_urls(targets: tuple[str, ...], db: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Tell the names of sources from the addresses of pages."""
    from crawler.engine.plan.folder_sources import known_at
    from crawler.seeds.address import with_scheme
    from crawler.store.database import open_reader
    from crawler.store.sources import all_sources

    with closing(open_reader(db)) as connection:
        sources = all_sources(connection)
    known = {source.name for source in sources} | {word for word in targets if known_at(word, sources)}
    addresses = tuple(word for word in targets if word not in known and ("/" in word or with_scheme(word)))
    names = tuple(word for word in targets if word not in addresses)
    if names and addresses:
        raise UsageError(f"refresh either sources or pages, not both {names[0]} and a URL")
    return names, addresses


def _until_signal(
    work: Callable[["asyncio.Event"], Awaitable[T]], outlives_terminal: bool = True
) -> tuple[T, int]:
    """Run until the work ends. Ctrl-C or SIGTERM asks it to stop, and a second one ends it at once."""
    import asyncio

    caught = 0

    async def main() -> T:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()

        def on_signal(number: int, frame: object) -> None:
            nonlocal caught
            caught = number
            signal.signal(number, signal.SIG_DFL)
            loop.call_soon_threadsafe(stop.set)

        earlier = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            return await work(stop)
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    if outlives_terminal and sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the workers inherit this
    # What is imported lives to the end, so the collector need not walk it again and again.
    gc.freeze()
    return asyncio.run(main()), caught


def _prepare_process(*libraries: str) -> None:
    """Load httpx and other libraries without their optional parts, and tune the garbage collector."""
    gc.set_threshold(20_000, 20, 20)
    hidden = _OPTIONAL_IMPORTS - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        for name in ("httpx", "httpcore", *libraries):
            importlib.import_module(name)
    finally:
        for name in hidden:
            del sys.modules[name]


def _finish(summary: "Summary", caught: int, strict: bool) -> None:
    if caught:
        sys.exit(128 + caught)
    if summary.embedding and summary.embedding.has_failed:
        sys.exit(1)
    reached_limit = summary.ending == "time_limit"
    if (not summary.pages and not reached_limit) or (strict and not all(s.pages for s in summary.sources)):
        sys.exit(1)
