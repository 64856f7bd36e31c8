"""Code blocks: their exact text, however a highlighter builds the lines, and their language."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice

from crawler.parse.html import inline, syntax
from crawler.parse.html.tree import HEADINGS, Attributes, Node, ancestors, classes, name_set
from crawler.parse.html.writer import Writer

_LINE_TAGS = frozenset(("div", "p", "li", "tr", "pre"))
_LINE_CLASSES = name_set("line token-line code-line highlight-line cm-line code-block-line giallo-l")
_LINE_ELEMENTS = "div.line,.token-line,.cm-line,.CodeMirror-line,td.blob-code"
_LINE_STYLE = re.compile(r"display: ?(?:block|flex|table-row)")
_BLOCKS = f"pre,div,p,ul,ol,table,{HEADINGS}"
_NOISE_TAGS = frozenset(("button", "script", "style", "svg"))
_NOISE_CLASSES = name_set(
    "linenos lineno linenr ln lnt line-number line-numbers-rows linenumber gutter rouge-gutter "
    "hljs-ln-numbers giallo-ln code-block-line-gutter code-block-line-number highlight-line-number ttc "
    "tooltip sr-only copy twoslash-popup-container copybtn buttons blob-num"
)
# One look at the markup is cheaper than a walk over a highlighter's thousands of spans.
_SHAPING_TAG = re.compile(r"<(?:br|div|p[ >]|pre|li|tr|button|script|style|svg|/code>\s*<code)")
_SHAPING_CLASSES = _LINE_CLASSES | _NOISE_CLASSES | {"select-none", "block"}
_CLASS_ATTRIBUTE = re.compile(r' class="([^"]*)')
_DECLARED = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|src-|brush: ?|sourceCode )([\w+#.-]+)"
)
_BARE_NAMES = name_set(
    "bash c cpp csharp css diff elixir erlang go haskell html ini java javascript js json kotlin lisp lua "
    "ocaml perl php python r ruby rust scala sh shell sql swift toml ts typescript xml yaml mermaid"
)
_NO_LANGUAGE = name_set("default none fallback plain plaintext nohighlight undefined null auto")
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")
_SPACES = re.compile(r"[ \t\r]+")
_BLANK_START = re.compile(r"\A(?:[ \t]*+\n)+")


def block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    needs_walk = next(node.iter(), None) is not None and _needs_walk(node.inner_html or "")
    for variant in _variants(node) if needs_walk else [node]:
        text = _tidy(_walk(variant) if needs_walk else variant.text())
        if writer.in_line:
            for line in text.split("\n"):
                inline.add_code(writer, line)
                writer.flush()
        elif text and not _is_second_scheme(writer, node, fence := syntax.fence(text, _language(variant))):
            writer.add(fence)
    return True


def _is_second_scheme(writer: Writer, node: Node, fence: str) -> bool:
    """Some themes highlight each listing twice, once for each colour scheme."""
    if writer.parts or writer.blocks[-1:] != [fence]:
        return False
    names = [*classes(node).split(), node.attributes.get("data-theme")]
    return any(name in ("dark", "light", "vp-code-dark", "vp-code-light") for name in names)


def _needs_walk(html: str) -> bool:
    if _SHAPING_TAG.search(html) or "user-select" in html or "data-line" in html or "display:" in html:
        return True
    return not _SHAPING_CLASSES.isdisjoint(" ".join(set(_CLASS_ATTRIBUTE.findall(html))).split())


def _tidy(code: str) -> str:
    code = code.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return (_BLANK_START.sub("", code, 1) if code[:1].isspace() else code).rstrip()


def span_or_block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A <code> that stands alone and has several lines is a listing in all but name."""
    if writer.parts or not _is_last(node) or node.css_first("pre") is not None:
        return inline.code(writer, node, attributes)
    if _add_broken_lines(writer, node):
        return True
    if "\n" in node.text().strip() and node.parent is not None and node.parent.tag == "div":
        return block(writer, node, attributes)
    return inline.code(writer, node, attributes)


