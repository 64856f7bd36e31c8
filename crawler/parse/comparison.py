"""A page's two forms side by side: its HTML as we extracted it, and the Markdown that its site publishes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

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

# What is left of a theme in the HTML, such as a date or a label, is short. A lost sentence is not.
_SENTENCE_WORDS = 8
_SENTENCE_SHARE = 0.6
_STRAY_WORDS = 20
_STRAY_SHARE = 0.04


@dataclass
class _Content:
    """A text taken apart. Headings, rows and prose are their words, in lower case."""

    headings: list[list[str]] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    prose: list[list[str]] = field(default_factory=list)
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
    headings = "\n".join(map("".join, held.headings))
    if not all("".join(heading) in headings for heading in wanted.headings):
        return "headings"
    return None if _holds_prose(held.words, wanted.prose) else "prose"


def has_placeholder(twin: str) -> bool:
    """Whether a line outside code stands for content, as `[TABLE]` or an unexpanded component does."""
    return bool(_PLACEHOLDER.search(twin)) and bool(_PLACEHOLDER.search(_CODE.sub("code", twin)))


def _holds_code(held: list[str], wanted: list[str]) -> bool:
    squeezed = "".join("".join(held).split())
    indented = {line.strip() for block in held for line in _indented_lines(block)}
    for block in wanted:
        if "".join(block.split()) not in squeezed:
            return False
        lines = [line.strip() for line in _indented_lines(block)]
        if lines and indented.isdisjoint(lines):
            return False
    return True


def _indented_lines(block: str) -> list[str]:
    """The lines that lie deeper than the block's margin."""
    depths = [(len(line) - len(line.lstrip()), line) for line in block.splitlines() if line.strip()]
    margin = min((depth for depth, _ in depths), default=0)
    return [line for depth, line in depths if depth > margin]


def _holds_prose(held: list[str], paragraphs: list[list[str]]) -> bool:
    squeezed, words, pairs = "".join(held), set(held), set(pairwise(held))
    missing = 0
    for paragraph in paragraphs:
        if "".join(paragraph) in squeezed:
            continue
        found = sum(pair in pairs for pair in pairwise(paragraph))
        if len(paragraph) >= _SENTENCE_WORDS and found < _SENTENCE_SHARE * (len(paragraph) - 1):
            return False
        missing += sum(word not in words for word in paragraph)
    total = sum(map(len, paragraphs))
    return missing <= min(max(_STRAY_WORDS, _STRAY_SHARE * total), total / 2)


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
            content.prose.append(words)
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
