"""Opening the file. There is one writer at a time, and a file that is not ours is left untouched."""

import json
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crawler.errors import CrawlerError, DatabaseBusy, UsageError
from crawler.models import Chunking
from crawler.store import migrations, runs

StrPath = str | os.PathLike[str]
APPLICATION_ID = int.from_bytes(b"plcr")
_BUSY_SECONDS = 30
_OLDEST_SQLITE = (3, 35)  # for RETURNING
_GLANCE_SECONDS = 0.25  # `is_being_written` holds the lock for much less than this


class _Connection(sqlite3.Connection):
    """A connection that knows whether it takes its file to stand still."""

    frozen_at: int | None = None  # the file's time of modification, if it does


def open_reader(path: StrPath) -> sqlite3.Connection:
    """A connection that works beside a running crawl, and where this user may not write."""
    path = Path(path)
    db = _connect(path, create=False)
    if _version(db) == migrations.VERSION:
        return db
    with closing(db):
        if not is_writable(path):
            return _upgraded_copy(db, path)
    with open_writer(path):
        return _connect(path, create=False)


def _upgraded_copy(db: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    """A file of an older format that cannot be upgraded in place is read through a temporary copy."""
    logging.getLogger("crawler").warning(
        "%s has an older format and is read-only, so a temporary copy is read."
        " To spare that, run crawler status on it once as a user who may write to it.",
        path,
    )
    copy = _open("")  # SQLite deletes a database with no name when it is closed
    db.backup(copy)
    migrations.migrate(copy)
    copy.execute("PRAGMA query_only = ON")
    return copy


@contextmanager
def open_writer(path: StrPath, create: bool = False) -> Iterator[sqlite3.Connection]:
    """The one connection that may change the corpus."""
    path = Path(path)
    if path.exists() and not is_writable(path):
        raise CrawlerError(f"cannot write to {path}: it or its folder is read-only for this user")
    try:
        with closing(_connect(path, create)) as db, _writer_lock(path):
            db.execute("PRAGMA page_size = 8192")  # long texts take fewer writes and less room
            db.execute("PRAGMA journal_mode = WAL")
            # In WAL mode a power cut may undo the last commits, but never tears one.
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA cache_size = -24000")
            db.execute("PRAGMA wal_autocheckpoint = 2000")
            db.execute("PRAGMA journal_size_limit = 67108864")
            db.execute("PRAGMA temp_store = MEMORY")
            if _version(db) < migrations.VERSION:
                db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                migrations.migrate(db)
            runs.mark_killed(db)
            yield db
            _index_what_was_written(db)
    except sqlite3.DatabaseError as error:
        if not _is_environmental(error):
            raise
        raise CrawlerError(f"cannot write to {path}: {error}; all that was committed is safe") from error


def _index_what_was_written(db: sqlite3.Connection) -> None:
    from crawler.store.index import keywords  # a reader has no use for its imports

    with transaction(db):
        keywords.catch_up(db)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. Inside another transaction it joins that one."""
    if db.in_transaction:
        yield
        return
    # A deferred BEGIN would fail at once, whatever the busy timeout, if a search logged a query meanwhile.
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[None]:
    """Several reads that see the same state of a database that is being written."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN")
    with db:
        yield


def check_unchanged(db: sqlite3.Connection) -> None:
    """Raise if a read-only file has changed since it was opened, as no snapshot holds for such a file."""
    if isinstance(db, _Connection) and db.frozen_at is not None:
        path = database_path(db)
        if path.stat().st_mtime_ns != db.frozen_at:
            raise CrawlerError(f"{path} was changed by another user while it was being read; try again")


def get_meta(db: sqlite3.Connection, key: str) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def database_path(db: sqlite3.Connection) -> Path:
    return Path(db.execute("PRAGMA database_list").fetchone()[2])


def is_being_written(path: Path) -> bool:
    """Whether a live process holds the writer's lock on this database."""
    try:
        with closing(sqlite3.connect(f"{_lock_path(path).as_uri()}?mode=ro", timeout=0, uri=True)) as lock:
            lock.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:  # with no writer, there is usually no such file
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def read_chunking(db: sqlite3.Connection) -> Chunking:
    return Chunking(**json.loads(get_meta(db, "chunking") or "{}"))


def write_chunking(db: sqlite3.Connection, chunking: Chunking) -> None:
    set_meta(db, "chunking", json.dumps(asdict(chunking)))


def wipe_free_space(db: sqlite3.Connection) -> bool:
    """Leave no deleted text in free pages or the WAL. False if a reader still holds the old state."""
    db.execute("PRAGMA temp_store = FILE")  # VACUUM copies the whole database
    db.execute("VACUUM")
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def _connect(path: Path, create: bool) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise CrawlerError(
            f"SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later is needed, and this Python has"
            f" {sqlite3.sqlite_version}; install a newer Python, as with uv or conda"
        )
    if not create and not path.exists():
        raise UsageError(f"there is no database at {path}; start with: crawler crawl URL")
    try:
        db = _open_frozen(path) if _is_frozen(path) else _open(path.resolve().as_uri())
    except sqlite3.Error as error:
        raise UsageError(f"cannot open {path}: it must be a readable file in a folder that exists") from error
    if objection := _objection(db, create):
        db.close()
        raise CrawlerError(f"{path} {objection}")
    return db


def _open(uri: str) -> "_Connection":
    db = _Connection(uri, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
    db.row_factory = sqlite3.Row
    return db


def _open_frozen(path: Path) -> "_Connection":
    """A reader of a WAL database makes two side files, unless it is told that the file stands still."""
    modified = path.stat().st_mtime_ns
    db = _open(f"{path.resolve().as_uri()}?immutable=1")
    db.frozen_at = modified
    return db


def is_writable(path: Path) -> bool:
    """Whether this user may write to a database, and make its side files."""
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def _is_frozen(path: Path) -> bool:
    """Whether this is a database that we may not write, and that no writer has open or has left a log for."""
    return path.exists() and not is_writable(path) and not Path(f"{path.resolve()}-wal").exists()


def _objection(db: sqlite3.Connection, create: bool) -> str | None:
    try:
        owner = db.execute("PRAGMA application_id").fetchone()[0]
        blank = not owner and not db.execute("SELECT 1 FROM sqlite_master").fetchone()
    except sqlite3.DatabaseError as error:
        return f"cannot be read: {error}"
    if owner != APPLICATION_ID and not (blank and create and not _version(db)):
        return "is not a polite-crawler database; name another file with --db"
    if _version(db) > migrations.VERSION:
        return "was written by a newer polite-crawler; upgrade to open it"
    return None


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _is_environmental(error: sqlite3.DatabaseError) -> bool:
    causes = ("FULL", "IOERR", "READONLY", "CANTOPEN", "CORRUPT", "BUSY")
    return getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(causes)


def _lock_path(path: Path) -> Path:
    return Path(f"{path.resolve()}.lock")


@contextmanager
def _writer_lock(path: Path) -> Iterator[None]:
    """An exclusive transaction on a side file: it works on every platform and ends with its process."""
    lock_path = _lock_path(path)
    with closing(sqlite3.connect(lock_path, timeout=_GLANCE_SECONDS, isolation_level=None)) as lock:
        try:
            before = lock_path.stat()
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
            # The last holder removes the file, so the one that was locked may no longer be the one there.
            held = os.path.samestat(before, lock_path.stat())
        except (sqlite3.OperationalError, FileNotFoundError):
            held = False
        if not held:
            raise DatabaseBusy(f"another crawler is already writing to {path}")
        try:
            yield
        finally:
            with suppress(OSError):
                lock_path.unlink()
