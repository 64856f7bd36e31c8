"""Formulas as TeX between dollar signs, wherever the page keeps their source."""

import re

from crawler.parse.html import syntax
from crawler.parse.html.tree import Attributes, Node, classes, remove, text_of
from crawler.parse.html.writer import Writer

_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$|(\\begin\{.*\})")
_LOOKS_LIKE_MARKUP = re.compile(r"<(?=\S)|\](?=\()|`")
_COMMENT = re.compile(r"(?<!\\)%.*")


def formula(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """KaTeX, MathJax, MathML, TeX left for a script to set, or a picture that has its source as alt text."""
    if node.css_first("pre,table") is not None:
        return False
    tex = _source(node)
    if tex is None:
        return _write_mathml(writer, node)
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
    if (holder := node.css_first("annotation[encoding*=tex i],script[type^='math/tex']")) is not None:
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


def _write_mathml(writer: Writer, node: Node) -> bool:
    math = node.css_first("math")
    if math is not None:
        writer.parts.append(" ".join(token.text() for token in math.css("mi,mn,mo,ms,mtext")))
    return math is not None


def _write(writer: Writer, tex: str, *, display: bool) -> None:
    # On one line, no part of a formula can be taken for a list or a heading.
    tex = " ".join((_COMMENT.sub("", tex) if "\n" in tex.strip() else tex).split())
    if delimited := _DELIMITED.fullmatch(tex):
        tex = delimited[delimited.lastindex or 0].strip()
        display = delimited.lastindex in (2, 3, 5)
    if not tex:
        return
    tex = _LOOKS_LIKE_MARKUP.sub(lambda match: "'" if match[0] == "`" else match[0] + " ", tex)
    if display and not writer.in_line:
        writer.add(f"$${tex}$$")
    else:
        writer.parts.append(syntax.literal(f"${tex}$"))
