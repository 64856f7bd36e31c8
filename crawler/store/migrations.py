"""The schema's history. A released step is never edited: a change of format appends one."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

_STEPS = (("schema.sql", "index/search.sql"),)
VERSION = len(_STEPS)


def migrate(db: sqlite3.Connection) -> None:
    """Apply the missing steps, each in one transaction."""
    # Imported here because most commands open a current file, and must start quickly.
    from sqlite_utils import Database, Migrations

    steps = Migrations("crawler")
    for version, scripts in enumerate(_STEPS, start=1):
        steps(name=f"format_{version}")(_step(version, scripts))
    steps.apply(Database(db, execute_plugins=False, recursive_triggers=False))


def _step(version: int, scripts: tuple[str, ...]) -> Callable[["Database"], None]:
    def apply(db: "Database") -> None:
        for name in scripts:
            db.executescript((Path(__file__).parent / name).read_text("utf-8"))
        db.execute(f"PRAGMA user_version = {version}")

    return apply
