"""A unified diff as lines to show. A paragraph is one long line, so the words that differ are marked."""

import re
from itertools import groupby, takewhile
from typing import NamedTuple

_WORD = re.compile(r"\w+|\W")
_HEADER_LINES = 2


class Line(NamedTuple):
    """One line of a diff: its first character, and the rest split around the words that differ."""

    sign: str
    before: str
    differing: str = ""
    after: str = ""


def diff_lines(diff: str) -> list[Line]:
    """The lines of a unified diff, without those that name its two sides."""
    plain = [Line(text[:1], text[1:]) for text in diff.rstrip("\n").split("\n")[_HEADER_LINES:]]
    lines: list[Line] = []
    for _, run in groupby(plain, key=lambda line: line.sign in "+-"):
        lines += _paired(list(run))
    return lines


def _paired(run: list[Line]) -> list[Line]:
    """Mark the differences in a run that replaces some lines with as many others."""
    removed = [line for line in run if line.sign == "-"]
    added = [line for line in run if line.sign == "+"]
    if not removed or len(removed) != len(added):
        return run
    return [*map(_against, removed, added), *map(_against, added, removed)]


def _against(line: Line, other: Line) -> Line:
    words, others = _WORD.findall(line.before), _WORD.findall(other.before)
    start = _shared(words, others)
    end = len(words) - _shared(words[start:][::-1], others[start:][::-1])
    if start == 0 and end == len(words):
        return line
    return Line(line.sign, "".join(words[:start]), "".join(words[start:end]), "".join(words[end:]))


def _shared(words: list[str], others: list[str]) -> int:
    """How many words the two begin with alike."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(words, others, strict=False))))
