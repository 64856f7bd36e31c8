"""Blog posts and news with no clear root: trafilatura says which text is the article.

It only points. The Markdown is still written from the page's own tree, so its structure comes through whole.
"""

import warnings
from collections import Counter

from crawler.parse.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    classes,
    link_size,
    name_set,
    remove,
    size,
    text_of,
)

_LEAST_TEXT = 1_000
_MOST_TEXT = 100_000
_KEY_LENGTH = 40
_FRAME_TAGS = name_set("div table section form center header footer nav aside")
_PARTS_OF_A_BLOCK = name_set("p li ul ol tbody tr span font blockquote")
_SIGNS_OF_A_MANUAL = "code,tt,kbd,dt,th,td a[name]"
_MANUAL_SECTIONS = frozenset(("see also", "synopsis", "syntax", "parameters", "usage", "prerequisites"))
_SIGNS_OF_NEWS = "meta[name=news_keywords],[itemtype*=NewsArticle],.byline"
_ANCHORED_HEADINGS = "h2[id],h3[id],h2>a[name],h3>a[name],h2 a[href^='#']"


def is_unclear(body: Node) -> bool:
    """Whether this is prose among the boxes of a site's frame, rather than a manual or a plain page."""
    if len(body.css("div")) <= 3 or not _may_be_an_article(body):
        return False
    loose = (child for child in body.iter(True) if child.tag not in _FRAME_TAGS)
    unboxed = sum(size(child) for child in loose if child.is_text_node or not child.css_first("div div"))
    return unboxed * 2 < size(body)


def is_cluttered(root: Node) -> bool:
    """Whether what a page calls its content is still mostly boxes and links, as on a news site."""
    boxes = len(root.css("div,aside,form"))
    if boxes <= max(15, len(root.css("p"))):
        return False
    is_busy = len(root.css("a[href]")) > 15 or root.parser.css_first(_SIGNS_OF_NEWS) is not None
    return is_busy and _may_be_an_article(root)


def _may_be_an_article(box: Node) -> bool:
    if box.css_first("pre"):
        return False
    total = size(box)
    if not _LEAST_TEXT < total < _MOST_TEXT or link_size(box) * 4 > total * 3:
        return False
    if len(box.css(_SIGNS_OF_A_MANUAL)) >= 8 or len(box.css(_ANCHORED_HEADINGS)) >= 3:
        return False
    return _MANUAL_SECTIONS.isdisjoint(text_of(heading).lower() for heading in box.css(HEADINGS))


def find(body: Node) -> Node | None:
    """The smallest box around the article, without the boxes in it that trafilatura leaves out."""
    kept = _squeezed(_article_text(body))
    weights: Counter[int] = Counter()
    boxes: dict[int, Node] = {}  # from the inside outwards
    for node in body.traverse(include_text=True):
        text = _squeezed(node.text_content or "")
        if len(text) >= _KEY_LENGTH // 2 and text[:_KEY_LENGTH] in kept and (node.parent or node).tag != "a":
            for box in ancestors(node):
                weights[box.mem_id] += len(text)
                boxes[box.mem_id] = box
    least = 0.95 * weights[body.mem_id]
    root = next((box for key, box in boxes.items() if weights[key] >= least and _is_whole(box)), None)
    if root:
        kinds = {classes(box) for box in boxes.values()} - {""}
        for box in root.css("div,aside,section,form,ul,ol"):
            if box.mem_id not in weights and _is_left_out(box, kept, kinds):
                remove(box)
    return root


def _article_text(body: Node) -> str:
    with warnings.catch_warnings():
        # Its downloader, which we never use, warns of a missing SOCKS package.
        warnings.simplefilter("ignore")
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


def _is_left_out(box: Node, kept: str, kinds: set[str]) -> bool:
    """trafilatura also drops headings, lists and tables of the article itself, so those stay."""
    if box.css_first("h1") or _squeezed(box.text())[:_KEY_LENGTH] in kept:
        return False
    if link_size(box) * 3 > size(box):
        return True
    is_heading = size(box) < 100 and box.css_first("h2,h3")
    is_list = box.tag in ("ul", "ol") and not box.css_first("div")
    return not (is_list or classes(box) in kinds or is_heading or box.css_first("th,code"))
