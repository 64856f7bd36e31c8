"""Breadcrumbs above the title and the pager below the text, in themes whose classes name neither."""

import re
from collections.abc import Iterator
from itertools import islice

from crawler.parse.html.tree import HEADINGS, Node, ancestors, link_size, remove, size

_SEPARATORS = frozenset("/›>»→")
_POINTS_BACK = re.compile(r"(?:arrow|chevron|angle|caret)[-_:]?(?:left|back)|>\s*(?:←|«|Previous\b)", re.I)
_WRITING = f"{HEADINGS},pre,table,code"
_LONGEST_BAR = 300
_REACH = 4  # boxes to each side, and levels down


def remove_from(root: Node) -> None:
    for box in [*filter(_is_trail, _above_title(root)), *filter(_is_pager, _at_end(root))]:
        remove(box)


def _above_title(root: Node) -> Iterator[Node]:
    """The first box beside the title or one of its wrappers, where that comes before it."""
    if (title := root.css_first("h1")) is None:
        return
    for holder in islice((title, *ancestors(title)), _REACH):
        if holder.mem_id == root.mem_id or holder.parent is None:
            return
        first = next(holder.parent.iter(), holder)
        if first.mem_id != holder.mem_id and first.is_element_node:
            yield first


def _is_trail(box: Node) -> bool:
    """Links and the page's own name, with a sign or an icon between each two."""
    if box.tag != "div" or box.css_first(f"p,{_WRITING}") is not None or size(box) > _LONGEST_BAR:
        return False
    if box.css_first("a[href]") is None:
        return False
    separators = sum(map(_is_separator, box.traverse(include_text=True)))
    return separators >= len(box.css("a[href]")) and link_size(box) < size(box)


def _is_separator(node: Node) -> bool:
    if node.tag == "svg":
        return node.parent is not None and node.parent.tag not in ("a", "button")
    return (node.text_content or "").strip() in _SEPARATORS


def _at_end(root: Node) -> Iterator[Node]:
    """The last boxes of the content, other than those inside the author's text."""
    holder = root
    for _ in range(_REACH):
        last = [child for child in holder.iter() if child.is_element_node][-_REACH:]
        if not last or any(child.tag == "p" for child in last[:-1]):
            return
        yield from last
        holder = last[-1]


def _is_pager(box: Node) -> bool:
    """Two links and nothing else, of which the first points back."""
    if box.tag != "div" or box.css_first(_WRITING) is not None:
        return False
    links = box.css("a[href]")
    is_pair = len(links) == 2 and link_size(box) == size(box) < _LONGEST_BAR
    return is_pair and _POINTS_BACK.search(links[0].html or "") is not None
