"""Bytes to a tree, as a browser would build it, and a few questions that are asked of its nodes.

The tree holds no control character but tab and line ends, so the writer may use the others as marks.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse, islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from crawler import limits
from crawler.decoding import to_text
from crawler.errors import UsageError
from crawler.models import Refusal
from crawler.reasons import Reason

Node = LexborNode
Attributes = dict[str, str | None]

HEADINGS = "h1,h2,h3,h4,h5,h6"

_CONTROLS = bytes([*range(9), 11, *range(14, 32), 127])
_FORM_FEED = bytes.maketrans(b"\f", b" ")
_HIGH_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
_CONTROL_REFERENCE = re.compile(
    rb"&#(?:0*+(?:[1-8]|1[124-9]|2\d|3[01]|12[79]|14[134]|157)(?!\d)"
    rb"|[xX]0*+(?i:[1-8bcef]|1[\da-f]|7f|8[1df]|9[0d])(?![\da-fA-F]));?"
)
_SELF_CLOSED = re.compile(rb"<(?!br\b)([a-z][\w:-]*+)(\s[^<>]*)?/>")
_START_TAG = re.compile(rb"<[a-zA-Z]")
_TAG = re.compile(rb"<(/?[a-z][a-z0-9-]*)")
# These close themselves, so a start tag with no end tag says nothing about depth.
_SELF_CLOSING = re.compile(rb"br|hr|img|input|link|meta|wbr|col|area|p|li|dt|dd|tr|td|th|option")
_FEW_TAGS = 16_000  # however these nest, they parse in half a second
_WINDOW = 32 * 1024


def decode(body: bytes, content_type: str) -> bytes:
    """The page in UTF-8, without control characters."""
    html = to_text(body, content_type).encode(errors="replace").translate(_FORM_FEED, _CONTROLS)
    html = _CONTROL_REFERENCE.sub(b" ", _HIGH_CONTROL.sub(b" ", html) if b"\xc2" in html else html)
    # In XHTML <script/> is an empty element; an HTML parser would let it swallow the page.
    return _SELF_CLOSED.sub(rb"<\1\2></\1>", html) if "xhtml" in content_type else html


def parse(html: bytes) -> Node:
    """The root element."""
    if len(html) > _FEW_TAGS * len("<b>") and html.count(b"<") > _FEW_TAGS:
        _refuse_too_many_elements(html)
        _refuse_deep_nesting(html)
    return _root(html)


def too_deep() -> Refusal:
    return Refusal(Reason.TOO_COMPLEX, f"elements are nested more than {limits.NESTING:,} deep")


def _root(html: bytes) -> Node:
    root = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None  # the parser supplies <html> for any input
    return root


def _refuse_too_many_elements(html: bytes) -> None:
    """Time and memory go by the element, and a page within the limit on bytes may hold millions."""
    if html.count(b"<") > limits.ELEMENTS and any(islice(_START_TAG.finditer(html), limits.ELEMENTS, None)):
        raise Refusal(Reason.TOO_COMPLEX, f"it has more than {limits.ELEMENTS:,} elements")


def _refuse_deep_nesting(html: bytes) -> None:
    """Parsing is quadratic in depth. Unclosed tags raise a suspicion, and parsing that far settles it."""
    open_tags: Counter[bytes] = Counter()
    tolerated, unclosed = 2 * limits.NESTING, 0
    for start in range(0, len(html), _WINDOW):
        window = Counter(_TAG.findall(html[start : start + _WINDOW].lower()))
        for name in filterfalse(_SELF_CLOSING.fullmatch, {tag.lstrip(b"/") for tag in window}):
            change = max(window[name] - window[b"/" + name], -open_tags[name])
            open_tags[name] += change
            unclosed += change
        if unclosed > tolerated:
            _check_depth(_root(html[: start + _WINDOW]))
            tolerated = 2 * unclosed


def _check_depth(root: Node) -> None:
    level = [root]
    for _ in range(limits.NESTING):
        holders = (node.template_fragments()[0] if is_template(node) else node for node in level)
        level = [child for holder in holders for child in holder.iter()]
    if level:
        raise too_deep()


def is_template(node: Node) -> bool:
    return node.tag == "template" and bool(node.template_fragments())


def check_selector(selector: str) -> None:
    """Raise UsageError unless this is a CSS selector that the parser understands."""
    select(_root(b""), selector)


def select(root: Node, selector: str) -> list[Node]:
    """The matches of a selector that a user wrote."""
    try:
        return root.css(selector)
    except (SelectolaxError, UnicodeError):
        raise UsageError(f"{selector!r} is not a valid CSS selector") from None


def remove(node: Node) -> None:
    """Take a node out of the tree. It stays whole, so other references into it remain safe."""
    if node.tag != "html":
        node.decompose(recursive=False)


def text_of(node: Node) -> str:
    return " ".join(node.text().split())


def size(node: Node) -> int:
    """Characters of text, not counting the space around each piece."""
    return len(node.text(strip=True))


def link_size(node: Node) -> int:
    return sum(map(size, node.css("a[href]")))


def prose_size(node: Node) -> int:
    return max(0, size(node) - link_size(node))


def only_text(node: Node) -> str | None:
    """The text of an element that holds one text and nothing else."""
    child = node.first_child
    return child.text_content if child is not None and child.next is None else None


def holds(node: Node, tags: frozenset[str]) -> bool:
    """Whether a node is or holds one of these elements. For a small node, this is quicker than a selector."""
    for inner in node.traverse():  # noqa: SIM110 (any() takes twice as long)
        if inner.tag in tags:
            return True
    return False


def classes(node: Node) -> str:
    return node.attributes.get("class") or ""


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def outermost(nodes: list[Node]) -> list[Node]:
    """Each of the nodes once, without those that lie inside another of them."""
    # Nodes are told apart by address: comparing them would serialise both.
    distinct = {node.mem_id: node for node in nodes}
    if len(distinct) < 2:
        return list(distinct.values())
    return [node for node in distinct.values() if not any(a.mem_id in distinct for a in ancestors(node))]


def name_set(spaced: str) -> frozenset[str]:
    """Tag or class names, written as in a class attribute."""
    return frozenset(spaced.split())
