"""Takes the syntax of documentation platforms out of Markdown: MDX, GitBook tags, admonition fences.

Wrappers go and leave their content, label and kind. Code is never touched.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from crawler.parse.html.syntax import code_span, fence
from crawler.parse.markdown.blocks import starts
from crawler.parse.markdown.components import HTML_WRAPPERS, attributes, first_argument, is_decoration, label

# The text holds no control characters, so these can mark lines until the margins are worked out.
_OPEN, _OPEN_INDENTED, _CLOSE, _CODE = "\x01", "\x02", "\x03", "\x04"

# Groups are atomic, never possessive: Python before 3.11.5 matches a possessive group wrongly.
_BRACES = r"\{(?>(?:[^{}]++|\{(?>(?:[^{}]++|\{[^{}]*+\})*)\})*)\}"
_LINE_SYNTAX = (
    r"^(?:[ \t>]*+(?:(?:[-+*]|\d{1,9}[.)]) ++)?(?P<fence>`{3,}+(?=[^`\n]*+$)|~{3,}+)"
    r"""|(?P<esm>import\s[\w$*\s,]{0,200}+(?:\{[^{}]*+\}\s*+from\s*+)?["'][^"'\n]++["'];?[ \t]*+$"""
    r"|export (?:(?:const|let|var) [\w$]++\s*+[=:]|(?:default )?(?:async )?function\b|default [\w$({]|\{))"
    r"|[ \t]*+(?:(?P<include>(?:-+8<-+|<<< +[@./]|::: ++\w++\.\w|\{!|\[!(?i:include|code))[^\n]*+)"
    r"|(?P<colons>:{3,}+[^\n]*+)"
    r"""|(?P<indented>(?:!!!|\?\?\?\+?) ++\w[^\n]*+|=== ++"[^\n]*+)))"""
)
_ATTRIBUTES = rf"""(?>(?:[^<>"'{{}}`]++|"[^"]{{0,2000}}+"|'[^']{{0,2000}}+'|{_BRACES})*)"""
_SYNTAX = re.compile(
    _LINE_SYNTAX + r"|(?P<escape>\\.)|(?P<span>`++)|(?P<comment><!--|\{/\*)"
    r"|(?P<template>\{%(?>(?:[^%\n]++|(?<!\{)%(?!\}))*)%\}|\{\{[<%#][^{}\n]*+\}\})"
    rf"|(?P<tag></?(?P<name>[A-Za-z][\w.-]*+)(?=[\s/>]){_ATTRIBUTES}>)",
    re.MULTILINE,
)
# Passing over ordinary text in one match is several times quicker than trying _SYNTAX at each character.
_ORDINARY = re.compile(
    r"(?:[^\n\\`<{]++|\\.|`[^`\n]++`(?!`)|\n(?!" + re.sub(r"\?P<\w+>", "?:", _LINE_SYNTAX) + ")){0,1000}",
    re.MULTILINE,
)
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w.-]*+)\s*>")
_TEMPLATE_NAME = re.compile(r"[{%<#\s-]*+(/|end-?)?([\w-]*)")
_INCLUDES = frozenset({"include", "include_relative", "partial", "rustdoc_include", "readfile", "snippet"})
_SILENT = frozenset({"script", "style", "head", "Head", "AgentInstructions"})
_WRAPPING_FENCE = re.compile(
    r"mdx-code-block|\{(?P<kind>note|tip|hint|important|warning|caution|danger|attention|error|seealso"
    r"|admonition|dropdown|tab-set|tab-item)\}(?P<title>[^\n]*)"
)
_MYST_CODE = re.compile(r"\A([^\n]*?(?:```|~~~))\{(?:code-block|code-cell|code|sourcecode)\} *")
_MEDIA = frozenset({"iframe", "video", "audio"})
_END_OF_HIGHLIGHT = re.compile(r"\{\{< */ *highlight *>\}\}|\{%-? *endhighlight *-?%\}")
_BRACKET = re.compile(r"[(){}\[\]]|\n(?=[ \t]*+\n|#)")
_SPARE_LINES = re.compile(r"\n\n(?<!\n\n\n)\n++(?!    |\t)")  # those before an indented line may be code
_SPAN_LENGTH = 2_000


