"""Where a site keeps its translations or its versions, learnt only from what its pages declare."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from crawler import urls
from crawler.versions import is_released, version_key

_RELEASED = ("current", "latest", "stable")  # the surest last
_MOVING_VERSIONS = frozenset({*_RELEASED, "next", "dev", "devel", "main", "master", "nightly"})
_VERSION_FOLDER = re.compile(r"/(v\d+(?:\.[\dx]+)*|\d+(?:\.[\dx]+)+|\d\d?|latest|stable|next|dev)/")
_MOST_ROOTS = 2_000


def _plain(label: str) -> str:
    return re.sub(r"^(?:v|version-?)(?=\d)|\.x$", "", label.lower().replace("_", "-"))


def same_edition(one: str, other: str) -> bool:
    """Whether two labels mean one edition: `en` is `en-US`, and `3.11` is `v3.11.2`."""
    shorter, longer = sorted((_plain(one), _plain(other)), key=len)
    return longer == shorter or longer.startswith((f"{shorter}-", f"{shorter}."))


def label_fits(name: str, label: str) -> bool:
    """Whether a name is one of the words of a label such as "3.12 (stable)"."""
    return any(same_edition(name, word) for word in re.findall(r"[\w.-]+", label))


def version_folder(url: str) -> re.Match[str] | None:
    """The first folder that looks like a version. That counts only where a user has asked for versions."""
    return _VERSION_FOLDER.search(url.partition("?")[0], len(urls.origin(url)))


def is_version_name(name: str) -> bool:
    """Whether a folder's name looks like a version."""
    return bool(_VERSION_FOLDER.fullmatch(f"/{name}/"))


def edition_root(url: str, label: str, is_version: bool) -> str | None:
    """The URL up to the folder, or the host, that is named for the edition."""
    scheme, _, authority, *folders, _ = url.partition("?")[0].split("/")
    named = [count for count, folder in enumerate(folders, start=1) if label_fits(folder, label)]
    moving = [count for count, folder in enumerate(folders, start=1) if folder in _MOVING_VERSIONS]
    if counts := named or (moving if is_version else []):
        return "/".join((scheme, "", authority, *folders[: counts[0]], ""))
    subdomain = authority.partition(".")[0]
    return f"{scheme}//{authority}/" if subdomain.isalpha() and label_fits(subdomain, label) else None


def longest_root(url: str, roots: Container[str]) -> str | None:
    """The innermost of some folders that holds a URL."""
    end = len(url) if roots else 0
    while (end := url.rfind("/", 0, end)) > len("https:/"):
        if url[: end + 1] in roots:
            return url[: end + 1]
    return None


def _by_their_tails(placed: list[tuple[str, str, str | None]]) -> dict[str, str]:
    """Beside /de/a, the roots of /a and /jp/a show, though neither is named for its language."""
    tail = next((url[len(root) - 1 :] for _, url, root in reversed(placed) if root), None)
    loose = [(label, url) for label, url, root in reversed(placed) if not root]
    return {url.removesuffix(tail) + "/": label for label, url in loose if tail and url.endswith(tail)}


@dataclass
class Editions:
    """URL prefixes with the label of the edition below each. The longest prefix wins.

    Roots that are declared together, or lie side by side, are one family: the editions of one product.
    """

    are_versions: bool
    roots: dict[str, str] = field(default_factory=dict)
    families: dict[str, str] = field(default_factory=dict)  # of each root
    unplaced: dict[str, str] = field(default_factory=dict)  # a page of each edition that has no folder

    def __post_init__(self) -> None:
        self._mains: dict[tuple[str, str | None], str] = {}

    def state(self) -> dict[str, object]:
        """All that was learnt, as keywords for the constructor."""
        return {name: getattr(self, name) for name in ("are_versions", "roots", "families", "unplaced")}

    def learn(self, declared: Iterable[tuple[str, str]]) -> bool:
        """Take in one page's (label, URL) pairs, its own first. True if any was news."""
        known = len(self.roots) + len(self.unplaced)
        if known > _MOST_ROOTS:
            return False
        placed = [(label, url, edition_root(url, label, self.are_versions)) for label, url in declared]
        named = {root: label for label, _, root in reversed(placed) if root}
        loose = {label: url for label, url, root in reversed(placed) if not root}
        if len(loose) > 1 and not self.are_versions:
            named |= _by_their_tails(placed)
            loose = {label: url for label, url in loose.items() if label not in named.values()}
        if named.keys() <= self.roots.keys() and loose.keys() <= self.unplaced.keys():
            return False
        self.unplaced = loose | self.unplaced
        parents = {urls.parent(root) for root in named}
        kin = (family for root, family in self.families.items() if {root, urls.parent(root)} & parents)
        family = next(kin, min(parents, default=""))
        for root, label in named.items():
            self._add(root, label, family)
        self._place_defaults()
        for label, url in loose.items() if named and self.are_versions else ():
            if label not in self._labels(family):
                self._add(url[: url.partition("?")[0].rindex("/") + 1], label, family)
        self._mains.clear()
        return len(self.roots) + len(self.unplaced) > known

    def _add(self, root: str, label: str, family: str) -> None:
        self.roots.setdefault(root, label)
        self.families.setdefault(root, family)

    def _place_defaults(self) -> None:
        """The default edition has no folder of its own: it lies around the folders of the others."""
        for root in [root for root in self.roots if self.is_named(root)]:
            around = [label for label, url in self.unplaced.items() if url.startswith(urls.parent(root))]
            if len(around) == 1:
                self._add(urls.parent(root), around[0], self.families[root])

    def _labels(self, family: str) -> set[str]:
        return {label for root, label in self.roots.items() if self.families[root] == family}

    def is_named(self, root: str) -> bool:
        return edition_root(root, self.roots[root], self.are_versions) == root

    def root_of(self, url: str) -> str | None:
        return longest_root(url, self.roots)

    def label_of(self, url: str) -> str | None:
        root = self.root_of(url)
        return root and self.roots[root]

    def main_label(self, root: str, landed_on: str | None) -> str:
        """Of a root's family: the seed's version, or else the default one, or else the newest release."""
        key = self.families[root], landed_on
        if key not in self._mains:
            members = [member for member, family in self.families.items() if family == key[0]]
            self._mains[key] = self.roots[max(members, key=lambda member: self._merit(member, landed_on))]
        return self._mains[key]

    def _merit(self, root: str, landed_on: str | None) -> tuple[object, ...]:
        label = self.roots[root]
        words = set(re.findall(r"[a-z]+", f"{label} {root.split('/')[-2]}".lower()))
        is_default, is_out = not self.is_named(root), is_released(label) and is_released(root.split("/")[-2])
        called = [name in words for name in reversed(_RELEASED)]
        return label == landed_on, is_default, is_out, called, version_key(label)
