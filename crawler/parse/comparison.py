"""A page's two forms side by side: its HTML as we extracted it, and the Markdown that its site publishes."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise
from typing import Any, NamedTuple

from crawler.models import Anchor, Anchors, Page
from crawler.parse.markdown.blocks import PARSER, plain_text

# Scripts that write no spaces are compared by their characters.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"
)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_CODE = re.compile(r"(?ms)^[ \t>]*(```+|~~~+).*?^[ \t>]*\1|`[^`\n]+`")
_PLACEHOLDER = re.compile(
    r"(?m)^[ \t>]*(?:\\?\[(?:TABLE|CODE|IMAGE|FIGURE|EMBED|CONTENT)[A-Z _]*\\?\]|\{\{.*\}\}|\{%.*%\}"
    r"|<[A-Z][\w.]*(?:\s[^<>]*)?/>|--8<--.*|::: ?\w+\.[\w.]+|<<< .*|.*\[object Object\].*)[ \t]*$"
)
_INLINE = frozenset({"Emphasis", "Strong", "Strikethrough", "Link", "Image", "TableCell", "Superscript"})

# What is left of a theme in the HTML, such as a date or a label, is short and no sentence.
_LABEL_WORDS = 8
_SENTENCE_END = re.compile(r"[.!?。]\s*$")
_STRAY_WORDS = 20
_STRAY_SHARE = 0.04
_PAIRS_FOUND = 0.6
_WORDS_FOUND = 0.85


class _Paragraph(NamedTuple):
    words: list[str]
    may_be_label: bool


@dataclass
class _Content:
    """A text taken apart. Headings, rows and prose are their words, in lower case."""

    headings: list[list[str]] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    prose: list[_Paragraph] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # all of them, in order


def loss(html: str, twin: str) -> str | None:
    """What a twin lacks of the Markdown that was extracted from the HTML, or None if it holds it all."""
    wanted, held = _content(html), _content(twin)
    if not _holds_code(held.code, wanted.code):
        return "code"
    rows = "\n".join(map("".join, held.rows))
    if not all("".join(row) in rows for row in wanted.rows):
        return "table rows"
    if not _holds_headings(held, wanted.headings):
        return "headings"
    return None if _holds_prose(held.words, wanted.prose) else "prose"


def has_only_a_blurb(twin: str) -> bool:
    """Whether Markdown has nothing but headings and a quoted line about itself."""
    return len(twin) < 500 and all(line.startswith(("#", ">")) for line in twin.splitlines() if line)


def has_placeholder(twin: str) -> bool:
    """Whether a line outside code stands for content, as `[TABLE]` or an unexpanded component does."""
    return bool(_PLACEHOLDER.search(twin)) and bool(_PLACEHOLDER.search(_CODE.sub("code", twin)))


def _holds_code(held: list[str], wanted: list[str]) -> bool:
    """Whether each line is in the twin's code, perhaps with a highlighter's mark after it, and indented."""
    lines = sorted(_squeezed(line) for block in held for line in block.splitlines())
    indented = sorted(_squeezed(line) for block in held for line in _indented_lines(block))
    for block in wanted:
        if not all(_begins_one(line, lines) for line in block.splitlines()):
            return False
        deeper = _indented_lines(block)
        if deeper and not any(_begins_one(line, indented) for line in deeper):
            return False
    return True


def _squeezed(line: str) -> str:
    return "".join(line.split())


def _begins_one(line: str, sorted_lines: list[str]) -> bool:
    start = _squeezed(line)
    place = bisect_left(sorted_lines, start)
    return not start or (place < len(sorted_lines) and sorted_lines[place].startswith(start))


def _indented_lines(block: str) -> list[str]:
    """The lines that lie deeper than the block's margin."""
    depths = [(len(line) - len(line.lstrip()), line) for line in block.splitlines() if line.strip()]
    margin = min((depth for depth, _ in depths), default=0)
    return [line for depth, line in depths if depth > margin]


def _holds_headings(held: _Content, wanted: list[list[str]]) -> bool:
    """A theme may number the headings, and may show the title of a card or a step as one."""
    if len(wanted) > 1 and not held.headings:
        return False
    short_lines = (paragraph.words for paragraph in held.prose if len(paragraph.words) <= 2 * _LABEL_WORDS)
    titles = "\n".join(map("".join, (*held.headings, *short_lines)))
    return all("".join(dropwhile(str.isdigit, heading)) in titles for heading in wanted)


