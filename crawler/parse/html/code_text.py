"""The exact text of a listing, however a highlighter builds its lines, numbers them or marks a change."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from crawler.parse.html import syntax
from crawler.parse.html.tree import Node, classes, name_set

_LINE_TAGS = frozenset(("div", "p", "li", "tr", "pre"))
_LINE_CLASSES = name_set("line token-line code-line highlight-line cm-line code-block-line giallo-l ec-line")
_LINE_STYLE = re.compile(r"display: ?(?:block|flex|table-row)")
_NOISE_TAGS = frozenset(("button", "script", "style", "svg", "rt", "rp"))
_NOISE_CLASSES = name_set(
    "linenos lineno linenr ln lnt line-number line-numbers-rows linenumber gutter rouge-gutter "
    "hljs-ln-numbers giallo-ln code-block-line-gutter code-block-line-number highlight-line-number ttc "
    "tooltip sr-only copy twoslash-popup-container copybtn buttons blob-num ace_gutter "
    "CodeMirror-gutter-wrapper codeSnippetLineNumbers"
)
_SHAPING_TAG = re.compile(
    r"<(?:br|div|p[ >]|pre|li|tr|rt|button|s(?:cript|tyle|vg|u[bp]>)|del\b|/code>\s*<code)"
)
_SHAPING_CLASSES = _NOISE_CLASSES | {"select-none", "block", "del"}
_CLASS_ATTRIBUTE = re.compile(r' class="([^"]*)')
_BLANK_START = re.compile(r"\A(?:[ \t]*+\n)+")
_PROPPED_LINE = re.compile("^\u200b$", re.MULTILINE)  # an editor keeps a blank line from collapsing
_SPACES = re.compile(r"[ \t\r]+")
_STARTS_WITH_NUMBER = re.compile(r"(?:\s++|<[^>]*+>)*+\d")
_NUMBERS = re.compile(r"\s*+(?:\d{1,6}+[.:]?(?:\s++|\Z))++")
_DIGITS = re.compile(r"\d+")
_HIGHLIGHTED_NUMBER = re.compile(r"(?:^| )(?:token|hljs-\w+|m[if]?|go|num\w*|dv|pl-c1|cm-\w+|mtk\d+)(?: |$)")
_REMOVED = re.compile(r"(?:^|[ _-])(?:del|deleted|deletion|remove|removed)(?:$|[ _-])")
_ADDED = re.compile(r"(?:^|[ _-])(?:ins|inserted|insertion|add|added|addition)(?:$|[ _-])")
_ANY_REMOVED = "del,[class*=del],[class*=remove]"
_MINUS, _PLUS = "\x10", "\x11"  # stand at the start of a changed line until the whole text is known


class _Shape(Enum):
    """What the elements in a listing do to its text."""

    TEXT = auto()  # they only colour it
    LINES = auto()  # some also are its lines
    ANY = auto()


class Listing(NamedTuple):
    """A listing's text. If it shows a change, `signs` has "-", "+" or a space for each of its lines."""

    text: str
    signs: str = ""

    def as_diff(self) -> str:
        lines = list(zip(self.signs, self.text.split("\n"), strict=True))
        if all(line.startswith(sign) for sign, line in lines if sign != " "):
            return self.text  # its author wrote the signs
        return "\n".join((sign + line).rstrip() for sign, line in lines)


def of(node: Node) -> Listing:
    if next(node.iter(), None) is None:
        return Listing(tidy(node.text()))
    html = node.inner_html or ""
    text = _without_line_numbers(node) if _STARTS_WITH_NUMBER.match(html) else ""
    if not text:
        shape = _shape(html)
        text = node.text() if shape is _Shape.TEXT else _walk(node, set(), shape)
    if _MINUS not in text:
        return Listing(tidy(text.replace(_PLUS, "")))  # where nothing is removed, it is code as it stands
    text = tidy(text)
    signs = "".join("-" if _MINUS in line else "+" if _PLUS in line else " " for line in text.split("\n"))
    return Listing(text.replace(_MINUS, "").replace(_PLUS, ""), signs)


