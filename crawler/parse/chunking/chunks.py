"""Markdown to chunks that stand on their own. docs/chunks.md states the rules."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable

from crawler.models import Anchors, Chunk, Chunking
from crawler.parse.chunking.definitions import Landmarks
from crawler.parse.chunking.joining import Draft, Joiner
from crawler.parse.chunking.packing import NO_HEADING, Packer
from crawler.parse.chunking.sections import Section, outline
from crawler.parse.chunking.tokens import Counted, Ruler
from crawler.parse.chunking.units import NO_FRAME, Cut, Splitter, Unit
from crawler.parse.markdown.blocks import SOLID, Block, MarkdownText

_USUAL = Chunking()
_AUTHORITY = re.compile(r"(?:https?:|file:)?//(?:www\.)?([^/?#]*)", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_PDF_PAGE = "page="
_LIKELY_TO_FIT = 4  # characters a token: a shorter section is counted whole before it is taken apart


def chunk(markdown: str, chunking: Chunking = _USUAL, anchors: Anchors = (), url: str = "") -> list[Chunk]:
    """Cut a page. `url` tells which links are within the site, and `anchors` what a chunk can cite."""
    if "\r" in markdown:
        markdown = markdown.replace("\r\n", "\n").replace("\r", "\n")
    source = MarkdownText(
        markdown.removeprefix("\ufeff").encode(errors="replace").decode(), _keeper(chunking, url)
    )
    ruler, landmarks = Ruler(chunking.tokenizer), Landmarks(source, anchors)
    root = outline(source, landmarks.definitions)
    citations = _Citations(landmarks, root)
    cutter = _Cutter(source, ruler, chunking, Splitter(source, ruler, chunking, citations.signatures))
    drafts = Joiner(cutter.cut, ruler, chunking).drafts(root)
    if "#" in url:
        citations.forget_fragments()  # the page is a route, and an address has room for one fragment
    return [
        Chunk(text, section.label, tokens, citations.anchor(section, offset), tuple(defined))
        for ((text, tokens), section, offset), defined in zip(drafts, citations.defined(drafts), strict=True)
    ]


def within_site(url: str) -> Callable[[str], bool]:
    """Tells whether a link on the page at `url` stays on its site."""
    own = match[1].lower() if (match := _AUTHORITY.match(url)) else None
    origin = (f"{match[0]}/",) if match else ()

    def is_within(target: str) -> bool:
        if target.startswith(origin):
            return True
        match = _AUTHORITY.match(target)
        return match[1].lower() == own if match else not _SCHEME.match(target)

    return is_within


def _keeper(chunking: Chunking, url: str) -> Callable[[str], bool]:
    if chunking.links != "outside":
        return lambda _: chunking.links == "all"
    is_within = within_site(url)
    return lambda target: not is_within(target)


class _Citations:
    """Tells which fragment lands on a chunk, and on each of the definitions in it."""

    def __init__(self, landmarks: Landmarks, root: Section) -> None:
        self._at, self._definitions = landmarks.fragments, landmarks.definitions
        self._root = root
        self._offsets = sorted(self._at)
        self.signatures = {offset for offset, name in self._at.items() if not name.startswith(_PDF_PAGE)}

    def forget_fragments(self) -> None:
        self._offsets = []

    def anchor(self, section: Section, start: int) -> str | None:
        """The last anchor before `start` in its own section, or else that of the nearest section over it."""
        index = bisect_right(self._offsets, max(start, section.at))
        if not index:
            return None
        offset = self._offsets[index - 1]
        if offset >= section.start or offset not in self.signatures:
            return self._at[offset]
        above = section.parent
        while above and not (above.parent and above.at in self._at):
            above = above.parent
        return self._at[above.at] if above else None

    def defined(self, drafts: list[Draft]) -> list[dict[tuple[str, str], None]]:
        """For each chunk, the (name, anchor) of the definitions that start in it."""
        found: list[dict[tuple[str, str], None]] = [{} for _ in drafts]
        starts = [draft.offset for draft in drafts]
        sections = self._root.with_descendants()
        openings = [section.at for section in sections]
        for start, definition in self._definitions.items() if drafts else ():
            # The parts of one long line have one offset, and the name is in the first of them.
            index = bisect_left(starts, starts[max(0, bisect_right(starts, start) - 1)])
            anchor = self.anchor(sections[bisect_right(openings, start) - 1], start)
            found[index].update({(name, anchor or ""): None for name in definition.names})
        return found


class _Cutter:
    """Cuts one section at a time, with no regard to the others."""

    def __init__(self, source: MarkdownText, ruler: Ruler, chunking: Chunking, splitter: Splitter) -> None:
        self._source = source
        self._ruler = ruler
        self._chunking = chunking
        self._budget = chunking.max_tokens
        self._splitter = splitter

    def cut(self, section: Section) -> list[Draft]:
        text = self._source.text(section.start, section.end).lstrip("\n").rstrip()
        if (
            len(text) <= self._budget * _LIKELY_TO_FIT
            and (whole := self._ruler.measure(text)).tokens <= self._budget
        ):
            return [Draft(whole, section, section.start)] if text else []
        heading = self._repeated_heading(section)
        units = self._units(section, heading)
        heading_end = section.heading.end if section.heading else 0
        body = next((index for index, unit in enumerate(units) if unit.offset >= heading_end), len(units))
        packer = Packer(units, heading, body, self._ruler, self._chunking)
        return [Draft(text, section, offset) for text, offset in packer.chunks()]

    def _repeated_heading(self, section: Section) -> Counted:
        if not section.heading:
            return NO_HEADING
        heading = self._ruler.measure(self._source.text(section.at, section.heading.end).rstrip() + "\n\n")
        return heading if heading.tokens <= self._budget // 2 else NO_HEADING

    def _units(self, section: Section, heading: Counted) -> list[Unit]:
        blocks: list[tuple[Block, list[Unit]]] = []
        tiles = self._source.tiles(section.blocks, section.start, section.end)
        content = [index for index, tile in enumerate(tiles) if not tile[0].level] or [0]
        first, last = content[0], content[-1]
        split, under_heading = self._splitter.block, self._budget - heading.tokens
        for index, (block, start, end) in enumerate(tiles):
            room = self._budget if block.kind in SOLID else under_heading
            # The first and the last block share their chunks with the headings beside them.
            if index == first:
                room = self._less(self._budget, section.start, start)
            if index == last and end < section.end:
                room = self._less(min(room, under_heading) - 1, end, section.end)
            extra = room - under_heading if room > under_heading else 0  # no part of a cut block has it
            units = split(block, start, end, room - extra, NO_FRAME, 0, extra)
            if len(units) > 1 or (units and units[0].text.strip()):
                if index > last:
                    units[0].cut = Cut.HEADING
                blocks.append((block, units))
        return self._splitter.bind(blocks)

    def _less(self, room: int, start: int, end: int) -> int:
        """What remains of `room` beside this part of the source, but at least a quarter of the budget."""
        return max(room - self._ruler.count(self._source.text(start, end)), -(-self._budget // 4))
