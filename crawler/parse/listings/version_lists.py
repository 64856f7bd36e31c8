"""The files from which a site's scripts build its version switcher: mike's, Documenter's and PyData's."""

import json
import re
from typing import Any

from crawler import urls
from crawler.models import Listing, Release
from crawler.versions import is_version_label

_LARGEST = 1024 * 1024
_DOCUMENTER_FOLDERS = re.compile(r"\bDOC_VERSIONS\s*=\s*\[([^\]]*)")
_DOCUMENTER_NEWEST = re.compile(r"""\bDOCUMENTER_NEWEST\s*=\s*["']([^"']+)""")
_QUOTED = re.compile(r"""["']([^"']+)["']""")
_SPHINX_RELEASE = re.compile(r"""DOCUMENTATION_OPTIONS\s*=\s*\{[^{}]{0,300}?\bVERSION:\s*'([^']+)'""")
_LONGEST_LABEL = 60


def read_version_list(body: bytes, url: str) -> Listing | None:
    """Read the versions that a file names. None if it is no such file, or names none."""
    text = body[:_LARGEST].decode("utf-8-sig", errors="replace")
    releases = _from_json(text, url) or _from_documenter(text, url) or _from_sphinx_options(text, url)
    releases = [each for each in releases if each.roots and len(each.label) <= _LONGEST_LABEL]
    # Some sites fill their version switcher with languages or products.
    has_versions = releases and 2 * sum(is_version_label(each.label) for each in releases) >= len(releases)
    return Listing("versions", releases=tuple(releases)) if has_versions else None


def _from_json(text: str, url: str) -> list[Release]:
    try:
        entries = json.loads(text)
    except ValueError:
        return []
    if not isinstance(entries, list):
        return []
    return [_release(entry, url) for entry in entries if isinstance(entry, dict) and entry.get("version")]


def _release(entry: dict[str, Any], url: str) -> Release:
    """PyData's entries have an address. Those of mike are folders beside the file, with their aliases."""
    version, aliases = str(entry["version"]), entry.get("aliases")
    places = [entry["url"]] if "url" in entry else [version, *(aliases if isinstance(aliases, list) else ())]
    title = str(entry.get("name") or entry.get("title") or "")[:_LONGEST_LABEL]
    # A folder named "stable" may have the title "2.1 (stable)", and the number says more.
    number = re.match(r"v?\d[\w.-]*", title)
    label = number[0] if number and not re.search(r"\d", version) else version
    return Release(label, _folders(places, url), title)


def _from_documenter(text: str, url: str) -> list[Release]:
    listed, newest = _DOCUMENTER_FOLDERS.search(text), _DOCUMENTER_NEWEST.search(text)
    places = {name: [name] for name in _QUOTED.findall(listed[1])} if listed else {}
    if newest and "stable" in places:  # it is a link to the newest release, as is that release's series
        series = next((name for name in places if f"{newest[1]}.".startswith(f"{name}.")), newest[1])
        places.setdefault(series, []).extend(places.pop("stable"))
    return [Release(label, _folders(names, url)) for label, names in places.items()]


def _from_sphinx_options(text: str, url: str) -> list[Release]:
    """Sphinx's _static/documentation_options.js names only its own release."""
    release = _SPHINX_RELEASE.search(text)
    return [Release(release[1], _folders([".."], url))] if release else []


def _folders(places: list[Any], base: str) -> tuple[str, ...]:
    addresses = (urls.resolve(place, base) for place in places if isinstance(place, str))
    return tuple(_folder(address) for address in addresses if address)


def _folder(address: str) -> str:
    return re.sub(r"[^/]+\.html?$", "", address.partition("?")[0]).rstrip("/") + "/"
