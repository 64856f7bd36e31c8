"""The block structure of Markdown, as ranges of its UTF-8 bytes, with unwanted link targets left out."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, AnyStr

import pyromark

PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
FENCE = re.compile(r"`{3,}|~{3,}")

# No UTF-8 text holds this byte. It overwrites what is left out, so that every offset stays true.
_GONE = b"\xff"
_OPENS_BLOCK = re.compile(rb"#{1,6}[ \t\]]|~~~|```++[^`]*\Z")
_MARGIN = 40
_BLANK = b" \t\n>"
_LINE_FEED = ord("\n")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MARKUP = re.compile(r"[\\`*_\[<&\n#]")


class Kind(Enum):
    """What sort of Markdown block something is."""

    PROSE = auto()
    HEADING = auto()
    FENCE = auto()
    INDENTED = auto()
    TABLE = auto()
    LIST = auto()
    ITEM = auto()
    QUOTE = auto()


SOLID = (Kind.FENCE, Kind.INDENTED, Kind.TABLE)  # never cut if they fit

_KINDS = {
    "Paragraph": Kind.PROSE,
    "HtmlBlock": Kind.PROSE,
    "Heading": Kind.HEADING,
    "CodeBlock": Kind.FENCE,
    "Table": Kind.TABLE,
    "List": Kind.LIST,
    "Item": Kind.ITEM,
    "BlockQuote": Kind.QUOTE,
}
_CONTAINERS = frozenset(("List", "Item", "BlockQuote"))


@dataclass(slots=True)
class Block:
    """One block of a Markdown text, by its range in bytes, with the blocks inside it."""

    kind: Kind
    start: int
    end: int
    children: list["Block"]
    level: int = 0  # of a heading


def starts(markdown: str) -> Iterator[tuple[str, Any, int, int]]:
    """Each block, link and image in document order: its name, its details, and its range in bytes."""
    events: Iterator[tuple[Any, Any]] = PARSER.events_with_range(markdown)
    for event, span in events:
        if "Start" in event:
            tag = event["Start"]
            if type(tag) is not str:
                [name] = tag
                yield name, tag[name], span["start"], span["end"]
            elif tag in _KINDS:
                yield tag, None, span["start"], span["end"]


def events(markdown: str) -> Iterator[tuple[Any, int, int]]:
    """Each of the parser's events, with its range in characters."""
    one_byte_each = markdown.encode("ascii", "replace").decode()
    found: Iterator[tuple[Any, Any]] = PARSER.events_with_range(one_byte_each)
    return ((event, span["start"], span["end"]) for event, span in found)


Edit = tuple[int, int, AnyStr]
"""The start and end of a range, and what takes its place."""


def edited(source: AnyStr, edits: list[Edit[AnyStr]]) -> AnyStr:
    """Apply the edits. Of two that overlap, the one that starts first counts."""
    pieces: list[AnyStr] = []
    done = 0
    for start, end, replacement in sorted(edits):
        if start >= done:
            pieces += source[done:start], replacement
            done = end
    return source[:0].join(pieces) + source[done:]


def label_end(source: bytes, link: Any, start: int, end: int) -> int:
    """Where the bracket that closes a link's text stands, or -1 for a link that is all address."""
    match link["link_type"]:
        case "Inline":
            return source.rfind(b"](", start, end)
        case "Reference":
            return source.rfind(b"][", start, end)
        case "Shortcut" | "Collapsed" if not link["id"].startswith("^"):  # "^" marks a footnote
            return end - 1
    return -1


def plain_text(heading: str) -> str:
    """The words of a heading, without its markup."""
    words = heading.strip().lstrip("#")
    if _MARKUP.search(words):
        parts: Iterator[Any] = PARSER.events(heading)
        words = "".join(e.get("Text") or e.get("Code") or "" if type(e) is dict else " " for e in parts)
        words = _CONTROL.sub(" ", words)  # an entity can spell one
    return " ".join(words.split())


