"""A page's tree of sections. Each heading opens one, and so does each definition that has an anchor."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from crawler.parse.chunking.definitions import Definition
from crawler.parse.markdown.blocks import Block, Kind, MarkdownText, plain_text

_TITLE_LENGTH = 200
_LONGEST_SIGNATURE = 1_000
_UNDER_HEADINGS = 7  # the level of a section that no heading opens
_NO_LIMIT = sys.maxsize
_NAME_JOINTS = (".", "::")


class Opening(Enum):
    """What a section starts with."""

    HEADING = auto()  # or the top of the page
    DEFINITION = auto()  # whose description has a known end, and may hold other definitions
    ENTRY = auto()  # a definition that runs up to the next one
    RESUMPTION = auto()  # the text of its parent, which goes on after a definition


@dataclass(slots=True)
class Section:
    """A heading or a signature, and the text up to the next one. Bare headings are in a neighbour."""

    parent: "Section | None"
    level: int
    path: tuple[str, ...]
    at: int  # where its own heading starts
    start: int
    end: int
    heading: Block | None = None
    opening: Opening = Opening.HEADING
    name: str = ""  # of what it defines
    limit: int = _NO_LIMIT  # where the definition that it lies in ends
    blocks: list[Block] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)

    def with_descendants(self) -> list["Section"]:
        """This section and all those under it, in the page's order."""
        found = [self]
        for child in self.children:
            found += child.with_descendants() if child.children else (child,)
        return found

    @property
    def is_member(self) -> bool:
        """Whether it defines something, and is not the whole page under its title."""
        return bool(self.name) and (self.at > 0 or self.opening is not Opening.HEADING)

    @property
    def label(self) -> str:
        """The path as `A > B`, with the name of what it defines if the page's title does not spell that."""
        is_unsaid = len(self.path) == 1 and self.name not in self.path[0]
        return " > ".join((*self.path, self.name) if is_unsaid else self.path)


def outline(source: MarkdownText, definitions: Mapping[int, Definition] | None = None) -> Section:
    """The root section, which holds the text before the first heading."""
    anchored = {start: one for start, one in (definitions or {}).items() if one.is_anchored}
    last = Section(None, 0, (), 0, 0, len(source.raw))
    sections = [last]
    for block in source.blocks:
        definition = anchored.get(block.start)
        if block.level:
            section = _under_heading(source, last, block, definition)
        elif definition and definition.end != definition.start:
            section = _under_signature(source, last, block, definition)
        elif block.start >= last.limit:
            section = _resumption(source, last, block)
        else:
            last.blocks.append(block)
            continue
        section.blocks.append(block)
        last.end, last = section.start, section
        sections.append(section)
    _place_bare_headings(source, sections)
    return sections[0]


def _child(source: MarkdownText, parent: Section, first: Block, path: tuple[str, ...]) -> Section:
    start = source.line_start(first.start)
    section = Section(parent, first.level or _UNDER_HEADINGS, path, start, start, len(source.raw))
    parent.children.append(section)
    return section


def _under_heading(
    source: MarkdownText, before: Section, heading: Block, definition: Definition | None
) -> Section:
    parent = before
    while parent.parent and parent.level >= heading.level:
        parent = parent.parent
    title = plain_text(source.text(heading.start, heading.end))[:_TITLE_LENGTH]
    path = (*parent.path, title) if title else parent.path
    # The page's title stays. Any other heading says no more than the qualified name does.
    if definition and definition.is_stated and heading.start > 0:
        path = _path_to(definition.names[0], parent.path)
    section = _child(source, parent, heading, path)
    section.heading, section.name = heading, definition.names[0] if definition else ""
    return section


def _under_signature(source: MarkdownText, before: Section, block: Block, definition: Definition) -> Section:
    parent, name = _holder(before, block), definition.names[0]
    section = _child(source, parent, block, _path_to(name, parent.path))
    section.name = name
    if definition.end is None:
        section.opening, section.limit = Opening.ENTRY, parent.limit
    else:
        section.opening, section.limit = Opening.DEFINITION, min(definition.end, parent.limit)
    if block.kind is Kind.PROSE and block.end - block.start <= _LONGEST_SIGNATURE:
        section.heading, block.level = block, _UNDER_HEADINGS
    return section


def _resumption(source: MarkdownText, before: Section, block: Block) -> Section:
    parent = _holder(before, block)
    section = _child(source, parent, block, parent.path)
    section.opening, section.limit = Opening.RESUMPTION, parent.limit
    return section


def _holder(section: Section, block: Block) -> Section:
    """The innermost heading or definition that is still open at `block`."""
    while section.parent and (
        section.limit <= block.start or section.opening in (Opening.ENTRY, Opening.RESUMPTION)
    ):
        section = section.parent
    return section


def _path_to(name: str, above: tuple[str, ...]) -> tuple[str, ...]:
    """A member's path, without the classes that its name already spells out."""
    name = name[:_TITLE_LENGTH]
    if above[-1:] == (name,):
        return above
    kept = [step for step in above[1:] if not name.startswith(tuple(step + joint for joint in _NAME_JOINTS))]
    return (*above[:1], *kept, name)


def _place_bare_headings(source: MarkdownText, sections: list[Section]) -> None:
    """A heading with no text goes to the section after it, or to the one before where its parent ends."""
    filled: Section | None = None
    waiting: list[Section] = []
    for section in sections:
        if filled and waiting and section.level < waiting[0].level:
            _absorb(filled, [filled, *waiting])
            waiting = []
        if _is_bare(source, section):
            waiting.append(section)
        else:
            if waiting:
                _absorb(section, [*waiting, section])
            filled, waiting = section, []
    if waiting:
        _absorb(filled or waiting[-1], [filled, *waiting] if filled else waiting)


def _is_bare(source: MarkdownText, section: Section) -> bool:
    """Whether a section only introduces what follows. A member's signature says something by itself."""
    if section.is_member and section.path[-1:] == (section.name,):
        return False
    text = source.text(section.heading.end if section.heading else section.start, section.end).strip()
    is_lead_in = section.opening is Opening.RESUMPTION and len(section.blocks) == 1 and text.endswith(":")
    return not text or (is_lead_in and len(text) < _TITLE_LENGTH)


def _absorb(owner: Section, run: list[Section]) -> None:
    start, end, blocks = run[0].start, run[-1].end, run[0].blocks
    for section in run[1:]:
        blocks += section.blocks
    for section in run:
        section.end, section.blocks = section.start, []
    owner.start, owner.end, owner.blocks = start, end, blocks
