"""Endless URL spaces. A family of URLs is cut off once it has long brought nothing new.

Real pagination and real versions keep bringing new lines, so no count of pages alone ever cuts them.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import unquote_plus

from crawler import urls

PATIENCE = 15
# Numbered paths that differ only in their number are usually real, so they get far more rope.
NUMBERED_PATIENCE = 1_000
_MOST_REMEMBERED = 50_000

_REPEATS = re.compile(r"((?:/[^/]+){1,4})\1\1(?=/)")
_DATED = re.compile(
    r"(?<![\d.])(?:1[89]|2\d)\d\d[-/](?:1[0-2]|0?[1-9])(?![\d.])|calendar|/cal/|[?&](?:year|month|week|day|date)="
)
_DATE_WORDS = re.compile(
    r"\d+(?:st|nd|rd|th)?|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b"
)
_NUMBER = re.compile(r"\d+")
_NUMBERED = re.compile(r"/\d+(?:/|\.html?)?$")
_WORD = re.compile(r"[^\W_]+")
_LINK = re.compile(r"\[[^\[\]]*\]\([^()\s]*\)")


def repeats_itself(path: str) -> bool:
    """The mark of a relative link that resolves one level deeper each time."""
    if path.count("/") < 4:
        return False
    return bool(_REPEATS.search(path)) or Counter(filter(None, path.split("/"))).most_common(1)[0][1] > 3


@dataclass
class _Family:
    lines: set[int] = field(default_factory=set)
    barren: int = 0  # pages in a row with nothing new
    # The same for each set of parameter names that has brought something, so that junk cannot bury it.
    fruitful: dict[frozenset[str], int] = field(default_factory=dict)


class Traps:
    """What one lane has learnt in this run."""

    def __init__(self) -> None:
        self._families: dict[str, _Family] = {}
        self._text_of: dict[int, int] = {}
        self._echoes: Counter[int] = Counter()
        self._echoing: set[int] = set()

    def cuts(self, url: str, found_on: int | None) -> bool:
        if found_on in self._echoing and self._echoes[self._text_of.get(found_on, 0)] >= PATIENCE:
            return True
        name, patience = _family_of(url)
        family = self._families.get(name)
        if family is None or family.barren < patience:
            return False
        return family.fruitful.get(_parameters(url), patience) >= patience

    def saw(self, url_id: int, url: str, found_on: int | None, markdown: str, text_hash: int) -> None:
        """Note a page that was found by a link."""
        if len(self._text_of) + len(self._families) > _MOST_REMEMBERED:
            for memory in (self._families, self._text_of, self._echoes, self._echoing):
                memory.clear()
        self._text_of[url_id] = text_hash
        # A catch-all route shows the page that was just left once more.
        if found_on is not None and self._text_of.get(found_on) == text_hash:
            self._echoes[text_hash] += 1
            self._echoing.add(url_id)
        name, _ = _family_of(url)
        if name:
            self._judge(self._families.setdefault(name, _Family()), url, markdown)

    def _judge(self, family: _Family, url: str, markdown: str) -> None:
        lines, parameters = _own_lines(url, markdown), _parameters(url)
        if lines <= family.lines:
            family.barren += 1
            if parameters in family.fruitful:
                family.fruitful[parameters] += 1
            return
        if len(family.lines) > _MOST_REMEMBERED:
            family.lines.clear()
        family.lines |= lines
        family.barren = family.fruitful[parameters] = 0


def _family_of(url: str) -> tuple[str, int]:
    address, mark, _ = url.partition("?")
    if _DATED.search(urls.target(url)):
        return _DATE_WORDS.sub("#", address.lower()) + mark, PATIENCE
    if mark:
        return address + mark, PATIENCE
    return (_NUMBER.sub("#", address), NUMBERED_PATIENCE) if _NUMBERED.search(url) else ("", 0)


def _parameters(url: str) -> frozenset[str]:
    return frozenset(pair.partition("=")[0] for pair in url.partition("?")[2].split("&"))


def _own_lines(url: str, markdown: str) -> set[int]:
    """A page's lines without their links, and without the words that only echo its address."""
    target = unquote_plus(urls.target(url)).lower()
    echoed, text = set(_WORD.findall(target)), markdown[:20_000].lower()
    address = url.partition("?")[0].lower()
    text = _LINK.sub(lambda link: "" if address in link[0] else link[0].partition("](")[0], text)
    if _DATED.search(target):
        text = _DATE_WORDS.sub("", text)
    return {hash(tuple(w for w in _WORD.findall(line) if w not in echoed)) for line in text.splitlines()}
