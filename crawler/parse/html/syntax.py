"""Markdown's spelling: what must be escaped so that text stays text, and no more than that.

A paragraph is gathered as raw text with marks in it, and escaped once, when its whole context is known.
"""

import re
from urllib.parse import quote as percent_encode

LITERAL = "\x01"  # a pair of these encloses finished Markdown
EMPHASIS = ("\x02", "\x03")
STRONG = ("\x04", "\x05")
STRUCK = ("\x0e", "\x0f")
BREAK = "\x06"
ANCHOR = "\x07"  # a pair of these encloses the fragment that lands on this line

_SIGNS = tuple("_*<\\`&]!")
_SPECIAL = re.compile(
    f"[{re.escape(''.join(_SIGNS))}]"
    r"""(?:
        (?<=`)
      | (?<=\\)(?![^\W_]|[ ][^\x06])
      | (?<=\*)(?:(?<![^\x06][ ]\*)|(?![ ][^\x06]))
      | (?<=_)(?:(?<![^\W_]_)|(?![^\W_]))
      | (?<=<)(?![ ]|=[ ])
      | (?<=&)(?=[\x02-\x05\x0e\x0f]*[\#\w][\w\x02-\x05\x0e\x0f]{0,32};)
      | (?<=\])(?=[\x02-\x05\x0e\x0f]*\()
      | (?<=!)(?=[\x02-\x05\x0e\x0f]*\x01)
    )""",
    re.VERBOSE,
)
_BLOCK_START = re.compile(
    r"#{1,6}(?: |$)|>|[-+*](?: |$)|[-=:| ]+$|~~~|\[(?:(?>(?:[^\[\]\\]++|\\.)*)(?:\]:|$)|[ xX]\] )"
)
_NUMBER_START = re.compile(r"\d{1,9}(?=[.)](?: |$))")
_MAY_START_BLOCK = frozenset("#>-+*=:|[~0123456789")
_OTHER_BLOCK = re.compile(r"```|#{1,6} |[>|-] |\d+\. |\$\$")
_EMPHASISED = re.compile("[\x02\x04\x0e]([^\x03\x05\x0f]*)[\x03\x05\x0f]")
_DELIMITERS = {EMPHASIS[0]: "*", STRONG[0]: "**", STRUCK[0]: "~~"}
_BACKTICKS = re.compile("`+")
_BRACKET = re.compile(r"[\[\]]")
_SIMPLE_BRACKETS = re.compile(r"\[[^\[\]]*\](?![\x02-\x05\x0e\x0f]*\()")
_ODD_IN_TARGET = re.compile(r"[\s()<>\\`]|&(?=#?\w+;)")
_ODD_IN_FRAGMENT = re.compile(r"[\s\"<>`|]")
_IS_PLAIN_TARGET = re.compile(r"[!-%'*-;=?-\[\]-_a-~]*+").fullmatch  # quicker than a search for what is odd
_SEPARATORS = frozenset(" \x06!\"#$%&'()+,-./:;<=>?@[\\]^`{|}。，、：；！？（）「」“”‘’—–…")

# No formula holds a mark or a second opening, so the search for an end that is missing stops soon.
_IN_TEX = r"[^$\x02-\x05\x07\x0e\x0f]"
_TEX = re.compile(
    rf"""\$\$ (?P<dollars>{_IN_TEX}++) \$\$
      | \\\( (?P<round>(?:(?!\\\(){_IN_TEX})+?) \\\)
      | (?<!\\) \\\[ (?P<square>(?:(?![^\\]\\\[){_IN_TEX})+?) \\\]
      | (?P<environment>\\begin(?P<name>\{{\w{{1,20}}\*?\}}) {_IN_TEX}{{1,1000}}? \\end(?P=name))
      | \$(?!\s) (?P<dollar>{_IN_TEX}++) (?<!\s)\$(?!\d)  # not two prices
    """,
    re.VERBOSE,
)
_LOOKS_LIKE_MARKUP = re.compile(r"<(?=\S)|\](?=\()|`")
_FIGURES = "0123456789+-−=()"
_RAISED = str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
READS_WELL_LEVEL = re.compile(r"st|nd|rd|th|e|er|re|TM|\W*|\[.*\]")


def literal(markdown: str) -> str:
    return LITERAL + markdown + LITERAL


def mark(fragment: str | None) -> str:
    """Goes on the line that a fragment lands on, until the page is written."""
    return ANCHOR + quoted_fragment(fragment) + ANCHOR if fragment else ""


def quoted_fragment(fragment: str) -> str:
    if not _ODD_IN_FRAGMENT.search(fragment):
        return fragment
    return _ODD_IN_FRAGMENT.sub(lambda match: percent_encode(match[0]), fragment)


def keep_tex(raw: str) -> str:
    """Gathered text with its formulas set apart as finished, so that nothing in them is escaped."""
    pieces = raw.split(LITERAL)
    pieces[::2] = [_TEX.sub(_kept_formula, piece) for piece in pieces[::2]]
    return LITERAL.join(pieces)


def _kept_formula(match: re.Match[str]) -> str:
    # Markdown has no \( or \[, and would show them as bare brackets.
    fence = "$" if match.lastgroup in ("dollar", "round") else "$$"
    tex = match[0] if match.lastgroup == "environment" else match[match.lastgroup or 0]
    tex = tex.strip() if match.lastgroup in ("round", "square") else tex
    return literal(fence + inert_tex(tex.replace(BREAK, " ")) + fence)


def inert_tex(tex: str) -> str:
    """The same formula, with nothing in it that Markdown would take for a tag, a link or code."""
    return _LOOKS_LIKE_MARKUP.sub(lambda match: "'" if match[0] == "`" else match[0] + " ", tex)


