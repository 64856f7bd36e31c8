"""Telling a local folder from a web address, where a user names a source."""

import os
import re
from urllib.parse import unquote

from crawler import urls
from crawler.errors import UsageError
from crawler.seeds.address import bare, parse_seed, with_scheme, written_path
from crawler.settings.fields import Seed


def parse_source(text: str, beside: str = "") -> Seed:
    """A source from its web address or its folder. A relative folder starts at `beside`.

    A folder that is written as a path need not be there, since a known one may be unmounted for now.
    """
    typed = bare(text)
    path = os.path.join(beside, written_path(typed) or typed)
    if typed and os.path.isfile(path) and (written_path(typed) or "://" not in typed):
        raise UsageError(
            f"{typed!r} is a file, not a web address or a folder; give a list of seeds with --seeds FILE"
        )
    if not names_a_folder(typed, beside):
        if re.fullmatch(r"[\w -]+(?:[/\\].*)?", typed) and not with_scheme(typed):
            raise UsageError(
                f"{typed[:100]!r} is not a web address, and there is no such folder;"
                " write one such as https://docs.example.com/guide/ or ./docs"
            )
        return parse_seed(text)
    if not written_path(typed) and with_scheme(typed):
        raise UsageError(f"{typed!r} is a folder, and may be a site too; write ./{typed} or https://{typed}")
    return folder_seed(path)


def source_at(where: str, text: str, beside: str) -> Seed:
    """As `parse_source`, with errors that open with `where`."""
    try:
        return parse_source(text, beside)
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None


def names_a_folder(typed: str, beside: str) -> bool:
    """Whether a text is written as a path, or is the name of a folder that is there."""
    if written_path(typed):
        return True
    return bool(typed) and "//" not in typed and os.path.isdir(os.path.join(beside, typed))


def folder_seed(path: str | os.PathLike[str]) -> Seed:
    """The source for a folder. Its name is its whole path, since many folders are called docs."""
    address = urls.file_address(os.fspath(path))
    if address.endswith("/"):
        raise UsageError("the whole disk cannot be a source; name the folder that holds the documents")
    return Seed(f"{address}/", unquote(address.removeprefix("file://")))
