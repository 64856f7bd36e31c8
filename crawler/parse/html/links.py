"""Where a page's links lead."""

import re
from functools import lru_cache

import ada_url

from crawler import limits, urls
from crawler.parse.html.tree import Attributes, Node

_FOLLOWED_RELATIONS = frozenset(("next", "prev", "previous"))
_NOT_A_PLACE = re.compile(r"(?:javascript|vbscript|data|blob|about):", re.IGNORECASE)
_DIRECTORY = re.compile(r"[^?#]*/")
_CACHED_LENGTH = 300


@lru_cache(maxsize=16_384)
def _resolve_cached(href: str, base: str | None) -> str | None:
    return urls.resolve(href, base)


class LinkResolver:
    """Makes one page's references absolute.

    A site repeats its navigation on every page, so results are cached under the least part of the base that
    they depend on: nothing, the origin or the directory.
    """

    def __init__(self, url: str, base_href: str | None = None, *, hash_routes: bool = False) -> None:
        self.hash_routes = hash_routes
        declared = _join(base_href, url) if base_href else None
        self.base = (declared or _join(url, "") or "").partition("#")[0]
        self.page = urls.resolve(url, hash_routes=hash_routes)
        self._is_web = self.base.startswith(("http://", "https://"))
        self._origin = urls.origin(self.base) if self._is_web else ""
        self._directory = match[0] if (match := _DIRECTORY.match(self.base)) else ""

    def address(self, href: str) -> str | None:
        """The address that the crawler would fetch for a reference."""
        if self.hash_routes and "#" in href:
            return urls.resolve(href, self.base, hash_routes=True)
        return self._address(href)

    def _address(self, href: str) -> str | None:
        if "#" in href:
            href = _without_fragment(href)
        if not self._is_web or len(href) > _CACHED_LENGTH:
            return urls.resolve(href, self.base)
        if ":" in href:
            return _resolve_cached(href, None if href.startswith(("https://", "http://")) else self.base)
        if not href or href[0] in " \t\r\n?":
            return _resolve_cached(href, self.base)
        return _resolve_cached(href, self._origin if href[0] == "/" else self._directory)

    def target(self, href: str) -> str | None:
        """Where a reader would land, fragment included. None for scripts and embedded data."""
        if address := self._address(href):
            fragment = href.partition("#")[2].rstrip()
            return f"{address}#{fragment}" if fragment else address
        target = _join(href, self.base) or ("" if self.base else "".join(href.split()))
        return target if target and not _NOT_A_PLACE.match(target) else None

    def stays_on_page(self, href: str) -> bool:
        if href.startswith("#") and not (self.hash_routes and href.startswith(("#/", "#!/"))):
            return True
        return "#" in href and self.page is not None and self.address(href) == self.page


def _without_fragment(href: str) -> str:
    path = href.partition("#")[0]
    # A space is dropped from the end of a reference, but kept before a fragment.
    return href if path[-1:] == " " else path


def _join(href: str, base: str) -> str | None:
    try:
        return ada_url.join_url(base, href) if base else ada_url.normalize_url(href)
    except ValueError:
        return None


def relations(attributes: Attributes) -> list[str]:
    return (attributes.get("rel") or "").lower().split()


def page_links(root: Node, resolver: LinkResolver, refresh: str | None) -> tuple[str, ...]:
    """Every distinct address that the page leads to, in its order."""
    hrefs = [refresh] if refresh else []
    for node in root.css("[href],frame,iframe"):
        tag = node.tag
        if tag == "a" or tag == "area" or (tag == "link" and _is_followed(node)):
            hrefs.append(node.attrs.sget("href"))
        elif (tag == "frame" or tag == "iframe") and (source := node.attrs.get("src")):
            hrefs.append(source)
    if not resolver.hash_routes:
        hrefs = [_without_fragment(href) if "#" in href else href for href in dict.fromkeys(hrefs)]
    addresses = dict.fromkeys(map(resolver.address, dict.fromkeys(hrefs)))
    return tuple(filter(None, addresses))[: limits.LINKS_PER_PAGE]


def _is_followed(link: Node) -> bool:
    return not _FOLLOWED_RELATIONS.isdisjoint(link.attrs.sget("rel").lower().split())
