"""A section's blocks as units: the pieces that are never cut, each with the merit of a cut before it.

A block that fits is one unit. One that does not is opened up, and the units inside it carry the frame
that makes each side of a cut valid alone: list markers, a reopened fence, a table's header.
"""

import re
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from crawler.models import Chunking
from crawler.parse.chunking.tokens import Ruler
from crawler.parse.markdown.blocks import FENCE, SOLID, Block, Kind, MarkdownText

_DEEPEST = 12  # containers nested further are cut as plain lines
_LONGEST_TOKEN = 128  # in characters: longer text is over the budget without being counted
_USUAL_TOKEN = 5

_MARKER = re.compile(r"[\s>]*(?:[-+*]|\d{1,9}[.)])")
_SENTENCE_END = re.compile(r"""[.!?:;…।؟]["'”’)\]*_]{0,3}(?= [^\sa-z])|[。！？；][」』”）]?(?=\S)""")
_ENDS_SENTENCE = re.compile(r"""(?:[.!?:;…।؟。！？；\\]["'”’)\]*_」』）]{0,3}|  )\n+\Z""")
_OPENS_BLOCK = re.compile(r"[\s>]*+(?:#{1,6}(?:\s|\Z)|```|~~~)")
_CELL_WALL = re.compile(r"(?<!\\)\|")
_TERM = re.compile(r"(?:\*\*[^\n]+\*\*|`[^\n]+`)\s*\Z")


class Cut(IntEnum):
    """How good a place for a cut is. Those below CRAMPED part things that belong together."""

    HEADING = 0
    LEAD_IN = 1
    CRAMPED = 2
    WORD = 3
    WRAP = 4
    SENTENCE = 5
    LINE = 6
    BLOCK = LINE + 2 * _DEEPEST  # less one for each container around it
    TERM = BLOCK + 1
    SIGNATURE = BLOCK + 2


class Frame(NamedTuple):
    """What makes a cut inside a fence, table or list valid Markdown on both sides."""

    opener: str = ""  # goes before a unit that starts a chunk
    closer: str = ""  # ends the chunk before that one
    margin: str = ""  # of the lines in this container


NO_FRAME = Frame()
# Every block is compared with these, and looking up a member of an enum is slow in Python 3.11.
_PROSE, _BETWEEN_BLOCKS = Kind.PROSE, int(Cut.BLOCK)
_SHOWN = (*SOLID, Kind.LIST)


@dataclass(slots=True)
class Unit:
    """The smallest piece of a page that packing places whole, with how good a cut before it is."""

    text: str
    tokens: int
    offset: int  # of its line in the source
    cut: int
    frame: Frame


