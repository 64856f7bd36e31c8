"""A TOML seed file: [defaults] and [[source]] tables, with each fault traced to its line."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from crawler.errors import UsageError
from crawler.seeds.address import COMMENT
from crawler.seeds.folders import source_at
from crawler.settings import checks
from crawler.settings.fields import CHUNK_FIELDS, Options, Seed
from crawler.settings.layers import check_options, setting_name

_TOML_TABLE = re.compile(r"""\s*\[\[?\s*["']?([A-Za-z_][\w-]*)["']?(?:\.([\w-]+))?\s*]]?\s*(?:#|$)""")
_TOML_KEY = re.compile(r"""\s*["']?([\w-]+)["']?(?:\.[\w-]+)?\s*=""")


def is_toml(lines: list[str]) -> bool:
    first = next((line for line in lines if COMMENT.sub("", line).strip()), "")
    return bool(_TOML_TABLE.match(first) or (_TOML_KEY.match(first) and not first.startswith("sep=")))


@dataclass(frozen=True)
class TomlFile:
    """A seed file in TOML. It keeps its lines, so that an error can name one."""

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
        seed = source_at(self._place("source", index, "url"), url, os.path.dirname(self.file or ""))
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
