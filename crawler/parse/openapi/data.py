"""JSON and YAML as plain values, and the means to read values that may have any shape."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import yaml

from crawler import limits
from crawler.models import Refusal
from crawler.parse.text import printable
from crawler.reasons import Reason

Object = dict[str, Any]

_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?")
_WORDS = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("null", "Null", "NULL", "~", ""), None),
}
_LINE_WIDTH = 80


class Number(str):
    """A number as it was written, so that version 1.10 does not become 1.1."""


def load(source: str) -> Any:
    """The value of a JSON or YAML text. Raises Refusal, which says where a broken one breaks."""
    with suppress(ValueError, RecursionError):  # YAML takes more, and so do the viewers
        return json.loads(source, parse_float=Number, parse_int=Number, parse_constant=Number, strict=False)
    try:
        return _from_events(printable(source))
    except yaml.MarkedYAMLError as error:
        language = "JSON" if source.lstrip().startswith("{") else "YAML"
        place = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Refusal(Reason.UNREADABLE, f"not valid {language}{place}: {error.problem}") from None


@dataclass(slots=True)
class _Collection:
    """A list or mapping whose end has not come yet. A mapping's keys and values take turns in `items`."""

    anchor: str | None
    size_before: int
    items: list[Any]


def _from_events(source: str) -> Any:
    """Build the first document by the rules of YAML 1.2, which OpenAPI prescribes.

    PyYAML's own loader follows 1.1, where `no` is false and 12:30 is 750. It also holds a tree of nodes fifty
    times the text's size, and lets aliases multiply without end. Tags are ignored, so none can run code.
    """
    stack = [_Collection(None, 0, [])]
    anchored: dict[str, tuple[Any, int]] = {}
    size, largest = 0, limits.MIB + limits.YAML_EXPANSION * len(source)
    events: Any = yaml.parse(source, Loader=yaml.CSafeLoader)
    for event in events:
        kind, anchor, size_before = type(event), None, size
        if kind is yaml.ScalarEvent:
            value, anchor = _scalar(event.value) if event.implicit[0] else event.value, event.anchor
            size += len(event.value) + 1
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            stack.append(_Collection(event.anchor, size, []))
            size += 1
            if len(stack) > limits.SPEC_NESTING:
                raise Refusal(Reason.TOO_COMPLEX, f"it is nested more than {limits.SPEC_NESTING} deep")
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            ended = stack.pop()
            value = _mapping(ended.items) if kind is yaml.MappingEndEvent else ended.items
            anchor, size_before = ended.anchor, ended.size_before
        elif kind is yaml.AliasEvent:
            value, repeated = _aliased(event, anchored, stack)
            size += repeated
            if size > largest:
                raise Refusal(Reason.TOO_COMPLEX, "its YAML aliases multiply it past the limit")
        elif kind is yaml.DocumentEndEvent:
            break
        else:
            continue
        if anchor:
            anchored[anchor] = value, size - size_before
        stack[-1].items.append(value)
    return stack[0].items[0] if stack[0].items else None


def _scalar(written: str) -> Any:
    return Number(written) if _NUMBER.fullmatch(written) else _WORDS.get(written, written)


def _mapping(items: list[Any]) -> Object:
    keys = (key if isinstance(key, str) else as_json(key) for key in items[::2])
    own = dict(zip(keys, items[1::2], strict=True))
    if "<<" not in own:
        return own
    merged = own.pop("<<")
    for other in merged if isinstance(merged, list) else [merged]:
        own = mapping(other) | own
    return own


def _aliased(event: Any, anchored: dict[str, tuple[Any, int]], stack: list[_Collection]) -> tuple[Any, int]:
    """The value that an alias stands for, and its size."""
    if any(outer.anchor == event.anchor for outer in stack):
        return {"description": "The same as the object that holds it."}, 1
    if event.anchor not in anchored:
        raise yaml.MarkedYAMLError(
            problem=f"no anchor is named {event.anchor}", problem_mark=event.start_mark
        )
    return anchored[event.anchor]


def mapping(value: Any) -> Object:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    """A list as it is, and a lone value as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def text(value: Any) -> str:
    return printable(value).strip() if isinstance(value, str) else ""


def as_json(value: Any, margin: str | None = None) -> str:
    """A value as JSON: on one line, or with a margin, on as many as it needs."""
    if isinstance(value, Number):
        return value
    if not isinstance(value, dict | list):
        return printable(json.dumps(value, ensure_ascii=False))
    inner = None if margin is None else margin + "  "
    if isinstance(value, dict):
        items, brackets = [f"{as_json(str(key))}: {as_json(v, inner)}" for key, v in value.items()], "{}"
    else:
        items, brackets = [as_json(item, inner) for item in value], "[]"
    if inner is None or sum(map(len, items)) < _LINE_WIDTH:
        return brackets[0] + ", ".join(items) + brackets[1]
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{margin}{brackets[1]}"


def size_of(value: Any) -> int:
    """Roughly the characters that a value holds, however its file is indented."""
    size, waiting = 0, [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.values()
            size += sum(map(len, value))
        elif isinstance(value, list):
            waiting += value
        size += len(value) + 1 if isinstance(value, str) else 1
    return size
