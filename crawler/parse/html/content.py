"""Which part of a page is its content: by the generator's habits, by semantic markup, or by structure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise

from crawler.parse.html import bars, overlooked, roles
from crawler.parse.html.articles import choice, signs
from crawler.parse.html.generators import Generator
from crawler.parse.html.markdown import LISTING
from crawler.parse.html.tree import (
    HEADINGS,
    Node,
    classes,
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
_BOXES = name_set("div section article center form table tbody tr td font span")
_WRITING = name_set("p dl ul ol blockquote")
_SMALL_PRINT = re.compile(
    r"©|\(c\) \d|copyright|all rights reserved|last (?:modified|updated?|changed)|generated (?:on|by|using)",
    re.IGNORECASE,
)
_REFERS_ON = re.compile(r"^see also|\.$", re.IGNORECASE)
_LONGEST_SMALL_PRINT = 250


@dataclass(frozen=True)
class Content:
    roots: list[Node]
    whole_page: bool = False  # nothing marks where the site's frame ends


def find(page: Node, generator: Generator | None, url: str) -> Content:
    """The boxes that hold a page's content. The search removes furniture from the tree."""
    found = _locate(page, generator, url)
    if len(found.roots) == 1:
        bars.remove_from(found.roots[0])
    return found


def _locate(page: Node, generator: Generator | None, url: str) -> Content:
    if generator and (roots := _generated(page, generator)):
        return Content(overlooked.add_to(roots))
    genres = None if generator else signs.genres(page, url)
    body = page.css_first("body") or page
    for node in body.css("style,script:not([type^='math/'])"):
        remove(node)
    if genres is not None and (roots := choice.find(body, genres)):
        return Content(roots)
    if root := _semantic(body) or _named(body):
        return Content([root])
    if generator:
        return Content([body], whole_page=True)
    root = _densest(body)
    _trim(root)
    return Content([root], whole_page=True)


def _generated(page: Node, generator: Generator) -> list[Node]:
    for node in page.css(generator.drop) if generator.drop else ():
        if not overlooked.holds_substance(node):
            remove(node)
    if generator.title and (title := page.css_first(generator.title)):
        _make_heading(title, 1)
    for level, selector in enumerate(generator.sections, 2):
        for node in page.css(selector):
            _make_heading(node, level)
    for node in page.css(generator.signatures) if generator.signatures else ():
        node.attrs["class"] = "sig"
    for node in page.css(generator.listings) if generator.listings else ():
        node.attrs["class"] = LISTING
    return next(filter(None, (outermost(page.css(selector)) for selector in generator.content)), [])


def _make_heading(node: Node, level: int) -> None:
    node.attrs["role"], node.attrs["aria-level"] = "heading", str(level)


def _semantic(body: Node) -> Node | None:
    mains = [
        main
        for main in outermost(body.css("main,[role=main]"))[:5]
        if main.css_first("h1") or _has_share(main, body, 0.3)
    ]
    scope = max(mains, key=size) if mains else body
    if articles := outermost(scope.css("article")):
        largest, *others = sorted(articles, key=prose_size, reverse=True)
        is_one_of_many = any(prose_size(other) * 3 > prose_size(largest) for other in others[:1])
        if not is_one_of_many and _holds_the_content(
            largest, scope, share=0.5 if largest.css_first("h1") else 0.8
        ):
            return _with_header(largest)
    return scope if mains else None


def _with_header(article: Node) -> Node:
    """The box around an article, if the title and the lead stand there in a header of their own."""
    box = article.parent
    if not box or box.tag == "body" or article.css_first("h1"):
        return article
    headers = [child for child in box.iter() if child.tag == "header" and not child.css_first("nav")]
    return box if any(header.css_first("h1,h2") and header.css_first("p") for header in headers) else article


def _named(body: Node) -> Node | None:
    for node in sorted(body.css(_USUAL_NAMES)[:20], key=size):
        if _holds_the_content(node, body, share=0.8) and not _leaves_writing(node, body):
            return node
    return None