def tidy(code: str) -> str:
    code = code.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    if "\u200b" in code:
        code = _PROPPED_LINE.sub("", code)
    return (_BLANK_START.sub("", code, 1) if code[:1].isspace() else code).rstrip()


def broken_lines(node: Node) -> str:
    """Outside a <pre>, only <br> ends a line and only no-break spaces indent one."""
    pieces = (
        "\n" if child.tag == "br" else (child.text_content or "").replace("\n", " ")
        for child in node.traverse(True)
    )
    return "\n".join(_SPACES.sub(" ", line).strip(" ") for line in "".join(pieces).split("\n"))


def _shape(html: str) -> _Shape:
    """One look at the markup is cheaper than a walk over a highlighter's thousands of spans."""
    if _SHAPING_TAG.search(html) or "user-select" in html:
        return _Shape.ANY
    names = set(" ".join(set(_CLASS_ATTRIBUTE.findall(html))).split())
    if not _SHAPING_CLASSES.isdisjoint(names):
        return _Shape.ANY
    has_lines = not _LINE_CLASSES.isdisjoint(names) or "data-line" in html or "display:" in html
    return _Shape.LINES if has_lines else _Shape.TEXT


def _without_line_numbers(node: Node) -> str:
    """The text without elements of one kind that count its lines, whatever they are called. Else nothing."""
    numbers: list[int] = []
    gutter: dict[int, Node] = {}
    kind = None
    for piece in node.traverse(True):
        if (
            not _NUMBERS.fullmatch(piece.text_content or "")
            or (holder := _number_holder(piece, node)) is None
        ):
            continue
        kind = kind or (holder.tag, classes(holder).split()[:1])
        if kind == (holder.tag, classes(holder).split()[:1]):
            numbers += map(int, _DIGITS.findall(piece.text_content or ""))
            gutter[holder.mem_id] = holder
    if not numbers or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return ""
    if len(numbers) == 1 and (numbers != [1] or not _stands_beside_line(*gutter.values())):
        return ""
    text = _walk(node, set(gutter), _Shape.ANY)
    counts_the_lines = text.strip().count("\n") < len(numbers) <= text.count("\n") + 2
    return text if counts_the_lines and text.strip() else ""


def line_numbers(text: str) -> list[int]:
    """The numbers of a text that does nothing but count, as in "1 2 3" or "7. 8. 9.". Else none."""
    numbers = list(map(int, _DIGITS.findall(text))) if _NUMBERS.fullmatch(text) else []
    return numbers if all(number == numbers[0] + step for step, number in enumerate(numbers)) else []


def is_gutter_of(numbers: str, listing: Node) -> bool:
    """Whether a text only counts the lines of a listing."""
    lines = listing.text().strip("\n").count("\n") + 1
    return lines > 1 and line_numbers(numbers) == list(range(1, lines + 1))


def _number_holder(text: Node, listing: Node) -> Node | None:
    """The outermost element that holds just this text, unless a highlighter coloured it as a number."""
    node = text
    while node.prev is None and node.next is None and (parent := node.parent) is not None:
        if parent.mem_id == listing.mem_id or (node is not text and _kind(parent) == "line"):
            break
        is_coloured = parent.attrs.sget("style").startswith(("color", "--")) and not classes(parent)
        if (is_coloured and "select" not in parent.attrs.sget("style")) or _HIGHLIGHTED_NUMBER.search(
            classes(parent)
        ):
            return None
        node = parent
    return None if node is text else node


def _stands_beside_line(number: Node) -> bool:
    line = number.next
    if line is None or line.next is not None:
        return False
    is_in_row = number.parent is not None and number.parent.tag == "div"
    return line.tag in ("div", "td", "code") or (is_in_row and line.is_element_node and bool(classes(number)))


