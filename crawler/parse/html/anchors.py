"""The URL fragment that lands on a heading, carried through the Markdown as a mark on its line."""

import re
from urllib.parse import quote

from crawler.models import Anchors
from crawler.parse.html.inline import PERMALINK_SIGNS
from crawler.parse.html.syntax import ANCHOR
from crawler.parse.html.tree import Node, classes

_NEEDS_QUOTING = re.compile(r"[\s\"<>`|]")
_REACH = 8  # steps back and up from a heading


def mark(fragment: str | None) -> str:
    if not fragment:
        return ""
    return ANCHOR + _NEEDS_QUOTING.sub(lambda match: quote(match[0]), fragment) + ANCHOR


def take(marked: str) -> tuple[str, Anchors]:
    """The Markdown without its marks, and the line of each."""
    pieces = marked.split(ANCHOR)
    anchors: dict[int, str] = {}
    line = 0
    for text, fragment in zip(pieces[::2], pieces[1::2], strict=False):
        line += text.count("\n")
        anchors.setdefault(line, fragment)
    return "".join(pieces[::2]), tuple(anchors.items())


def of_heading(heading: Node, roots: set[int]) -> str | None:
    if heading.id and _links_to_itself_by_route(heading):
        return None
    return heading.id or _permalink(heading) or within(heading) or _around(heading, roots)


def _links_to_itself_by_route(heading: Node) -> bool:
    """As in Docsify, whose router would take the heading's id for the name of a missing page."""
    href = heading.child.attributes.get("href") if heading.child and heading.child.tag == "a" else None
    return href is not None and href.startswith("#/") and "?id=" in href


def _permalink(heading: Node) -> str | None:
    for link in heading.iter():
        href = link.attributes.get("href") or ""
        if href.startswith("#") and link.text(strip=True) in PERMALINK_SIGNS:
            return href[1:]
    return None


def within(node: Node) -> str | None:
    for inner in node.traverse():
        name = inner.id or (inner.attributes.get("name") if inner.tag == "a" else None)
        if name and "indexterm" not in classes(inner):
            return name
    return None


def _around(heading: Node, roots: set[int]) -> str | None:
    """The section that the heading opens, or else an empty target just before it."""
    node, before = heading, None
    for _ in range(_REACH):
        if node.mem_id in roots:
            break
        if (previous := node.prev) is not None:
            if previous.text(strip=True):
                break
            node, before = previous, before or (within(previous) if previous.is_element_node else None)
        elif (parent := node.parent) is None:
            break
        elif parent.id and (parent.mem_id not in roots or parent.tag == "section"):
            return parent.id
        else:
            node = parent
    return before
