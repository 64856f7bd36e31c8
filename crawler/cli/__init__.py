"""The command line: a thin shell over the API. Data goes to standard output, messages to standard error."""

import importlib
import io
import sqlite3
import sys
from typing import Any, NoReturn

import click

from crawler.cli import stderr
from crawler.cli.shared import discard, plain
from crawler.errors import CrawlerError, UsageError

# Command to "module:function". A module is imported only when its command is needed.
_COMMANDS = {
    "crawl": "crawl:crawl",
    "refresh": "crawl:refresh",
    "status": "status:status",
    "why": "status:why",
    "report": "serve:report",
    "extract": "extract:extract",
    "export": "export:export",
    "diff": "diff:diff",
    "search": "search:search",
    "embed": "search:embed",
    "eval": "search:evaluate",
    "serve": "serve:serve",
    "mcp": "serve:mcp",
    "reextract": "reextract:reextract",
    "rechunk": "maintain:rechunk",
    "remove": "maintain:remove",
    "forget": "maintain:forget",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, name = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(importlib.import_module(f"crawler.cli.{module}"), name)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            for close in get_close_matches(args[0], _COMMANDS, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CrawlerError as error:
            _stop(str(error), 2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:
            discard(sys.stdout)  # the reader, such as head, has what it wanted
            return None
        except (OSError, sqlite3.DatabaseError) as error:
            _stop(str(error), 1)


def _stop(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {plain(message)}", err=True)
    sys.exit(status)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="polite-crawler", prog_name="polite-crawler")
def main() -> None:
    """Crawl documentation sites politely into one SQLite file of Markdown and cited chunks.

    Start with: crawler crawl https://docs.example.com/
    """
    stderr.make_lossy()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # whatever the locale, data is UTF-8
