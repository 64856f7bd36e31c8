"""Which URLs belong to a source. The seed decides, and where it lands refines that."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from crawler import limits, urls
from crawler.models import Page
from crawler.reasons import Reason
from crawler.scope.editions import Editions, edition_root, label_fits, same_edition
from crawler.scope.junk import junk
from crawler.scope.traps import repeats_itself
from crawler.settings import Settings

SCOPE_REASONS = frozenset(
    {
        *(Reason.OUT_OF_SCOPE, Reason.NOT_LISTED, Reason.EXCLUDED, Reason.ASSET, Reason.GENERATED),
        *(Reason.OTHER_LANGUAGE, Reason.OTHER_VERSION, Reason.TRAP),
    }
)
_FILE_NAME = re.compile(r"\.(?:x?html?|php|aspx?|jsp|mdx?|rst|txt|xml|gz|pdf)$", re.IGNORECASE)
_HOME_PATH = re.compile(r"/(?:[a-z]{2}(?:-[a-z]{2})?/?|home/?|index\.html?)?", re.IGNORECASE)


def section_of(url: str) -> str:
    """The folder that an address names, or that holds it if it is a file."""
    address = urls.origin(url) + urls.path(url)
    if _FILE_NAME.search(urls.path(url)):
        return address[: address.rindex("/") + 1]
    return address.rstrip("/") + "/"


def _parent(folder: str) -> str:
    return folder[: folder.rindex("/", 0, -1) + 1] if urls.path(folder) != "/" else folder


@dataclass
class Scope:
    settings: Settings
    seed: str
    roots: list[str] = field(default_factory=list)  # folders; the last is where the seed landed
    landing: str | None = None
    leaf_parent: str | None = None  # becomes a root if nothing turns out to lie under the seed
    listing_seed: bool = False
    language: str | None = None
    language_roots: dict[str, str] = field(default_factory=dict)
    version_roots: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.roots = self.roots or [section_of(self.seed)]
        self._languages = Editions(self.language_roots, are_versions=False)
        self._versions = Editions(self.version_roots, are_versions=True)

    def state(self) -> dict[str, Any]:
        """All that was learnt, as keywords for the constructor."""
        return {name: getattr(self, name) for name in list(self.__dataclass_fields__)[2:]}

    @property
    def follows_links(self) -> bool:
        return not self.listing_seed or self.settings.follow_links

    def at_home(self, url: str) -> str:
        """A link to the site's http or www form, rewritten to the form that the seed landed on."""
        home = urls.origin(self.roots[-1])
        if self.listing_seed or url.startswith(home):
            return url
        return home + urls.target(url) if urls.site(url) == urls.site(self.roots[-1]) else url

    def refusal(self, url: str, listed: bool) -> Reason | None:
        """Why a URL is not to be fetched, if there is a reason."""
        if len(url) > limits.URL_LENGTH:
            return Reason.URL_TOO_LONG
        if self.settings.exclude and any(urls.matches(url, glob) for glob in self.settings.exclude):
            return Reason.EXCLUDED
        below_root = self._below_root(url)
        if self.listing_seed:
            inside = listed or (self.settings.follow_links and below_root is not None)
        else:
            inside = below_root is not None
        including = self._including(url)
        if not inside and not including:
            return Reason.OUT_OF_SCOPE if self.follows_links else Reason.NOT_LISTED
        path = urls.path(url)
        reason = junk(path, urls.target(url), below_root or "", listed)
        if including:
            # A wide pattern such as /blog/* asks for pages, not for their images.
            return reason if reason is Reason.ASSET and all(g.endswith("*") for g in including) else None
        return (
            reason
            or self._edition_refusal(url)
            or (Reason.TRAP if not listed and repeats_itself(path) else None)
        )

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
        for root in map(urls.comparable, reversed(self.roots)):
            if url.startswith(root):
                return url[len(root) :]
            if url.partition("?")[0] == root[:-1]:
                return ""
        return None

    def land_on_listing(self, url: str) -> None:
        self.listing_seed, self.landing = True, url

    def cover(self, pages: list[str]) -> None:
        """Under a listing seed, links may lead anywhere in the common folder of its pages on each origin."""
        by_origin = defaultdict(list)
        for url in (*self.roots, *pages):
            by_origin[urls.origin(url)].append(url)
        self.roots = [urls.common_folder(addresses) for addresses in by_origin.values()]

    def land(self, url: str, page: Page | None) -> None:
        """The seed led to this address. The scope follows it there."""
        self.landing, self.leaf_parent, section = url, None, section_of(url)
        if urls.site(url) == urls.site(self.seed):
            ours = [root for root in self.roots if urls.site(root) == urls.site(url)]
            self.roots = [
                urls.origin(url) + urls.target(root) if root in ours else root for root in self.roots
            ]
        if self._below_root(url) is None:
            self.roots.append(section)
        if page is None:
            return
        is_folder = urls.path(url).endswith("/")
        names_leaf = not _FILE_NAME.search(urls.path(url)) and section == self.roots[-1]
        # A lone /docs/ never widens to the whole company site, but /docs/intro/ may mean its siblings.
        if names_leaf and not (is_folder and urls.path(_parent(section)) == "/"):
            self.leaf_parent = _parent(section)
        self.language = self._declared_language(page)
        self.learn(page)
        self._reach_chosen_editions(page)

    def widen(self) -> None:
        """Nothing lies under the seed, so it is a leaf and means its siblings."""
        if self.leaf_parent:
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

    def learn(self, page: Page) -> bool:
        """Note the editions that a page declares. True if that changes the scope."""
        news = False
        if page.translations:
            own = self._declared_language(page)
            news = self.learn_translations((*([(own, page.url)] if own else ()), *page.translations))
        if page.version or page.versions:
            own_version = [(page.version, page.url)] if page.version else []
            news |= self._versions.learn((*own_version, *page.versions))
        return news

    def learn_translations(self, translations: tuple[tuple[str, str], ...]) -> bool:
        return self._languages.learn((language, self.at_home(url)) for language, url in translations)

    def wants_language(self, language: str) -> bool:
        chosen = self.settings.lang or ((self.language,) if self.language else ("all",))
        return "all" in chosen or any(same_edition(language, wanted) for wanted in chosen)

    def page_refusal(self, page: Page) -> Reason | None:
        """What only the page itself could tell."""
        if self.includes(page.url):
            return None
        language = self._declared_language(page)
        others = [url for label, url in page.translations if url != page.url and label != language]
        if language and others and not self.wants_language(language):
            return Reason.OTHER_LANGUAGE
        return self._edition_refusal(page.url)

    def left_out(self) -> dict[str, list[str]]:
        """The declared editions that are not crawled."""
        return {
            "other_languages": sorted(
                {x for x in self.language_roots.values() if not self.wants_language(x)}
            ),
            "other_versions": sorted({x for x in self.version_roots.values() if not self._wants_version(x)}),
        }

    def edition_of(self, url: str) -> tuple[str | None, str | None]:
        """Language and version, where the site has declared them."""
        return self._languages.label_of(url), self._versions.label_of(url)

    def _declared_language(self, page: Page) -> str | None:
        own = [label for label, url in page.translations if url == page.url]
        return own[0] if len(own) == 1 else page.language

    def _wants_version(self, label: str) -> bool:
        if chosen := self.settings.versions:
            return "all" in chosen or any(label_fits(wanted, label) for wanted in chosen)
        own = self._versions.label_of(self.landing) if self.landing and not self.listing_seed else None
        return own is None or own == label

    def _edition_refusal(self, url: str) -> Reason | None:
        language, version = self.edition_of(url)
        if language and not self.wants_language(language):
            return Reason.OTHER_LANGUAGE
        return Reason.OTHER_VERSION if version and not self._wants_version(version) else None

    def chosen_editions(self, page: Page) -> list[tuple[str, str]]:
        """The other editions of a page that --lang or --versions asks for, as (label, URL)."""
        languages = [
            pair for pair in page.translations if self.settings.lang and self.wants_language(pair[0])
        ]
        return languages + [
            pair for pair in page.versions if self.settings.versions and self._wants_version(pair[0])
        ]

    def _reach_chosen_editions(self, page: Page) -> None:
        """Add the same section of each chosen edition."""
        leaf = self._below_root(page.url) or ""
        for label, url in self.chosen_editions(page):
            if self._below_root(url) is None:
                same_leaf = url.endswith(f"/{leaf}") and not self.leaf_parent
                root = (
                    url[: len(url) - len(leaf)]
                    if same_leaf
                    else edition_root(url, label, (label, url) in page.versions) or section_of(url)
                )
                self.roots.insert(0, root)
