"""Addresses that are not worth a request: assets, and what generators make beside the pages.

A name alone is no proof, so a name that a real page could have counts only at the top of the scope.
"""

import re

from crawler.reasons import Reason

_BINARY = re.compile(
    r"\.(?:png|jpe?g|gif|svgz?|webp|avif|ico|bmp|tiff?|eps|ps|psd|mp[34]|m4[av]|mov|avi|mkv|webm|og[agv]|wav|flac"
    r"|woff2?|[ot]tf|eot|zip|tar|[tg]?gz|bz2|xz|zst|7z|rar|jar|whl|egg|deb|rpm|dmg|pkg|msi|exe|apk|iso|bin|wasm"
    r"|epub|mobi|chm|docx?|xlsx?|pptx?|od[tsp]|inv|map|sig|asc|sha256|ipynb|webmanifest)$",
    re.IGNORECASE,
)
# Pages are named after such files too, so a listing's word overrules these, as does a well-known subject.
_CODE = re.compile(r"\.(?:css|m?js|json|xml|rss|atom|csv|ya?ml)$", re.IGNORECASE)
_SUBJECT = re.compile(
    r"/(?:[\w-]+\.config\.m?js|(?:node|next|nuxt|vue|react)\.js|(?:package|tsconfig)\.json)$"
)
_GENERATED = re.compile(
    r"/(?:_sources|_modules|_print|cdn-cgi|src-html)/"
    r"|/(?:genindex(?:-[^/]+)?|py-modindex)(?:\.html|/)$"
    r"|/llms(?:-[\w-]+)?\.txt$"
    r"|_8\w+_source\.html$|/src/.+\.rs\.html$"
)
_SEARCH_RESULTS = re.compile(r"/search(?:\.\w+|/)?\?(?:.*&)?(?:q|query|s|search|term)=")
_GENERATED_AT_TOP = frozenset({"search.html", "print.html", "print_page/", "print_page.html", "404.html"})


def junk(path: str, target: str, below_root: str, listed: bool) -> Reason | None:
    if _BINARY.search(path) or (not listed and _CODE.search(path) and not _SUBJECT.search(path)):
        return Reason.ASSET
    if _GENERATED.search(path) or _SEARCH_RESULTS.search(target):
        return Reason.GENERATED
    return Reason.GENERATED if below_root in _GENERATED_AT_TOP and not listed else None
