"""Seeds as users type and save them: one address, a list of addresses, or a TOML file."""

import csv
import os
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from crawler import checks, urls
from crawler.errors import UsageError
from crawler.options import CHUNK_FIELDS, check_options, setting_name
from crawler.settings import Options, Seed

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad"))
_WRAPPING = "\"'`<>“”‘’„«» "
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*|[0-9a-f:]+")
_FILE_NAME = re.compile(
    r"[^/]*\.(?:txt|toml|csv|tsv|xml|gz|json|ya?ml|html?|xlsx?|pdf|db|lst|list)", re.IGNORECASE
)
_COMMENT = re.compile(r"""(?:^["']?|\s)#.*""")
_BULLET = re.compile(r"^(?:[-*+] |[•·◦▪–—]|\d+[.)] )\s*(?:\[[ x]] )?")
_MARKDOWN_LINK = re.compile(r"^\[[^]]*]\((\S+)\)(?:[:\s].*)?$")
_BETWEEN_ADDRESSES = re.compile(r"""[,;]*\s+|[,;]+(?=["']|https?://)""")
_LONGEST_LINE = 10_000
_HEADINGS = [  # of a spreadsheet's column of addresses, the surest first
    rf"(?i)(?<![a-z])(?:{words})[\s:]*$"
    for words in ("urls?", "links?|address(?:es)?|seeds?", "(?:web)?sites?|domains?|hosts?|sources?|docs")
]
_TOML_TABLE = re.compile(r"""\s*\[\[?\s*["']?([A-Za-z_][\w-]*)["']?(?:\.([\w-]+))?\s*]]?\s*(?:#|$)""")
_TOML_KEY = re.compile(r"""\s*["']?([\w-]+)["']?(?:\.[\w-]+)?\s*=""")


def parse_seed(text: str) -> Seed:
    """A source from its address. A bare host name means https."""
    typed = text.translate(_INVISIBLE).strip().strip(_WRAPPING)
    address = _with_scheme(typed)
    url = urls.resolve(address, hash_routes=True) if address else None
    if url is None or not _HOST.fullmatch(urls.host(url)):
        raise UsageError(_not_an_address(typed))
    login = re.match(r"[^/]*//([^/?#]+)@", address)
    user, _, password = login[1].partition(":") if login else ("", "", "")
    own = check_options({"basic_auth": f"{unquote(user)}:{unquote(password)}"}) if login else {}
    return Seed(url, url.partition("://")[2].rstrip("/"), own)


def _with_scheme(typed: str) -> str:
    """The address with its scheme, or nothing for what only a lenient parser would take for one."""
    if not typed.isprintable() or re.search(r"(?:[\s,;]|^https?://)https?://", typed):
        return ""
    if typed.lower().startswith(("http://", "https://")):
        return typed
    authority = re.split("[/?#]", typed.removeprefix("//"))[0]
    login, _, host = authority.rpartition("@")
    named = re.fullmatch(r"(?i)localhost|.+:\d+|\[.+]|(?:\d+\.){3}\d+|[^.].*\.[^\W\d][\w-]+\.?", host)
    mistaken = _SCHEME.match(host) or _FILE_NAME.fullmatch(typed) or " " in typed or "\\" in typed
    is_mail = login.lower().startswith("mailto:") or (login and ":" not in login)
    if not named or mistaken or is_mail or os.path.isfile(typed):
        return ""
    return "https://" + typed.removeprefix("//")


def _not_an_address(typed: str) -> str:
    shown = repr(re.sub(r"^(\w+:/+)?.*@", r"\1***@", typed, flags=re.DOTALL)[:100])
    if os.path.isfile(typed):
        return f"{shown} is a file, not a web address; give a list of seeds with --seeds FILE"
    return f"{shown} is not a web address; write one such as https://docs.example.com/guide/"


def read_seed_file(path: str | os.PathLike[str]) -> list[Seed]:
    """The sources in a list of addresses or a TOML file, whatever its name. "-" is standard input."""
    name = os.fspath(path)
    file = None if name == "-" else os.path.abspath(os.path.expanduser(name))
    label = name if file else "standard input"
    lines = _read_lines(file, label)
    placed = _TomlFile(lines, label, file).seeds() if _is_toml(lines) else _listed_seeds(lines, label)
    if not (seeds := _distinct(placed)):
        raise UsageError(f"{label} names no seed; write one address a line, or [[source]] tables with a url")
    return [replace(seed, file=file) for seed in seeds]


