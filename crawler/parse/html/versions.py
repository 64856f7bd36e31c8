"""The version that a page declares, and the others that its version switcher offers."""

import re

from crawler.parse.html.links import LinkResolver
from crawler.parse.html.metadata import Declarations
from crawler.parse.html.tree import Node, ancestors, classes, text_of

Versions = tuple[tuple[str, str], ...]

_META_NAMES = ("docsearch:version", "docusaurus_version", "readthedocs-version-slug", "page-version")
_SWITCHING = r"s?[-_ ]*(?:switch|select|pick|menu|drop|choos)"
# Most pages have no switcher, and this search costs less than the query that finds one.
_MAY_HAVE_SWITCHER = re.compile(rf"""ersion(?i:{_SWITCHING}|s?["'>]|s [a-z-]+["'])""".encode())
_CANDIDATES = "[class*=ersion],[id*=ersion],[aria-label*=ersion],[name*=ersion]"
_SWITCHER_NAME = re.compile(rf"version{_SWITCHING}|(?:select|choose|switch)[-_ a]*version", re.IGNORECASE)
_LIST_NAME = re.compile(r"(?:^| )(?:(?:rst|page|md|docs?)-)?versions?(?: |$)", re.IGNORECASE)
_LABEL = re.compile(
    r"(?:v\.?|[a-z]+ v?)?\d+(?:\.[\dx]+)*(?:[-.]?(?:[abx]|rc|dev|alpha|beta)[\d.]*)?(?: .{0,20})?"
    r"|(?:latest|stable|current|next|dev|devel|development|main|master|nightly|canary|unreleased)\b.{0,20}",
    re.IGNORECASE,
)
_CURRENT = re.compile(r"current|active|selected")
_NEVER_SWITCHERS = ("a", "span", "li", "meta", "input")
_MOST_SWITCHERS = 20


def read(
    page: Node, html: bytes, declared: Declarations, resolver: LinkResolver
) -> tuple[str | None, Versions]:
    """Read the version that a page's tags or switcher give it, and the (label, URL) of those on offer."""
    version = declared.first(*_META_NAMES)
    for switcher in _switchers(page, html, declared):
        entries = [(text_of(node), node) for node in switcher.css("a[href],option")]
        entries = [(label, node) for label, node in entries if len(label) < 60 and _LABEL.fullmatch(label)]
        versions = {label: url for label, node in entries if (url := _address(node, resolver))}
        if len(set(versions.values())) > 1:
            marked = [label for label, node in entries if _is_current(node)]
            here = [label for label, url in versions.items() if url == resolver.page]
            return version or next(iter(marked + here), None), tuple(versions.items())
    return version, ()


def _switchers(page: Node, html: bytes, declared: Declarations) -> list[Node]:
    """The elements that may be a version switcher, the likeliest first."""
    if declared.first("docusaurus_version"):
        # Its switcher is a menu like any other, known only by its labels.
        return page.css(".navbar .dropdown__menu")
    if not _MAY_HAVE_SWITCHER.search(html):
        return []
    boxes = [node for node in page.css(_CANDIDATES) if node.tag not in _NEVER_SWITCHERS]
    named = [(_names(node), node) for node in boxes]
    switchers = [node for names, node in named if _SWITCHER_NAME.search(names)]
    lists = [node for names, node in named if _LIST_NAME.search(names) and not _is_in_text(node)]
    return [node for node in (switchers + lists)[:_MOST_SWITCHERS] if not node.css_first("h1,h2,table")]


def _names(node: Node) -> str:
    attributes = node.attributes
    return " ".join(attributes.get(name) or "" for name in ("class", "id", "name", "aria-label"))


def _is_in_text(node: Node) -> bool:
    """Whether an element is in the page's own text, where a list of releases is not a switcher."""
    for box in (node, *ancestors(node)):
        if box.tag in ("select", "nav", "aside", "header"):
            return False
        if box.tag in ("article", "section", "main") or box.attributes.get("role") == "main":
            return True
    return False


def _address(entry: Node, resolver: LinkResolver) -> str | None:
    attributes = entry.attributes
    if entry.tag == "a":
        return resolver.address(attributes["href"] or "")
    target = attributes.get("data-url") or attributes.get("data-href") or attributes.get("value") or ""
    return resolver.address(target) if "/" in target else None


def _is_current(entry: Node) -> bool:
    attributes, parent = entry.attributes, entry.parent or entry
    if "selected" in attributes or attributes.get("aria-current") not in (None, "false"):
        return True
    names = classes(entry) + (classes(parent) if parent.tag in ("li", "dd") else "")
    return parent.tag == "strong" or _CURRENT.search(names) is not None