def finish(raw: str) -> str:
    """Gathered text as inline Markdown. Line breaks are still marks."""
    if raw.isascii():
        line = raw.strip().replace("\n", " ")
        if "\t" in line or "\r" in line or "  " in line:
            line = " ".join(line.split())
    else:
        line = " ".join(raw.replace("\u200b", "").replace("\u00ad", "").replace("\ufeff", "").split())
    if LITERAL in line:
        pieces = line.split(LITERAL)
        if (escaped := _escape(text := LITERAL.join(pieces[::2]))) != text:
            pieces[::2] = escaped.split(LITERAL)
        line = "".join(pieces)
    else:
        line = _escape(line)
    if "\x02" in line or "\x04" in line or "\x0e" in line:
        line = _EMPHASISED.sub(_emphasise, line.replace("\x03\x02", "").replace("\x05\x04", ""))
    return line


def _escape(text: str) -> str:
    # Most text has none of the signs, and a search for each is quicker than the pattern's for all.
    for sign in _SIGNS:
        if sign in text:
            text = _SPECIAL.sub(_backslashed, text)
            break
    return text.replace("~", "\\~") if "~" in text and (text.count("~") > 1 or STRUCK[0] in text) else text


def _backslashed(match: re.Match[str]) -> str:
    return "\\" + match[0]


def _emphasise(match: re.Match[str]) -> str:
    """Delimiters where Markdown would read them as emphasis; otherwise the bare text."""
    text, line, (start, end) = match[1], match.string, match.span()
    if _is_edge(text[:1], line[start - 1 : start]) and _is_edge(text[-1:], line[end : end + 1]):
        delimiter = _DELIMITERS[line[start]]
        return delimiter + text + delimiter
    # Emphasis may go unsaid, but struck text would pass for what is still true.
    return f"<del>{text}</del>" if line[start] == STRUCK[0] and text.strip() else text


def _is_edge(inside: str, outside: str) -> bool:
    if inside in ("", " ", BREAK):
        return False
    return not outside or outside in _SEPARATORS or (inside.isalnum() and outside.isalnum())


def paragraphs(line: str) -> list[str]:
    """Finished inline Markdown as blocks: one break ends a line, two end a paragraph."""
    if BREAK not in line:
        return [_guard_start(line) if line[0] in _MAY_START_BLOCK else line]
    text = "\n".join(_guard_start(part.strip()) for part in line.split(BREAK))
    return [block.strip("\n").replace("\n", "  \n") for block in text.split("\n\n") if block.strip("\n")]


def _guard_start(line: str) -> str:
    if line[:1] not in _MAY_START_BLOCK:
        return line
    if number := _NUMBER_START.match(line):
        return number[0] + "\\" + line[number.end() :]
    return "\\" + line if _BLOCK_START.match(line) else line


def starts_block(markdown: str) -> bool:
    """Whether finished Markdown is something other than a paragraph."""
    return _OTHER_BLOCK.match(markdown) is not None


def code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    ticks = "`" * (_longest_ticks(code) + 1)
    return f"{ticks} {code} {ticks}"


def shifted_figures(text: str, *, is_raised: bool) -> str | None:
    """Figures in Unicode's raised or lowered forms. None for text that has no such forms."""
    return None if text.strip(_FIGURES) else text.translate(_RAISED if is_raised else _LOWERED)


def shifted_in_code(text: str, *, is_raised: bool) -> str:
    """Raised or lowered text where no tag can stand: 2³¹, 2^n, x_(i+1)."""
    if not (core := text.strip()) or READS_WELL_LEVEL.fullmatch(core):
        return text
    spelt = ("^" if is_raised else "_") + (core if core.isalnum() else f"({core})")
    return text.replace(core, shifted_figures(core, is_raised=is_raised) or spelt)


def fence(code: str, language: str) -> str:
    ticks = "`" * max(3, _longest_ticks(code) + 1) if "`" in code else "```"
    return f"{ticks}{language}\n{code}\n{ticks}"


def _longest_ticks(code: str) -> int:
    return max(map(len, _BACKTICKS.findall(code)))


def link(label: str, target: str, opening: str = "[") -> str:
    """A gathered label as a link, still to be finished."""
    if "[" in label or "]" in label:
        label = _guard_brackets(label)
    if not _IS_PLAIN_TARGET(target):
        target = _ODD_IN_TARGET.sub(_escape_in_target, target)
    return f"\x01{opening}\x01{label.replace(BREAK, ' ')}\x01]({target})\x01"


def _guard_brackets(label: str) -> str:
    pieces = label.split(LITERAL)
    if _BRACKET.search(_SIMPLE_BRACKETS.sub("", "".join(pieces[::2]))) or label[0] in "[^":
        pieces[::2] = [_BRACKET.sub("\x01\\\\\\g<0>\x01", piece) for piece in pieces[::2]]
    return LITERAL.join(pieces)


def _escape_in_target(match: re.Match[str]) -> str:
    if match[0] == "&":
        return "&amp;"
    return "".join(f"%{byte:02X}" for byte in match[0].encode())


def heading(level: int, line: str) -> str:
    # A closing run of "#" or a "{#name}" would be read as syntax.
    if line.endswith("#") and line.rstrip("#")[-1:] in ("", " "):
        line = line[:-1] + "\\#"
    elif line.endswith("}") and "{#" in line:
        line = line[:-1] + "\\}"
    return f"{'#' * level} {line}"


def quote(blocks: list[str]) -> str:
    return "\n".join(["> " + line if line else ">" for line in "\n\n".join(blocks).split("\n")])


def list_item(marker: str, text: str) -> str:
    if "\n" not in text:
        return marker + text
    indent = " " * len(marker)
    first, *rest = text.split("\n")
    return "\n".join([marker + first, *[line and indent + line for line in rest]])
