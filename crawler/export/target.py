"""Output appears whole or not at all, and never in place of a database."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.errors import UsageError

_SQLITE = b"SQLite format 3\0"


@contextmanager
def new_file(path: Path, db: Path) -> Iterator[Path]:
    """Yields where to write. That file replaces `path` when the block ends well."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file")
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device, which cannot be replaced
        return
    if _belongs_to_database(path.resolve(), db.resolve()):
        raise UsageError(f"{path} is a database's file and is never overwritten; name another")
    draft = _draft_beside(path)
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        draft.replace(path.resolve())
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """The same for a folder, which must be new or empty, as nothing of the user's may be deleted."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UsageError(f"{path} exists and is not an empty folder; remove it or name another")
    draft = _draft_beside(path)
    draft.mkdir()
    try:
        yield draft
        if not path.exists():
            draft.rename(path)
            return
        for child in list(draft.iterdir()):  # a shell may stand in the folder, so it stays
            shutil.move(child, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft_beside(path: Path) -> Path:
    if not path.resolve().parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    return path.resolve().with_name(f".crawler-{secrets.token_hex(6)}.part")


def _belongs_to_database(path: Path, db: Path) -> bool:
    if str(path) in (f"{db}{ending}" for ending in ("", "-wal", "-shm", "-journal", ".lock")):
        return True
    if not path.exists():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
