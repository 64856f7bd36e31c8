"""URL identity. The address that is fetched keeps its slash, case and query order; its key does not care."""

import ipaddress
import os
import re
from functools import cache, lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote_to_bytes

import ada_url

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_NOISE_PARAMETER = re.compile(
    r"(?:utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|fbclid|msclkid|yclid|twclid|igshid|mc_[ce]id|_ga|_gl|_hsenc"
    r"|_hsmi|__hs\w+|hsctatracking|mkt_tok|ref_src|pk_(?:campaign|kwd|source|medium)|wt\.mc_id"
    r"|(?:php|j|asp)?sess(?:ion)?_?id|aspsessionid\w+|cfid|cftoken)(?:=|$)"
    # These names also have honest uses, so only a value that looks like a token marks a session.
    r"|(?:sid|session)=(?=[a-z-]*\d)[\w-]{16,}$",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid|sid)=[^/?;]*", re.IGNORECASE)
_USERINFO = re.compile(r"^(https?://)[^/]*@")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_HARMLESS = re.compile(r"[\w.~!*'()@:,-]", re.ASCII)
_HASH_ROUTE = re.compile(r"!?/")


def resolve(
    href: str, base: str | None = None, *, hash_routes: bool = False, keep_noise: bool = False
) -> str | None:
    """The http(s) address to fetch for a link, or None. Credentials, tracking and the fragment go.

    With `hash_routes`, a fragment such as `#/page` stays, because there it names a page. With `keep_noise`,
    tracking and session parameters do.
    """
    try:
        url = ada_url.join_url(base, href) if base else ada_url.normalize_url(href)
    except ValueError:
        return None
    if not url.startswith(("https://", "http://")):
        return None
    url, _, fragment = url.partition("#")
    if "@" in url:
        url = _USERINFO.sub(r"\1", url)
    if keep_noise:
        return url
    if ";" in url:
        url = _PATH_SESSION.sub("", url)
    if "?" in url:
        url, _, query = url.partition("?")
        if kept := [pair for pair in query.split("&") if pair and not _NOISE_PARAMETER.match(pair)]:
            url += "?" + "&".join(kept)
    if hash_routes and _HASH_ROUTE.match(fragment):
        route = fragment.partition("?")[0].partition("#")[0]
        return url if route in ("/", "!/") else f"{url}#{route}"
    return url


def key(url: str) -> str:
    """Equal for resolved URLs that differ only in the spelling of escapes or the order of parameters."""
    if "%" in url:
        url = _ESCAPE.sub(_plain_escape, url)
    if "&" in url and "?" in url:
        address, _, query = url.partition("?")
        return address + "?" + "&".join(sorted(query.split("&"), key=lambda pair: pair.partition("=")[0]))
    return url


def _plain_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if _HARMLESS.match(character) else match[0].upper()


def origin(url: str) -> str:
    """Scheme, host and port of a resolved URL."""
    return url[: url.index("/", url.index(":") + 3)]


def target(url: str) -> str:
    """Path, query and hash route of a resolved URL."""
    return url[url.index("/", url.index(":") + 3) :]


def path(url: str) -> str:
    return target(url).partition("?")[0].partition("#")[0]


def parent(folder: str) -> str:
    """The folder above a folder. A host's root is its own parent."""
    return folder[: folder.rindex("/", 0, -1) + 1] if path(folder) != "/" else folder


def host(url: str) -> str:
    """The name or address of a resolved URL, without port or brackets."""
    authority = url.split("/", 3)[2]
    if authority.startswith("["):
        return authority[1 : authority.index("]")]
    return authority.partition(":")[0].rstrip(".")


def site(url: str) -> str:
    """Equal for the http, https and www forms of one site."""
    return url.split("/", 3)[2].removeprefix("www.")


def comparable(url: str) -> str:
    """The key of a URL, with those forms made equal too."""
    return key(url).partition("://")[2].removeprefix("www.")


def common_folder(addresses: list[str]) -> str:
    """The deepest folder that holds all of these URLs of one origin."""
    folders = [url.partition("?")[0].split("/")[:-1] for url in addresses]
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    return "".join(f"{names[0]}/" for names in shared)


def is_file(url: str) -> bool:
    """Whether an address is on this machine. Only a user names such a one: `resolve` gives none."""
    return url.startswith("file:///")


def file_address(path: str) -> str:
    """The `file://` address of a path. The disk is not asked."""
    return "file:///" + quoted(os.path.abspath(path).replace(os.sep, "/").lstrip("/"))


def local_path(url: str) -> str:
    """The path that a `file://` address names."""
    path = unquoted(url.removeprefix("file://")).rstrip("/") or "/"
    return path.removeprefix("/") if os.name == "nt" else path


def quoted(path: str) -> str:
    """A path as a part of an address, whatever bytes its names are made of."""
    return quote(os.fsencode(path))


def unquoted(path: str) -> str:
    return os.fsdecode(unquote_to_bytes(path))


def is_ip(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    # The private section would make each *.github.io a domain of its own, though one operator serves them.
    return PublicSuffixList(only_icann=True)


@lru_cache(maxsize=4096)
def registered_domain(name: str) -> str:
    """`readthedocs.io` for `a.readthedocs.io`. An IP address stands for itself."""
    return name if is_ip(name) else _suffixes().privatesuffix(name) or name


@lru_cache(maxsize=256)
def _glob_pattern(glob: str) -> re.Pattern[str]:
    # Only "*" is special, since "?" and brackets are ordinary in URLs. Atomic groups keep matching linear.
    if not glob.isascii() or " " in glob:
        glob = quote(glob, safe="!#$%&'()*+,/:;=?@[]~")
    first, *rest = map(re.escape, re.split(r"\*+", key(glob) if "%" in glob else glob))
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""))


def matches(url: str, glob: str) -> bool:
    """Whether a glob fits the whole URL, the URL without its scheme, or its path."""
    pattern = _glob_pattern(glob)
    url = _ESCAPE.sub(_plain_escape, url)
    forms = (url, url.partition("://")[2], target(url), path(url), target(url)[1:])
    return any(pattern.fullmatch(form) for form in forms)


def address_rank(url: str) -> tuple[bool, bool, bool, int, str]:
    """Sorts the addresses of one content so that the best to cite comes first."""
    return "?" in url, url.endswith((".md", ".mdx")), url.startswith("http:"), len(url), url
