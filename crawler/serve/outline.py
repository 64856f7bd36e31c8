"""The parts of a page that a reader can ask for: by a heading, a definition's name or an anchor."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from crawler.errors import UsageError
from crawler.models import Anchor, Anchors
from crawler.parse.chunking.places import Place, locate, places
from crawler.wording import some

SECTIONS_NAMED = 40
_NEAREST_NAMED = 3
_LONGEST_NAME = 200
_OPENING_LETTERS = 80
_TARGET_OR_SIGN = re.compile(r"]\([^)\s]*\)|\W")


@dataclass(frozen=True)
class Part:
    """A heading or a definition and all that lies under it, in characters of the page."""

    path: tuple[str, ...]
    start: int
    end: int


class Outline:
    """One page's parts. Asking for one that it lacks raises a UsageError that names the nearest."""

    def __init__(self, markdown: str, anchors: Anchors) -> None:
        self._markdown, self._anchors = markdown, anchors
        self._line_starts = [0, *accumulate(len(line) + 1 for line in markdown.split("\n"))]
        self.whole = Part((), 0, len(markdown))

    @cached_property
    def parts(self) -> list[Part]:
        return [self._part(place) for place in places(self._markdown, self._anchors)]

    def at(self, fragment: str) -> Part:
        """The definition that a URL's fragment leads to, or else from there to the end of its section."""
        if place := locate(self._markdown, self._anchors, fragment, fragment_only=True):
            return self._part(place)
        nearest = [f"#{name}" for name in self.nearest_anchors(fragment)]
        raise self._missing(f"anchor #{fragment[:_LONGEST_NAME]}", nearest)

    def named(self, name: str) -> Part:
        """The part with this heading, path of headings, definition or anchor."""
        if place := locate(self._markdown, self._anchors, name):
            return self._part(place)
        nearest = _nearest(name, [part.path[-1] for part in self.parts])
        raise self._missing(f"section {name[:_LONGEST_NAME]!r}", nearest)

    def nearest_anchors(self, fragment: str) -> list[str]:
        fragments = [unquote(Anchor(*entry).fragment) for entry in self._anchors]
        return _nearest(unquote(fragment), [name for name in fragments if name])

    def chunk_at(self, fragment: str, chunks: list[dict[str, Any]]) -> dict[str, Any] | None:
        """The one of the page's chunks in which a fragment lands, or None if it lands nowhere."""
        if cited := [chunk for chunk in chunks if unquote(chunk["anchor"] or "") == unquote(fragment)]:
            return cited[0]
        place = locate(self._markdown, self._anchors, fragment, fragment_only=True)
        if place is None or not chunks:
            return None
        part = self._part(place)
        # Chunks do not record their place, so look for the part's first line, starting where it should be.
        ends = list(accumulate(len(chunk["text"]) for chunk in chunks))
        likeliest = bisect_left(ends, ends[-1] * part.start / max(self.whole.end, 1))
        nearby = [chunks[n] for n in sorted(range(len(chunks)), key=lambda n: abs(n - likeliest))]
        opening = _letters(self._markdown[part.start :].partition("\n")[0])[:_OPENING_LETTERS]
        return next((chunk for chunk in nearby if opening in _letters(chunk["text"])), nearby[0])

    def _part(self, place: Place) -> Part:
        start, end = (min(self._line_starts[line], self.whole.end) for line in (place.start, place.end))
        return Part(place.path, start, end)

    def _missing(self, what: str, nearest: list[str]) -> UsageError:
        if nearest:
            return UsageError(f"the page has no {what}; the nearest: {', '.join(nearest)}")
        sections = some([part.path[-1] for part in self.parts], SECTIONS_NAMED) or "none"
        return UsageError(f"the page has no {what}; its sections are: {sections}")


def _letters(markdown: str) -> str:
    """What a chunk and its page spell alike, as a chunk has no link targets."""
    return _TARGET_OR_SIGN.sub("", markdown)


def _nearest(wanted: str, names: list[str]) -> list[str]:
    """The names that hold the wanted one, the shortest first, and then those spelt most like it."""
    wanted = wanted[:_LONGEST_NAME].casefold()
    holding = sorted((name for name in names if wanted in name.casefold()), key=len)
    # A member is often asked for without the module and class before it.
    spellings = {name.casefold().rpartition(".")[2]: name for name in reversed(names)}
    spellings |= {name.casefold(): name for name in names}
    alike = [spellings[spelling] for spelling in get_close_matches(wanted, spellings, _NEAREST_NAMED)]
    return list(dict.fromkeys(holding + alike))[:_NEAREST_NAMED]