class MarkdownText:
    """A parsed page. Offsets count bytes of the Markdown as it was given."""

    def __init__(self, markdown: str, keeps_target: Callable[[str], bool]) -> None:
        self.raw = markdown.encode()
        self._shown = bytearray(self.raw)
        self.blocks: list[Block] = []
        self._parse(markdown, keeps_target)
        self._close_last_fence()

    def text(self, start: int, end: int) -> str:
        return self._shown[start:end].decode("utf-8", "ignore")

    def line_start(self, offset: int) -> int:
        return self.raw.rfind(b"\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Just past the line feed of the line that holds `offset`."""
        return self.raw.find(b"\n", offset) + 1 or len(self.raw)

    def _parse(self, markdown: str, keeps_target: Callable[[str], bool]) -> None:
        parent = Block(Kind.QUOTE, 0, len(self.raw) + 1, self.blocks)
        outer: list[Block] = []
        for name, details, start, end in starts(markdown):
            if name in _KINDS:
                while start >= parent.end:
                    parent = outer.pop()
                block = Block(_KINDS[name], start, end, [])
                parent.children.append(block)
                if name in _CONTAINERS:
                    outer.append(parent)
                    parent = block
                elif name == "Heading":
                    block.level = int(details["level"][1])
                elif details == "Indented":
                    block.kind = Kind.INDENTED
            elif not keeps_target(details["dest_url"]):
                self._drop_target(details, start, end)

    def _drop_target(self, link: Any, start: int, end: int) -> None:
        close = label_end(self.raw, link, start, end)
        if close < 0:
            return
        if link["link_type"] == "Collapsed":
            end += 2  # the parser's range stops before the empty brackets
        label = self.raw.index(b"[", start) + 1
        self._shown[start:label] = _GONE * (label - start)
        self._shown[close:end] = _GONE * (end - close)
        if _OPENS_BLOCK.match(self.raw, label, close + 1) and self._may_open_line(start):
            self._shown[start] = ord("\\")  # or the bare text would open a heading or a fence

    def _may_open_line(self, offset: int) -> bool:
        before = self._shown[max(0, offset - _MARGIN) : offset].rpartition(b"\n")[2]
        return not before.strip(b" \t>-+*.)0123456789" + _GONE)

    def _close_last_fence(self) -> None:
        if not self.blocks or (block := self.blocks[-1]).kind is not Kind.FENCE:
            return
        opening, _, code = self.text(block.start, block.end).partition("\n")
        fence = FENCE.findall(opening)[0]
        if not re.fullmatch(rf" {{0,3}}{fence}{fence[0]}*+\s*", code.rstrip().rpartition("\n")[2]):
            closing = (b"" if self.raw.endswith(b"\n") else b"\n") + fence.encode()
            self.raw += closing
            self._shown += closing
            block.end = len(self.raw)

    def tiles(self, blocks: list[Block], start: int, end: int) -> list[tuple[Block, int, int]]:
        """Shares out whole lines among `blocks`. Text that lies between them becomes prose."""
        raw, done = self.raw, start
        found: list[Block] = []
        bounds: list[int] = []
        for block in blocks:
            # The parser may count the line feed before a tab-indented block as part of it.
            first = raw.rfind(b"\n", done, block.start + 1) + 1 or done
            if raw[done:first].strip(_BLANK):
                found.append(Block(Kind.PROSE, done, first, []))
                bounds.append(done)
            found.append(block)
            bounds.append(first)
            done = block.end if raw[block.end - 1] == _LINE_FEED else self._after(block)
            done = end if done > end else done if done > first else first
        if raw[done:end].strip(_BLANK):
            found.append(Block(Kind.PROSE, done, end, []))
            bounds.append(done)
        return list(zip(found, [start, *bounds[1:]], [*bounds[1:], end], strict=False))

    def _after(self, block: Block) -> int:
        """The start of the first line after a block, whose range may run on into that line's margin."""
        last_line = self.line_start(block.end)
        is_margin = last_line > block.start and not self.raw[last_line : block.end].strip(b" \t>")
        return last_line if is_margin else self.line_end(block.end)
