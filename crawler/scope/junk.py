"""Addresses that are not worth a request: assets, and what generators make beside the pages.

A name alone is no proof, so a name that a real page could have counts only at the top of a manual.
"""

import re
from collections import Counter
from collections.abc import Sequence

from crawler.reasons import Reason

_BINARY = re.compile(
    r"\.(?:png|jpe?g|gif|svgz?|webp|avif|ico|bmp|tiff?|eps|psd|mp[34]|m4[av]|mov|avi|mkv|webm|og[agv]|wav"
    r"|flac|woff2?|[ot]tf|eot|[tg]?gz|bz2|xz|zst|7z|rar|whl|deb|rpm|dmg|msi|exe|apk|epub|mobi|chm|docx?"
    r"|xlsx?|pptx?|od[tsp]|sha256|ipynb|webmanifest|(?:js|css)\.map)$|/objects\.inv$",
    re.IGNORECASE,
)
# API pages are named like these files too, so a listing's word overrules them, as does a well-known subject.
_LIKELY_FILE = re.compile(
    r"\.(?:css|m?js|json|xml|rss|atom|csv|ya?ml|zip|tar|jar|egg|pkg|iso|bin|wasm|sig|asc|ps|ZIP|CSV|XML)$"
)
_SUBJECT = re.compile(
    r"/(?:[\w-]+\.config\.m?js|(?:node|next|nuxt|vue|react|chart|three|d3|ember|alpine)\.js"
    r"|(?:package|tsconfig|Request|Response)\.json)$"
)
# An OpenAPI file says so in its own name, or in that of a folder just above it.
_SPEC = re.compile(
    r"(?:(?:open-?api|swagger|/specs?(?=/))(?:[^/]*/){0,2}|[/._-](?:api|oas|spec)(?![a-z]))"
    r"[^/]*\.(?:json|ya?ml)$",
    re.IGNORECASE,
)
_GENERATED = re.compile(
    r"/(?:_sources|_modules|_print|cdn-cgi|src-html)/"
    r"|/(?:genindex(?:-[^/]+)?|py-modindex)(?:\.html|/)$"
    r"|/llms(?:-[\w-]+)?\.txt$"
    r"|_8\w+_source\.html$|/src/.+\.rs\.html$"
)
_SEARCH_RESULTS = re.compile(r"/search(?:\.\w+|/)?\?(?:.*&)?(?:q|query|s|search|term)=")
_GENERATED_AT_TOP = frozenset({"search.html", "print.html", "print_page/", "print_page.html", "404.html"})
# A seed may be a chapter deep inside a manual. The top is near the host's root, or has one of these names.
_TOP_OF_MANUAL = re.compile(r"(?:/[^/]+)?/|.*/(?:docs?|manual|book|html|latest|stable|dev|v?\d[\d.x]*)/")


def junk(path: str, target: str, below_root: str, listed: bool, among_pages: bool) -> Reason | None:
    """Why an address is not worth a request, if its name shows that."""
    is_named_like_a_file = _LIKELY_FILE.search(path) and not (_SUBJECT.search(path) or _SPEC.search(path))
    if _BINARY.search(path) or (is_named_like_a_file and not listed and not among_pages):
        return Reason.ASSET
    if _GENERATED.search(path) or _SEARCH_RESULTS.search(target):
        return Reason.GENERATED
    by_name = below_root in _GENERATED_AT_TOP and not listed
    return Reason.GENERATED if by_name and _TOP_OF_MANUAL.fullmatch(path.removesuffix(below_root)) else None


def pages_named_like_files(links: Sequence[str], neighbours: Sequence[str]) -> set[str]:
    """The links such as /api/Observable.zip whose neighbours, such as /api/Observable.merge, show a page.

    A folder whose pages have no ending may hold any name. One whose pages end in .html holds real files.
    """
    suspects = {url: ending for url in links if (ending := _file_ending(url))}
    if not suspects:
        return set()
    files: Counter[tuple[str, str]] = Counter()
    bare: Counter[str] = Counter()
    for url in neighbours:
        if ending := _file_ending(url):
            files[_folder(url), ending] += 1
        elif url.endswith((".html", ".htm")):
            bare[_folder(url)] -= 1
        elif not url.endswith("/") and not _BINARY.search(url):
            bare[_folder(url)] += 1
    return {url for url, ending in suspects.items() if bare[_folder(url)] >= files[_folder(url), ending]}


def _file_ending(url: str) -> str:
    match = _LIKELY_FILE.search(url[-6:])
    return match[0] if match else ""


def _folder(url: str) -> str:
    return url.rpartition("/")[0]