def _holds_prose(held: list[str], paragraphs: list[_Paragraph]) -> bool:
    squeezed, known, pairs = "".join(held), set(held), set(pairwise(held))
    strays = 0
    for words, may_be_label in paragraphs:
        if "".join(words) in squeezed:
            continue
        missing = [word for word in words if word not in known]
        pairs_found = sum(pair in pairs for pair in pairwise(words))
        is_reworded = len(words) >= _LABEL_WORDS and pairs_found < _PAIRS_FOUND * (len(words) - 1)
        is_lacking = len(missing) > (1 - _WORDS_FOUND) * len(words) or any(map(str.isdigit, missing))
        if not may_be_label and (is_reworded or is_lacking):
            return False
        strays += len(missing)
    total = sum(len(paragraph.words) for paragraph in paragraphs)
    return strays <= min(max(_STRAY_WORDS, _STRAY_SHARE * total), total / 2)


def _content(markdown: str) -> _Content:
    content = _Content()
    for block, text in _blocks(markdown):
        words = _WORD.findall(text.lower())
        content.words += words
        if block == "CodeBlock":
            content.code.append(text)
        elif block in ("TableRow", "TableHead"):
            content.rows.append(words)
        elif block == "Heading":
            content.headings.append(words)
        elif block != "Title":  # a twin may leave its title to the listing, or word it otherwise
            is_label = block != "Item" and len(words) < _LABEL_WORDS and not _SENTENCE_END.search(text)
            content.prose.append(_Paragraph(words, is_label))
    return content


def _blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """The kind and the plain text of each innermost block."""
    block, pieces, in_image = "", list[str](), False
    events: Iterator[Any] = PARSER.events(markdown)
    for event in events:
        match event:
            case {"Text": str(text)} | {"Code": str(text)} | {"InlineMath": str(text)} if not in_image:
                pieces.append(text)
            case {"Html": str(text)} | {"InlineHtml": str(text)}:
                pieces.append(_TAG.sub(" ", text))
            case {"Start": tag} | {"End": tag}:
                name = tag if isinstance(tag, str) else next(iter(tag))
                if name == "Image":
                    in_image = "Start" in event
                if name == "TableCell":
                    pieces.append(" ")
                if name in _INLINE:
                    continue
                if pieces:
                    yield block, "".join(pieces)
                block, pieces = name if "Start" in event else "", []
                if name == "Heading" and "H1" in str(tag):
                    block = "Title"
            case _:
                pieces.append(" ")


def with_title(twin: Page, title: str) -> Page:
    """Markdown that has no title of its own, under this one."""
    if twin.has_own_title or not title or not twin.markdown:
        return twin
    heading = re.sub(r"[\\`*_\[\]<#]", r"\\\g<0>", title)
    anchors = tuple(_two_lines_down(Anchor(*entry)).entry for entry in twin.anchors)
    markdown = f"# {heading}\n\n{twin.markdown}"
    return replace(twin, title=title, markdown=markdown, anchors=anchors, has_own_title=True)


def _two_lines_down(anchor: Anchor) -> Anchor:
    return anchor._replace(line=anchor.line + 2, end=anchor.end and anchor.end + 2)


def as_text_of(html: Page, twin: Page) -> Page:
    """A page with its twin's text. The HTML keeps its say on the address, links, language and version."""
    # A shell's title is that of its whole site.
    twin = with_title(twin, html.title if html.markdown else "")
    return replace(
        html,
        title=twin.title,
        markdown=twin.markdown,
        format=twin.format,
        anchors=_real_anchors(twin, html),
        links=tuple(dict.fromkeys((*html.links, *twin.links))) if html.defect else html.links,
        modified=html.modified or twin.modified,
        defect=None,
        incomplete=False,
        text_kept=None,
    )


def _real_anchors(twin: Page, html: Page) -> Anchors:
    """A twin's anchors are guessed from its headings. Where the HTML has the heading, take its own."""
    real: dict[str, list[str]] = {}
    for heading, anchor in _heading_anchors(html):
        real.setdefault(heading, []).append(anchor.fragment)
    fragments = {
        anchor.line: real[heading].pop(0) for heading, anchor in _heading_anchors(twin) if real.get(heading)
    }
    anchors = (Anchor(*entry) for entry in twin.anchors)
    return tuple(one._replace(fragment=fragments.get(one.line, one.fragment)).entry for one in anchors)


def _heading_anchors(page: Page) -> Iterator[tuple[str, Anchor]]:
    lines = page.markdown.split("\n")
    for anchor in (Anchor(*entry) for entry in page.anchors):
        if anchor.fragment and anchor.line < len(lines) and lines[anchor.line].startswith("#"):
            yield plain_text(lines[anchor.line]), anchor
