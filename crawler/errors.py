"""Errors, classed by what the caller can do about them. Each message is one line for a user."""

import importlib
from types import ModuleType


class CrawlerError(Exception):
    """The work cannot go on. The command line exits with status 1."""


class UsageError(CrawlerError, ValueError):
    """An argument or an input file is wrong. The command line exits with status 2."""


class DatabaseBusy(CrawlerError):
    """Another crawler is writing to this database."""


class MissingExtra(CrawlerError):
    """An optional part of the package is not installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(extra)
        self.extra = extra

    def __str__(self) -> str:
        return f"this needs the {self.extra} extra: {install_command(self.extra)}"


def install_command(extra: str) -> str:
    return f'run pip install ".[{extra}]" in your clone of polite-crawler'


def require(module: str, extra: str) -> ModuleType:
    """Import a module that only an extra brings."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(extra) from error
