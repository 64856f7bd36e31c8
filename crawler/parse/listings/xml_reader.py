"""The entries of an XML sitemap or feed, read as a stream with lxml's pull parser."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

from lxml import etree

from crawler import limits, urls
from crawler.models import Entry
from crawler.parse.listings.entries import Entries, Unreadable, timestamp

ROOTS = ("urlset", "sitemapindex", "rss", "feed", "rdf")
_RECORDS = {"url", "sitemap", "item", "entry"}
_DATES = ("lastmod", "updated", "modified", "pubdate", "date", "published")
_LONGEST_SILENCE = 16  # blocks in which no element ends
_MOST_TRANSLATIONS = 500_000
_ESCAPED_AGAIN = re.compile("&(?:amp;)+")
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"

Element = etree._Element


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


class XmlReader:
    """Adds a file's entries as their elements end, and holds no more of its tree than one block."""

    def __init__(self, entries: Entries, first_line: int) -> None:
        self._entries = entries
        self._first_line = first_line
        self._open: list[Element] = []  # from the wrapper down
        self._record: _Record | None = None
        self._silent_blocks = 0
        self._is_root_closed = False
        self._translations: dict[str, tuple[str, str]] = {}
        self._parser = etree.XMLPullParser(
            events=("start", "end"), remove_comments=True, remove_pis=True, collect_ids=False, huge_tree=True
        )

    def read(self, blocks: Iterable[str]) -> None:
        """Raises Unreadable where the XML is damaged. The entries before that place are kept."""
        self._feed("<files>")  # a wrapper, so that files which were joined end to end are all read
        lines = 0
        for block in blocks:
            lines += block.count("\n")
            if not self._feed(block):
                return
            self._silent_blocks += 1
            if self._silent_blocks > _LONGEST_SILENCE:
                raise Unreadable("one of its elements runs on for megabytes")
        if not self._is_root_closed:
            raise Unreadable(f"its XML is damaged at line {self._first_line + lines}: it ends early")

    def _feed(self, block: str) -> bool:
        """Read one block, and say whether to go on."""
        try:
            self._parser.feed(block.encode())
        except etree.XMLSyntaxError:
            self._take_events()
            if self._is_root_closed:  # what follows the root element does no harm
                return False
            # The exception tells of the first error, which may be a harmless undeclared prefix.
            error = self._parser.feed_error_log.last_error
            line = self._first_line + error.line - 1
            cause = error.message.partition(":")[0].strip()[:100]  # the rest quotes the file
            raise Unreadable(f"its XML is damaged at line {line}: {cause}") from None
        self._take_events()
        for element in self._open:
            del element[:-1]  # the parser may still be working on the last child
        return True

    def _take_events(self) -> None:
        for event, element in cast(Iterable[tuple[str, Element]], self._parser.read_events()):
            if event == "start":
                self._start(element)
            else:
                self._end(element)

    def _start(self, element: Element) -> None:
        self._open.append(element)
        depth = len(self._open) - 1
        if depth > limits.NESTING:
            raise Unreadable("its elements are nested too deeply")
        if self._record is None:
            name = _name(element.tag)
            if depth == 1 and name in ROOTS:
                self._is_root_closed = False
            elif name in _RECORDS:
                self._record = _Record(name, _prefix(element), depth)

    def _end(self, element: Element) -> None:
        self._open.pop()
        depth, record = len(self._open), self._record
        if record is None:
            self._end_outside(element)
        elif depth == record.depth + 1:
            self._end_field(record, element)
        elif depth == record.depth:
            self._end_record(record)
        self._silent_blocks = 0
        if depth == 1:
            self._is_root_closed = True

    def _end_outside(self, element: Element) -> None:
        name = _name(element.tag)
        if name == "loc":
            self._add(element.text or "")
        elif name == "link" and element.get("rel") in ("next", "prev-archive"):
            self._add(self._href(element), is_listing=True)

    def _end_field(self, record: _Record, element: Element) -> None:
        name, text = _name(element.tag), element.text or ""
        if name in _DATES:
            record.dates[name] = text[:100]
        elif name == "link" and element.get("href") is not None:
            self._end_link(record, element)
        elif name in ("loc", "link"):
            # One with another prefix, such as image:loc, is no page. One with markup in it is not whole.
            is_address = _prefix(element) == record.prefix and len(element) == 0
            if is_address and len(record.addresses) < limits.LISTING_ENTRIES:
                record.addresses.append(text)
        elif name == "guid" and element.get("isPermaLink") != "false" and "://" in text:
            record.permalink = text

    def _end_link(self, record: _Record, link: Element) -> None:
        if link.get("rel", "alternate") != "alternate":
            return
        language = link.get("hreflang", "").strip().lower().replace("_", "-")
        if record.name != "url" and not record.addresses:
            record.addresses.append(self._href(link))
        elif language and (translation := self._translation(language, link.get("href", ""))):
            record.translations[translation[0]] = translation

    def _translation(self, language: str, href: str) -> tuple[str, str] | None:
        """A (language, URL) pair. Translations repeat each other's links, so each pair is held once."""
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

    def _href(self, link: Element) -> str:
        """Where a link leads. Atom's relative links start at the nearest xml:base."""
        href = link.get("href", "")
        for element in (link, *link.iterancestors()):
            if base := element.get(_XML_BASE):
                return urls.resolve(href, self._resolve(base), hash_routes=True) or href
        return href

    def _resolve(self, address: str) -> str | None:
        # Mending escapes an "&" in CDATA too, and some generators escape twice.
        return self._entries.resolve(_ESCAPED_AGAIN.sub("&", address))


@lru_cache(maxsize=256)
def _name(tag: str) -> str:
    """A tag in lower case, without its namespace or its undeclared prefix."""
    return tag.rpartition("}")[2].rpartition(":")[2].lower()


def _prefix(element: Element) -> str:
    """An element's prefix, declared or not. Namespaces are too often wrong or missing to go by."""
    undeclared = element.tag.rpartition("}")[2].rpartition(":")[0]
    return (element.prefix or undeclared).lower()
