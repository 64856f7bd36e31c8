"""Where a site keeps its translations or its versions, learnt only from what its pages declare."""

import re
from collections.abc import Iterable

_MOVING_VERSIONS = frozenset(
    {"latest", "stable", "current", "next", "dev", "devel", "main", "master", "nightly"}
)
_MOST_ROOTS = 2_000


def _plain(label: str) -> str:
    return re.sub(r"^(?:v|version-?)(?=\d)|\.x$", "", label.lower().replace("_", "-"))


def same_edition(one: str, other: str) -> bool:
    """`en` is `en-US`, and `3.11` is `v3.11.2`."""
    shorter, longer = sorted((_plain(one), _plain(other)), key=len)
    return longer == shorter or longer.startswith((f"{shorter}-", f"{shorter}."))


def label_fits(name: str, label: str) -> bool:
    """Whether a name is one of the words of a label such as "3.12 (stable)"."""
    return any(same_edition(name, word) for word in re.findall(r"[\w.-]+", label))


def edition_root(url: str, label: str, is_version: bool) -> str | None:
    """The URL up to the folder, or the host, that is named for the edition."""
    scheme, _, authority, *folders, _ = url.partition("?")[0].split("/")
    named = [count for count, folder in enumerate(folders, start=1) if label_fits(folder, label)]
    moving = [count for count, folder in enumerate(folders, start=1) if folder in _MOVING_VERSIONS]
    if counts := named or (moving if is_version else []):
        return "/".join((scheme, "", authority, *folders[: counts[0]], ""))
    subdomain = authority.partition(".")[0]
    return f"{scheme}//{authority}/" if subdomain.isalpha() and label_fits(subdomain, label) else None


class Editions:
    """URL prefixes with the label of the edition below each. The longest prefix wins."""

    def __init__(self, roots: dict[str, str], are_versions: bool) -> None:
        self.roots, self._are_versions = roots, are_versions

    def learn(self, declared: Iterable[tuple[str, str]]) -> bool:
        """Take in one page's (label, URL) pairs, its own among them. True if any was news."""
        known = len(self.roots)
        if known > _MOST_ROOTS:
            return False
        placed = [(label, url, edition_root(url, label, self._are_versions)) for label, url in declared]
        named = {root: label for label, _, root in reversed(placed) if root}
        parents = {root[: root.rindex("/", 0, -1) + 1] for root in named if root.count("/") > 3}
        for root, label in named.items():
            self.roots.setdefault(root, label)
        # The default edition has no folder of its own: it lies around the folders of the others.
        for label, url in ((label, url) for label, url, root in placed if root is None):
            for parent in filter(url.startswith, parents):
                self.roots.setdefault(parent, label)
        return len(self.roots) > known

    def label_of(self, url: str) -> str | None:
        end = len(url) if self.roots else 0
        while (end := url.rfind("/", 0, end)) > 7:
            if label := self.roots.get(url[: end + 1]):
                return label
        return None