def _is_last(node: Node) -> bool:
    following = node.next
    return following is None or (following.is_empty_text_node and following.next is None)


def _add_broken_lines(writer: Writer, node: Node) -> bool:
    if node.css_first("br") is None:
        return False
    if text := _tidy(_broken_lines(node)):
        writer.add(syntax.fence(text, _language(node)))
    return True


def _broken_lines(node: Node) -> str:
    """Outside a <pre>, only <br> ends a line and only no-break spaces indent one."""
    pieces = (
        "\n" if child.tag == "br" else (child.text_content or "").replace("\n", " ")
        for child in node.traverse(True)
    )
    return "\n".join(_SPACES.sub(" ", line).strip(" ") for line in "".join(pieces).split("\n"))


def _variants(node: Node) -> list[Node]:
    """One <pre> may hold the same example in several languages, of which a switch shows one."""
    codes = [child for child in node.iter() if child.tag == "code"]
    return codes if len(codes) > 1 and all("language-" in classes(code) for code in codes) else [node]


def _walk(node: Node) -> str:
    """The text of a block whose lines may be elements. Each such line ends in exactly one line feed."""
    pieces: list[str] = []
    entered: list[tuple[Iterator[Node], int]] = []
    children, line_just_ended = node.iter(True), False
    while True:
        for child in children:
            if (text := "\n" if child.tag == "br" else child.text_content) is not None:
                if line_just_ended and not text.strip(" \t\n"):
                    text = text.partition("\n")[2].rstrip(" \t") if child.next is not None else ""
                if text:
                    pieces.append(text)
                line_just_ended = False
            elif (kind := _kind(child)) != "noise":
                if kind == "block" and pieces and not pieces[-1].endswith("\n"):
                    pieces.append("\n")
                line_just_ended = line_just_ended and not kind
                entered.append((children, len(pieces) if kind else -1))
                children = child.iter(True)
                break
        else:
            if not entered:
                return "".join(pieces)
            children, start = entered.pop()
            if start >= 0 and (start == len(pieces) or not pieces[-1].endswith("\n")):
                pieces.append("\n")
                line_just_ended = True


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


def _language(node: Node) -> str:
    inner = next((child for child in islice(node.iter(), 3) if child.tag == "code"), node)
    wrappers = (box for box in ancestors(node) if box.tag not in ("td", "tr", "tbody", "table"))
    for distance, holder in enumerate(chain((inner, node), islice(wrappers, 3))):
        attributes = holder.attributes
        declared = (
            attributes.get("data-language") or attributes.get("data-lang") or attributes.get("language")
        )
        name = declared or _class_language(attributes.get("class") or "", distance < 3)
        if name and (match := _LANGUAGE.match(name.lower())):
            return "" if match[0] in _NO_LANGUAGE else match[0]
    return ""


@lru_cache(maxsize=1024)
def _class_language(class_names: str, is_near: bool) -> str:
    if declared := _DECLARED.search(class_names):
        return declared[1]
    return next((name for name in class_names.split() if is_near and name in _BARE_NAMES), "")


def lines_block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A listing that has no <pre>, only an element for each line."""
    is_bare_table = node.tag == "table" and node.css_first("pre,th") is None
    has_lines = is_bare_table or node.css_first(_LINE_ELEMENTS) is not None
    return has_lines and block(writer, node, attributes)


def spaced_block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A box that a style keeps the white space of, as if it were a <pre>."""
    return _is_lone_box(node) and "\n" in node.text().strip() and block(writer, node, attributes)


def named_block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A box that is called code, and has its lines ended by <br>."""
    return not writer.in_line and _is_lone_box(node) and _add_broken_lines(writer, node)


def _is_lone_box(node: Node) -> bool:
    return node.tag in ("div", "p") and not any(child.css_first(_BLOCKS) for child in node.iter())


def diagram(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A diagram's source, which a script would draw."""
    return node.tag == "div" and node.css_first("svg,pre") is None and block(writer, node, attributes)
