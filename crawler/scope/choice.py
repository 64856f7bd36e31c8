"""Which translations and versions a source keeps: those that its seed lands on, or that its user names."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from crawler import urls
from crawler.models import Page, Release
from crawler.reasons import Reason
from crawler.scope.editions import Editions, edition_root, label_fits, same_edition, version_folder
from crawler.scope.releases import Place, Releases
from crawler.settings.fields import Settings
from crawler.versions import newest_first

Declared = tuple[tuple[str, str], ...]
"""(label, URL) pairs."""


def _alias(page: Page) -> str | None:
    """A folder such as /stable/ that holds the page, and lies beside the versions that its switcher names."""
    alias = edition_root(page.url, "", is_version=True)
    roots = {root for label, url in page.versions if (root := edition_root(url, label, is_version=True))}
    is_beside = alias and alias not in roots and urls.parent(alias) in map(urls.parent, roots)
    return alias.split("/")[-2] if alias and is_beside else None


@dataclass
class Choice:
    """The editions that a site has declared, and which of them a source keeps."""

    settings: Settings
    at_home: Callable[[str], str]
    languages: Editions
    versions: Editions  # as its pages declare them
    releases: Releases  # as its lists of versions do, which count for more
    landing: str | None = None
    seeds_folder: str | None = None  # "latest", for a seed at /latest/ that may redirect to /2.0/
    language: str | None = None  # of the page that the seed landed on
    version: str | None = None
    offered: str = ""  # the versions that it declared
    keeps_all: bool = False  # a listing seed lands on no edition

    @classmethod
    def restored(cls, settings: Settings, at_home: Callable[[str], str], state: dict[str, Any]) -> "Choice":
        languages = Editions(**state.get("languages", {"are_versions": False}))
        versions = Editions(**state.get("versions", {"are_versions": True}))
        releases = Releases(state.get("releases", {}), state.get("landing"))
        editions: dict[str, Any] = {"languages": languages, "versions": versions, "releases": releases}
        return cls(settings, at_home, **(state | editions))

    def state(self) -> dict[str, Any]:
        """All that was learnt, as `restored` takes it."""
        names = ("landing", "seeds_folder", "language", "version", "offered", "keeps_all")
        editions = {"languages": self.languages.state(), "versions": self.versions.state()}
        return {name: getattr(self, name) for name in names} | editions | {"releases": self.releases.lists}

    def land(self, page: Page, seed: str) -> None:
        """Take the page that the seed led to for the source's own edition."""
        folder = version_folder(f"{seed}/")
        self.landing, self.seeds_folder = page.url, folder[1] if folder else None
        self.releases.land(page.url)
        offered = repr([page.version, *(label for label, _ in page.versions)])
        if offered != self.offered:  # a release gives the same folders other labels
            self.versions, self.offered = Editions(are_versions=True), offered
        self.learn(page)
        self.language = self._language_of(page)
        self.version = self.versions.label_of(page.url) or page.version

    def learn(self, page: Page) -> bool:
        """Note the editions that a page declares. True if any was news."""
        news = False
        if page.translations:
            own = self._language_of(page)
            news = self.learn_translations((*([(own, page.url)] if own else ()), *page.translations))
        declared = None if page.version_is_a_caption else page.version
        if declared or page.versions:
            own = declared or _alias(page)
            news |= self.versions.learn((*([(own, page.url)] if own else ()), *page.versions))
        return news

    def learn_translations(self, translations: Declared) -> bool:
        return self.languages.learn((language, self.at_home(url)) for language, url in translations)

    def _language_of(self, page: Page) -> str | None:
        """A theme often gives every translation one `lang`, so that counts last."""
        own = [label for label, url in page.translations if url == page.url]
        if len(own) == 1:
            return own[0]
        roots = ((label, edition_root(url, label, is_version=False)) for label, url in page.translations)
        return next((label for label, root in roots if root and page.url.startswith(root)), page.language)

    def wants_language(self, language: str) -> bool:
        chosen = self.settings.lang or ((self.language,) if self.language else ("all",))
        return "all" in chosen or any(self._is_language(language, wanted) for wanted in chosen)

    def _is_language(self, language: str, wanted: str) -> bool:
        """`zh` covers `zh-Hant`, unless the site has an edition of each name."""
        pair = {language.lower(), wanted.lower()}
        if len(pair) == 1 or not same_edition(language, wanted):
            return len(pair) == 1
        return not pair <= {label.lower() for label in self.languages.roots.values()}

    def _names_version(self, label: str) -> bool:
        return any(wanted == "all" or label_fits(wanted, label) for wanted in self.settings.versions)

    def _wants_version_at(self, root: str) -> bool:
        label = self.versions.roots[root]
        if self.settings.versions:
            return self._names_version(label) or self._names_version(root.split("/")[-2])
        return self.keeps_all or label == self.versions.main_label(root, self.version)

    def _is_asked_for_as_the_seed(self, url: str) -> bool:
        """Whether --versions names the seed's folder, and a URL lies in the one that this redirects to."""
        if not (self.landing and self.seeds_folder and self._names_version(self.seeds_folder)):
            return False
        folder = version_folder(self.landing)
        return folder is not None and url.startswith(folder.string[: folder.end()])

    def _names_release(self, release: Release) -> bool:
        return any(map(self._names_version, release.names))

    def _wants_release(self, place: Place) -> bool:
        if self.settings.versions:
            return self._names_release(place.release)
        # Where the seed is in none of a list's releases, links may lead to any one of them alone.
        return place.home is None or place.home.release == place.release

    def skip_reason(self, url: str) -> Reason | None:
        """Why an address is of an edition that the source does not keep."""
        if (language := self.languages.label_of(url)) and not self.wants_language(language):
            return Reason.OTHER_LANGUAGE
        if (place := self.releases.place_of(url)) and place.has_siblings:
            return None if self._wants_release(place) else Reason.OTHER_VERSION
        if self._is_asked_for_as_the_seed(url):
            return None
        if root := self.versions.root_of(url):
            return None if self._wants_version_at(root) else Reason.OTHER_VERSION
        folder = version_folder(url) if self.settings.versions else None
        return Reason.OTHER_VERSION if folder and not self._names_version(folder[1]) else None

    def page_skip_reason(self, page: Page) -> Reason | None:
        """Adds what only the page itself could tell."""
        language = self._language_of(page)
        others = [url for label, url in page.translations if url != page.url and label != language]
        if language and others and not self.wants_language(language):
            return Reason.OTHER_LANGUAGE
        return self.skip_reason(page.url)

    def unwanted(self, translations: Declared) -> set[str]:
        """The addresses among one page's translations that are only of other languages."""
        wanted = {url for language, url in translations if self.wants_language(language)}
        return {url for _, url in translations} - wanted

    def asked_for(self, page: Page) -> list[tuple[str, str]]:
        """The editions of a page that --lang or --versions names."""
        languages = [
            pair for pair in page.translations if self.settings.lang and self.wants_language(pair[0])
        ]
        return languages + [pair for pair in page.versions if self._names_version(pair[0])]

    def _other_releases(self) -> list[Place]:
        """The main folder of each listed release that --versions names, but for the seed's own."""
        places = self.releases.places.values() if self.settings.versions else ()
        mains = [place for place in places if place.has_siblings and place.root == place.release.roots[0]]
        others = [place for place in mains if place.home is None or place.home.release != place.release]
        return [place for place in others if self._names_release(place.release)]

    def ways_into_releases(self, section: str) -> list[str]:
        """Where to begin in each other release that was asked for: at the seed's page and at its section."""
        ways = []
        for place in self._other_releases():
            home = place.home.root if place.home else None
            ours = [url for url in (self.landing or "", section) if home and url.startswith(home)]
            ways += [place.root + url.removeprefix(home or "") for url in ours] or [place.root]
        return ways

    def gives_way(self, seeds_page: Page | None = None) -> bool:
        """Whether other editions were asked for and found, so that the seed's own may be left out."""
        return bool(self._other_releases() or (seeds_page and self.asked_for(seeds_page)))

    def missing_versions(self, asked: list[str], pages: Iterable[tuple[str, str | None]]) -> list[str]:
        """Those of some versions' names that fit none of these pages, given as (URL, version)."""
        names = {self.seeds_folder}
        for url, version in pages:
            place, folder = self.releases.place_of(url), version_folder(url)
            names.update(place.release.names if place else ())
            names.update((version, self.versions.label_of(url), folder[1] if folder else None))
        return [name for name in asked if not any(label and label_fits(name, label) for label in names)]

    def refused_roots(self) -> list[str]:
        """The folders of the editions that the source does not keep."""
        roots = (*self.languages.roots, *self.versions.roots, *self.releases.places)
        return [root for root in roots if self.skip_reason(root)]

    def left_out(self) -> tuple[list[str], list[str]]:
        """The declared languages and versions that are not crawled."""
        languages = {label for label in self.languages.roots.values() if not self.wants_language(label)}
        versions = {label for root, label in self.versions.roots.items() if not self._wants_version_at(root)}
        listed = [place for place in self.releases.places.values() if place.has_siblings]
        versions |= {place.release.label for place in listed if not self._wants_release(place)}
        return sorted(languages), sorted(sorted(versions), key=newest_first)
