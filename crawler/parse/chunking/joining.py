"""Joins the sections that are too small to stand alone.

Every choice here depends on a section and its nearest neighbours only, so an edit leaves the chunks of
the rest of the page as they were.
"""

import zlib
from collections.abc import Callable, Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from crawler.models import Chunking
from crawler.parse.chunking.packing import tiny_size
from crawler.parse.chunking.sections import Section
from crawler.parse.chunking.tokens import Counted, Ruler


class Draft(NamedTuple):
    """A chunk's text, the section that it is known by, and where in the source it starts."""

    text: Counted
    section: Section
    offset: int


def _is_one_member(section: Section) -> bool:
    """Whether the headings under a section are parts of one member's description, such as "Returns"."""
    return section.is_member and sum(bool(part.name) for part in section.with_descendants()) == 1


class Joiner:
    """Joins tiny sections to neighbours under the same parent."""

    def __init__(self, cut: Callable[[Section], list[Draft]], ruler: Ruler, chunking: Chunking) -> None:
        self._cut = cut
        self._ruler = ruler
        self._budget = chunking.max_tokens
        self._tiny = tiny_size(chunking)

    def drafts(self, section: Section) -> list[Draft]:
        """The chunks of a section and of all those under it."""
        own = self._cut(section) if section.end > section.start else []
        if not section.children:
            return own
        members = list(filter(None, [own, *map(self.drafts, section.children)]))
        if _is_one_member(section):
            return self._filled([draft for member in members for draft in member])
        done: list[Draft] = []
        stray: Draft | None = None
        for is_tiny, group in groupby(members, lambda member: len(member) == 1 and self._is_tiny(member[0])):
            run = [draft for member in group for draft in member]
            if stray:
                run[:1], stray = self._joined(stray, run[0]), None
            if is_tiny:
                run = [draft for cluster in self._clusters(run) for draft in self._filled(cluster)]
            if is_tiny and len(run) == 1 and self._is_tiny(run[0]):
                stray, run = self._join_previous(section, done, run[0]), []
            done += run
        return [*done, stray] if stray else done

    def _is_tiny(self, draft: Draft) -> bool:
        return draft.text.tokens < self._tiny

    def _join_previous(self, parent: Section, done: list[Draft], draft: Draft) -> Draft | None:
        """Adds `draft` to the last chunk if that is its parent's or a sibling's, or else gives it back."""
        is_near = done and (done[-1].section is parent or done[-1].section.parent is parent)
        if is_near and len(joined := self._joined(done[-1], draft)) == 1:
            done[-1:] = joined
            return None
        return draft

    def _joined(self, first: Draft, second: Draft) -> list[Draft]:
        opening = self._ruler.ending(first.text, "\n\n")
        text = self._ruler.join([opening.text, second.text.text], opening.tokens + second.text.tokens)
        if text.tokens > self._budget:
            return [first, second]
        # A member that could stand alone keeps its name, whatever little goes before it.
        is_named_by_second = second.section.name and not self._is_tiny(second)
        return [Draft(text, second.section if is_named_by_second else first.section, first.offset)]

    def _filled(self, cluster: list[Draft]) -> list[Draft]:
        done = cluster[:1]
        for draft in cluster[1:]:
            done[-1:] = self._joined(done[-1], draft)
        return done

    def _clusters(self, run: list[Draft]) -> Iterator[list[Draft]]:
        """Cuts a run of tiny sections before each heading whose hash is the lowest around.

        Counting off from the start would move every later cut when one section is inserted.
        """
        places = [0, *accumulate(draft.text.tokens for draft in run)]
        hashes = [zlib.crc32("".join(draft.section.path[-1:]).encode()) for draft in run]
        start = 0
        for index in range(1, len(run)):
            here = places[index]
            window = range(max(1, index - self._tiny), min(len(run), index + self._tiny))
            rivals = (other for other in window if other != index and abs(places[other] - here) < self._tiny)
            has_room = self._tiny <= here <= places[-1] - self._tiny
            if has_room and all(hashes[index] < hashes[other] for other in rivals):
                yield run[start:index]
                start = index
        yield run[start:]
