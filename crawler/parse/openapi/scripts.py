"""Reads settings out of JavaScript, as far as they are literals, variables and sums of strings."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from crawler.models import Refusal
from crawler.parse.openapi.data import Number, load

_STRING = r""""(?>[^"\\\n]++|\\.)*"|'(?>[^'\\\n]++|\\.)*'|`(?>[^`\\]++|\\.)*`"""
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|(?<![:\\])//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)")
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|[\[\]{{}}]")
_STRING_OR_KEY = re.compile(rf"({_STRING})|(\w):")
_TERM = re.compile(rf"\s*+(?:(?P<string>{_STRING})|(?P<name>[\w$.]++)(?![(\[]))\s*+(?P<more>\+)?")
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))")
_JSON = json.JSONDecoder(parse_float=Number, parse_int=Number, strict=False)
_MOST_TRIES = 20  # places where one name is given a value
_DEEPEST = 4  # variables that are defined by others


class Scripts:
    """The scripts that start a viewer on the page at `url`, and others whose variables they may use."""

    def __init__(self, starters: list[str], others: list[str], url: str) -> None:
        self._starters = _without_comments("\n;".join(starters))
        self._others = others
        self._known: dict[str, Any] = {}
        place = urlsplit(url)
        self._location = {
            "origin": f"{place.scheme}://{place.netloc}",
            "protocol": f"{place.scheme}:",
            "host": place.netloc,
            "hostname": place.hostname or "",
            "pathname": place.path,
            "href": url,
        }

    def values(self, *names: str) -> Iterator[Any]:
        """What is given to these names, as `name: value`, `name = value` or `name(value`."""
        for name in names:
            yield from self._given(name, self._starters, 0)

    def _given(self, name: str, source: str, depth: int) -> Iterator[Any]:
        places = re.finditer(rf"""(?<![\w$-]){name}["']?\s*+(?:[:(]|=(?!=))\s*+""", source)
        for place in islice(places, _MOST_TRIES):
            if value := self._value(source, place.end(), depth):
                yield value

    def _value(self, source: str, start: int, depth: int) -> Any:
        if source.startswith(("{", "["), start):
            return _literal(source, start)
        if source.startswith("JSON.parse(", start):
            with suppress(Refusal):
                return load(str(self._value(source, start + len("JSON.parse("), depth)))
        terms: list[Any] = []
        while term := _TERM.match(source, start):
            terms.append(
                self._string(term["string"], depth) if term["string"] else self._variable(term["name"], depth)
            )
            start = term.end()
            if not term["more"]:
                are_strings = all(isinstance(value, str) for value in terms)
                return "".join(terms) if are_strings else terms[0] if len(terms) == 1 else None
        return None

    def _string(self, written: str, depth: int) -> str | None:
        pieces = re.split(r"\$\{([^{}]*)\}", written[1:-1]) if written[0] == "`" else [written[1:-1]]
        values = [
            self._variable(piece, depth) if index % 2 else _ESCAPE.sub(_unescaped, piece)
            for index, piece in enumerate(pieces)
        ]
        return "".join(values) if all(isinstance(value, str) for value in values) else None

    def _variable(self, name: str, depth: int) -> Any:
        if "location." in name:
            return self._location.get(name.rpartition(".")[2])
        if name not in self._known and depth < _DEEPEST:
            self._known[name] = None  # so that one which is defined by itself ends
            declaration = rf"(?:var|let|const)\s+{re.escape(name)}" if "." not in name else re.escape(name)
            sources = (self._starters, *self._others)
            values = (value for source in sources for value in self._given(declaration, source, depth + 1))
            self._known[name] = next(values, None)
        return self._known.get(name)


def _without_comments(source: str) -> str:
    return _STRING_OR_COMMENT.sub(r"\1", source)


def _unescaped(escape: re.Match[str]) -> str:
    if number := escape[1] or escape[2]:
        return chr(int(number, 16))
    return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[3], escape[3])


def _literal(source: str, start: int) -> Any:
    """The object or array that starts here. YAML reads JavaScript's bare keys and single quotes."""
    with suppress(ValueError, RecursionError):
        return _JSON.raw_decode(source, start)[0]
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(source, start):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if not depth:
            spaced = _STRING_OR_KEY.sub(lambda key: key[1] or f"{key[2]}: ", source[start : token.end()])
            with suppress(Refusal):
                return load(spaced.replace("\t", " "))
            break
    return None
