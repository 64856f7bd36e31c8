"""A page's own title: the heading that names it, as against the site's name or the first section's."""

import re
from itertools import islice

from crawler.parse.html import roles, syntax
from crawler.parse.html.links import LinkResolver
from crawler.parse.html.markdown import to_blocks
from crawler.parse.html.tree import Node, ancestors, text_of

_HEADING = re.compile(r"(#{1,6}) ([^\x07\n]{1,1000})")
_INLINE_MARKUP = re.compile(r"\\([^\w\s]|_)|(`++) ?(.+?) ?\2|!?\[([^\[\]]*)\]\([^ )]*\)|</?su[bp]>")
_LONGEST_PREAMBLE = 300


def put_first(blocks: list[str], roots: list[Node], resolver: LinkResolver, declared: str) -> list[str]:
    """Open with the page's own heading, even if a badge stands above it or the theme sets it apart."""
    blocks = _raise_title(blocks)
    if len(blocks) > 1 and declared and blocks[0].strip("*") == declared and declared[0].isalnum():
        return [syntax.heading(1, declared), *blocks[1:]]  # it is set as a plain line
    opening = _HEADING.match(blocks[0]) if blocks else None
    if opening and (not declared or _plain(opening[2]) in declared):
        return blocks
    opens_at_top = bool(opening and opening[1] == "#")
    if opens_at_top and sum(block.startswith("# ") for block in blocks) == 1:
        return blocks
    heading = _outside(roots, declared, must_be_declared=opens_at_top)
    return blocks if heading is None else to_blocks([heading], resolver, whole_page=False) + blocks


def _raise_title(blocks: list[str]) -> list[str]:
    preamble = 0
    for number, block in enumerate(blocks):
        if block.startswith("# "):
            return [block, *blocks[:number], *blocks[number + 1 :]]
        preamble += _LONGEST_PREAMBLE if block.startswith("#") else len(block)
        if preamble > _LONGEST_PREAMBLE:
            break
    return blocks


def _outside(roots: list[Node], declared: str, *, must_be_declared: bool) -> Node | None:
    inside = {root.mem_id for root in roots}
    for holder in islice(ancestors(roots[0]), 10):
        for heading in holder.css("h1")[:5]:
            text, around = text_of(heading), [heading, *ancestors(heading)]
            if not text or any(box.mem_id in inside for box in around) or any(map(roles.is_menu, around[:3])):
                continue
            if declared.startswith(text) or (holder.tag in ("main", "article") and not must_be_declared):
                return heading
    return None


def of(markdown: str, declared: str) -> str:
    """The opening heading, which unlike <title> does not carry the site's name."""
    if heading := _HEADING.match(markdown):
        text = _plain(heading[2])
        if text and (heading[1] == "#" or not declared or text in declared):
            return text
    return declared


def _plain(line: str) -> str:
    return _INLINE_MARKUP.sub(lambda match: match[1] or match[3] or _plain(match[4] or ""), line).strip()
