"""The options that stand for settings, made from their declarations.

None has a default as click sees it, so that an absent option leaves a remembered setting alone.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from crawler.settings.checks import OneOf
from crawler.settings.fields import SETTINGS, Group, Setting
from crawler.wording import span

F = TypeVar("F", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator that adds all these options, in this order."""

    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def option_for(name: str) -> Callable[[F], F]:
    """The option that stands for one setting."""
    setting = SETTINGS[name]
    names = (setting.option or "--" + name.replace("_", "-"), name)
    if isinstance(setting.default, bool):
        return click.option(*names, is_flag=True, default=None, help=_help(setting))
    if isinstance(setting.check, OneOf):
        return click.option(*names, type=click.Choice(setting.check.choices), help=_help(setting))
    repeatable = isinstance(setting.default, tuple)
    return click.option(*names, metavar=setting.metavar, multiple=repeatable, help=_help(setting))


def _help(setting: Setting) -> str:
    match setting.default:
        case tuple():
            return f"{setting.help} Repeatable."
        case False | "":
            return setting.help
        case True:
            shown = "yes"
        case float(seconds) if setting.metavar == "TIME":
            shown = span(seconds)
        case default:
            shown = str(default).removesuffix(".0")
    return f"{setting.help}  [default: {shown}]"


def _options_of(group: Group) -> Callable[[F], F]:
    return together(*(option_for(name) for name, setting in SETTINGS.items() if setting.group is group))


request_options = _options_of(Group.REQUEST)
scope_options = _options_of(Group.SOURCE)
reading_options = _options_of(Group.READING)
chunk_options = _options_of(Group.CHUNKING)

cluster_option: Callable[[Any], Any] = click.option(
    "--cluster", metavar="ADDRESS", help="Send the CPU work to this Dask scheduler."
)
