"""Which of a manual's versions answers: the one that the question names, or else the newest."""

import re
from collections import defaultdict
from urllib.parse import urlsplit

from crawler.search.candidate import Candidate
from crawler.store.index.words import words
from crawler.versions import version_key

_NUMBERS = re.compile(r"[\d.]+")
_ALIKE = 0.5  # the share of their words that two passages have in common
_STEP = 1e-3  # of a score: enough to put one passage before another


def covers(typed: str, label: str | None) -> bool:
    """Whether a version as typed takes in a label: 3.2 covers v3.2 and 3.2.4, and not 3.21."""
    return f"{(label or '').lower().lstrip('v')}.".startswith(f"{typed.lower().lstrip('v')}.")


def prefer(candidates: list[Candidate], asked: str) -> None:
    """Where one section was found in several versions, lift the wanted version just above the others.

    So a section that only an old version has keeps its place, and an old wording that happens to fit the
    question better still leads to today's.
    """

    def wantedness(candidate: Candidate) -> tuple[bool, tuple[int, ...]]:
        label = candidate.place.version
        return bool(asked) and covers(asked, label), version_key(label)

    by_section: defaultdict[str, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_section[_NUMBERS.sub("", candidate.place.section)].append(candidate)
    for group in by_section.values():
        if len({candidate.place.version for candidate in group}) == 1:
            continue
        for found in sorted(group, key=wantedness):
            rivals = [each for each in group if wantedness(each) > wantedness(found)]
            if (twin := _counterpart(found, rivals)) and twin.score <= found.score:
                twin.score = found.score + _STEP


def _counterpart(found: Candidate, rivals: list[Candidate]) -> Candidate | None:
    """The passage that stands in another version of the same manual where this one does."""
    own = set(words(found.text))

    def likeness(other: Candidate) -> float:
        theirs = set(words(other.text))
        return len(own & theirs) / max(1, len(own | theirs))

    # A fork words its manual alike, but it is not the product that the question names.
    in_product = [each for each in rivals if each.signals.named >= found.signals.named / 2]
    same_manual = [each for each in in_product if _page(each) == _page(found) or likeness(each) >= _ALIKE]
    if not same_manual:
        return None
    next_version = min(same_manual, key=lambda each: version_key(each.place.version)).place.version
    return max((each for each in same_manual if each.place.version == next_version), key=likeness)


def _page(candidate: Candidate) -> tuple[str, str]:
    """A page's host and name, which stay the same from version to version."""
    address = urlsplit(candidate.place.url)
    name = address.path.removesuffix("index.html").rstrip("/").rpartition("/")[2]
    return address.netloc, name
