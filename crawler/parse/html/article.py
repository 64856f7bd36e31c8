"""Blog posts and news with no clear root: trafilatura says which text is the article.

It only points. The Markdown is still written from the page's own tree, so its structure comes through whole.
"""

import warnings
from collections import Counter

from crawler.parse.html.tree import Node, ancestors, classes, link_size, name_set, remove, size

_LEAST_TEXT = 1_000
_MOST_TEXT = 100_000
_KEY_LENGTH = 40
_FRAME_TAGS = name_set("div table section form center header footer nav aside")
_PARTS_OF_A_BLOCK = name_set("p li ul ol tbody tr span font blockquote")
_SIGNS_OF_A_MANUAL = "code,tt,kbd,dt,th,tr,h2[id],h3[id],h2>a[name],h3>a[name]"


def is_unclear(body: Node) -> bool:
    """Whether this is prose among the boxes of a site's frame, rather than a manual or a plain page."""
    total = size(body)
    if not _LEAST_TEXT < total < _MOST_TEXT or body.css_first("pre") or len(body.css(_SIGNS_OF_A_MANUAL)) > 8:
        return False
    unboxed = sum(size(child) for child in body.iter(True) if child.tag not in _FRAME_TAGS)
    return unboxed * 2 < total and link_size(body) * 4 < total * 3 and len(body.css("div,td")) > 3


def find(body: Node) -> Node | None:
    """The smallest box around the article, without the boxes in it that trafilatura leaves out."""
    kept = _squeezed(_article_text(body))
    weights: Counter[int] = Counter()
    boxes: dict[int, Node] = {}  # from the inside outwards
    for node in body.traverse(include_text=True):
        text = _squeezed(node.text_content or "")
        if len(text) >= _KEY_LENGTH // 2 and text[:_KEY_LENGTH] in kept:
            for box in ancestors(node):
                weights[box.mem_id] += len(text)
                boxes[box.mem_id] = box
    least = 0.95 * weights[body.mem_id]
    root = next((box for key, box in boxes.items() if weights[key] >= least and _is_whole(box)), None)
    if root:
        kinds = {classes(box) for box in boxes.values()} - {""}
        for box in root.css("div,aside,section,form"):
            if box.mem_id not in weights and classes(box) not in kinds and _is_left_out(box, kept):
                remove(box)
    return root


def _article_text(body: Node) -> str:
    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore"
        )  # its downloader, which we never use, warns of a missing SOCKS package
        import trafilatura  # here, because it takes half a second

    return trafilatura.extract(f"<html>{body.html}</html>", include_comments=False) or ""


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _is_whole(box: Node) -> bool:
    """False for a box that a heading or more of its own kind stand beside, since they belong together."""
    if box.tag in _PARTS_OF_A_BLOCK:
        return False
    kind = classes(box)
    others = [other for other in (box.parent or box).iter() if other.mem_id != box.mem_id]
    return not any(other.tag in ("h1", "h2", "h3") or (kind and classes(other) == kind) for other in others)


def _is_left_out(box: Node, kept: str) -> bool:
    if box.css_first("table,h1,code") or (size(box) < 200 and box.css_first("img[alt],h2,h3")):
        return False
    return _squeezed(box.text())[:_KEY_LENGTH] not in kept
