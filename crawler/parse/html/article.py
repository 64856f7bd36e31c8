"""Blog posts and news with no clear root: trafilatura says which text is the article.

It only points. The Markdown is still written from the page's own tree, so code and tables come through whole.
"""

from collections import Counter

from crawler.parse.html.tree import HEADINGS, Node, ancestors, link_size, remove, size

_LEAST_TEXT = 1_000
_MOST_TEXT = 200_000
_KEY_LENGTH = 40


def is_unclear(body: Node) -> bool:
    """Whether this is prose among the boxes of a site's frame, rather than a manual or a plain page."""
    total = size(body)
    if not _LEAST_TEXT < total < _MOST_TEXT or body.css_first("pre,th,dt") is not None:
        return False
    loose = sum(
        size(child) for child in body.iter(True) if child.tag not in ("div", "table", "section", "form")
    )
    return loose * 2 < total and link_size(body) * 2 < total and len(body.css("div,td")) > 3


def find(body: Node) -> Node | None:
    """The smallest box around the article, without the boxes in it that trafilatura leaves out."""
    import trafilatura  # its import costs half a second

    text = trafilatura.extract(f"<html>{body.html}</html>", fast=True, include_comments=False)
    kept = "".join((text or "").split())
    weights: Counter[int] = Counter()
    boxes: dict[int, Node] = {}
    total = 0
    for node in body.traverse(include_text=True):
        words = "".join((node.text_content or "").split())
        if len(words) >= _KEY_LENGTH // 2 and words[:_KEY_LENGTH] in kept:
            total += len(words)
            for box in ancestors(node):
                weights[box.mem_id] += len(words)
                boxes[box.mem_id] = box
    if not total:
        return None
    # A node's ancestors were met from the inside outwards.
    root = next(box for key, box in boxes.items() if weights[key] >= 0.95 * total and box.tag != "p")
    for box in root.css("div,aside,section,form"):
        if box.mem_id not in weights and _is_left_out(box, kept):
            remove(box)
    return root


def _is_left_out(box: Node, kept: str) -> bool:
    if box.css_first(f"table,img[alt],{HEADINGS}" if size(box) < 100 else "table,h1") is not None:
        return False
    return "".join(box.text().split())[:_KEY_LENGTH] not in kept
