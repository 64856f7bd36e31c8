"""What every command shares."""

import os
import re
from pathlib import Path
from typing import Any, TextIO

import click

from crawler.errors import UsageError

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

db_option = click.option(
    "--db",
    type=click.Path(path_type=Path, dir_okay=False),
    default="crawl.db",
    show_default=True,
    help="The database file.",
)


def plain(text: str) -> str:
    """Text from a site, without the characters that would steer a terminal."""
    return _CONTROLS.sub("", text)


def discard(stream: TextIO) -> None:
    """For a stream whose reader has gone. Python would otherwise complain again as it flushes."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Duration(click.ParamType[float]):
    """An option's length of time, such as 90s or 7d."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        from crawler.settings.layers import parse_duration

        try:
            return parse_duration(value)
        except UsageError as error:
            self.fail(str(error), param, ctx)
