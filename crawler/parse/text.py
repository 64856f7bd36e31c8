"""Plain text. Every word stays; underlined titles and literal blocks take their Markdown form."""

import re
import textwrap
from collections.abc import Iterator
from urllib.parse import unquote

from crawler.models import Page
from crawler.parse.html.syntax import fence
from crawler.reasons import Reason

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_TERMINAL = re.compile(r"\x1b\[[0-9;]*m|.\x08")  # colours, and the overstrike that makes man pages bold
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85]")
_ADORNMENT = re.compile(r"""([-=~^"'`#*+_:.])\1+\s*\Z""")
_CODE_DIRECTIVE = re.compile(
    r"\s*\.\. (?:code-block|code|sourcecode|doctest|testcode|parsed-literal)::\s*([\w+#-]*)"
)
_OPTION = re.compile(r"\s+:[\w-]+:(?:\s|\Z)")
_BLOCK_MARK = re.compile(r"( {0,3})(?=#{1,6}(?:\s|\Z)|```|~~~|<[!?a-zA-Z/])")
_TITLE_LENGTH = 120


def printable(text: str) -> str:
    """The text with line feeds between its lines, and no control characters or lone surrogates."""
    if not _UNPRINTABLE.search(text):
        return text
    return _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", _TERMINAL.sub("", text)))


def file_name(url: str) -> str:
    """The title of last resort."""
    return " ".join(printable(unquote(url.partition("?")[0].rstrip("/").rpartition("/")[2])).split())


def literal(line: str) -> str:
    """A line of text that Markdown will not take for a heading, a fence, HTML or a link."""
    if mark := _BLOCK_MARK.match(line):
        line = f"{mark[1]}\\{line[mark.end() :]}"
    return line if line.startswith(("    ", "\t")) else line.replace("](", "]\\(")


def extract_text(text: str, url: str) -> Page:
    lines = printable(text).split("\n")
    titles: list[str] = []
    markdown = "\n".join(_converted(lines, titles)).strip("\n").rstrip()
    first_line = next((line.strip() for line in lines if line.strip()), "")
    title = titles[0] if titles else first_line if len(first_line) <= _TITLE_LENGTH else ""
    return Page(url, title or file_name(url), markdown, "text", defect=None if markdown else Reason.EMPTY)


def _converted(lines: list[str], titles: list[str]) -> Iterator[str]:
    styles: list[str] = []  # a title's level is the order in which its style first appears
    index = 0
    while index < len(lines):
        line = lines[index]
        if title := _title(lines, index):
            words, style, index = title
            if style not in styles:
                styles.append(style)
            titles.append(words)
            yield f"{'#' * min(6, styles.index(style) + 1)} {literal(words)}"
        elif block := _literal_block(lines, index):
            lead_in, code, index = block
            yield from map(literal, lead_in)
            yield "\n" + code
        else:
            # A rule under a line of text would make that line a heading.
            is_rule = line.lstrip().startswith(("=", "-")) and _ADORNMENT.match(line.lstrip())
            yield "\\" + line.lstrip() if is_rule and index and lines[index - 1].strip() else literal(line)
            index += 1


def _title(lines: list[str], index: int) -> tuple[str, str, int] | None:
    """The words and style of a title that starts at this line, and the line after it."""
    if index and lines[index - 1].strip() and not _ADORNMENT.match(lines[index - 1]):
        return None
    first, second, third = [*lines[index : index + 3], "", ""][:3]
    if _ADORNMENT.match(first):
        is_title = second.strip() and third.rstrip() == first.rstrip()
        return (second.strip(), first[:2], index + 3) if is_title else None
    words = first.rstrip()
    if words and not words[0].isspace() and _ADORNMENT.match(second) and len(second) >= min(len(words), 4):
        return words, second[0], index + 2
    return None


def _literal_block(lines: list[str], index: int) -> tuple[list[str], str, int] | None:
    """The lines that announce a literal block here, its code as a fence, and the line after it."""
    line = lines[index]
    if "::" not in line:
        return None
    directive = _CODE_DIRECTIVE.match(line)
    if not directive and (not line.rstrip().endswith("::") or line.lstrip().startswith(".. ")):
        return None
    start = index + 1
    while directive and start < len(lines) and _OPTION.match(lines[start]):
        start += 1
    if start == len(lines) or lines[start].strip():
        return None
    end, margin = start, len(line) - len(line.lstrip(" \t*-"))
    for number in range(start, len(lines)):
        if lines[number][: margin + 1].strip():
            break
        end = number + 1 if lines[number].strip() else end
    code = textwrap.dedent("\n".join(lines[start:end])).strip("\n")
    return (lines[index:start], fence(code, directive[1] if directive else ""), end) if code else None
