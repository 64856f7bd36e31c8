"""What utility classes say of how boxes are shown, which is all that we learn of a page's style sheets."""

import re

from crawler.parse.html.tree import Attributes, Node, size
from crawler.parse.html.writer import BLOCK_TAGS, Writer

_WIDTHS = r"(?:max-)?(?:sm|md|lg|\d?xl)"
FOR_SOME_SCREENS = re.compile(
    rf"(?:^| )(?:{_WIDTHS}:hidden|d-{_WIDTHS}-none)(?: |$)"
    rf"|(?:^| )(?:hidden|d-none) (?:.* )?(?:{_WIDTHS}:|d-{_WIDTHS}-)(?:block|flex|grid)"
)
IN_LINE = re.compile(r"(?:^| )inline(?:-block|-flex)?(?: |$)")
SET_APART = re.compile(
    r"(?:^|[ _-])(?:badge|pill|chip|tsd-tag|tsd-flag|mlabel|feature|(?:m[lrxse]|px)-[1-9][\d.]*)(?: |$)"
)
_SHORTEST_COPY = 20


def drop_second_copy(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A page may hold a part twice, for narrow and for wide screens."""
    text = node.text(strip=True)
    if len(text) < _SHORTEST_COPY or writer.in_line:
        return False
    # The first copy may itself be a box within a box for the same screens.
    first = writer.screen_copies.setdefault(text, node)
    return first.mem_id != node.mem_id and not _holds(first, node)


def _holds(box: Node, node: Node) -> bool:
    parent = node.parent
    while parent is not None and parent.mem_id != box.mem_id:
        parent = parent.parent
    return parent is not None


def inline_box(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A <div> that is shown within the line of text that leads up to it."""
    if node.tag != "div" or not writer.parts:
        return False
    writer.parts.append(" ")
    writer.walk(node.iter(True))
    return True


def set_apart(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A badge, whose margins are all that part it from the words beside it."""
    tag = node.tag or ""
    if tag in BLOCK_TAGS or not size(node):
        return False
    parts = writer.parts
    if parts and parts[-1][-1:] not in "([“\"'":
        parts.append(" ")
    rule = writer.rules.by_tag_in_line.get(tag)
    if not (rule and rule(writer, node, attributes)):
        writer.walk(node.iter(True))
    following = node.next
    if following is not None and (following.text_content or "a")[0].isalnum():
        parts.append(" ")
    return True


def syllable_break(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A <wbr> leaves an empty part, by which the pieces of a long name are known to belong together."""
    if writer.parts:
        writer.parts.append("")
    return False
