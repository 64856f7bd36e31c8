"""Sitemaps as sites really write them: XML, RSS, Atom or a plain list of addresses.

The XML is mended only in ways that cannot change an address, and then parsed strictly, since a
recovering parser cuts and joins URLs. expat builds no tree and does not mind an undeclared prefix.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TextIO
from xml.parsers import expat

from crawler import limits, urls
from crawler.models import Entry, Listing
from crawler.parse.listings.entries import Entries, Unreadable, timestamp

_BLOCK = 256 * 1024
_LONGEST_SILENCE = 16  # blocks in which no element ends
_MOST_TRANSLATIONS = 500_000
_ROOTS = ("urlset", "sitemapindex", "rss", "feed", "rdf")
_ROOT_OR_PAGE = re.compile(
    rf"<!--.*?(?:-->|\Z)|(?P<root><(?:[\w-]+:)?(?:{'|'.join(_ROOTS)})[\s>/])"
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
_ESCAPED_AGAIN = re.compile("&(?:amp;)+")
_RECORDS = {"url", "sitemap", "item", "entry"}
_DATES = ("lastmod", "updated", "modified", "pubdate", "date", "published")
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
    """Real junk before a root element is short, or is a server script's complaints."""
    return len(_PROLOG_OR_COMPLAINT.sub("", opening).split()) > _MOST_STRAY_WORDS


def read_xml(text: TextIO, root: int, url: str) -> Listing:
    entries, prolog = Entries(url), text.read(root)
    try:
        if "<!ENTITY" in prolog:
            raise Unreadable("it declares XML entities, which are not expanded")
        _XmlReader(entries, first_line=prolog.count("\n") + 1).read(_mended_blocks(text))
    except Unreadable as problem:
        return entries.listing("sitemap", str(problem))
    return entries.listing("sitemap")


def _mended_blocks(text: TextIO) -> Iterator[str]:
    """Blocks end with a tag, so that no entity is cut in two."""
    rest = ""
    while block := text.read(_BLOCK):
        block = rest + block
        end = block.rfind(">") + 1 or len(block)
        block, rest = block[:end], block[end:]
        yield _BARE_AMPERSAND.sub("&amp;", _DECLARATION.sub("", _FORBIDDEN.sub("", block)))


@dataclass
class _Record:
    """One url, sitemap, item or entry element, while it is open."""

    name: str
    prefix: str
    depth: int
    addresses: list[str] = field(default_factory=list)
    permalink: str = ""
    dates: dict[str, str] = field(default_factory=dict)
    translations: dict[str, tuple[str, str]] = field(default_factory=dict)  # by language