def _read_lines(file: str | None, label: str) -> list[str]:
    from w3lib.encoding import html_to_unicode

    try:
        data = Path(file).read_bytes() if file else sys.stdin.buffer.read()
    except OSError as error:
        raise UsageError(f"cannot read {label}: {error.strerror}") from None
    text = html_to_unicode("text/plain", data)[1].translate(_INVISIBLE).replace("\xa0", " ")
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise UsageError(f"{label} is not plain text; save it as text or CSV in UTF-8")
    if re.match(r"\s*<(?:\?xml|urlset|sitemapindex|!doctype|html)", text, re.IGNORECASE):
        raise UsageError(f"{label} is XML or HTML, not a list of seeds; give a sitemap by its web address")
    # A file copied from a manual or a chat may bring its code fence along.
    return ["" if re.fullmatch(r"```\w* *", line) else line for line in re.split(r"\r\r?\n|\r|\n", text)]


def _distinct(placed: Iterator[tuple[str, Seed]]) -> list[Seed]:
    seen: dict[str, tuple[str, Seed]] = {}
    for where, seed in placed:
        first_place, first = seen.setdefault(seed.name, (where, seed))
        if seed.own != first.own or (seed.url != first.url and seed.name != parse_seed(seed.url).name):
            raise UsageError(
                f"{where}: the name {seed.name!r} is taken by a different source ({first_place}); "
                "remove one, or give each its own name in a TOML file"
            )
    return [seed for _, seed in seen.values()]


def _seed_at(where: str, text: str) -> Seed:
    try:
        return parse_seed(text)
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None


def _listed_seeds(lines: list[str], label: str) -> Iterator[tuple[str, Seed]]:
    if long := next((number for number, line in enumerate(lines, 1) if len(line) > _LONGEST_LINE), None):
        raise UsageError(f"{label}, line {long} is too long; write one address a line")
    start, delimiter, column = _find_header(lines)
    rows = _column(lines[start:], delimiter, column) if delimiter else enumerate(lines[start:], 1)
    try:
        for number, row in rows:
            where = f"{label}, line {start + number}"
            for address in [row] if delimiter else _addresses(_COMMENT.sub("", row), where):
                yield where, _seed_at(where, address)
    except csv.Error:
        raise UsageError(f"{label} has a quotation mark that does not close at the end of its cell") from None


def _column(lines: list[str], delimiter: str, column: int) -> Iterator[tuple[int, str]]:
    """A spreadsheet's cells in one column, each with the number of its line."""
    text = (line.rstrip(" ") + "\n" for line in lines)
    table = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    for cells in table:
        if any(map(str.strip, cells)) and not re.match(r"#(?!\d+$)", cells[0]):
            yield table.line_num, "".join(cells[column : column + 1])


def _find_header(lines: list[str]) -> tuple[int, str, int]:
    """For a spreadsheet: how many lines lead up to its data, its delimiter and its column of addresses."""
    found = 0, "", 0
    for count, line in enumerate(lines, 1):
        row = re.sub(r"^\s*#(?![,;\t]).*", "", line)
        delimiter = max("\t,;", key=row.count)
        cells = [cell.strip(_WRAPPING) for cell in next(csv.reader([row], delimiter=delimiter), [])]
        if "://" in row or any(_with_scheme(word) for cell in cells for word in cell.split()):
            break
        columns = [n for heading in _HEADINGS for n, cell in enumerate(cells) if re.search(heading, cell)]
        if columns:
            found = count, delimiter if len(cells) > 1 else "", columns[0]
    return found


