"""Takes what a source asks to have redacted out of a page, before anything of it is stored."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from html import unescape
from urllib.parse import unquote

from crawler.errors import UsageError
from crawler.models import Anchor, Anchors, Page

MARK = "REDACTED"  # no brackets or spaces, so that a link or a table around it stays whole

# Chinese and Japanese put no space between an address and the words around it.
_LETTER = r"[^\W\u2e80-\ud7ff\uff00-\uffef]"
# The look-behind makes each run of letters be tried once. "logo@2x.png" is a file.
_EMAIL = (
    rf"(?<!{_LETTER}|[.+%'-])[.+%'_-]*+(?P<secret>{_LETTER}(?>(?:{_LETTER}++|[.+%'-]++)*)@(?:[\w-]++\.)+"
    r"(?!(?:png|jpe?g|gif|svg|webp|avif)\b)(?:xn--[a-z0-9-]+|[a-zA-Z]{2,}|[а-я]{2,}))"
)
_ESCAPE = re.compile(r"(?i)\\[!-/:-@\[-`{-~]|&#?\w{2,8};|%[0-9a-f]{2}(?:%[89ab][0-9a-f]){0,3}")

Span = tuple[int, int]


def redacted(page: Page, rules: Sequence[str]) -> Page:
    """`rules` are regular expressions, or the word "email"."""
    if not (patterns := [_pattern(rule) for rule in rules]):
        return page
    spans = _spans(page.markdown, patterns)
    anchors = _moved(page.anchors, page.markdown, spans)
    return replace(
        page,
        title=_without(page.title, _spans(page.title, patterns)),
        markdown=_without(page.markdown, spans),
        # An address with a hole in it leads nowhere, so it goes whole.
        anchors=tuple(entry for entry in anchors if not _is_secret(Anchor(*entry), patterns)),
        canonical=None if _spans(page.canonical or "", patterns) else page.canonical,
        links=tuple(link for link in page.links if not _spans(link, patterns)),
    )


def _is_secret(anchor: Anchor, patterns: list[re.Pattern[str]]) -> bool:
    return bool(_spans(anchor.fragment, patterns) or _spans(anchor.name, patterns))


@lru_cache(maxsize=64)
def _pattern(rule: str) -> re.Pattern[str]:
    try:
        return re.compile(_EMAIL if rule == "email" else rule)
    except re.error as error:
        raise UsageError(f"redact: {rule!r} is not a regular expression: {error}") from error


def _spans(text: str, patterns: list[re.Pattern[str]]) -> list[Span]:
    """What matches in the text as it is written, or as it reads once its escapes are undone."""
    plain, places, shifts = _unescaped(text)

    def written(place: int) -> int:
        return place + shifts[bisect_left(places, place)]

    spans = list(_matches(text, patterns))
    if places:
        spans += [(written(start), written(end)) for start, end in _matches(plain, patterns)]
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _matches(text: str, patterns: list[re.Pattern[str]]) -> Iterator[Span]:
    for pattern in patterns:
        group = "secret" if pattern.pattern == _EMAIL else 0
        yield from (match.span(group) for match in pattern.finditer(text) if match[0])


def _unescaped(text: str) -> tuple[str, list[int], list[int]]:
    """The text without escapes, where in it each one ends, and how much shorter it is after each."""
    places: list[int] = []
    shifts = [0]

    def undo(match: re.Match[str]) -> str:
        escape = match[0]
        plain = escape[1] if escape[0] == "\\" else unescape(escape) if escape[0] == "&" else unquote(escape)
        places.append(match.start() - shifts[-1] + len(plain) - 1)
        shifts.append(shifts[-1] + len(escape) - len(plain))
        return plain

    return _ESCAPE.sub(undo, text), places, shifts


def _without(text: str, spans: list[Span]) -> str:
    bounds = [0, *(place for span in spans for place in span), len(text)]
    return MARK.join(text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))


def _moved(anchors: Anchors, text: str, spans: list[Span]) -> Anchors:
    """The anchors' lines once the line feeds inside `spans` are gone."""
    joined: list[int] = []
    line = done = 0
    for start, end in spans:
        line += text.count("\n", done, start)
        inside = text.count("\n", start, end)
        joined += range(line, line + inside)
        line, done = line + inside, end

    def moved(line: int) -> int:
        return line - bisect_left(joined, line)

    marks = (Anchor(*entry) for entry in anchors)
    return tuple(
        mark._replace(line=moved(mark.line), end=mark.end and moved(mark.end)).entry for mark in marks
    )
