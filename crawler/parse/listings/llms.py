"""llms.txt: a Markdown file whose lists of links name a site's pages, and sometimes further lists."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from crawler import urls
from crawler.models import Entry, Listing
from crawler.parse.listings.entries import Entries, Unreadable, names_a_listing

_LEAST_SHARE = 0.75  # of the text that must lie in listed links, in a file that is not named llms.txt
_MARKUP = re.compile(
    r"\s*(?>(?:<!--.*?-->\s*)*)<(?:[!?]|(?:html|head|body|meta|title|link|script|style|div|main|h1|p)[\s>])",
    re.IGNORECASE | re.DOTALL,
)
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,9}[.)])\s+")
_BASE = re.compile(r"[>*_ -]*base[ _-]?url[*_]*:[*_ \[<`]*(https?://[^\s\]>`*]+)", re.IGNORECASE)
_NOT_A_LINK = re.compile(r"!\[[^\[\]]*+]\([^()]*+\)|`[^`]*+`")
_LINK = re.compile(
    r"""]\(\s*+(?:<(?P<angled>[^<>]*+)>[^()]*+|(?P<inline>(?>(?:[^()]|\([^()]*+\))*)))\)"""
    r"""|^\[[^\[\]^]++]:\s*+<?(?P<defined>\S*?[/.][^\s>]*+)"""  # [label]: target
    r"""|(?<![\[\w/=])(?P<bare>https?://(?>(?:[^\s<>"()\[\]]|\([^\s()]*+\))+))"""
)
_LONGEST_LABEL = 300
_LABEL = re.compile(r"\[((?:\\.|[^\[\]\\]|\[[^\[\]]*+])*+)$")
_EMPHASIS = re.compile(r"^(\*{1,3})([^*]+)\1$")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_TITLE = re.compile(r"""\s["'].*""")
_OPENS_WITH_LINK = re.compile(r"[*_]*(?:\[.{0,300}?]\(\s*[^#\s]|(?:[^:]{1,80}: +)?<?https?://)")


def is_markup(head: str) -> bool:
    """Whether this is HTML or XML. Markdown may open with a comment or a tag of its own."""
    return bool(_MARKUP.match(head))


def _text_lines(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each line that is not blank, and whether it is fenced code."""
    fence = ""
    for line in filter(None, map(str.strip, lines)):
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif opening := _FENCE.match(line):
            fence = opening[0]
        else:
            yield line, False
            continue
        yield line, True


def _item(line: str, titled: bool = True) -> str | None:
    """The text of a list item, or of a line that opens with a link. Error texts hold bare addresses too."""
    if bullet := _BULLET.match(line):
        return line[bullet.end() :]
    return line if line.startswith("[") or (titled and line.startswith(("http://", "https://"))) else None


def is_mostly_links(lines: Iterable[str]) -> bool:
    """Headings and the quoted summary count neither way, and a link's long note counts for little."""
    links = listed = other = 0
    for line, is_code in _text_lines(lines):
        if not is_code and _BULLET.match(line) and _OPENS_WITH_LINK.match(_item(line) or ""):
            links += 1
            listed += min(len(line), 200)
        elif is_code or not (line.startswith(("#", ">")) or _BASE.match(line)):
            other += len(line)
    return links > 1 and listed >= _LEAST_SHARE * (listed + other)


def read(text: TextIO, url: str, *, named: bool) -> Listing | None:
    """Under its own name, a title or a link is proof enough."""
    start = text.tell()
    if not named and not is_mostly_links(text):
        return None
    text.seek(start)
    entries = Entries(url)
    try:
        has_title = _collect(text, entries)
    except Unreadable as problem:
        return entries.listing("llms", str(problem))
    listing = entries.listing("llms")
    return listing if has_title or listing.pages or listing.listings else None


def _collect(lines: Iterable[str], entries: Entries) -> bool:
    """Add the file's links, and say whether it has a title."""
    has_title, in_preamble = False, True
    for line, is_code in _text_lines(lines):
        if is_code:
            continue
        has_title = has_title or line.startswith("# ")
        if in_preamble and (base := _BASE.match(line)) and (folder := urls.resolve(base[1])):
            entries.base = folder.rstrip("/") + "/"
            continue
        item = _item(line, has_title)
        for position, entry in enumerate(_links(line, entries, bare=item is not None)):
            # Notes and prose cite other sites, which is not to list them.
            is_listed = item is not None and position == 0
            if is_listed or urls.host(entry.url) == urls.host(entries.base):
                entries.add(entry)
            in_preamble = in_preamble and not is_listed
    return has_title


def _links(line: str, entries: Entries, *, bare: bool) -> Iterator[Entry]:
    """Each link of a line. A bare address counts where `bare` is set, or when it names a further list."""
    line = _NOT_A_LINK.sub(_without_links, line)
    for link in _LINK.finditer(line):
        target = _target(link)
        url = None if target.startswith("#") else entries.resolve(target)
        if url and (bare or not link["bare"] or names_a_listing(url)):
            is_inline = link[0].startswith("]")
            yield Entry(url, label=_label(line, link.start()) if is_inline else "")


def _without_links(span: re.Match[str]) -> str:
    """Drop an image, and code that holds an address. Other code may be part of a link's text."""
    return "" if _LINK.search(span[0]) else span[0]


def _target(link: re.Match[str]) -> str:
    if link["bare"]:
        return _unescaped(link["bare"].rstrip(".,;:!?*'"))
    return _unescaped(_TITLE.sub("", link["angled"] or link["inline"] or link["defined"] or ""))


def _label(line: str, end: int) -> str:
    """The plain text of the link whose closing bracket is at `end`."""
    found = _LABEL.search(line[max(0, end - _LONGEST_LABEL) : end])
    text = _EMPHASIS.sub(r"\2", found[1].strip()) if found else ""
    return " ".join(_unescaped(text.replace("`", "")).split())


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(r"\1", text).replace("&amp;", "&")
