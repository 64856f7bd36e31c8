"""Every setting, declared once: its default, its check, its help, and what a change of it affects.

The command line's options and every list of settings derive from these declarations.
`crawler.settings.layers` turns typed values into the `Settings` of a run.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, Flag, auto
from functools import cache
from typing import Any, Literal, TypeVar

from crawler.clock import DAY
from crawler.models import SMALLEST_CHUNK, Chunking
from crawler.reasons import Reason
from crawler.settings import checks

T = TypeVar("T")


class Effect(Flag):
    """What must be looked at again when a setting changes."""

    NONE = 0
    EXTRACTION = auto()  # the same bytes may give another page
    SCOPE = auto()  # other URLs may belong to the source
    SCHEDULE = auto()  # pages fall due at other times
    LOGIN = auto()  # the site may show other pages; such a setting goes to the seed's origin alone
    ROBOTS = auto()  # another group of robots.txt may apply


class Group(Enum):
    """The set of command-line options that a setting is in. Each command takes some of the sets."""

    RUN = auto()
    REQUEST = auto()
    SOURCE = auto()
    READING = auto()
    CHUNKING = auto()


class FileName(Enum):
    """How a setting names a file, so that it can be stored as an absolute path."""

    ALWAYS = auto()
    OR_PROGRAM = auto()  # a bare name may be a program on PATH
    OR_NAME = auto()  # anything that is not a file is a name, such as a model's


@dataclass(frozen=True)
class Setting:
    """All that is known about one setting."""

    default: Any
    check: checks.Check
    help: str
    group: Group
    metavar: str = ""
    option: str = ""  # its spelling on the command line, where that is not its name with dashes
    affects: Effect = Effect.NONE
    retries: tuple[Reason, ...] = ()  # URLs left out for these reasons are tried again when it changes
    variables: bool = False  # `${NAME}` in it is taken from the environment
    secret: bool = False  # its value is never shown
    path: FileName | None = None
    chunking: str = ""  # for a setting of the whole corpus: its field of `Chunking`


def setting(default: T, check: checks.Check, help: str, group: Group, metavar: str = "", **more: Any) -> T:
    """Declare a field of `Settings`. `more` are the other fields of `Setting`."""
    declared = Setting(default, check, help, group, metavar, **more)
    return field(default=default, repr=not declared.secret, metadata={"setting": declared})


_RUN, _REQUEST, _SOURCE, _READING = Group.RUN, Group.REQUEST, Group.SOURCE, Group.READING
_LOGIN: dict[str, Any] = {
    "affects": Effect.LOGIN,
    "retries": (Reason.LOGIN, Reason.FORBIDDEN),
    "variables": True,
    "secret": True,
}


# fmt: off
@dataclass(frozen=True)
class Settings:
    """One source's settings. Field names are the keys of a seed file and of `crawl()`."""

    max_pages: int = setting(
        25_000, checks.count_from(1), "The most pages for each source.", _RUN, "N")

    rate: float = setting(
        1.0, checks.rate, "Requests a second for each host.", _REQUEST, "N")
    timeout: float = setting(
        30.0, checks.duration, "The whole deadline of one request.", _REQUEST, "TIME")
    user_agent: str = setting(
        "polite-crawler/0.1", checks.user_agent, "The product that robots.txt groups are matched against.",
        _REQUEST, "NAME/1.0", affects=Effect.EXTRACTION | Effect.ROBOTS,
        retries=(Reason.ROBOTS, Reason.NOINDEX, Reason.NOAI, Reason.NOFOLLOW))
    contact: str = setting(
        "", checks.header_text, "How operators can reach you; appended to the User-Agent.",
        _REQUEST, "URL_OR_MAIL", variables=True)
    proxy: tuple[str, ...] = setting(
        (), checks.texts, "An HTTP, HTTPS or SOCKS5 exit.", _REQUEST, "URL", variables=True, secret=True)
    proxy_file: str = setting(
        "", checks.text, "A list of exits, one on each line.", _REQUEST, "FILE", path=FileName.ALWAYS)
    country: tuple[str, ...] = setting(
        (), checks.countries, "See sites from this country, through an exit.", _REQUEST, "CC")
    rotate: Literal["host", "request"] = setting(
        "host", checks.OneOf("host", "request"), "Keep one exit for each host, or change with each request.",
        _REQUEST)
    headers: tuple[tuple[str, str], ...] = setting(
        (), checks.headers, "Sent to the seed's origin only.",
        _REQUEST, "'NAME: VALUE'", option="--header", **_LOGIN)
    basic_auth: str = setting(
        "", checks.basic_auth, "Sent to the seed's origin only.", _REQUEST, "USER:PASSWORD", **_LOGIN)
    cookies: tuple[tuple[str, str], ...] = setting(
        (), checks.cookies, "Sent to the seed's origin only.",
        _REQUEST, "NAME=VALUE", option="--cookie", **_LOGIN)
    allow_hosts: tuple[str, ...] = setting(
        (), checks.hosts, "Let this host have a private address.",
        _REQUEST, "HOST", option="--allow-host", retries=(Reason.PRIVATE_ADDRESS,))
    ca_file: str = setting(
        "", checks.text, "Also trust the certificate authorities in this PEM file.",
        _REQUEST, "FILE", path=FileName.ALWAYS)
    chromium: str = setting(
        "", checks.text, "The browser to render with, if it is not on PATH.",
        _REQUEST, "PATH", path=FileName.OR_PROGRAM)

    include: tuple[str, ...] = setting(
        (), checks.texts, "Also crawl the URLs that match.", _SOURCE, "GLOB", affects=Effect.SCOPE)
    exclude: tuple[str, ...] = setting(
        (), checks.texts, "Never crawl the URLs that match.", _SOURCE, "GLOB", affects=Effect.SCOPE)
    lang: tuple[str, ...] = setting(
        (), checks.languages, "Languages to keep, such as en,de or all, if not just the seed's.",
        _SOURCE, "LANG", affects=Effect.SCOPE)
    versions: tuple[str, ...] = setting(
        (), checks.versions, "Versions to keep, such as 2.0,3.0 or all, if not just the seed's.",
        _SOURCE, "LIST", affects=Effect.SCOPE)
    version: str = setting(
        "", checks.label, "The version to record for pages that declare none.",
        _SOURCE, "LABEL")
    follow_links: bool = setting(
        False, checks.flag, "Go beyond the pages that a sitemap or llms.txt seed lists.",
        _SOURCE, affects=Effect.SCOPE)
    cite_as: str = setting(
        "", checks.folder_url, "The web address at which a local folder's files are cited.",
        _SOURCE, "URL", affects=Effect.SCOPE)
    ttl: float = setting(
        7 * DAY, checks.ttl, "How old a page may get: a TIME, or prices, news, catalog or docs.",
        _SOURCE, "TIME", affects=Effect.SCHEDULE)
    ttl_overrides: tuple[tuple[str, float], ...] = setting(
        (), checks.ttl_overrides, "Another TTL for the URLs that match; the first match wins.",
        _SOURCE, "GLOB=TIME", option="--ttl-override", affects=Effect.SCHEDULE)
    prefer_markdown: bool = setting(
        True, checks.flag, "Take a site's own Markdown.",
        _SOURCE, option="--prefer-markdown/--prefer-html", affects=Effect.EXTRACTION)
    keep_bodies: bool = setting(
        True, checks.flag, "Keep each page as it was served, so that reextract works offline.",
        _SOURCE, option="--keep-bodies/--no-keep-bodies")

    render: Literal["auto", "always", "never"] = setting(
        "auto", checks.OneOf("auto", "always", "never"), "When to use a browser; auto does for empty shells.",
        _READING, affects=Effect.EXTRACTION, retries=(Reason.EMPTY,))
    accept_language: str = setting(
        "", checks.header_text, "The Accept-Language header.", _READING, "LANGS", affects=Effect.EXTRACTION)
    ignore_page_signals: bool = setting(
        False, checks.flag, "Ignore noindex, nofollow and noai, on a site that you own.",
        _READING, affects=Effect.EXTRACTION, retries=(Reason.NOINDEX, Reason.NOAI, Reason.NOFOLLOW))
    content_selector: str = setting(
        "", checks.text, "Where a page's content is, if it is not found.",
        _READING, "CSS", affects=Effect.EXTRACTION, retries=(Reason.EMPTY,))
    remove_selectors: tuple[str, ...] = setting(
        (), checks.texts, "What to drop from the content.",
        _READING, "CSS", option="--remove-selector", affects=Effect.EXTRACTION, retries=(Reason.EMPTY,))
    redact: tuple[str, ...] = setting(
        (), checks.patterns, "A regular expression, or email, to remove from pages.",
        _READING, "PATTERN", affects=Effect.EXTRACTION)


