"""Formulas as TeX between dollar signs, wherever the page keeps their source."""

import re

from crawler.parse.html import mathml, syntax
from crawler.parse.html.tree import Attributes, Node, classes, remove, text_of
from crawler.parse.html.writer import Writer

_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$|(\\begin\{.*\})")
_TYPESETTER = re.compile(
    rb"""(?:[Mm]ath[Jj]ax|auto-render)[\w@./-]{0,100}\.js\b|MathJax(?:\.Hub| ?= ?\{|-script)"""
    rb"""|renderMathIn|x-mathjax|tex-(?:mml-)?(?:chtml|svg)(?:-full)?\.js"""
)
_HOLDS_TEX = r":is(annotation,m\:annotation,mml\:annotation)[encoding*=tex i],script[type^='math/tex']"
_COMMENT = re.compile(r"(?<!\\)%.*")


def is_typeset_by_script(html: bytes) -> bool:
    """Whether the page loads MathJax or KaTeX, which find formulas in its plain text."""
    return _TYPESETTER.search(html) is not None


def formula(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """KaTeX, MathJax, MathML, TeX left for a script to set, or a picture that has its source as alt text."""
    if node.css_first("pre,table") is not None:
        return False
    if (tex := _source(node)) is None:
        if (math := node.css_first(r"math,m\:math,mml\:math")) is None:
            return False
        tex, attributes = mathml.to_tex(math), {**math.attributes, **attributes}
    kind = classes(node).lower()
    display = node.tag == "div" or "display" in kind or "dsp" in kind
    _write(writer, tex, display=display or attributes.get("display") in ("block", "true"))
    return True


def script(writer: Writer, node: Node, attributes: Attributes) -> bool:
    kind = attributes.get("type") or ""
    if kind.startswith("math/tex"):
        _write(writer, node.text(), display="display" in kind)
    return True


def _source(node: Node) -> str | None:
    if (holder := node.css_first(_HOLDS_TEX)) is not None:
        return holder.text()
    for name in ("alttext", "data-latex", "data-tex"):
        if (holder := node.css_first(f"[{name}]")) is not None:
            return holder.attributes[name]
    for number in node.css(".eqno"):
        remove(number)
    text = text_of(node)
    if not text and (holder := node.css_first("img[alt]")) is not None:
        return holder.attributes["alt"]
    return node.text() if _DELIMITED.fullmatch(text) else None


def _write(writer: Writer, tex: str, *, display: bool) -> None:
    # On one line, no part of a formula can be taken for a list or a heading.
    tex = " ".join((_COMMENT.sub("", tex) if "\n" in tex.strip() else tex).split())
    if delimited := _DELIMITED.fullmatch(tex):
        tex = delimited[delimited.lastindex or 0].strip()
        display = delimited.lastindex in (2, 3) or (
            delimited.lastindex == 5 and (display or not writer.parts)
        )
    if not tex:
        return
    tex = syntax.inert_tex(tex)
    if display and not writer.in_line:
        writer.add(f"$${tex}$$")
    else:
        writer.parts.append(syntax.literal(f"${tex}$"))
