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
_REORDERINGS = 5
_MOST_REMEMBERED = 50_000

_REPEATS = re.compile(r"((?:/[^/]+){1,4})\1\1(?=/)")
_DATED = re.compile(
    r"(?<![\d.])(?:1[89]|2\d)\d\d[-/](?:1[0-2]|0?[1-9])(?![\d.])|calendar|/cal/"
    r"|[?&](?:year|month|week|day|date)=|=[12]\d{9}(?:000)?(?:&|$)"
)
_DATE_WORDS = re.compile(
    r"\d+(?:st|nd|rd|th)?"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b"
)
_SAYS_EMPTY = re.compile(
    r"\bno (?:more )?(?:posts|results|items|entries|articles|events|matches)\b|nothing (?:found|here|to show)"
)
_NUMBER = re.compile(r"\d+")
_NUMBERED = re.compile(r"/\d+(?:/|\.html?)?$")
_TOKEN = re.compile(r"(?<![a-zA-Z0-9])(?=[a-zA-Z]*\d)[a-zA-Z0-9]{20,}")
_WORD = re.compile(r"[^\W_]+")
_LINK = re.compile(r"(\[[^\[\]]*)\]\(([^()\s?#]*)[^()\s]*\)")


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

    def judge(self, lines: set[int], parameters: frozenset[str], weight: int = 1) -> None:
        if lines <= self.lines:
            self.barren += weight
            if parameters in self.fruitful:
                self.fruitful[parameters] += weight
            return
        if len(self.lines) > _MOST_REMEMBERED:
            self.lines.clear()
        self.lines |= lines
        self.barren = self.fruitful[parameters] = 0

    def is_spent(self, parameters: frozenset[str], patience: int) -> bool:
        return min(self.barren, self.fruitful.get(parameters, patience)) >= patience


class Traps:
    """What one lane has learnt in this run."""

    def __init__(self) -> None:
        self._forget()

    def _forget(self) -> None:
        self._families: dict[str, _Family] = {}
        # Catch-all routes: the text of each page, and the pages that showed their parent's text again.
        self._text_of: dict[int, int] = {}
        self._echoes: Counter[int] = Counter()
        self._echoing: set[int] = set()
        # Session ids: the text at each bare address, and how often a decoration only repeated it.
        self._text_at: dict[int, int] = {}
        self._repeats: Counter[frozenset[str]] = Counter()
        self._meaningful: set[frozenset[str]] = set()
        # Facets in the path: an address for each set of segments, and the folders that reorder them.
        self._first_order: dict[int, str] = {}
        self._facets: dict[str, _Family] = {}

    def cuts(self, url: str, found_on: int | None) -> bool:
        if found_on in self._echoing and self._echoes[self._text_of.get(found_on, 0)] >= PATIENCE:
            return True
        bare, decoration = _undecorated(url)
        is_noise = self._repeats[decoration] >= PATIENCE and decoration not in self._meaningful
        if is_noise and hash(bare) in self._text_at:
            return True
        for folder, facets in self._facets.items():
            is_combination = url.startswith(folder) and "/" in url[len(folder) :].rstrip("/")
            if is_combination and facets.barren >= _REORDERINGS:
                return True
        name, patience = _family_of(url)
        return name in self._families and self._families[name].is_spent(_parameters(url), patience)

    def saw(self, url_id: int, url: str, found_on: int | None, markdown: str, text_hash: int) -> None:
        """Note a page that was found by a link."""
        if len(self._text_of) + len(self._families) > _MOST_REMEMBERED:
            self._forget()
        self._text_of[url_id] = text_hash
        if found_on is not None and self._text_of.get(found_on) == text_hash:
            self._echoes[text_hash] += 1
            self._echoing.add(url_id)
        self._note_decoration(url, text_hash)
        self._note_order(url, markdown)
        name, patience = _family_of(url)
        if name:
            says_empty = len(markdown) < 500 and _SAYS_EMPTY.search(markdown.lower())
            weight = -(-patience // PATIENCE) if says_empty else 1
            self._families.setdefault(name, _Family()).judge(
                _own_lines(url, markdown), _parameters(url), weight
            )

    def saw_redirect(self, url: str, target: str) -> None:
        """Such as a sign-in link on every page, each with its own way back."""
        if "?" in url and target.partition("?")[0] != url.partition("?")[0]:
            family = self._families.setdefault(_family_of(url)[0], _Family())
            family.judge({hash(target.replace(url.partition("?")[2], ""))}, _parameters(url))

    def _note_decoration(self, url: str, text_hash: int) -> None:
        bare, decoration = _undecorated(url)
        earlier = self._text_at.get(hash(bare))
        if earlier is None:
            self._text_at[hash(bare)] = text_hash
        elif decoration and earlier == text_hash:
            self._repeats[decoration] += 1
        elif decoration:
            self._meaningful.add(decoration)

    def _note_order(self, url: str, markdown: str) -> None:
        first = self._first_order.setdefault(hash(tuple(sorted(url.split("/")))), url)
        if first != url and len(self._facets) < PATIENCE:
            facets = self._facets.setdefault(urls.common_folder([first, url]), _Family())
            facets.judge(_own_lines(url, markdown), frozenset())


def _family_of(url: str) -> tuple[str, int]:
    address, mark, _ = url.partition("?")
    if _DATED.search(urls.target(url)):
        return _DATE_WORDS.sub("#", address.lower()) + mark, PATIENCE
    if mark:
        return address + mark, PATIENCE
    return (_NUMBER.sub("#", address), NUMBERED_PATIENCE) if _NUMBERED.search(url) else ("", 0)


def _parameters(url: str) -> frozenset[str]:
    return frozenset(pair.partition("=")[0] for pair in url.partition("?")[2].split("&") if pair)


def _undecorated(url: str) -> tuple[str, frozenset[str]]:
    """The address without its query and random tokens, and the names of what was taken off."""
    bare, tokens = _TOKEN.subn("", url.partition("?")[0])
    return bare, _parameters(url) | ({"/"} if tokens else set())


def _own_lines(url: str, markdown: str) -> set[int]:
    """A page's lines without its links to itself, and without the words that only echo its address."""
    target = unquote_plus(urls.target(url)).lower()
    echoed, text = set(_WORD.findall(target)), markdown[:20_000].lower()
    address = url.partition("?")[0].lower()
    text = _LINK.sub(lambda link: "" if link[2] == address else link[1], text)
    if _DATED.search(target):
        text = _DATE_WORDS.sub("", text)
    return {hash(tuple(w for w in _WORD.findall(line) if w not in echoed)) for line in text.splitlines()}
