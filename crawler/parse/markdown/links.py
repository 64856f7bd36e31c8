"""Makes the links of Markdown stand on their own."""

import re
from typing import Any

import ada_url
import pyromark

from crawler.parse.markdown.blocks import Edit, edited, label_end, starts
from crawler.parse.text import printable

_HREF = re.compile(r"""<a\s[^<>]*?\bhref=["']([^"'<>]++)""")


def absolute_links(markdown: str, url: str) -> tuple[str, list[str]]:
    """The text with every link inline and absolute, and the links' targets as they were written.

    A chunk has neither the page's address nor its link definitions.
    """
    source = markdown.encode()
    edits: list[Edit[bytes]] = []
    targets: list[str] = []
    references: set[str] = set()
    for name, link, start, end in starts(markdown):
        if name in ("Paragraph", "HtmlBlock") and source.find(b"<a ", start, end) >= 0:
            targets += _HREF.findall(source[start:end].decode())
        if name not in ("Link", "Image") or link["link_type"] == "Email":
            continue
        close = label_end(source, link, start, end)
        if name == "Link" and not link["id"].startswith("^"):
            targets.append(link["dest_url"])
        if close >= 0:
            references.add(link["id"].casefold())
            edits += _rewritten(source, link, (start, close, end), url)
    if references - {""}:
        definitions = pyromark.reference_definitions(markdown).items()
        edits += [
            (d["span"]["start"], d["span"]["end"], b"")
            for key, d in definitions
            if key.casefold() in references
        ]
    return edited(source, edits).decode(), targets


def _rewritten(source: bytes, link: Any, places: tuple[int, int, int], url: str) -> list[Edit[bytes]]:
    start, close, end = places
    end += 2 * (link["link_type"] == "Collapsed")
    target = link["dest_url"]
    if target.startswith(("data:", "javascript:")):
        return [(start, source.index(b"[", start) + 1, b""), (close, end, b"")]
    if link["link_type"] == "Inline" and target.startswith(("https://", "http://")):
        return []
    try:
        target = ada_url.join_url(url, target)
    except ValueError:
        target = target.replace(" ", "%20")  # the page has no address, or the link is no URL
    if target.count("(") != target.count(")"):
        target = target.replace("(", "%28").replace(")", "%29")
    title = ' "' + re.sub(r'["\\]', r"\\\g<0>", link["title"]) + '"' if link["title"] else ""
    return [(close, end, printable(f"]({target}{title})").encode())]
