"""Undoes the entities and backslashes that exporters write where a plain character would do."""

import re
from collections.abc import Iterator
from html import unescape

from crawler.parse.markdown.blocks import Edit, edited, events
from crawler.parse.text import printable

_SPELT_OUT = re.compile(r"\\[!-/:-@\[-`{-~]|&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,31});")
_SPACE_IN_EMPHASIS = re.compile(r"(?:&#x20;)++(?P<marks>[*_]++)")
_FORMULA = re.compile(r"\$\$|(?<!\\)\$[^\s$][^$]*+(?<![\s\\])\$|\\[a-zA-Z]{2,}[{_^ ]")
_MARGIN = re.compile(r"(?:[ \t>]|[-+*] |\d++[.)] |&#x20;|&nbsp;)*\d*")
_REACH = 60  # characters that are looked at on each side
_ALWAYS_SYNTAX = "\\`[]|$~"


def without_needless_escapes(markdown: str) -> str:
    if not _SPELT_OUT.search(markdown):
        return markdown
    # "\(" opens a formula on some sites, but not on those whose exporter escapes even full stops.
    kept = _ALWAYS_SYNTAX if "\\." in markdown else _ALWAYS_SYNTAX + "()"
    edits = [_plainer(match, kept) for match in _in_prose(markdown)]
    return edited(markdown, edits)


def _in_prose(markdown: str) -> Iterator[re.Match[str]]:
    """The escapes and entities that lie outside code, formulas, HTML and link targets."""
    is_code = has_formula = False
    done = 0
    for event, start, end in events(markdown):
        match event:
            case {"Start": {"CodeBlock": _}}:
                is_code = True
            case {"End": "CodeBlock"}:
                is_code = False
            case {"Start": "Paragraph" | "Item" | "TableCell" | {"Heading": _}}:
                has_formula = bool(_FORMULA.search(markdown, start, end))
            case {"Text": _} if not is_code:
                # The parser starts a text anew at each entity, and just after each backslash.
                is_escape = start > done and markdown[start - 1] == "\\"
                found = _SPELT_OUT.match(markdown, start - is_escape)
                if found and (not has_formula if is_escape else found[0][0] == "&"):
                    yield found
                done = end


def _plainer(match: re.Match[str], kept: str) -> Edit[str]:
    """The shortest spelling of one escape or entity that reads the same."""
    text, (start, end) = match.string, match.span()
    before = text[max(0, start - _REACH) : start].rpartition("\n")[2]
    after = text[end : end + _REACH].partition("\n")[0]
    opens_line = len(before) < _REACH and bool(_MARGIN.fullmatch(before))
    sign = match[0][1] if match[0][0] == "\\" else printable(unescape(match[0]))
    if sign.isspace():
        # Emphasis cannot close after a space, so the space moves behind its marks.
        if (closing := _SPACE_IN_EMPHASIS.match(text, start)) and before.count(closing["marks"]) % 2:
            return start, closing.end(), closing["marks"] + " "
        is_at_edge = not after.strip() or (opens_line and not before[-1:].isdigit())
        return start, end, "" if is_at_edge or before.endswith(" ") else " "
    is_punctuation = len(sign) == 1 and sign.isascii() and not sign.isalnum()
    if is_punctuation and (sign in kept or opens_line or _is_syntax(sign, before, after)):
        return start, end, "\\" + sign
    return start, end, sign


def _is_syntax(sign: str, before: str, after: str) -> bool:
    """Whether Markdown would act on a sign in the middle of a line."""
    match sign:
        case "_":
            return not (before[-1:].isalnum() and after[:1].isalnum())
        case "*":
            return not (before.endswith(" ") and after.startswith(" "))
        case "<":
            return after[:1] not in (" ", "=") and not after[:1].isdigit()
        case "&":
            return bool(re.match(r"\\?#?\w+\\?;", after))
        case "!":
            return after.startswith("[")
        case "(" | ":":
            return before.endswith("]")
        case "#":
            return not after.strip("\\# ")
        case "{":
            return after.startswith(("#", "\\#"))
    return False
