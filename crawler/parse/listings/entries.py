"""What every kind of listing shares: its entries, each address once and within the limit, and their dates."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from crawler import limits, urls
from crawler.models import Entry, Listing

# llms-full.txt and its kin hold the pages themselves, so they are no lists.
_LISTING_NAME = re.compile(
    r"(?:sitemap[^/]*\.xml|sitemap\.txt|llms\.txt|/llms[-_](?!full|small|medium|ctx|all)[^/]*\.txt)(?:\.gz)?$"
    r"|/_llms/",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ]+(\d.*))?)?)?(?:Z|[+-]\d\d:\d\d)?", re.IGNORECASE
)
_PLAUSIBLE = (631_152_000, 7_258_118_400)  # 1990 to 2200: generators write year 1 or 1970 for "unknown"


class Unreadable(Exception):
    """The rest of a listing cannot be read. What came before it stands."""


class Entries:
    """The pages and further listings that one file names, each once and in its order."""

    def __init__(self, url: str) -> None:
        self.base = url
        self._own_key = urls.key(url)
        self._pages: dict[str, Entry] = {}
        self._listings: dict[str, Entry] = {}

    def resolve(self, href: str) -> str | None:
        if not (href := href.strip()):
            return None
        if href.startswith(("www.", urls.origin(self.base).partition("//")[2] + "/")):
            href = "//" + href  # a host that lacks its scheme, not a folder
        return urls.resolve(href, self.base, hash_routes=True)

    def add(self, entry: Entry, *, is_listing: bool = False) -> None:
        key = urls.key(entry.url)
        if key == self._own_key or key in self._pages or key in self._listings:
            return
        if len(self._pages) + len(self._listings) >= limits.LISTING_ENTRIES:
            raise Unreadable(f"it has more than {limits.LISTING_ENTRIES:,} entries")
        found = self._listings if is_listing or names_a_listing(entry.url) else self._pages
        found[key] = entry

    def listing(self, format: Literal["sitemap", "llms"], problem: str = "") -> Listing:
        return Listing(format, tuple(self._pages.values()), tuple(self._listings.values()), problem)


def names_a_listing(url: str) -> bool:
    return bool(_LISTING_NAME.search(urls.path(url)[-200:]))


@lru_cache(maxsize=256)
def timestamp(written: str) -> float | None:
    """Seconds since the epoch for a date in any usual form. With no zone it is in UTC."""
    try:
        moment = _moment(written.strip())
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
    return seconds if _PLAUSIBLE[0] < seconds < _PLAUSIBLE[1] else None


def _moment(written: str) -> datetime:
    if date := _DATE.fullmatch(written):
        time = re.sub(r" |UTC|GMT", "", (date[4] or "00").upper())
        return datetime.fromisoformat(f"{date[1]}-{date[2] or 1:0>2}-{date[3] or 1:0>2}T{time}")
    if written.isdecimal() and len(written) in (10, 13):  # seconds or milliseconds since the epoch
        return datetime.fromtimestamp(int(written[:10]), UTC)
    if written[:8].isdecimal():
        return datetime.fromisoformat(written)
    from email.utils import parsedate_to_datetime

    return parsedate_to_datetime(written)
