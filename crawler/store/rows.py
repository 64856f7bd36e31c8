"""A row of the table of URLs, and the values that it is made of. `frontier.py` says how a row changes."""

from collections.abc import Mapping
from enum import IntEnum, StrEnum
from typing import NamedTuple

from crawler.reasons import Reason

FOLDERS = "(folders)"
"""Stands for the host of every local file, so that none waits in the queue of a host that it is cited at."""


class State(StrEnum):
    """What has become of a URL. It is independent of whether the URL is queued for another visit."""

    WAITING = "waiting"
    STORED = "stored"
    SKIPPED = "skipped"
    FAILED = "failed"


class Kind(StrEnum):
    """What a URL is read for."""

    PAGE = "page"
    LISTING = "listing"  # a sitemap, a feed or an llms.txt


class Via(StrEnum):
    """How a URL was found."""

    SEED = "seed"
    PROBE = "probe"  # a guess at where a listing is
    ROBOTS = "robots"
    SITEMAP = "sitemap"
    LLMS = "llms"
    LINK = "link"
    REDIRECT = "redirect"
    FOLDER = "folder"


class Form(StrEnum):
    """Which form of a page its copy was made of. A twin is the Markdown that a site publishes for a page."""

    OWN = "own"  # what the page's own address answered
    TRUSTED = "trusted"  # its twin, read alone
    COMPARED = "compared"  # its twin, which held all that the HTML held
    FALLBACK = "fallback"  # its HTML, for as long as the twin that it had fails or lacks something


class Priority(IntEnum):
    """The order of a host's queue, lowest first. A new page adds its depth."""

    SEED = 0
    LISTING = 1
    MODIFIED = 2
    REVISIT = 3
    DEMOTED_REVISIT = 99
    LISTED = 100  # --max-pages holds back all from here on
    LATE_LISTING = 200
    LINKED = 300
    UNLIKELY_LISTING = 9_999
    LAST = 10_000

    @classmethod
    def of_page(cls, listed: bool, depth: int) -> int:
        """The priority of a page that has no copy yet."""
        return cls.LISTED + min(depth, 99) if listed else cls.LINKED + min(depth, 999)


class Sighting(NamedTuple):
    """A URL that was just seen. With a reason, it is recorded and not queued."""

    url: str
    kind: Kind
    via: Via
    found_on: int | None
    depth: int
    priority: int
    listed: bool = False
    lastmod: float | None = None
    label: str = ""
    hops: int = 0
    file: str = ""
    reason: Reason | None = None


class Validators(NamedTuple):
    """What an answer gave for asking later whether it has changed."""

    etag: str | None = None
    last_modified: str | None = None

    @classmethod
    def of(cls, headers: Mapping[str, str]) -> "Validators":
        """Of a header that is repeated, the first is taken."""
        return cls(*(headers.get(name, "").partition("\n")[0] or None for name in ("etag", "last-modified")))


class Provenance(NamedTuple):
    """What a stored copy was made of."""

    form: Form = Form.OWN
    validators: Validators = Validators()  # of the form that was kept
    twin: str | None = None
    other_validators: Validators = Validators()  # of the form that was compared and not kept


class UrlRow(NamedTuple):
    """One URL of one lane, as the table holds it."""

    state: State
    kind: Kind
    via: Via
    form: Form
    reason: Reason | None  # on a stored row: why its copy is stale
    id: int
    lane_id: int
    url: str
    host: str  # whose queue it is in
    file: str  # for a page of a local folder: its path below that, percent-encoded
    found_on: int | None
    depth: int
    priority: int
    listed: bool
    detail: str  # of the reason; for a redirect, its target
    queued: bool
    lastmod: float | None
    label: str  # the text of its link in an llms.txt
    twin: str | None
    hops: int
    is_temporary: bool  # of its redirect
    attempts: int
    visited_at: float | None
    due_at: float | None
    failing_since: float | None
    ttl_share: float  # the share of its TTL that it waits: less for pages seen to change
    etag: str | None
    last_modified: str | None
    other_etag: str | None
    other_last_modified: str | None
    extraction: str | None  # the tag of the extractor and settings that its validators vouch for

    @property
    def is_seed(self) -> bool:
        """True for the seed and for where it redirects."""
        return self.priority == Priority.SEED or self.via is Via.SEED

    @property
    def has_copy(self) -> bool:
        return self.state is State.STORED and self.kind is Kind.PAGE

    @property
    def revisit_priority(self) -> int:
        """The priority with which it is asked for again."""
        if self.via is Via.SEED:
            return Priority.SEED
        if self.kind is Kind.LISTING:
            return Priority.LISTING
        return Priority.REVISIT if self.has_copy else Priority.of_page(self.listed, self.depth)

    @property
    def provenance(self) -> Provenance:
        validators = Validators(self.etag, self.last_modified)
        other_validators = Validators(self.other_etag, self.other_last_modified)
        return Provenance(self.form, validators, self.twin, other_validators)
