"""Sitemaps as sites really write them: XML, RSS, Atom or a plain list of addresses.

The XML is mended only in ways that cannot change an address, and then parsed strictly, since a
recovering parser cuts and joins URLs.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from crawler.models import Entry, Listing
from crawler.parse.listings.entries import Entries, Unreadable, timestamp
from crawler.parse.listings.xml_reader import ROOTS, XmlReader

_BLOCK = 256 * 1024
_ROOT_OR_PAGE = re.compile(
    rf"<!--.*?(?:-->|\Z)|(?P<root><(?:[\w-]+:)?(?:{'|'.join(ROOTS)})[\s>/])"
    r"|(?P<page><(?:!doctype html|html|head|body|pre|code|script|textarea)\b|`|~~~|^#+ |::$|^\.\. )",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_PROLOG_OR_COMPLAINT = re.compile(
    r"(?s:<!--.*?-->)|<[^<>]*>|\b(?:Warning|Notice|Deprecated|Strict Standards)(?:</b>)?:.*"
)
_MOST_STRAY_WORDS = 40
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});)")
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECLARATION = re.compile(r"<\?xml\s[^<>]*>")
_LISTED = re.compile(
    r"""(?:[-*•] )?["']?(https?://[^\s"<>]+?)(?:"?[,;\s]\s*"?(\d{4}-\d\d-\d\d[^,;"\t]*).*|")?""",
    re.IGNORECASE,
)


def find_root(head: str) -> int | None:
    """Where the root element starts, unless what comes before shows a page that only quotes one."""
    for found in _ROOT_OR_PAGE.finditer(head):
        if found.lastgroup:
            is_root = found.lastgroup == "root" and not _is_prose(head[: found.start()])
            return found.start() if is_root else None
    return None


def _is_prose(opening: str) -> bool:
    """Whether this is a page's text. Junk before a real root is short, or a server script's complaints."""
    return len(_PROLOG_OR_COMPLAINT.sub("", opening).split()) > _MOST_STRAY_WORDS


def read_xml(text: TextIO, root: int, url: str) -> Listing:
    """The listing in XML whose root element starts `root` characters on."""
    entries, prolog = Entries(url), text.read(root)
    try:
        if "<!ENTITY" in prolog:
            raise Unreadable("it declares XML entities, which are not expanded")
        XmlReader(entries, first_line=prolog.count("\n") + 1).read(_mended_blocks(text))
    except Unreadable as problem:
        return entries.listing("sitemap", str(problem))
    return entries.listing("sitemap")


def _mended_blocks(text: TextIO) -> Iterator[str]:
    """The text in mended blocks. Each ends with a tag, so that no entity is cut in two."""
    rest = ""
    while block := text.read(_BLOCK):
        block = rest + block
        end = block.rfind(">") + 1 or len(block)
        block, rest = block[:end], block[end:]
        yield _BARE_AMPERSAND.sub("&amp;", _DECLARATION.sub("", _FORBIDDEN.sub("", block)))


def is_text_list(head: str) -> bool:
    """Whether nearly every line is an address, allowing for a heading."""
    lines = [line for line in head.splitlines()[:200] if line.strip(' \t,;"') and not line.startswith("#")]
    listed = sum(1 for line in lines if _listed(line))
    heading_lines = 1 if listed > 1 else 0
    return listed > 0 and len(lines) - listed <= heading_lines + listed // 10


def _listed(line: str) -> tuple[str, str] | None:
    """The address on a line that holds no more than that and its date."""
    found = _LISTED.fullmatch(line.strip().rstrip(",;"))
    return (found[1].rstrip(",;'"), found[2] or "") if found else None


def read_text(lines: Iterable[str], url: str) -> Listing:
    """The listing in a plain list of addresses."""
    entries = Entries(url)
    try:
        for address, date in filter(None, map(_listed, lines)):
            if resolved := entries.resolve(address):
                entries.add(Entry(resolved, timestamp(date)))
    except Unreadable as problem:
        return entries.listing("sitemap", str(problem))
    return entries.listing("sitemap")
