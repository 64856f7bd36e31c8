"""The versions that a site names in files of their own, such as mike's versions.json."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from crawler import urls
from crawler.models import Release
from crawler.scope.editions import is_version_name, longest_root

_MOST_RELEASES = 2_000


class Place(NamedTuple):
    """One folder of a release."""

    root: str
    release: Release
    has_siblings: bool  # its file names other releases too
    home: "Place | None" = None  # the folder of that file in which the seed landed


class Releases:
    """What each version list said when it was last read, seen from the page that the seed landed on."""

    def __init__(self, lists: Mapping[str, Iterable[Any]], landing: str | None) -> None:
        self.lists = {
            url: [Release(label, tuple(roots), title) for label, roots, title in releases]
            for url, releases in lists.items()
        }
        self._landing = landing
        self._index()

    def land(self, url: str) -> None:
        self._landing = url
        self._index()

    def learn(self, list_url: str, releases: Iterable[Release]) -> None:
        """Take a list's releases in place of what it said before. With none, forget the list."""
        self.lists.pop(list_url, None)
        room = _MOST_RELEASES - sum(map(len, self.lists.values()))
        if taken := list(releases)[:room]:
            self.lists[list_url] = taken
        self._index()

    def place_of(self, url: str) -> Place | None:
        root = longest_root(url, self.places)
        return self.places[root] if root else None

    def _index(self) -> None:
        """Where lists disagree about a folder, the longest counts: an old release may hold an old list."""
        self.places: dict[str, Place] = {}
        for url in sorted(self.lists, key=lambda url: (len(self.lists[url]), url)):
            releases = [*self.lists[url], *self._unlisted_home(self.lists[url])]
            places = {root: Place(root, each, len(releases) > 1) for each in releases for root in each.roots}
            home = places.get(longest_root(self._landing or "", places) or "")
            self.places |= {root: place._replace(home=home) for root, place in places.items()}

    def _unlisted_home(self, releases: list[Release]) -> list[Release]:
        """The seed's own release, if it lies beside those of a list: /v1.2.3/, where that has only /v1.2/."""
        landing, roots = self._landing or "", {root for release in releases for root in release.roots}
        parents = {urls.parent(root) for root in roots if is_version_name(root.split("/")[-2])}
        parent = longest_root(landing, parents)
        if parent is None or longest_root(landing, roots):
            return []
        name, slash, _ = landing.removeprefix(parent).partition("/")
        return [Release(name, (f"{parent}{name}/",))] if slash and is_version_name(name) else []