def _addresses(row: str, where: str) -> list[str]:
    """The addresses on a line that no header explains."""
    row = _MARKDOWN_LINK.sub(r"\1", _BULLET.sub("", row.strip())).strip("\t,; ")
    parts = [part.strip(_WRAPPING) for part in _BETWEEN_ADDRESSES.split(row) if part.strip(_WRAPPING)]
    full = [part for part in parts if "://" in part]
    if "\t" in row and len(full) == 1:  # pasted from a spreadsheet, with its other columns
        return full
    if row[:1] not in _WRAPPING and any(re.match(r"[^?@]*[,;][^=@]*$", part) for part in parts):
        raise UsageError(
            f"{where}: a comma or semicolon may end the address or belong to it; put the address in quotes, "
            "or add a header row that names the url column"
        )
    return parts


def _is_toml(lines: list[str]) -> bool:
    first = next((line for line in lines if _COMMENT.sub("", line).strip()), "")
    return bool(_TOML_TABLE.match(first) or (_TOML_KEY.match(first) and not first.startswith("sep=")))


@dataclass(frozen=True)
class _TomlFile:
    lines: list[str]
    label: str
    file: str | None

    def seeds(self) -> Iterator[tuple[str, Seed]]:
        document = self._parse()
        defaults, sources = document.get("defaults", {}), document.get("source", [])
        if not isinstance(defaults, dict):
            raise UsageError(f"{self._place('defaults')}: write [defaults], once and in single brackets")
        if not isinstance(sources, list) or not all(isinstance(source, dict) for source in sources):
            raise UsageError(f"{self._place('source')}: write [[source]], in double brackets, above each url")
        shared = self._options(defaults, "defaults", 0)
        for index, source in enumerate(sources):
            yield self._place("source", index), replace(self._source(source, index), defaults=shared)

    def _parse(self) -> dict[str, Any]:
        text = "\n".join(self.lines)
        try:
            document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            hint = "; use straight quotes, not curly ones" if re.search("[=[,] *[“‘„]", text) else ""
            raise UsageError(f"{self.label} is not valid TOML: {error}{hint}") from None
        if stray := next((key for key in document if key not in ("defaults", "source")), None):
            raise UsageError(
                f"{self._place(stray)}: {stray!r} is neither [defaults] nor [[source]], nor under one"
            )
        return document

    def _source(self, table: Mapping[str, Any], index: int) -> Seed:
        own = self._options(table, "source", index)
        url, name = own.pop("url", ""), own.pop("name", "")
        if not url:
            raise UsageError(f"{self._place('source', index)}: this [[source]] needs a url")
        seed = _seed_at(self._place("source", index, "url"), url)
        return replace(seed, name=name or seed.name, own={**seed.own, **own})

    def _options(self, table: Mapping[str, Any], kind: str, index: int) -> Options:
        options: Options = {}
        for written, value in table.items():
            try:
                key = setting_name(written, also=("url", "name"))
                if key in options:
                    raise UsageError(f"{key} is set twice")
                options[key] = self._value(kind, key, value)
            except UsageError as error:
                raise UsageError(f"{self._place(kind, index, written)}: {error}") from None
        return options

    def _value(self, kind: str, key: str, value: object) -> Any:
        if key in CHUNK_FIELDS and kind == "source":
            raise UsageError(f"{key} holds for the whole corpus; move it to [defaults]")
        if key not in ("url", "name"):
            return check_options({key: value}, folder=os.path.dirname(self.file or ""))[key]
        if kind == "defaults":
            raise UsageError(f"{key} belongs under a [[source]]")
        try:
            return checks.text(value)
        except UsageError as error:
            raise UsageError(f"{key} {error}") from None

    def _place(self, table: str, index: int = 0, key: str = "") -> str:
        """The line of a key, or failing that of its table. tomllib keeps no positions."""
        line = self._positions.get((table, index, key)) or self._positions.get((table, index, ""))
        return f"{self.label}, line {line}" if line else self.label

    @cached_property
    def _positions(self) -> dict[tuple[str, int, str], int]:
        positions: dict[tuple[str, int, str], int] = {}
        table, seen = "", Counter[str]()
        for number, line in enumerate(self.lines, 1):
            if header := _TOML_TABLE.match(line):
                table = header[1]
                seen[table] += not header[2]
                positions.setdefault((table, max(seen[table] - 1, 0), header[2] or ""), number)
            elif key := _TOML_KEY.match(line):
                positions.setdefault((table, seen[table] - 1, key[1]) if table else (key[1], 0, ""), number)
        return positions
