"""A page as a tree of boxes, each with the text that lies directly in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from crawler.parse.html.tree import Attributes, Node, name_set
from crawler.parse.html.writer import BLOCK_TAGS

_UNSEEN = name_set("svg select textarea iframe template script style video audio canvas head title")
_NAMING = ("class", "id", "role", "itemprop", "data-testid")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]{2,}")
_LONGEST_NAMES = 200


@dataclass(slots=True, eq=False)
class Box:
    """A block element. Lists and tables of plain text are one box each, so that they stay whole."""

    node: Node
    parent: "Box | None"
    tag: str
    kind: str  # its tag and classes
    names: frozenset[str]  # its tag, and the words of its classes, id and role
    depth: int = 0
    children: list["Box"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    linked: int = 0  # characters of `text` that are in links or buttons
    text: str = ""

    def lineage(self) -> Iterator["Box"]:
        """This box and those around it, from the inside outwards."""
        box: Box | None = self
        while box:
            yield box
            box = box.parent


def divide(body: Node) -> list[Box]:
    """The boxes of a page, each after its parent."""
    box = Box(body, None, "body", "body", frozenset())
    boxes = [box]
    entered: list[tuple[Iterator[Node], Box, bool, bool]] = []
    nodes, in_link, is_whole = body.iter(True), False, False
    while True:
        for node in nodes:
            if (text := node.text_content) is not None:
                box.pieces.append(text)
                box.linked += len(text.strip()) if in_link else 0
            elif (tag := node.tag or "") == "br":
                box.pieces.append(" ")
            elif tag not in _UNSEEN and node.first_child is not None:
                entered.append((nodes, box, in_link, is_whole))
                nodes, in_link = node.iter(True), in_link or tag == "a" or tag == "button"
                if tag in BLOCK_TAGS or tag == "noscript":
                    box.pieces.append(" ")
                    if not is_whole:
                        box, is_whole = _child(box, node, tag), _stays_whole(node, tag)
                        boxes.append(box)
                break
        else:
            if not entered:
                break
            nodes, box, in_link, is_whole = entered.pop()
    for box in boxes:
        box.text = " ".join("".join(box.pieces).split())
    return boxes


def _child(parent: Box, node: Node, tag: str) -> Box:
    attributes = node.attributes
    names = _words(tag, " ".join(filter(None, map(attributes.get, _NAMING)))[:_LONGEST_NAMES])
    if _is_hidden(attributes):
        names |= {"<hidden>"}
    box = Box(node, parent, tag, f"{tag} {attributes.get('class')}", names, parent.depth + 1)
    parent.children.append(box)
    return box


@lru_cache(maxsize=4096)
def _words(tag: str, names: str) -> frozenset[str]:
    return frozenset((f"<{tag}>", *map(str.lower, _NAME_WORD.findall(names))))


def _is_hidden(attributes: Attributes) -> bool:
    style = (attributes.get("style") or "").replace(" ", "")
    return "hidden" in attributes or attributes.get("aria-hidden") == "true" or "display:none" in style


def _stays_whole(node: Node, tag: str) -> bool:
    if tag == "ul" or tag == "ol":
        return node.css_first("div,article,h2,h3,h4,table") is None
    if tag == "table":
        return node.css_first("td table,h1,h2,h3,td p ~ p ~ p,td div ~ div ~ div,br ~ br ~ br ~ br") is None
    return tag in ("pre", "p", "h1", "h2", "h3", "h4") and node.css_first("p p,table,pre pre,h2 ~ h2") is None