_CORPUS_SETTINGS = {
    "chunk_tokens": Setting(
        Chunking.max_tokens, checks.count_from(SMALLEST_CHUNK), "The most tokens in a chunk.",
        Group.CHUNKING, "N", chunking="max_tokens"),
    "overlap": Setting(
        Chunking.overlap, checks.count_from(0), "Tokens that a chunk repeats from the one before.",
        Group.CHUNKING, "N", chunking="overlap"),
    "tokenizer": Setting(
        Chunking.tokenizer, checks.text, "A tiktoken encoding or a Hugging Face tokenizer.",
        Group.CHUNKING, "NAME", path=FileName.OR_NAME, chunking="tokenizer"),
    "chunk_links": Setting(
        Chunking.links, checks.OneOf("outside", "all", "none"), "Which links keep their target in chunks.",
        Group.CHUNKING, chunking="links"),
}
# fmt: on

SETTINGS: dict[str, Setting] = {one.name: one.metadata["setting"] for one in fields(Settings)}
SETTINGS |= _CORPUS_SETTINGS

CHUNK_FIELDS = {name: declared.chunking for name, declared in _CORPUS_SETTINGS.items()}
"""The settings of a whole corpus, each with its field of `Chunking`."""

PER_RUN = frozenset(name for name, declared in SETTINGS.items() if declared.group in (_RUN, _REQUEST))
"""The settings that a refresh takes, for that run alone."""


@cache
def affecting(effect: Effect) -> frozenset[str]:
    """The names of the settings that have this effect, or any of several."""
    return frozenset(name for name, declared in SETTINGS.items() if declared.affects & effect)


def retry_when_changed(name: str) -> tuple[Reason, ...]:
    """The reasons for leaving a URL out that a change of this setting may have cured."""
    return SETTINGS[name].retries if name in SETTINGS else ()


LOGIN_SETTINGS = affecting(Effect.LOGIN)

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
    by_name: bool = False  # a known source was named, and keeps all its settings
