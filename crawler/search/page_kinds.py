"""Tells the passages that list or record things from those that explain them."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

_HISTORY_ADDRESS = re.compile(
    r"(?:^|[/_.-])(?:change-?_?(?:log|s)|release(?:s|log|[-_]?notes?|-\d)|relnotes|whats-?_?new|news"
    r"|announce\w*|version\d+)(?:$|[/_.\d-])|/history(?:$|[/.])",
    re.IGNORECASE,
)
_HISTORY_TITLE = re.compile(
    r"change ?log|\b(?:release|change|version|revision) (?:notes|history)|what.s new"
    r"|\bchanges (?:in|since|from)\b|\A(?:changes|history|news|releases)\Z"
    r"|\brelease \d|\A(?:version |v)?\d+\.\d+\S*(?: \(.*\)| series)?\Z",
    re.IGNORECASE,
)
_CONTENTS_ADDRESS = re.compile(
    r"/(?:genindex[\w-]*|py-modindex|bookindex|index-all|allclasses[\w-]*|(?:table-of-)?contents|toc|sitemap"
    r"|_modules/.*|.*_source|.*\.rs|print)(?:\.html?|/)?$",
    re.IGNORECASE,
)
_CONTENTS_TITLE = re.compile(
    r"(?:(?:table of )?contents|(?:general|module|keyword|concept|alphabetical) index|index|site ?map)",
    re.IGNORECASE,
)
_UNSURE = 0.4  # a list of short items may also be a list of options
_LIST_ITEM = re.compile(r"^[ >]*(?:[-*+]|\d+\.) (?:.{0,70}[^.:;\n])$", re.MULTILINE)


@lru_cache(maxsize=4096)
def is_history(url: str, title: str) -> bool:
    """Whether a page is a changelog, release notes or an announcement."""
    return bool(_HISTORY_ADDRESS.search(urlsplit(url).path) or _HISTORY_TITLE.search(title))


@lru_cache(maxsize=4096)
def _is_contents_page(url: str, title: str) -> bool:
    """Whether a page only repeats others: a table of contents, an index, or a listing of source code."""
    return bool(_CONTENTS_ADDRESS.search(urlsplit(url).path) or _CONTENTS_TITLE.fullmatch(title))


def contents(url: str, title: str, text: str) -> float:
    """How much of a passage only points elsewhere: all, or its list items too short to be sentences."""
    if _is_contents_page(url, title):
        return 1
    return _UNSURE * sum(map(len, _LIST_ITEM.findall(text))) / max(1, len(text))
