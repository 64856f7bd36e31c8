"""A local folder: the only code that reads a source's files from the disk.

Nothing outside the folder is opened, and nothing hidden in it. A file goes by its path below the folder,
percent-encoded as in an address, so that any name can be stored.
"""

import errno
import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from crawler import limits, urls
from crawler.models import Failure
from crawler.reasons import Reason

_GONE = (errno.ENOENT, errno.ENOTDIR)
# If a file is swapped for a link or a pipe just after it was checked, the link fails and the pipe is empty.
_OPEN_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Folder:
    """The files under one `file://` address."""

    def __init__(self, address: str) -> None:
        self.path = urls.local_path(address)

    def walk(self) -> Iterator[str]:
        """Every entry but the hidden ones and the folders that can be listed. No link is followed."""
        waiting = [""]
        while waiting:
            below = waiting.pop()
            try:
                entries = list(os.scandir(self._path_of(below)))
            except OSError:
                yield from filter(None, [below.removesuffix("/")])  # reading it gives the reason
                continue
            for entry in entries:
                if _is_hidden(entry.name):
                    continue
                file = below + urls.quoted(entry.name)
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{file}/")
                else:
                    yield file

    def is_folder(self, file: str) -> bool:
        """Whether an entry is a folder, or a link to one."""
        return os.path.isdir(self._path_of(file))

    def stamp(self, file: str) -> str:
        """What changes whenever a file does. A copy may keep its time of modification, but not its ctime."""
        try:
            found = os.stat(self._path_of(file))
        except OSError as error:
            return f"error {error.errno}"
        return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"

    def is_unchanged(self, validator: str | None) -> bool:
        """Whether all the files that a page was made from are as they were then."""
        stamps: dict[str, str] = json.loads(validator or "{}")
        return bool(stamps) and all(self.stamp(file) == stamp for file, stamp in stamps.items())

    def read(self, file: str) -> bytes | Failure:
        """A file's bytes. Of a file past the limit, only so many as show that."""
        try:
            root = os.path.realpath(self.path)
            path = Path(os.path.realpath(self._path_of(file)))
            if not path.is_relative_to(root) or _any_hidden(path.relative_to(root).parts):
                return Failure(Reason.OUTSIDE_FOLDER)
            found = path.stat()
            if stat.S_ISDIR(found.st_mode):
                os.scandir(path).close()  # one that cannot be listed is a failure
            if not stat.S_ISREG(found.st_mode):
                return Failure(Reason.NOT_A_FILE)
            most = limits.PDF_BYTES if file.lower().endswith(".pdf") else limits.PAGE_BYTES
            with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _OPEN_FLAGS)) as opened:
                return opened.read(min(found.st_size, most) + 1)
        except OSError as error:
            return self._failure(error)

    def _failure(self, error: OSError) -> Failure:
        if error.errno in _GONE:
            what = "file" if os.path.isdir(self.path) else "source's folder"
            return Failure(Reason.NOT_FOUND, f"the {what} is not there")
        reason = Reason.NOT_A_FILE if error.errno == errno.ELOOP else Reason.NO_ACCESS
        return Failure(reason, error.strerror or "")

    def _path_of(self, file: str) -> str:
        return f"{self.path}/{urls.unquoted(file)}"


def validator_of(stamps: Mapping[str, str]) -> str:
    """The stamps of a page's files, as `Folder.is_unchanged` takes them."""
    return json.dumps(stamps)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def _any_hidden(names: Iterable[str]) -> bool:
    return any(map(_is_hidden, names))
