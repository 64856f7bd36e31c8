"""The values that flow through a crawl: Request -> Response | Failure -> Page | Listing -> Chunk."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from crawler import limits
from crawler.errors import CrawlerError, UsageError
from crawler.reasons import Reason

SMALLEST_CHUNK = 16


@dataclass(frozen=True)
class Route:
    """How a source's requests leave. With proxies or a country, a request never goes direct."""

    proxies: tuple[str, ...] = field(default=(), repr=False)
    country: str = ""
    rotate: Literal["host", "request"] = "host"
    ca_file: str | None = None


@dataclass(frozen=True)
class Request:
    """One GET. Header values are Latin-1, so that a validator goes back byte for byte."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    route: Route = Route()
    timeout: float = 30
    max_bytes: int = limits.PAGE_BYTES
    truncate: bool = False  # keep the first max_bytes instead of failing, as robots.txt needs


@dataclass(frozen=True)
class Response:
    """A whole answer. `body` is as it came: a worker undoes its Content-Encoding."""

    url: str
    status: int
    headers: Mapping[str, str]  # lower-case names, Latin-1 values, repeats joined by a line feed
    body: bytes = field(repr=False)
    latency: float = 0.0  # seconds from the request's departure to its headers


@dataclass(frozen=True)
class Failure:
    """There is no usable answer. `detail` is for people and never holds a secret."""

    reason: Reason
    detail: str = ""
    status: int | None = None  # of the HTTP reply, if there was one


@dataclass(frozen=True)
class Redirect:
    """An answer that sends the reader to another address."""

    target: str
    is_temporary: bool = False


class Refusal(CrawlerError):
    """A page cannot or must not be fetched or read. `failure` holds the reason."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.failure = Failure(reason, detail)

    def __str__(self) -> str:
        return self.failure.reason.advice + (f" ({self.failure.detail})" if self.failure.detail else "")


class Anchor(NamedTuple):
    """A place in a page's Markdown that a URL fragment lands on, and what is defined there, if anything."""

    line: int  # counted from 0
    fragment: str
    name: str = ""  # the qualified name of a member
    end: int | None = None  # the line after its description; None if that runs to the next member or heading

    @property
    def entry(self) -> tuple[int, str] | tuple[int, str, str, int | None]:
        """The fields as a page holds them."""
        return self[:] if self.name or self.end is not None else self[:2]


Files = Mapping[str, Response | Failure]
"""The other files that a page is made from, such as the OpenAPI file behind a viewer, by address."""


class FilesNeeded(CrawlerError):
    """A page cannot be read without these files. Read it again with them, or with their failures."""

    def __init__(self, addresses: tuple[str, ...]) -> None:
        super().__init__(addresses)
        self.addresses = addresses


Anchors = tuple[tuple[int, str] | tuple[int, str, str, int | None], ...]
"""The fields of each Anchor, in the order of the lines. Most have only the first two."""


@dataclass(frozen=True)
class Page:
    """One page as Markdown, with what it declares about itself. Every URL in it is absolute."""

    url: str
    title: str
    markdown: str = field(repr=False)
    format: Literal["html", "markdown", "text", "pdf", "openapi"] = "html"
    anchors: Anchors = field(default=(), repr=False)
    language: str | None = None
    canonical: str | None = None
    modified: str | None = None  # ISO 8601 in UTC
    links: tuple[str, ...] = field(default=(), repr=False)  # of the whole page, navigation included
    directives: frozenset[str] = frozenset()  # of its robots meta tags, in lower case
    redirect: str | None = None  # where a meta refresh sends the reader, when that is all the page does
    twin: str | None = None  # its declared Markdown copy
    sitemap: str | None = None
    translations: tuple[tuple[str, str], ...] = ()  # (language, URL)
    version: str | None = None
    versions: tuple[tuple[str, str], ...] = ()  # (label, URL) of its version switcher
    version_is_a_caption: bool = False  # read from its title or the like, so it shows no versioned folders
    version_list: str | None = None  # the file that names its site's versions, such as mike's versions.json
    generator: str | None = None  # the documentation generator that made it, where one is recognised
    specs: tuple[str, ...] = ()  # the OpenAPI files that it shows: its own address if it is one
    has_own_title: bool = True  # False for Markdown whose title is only its first section's or file's name
    defect: Reason | None = None  # why this is not content: a soft 404, a bot wall, an empty shell...
    selector_matched: bool | None = None  # whether the content selector found anything; None without one
    removal_matched: bool | None = None  # the same of the remove selectors
    incomplete: bool = False  # part of its content is a placeholder that a script would fill
    rendered: bool = False  # it was read as a browser shows it
    text_kept: float | None = None  # about how much, 0 to 1, of an HTML page's running text the Markdown has

    @property
    def keeps_little(self) -> bool:
        """Whether the Markdown has under half of the page's running text."""
        return self.text_kept is not None and self.text_kept < 0.5