def unwrap(text: str) -> tuple[str, bool]:
    """Plain Markdown, and whether the text stood in for content that is not there."""
    scanner = _Scanner("\n" + text)  # so that the first line starts like any other
    marked = "".join(scanner.pieces())
    aligned = "\n".join(_realigned(marked.split("\n")))
    return _SPARE_LINES.sub("\n\n", aligned.lstrip("\n")).replace(_CODE, ""), scanner.lacks_content


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._closed = set(_CLOSING_TAG.findall(text))
        self._absent: set[str] = set()
        self._depth = 0
        self._position = 0
        self._line_start = 0
        self.lacks_content = False

    def pieces(self) -> Iterator[str]:
        text, seen = self._text, 0
        while match := _SYNTAX.search(text, self._past_ordinary_text()):
            yield text[self._position : match.start()]
            self._line_start = text.rfind("\n", seen, match.start()) + 1 or self._line_start
            self._position, seen = match.end(), match.start()
            yield match[0] if self._is_indented_code(match) else self._replacement(match)
        yield text[self._position :]

    def _past_ordinary_text(self) -> int:
        match = _ORDINARY.match(self._text, self._position)
        return match.end() if match else self._position

    def _replacement(self, match: re.Match[str]) -> str:
        match match.lastgroup:
            case "fence":
                return self._fence(match)
            case "span":
                return match[0] + self._rest_of_span(match[0])
            case "esm":
                return self._skip_statement(match)
            case "comment":
                return self._comment(match)
            case "include":
                self.lacks_content = True
            case "colons" | "indented":
                return self._admonition(match)
            case "template":
                return self._template(match)
            case "tag":
                return self._tag(match)
        return match[0]

    def _is_indented_code(self, match: re.Match[str]) -> bool:
        # Inside a wrapper, indentation is only layout.
        if self._depth or match["fence"] or not self._text.startswith(("    ", "\t"), self._line_start):
            return False
        return bisect_right(self._indented_code, match.end() - 1) % 2 == 1

    @cached_property
    def _indented_code(self) -> list[int]:
        one_byte_each = self._text.encode("ascii", "replace").decode()
        return [
            edge for _, details, *edges in starts(one_byte_each) if details == "Indented" for edge in edges
        ]

    def _fence(self, match: re.Match[str]) -> str:
        ticks = match["fence"]
        deepest = match.start("fence") - match.start() + 3
        closing = re.compile(rf"\n[ \t>]{{0,{deepest}}}{ticks}{ticks[0]}*+[ \t]*+$", re.MULTILINE)
        end = closing.search(self._text, match.end())
        self._position = end.end() if end else len(self._text)
        if self._text.startswith(("{include}", "{literalinclude}"), match.end()):
            self.lacks_content = True
        if end and (wrapper := _WRAPPING_FENCE.match(self._text, match.end())):
            return self._fenced_prose(wrapper, end.start())
        listing = self._text[match.start() : self._position]
        return _MYST_CODE.sub(r"\1", listing, count=1).replace("\n", "\n" + _CODE)

    def _fenced_prose(self, opening: re.Match[str], end: int) -> str:
        """MyST's admonitions and Docusaurus's mdx-code-block look like listings, and hold prose."""
        content, lacks_content = unwrap(self._text[opening.end() : end])
        self.lacks_content |= lacks_content
        caption = label(opening["kind"] or "", {"title": (opening["title"] or "").strip()})
        return f"\n{self._margin()}{caption}\n\n{content}\n".replace("\n", "\n" + _CODE)

    def _rest_of_span(self, ticks: str) -> str:
        start = self._position
        paragraph = self._text[start : start + _SPAN_LENGTH].partition("\n\n")[0].partition("\n```")[0]
        closing = next((run for run in re.finditer("`+", paragraph) if run[0] == ticks), None)
        self._position += closing.end() if closing else 0
        return self._text[start : self._position]

    def _skip_to(self, ending: str) -> bool:
        if ending in self._absent or (end := self._text.find(ending, self._position)) < 0:
            self._absent.add(ending)
            return False
        self._position = end + len(ending)
        return True

    def _comment(self, match: re.Match[str]) -> str:
        if not self._skip_to("-->" if match[0] == "<!--" else "*/}"):
            return match[0]
        comment = self._text[match.end() : self._position].strip()
        self.lacks_content |= comment.startswith("@include")
        return f"{{{anchor[0]}}}" if (anchor := re.match(r"#[\w-]+(?=\s*\*/)", comment)) else ""

    def _skip_statement(self, match: re.Match[str]) -> str:
        """An export runs to the first blank line outside its brackets."""
        if match[0].startswith("import"):
            return ""
        depth = 0
        for mark in () if "export" in self._absent else _BRACKET.finditer(self._text, match.start()):
            if mark[0] == "\n" and depth <= 0:
                self._position = max(self._position, mark.start())
                return ""
            depth += (mark[0] in "({[") - (mark[0] in ")}]")
        if depth > 0 or "export" in self._absent:
            self._absent.add("export")
            return match[0]
        self._position = len(self._text)
        return ""

    def _admonition(self, match: re.Match[str]) -> str:
        kind, title = re.findall(r"[:!?=+\s]*\{?([\w-]*)\}?(.*)", match[0])[0]
        caption = label(kind, {"title": title.partition("{")[0].strip(' []"')})
        if match["indented"]:
            return self._block(_OPEN_INDENTED, caption)
        return f"\n\n{self._margin()}{caption}\n\n"

    def _template(self, match: re.Match[str]) -> str:
        closes, name = _TEMPLATE_NAME.findall(match[0])[0]
        self.lacks_content |= name in _INCLUDES
        if name in ("ref", "relref", "link", "post_url"):  # Hugo's and Jekyll's, as a link's target
            return first_argument(match[0], name)
        if name == "highlight" and not closes and (listing := self._highlighted(match)):
            return listing
        values = attributes(match[0])
        if name == "figure" and "src" in values:
            return f"![{values.get('alt', '')}](<{values['src']}>) {label(name, values)}"
        if "=" not in match[0] and '"' in match[0]:
            values["title"] = first_argument(match[0], name)
        caption = "" if closes else label(name, values)
        return f"\n\n{self._margin()}{caption}\n\n" if self._opens_line(match) else caption

    def _highlighted(self, match: re.Match[str]) -> str:
        """The listing that Hugo's or Jekyll's highlight tag opens, as a fence."""
        if "highlight" in self._absent or not (end := _END_OF_HIGHLIGHT.search(self._text, match.end())):
            self._absent.add("highlight")
            return ""
        self._position = end.end()
        code = self._text[match.end() : end.start()].strip("\n").rstrip()
        if "\n" not in self._text[match.end() : end.start()]:
            return code_span(code)
        *lines, closing = fence(code, first_argument(match[0], "highlight")).split("\n")
        return f"\n{_CODE}".join([*lines, self._margin() + closing])

    def _tag(self, match: re.Match[str]) -> str:
        tag, name = match[0], match["name"]
        is_empty = tag.endswith("/>") or self._text.startswith(f"</{name}>", match.end())
        values = attributes(tag)
        if name == "img" or (name == "Image" and "src" in values):
            return f"![{values.get('alt', '')}](<{values.get('src', '')}>)"
        if name == "Table" and name in self._closed:  # ReadMe's, which holds an HTML table's rows
            return "</table>" if tag[1] == "/" else "<table>"
        if name in _MEDIA and (is_empty or name in self._closed):
            return "" if tag[1] == "/" else label(name, {"href": values.get("src", "")} | values)
        is_hidden = name in _SILENT or (name == "Visibility" and values.get("for") == "agents")
        if is_hidden and tag[1] != "/" and self._opens_line(match) and self._skip_to(f"</{name}>"):
            return ""
        # A name in capitals with content is old HTML or an XML sample.
        is_component = "-" in name or (name[0].isupper() and (tag.endswith("/>") or not name.isupper()))
        if not (is_component or name in HTML_WRAPPERS) or not (is_empty or name in self._closed):
            return tag  # HTML that Markdown allows, or words such as List<String>
        if tag[1] == "/":
            return self._close(match)
        self.lacks_content |= is_empty and not is_decoration(name, values)
        return self._open(match, label(name, values))

    def _open(self, match: re.Match[str], caption: str) -> str:
        if not self._opens_line(match):
            return f"{caption} " if caption else ""
        if match[0].endswith("/>"):
            return f"{caption}\n" if caption else ""
        self._depth += 1
        rest = self._text[match.end() : match.end() + 200].partition("\n")[0]
        self._position += len(rest) - len(rest.lstrip())
        return self._block(_OPEN, caption) + (self._margin() if rest.strip() else "")

    def _close(self, match: re.Match[str]) -> str:
        ends_line = (
            not self._text[match.end() : match.end() + 80].partition("\n")[0].partition("<")[0].strip()
        )
        if not self._depth or not ends_line:
            return ""
        self._depth -= 1
        return f"\n{_CLOSE}\n{self._margin()}"

    def _block(self, mark: str, caption: str) -> str:
        margin = self._margin()
        return f"\n\n{margin}{caption}\n\n{margin}{mark}\n"

    def _margin(self) -> str:
        line = self._text[self._line_start : self._line_start + 80]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _opens_line(self, match: re.Match[str]) -> bool:
        """Whether only white space and other tags stand before it on its line."""
        if match.start() - self._line_start > 400:
            return False
        before = self._text[self._line_start : match.start()].strip()
        return not before or (before[0] in "<{" and before[-1] in ">}")


def _realigned(lines: list[str]) -> Iterator[str]:
    """Moves the content of each wrapper out to the wrapper's own margin."""
    wrappers: list[_Wrapper] = []
    for line in lines:
        is_code = line.startswith(_CODE)
        content = line.removeprefix(_CODE).lstrip(" \t")
        margin = len(line) - is_code - len(content)
        while content and not is_code and wrappers and wrappers[-1].ends_at(margin):
            wrappers.pop()
        if content == _CLOSE:
            del wrappers[-1:]
            yield ""
            continue
        if content and wrappers and not wrappers[-1].has_content:
            wrappers[-1].has_content = True
            wrappers[-1].shift += max(0, margin - wrappers[-1].margin)
        shift = wrappers[-1].shift if wrappers else 0
        if content in (_OPEN, _OPEN_INDENTED):
            wrappers.append(_Wrapper(content, margin, shift))
        elif content or is_code:
            yield _CODE * is_code + line[is_code + min(margin, shift) :]
        else:
            yield ""


@dataclass
class _Wrapper:
    mark: str
    margin: int
    shift: int  # columns to take from the lines inside
    has_content: bool = False

    def ends_at(self, margin: int) -> bool:
        return self.mark == _OPEN_INDENTED and margin <= self.margin
