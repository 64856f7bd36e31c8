"""Which translations and versions a source keeps: those that its seed lands on, or that its user names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crawler import urls
from crawler.models import Page
from crawler.reasons import Reason
from crawler.scope.editions import Editions, edition_root, label_fits, same_edition, version_folder
from crawler.settings.fields import Settings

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
    versions: Editions
    language: str | None = None  # of the page that the seed landed on
    version: str | None = None
    offered: str = ""  # the versions that it declared
    keeps_all: bool = False  # a listing seed lands on no edition

    @classmethod
    def restored(cls, settings: Settings, at_home: Callable[[str], str], state: dict[str, Any]) -> "Choice":
        languages = Editions(**state.get("languages", {"are_versions": False}))
        versions = Editions(**state.get("versions", {"are_versions": True}))
        return cls(settings, at_home, **{**state, "languages": languages, "versions": versions})

    def state(self) -> dict[str, Any]:
        learnt = {name: getattr(self, name) for name in ("language", "version", "offered", "keeps_all")}
        return {**learnt, "languages": self.languages.state(), "versions": self.versions.state()}

    def land(self, page: Page) -> None:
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
        if page.version or page.versions:
            own = page.version or _alias(page)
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

    def skip_reason(self, url: str) -> Reason | None:
        if (language := self.languages.label_of(url)) and not self.wants_language(language):
            return Reason.OTHER_LANGUAGE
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

    def refused_roots(self) -> list[str]:
        return [root for root in (*self.languages.roots, *self.versions.roots) if self.skip_reason(root)]

    def left_out(self) -> tuple[list[str], list[str]]:
        """The declared languages and versions that are not crawled."""
        languages = {label for label in self.languages.roots.values() if not self.wants_language(label)}
        versions = {label for root, label in self.versions.roots.items() if not self._wants_version_at(root)}
        return sorted(languages), sorted(versions)
