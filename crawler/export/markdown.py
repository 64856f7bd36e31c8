"""A folder of Markdown files with front matter, laid out as the sites are."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from crawler.export.columns import PAGES, Row
from crawler.export.text import json_line

_NAME_BYTES = 80
_FOLDER_BYTES = 120  # with the name, this leaves room under the 260 characters of a Windows path
_ENDING = re.compile(r"\.(html?|mdx?)$", re.IGNORECASE)
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")


def write_markdown(pages: Iterable[Row], folder: Path) -> None:
    """The folder must be empty: the files in it are the record of which names are taken."""
    for page in pages:
        path = folder / file_name(page)
        if path.exists():
            identity = json_line([page["source"], page["country"], page["url"]])
            path = path.with_stem(f"{path.stem}~{hashlib.sha256(identity.encode()).hexdigest()[:12]}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="") as file:
            file.write(_front_matter(page) + page["markdown"].removesuffix("\n") + "\n")


def file_name(page: Row) -> PurePosixPath:
    """Lower case and of a few safe characters, so that every file system tells the same names apart."""
    address = urlsplit(page["url"])
    *folders, last = map(unquote, address.path.split("/"))
    stem = " ".join(filter(None, (_ENDING.sub("", last) or "index", address.query, address.fragment)))
    path = PurePosixPath()
    for part in filter(None, (page["country"], address.netloc, *folders)):
        # No folder ends in .md, so none can take the name of a file.
        deeper = path / re.sub(r"\.md$", "-md", _safe(part))
        if len(str(deeper).encode()) > _FOLDER_BYTES:
            break
        path = deeper
    return path / f"{_safe(stem)}.md"


def _safe(name: str) -> str:
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    kept = "".join(c if c in "._" or unicodedata.category(c)[0] in "LMN" else " " for c in folded)
    short = "-".join(kept.split()).encode()[:_NAME_BYTES].decode(errors="ignore").strip(".-") or "_"
    return f"_{short}" if _RESERVED.match(short) else short


def _front_matter(page: Row) -> str:
    """Each value is JSON, which is YAML too, so no title can add a key."""
    names = [name for name in PAGES if name != "markdown" and page[name] not in (None, [])]
    return "---\n" + "".join(f"{name}: {json_line(page[name])}\n" for name in names) + "---\n\n"
