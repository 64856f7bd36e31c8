"""The version and language of the pages that declare none.

They follow from the other pages of the source and from its scope, never from the order in which pages came.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from crawler.models import Labels
from crawler.scope import Scope
from crawler.scope.editions import version_folder
from crawler.versions import version_key


class Edition(NamedTuple):
    """A folder that is known to hold one version or one language."""

    root: str
    label: str


def expected_labels(scope: Scope, url: str, format: str) -> Labels:
    """The labels that the scope alone gives a page, before the other pages are heard."""
    choice, version, language = scope.choice, _version_at(scope, url), _language_at(scope, url)
    seeds_version = choice.version if format != "html" and scope.covers(url) else None
    otherwise = seeds_version or scope.settings.version or _redirected_to(scope, url)
    own_language = language.label if language else choice.language
    return Labels(version.label if version else otherwise, own_language if format == "markdown" else None)


def settled_labels(scope: Scope, pages: Sequence[tuple[str, str, Labels]]) -> Iterator[Labels]:
    """The labels of each of a source's pages, given as (URL, format, what it declares)."""
    versions = _Neighbours((url, declared.version) for url, _, declared in pages)
    languages = _Neighbours((url, declared.language) for url, _, declared in pages)
    for url, format, (version, language) in pages:
        if not version:
            # HTML could have declared one, so a page beside a versioned manual is not taken for part of it.
            version = versions.nearest(url, _version_at(scope, url), hears_subfolders=format != "html")
            version = version or expected_labels(scope, url, format).version
        if not language and format == "markdown":
            language = languages.nearest(url, _language_at(scope, url), hears_subfolders=True)
            language = language or expected_labels(scope, url, format).language
        yield Labels(version, language)


def _version_at(scope: Scope, url: str) -> Edition | None:
    choice = scope.choice
    if place := choice.releases.place_of(url):
        return Edition(place.root, place.release.label)
    if root := choice.versions.root_of(url):
        return Edition(root, choice.versions.roots[root])
    folder = version_folder(url) if scope.settings.versions else None
    return Edition(url[: folder.end()], folder[1]) if folder else None


def _language_at(scope: Scope, url: str) -> Edition | None:
    root = scope.choice.languages.root_of(url)
    return Edition(root, scope.choice.languages.roots[root]) if root else None


def _redirected_to(scope: Scope, url: str) -> str | None:
    """The version that the seed's redirect chose, as from /docs/latest/ to /docs/2.0/, for a page in it."""
    folder = version_folder(scope.landing) if scope.landing not in (None, scope.seed) else None
    if folder is None or not url.startswith(root := folder.string[: folder.end()]):
        return None
    # A bare number may be a chapter's, unless it stands in the place of a name such as "latest".
    was_asked_for = version_folder(f"{scope.seed.rstrip('/')}/")
    if (was_asked_for and was_asked_for[1] == folder[1]) or (folder[1].isdecimal() and not was_asked_for):
        return None
    return root.split("/")[-2]


class _Neighbours:
    """The labels that pages declare, counted by folder."""

    def __init__(self, declared: Iterable[tuple[str, str | None]]) -> None:
        self._within: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._below: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for url, label in declared:
            if label:
                self._within[next(_folders_of(url))][label] += 1
        for folder, labels in self._within.items():
            for outer in _folders_of(folder):
                self._below[outer].update(labels)

    def nearest(self, url: str, edition: Edition | None, hears_subfolders: bool) -> str | None:
        """The most common label in the nearest folder that has any, without leaving the page's edition."""
        for folder in _folders_of(url) if self._within else ():
            if labels := self._within.get(folder) or (hears_subfolders and self._below.get(folder)):
                return max(labels, key=lambda label: (labels[label], version_key(label), label))
            if edition and folder == edition.root:
                break
        return None


def _folders_of(url: str) -> Iterator[str]:
    """The folders that hold an address, from the innermost to the top of its site."""
    parts = url.partition("#")[0].partition("?")[0].split("/")
    for count in range(len(parts) - 1, 2, -1):
        yield "/".join(parts[:count]) + "/"
