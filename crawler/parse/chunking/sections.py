"""A page's tree of sections, and the joining of those too small to stand alone.

Every choice here depends on a section and its nearest neighbours only, so an edit leaves the chunks of
the rest of the page as they were.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import NamedTuple

from crawler.models import Chunking
from crawler.parse.chunking.packing import tiny_size
from crawler.parse.chunking.tokens import Counted, Ruler
from crawler.parse.markdown.blocks import Block, Kind, MarkdownText, plain_text

_TITLE_LENGTH = 200


@dataclass(slots=True)
class Section:
    """A heading and the text up to the next one. Headings with no text of their own are in a neighbour."""

    parent: "Section | None"
    level: int
    path: tuple[str, ...]
    at: int  # where its own heading starts
    start: int
    end: int
    heading: Block | None = None
    blocks: list[Block] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)


class Draft(NamedTuple):
    text: Counted
    section: Section
    offset: int


def outline(source: MarkdownText) -> Section:
    """The root section, which holds the text before the first heading."""
    sections = [Section(None, 0, (), 0, 0, len(source.raw))]
    for block in source.blocks:
        if block.kind is Kind.HEADING:
            sections.append(_subsection(source, sections[-1], block))
        sections[-1].blocks.append(block)
    _place_bare_headings(source, sections)
    return sections[0]


def _subsection(source: MarkdownText, before: Section, heading: Block) -> Section:
    parent = before
    while parent.parent and parent.level >= heading.level:
        parent = parent.parent
    title = plain_text(source.text(heading.start, heading.end))[:_TITLE_LENGTH]
    start = before.end = source.line_start(heading.start)
    path = (*parent.path, title) if title else parent.path
    section = Section(parent, heading.level, path, start, start, len(source.raw), heading)
    parent.children.append(section)
    return section


def _place_bare_headings(source: MarkdownText, sections: list[Section]) -> None:
    """A heading with no text goes to the section after it, or to the one before where its parent ends."""
    filled: Section | None = None
    waiting: list[Section] = []
    for section in sections:
        if filled and waiting and section.level < waiting[0].level:
            _absorb(filled, [filled, *waiting])
            waiting = []
        if source.text(section.heading.end if section.heading else 0, section.end).strip():
            _absorb(section, [*waiting, section])
            filled, waiting = section, []
        else:
            waiting.append(section)
    if waiting:
        _absorb(filled or waiting[-1], [filled, *waiting] if filled else waiting)


def _absorb(owner: Section, run: list[Section]) -> None:
    start, end, blocks = run[0].start, run[-1].end, run[0].blocks
    for section in run[1:]:
        blocks += section.blocks
    for section in run:
        section.end, section.blocks = section.start, []
    owner.start, owner.end, owner.blocks = start, end, blocks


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
        members = filter(None, [own, *map(self.drafts, section.children)])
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
        return [first._replace(text=text)] if text.tokens <= self._budget else [first, second]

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
