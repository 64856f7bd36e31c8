"""Which URLs belong to a source. The seed decides, and where it lands refines that."""

import re
from collections import defaultdict
from dataclasses import InitVar, dataclass, field
from functools import lru_cache
from typing import Any

from crawler import limits, urls
from crawler.models import Page
from crawler.reasons import Reason
from crawler.scope.choice import Choice
from crawler.scope.editions import edition_root, version_folder
from crawler.scope.junk import junk
from crawler.scope.traps import repeats_itself
from crawler.settings.fields import Settings

_FILE_NAME = re.compile(r"\.(?:x?html?|php|aspx?|jsp|mdx?|rst|txt|xml|gz|pdf)$", re.IGNORECASE)
_HOME_PATH = re.compile(r"/(?:[a-z]{2}(?:-[a-z]{2})?/?|home/?|index\.html?)?", re.IGNORECASE)
_comparable_root = lru_cache(maxsize=4096)(urls.comparable)


def section_of(url: str) -> str:
    """The folder that an address names, or that holds it if it is a file."""
    address = urls.origin(url) + urls.path(url)
    if _FILE_NAME.search(urls.path(url)):
        return address[: address.rindex("/") + 1]
    return address.rstrip("/") + "/"


@dataclass
class Scope:
    """The folders and editions that one source covers, and the reason for each URL that it does not."""

    settings: Settings
    seed: str
    roots: list[str] = field(default_factory=list)  # folders; the last is where the seed landed
    landing: str | None = None
    leaf_parent: str | None = None  # becomes a root if nothing turns out to lie under the seed
    listing_seed: bool = False
    edition_roots: list[str] = field(default_factory=list)  # the same section in other chosen editions
    former_releases: list[str] = field(default_factory=list)  # folders that the seed has moved on from
    editions: InitVar[dict[str, Any] | None] = None

    def __post_init__(self, editions: dict[str, Any] | None) -> None:
        self.roots = self.roots or [section_of(self.seed)]
        self.choice = Choice.restored(self.settings, self.at_home, editions or {})

    def state(self) -> dict[str, Any]:
        """All that was learnt, as keywords for the constructor."""
        learnt = ("roots", "landing", "leaf_parent", "listing_seed", "edition_roots", "former_releases")
        return {**{name: getattr(self, name) for name in learnt}, "editions": self.choice.state()}

    @property
    def follows_links(self) -> bool:
        return not self.listing_seed or self.settings.follow_links

    def at_home(self, url: str) -> str:
        """A link to the site's http or www form, rewritten to the form that the seed landed on."""
        home = urls.origin(self.roots[-1])
        if self.listing_seed or url.startswith(home):
            return url
        return home + urls.target(url) if urls.site(url) == urls.site(self.roots[-1]) else url

    def skip_reason(self, url: str, listed: bool, among_pages: bool = False) -> Reason | None:
        """Why a URL is not to be fetched. With `among_pages`, a name like a file's is no reason."""
        if len(url) > limits.URL_LENGTH:
            return Reason.URL_TOO_LONG
        if self.settings.exclude and self.excludes(url):
            return Reason.EXCLUDED
        below_root = self._below_root(url)
        if below_root is None and self.settings.versions:
            below_root = self._below_root(self._in_own_version(url))
        if self.listing_seed:
            inside = listed or (self.settings.follow_links and below_root is not None)
        else:
            inside = below_root is not None
        including = self._including(url)
        if not inside and not including:
            return Reason.OUT_OF_SCOPE if self.follows_links else Reason.NOT_LISTED
        path = urls.path(url)
        reason = junk(path, urls.target(url), below_root or "", listed, among_pages or url == self.landing)
        if including:
            # A wide pattern such as /blog/* asks for pages, not for their images.
            return reason if reason is Reason.ASSET and all(g.endswith("*") for g in including) else None
        if reason := reason or self.choice.skip_reason(url):
            return reason
        if (
            self.former_releases
            and not self.settings.versions
            and url.startswith(tuple(self.former_releases))
        ):
            return Reason.OTHER_VERSION
        return Reason.TRAP if not listed and repeats_itself(path) else None

    def covers(self, url: str) -> bool:
        """Whether a URL lies under one of the roots."""
        return self._below_root(url) is not None

    def excludes(self, url: str) -> bool:
        return any(urls.matches(url, glob) for glob in self.settings.exclude)

    def includes(self, url: str) -> bool:
        return bool(self._including(url))

    def _including(self, url: str) -> list[str]:
        """A pattern reaches another host only if it names one."""
        if not self.settings.include:
            return []
        ours = any(urls.site(url) == urls.site(root) for root in self.roots)
        globs = [g for g in self.settings.include if ours or re.match(r"\w+://|[\w*.-]*\w[.:][\w.:-]+/", g)]
        return [glob for glob in globs if urls.matches(url, glob)]

    def _below_root(self, url: str) -> str | None:
        url = urls.comparable(url)
        for root in map(_comparable_root, (*reversed(self.roots), *self.edition_roots)):
            if url.startswith(root):
                return url[len(root) :]
            if url.partition("?")[0] == root[:-1]:
                return ""
        return None

    def _in_own_version(self, url: str) -> str:
        """A URL moved to the seed's version, since a site may list versions that no switcher offers."""
        if (place := self.choice.releases.place_of(url)) and place.has_siblings:
            return (place.home.root if place.home else self.roots[-1]) + url.removeprefix(place.root)
        ours, theirs = version_folder(self.roots[-1]), version_folder(url)
        return url[: theirs.start()] + ours[0] + url[theirs.end() :] if ours and theirs else url

    def land_on_listing(self, url: str) -> None:
        self.listing_seed, self.landing, self.choice.keeps_all = True, url, True

    def cover(self, pages: list[str]) -> None:
        """Under a listing seed, links may lead anywhere in the common folder of its pages on each origin."""
        by_origin = defaultdict(list)
        for url in (*self.roots, *pages):
            by_origin[urls.origin(url)].append(url)
        self.roots = [urls.common_folder(addresses) for addresses in by_origin.values()]

    def land(self, url: str, page: Page | None, is_temporary: bool = False) -> None:
        """Follow the seed to the address that it led to, by a temporary redirect or otherwise."""
        # A notice at /maintenance looks just like a first page at /introduction.
        had_the_host = any(urls.path(root) == "/" for root in self.roots)
        is_doubtful = (is_temporary or self.landing not in (None, url)) and not had_the_host
        if url != self.landing:
            self.roots, self.edition_roots = [section_of(self.seed)], []
            self.former_releases = [folder for folder in self.former_releases if not url.startswith(folder)]
        self.landing, self.leaf_parent, section = url, None, section_of(url)
        if urls.site(url) == urls.site(self.seed):
            ours = [root for root in self.roots if urls.site(root) == urls.site(url)]
            self.roots = [
                urls.origin(url) + urls.target(root) if root in ours else root for root in self.roots
            ]
        if self._below_root(url) is None:
            self.roots.append(section)
        if page is None or page.format == "openapi":  # an API's reference is whole on its one page
            return
        names_leaf = not _FILE_NAME.search(urls.path(url)) and section == self.roots[-1]
        if names_leaf and (
            urls.path(urls.parent(section)) != "/" or self._may_mean_the_host(page, is_doubtful)
        ):
            self.leaf_parent = urls.parent(section)
        self.choice.land(page, self.seed)
        self._reach_chosen_editions(page)

    def _may_mean_the_host(self, page: Page, is_doubtful: bool) -> bool:
        """A lone /docs/ never widens to the whole company site, but /introduction may mean its siblings."""
        asked = urls.path(self.seed)
        if urls.path(page.url).endswith("/"):
            return False
        return asked == "/" or page.generator is not None or not (asked.endswith("/") or is_doubtful)

    def widen(self) -> None:
        """Nothing lies under the seed, so it is a leaf and means its siblings, in every chosen edition."""
        if self.leaf_parent:
            leaf = self.roots[-1][len(self.leaf_parent) - 1 :]
            self.edition_roots = [urls.parent(r) if r.endswith(leaf) else r for r in self.edition_roots]
            self.roots.append(self.leaf_parent)
        self.leaf_parent = None

    def is_retired(self, page: Page) -> bool:
        """Whether the seed's redirects ended on a company's home page."""
        host, seed_host = urls.host(page.url), urls.host(self.seed)
        domain = urls.registered_domain(host)
        if page.generator or self._below_root(page.url) is not None or host.removeprefix("www.") != domain:
            return False
        if not _HOME_PATH.fullmatch(urls.path(page.url)):
            return False
        if urls.site(page.url) == urls.site(self.seed):
            return urls.path(section_of(self.seed)) != "/"
        if urls.registered_domain(seed_host) == domain:
            return True
        # A project that gets a domain of its own keeps its name; one that is bought does not.
        was_part = urls.path(self.seed) != "/" or seed_host.startswith(
            ("docs.", "doc.", "help.", "developer")
        )
        return was_part and domain.partition(".")[0] not in re.findall(r"[\w-]+", self.seed)

    def page_skip_reason(self, page: Page) -> Reason | None:
        return None if self.includes(page.url) else self.choice.page_skip_reason(page)

    def _reach_chosen_editions(self, page: Page) -> None:
        """Add the same section of each edition that was asked for."""
        leaf, name = self._below_root(page.url) or "", page.url.rstrip("/").rpartition("/")[2]
        for label, url in self.choice.asked_for(page):
            if self._below_root(url) is not None:
                continue
            if self.leaf_parent and url.rstrip("/").endswith(f"/{name}"):
                root = section_of(url)
            elif not self.leaf_parent and url.endswith(f"/{leaf}"):
                root = url[: len(url) - len(leaf)]
            else:
                root = edition_root(url, label, (label, url) in page.versions) or section_of(url)
            self.edition_roots.append(root)
