"""MathML as TeX, for formulas whose page does not keep their source."""

import re
from collections.abc import Callable

from crawler.parse.html.tree import Node, name_set

_DEEPEST = 60
_FUNCTIONS = name_set(
    "sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan log ln exp lim max min sup inf det gcd arg"
)
_SPELLINGS = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "{}#$%&_"},
        **dict.fromkeys("\u2061\u2062\u2063\u2064", ""),  # invisible operators
        "\\": r"\backslash ",
        "−": "-",
        "∑": r"\sum ",
        "∏": r"\prod ",
        "∫": r"\int ",
    }
)
_ACCENTS = {
    **dict.fromkeys("^ˆ", "hat"),
    **dict.fromkeys("¯‾―", "overline"),
    **dict.fromkeys("~˜", "tilde"),
    **dict.fromkeys("→\u20d7", "vec"),
    "˙": "dot",
    "¨": "ddot",
    "⏞": "overbrace",
}
_TAKES_LIMITS = re.compile(r"\\(?:sum|prod|int|lim|max|min|sup|inf|overbrace)\b|[⋃⋂⨁∮]")
_ONE_SYMBOL = re.compile(r".|\\[a-z]+ ?|[\d.]+|\\mathrm\{\w+\}")
_ENDS_IN_COMMAND = re.compile(r"(\\[a-z]+) (?![A-Za-z])")


def to_tex(math: Node) -> str:
    return _ENDS_IN_COMMAND.sub(r"\1", _tex(math, 0)).strip()


def _tex(node: Node, depth: int) -> str:
    tag = (node.tag or "").rpartition(":")[2]  # XHTML may write m:mfrac
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if tag == "mspace":
        # With a prefix, HTML does not let it close itself, and it takes in what follows.
        return r"\ " + "".join(_tex(child, depth + 1) for child in node.iter() if depth <= _DEEPEST)
    if tag in ("mi", "mn", "mo", "mtext", "ms") or depth > _DEEPEST or next(node.iter(), None) is None:
        return _token(tag, " ".join(node.text().split()))
    parts = [_tex(child, depth + 1) for child in node.iter()]
    if tag == "mfenced":
        opening, closing = node.attrs.get("open", "("), node.attrs.get("close", ")")
        separator = (node.attrs.get("separators", ",") or "").strip()[:1]
        return _token("mo", opening or "") + separator.join(parts) + _token("mo", closing or "")
    if tag == "mfrac" and len(parts) == 2 and node.attrs.sget("linethickness").rstrip("ptxem") == "0":
        return rf"{{{parts[0]} \atop {parts[1]}}}"
    count, layout = _LAYOUTS.get(tag, (-1, None))
    return layout(*parts) if layout and count in (0, len(parts)) else "".join(parts)


def _token(tag: str, text: str) -> str:
    if text in _FUNCTIONS:
        return f"\\{text} "
    text = text.translate(_SPELLINGS)
    if tag in ("mtext", "ms") and text:
        return rf"\text{{{text}}}"
    return rf"\mathrm{{{text}}}" if tag == "mi" and len(text) > 1 and text.isalpha() else text


def _base(tex: str) -> str:
    return tex if _ONE_SYMBOL.fullmatch(tex) or tex.endswith(")") else f"{{{tex}}}"


def _over(base: str, above: str) -> str:
    if above in _ACCENTS:
        return f"\\{_ACCENTS[above]}{{{base}}}"
    return f"{base}^{{{above}}}" if _TAKES_LIMITS.match(base) else rf"\overset{{{above}}}{{{base}}}"


def _under(base: str, below: str) -> str:
    return f"{base}_{{{below}}}" if _TAKES_LIMITS.match(base) else rf"\underset{{{below}}}{{{base}}}"


# By tag: how many children it takes (0 for any number), and how their TeX is put together.
_LAYOUTS: dict[str, tuple[int, Callable[..., str]]] = {
    "mfrac": (2, lambda above, below: rf"\frac{{{above}}}{{{below}}}"),
    "msqrt": (0, lambda *parts: rf"\sqrt{{{''.join(parts)}}}"),
    "mroot": (2, lambda base, index: rf"\sqrt[{index}]{{{base}}}"),
    "msup": (2, lambda base, above: f"{_base(base)}^{{{above}}}"),
    "msub": (2, lambda base, below: f"{_base(base)}_{{{below}}}"),
    "msubsup": (3, lambda base, below, above: f"{_base(base)}_{{{below}}}^{{{above}}}"),
    "mover": (2, _over),
    "munder": (2, _under),
    "munderover": (3, lambda base, below, above: _over(_under(base, below), above)),
    "mtable": (0, lambda *rows: r"\begin{matrix}" + r" \\ ".join(rows) + r"\end{matrix}"),
    "mtr": (0, lambda *cells: " & ".join(cells)),
    "mlabeledtr": (0, lambda label, *cells: " & ".join(cells)),
}