class Splitter:
    """Makes the units of one page."""

    def __init__(
        self, source: MarkdownText, ruler: Ruler, chunking: Chunking, signatures: Container[int]
    ) -> None:
        self._source = source
        self._count = ruler.count
        self._overlap = chunking.overlap
        self._signatures = signatures

    def block(
        self, block: Block, start: int, end: int, room: int, frame: Frame, depth: int = 0, extra: int = 0
    ) -> list[Unit]:
        """The units of one block, each within `room` with its frame. Whole, it may take `extra` besides."""
        text = self._source.text(start, end)
        is_solid = block.kind in SOLID
        space = room + extra - (self._count(frame.opener) if frame.opener else 0)
        # Overlap is made of whole units, so it needs prose in sentences even where a paragraph fits.
        limit = space if is_solid or not self._overlap else min(space, self._overlap)
        if len(text) <= limit * _USUAL_TOKEN or (is_solid and self._may_fit(text, limit)):
            tokens = self._count(text)
            if tokens <= limit or (tokens <= limit + 2 and self._count(text.rstrip()) <= limit):
                return [Unit(text, tokens, start, _BETWEEN_BLOCKS - depth, frame)]
        units = self._open(block, start, end, room, frame, depth)
        if units:
            units[0].cut, units[0].frame = Cut.BLOCK - depth, frame
        return units

    def bind(self, blocks: list[tuple[Block, list[Unit]]]) -> list[Unit]:
        """The units of neighbouring blocks in a row, with what introduces a block tied to it."""
        units: list[Unit] = []
        follows_name = False
        before: Block | None = None
        for block, own in blocks:
            if not own:
                continue
            first = own[0]
            if first.offset in self._signatures:
                first.cut = Cut.SIGNATURE
            elif block.kind is _PROSE and first.cut == _BETWEEN_BLOCKS and _TERM.match(first.text):
                first.cut = Cut.TERM
            stands_out = first.cut > _BETWEEN_BLOCKS
            if before and before.level:
                first.cut = Cut.HEADING
            elif follows_name or (before and _introduces(before, units[-1].text, block)):
                first.cut = Cut.LEAD_IN
            follows_name, before = stands_out and len(own) == 1 and _is_name(block, first.text), block
            units += own
        return units

    def _may_fit(self, text: str, limit: int) -> bool:
        """Most long listings and tables have twice as many words as the limit, and need no count."""
        return len(text) <= limit * _LONGEST_TOKEN and len(text.split(maxsplit=2 * limit)) <= 2 * limit

    def _open(self, block: Block, start: int, end: int, room: int, frame: Frame, depth: int) -> list[Unit]:
        if block.kind is Kind.FENCE:
            return self._code(block, start, end, room, frame)
        if block.kind is Kind.TABLE:
            return self._table(block, start, end, room, frame)
        inside = self._inside(block, start, frame)
        if not block.children or depth >= 2 * _DEEPEST - 1 or not self._affords(inside, room):
            return self._lines(block.kind, start, end, room, inside)
        tiles = self._source.tiles(block.children, start, end)
        return self.bind([(tile[0], self.block(*tile, room, inside, depth + 1)) for tile in tiles])

    def _inside(self, block: Block, start: int, frame: Frame) -> Frame:
        if block.kind is Kind.QUOTE:
            return frame._replace(margin=self._margin(start, block.start) + "> ")
        if block.kind is Kind.ITEM and (marker := _MARKER.match(self._source.text(block.start, block.end))):
            line = self._margin(start, block.start) + marker[0].lstrip("\n")
            return Frame(f"{frame.opener}{line}\n", margin=_blanked(line) + " ")
        return frame

    def _margin(self, line_start: int, block_start: int) -> str:
        return _blanked(self._source.text(line_start, block_start))

    def _affords(self, frame: Frame, room: int) -> bool:
        text = frame.opener + frame.closer
        return len(text) <= room * _LONGEST_TOKEN and self._count(text) <= room * 3 // 4

    def _code(self, block: Block, start: int, end: int, room: int, frame: Frame) -> list[Unit]:
        body = self._source.line_end(block.start)
        opening = self._source.text(block.start, body)
        margin, fence = self._margin(start, block.start), FENCE.findall(opening)[0]
        language = "".join(opening.partition(fence)[2].split()[:1])[:32].lstrip("~")
        inside = Frame(f"{frame.opener}{margin}{fence}{language}\n", margin + fence, margin)
        closing = max(body, self._source.line_start(block.end - 1))
        if not self._source.text(closing, block.end).lstrip(" \t>").startswith(fence):
            closing = end
        return self._framed(Kind.FENCE, (start, body, closing, end), room, frame, inside)

    def _table(self, block: Block, start: int, end: int, room: int, frame: Frame) -> list[Unit]:
        body = self._source.line_end(self._source.line_end(block.start))
        margin = self._margin(start, block.start)
        inside = Frame(frame.opener + margin + self._source.text(block.start, body), margin=margin)
        return self._framed(Kind.TABLE, (start, body, end, end), room, frame, inside)

    def _framed(
        self, kind: Kind, bounds: tuple[int, ...], room: int, outside: Frame, inside: Frame
    ) -> list[Unit]:
        """A block's head, the lines of its body and its foot. Head and foot hold on to the body."""
        start, body, foot, end = bounds
        if not self._affords(inside, room):
            return self._lines(Kind.PROSE, start, end, room, outside)
        lines = self._lines(kind, body, foot, room, inside)
        for unit in lines[:1]:
            unit.cut = Cut.HEADING
        head, tail = self._source.text(start, body), self._source.text(foot, end)
        units = [Unit(head, self._count(head), start, Cut.LINE, outside), *lines]
        return [*units, Unit(tail, self._count(tail), foot, Cut.HEADING, inside)] if tail else units

    def _lines(self, kind: Kind, start: int, end: int, room: int, frame: Frame) -> list[Unit]:
        is_prose = kind not in SOLID
        if not self._affords(frame, room):
            frame = NO_FRAME
        space = room - self._count(frame.opener + frame.closer) - 1
        if is_prose and self._overlap:
            space = min(space, max(self._overlap, 8))
        units: list[Unit] = []
        # Very short lines go several to a unit, which bounds the number of units.
        for first, last in _line_runs(self._source.raw, start, end, min(24, space // 4)):
            is_wrapped = is_prose and units and not _ENDS_SENTENCE.search(units[-1].text[-8:])
            cut = Cut.WRAP if is_wrapped else Cut.SENTENCE if is_prose else Cut.LINE
            units += self._line(kind, Unit(self._source.text(first, last), 0, first, cut, frame), space)
        return units

    def _line(self, kind: Kind, line: Unit, space: int) -> Iterator[Unit]:
        if kind in SOLID and len(line.text) <= space * _LONGEST_TOKEN:
            line.tokens = self._count(line.text)
            if line.tokens <= space:
                yield line
                return
        sentences = [line.text] if kind in (Kind.FENCE, Kind.INDENTED) else _sentences(line.text)
        cut, frame, walls, is_first = line.cut, line.frame, 0, True
        for sentence in sentences:
            for text, tokens in self._fragments(sentence, space):
                if not is_first:
                    frame = _mid_line(kind, line.frame, text, walls)
                yield Unit(text, tokens, line.offset, cut, frame)
                walls += len(_CELL_WALL.findall(text)) if kind is Kind.TABLE else 0
                cut, is_first = Cut.WORD, False
            cut = Cut.SENTENCE

    def _fragments(self, text: str, space: int) -> Iterator[tuple[str, int]]:
        """`text` whole if it fits, else in pieces small enough to fill a chunk evenly."""
        if len(text) <= space * _LONGEST_TOKEN and (tokens := self._count(text)) <= space:
            yield text, tokens
            return
        start = 0
        while start < len(text):
            width = max(1, space // 2)
            while (
                tokens := self._count(piece := text[start : word_end(text, start, width)])
            ) > space // 2 + 1:
                if width == 1:
                    break
                width //= 2
            yield piece, tokens
            start += len(piece)


def word_end(text: str, start: int, width: int) -> int:
    """A place at most `width` after `start`: before a space if there is one, else not inside a glyph."""
    end = start + width
    if end >= len(text):
        return len(text)
    if (space := text.rfind(" ", start + 1 + width // 8, end + 1)) > 0:
        return space
    for place in range(end, max(start, end - 16), -1):
        is_joined = "\u200d" in text[place - 1 : place + 1] or text[place - 1] == "\\"
        if not is_joined and not unicodedata.category(text[place]).startswith("M"):
            return place
    return end


def _introduces(block: Block, ending: str, following: Block) -> bool:
    return block.kind is _PROSE and (following.kind in _SHOWN or ending.rstrip("\n> *").endswith((":", "：")))


def _is_name(block: Block, text: str) -> bool:
    """A sentence or a list item may have an anchor too, but it explains itself."""
    return block.kind in (Kind.PROSE, Kind.FENCE) and not text.rstrip().endswith((".", "。"))


def _blanked(margin: str) -> str:
    """The margin of the lines that follow one with this margin: list markers turn into spaces."""
    return re.sub(r"[^>\s]", " ", margin)


def _mid_line(kind: Kind, frame: Frame, text: str, walls: int) -> Frame:
    """The frame of a unit that starts inside a line, and would be misread at the start of one."""
    if kind is Kind.TABLE:
        lead = "| " * min(max(walls, 1), frame.opener.count("|"))  # so that the rest stays in its column
    elif kind is Kind.INDENTED or (kind is Kind.FENCE and _OPENS_BLOCK.match(text)):
        lead = "    "
    else:
        lead = "… " if kind is not Kind.FENCE and _OPENS_BLOCK.match(text) else ""
    return frame._replace(opener=frame.opener + frame.margin + lead) if frame.margin or lead else frame


def _line_runs(raw: bytes, start: int, end: int, least: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = raw.find(b"\n", start + least, end) + 1 or end
        while stop < min(end, start + 64 * least) and raw[stop] == ord("\n"):
            stop += 1
        yield start, stop
        start = stop


def _sentences(line: str) -> list[str]:
    ends = [match.end() for match in _SENTENCE_END.finditer(line)]
    return [line[start:end] for start, end in zip([0, *ends], [*ends, len(line)], strict=True)]
