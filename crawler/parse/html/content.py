"""Which part of a page is its content: by the generator's habits, by semantic markup, or by structure."""

import re
from dataclasses import dataclass
from itertools import islice

from crawler.parse.html import article
from crawler.parse.html.generators import Generator
from crawler.parse.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    link_size,
    name_set,
    outermost,
    prose_size,
    remove,
    size,
    text_of,
)

_USUAL_NAMES = (
    "[itemprop=articleBody],#content,#main,#main-content,#maincontent,#page-content,#bodyContent,.content,"
    ".main,.main-content,.markdown-body,.article-body,.article-content,.post-content,.entry-content"
)
_CONTAINERS = name_set("div section article center form table tbody tr td font span")
_SMALL_PRINT = re.compile(
    r"©|\(c\) \d|copyright|all rights reserved|last (?:modified|updated?|changed)|generated (?:on|by|using|with)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Content:
    roots: list[Node]
    whole_page: bool = False  # nothing marks where the site's frame ends


def find(page: Node, generator: Generator | None) -> Content:
    if generator:
        if generator.drop:
            for node in page.css(generator.drop):
                remove(node)
        if generator.title and (title := page.css_first(generator.title)) is not None:
            title.attrs["role"], title.attrs["aria-level"] = "heading", "1"
        for selector in generator.content:
            if roots := outermost(page.css(selector)):
                return Content(roots)
    body = page.css_first("body") or page
    for node in body.css("style,script:not([type^='math/'])"):
        remove(node)
    if (root := _semantic(body)) is not None:
        return Content([root])
    if (root := _named(body)) is not None:
        return Content([root])
    if not generator and article.is_unclear(body) and (root := article.find(body)) is not None:
        return Content([root])
    root = _densest(body)
    if not generator:
        _trim(root)
    return Content([root], whole_page=True)


def _semantic(body: Node) -> Node | None:
    mains = [main for main in body.css("main,[role=main]") if size(main) or main.css_first("img") is not None]
    scope = max(mains, key=size) if mains else body
    if articles := outermost(scope.css("article")):
        largest = max(articles, key=prose_size)
        if _holds_the_content(largest, scope, share=0.6 if mains or largest.css_first("h1") is None else 0.3):
            return largest
    return scope if mains else None


def _holds_the_content(part: Node, whole: Node, share: float) -> bool:
    """Whether a part has that share of the prose, and leaves no code outside."""
    return prose_size(part) > share * prose_size(whole) and len(part.css("pre")) == len(whole.css("pre"))


def _named(body: Node) -> Node | None:
    candidates = sorted(body.css(_USUAL_NAMES)[:20], key=size)
    return next((node for node in candidates if _holds_the_content(node, body, share=0.8)), None)


def _densest(body: Node) -> Node:
    """Go down for as long as one box holds nearly all the prose, and every heading but the title."""
    root = body
    for _ in range(12):
        boxes = [child for child in root.iter() if child.tag in _CONTAINERS]
        largest = max(boxes, key=prose_size, default=None)
        if largest is None or not _holds_the_content(largest, root, share=0.8):
            break
        if any(_is_writing(child) for child in root.iter(True, True) if child.mem_id != largest.mem_id):
            break
        if largest.tag == "table" and len(largest.css("tr")) > 5 and largest.css_first(HEADINGS) is None:
            break
        root = largest
    return root


def _is_writing(node: Node) -> bool:
    if node.is_text_node or node.tag in ("p", "dl", "ul", "ol", "blockquote", "h2", "h3", "h4"):
        return size(node) > 2 * link_size(node) and not _SMALL_PRINT.search(node.text())
    return node.css_first("h2,h3") is not None and size(node) > 2 * link_size(node)


def _trim(root: Node) -> None:
    """Remove the bars of links above a plain page, and the bars and small print below it."""
    children = [child for child in root.iter(True, True) if size(child)]
    if not any(prose_size(child) > 40 for child in children):
        return
    for edge in (children[:4], children[:-5:-1]):
        for child in edge:
            if not _is_bar(child) or size(child) * 2 > size(root):
                break
            remove(child)


def _is_bar(node: Node) -> bool:
    if node.is_text_node or node.tag in ("ul", "ol", "dl") or node.css_first(f"pre,{HEADINGS}") is not None:
        return False
    if node.tag == "address" or (size(node) < 250 and _SMALL_PRINT.search(node.text())):
        return True
    return size(node) < 2 * link_size(node) and (node.tag != "p" or len(node.css("a")) > 1)


def title_outside(roots: list[Node], title: str) -> Node | None:
    """The page's own heading, where the theme sets it apart from the content. A site's name is not one."""
    inside = {root.mem_id for root in roots}
    for holder in islice(ancestors(roots[0]), 10):
        for heading in holder.css("h1")[:5]:
            text = text_of(heading)
            is_near = holder.tag in ("main", "article") or (holder.tag != "html" and title.startswith(text))
            if text and is_near and not any(box.mem_id in inside for box in (heading, *ancestors(heading))):
                return heading
    return None
