"""The schema's history. A released step is never edited: a change of format appends one."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

Part = str | Callable[[sqlite3.Connection], None]
"""A piece of a step: the path of an SQL script, or a function for what SQL cannot say."""


def _fill_search_index(db: sqlite3.Connection) -> None:
    from crawler.store.format_2.search import fill  # its imports would slow the start of every command

    fill(db)


_FORMAT_1: tuple[Part, ...] = ("schema.sql", "index/search.sql")
_FORMAT_2: tuple[Part, ...] = (
    "format_2/urls.sql",
    "format_2/hosts.sql",
    "format_2/runs.sql",
    "format_2/history.sql",
    "format_2/gaps.sql",
    "format_2/folders.sql",
    "format_2/labels.sql",
    "format_2/search.sql",
    _fill_search_index,
)
_STEPS = (_FORMAT_1, _FORMAT_2)
VERSION = len(_STEPS)


def migrate(db: sqlite3.Connection) -> None:
    """Apply the missing steps, each in one transaction."""
    # Imported here because most commands open a current file, and must start quickly.
    from sqlite_utils import Database, Migrations

    steps = Migrations("crawler")
    for version, parts in enumerate(_STEPS, start=1):
        steps(name=f"format_{version}")(_step(version, parts))
    steps.apply(Database(db, execute_plugins=False, recursive_triggers=False))


def _step(version: int, parts: tuple[Part, ...]) -> Callable[["Database"], None]:
    def apply(db: "Database") -> None:
        for part in parts:
            if isinstance(part, str):
                db.executescript((Path(__file__).parent / part).read_text("utf-8"))
            else:
                part(db.conn)
        db.execute(f"PRAGMA user_version = {version}")

    return apply
