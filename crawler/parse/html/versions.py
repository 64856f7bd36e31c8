"""The version that a page declares, and the others that its version switcher offers."""

import re

from crawler.parse.html.links import Resolver
from crawler.parse.html.metadata import Declarations
from crawler.parse.html.tree import Node, classes, outermost, text_of

Versions = tuple[tuple[str, str], ...]

_META_NAMES = [
    "docsearch:version",
    "docusaurus_version",
    "readthedocs-version-slug",
    "page-version",
    "docs-version",
    "doc-version",
]
# Most pages have no switcher, and this search costs a tenth of the query that finds one.
_MAY_HAVE_SWITCHER = re.compile(
    rb"""ersion(?:s?[-_]?(?i:switch|select|pick|menu|drop|list|choos|_+item)|s?["' ]?>|s?["'])"""
)
_SWITCHER_NAME = re.compile(
    r"versions?[-_]*(?:switch|select|pick|menu|drop|list|choos)|(?:^| )(?:rst-|page-|md-|doc-|docs-)?versions?(?: |$)",
    re.IGNORECASE,
)
_CANDIDATES = "[class*=version i],[id*=version i],[aria-label*=version i],select[name*=version i]"
_LABEL = re.compile(
    r"(?:(?:v|version|release|[a-z]+ )\.? ?)?\d+(?:\.[\dx]+)*(?:[-.]?(?:[abx]|rc|dev|alpha|beta)[\d.]*)?(?: .{0,20})?"
    r"|(?:latest|stable|current|next|dev(?:el(?:opment)?)?|main|master|nightly|canary|unreleased)\b.{0,20}",
    re.IGNORECASE,
)
_CURRENT = re.compile(r"current|active|selected")


def read(
    page: Node, html: bytes, declarations: Declarations, resolver: Resolver
) -> tuple[str | None, Versions]:
    version = declarations.first(*_META_NAMES)
    for switcher in _switchers(page, html):
        entries = [(text_of(node), node) for node in switcher.css("a[href],option")]
        entries = [(label, node) for label, node in entries if _LABEL.fullmatch(label)]
        versions = {label: url for label, node in entries if (url := _address(node, resolver))}
        if len(set(versions.values())) > 1:
            current = (
                label for label, node in entries if _is_current(node) or versions.get(label) == resolver.page
            )
            return version or next(current, None), tuple(versions.items())
    return version, ()


def _switchers(page: Node, html: bytes) -> list[Node]:
    # Docusaurus does not name its switcher, but its metadata says that the site has versions.
    found = page.css(".navbar .dropdown__menu") if html.find(b"docusaurus_version", 0, 8_000) >= 0 else []
    if _MAY_HAVE_SWITCHER.search(html):
        found += outermost([node for node in page.css(_CANDIDATES) if _is_switcher(node)])
    return found


def _is_switcher(node: Node) -> bool:
    """A section of the text may be called "versions" too; it has a heading, or stands in the article."""
    attributes = node.attributes
    names = " ".join(attributes.get(name) or "" for name in ("class", "id", "name", "aria-label"))
    if node.tag in ("a", "section", "body", "html", "table") or not _SWITCHER_NAME.search(names):
        return False
    return node.css_first("h1,h2,h3,table") is None


def _address(entry: Node, resolver: Resolver) -> str | None:
    attributes = entry.attributes
    if entry.tag == "a":
        return resolver.address(attributes["href"] or "")
    target = attributes.get("data-url") or attributes.get("data-href") or attributes.get("value") or ""
    return resolver.address(target) if "/" in target else None


def _is_current(entry: Node) -> bool:
    attributes, parent = entry.attributes, entry.parent or entry
    if (
        "selected" in attributes
        or attributes.get("aria-current") not in (None, "false")
        or parent.tag == "strong"
    ):
        return True
    return bool(
        _CURRENT.search(classes(entry)) or (parent.tag in ("li", "dd") and _CURRENT.search(classes(parent)))
    )
