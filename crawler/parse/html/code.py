"""Code blocks: their exact text, however a highlighter builds the lines, and their language."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice

from crawler.parse.html import inline, syntax
from crawler.parse.html.tree import Attributes, Node, ancestors, classes
from crawler.parse.html.writer import Writer

_LINE_TAGS = frozenset(("div", "p", "li", "tr", "pre"))
_LINE_CLASSES = frozenset(["line", "token-line", "code-line", "highlight-line", "cm-line", "giallo-l"])
_NOISE_TAGS = frozenset(("button", "script", "style", "svg"))
_NOISE_CLASSES = frozenset(
    [
        "linenos",
        "lineno",
        "linenr",
        "ln",
        "lnt",
        "line-number",
        "line-numbers-rows",
        "linenumber",
        "gutter",
        "rouge-gutter",
        "hljs-ln-numbers",
        "giallo-ln",
        "ttc",
        "tooltip",
        "twoslash-popup-container",
        "sr-only",
        "copy",
        "copybtn",
        "buttons",
    ]
)
# One look at the markup is cheaper than a walk over a highlighter's thousands of spans.
_NEEDS_WALK = re.compile(
    r"<(?:br|div|p[ >]|li|tr|button|script|style|svg|/code>\s*<code)"
    r"""|<\w+ [^<>]*?class="(?:[^"<>]* )?(?:"""
    + "|".join(sorted(_LINE_CLASSES | _NOISE_CLASSES))
    + r""")[ "]"""
)
_DECLARED = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|src-|brush: ?|sourceCode |code-lang-)([\w+#.-]+)"
)
_BARE_NAMES = frozenset(
    [
        "bash",
        "c",
        "cpp",
        "csharp",
        "css",
        "diff",
        "elixir",
        "erlang",
        "go",
        "haskell",
        "html",
        "ini",
        "java",
        "javascript",
        "js",
        "json",
        "kotlin",
        "lisp",
        "lua",
        "ocaml",
        "perl",
        "php",
        "python",
        "r",
        "ruby",
        "rust",
        "scala",
        "sh",
        "shell",
        "sql",
        "swift",
        "toml",
        "ts",
        "typescript",
        "xml",
        "yaml",
    ]
)
_NO_LANGUAGE = frozenset(
    ["default", "none", "fallback", "plain", "plaintext", "nohighlight", "undefined", "null", "auto"]
)
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")
_BLANK_START = re.compile(r"\A(?:[ \t]*+\n)+")


def block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    needs_walk = _NEEDS_WALK.search(node.inner_html or "")
    for variant in _variants(node) if needs_walk else [node]:
        text = _walk(variant) if needs_walk else variant.text()
        text = _BLANK_START.sub("", text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " "))
        if not (text := text.rstrip()):
            continue
        if writer.in_line:
            for line in text.split("\n"):
                inline.add_code(writer, line)
                writer.flush()
        else:
            writer.add(syntax.fence(text, _language(variant)))
    return True


def span_or_block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A <code> that stands alone and has line breaks is a listing in all but name."""
    if node.next is not None and not node.next.is_empty_text_node:
        return inline.code(writer, node, attributes)
    if "".join(writer.parts).strip() or node.css_first("br") is None or node.css_first("pre") is not None:
        return inline.code(writer, node, attributes)
    lines = [""]
    for child in node.traverse(include_text=True):
        if child.tag == "br":
            lines.append("")
        else:
            lines[-1] += re.sub(r"[ \t\r\n]+", " ", child.text_content or "")
    text = "\n".join(line.strip(" ").replace("\xa0", " ") for line in lines).strip("\n")
    if text.strip():
        writer.add(syntax.fence(text, _language(node)))
    return True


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
            elif (kind := _kind(child.tag, child.attributes.get("class"))) != "noise":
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


@lru_cache(maxsize=2048)
def _kind(tag: str | None, class_names: str | None) -> str:
    names = (class_names or "").split()
    if tag in _NOISE_TAGS or not _NOISE_CLASSES.isdisjoint(names):
        return "noise"
    if tag in _LINE_TAGS:
        return "block"
    return "" if _LINE_CLASSES.isdisjoint(names) else "line"


def _language(node: Node) -> str:
    inner = node.css_first("code") or node
    for distance, holder in enumerate(chain((inner, node), islice(ancestors(node), 3))):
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
    return node.css_first("div.line") is not None and block(writer, node, attributes)
