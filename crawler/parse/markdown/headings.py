"""The title of a Markdown page, and the anchors of its headings."""

import re
from collections import Counter
from typing import NamedTuple

from crawler.models import Anchors
from crawler.parse.markdown.blocks import Kind, MarkdownText, edited, plain_text

_EXPLICIT_ID = re.compile(
    r"\\?\{:? ?#([^\s{}\\]++)[^{}\n]*+\}|\[#([\w-]++)\]$"
    r"""|<a (?=[^<>]*+></a>)[^<>]*?\b(?:id|name)="([^"<>]++)"[^<>]*+></a>""",
    re.MULTILINE,
)
_NOT_IN_SLUG = re.compile(r"[^\w\- \u0300-\u036f\u0900-\u0dff\u0e00-\u0eff]")


class Headed(NamedTuple):
    """A page's text under its title and without explicit ids, and what its headings tell."""

    markdown: str
    anchors: Anchors
    title: str
    has_own_title: bool  # False where the title is only that of the first section
    has_text: bool  # besides its headings


def with_headings(markdown: str, title: str) -> Headed:
    """Read the headings. `title` is the one that the front matter declares, if any."""
    source = MarkdownText(markdown, lambda _: True)
    headings = [block for block in source.blocks if block.kind is Kind.HEADING]
    has_own_title = bool(title) or bool(headings and headings[0].level == 1)
    top = f"# {title}\n\n" if title and all(block.level > 1 for block in headings) else ""
    line, done = top.count("\n"), 0
    anchors, edits, used = [], [], Counter[str]()
    for block in headings:
        line, done = line + source.raw.count(b"\n", done, block.start), block.start
        heading = source.text(block.start, block.end)
        if explicit := _EXPLICIT_ID.search(heading):
            heading = heading[: explicit.start()].rstrip(" ") + heading[explicit.end() :]
            edits.append((block.start, block.end, heading.encode()))
        words = plain_text(heading)
        title = title or words
        if anchor := explicit[explicit.lastindex or 0] if explicit else _numbered(slug(words), used):
            anchors.append((line, anchor))
    text = top + edited(source.raw, edits).decode()
    return Headed(text.rstrip(), tuple(anchors), title, has_own_title, len(source.blocks) > len(headings))


def slug(words: str) -> str:
    """A heading's id as GitHub and most generators make it."""
    return _NOT_IN_SLUG.sub("", words.lower()).replace(" ", "-")


def _numbered(name: str, used: Counter[str]) -> str:
    used[name] += 1
    return f"{name}-{used[name] - 1}" if name and used[name] > 1 else name