def _walk(node: Node, left_out: set[int], shape: _Shape) -> str:
    """The text of a block whose lines may be elements. Each such line ends in exactly one line feed."""
    pieces: list[str] = []
    entered: list[tuple[Iterator[Node], int]] = []
    children, line_just_ended = node.iter(True), False
    code_lines, may_be_diff = _code_lines(node), node.css_first(_ANY_REMOVED) is not None
    while True:
        for child in children:
            if (text := child.text_content) is not None or (text := _text_instead(child)) is not None:
                if line_just_ended and not text.strip(" \t\n"):
                    text = text.partition("\n")[2].rstrip(" \t") if child.next is not None else ""
                if text:
                    pieces.append(text)
                line_just_ended = False
                continue
            kind = "line" if code_lines and child.mem_id in code_lines else _kind(child)
            if kind == "noise" or (left_out and child.mem_id in left_out):
                continue
            # Most elements are a highlighter's tokens, which hold one text and are not worth entering.
            only = None if kind or may_be_diff or line_just_ended else child.first_child
            if only is not None and only.next is None and (text := only.text_content):
                pieces.append(text)
                continue
            if kind == "block" and pieces and not pieces[-1].endswith(("\n", _MINUS, _PLUS)):
                pieces.append("\n")
            line_just_ended = line_just_ended and not kind
            entered.append((children, len(pieces) if kind else -1))
            if may_be_diff and (sign := _change(child, kind, pieces)):
                pieces.append(sign)
            if shape is _Shape.LINES and kind == "line" and "\n" not in (text := child.text())[:-1]:
                pieces += [text] if text else []
                children = iter(())
            else:
                children = child.iter(True)
            break
        else:
            if not entered:
                return "".join(pieces)
            children, start = entered.pop()
            if start >= 0 and (start == len(pieces) or not pieces[-1].endswith("\n")):
                pieces.append("\n")
                line_just_ended = True


def _text_instead(node: Node) -> str | None:
    tag = node.tag
    if tag == "br":
        return "\n"
    if (tag == "sup" or tag == "sub") and node.css_first("a,img") is None:
        return syntax.shifted_in_code(node.text(), is_raised=tag == "sup")
    return None


def _code_lines(node: Node) -> set[int]:
    """The children of a listing that is nothing but one <code> for each line."""
    children = list(node.iter(True))
    if len(children) < 2 or any(child.tag != "code" and child.text() not in ("", "\n") for child in children):
        return set()
    return {child.mem_id for child in children if child.tag == "code"}


def _change(node: Node, kind: str, before: list[str]) -> str:
    """The mark for a whole line that a class or a tag shows as removed or added."""
    if kind:
        names = classes(node)
    elif (name := node.tag if node.tag != "span" else classes(node)) in ("del", "ins") and _is_whole_line(
        node, before
    ):
        names = name
    else:
        return ""
    return _MINUS if _REMOVED.search(names) else _PLUS if _ADDED.search(names) else ""


def _is_whole_line(node: Node, before: list[str]) -> bool:
    ends_line = node.next is None or node.next.text().startswith("\n") or node.text().endswith("\n")
    return ends_line and (not before or before[-1].rstrip(" \t").endswith("\n"))


def _kind(node: Node) -> str:
    attributes = node.attributes
    kind = _named_kind(node.tag, attributes.get("class"))
    style = attributes.get("style") or ""
    if kind == "unselectable" or "user-select" in style:
        return "noise" if node.text().strip().isdecimal() else ""
    return kind or ("line" if "data-line" in attributes or (style and _LINE_STYLE.search(style)) else "")


@lru_cache(maxsize=2048)
def _named_kind(tag: str | None, class_names: str | None) -> str:
    names = (class_names or "").split()
    # Prism calls the text of a line of a diff "token line", and rehype calls a whole line "line-number".
    if not _LINE_CLASSES.isdisjoint(names) and "token" not in names:
        return "block" if tag in _LINE_TAGS else "line"
    if tag in _NOISE_TAGS or (tag != "code" and not _NOISE_CLASSES.isdisjoint(names)):
        return "noise"
    if tag in _LINE_TAGS:
        return "block"
    if names[:1] == ["block"]:  # a utility class; in a grammar's scope, "comment block", it is never first
        return "line"
    return "unselectable" if "select-none" in names else ""
