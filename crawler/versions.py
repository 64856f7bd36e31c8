"""The order of version labels, as sites write them."""

import re
from functools import lru_cache

_NUMBER = re.compile(r"\d{1,18}(?:[._-](?:\d{1,18}|x\b))*")
_PHASES = {
    **dict.fromkeys(("dev", "devel", "snapshot", "nightly", "canary", "next"), 0),
    "alpha": 1,
    "a": 1,
    "beta": 2,
    "b": 2,
    "preview": 3,
    "pre": 3,
    "rc": 4,
}
_PRE_RELEASE = re.compile(rf"(?<![a-z])({'|'.join(_PHASES)})(?![a-z])[ ._-]?(\d{{0,18}})")
_RELEASED = 5
_PARTS = 6
_ANY = 10**18  # the x of 3.x is the newest of its series

_OTHER, _UNRELEASED, _NUMBERED, _UNLABELLED, _LATEST, _STABLE = range(6)
# "current" is what Docusaurus calls the docs of its next release.
_UNRELEASED_NAMES = "dev devel development main master trunk next nightly canary edge unreleased current"
_NAMES = {"stable": _STABLE, "latest": _LATEST} | dict.fromkeys(_UNRELEASED_NAMES.split(), _UNRELEASED)


@lru_cache(maxsize=1024)
def version_key(label: str | None) -> tuple[int, ...]:
    """Sort labels from the oldest to the newest, so that `max` gives the one to prefer.

        other words < dev < 3.2.4 < 3.2.13 < 3.3rc1 < 3.3 < 3.x < no label < latest < stable

    A development branch comes before every release, because it describes what nobody can install yet.
    A page with no label comes after them, because sites label their archives and not their present docs.
    """
    if not label:
        return (_UNLABELLED,)
    label = label.lower()
    number = _NUMBER.search(label)
    if number is None:
        return (max((_NAMES.get(word, _OTHER) for word in re.findall("[a-z]+", label)), default=_OTHER),)
    parts = [_ANY if part == "x" else int(part) for part in re.split("[._-]", number[0])]
    return (_NUMBERED, *(parts + [0] * _PARTS)[:_PARTS], *_phase(label))


def is_version_label(label: str) -> bool:
    """Whether a label has a number, or is a name such as "stable" or "dev"."""
    return bool(label) and version_key(label)[0] != _OTHER


def is_released(label: str) -> bool:
    """False for a development branch, and for what is not out yet, such as 3.0rc1 or "3.1 (next)"."""
    key = version_key(label)
    words = set(re.findall("[a-z]+", label.lower()))
    is_branch = any(_NAMES.get(word) == _UNRELEASED for word in words - {"current"})
    return not is_branch and (key[0] != _NUMBERED or key[-2] == _RELEASED)


def newest_first(label: str | None) -> tuple[int, ...]:
    """The reverse of `version_key`, for a rank in which the least is the best."""
    return tuple(-part for part in version_key(label))


def _phase(label: str) -> tuple[int, int]:
    """How near a numbered version is to its release, such as (4, 2) for rc2."""
    match = _PRE_RELEASE.search(label)
    return (_PHASES[match[1]], int(match[2] or 0)) if match else (_RELEASED, 0)