def _beside(part: Node, whole: Node) -> Iterator[Node]:
    """All of `whole` that lies outside `part`, except what is plainly the site's frame."""
    while part.mem_id != whole.mem_id and (parent := part.parent):
        for other in parent.iter(True, True):
            if other.mem_id != part.mem_id and not other.is_comment_node and not roles.is_frame(other):
                yield other
        part = parent


def _holds_the_content(part: Node, whole: Node, share: float) -> bool:
    """Whether a part has that share of the prose, and leaves no code outside."""
    if not prose_size(part) or not _has_share(part, whole, share):
        return False
    return not any(other.is_element_node and other.css_first("pre") for other in _beside(part, whole))


def _has_share(part: Node, whole: Node, share: float) -> bool:
    inside, outside = prose_size(part), accumulate(map(prose_size, _beside(part, whole)))
    return all(inside > share * (inside + so_far) for so_far in outside if so_far)


def _leaves_writing(part: Node, whole: Node) -> bool:
    """One <h1> outside may be the site's name; several are the page's sections."""
    others = list(_beside(part, whole))
    if sum(other.tag == "h1" for other in others) > 1:
        return True
    return any(_is_writing(other) or _is_fellow_section(other, part) for other in others)


def _is_fellow_section(node: Node, section: Node) -> bool:
    is_alike = node.tag == section.tag and classes(node) == classes(section) != ""
    return is_alike and size(node) > 2 * link_size(node) + _LONGEST_SMALL_PRINT


def _is_writing(node: Node) -> bool:
    if node.tag in ("h2", "h3", "h4"):
        return True
    if node.is_text_node or node.tag in _WRITING:
        return size(node) > 2 * link_size(node) + 20 and not _SMALL_PRINT.search(node.text())
    # A title that links to another page is the site's name, and the paragraph under it is its motto.
    is_titled = node.css_first("h1") and not node.css_first("h1 a[href]:not([href*='#'])")
    is_section = node.css_first("h2,h3") or (is_titled and node.css_first("p"))
    return bool(is_section or node.css_first("th")) and size(node) > 2 * link_size(node)


def _densest(body: Node) -> Node:
    """Go down for as long as one box holds nearly all the prose, and nothing beside it is writing."""
    root = body
    for _ in range(12):
        largest = max((child for child in root.iter() if child.tag in _BOXES), key=prose_size, default=None)
        if not largest or not _holds_the_content(largest, root, share=0.8):
            break
        if _leaves_writing(largest, root) or _is_data(largest):
            break
        root = largest
    while root.tag in ("tr", "tbody") and root.parent:
        root = root.parent
    return root


def _is_data(node: Node) -> bool:
    return node.tag == "table" and not node.css_first(f"{HEADINGS},pre,td p ~ p")


def _trim(root: Node) -> None:
    """Remove the bars of links above a plain page, and the bars and small print below it."""
    children = list(root.iter(True, True))
    if not any(prose_size(child) > 40 for child in children):
        return
    last = list(islice(filter(size, reversed(children)), 5))
    for child in islice(filter(size, children), 4):
        if not _is_bar(child, root):
            break
        remove(child)
    for child, before in pairwise(last):
        if not _is_bar(child, root) or before.tag in HEADINGS.split(","):
            break
        remove(child)


def _is_bar(node: Node, root: Node) -> bool:
    if node.is_text_node or node.tag in ("ul", "ol", "dl", "a") or node.css_first(f"pre,{HEADINGS}"):
        return False
    return (_is_small_print(node) or _is_links(node)) and size(node) * 2 <= size(root)


def _is_small_print(node: Node) -> bool:
    is_short = size(node) < _LONGEST_SMALL_PRINT
    return node.tag == "address" or (is_short and _SMALL_PRINT.search(node.text()) is not None)


def _is_links(node: Node) -> bool:
    if node.tag == "p" and (len(node.css("a")) < 2 or _REFERS_ON.search(text_of(node))):
        return False
    return size(node) < 2 * link_size(node)