@dataclass(frozen=True)
class Entry:
    """One line of a listing."""

    url: str
    lastmod: float | None = None  # seconds since the epoch
    translations: tuple[tuple[str, str], ...] = ()  # (language, URL)
    label: str = ""  # the text of its link in an llms.txt


class Labels(NamedTuple):
    """Which edition of a manual a page is of."""

    version: str | None = None
    language: str | None = None


class Release(NamedTuple):
    """One version in a site's list of its versions."""

    label: str
    roots: tuple[str, ...]  # its folder, and then those of its aliases, such as /latest/
    title: str = ""  # as the site's switcher shows it

    @property
    def names(self) -> tuple[str, ...]:
        """All that a user may call it."""
        return self.label, self.title, *(root.split("/")[-2] for root in self.roots if root.count("/") > 3)


@dataclass(frozen=True)
class Listing:
    """A sitemap, feed, llms.txt or list of versions: what it names, and the listings that it points to."""

    format: Literal["sitemap", "llms", "versions"]
    pages: tuple[Entry, ...] = ()
    listings: tuple[Entry, ...] = ()
    problem: str = ""  # why the rest was not read, when the file is damaged or passes a limit
    releases: tuple[Release, ...] = ()


@dataclass(frozen=True)
class Chunking:
    """How Markdown is cut. One database has one."""

    max_tokens: int = 512
    overlap: int = 0
    tokenizer: str = "o200k_base"
    links: Literal["outside", "all", "none"] = "outside"

    def __post_init__(self) -> None:
        if self.max_tokens < SMALLEST_CHUNK:
            raise UsageError(f"chunk_tokens must be at least {SMALLEST_CHUNK}, not {self.max_tokens}")
        if not 0 <= self.overlap <= self.max_tokens // 2:
            raise UsageError(
                f"overlap ({self.overlap}) must be from 0 to half of chunk_tokens ({self.max_tokens})"
            )


@dataclass(frozen=True)
class Chunk:
    """A piece of a page. `section` is its path of headings, and `anchor` the fragment that lands on it."""

    text: str
    section: str  # as "A > B"
    tokens: int
    anchor: str | None = None  # without its "#"
    definitions: tuple[tuple[str, str], ...] = ()  # (name, anchor) of each member, option or setting in it

    @cached_property  # a worker computes it, and it travels to the store with the chunk
    def digest(self) -> bytes:
        return hashlib.sha256(self.text.encode()).digest()


@dataclass(frozen=True)
class Body:
    """A page as it was served, with all that is needed to extract it again."""

    url: str
    headers: Mapping[str, str]  # only those that a parser reads, and the validators
    rendered: bool  # it is the DOM that a browser made
    data: bytes = field(repr=False)  # gzip as the site sent it, or else zstd
    twin: "Body | None" = None  # the page's published Markdown, where that was compared with it and kept


@dataclass(frozen=True)
class EmptyPage(Page):
    """A page in which no content was found. Its body is kept, since a selector may find some."""

    body: Body | None = None

    def without_body(self) -> Page:
        return Page(**{name: value for name, value in vars(self).items() if name != "body"})


@dataclass(frozen=True)
class Document:
    """A page made ready for the store."""

    page: Page
    chunks: tuple[Chunk, ...]
    content_hash: str  # SHA-256 of the Markdown
    fingerprint: bytes  # equal for the same content at different addresses
    sketch: bytes  # similar for similar content
    body_tokens: int  # an estimate of what the page would cost as it was served
    body: Body | None = None  # unless its source keeps none

    @property
    def chunk_tokens(self) -> int:
        return sum(chunk.tokens for chunk in self.chunks)
