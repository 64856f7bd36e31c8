"""A page that a site publishes as Markdown: cleaned of what is not its content, and judged."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import Any

import ada_url
import pyromark

from crawler import limits, urls
from crawler.models import Anchors, Page
from crawler.parse.html import defects, tree
from crawler.parse.listings.entries import timestamp
from crawler.parse.markdown.blocks import Kind, MarkdownText, label_end, plain_text, starts
from crawler.parse.markdown.mdx import unwrap
from crawler.parse.markdown.notices import without_notices
from crawler.parse.text import file_name, printable
from crawler.reasons import Reason

_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n((?>(?:#.*\n|\n){0,50})[\w\"'-]+ ?[:=](?s:.*?)\n|)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_FIELD = re.compile(r"^([\w-]++) ?[:=][ \t]*+(?:[>|][-+]?\n)?(.*(?:\n[ \t]++\S.*)*)", re.MULTILINE)
_LANGUAGE = re.compile(r"[a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{2,8})*")
_MODIFIED_KEYS = (
    "modified",
    "lastmod",
    "lastupdated",
    "lastmodified",
    "datemodified",
    "updated",
    "updatedat",
)
_EXPLICIT_ID = re.compile(
    r"\\?\{:? ?#([^\s{}\\]++)[^{}\n]*+\}|\[#([\w-]++)\]$"
    r"""|<a (?=[^<>]*+></a>)[^<>]*?\b(?:id|name)="([^"<>]++)"[^<>]*+></a>""",
    re.MULTILINE,
)
_SOURCE_LINE = re.compile(r"(\s*+# .*\n)\n?(?:Source|URL): (https?://\S+/\S+)\n")
_HREF = re.compile(r"""<a\s[^<>]*?\bhref=["']([^"'<>]++)""")
_SAYS_MISSING = re.compile(r"(?:not|n't) (?:exist|find|be found)|moved|looking for", re.IGNORECASE)
_NOT_IN_SLUG = re.compile(r"[^\w\- \u0300-\u036f\u0900-\u0dff\u0e00-\u0eff]")

Edit = tuple[int, int, bytes]


def extract_markdown(text: str, url: str, *, hash_routes: bool = False) -> Page:
    fields, body = _front_matter(printable(text))
    body, lacks_content = unwrap(body)
    body, source = _source_line(without_notices(body), url)
    body, targets = _absolute_links(body, url)
    markdown, anchors, title, has_text = _with_headings(body.strip("\n").rstrip(), fields.get("title", ""))
    links = (urls.resolve(target, url or None, hash_routes=hash_routes) for target in dict.fromkeys(targets))
    language = _LANGUAGE.fullmatch(fields.get("lang") or fields.get("language") or fields.get("locale") or "")
    canonical = fields.get("canonical") or fields.get("canonicalurl") or fields.get("url") or source
    return Page(
        url=url,
        title=title or file_name(url),
        markdown=markdown,
        format="markdown",
        anchors=anchors,
        has_own_title=bool(fields.get("title")) or _opens_with_title(markdown),
        language=language[0].replace("_", "-") if language else None,
        canonical=urls.resolve(canonical, url or None) if canonical else None,
        modified=_utc(next((fields[key] for key in _MODIFIED_KEYS if key in fields), "")),
        links=tuple(dict.fromkeys(filter(None, links)))[: limits.LINKS_PER_PAGE],
        defect=_defect(markdown, title, is_whole=has_text and not lacks_content),
    )


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """Its top-level scalars, keyed in lower case without separators, and the text after it."""
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text
    fields = {re.sub("[-_]", "", key.lower()): _scalar(value) for key, value in _FIELD.findall(match[2])}
    return fields, text[match.end() :]


def _source_line(text: str, url: str) -> tuple[str, str | None]:
    """Some platforms name a copy's own page under its title. Returns the text without that, and the page."""
    match = _SOURCE_LINE.match(text)
    if not match or not url.startswith(match[2].rstrip("/")):
        return text, None
    return match[1] + text[match.end() :], match[2]


def _scalar(value: str) -> str:
    value = " ".join(value.split())
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        return value[1:-1].replace("''", "'") if value[0] == "'" else re.sub(r'\\(["\\])', r"\1", value[1:-1])
    return value.partition(" #")[0]


def _utc(date: str) -> str | None:
    seconds = timestamp(date)
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if seconds else None


def _absolute_links(markdown: str, url: str) -> tuple[str, list[str]]:
    """Every link inline and absolute, since a chunk has neither the page's address nor its definitions."""
    source = markdown.encode()
    edits: list[Edit] = []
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
    return _edited(source, edits).decode(), targets


def _rewritten(source: bytes, link: Any, places: tuple[int, int, int], url: str) -> list[Edit]:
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


def _edited(source: bytes, edits: list[Edit]) -> bytes:
    pieces: list[bytes] = []
    done = 0
    for start, end, replacement in sorted(edits):
        if start >= done:
            pieces += source[done:start], replacement
            done = end
    return b"".join(pieces) + source[done:]


def _with_headings(markdown: str, title: str) -> tuple[str, Anchors, str, bool]:
    """The text under its title and without explicit ids; its anchors; its title; whether it says more."""
    source = MarkdownText(markdown, lambda _: True)
    headings = [block for block in source.blocks if block.kind is Kind.HEADING]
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
        if anchor := explicit[explicit.lastindex or 0] if explicit else _slug(words, used):
            anchors.append((line, anchor))
    text = top + _edited(source.raw, edits).decode()
    return text.rstrip(), tuple(anchors), title, len(source.blocks) > len(headings)


def _opens_with_title(markdown: str) -> bool:
    """Whether its first heading is of the top level, and so names the whole page."""
    blocks = MarkdownText(markdown, lambda _: True).blocks
    levels = [block.level for block in blocks if block.kind is Kind.HEADING]
    return levels[:1] == [1]


def _slug(words: str, used: Counter[str]) -> str:
    """A heading's id as GitHub and most generators make it."""
    slug = _NOT_IN_SLUG.sub("", words.lower()).replace(" ", "-")
    used[slug] += 1
    return f"{slug}-{used[slug] - 1}" if slug and used[slug] > 1 else slug


def _defect(markdown: str, title: str, *, is_whole: bool) -> Reason | None:
    if not markdown:
        return Reason.EMPTY
    # Some platforms follow the news that a page is missing with a long list of suggestions.
    opening = "\n\n".join(markdown[:500].split("\n\n")[:2])
    said = opening if len(markdown) < 3_000 and _SAYS_MISSING.search(opening) else markdown
    if defects.is_brief(said) and defects.diagnose(tree.parse(b""), title, said) is Reason.SOFT_404:
        return Reason.SOFT_404
    return None if is_whole else Reason.BAD_TWIN
