"""What the searchers of one database share, so that twenty threads hold one copy of each large structure."""

import sqlite3
from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from crawler.search.bm25 import KeywordIndex
from crawler.search.nearest import SignIndex
from crawler.store.database import database_path, get_meta

Value = TypeVar("Value")


class Latest(Generic[Value]):
    """One value, made again when the database's version of it changes. It must hold no connection."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._held: tuple[object, Value] | None = None

    def at(self, version: object, load: Callable[[Value | None], Value]) -> Value:
        """Return the value for a version. `load` is given the one before; other threads wait for it."""
        with self._lock:
            if self._held is None or self._held[0] != version:
                self._held = version, load(self._held[1] if self._held else None)
            return self._held[1]


class Shared:
    """The caches of one database file. They go with its last searcher."""

    def __init__(self) -> None:
        self.keywords: Latest[KeywordIndex] = Latest()
        self.signs: Latest[SignIndex] = Latest()


_by_database: WeakValueDictionary[tuple[object, ...], Shared] = WeakValueDictionary()
_lock = Lock()


def shared_by(db: sqlite3.Connection) -> Shared:
    key = database_path(db), get_meta(db, "corpus_id")
    with _lock:
        return _by_database.setdefault(key, Shared())
