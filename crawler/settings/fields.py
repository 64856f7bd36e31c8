"""What a user can set for a source. `crawler.settings.layers` turns typed values into these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

DAY = 86_400.0
LOGIN_SETTINGS = frozenset({"headers", "basic_auth", "cookies"})


@dataclass(frozen=True)
class Settings:
    """One source's settings. Field names are the keys of a seed file and of `crawl()`."""

    rate: float = 1.0
    max_pages: int = 25_000
    timeout: float = 30.0
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    lang: tuple[str, ...] = ()  # empty: the seed's own language; ("all",): every one
    versions: tuple[str, ...] = ()  # likewise
    follow_links: bool = False  # go beyond what a listing seed names
    ttl: float = 7 * DAY
    ttl_overrides: tuple[tuple[str, float], ...] = ()  # (glob, seconds); the first match wins
    user_agent: str = "polite-crawler/0.1"
    contact: str = ""
    accept_language: str = ""
    proxy: tuple[str, ...] = field(default=(), repr=False)
    proxy_file: str = ""
    country: tuple[str, ...] = ()
    rotate: Literal["host", "request"] = "host"
    render: Literal["auto", "always", "never"] = "auto"
    chromium: str = ""
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    basic_auth: str = field(default="", repr=False)  # "user:password"
    cookies: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    allow_hosts: tuple[str, ...] = ()
    ca_file: str = ""
    ignore_page_signals: bool = False
    prefer_markdown: bool = True
    content_selector: str = ""
    remove_selectors: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()  # regular expressions, or the word "email"


Options = dict[str, Any]
"""Checked settings in a form that JSON can hold. `${NAME}` is not yet expanded."""


@dataclass(frozen=True)
class Seed:
    """A source as a user wrote it."""

    url: str
    name: str
    own: Mapping[str, Any] = field(default_factory=dict, repr=False)  # wins over the command line
    defaults: Mapping[str, Any] = field(default_factory=dict, repr=False)  # loses to the command line
    file: str | None = None  # absolute path of the seed file that names it
