"""Cookies that sites set. They live in memory for one run, and go back only to their own site and exit."""

import re
import urllib.request
from collections.abc import Hashable
from dataclasses import replace
from email.message import Message
from functools import cache, lru_cache
from http.client import HTTPResponse
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import TYPE_CHECKING, cast

from crawler import urls
from crawler.fetch.replies import redirects_to_itself
from crawler.models import Request, Response

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_JAR_BYTES = 6_000  # servers refuse a header of over 8 KB
_POLICY = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
# One visit to a language or version switcher would otherwise change every later page of the site.
_READERS_CHOICE = re.compile(r"lang|lng|locale|i18n|culture|googtrans|version", re.IGNORECASE)


class Cookies:
    """The cookies of one login, in a jar for each site and each way out to it."""

    def __init__(self) -> None:
        self._jars: dict[tuple[str, Hashable], CookieJar] = {}

    def added_to(self, request: Request, way_out: Hashable) -> Request:
        """The request with the site's cookies. One that the user gave wins over the site's of that name."""
        jar = self._jars.get((_site(urls.host(request.url)), way_out)) if self._jars else None
        if jar is None:
            return request
        carrier = urllib.request.Request(request.url)
        jar.add_cookie_header(carrier)
        given = _by_name(request.headers.get("Cookie", ""))
        pairs = _by_name(carrier.get_header("Cookie", "")) | given
        if not pairs:
            return request
        return replace(request, headers={**request.headers, "Cookie": "; ".join(pairs.values())})

    def keep(self, response: Response, way_out: Hashable) -> None:
        """Take the cookies that a reply sets."""
        if "set-cookie" not in response.headers:
            return
        jar = self._jars.setdefault((_site(urls.host(response.url)), way_out), CookieJar(_POLICY))
        headers = Message()
        for line in response.headers["set-cookie"].split("\n"):
            headers["Set-Cookie"] = line
        reply = cast(HTTPResponse, SimpleNamespace(info=lambda: headers))
        asked = urllib.request.Request(response.url)
        is_demanded = redirects_to_itself(response)
        for cookie in jar.make_cookies(reply, asked):
            is_wanted = is_demanded or not _READERS_CHOICE.search(cookie.name)
            if is_wanted and _has_room(jar, cookie):
                jar.set_cookie_if_ok(cookie, asked)


def _by_name(header: str) -> dict[str, str]:
    """Each `name=value` of a Cookie header. Of two with one name, the first has the longer path."""
    pairs: dict[str, str] = {}
    for pair in filter(None, map(str.strip, header.split(";"))):
        pairs.setdefault(pair.partition("=")[0], pair)
    return pairs


def _has_room(jar: CookieJar, new: Cookie) -> bool:
    others = [kept for kept in jar if (kept.name, kept.path, kept.domain) != (new.name, new.path, new.domain)]
    return sum(len(f"{cookie.name}={cookie.value}; ") for cookie in [*others, new]) <= _JAR_BYTES


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


@lru_cache(maxsize=4096)
def _site(host: str) -> str:
    """The domain of a host's owner. Unlike for the pace, each `*.github.io` is a site of its own."""
    return host if urls.is_ip(host) else _suffixes().privatesuffix(host) or host
