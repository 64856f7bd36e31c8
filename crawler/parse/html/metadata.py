"""What a page declares about itself. Nothing here is guessed from its text or its address."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from stringzilla import contains

from crawler.parse.html.links import LinkResolver, relations
from crawler.parse.html.tree import Attributes, Node, text_of

_MODIFIED_NAMES = (
    *("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "dc.date.modified"),
    *("last-modified", "last_modified", "updated_at", "revised"),
)
_RARER_ELEMENTS = (
    (b"dateModified", "script,time"),
    (b"hreflang", "[hreflang]"),
    (b"hrefLang", "[hreflang]"),  # as React writes it
)
_MODIFIED_IN_JSON = re.compile(r'"dateModified"\s*:\s*"([^"]+)')
_REFRESH = re.compile(r"""\s*([\d.]+)\s*[;, ]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)
_LANGUAGE = re.compile(r"[a-zA-Z]{2,3}(?:-[a-zA-Z0-9]{1,8})*")


class Declarations:
    """A page's <meta>, <link>, <base> and <title> elements, and its links that carry a language."""

    def __init__(self, page: Node, html: bytes) -> None:
        self._html = page.attributes
        self._meta: dict[str, list[str]] = {}
        self._links: list[Attributes] = []
        self._by_relation: dict[str, list[Attributes]] = {}
        self.base: str | None = None
        # A search of the tree costs far more than one of the bytes, so it asks for no more than is there.
        rarer = [selector for sign, selector in _RARER_ELEMENTS if contains(html, sign)]
        for node in page.css(",".join(["meta,link,base", *rarer])):
            self._note(node, node.attributes)
        title = page.css_first("head>title,body>title")
        self.title = text_of(title) if title else ""

    def _note(self, node: Node, attributes: Attributes) -> None:
        tag = node.tag
        if tag == "meta":
            get = attributes.get
            if name := get("name") or get("property") or get("http-equiv") or get("itemprop"):
                self._meta.setdefault(name.strip().lower(), []).append(
                    " ".join((get("content") or "").split())
                )
        elif tag == "script" or tag == "time":
            if date := _modified_in(node, attributes):
                self._meta.setdefault("datemodified", []).append(date)
        elif tag == "base":
            self.base = self.base or attributes.get("href")
        elif attributes.get("href") and (tag == "link" or _switches_language(node, attributes)):
            self._links.append(attributes)
            for relation in relations(attributes):
                self._by_relation.setdefault(relation, []).append(attributes)

    def first(self, *names: str) -> str | None:
        for name in names:
            for value in self._meta.get(name, ()):
                if value:
                    return value
        return None

    @property
    def generator(self) -> str:
        return " ".join(self._meta.get("generator", ())).lower()

    @property
    def language(self) -> str | None:
        declared = self._html.get("lang") or self._html.get("xml:lang")
        return _language_tag(declared or self.first("content-language", "dc.language", "og:locale"))

    @property
    def refresh(self) -> str | None:
        match = _REFRESH.match(self.first("refresh") or "")
        return match[2].strip() if match else None

    @property
    def refreshes_soon(self) -> bool:
        """A refresh after minutes is a timeout on a real page, not a move."""
        match = _REFRESH.match(self.first("refresh") or "")
        return match is not None and len(match[1].partition(".")[0].lstrip("0")) < 3

    def directives(self, agent: str) -> frozenset[str]:
        values = " ".join(self._meta.get("robots", []) + self._meta.get(agent.lower(), [])).lower()
        # "max-image-preview: none" is one directive, and must not be read as "none".
        return frozenset(re.sub(r" ?: ?", ":", values).replace(",", " ").replace(";", " ").split())

    def related(self, resolver: LinkResolver, relation: str, media_type: str = "") -> str | None:
        for link in self._by_relation.get(relation, ()):
            if (link.get("type") or "").lower().startswith(media_type):
                return resolver.address(link["href"] or "")
        return None

    def translations(self, resolver: LinkResolver) -> tuple[tuple[str, str], ...]:
        found = (
            (_language_tag(link["hreflang"]), resolver.address(link["href"] or ""))
            for link in self._links
            if "hreflang" in link and "xml" not in (link.get("type") or "").replace("xhtml+xml", "")
        )
        return tuple(dict.fromkeys((language, url) for language, url in found if language and url))

    @property
    def modified(self) -> str | None:
        return _in_utc(declared) if (declared := self.first(*_MODIFIED_NAMES)) else None


def _modified_in(node: Node, attributes: Attributes) -> str | None:
    """The date of schema.org's vocabulary, as JSON-LD or as microdata."""
    if attributes.get("type") == "application/ld+json":
        return match[1] if (match := _MODIFIED_IN_JSON.search(node.text())) else None
    return attributes.get("datetime") if attributes.get("itemprop") == "dateModified" else None


def _switches_language(link: Node, attributes: Attributes) -> bool:
    """A citation in a sentence may carry hreflang too; it is no translation of this page."""
    parent = link.parent
    if "alternate" in relations(attributes) or parent is None:
        return True
    beside = (other.text_content or "" for other in (link.prev, link.next) if other is not None)
    return not any(character.isalpha() for text in beside for character in text)


def _language_tag(declared: str | None) -> str | None:
    match = _LANGUAGE.fullmatch((declared or "").partition(",")[0].strip().replace("_", "-"))
    return match[0] if match else None


def _in_utc(declared: str) -> str | None:
    from email.utils import parsedate_to_datetime  # here, because it is slow to import and seldom needed

    for read in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = read(declared)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
            return moment.replace(microsecond=0, tzinfo=None).isoformat() + "Z"
    return None