class _XmlReader:
    def __init__(self, entries: Entries, first_line: int) -> None:
        self._entries = entries
        self._first_line = first_line
        self._open: list[dict[str, str]] = []  # the attributes of each open element
        self._record: _Record | None = None
        self._text: list[str] = []
        self._silence = 0
        self._closed = False
        self._translations: dict[str, tuple[str, str]] = {}

    def read(self, blocks: Iterable[str]) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.Parse("<files>")  # so that files which were joined end to end are all read
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        try:
            for block in blocks:
                parser.Parse(block)
                self._silence += 1
                if self._silence > _LONGEST_SILENCE:
                    raise Unreadable("one of its elements runs on for megabytes")
            parser.Parse("", True)
        except expat.ExpatError as error:
            if not self._closed:  # what follows the root element does no harm
                line = self._first_line + error.lineno - 1
                cut_off = error.code == expat.errors.codes[expat.errors.XML_ERROR_NO_ELEMENTS]
                cause = "it ends early" if cut_off else expat.ErrorString(error.code)
                raise Unreadable(f"its XML is damaged at line {line}: {cause}") from None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._text.clear()
        prefix, _, name = tag.lower().rpartition(":")
        if not self._open and name in _ROOTS:
            self._closed = False
        self._open.append(attributes)
        if len(self._open) > limits.NESTING:
            raise Unreadable("its elements are nested too deeply")
        if self._record is None and name in _RECORDS:
            self._record = _Record(name, prefix, len(self._open))

    def _end(self, tag: str) -> None:
        depth, record = len(self._open), self._record
        prefix, _, name = tag.lower().rpartition(":")
        if record is None:
            self._end_outside(name)
        elif depth == record.depth + 1:
            self._end_field(record, prefix, name)
        elif depth == record.depth:
            self._end_record(record)
        self._text.clear()
        self._silence = 0
        if self._open:
            self._open.pop()
        self._closed = self._closed or not self._open

    def _end_outside(self, name: str) -> None:
        if name == "loc":
            self._add("".join(self._text))
        elif name == "link" and self._open[-1].get("rel") in ("next", "prev-archive"):
            self._add(self._based(self._open[-1].get("href", "")), is_listing=True)

    def _end_field(self, record: _Record, prefix: str, name: str) -> None:
        attributes, text = self._open[-1], "".join(self._text)
        if name in _DATES:
            record.dates[name] = text[:100]
        elif name == "link" and "href" in attributes:
            self._end_link(record, attributes)
        elif (
            name in ("loc", "link")
            and prefix == record.prefix
            and len(record.addresses) < limits.LISTING_ENTRIES
        ):
            record.addresses.append(text)
        elif name == "guid" and attributes.get("isPermaLink") != "false" and "://" in text:
            record.permalink = text

    def _end_link(self, record: _Record, link: dict[str, str]) -> None:
        if link.get("rel", "alternate") != "alternate":
            return
        language = link.get("hreflang", "").strip().lower().replace("_", "-")
        if record.name != "url" and not record.addresses:
            record.addresses.append(self._based(link["href"]))
        elif language and (translation := self._translation(language, link["href"])):
            record.translations[translation[0]] = translation

    def _translation(self, language: str, href: str) -> tuple[str, str] | None:
        """Translations repeat each other's links, and can fill most of a file, so each is held once."""
        known = self._translations.get(href)
        if known and known[0] == language:
            return known
        if len(self._translations) >= _MOST_TRANSLATIONS or not (url := self._resolve(href)):
            return None
        translation = sys.intern(language), href if url == href else url
        self._translations.setdefault(href, translation)
        return translation

    def _end_record(self, record: _Record) -> None:
        self._record = None
        dates = (timestamp(record.dates[name]) for name in _DATES if name in record.dates)
        lastmod, translations = next(filter(None, dates), None), tuple(record.translations.values())
        for address in record.addresses or [record.permalink]:
            if url := self._resolve(address):
                self._entries.add(Entry(url, lastmod, translations), is_listing=record.name == "sitemap")

    def _add(self, address: str, *, is_listing: bool = False) -> None:
        if url := self._resolve(address):
            self._entries.add(Entry(url), is_listing=is_listing)

    def _based(self, href: str) -> str:
        """Atom's relative links start at the nearest xml:base."""
        base = next((element["xml:base"] for element in reversed(self._open) if "xml:base" in element), None)
        return (base and urls.resolve(href, self._resolve(base), hash_routes=True)) or href

    def _resolve(self, address: str) -> str | None:
        # Mending escapes an "&" in CDATA too, and some generators escape twice.
        return self._entries.resolve(_ESCAPED_AGAIN.sub("&", address))


def is_text_list(head: str) -> bool:
    """Whether nearly every line is an address, allowing for a heading."""
    lines = [line for line in head.splitlines()[:200] if line.strip(' \t,;"') and not line.startswith("#")]
    listed = sum(1 for line in lines if _listed(line))
    return listed > 0 and len(lines) - listed <= (listed > 1) + listed // 10


def _listed(line: str) -> tuple[str, str] | None:
    """The address on a line that holds no more than that and its date."""
    found = _LISTED.fullmatch(line.strip().rstrip(",;"))
    return (found[1].rstrip(",;'"), found[2] or "") if found else None


def read_text(lines: Iterable[str], url: str) -> Listing:
    entries = Entries(url)
    try:
        for address, date in filter(None, map(_listed, lines)):
            if resolved := entries.resolve(address):
                entries.add(Entry(resolved, timestamp(date)))
    except Unreadable as problem:
        return entries.listing("sitemap", str(problem))
    return entries.listing("sitemap")
