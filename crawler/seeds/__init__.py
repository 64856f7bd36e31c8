"""Seeds as users type and save them: one address or folder, a list of addresses, or a TOML file."""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from crawler.errors import UsageError
from crawler.seeds.address import INVISIBLE, page_address, parse_seed
from crawler.seeds.folders import folder_seed, parse_source
from crawler.seeds.lists import listed_seeds
from crawler.seeds.tables import TomlFile, is_toml
from crawler.settings.fields import Seed

__all__ = ["Seeds", "page_address", "parse_seed", "read_seed_file", "read_seeds"]

Seeds = str | os.PathLike[str] | Iterable[str | os.PathLike[str] | Seed]


def read_seeds(seeds: Seeds, seed_file: str | os.PathLike[str] | None) -> list[Seed]:
    """A string is an address or a folder, and a Path is a folder or a seed file.

    A source that a file names keeps the settings that it has there.
    """
    items = [seeds] if isinstance(seeds, str | os.PathLike) else list(seeds)
    items = [
        folder_seed(one) if isinstance(one, os.PathLike) and os.path.isdir(one) else one for one in items
    ]
    files = [item for item in items if isinstance(item, os.PathLike)] + ([seed_file] if seed_file else [])
    filed = [(os.fspath(file), seed) for file in files for seed in read_seed_file(file)]
    addresses = {seed.url for _, seed in filed}
    typed = [("the arguments", parse_source(item)) for item in items if isinstance(item, str)]
    typed += [("the arguments", item) for item in items if isinstance(item, Seed)]
    return _distinct(filed + [(where, seed) for where, seed in typed if seed.url not in addresses])


def read_seed_file(path: str | os.PathLike[str]) -> list[Seed]:
    """The sources in a list of addresses or a TOML file, whatever its name. "-" is standard input."""
    name = os.fspath(path)
    file = None if name == "-" else os.path.abspath(os.path.expanduser(name))
    label = name if file else "standard input"
    lines = _read_lines(file, label)
    beside = os.path.dirname(file or "")
    placed = TomlFile(lines, label, file).seeds() if is_toml(lines) else listed_seeds(lines, label, beside)
    if not (seeds := _distinct(placed)):
        raise UsageError(f"{label} names no seed; write one address a line, or [[source]] tables with a url")
    return [replace(seed, file=file) for seed in seeds]


def _read_lines(file: str | None, label: str) -> list[str]:
    from crawler.decoding import to_text

    try:
        data = Path(file).read_bytes() if file else sys.stdin.buffer.read()
    except OSError as error:
        raise UsageError(f"cannot read {label}: {error.strerror}") from None
    text = to_text(data).translate(INVISIBLE).replace("\xa0", " ")
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise UsageError(f"{label} is not plain text; save it as text or CSV in UTF-8")
    if re.match(r"\s*<(?:\?xml|urlset|sitemapindex|!doctype|html)", text, re.IGNORECASE):
        raise UsageError(f"{label} is XML or HTML, not a list of seeds; give a sitemap by its web address")
    # A file copied from a manual or a chat may bring its code fence along.
    return ["" if re.fullmatch(r"```\w* *", line) else line for line in re.split(r"\r\r?\n|\r|\n", text)]


def _distinct(placed: Iterable[tuple[str, Seed]]) -> list[Seed]:
    seen: dict[str, tuple[str, Seed]] = {}
    names: dict[str, str] = {}
    for where, seed in placed:
        if names.setdefault(seed.url, seed.name) != seed.name:
            raise UsageError(
                f"{where}: this address is already the source {names[seed.url]!r}; "
                "one source can take several values of lang, versions and country"
            )
        first_place, first = seen.setdefault(seed.name, (where, seed))
        if seed.own != first.own or (seed.url != first.url and seed.name != parse_source(seed.url).name):
            raise UsageError(
                f"{where}: the name {seed.name!r} is taken by a different source ({first_place}); "
                "remove one, or give each its own name in a TOML file"
            )
    return [seed for _, seed in seen.values()]
