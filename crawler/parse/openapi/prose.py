"""A specification's words as Markdown that cannot break the page around it."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from crawler.parse.html import syntax
from crawler.parse.markdown.blocks import Edit, Kind, MarkdownText, edited, events, plain_text
from crawler.parse.markdown.links import absolute_links
from crawler.parse.markdown.mdx import unwrap
from crawler.parse.markdown.raw_html import without_html
from crawler.parse.openapi.data import as_json, text

_MAY_HOLD_BLOCKS = re.compile(r"\A[^A-Za-z]|\n[^A-Za-z]|<")
_RELATIVE_LINK = re.compile(r"\]\((?!https?://)|\]:")
_SHORT_VALUE = 120


class Piece(NamedTuple):
    """One block of a description."""

    markdown: str
    is_paragraph: bool = True
    level: int = 0  # of a heading, whose `markdown` is then its words alone


def words(value: Any) -> str:
    """Plain text as one line of Markdown."""
    return syntax.finish(text(value))


def code(value: Any) -> str:
    """A name or a value as inline code."""
    written = " ".join(text(value).split()) if isinstance(value, str) else ""
    return syntax.code_span(written if written and written == value else as_json(value))


def example(value: Any, label: str = "Example", media_type: str = "") -> list[Piece]:
    """An example under its label: in the line if it is a short value, or else as a listing."""
    is_data = isinstance(value, dict | list)
    written = text(value) if isinstance(value, str) else as_json(value, "")
    if len(written) <= _SHORT_VALUE and "\n" not in written and not (is_data and media_type):
        return [Piece(f"{label}: {code(value)}")]
    is_json = is_data or ("json" in media_type and written.startswith(("{", "[")))
    language = "json" if is_json else "xml" if "xml" in media_type else ""
    return [Piece(f"{label}:"), Piece(syntax.fence(written, language), is_paragraph=False)]


def pieces(description: str, url: str) -> list[Piece]:
    """The blocks of a description, which is Markdown and may hold HTML."""
    if "<" in description:
        description = _with_tags_as_text(without_html(unwrap(description)[0]))
    if _RELATIVE_LINK.search(description):
        description = absolute_links(description, url)[0]
    if not _MAY_HOLD_BLOCKS.search(description):
        return [Piece(description)] if description.strip() else []
    source = MarkdownText(description, lambda _: True)  # this also closes a fence that was left open
    found = []
    for block, start, end in source.tiles(source.blocks, 0, len(source.raw)):
        markdown = source.text(start, end).strip("\n").rstrip()
        if block.kind is Kind.HEADING:
            found.append(Piece(words(plain_text(markdown)), level=block.level))
        elif block.kind is Kind.INDENTED:
            listing = re.sub(r"(?m)^(?: {4}|\t)", "", markdown)
            found.append(Piece(syntax.fence(listing, ""), is_paragraph=False))
        elif markdown.strip("-*_ \n"):
            found.append(Piece(markdown, is_paragraph=block.kind is Kind.PROSE))
    return [piece for piece in found if piece.markdown]


def joined(descriptions: Iterable[list[Piece]]) -> list[Piece]:
    """One description after another, but for any that only repeats what has been said."""
    said: list[Piece] = []
    for description in descriptions:
        if not set(description) <= set(said):
            said += description
    return said


def _with_tags_as_text(markdown: str) -> str:
    """What still looks like HTML is a placeholder, as in "Bearer <token>", which a reader must see."""
    edits: list[Edit[str]] = []
    for event, start, end in events(markdown):
        match event:
            case {"Html": _} | {"InlineHtml": _}:
                edits.append((start, end, re.sub(r"<(?!br\b)", r"\\<", markdown[start:end])))
    return edited(markdown, edits)


def blocks(description: list[Piece], top_level: int = 0) -> list[str]:
    """The blocks as they stand under a heading. Their own headings start at `top_level`, or become bold."""
    highest = min((piece.level for piece in description if piece.level), default=0)
    written = []
    for markdown, _, level in description:
        if level and top_level:
            markdown = syntax.heading(min(6, top_level + level - highest), markdown)
        elif level:
            markdown = f"**{markdown}**"
        written.append(markdown)
    return written


def item(label: str, description: list[Piece], children: list[str] | None = None) -> str:
    """A list item: the label and the opening paragraphs on one line, then other blocks and inner items."""
    written = blocks(description)
    opening = next((i for i, piece in enumerate(description) if not piece.is_paragraph), len(description))
    sentences = [part + "." if part[-1].isalnum() else part for part in written[: max(0, opening - 1)]]
    line = " ".join(" ".join(sentences + written[len(sentences) : opening]).split())
    body = "\n\n".join([f"{label}: {line}" if label and line else label or line, *written[opening:]])
    if children:
        body += ("\n\n" if written[opening:] else "\n") + "\n".join(children)
    return syntax.list_item("- ", body)
