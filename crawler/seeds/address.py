"""One seed, as a user types it."""

import os
import re
from urllib.parse import unquote

from crawler import urls
from crawler.errors import UsageError
from crawler.settings.fields import Seed
from crawler.settings.layers import check_options

INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad"))
WRAPPING = "\"'`<>“”‘’„«» "
COMMENT = re.compile(r"""(?:^["']?|\s)#.*""")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*|[0-9a-f:]+")
_PATH = re.compile(r"(?:\.\.?|~)(?:[/\\]|$)|/(?!/)|[A-Za-z]:[/\\]")
_RELATIVE_FILE = re.compile(r"[\w -]+/[^:@\0]+\.\w+")
_FILE_NAME = re.compile(
    r"[^/]*\.(?:txt|toml|csv|tsv|xml|gz|json|ya?ml|html?|xlsx?|pdf|db|lst|list)", re.IGNORECASE
)


def parse_seed(text: str) -> Seed:
    """A source from its web address. A bare host name means https."""
    typed = bare(text)
    address = with_scheme(typed)
    url = urls.resolve(address, hash_routes=True) if address else None
    if url is None or not _HOST.fullmatch(urls.host(url)):
        raise UsageError(_not_an_address(typed))
    login = re.match(r"[^/]*//([^/?#]+)@", address)
    user, _, password = login[1].partition(":") if login else ("", "", "")
    own = check_options({"basic_auth": f"{unquote(user)}:{unquote(password)}"}) if login else {}
    return Seed(url, url.partition("://")[2].rstrip("/"), own)


def page_address(text: str) -> str:
    """A page to look up, from its web address, or from its file's address or path. The disk is not asked."""
    typed = bare(text)
    is_relative = _RELATIVE_FILE.fullmatch(typed) and not with_scheme(typed)
    if path := typed if is_relative else written_path(typed):
        return urls.file_address(path)
    return parse_seed(text).url


def bare(text: str) -> str:
    """A text without the quotes and invisible characters that come along when it is pasted."""
    return text.translate(INVISIBLE).strip().strip(WRAPPING)


def written_path(typed: str) -> str:
    """The path that a text can only mean, such as ./docs or file:///srv/docs. Nothing for any other."""
    if address := re.match(r"(?i)file://(?:localhost)?(/[^#]*)", typed):
        path = urls.local_path(address[1])
    else:
        path = os.path.expanduser(typed) if _PATH.match(typed) else ""
    return "" if "\0" in path else path


def with_scheme(typed: str) -> str:
    """The address with its scheme, or nothing for what only a lenient parser would take for one."""
    if not typed.isprintable() or re.search(r"(?:[\s,;]|^https?://)https?://", typed):
        return ""
    if typed.lower().startswith(("http://", "https://")):
        return typed
    authority = re.split("[/?#]", typed.removeprefix("//"))[0]
    login, _, host = authority.rpartition("@")
    named = re.fullmatch(r"(?i)localhost|.+:\d+|\[.+]|(?:\d+\.){3}\d+|[^.].*\.[^\W\d][\w-]+\.?", host)
    mistaken = _SCHEME.match(host) or _FILE_NAME.fullmatch(typed) or " " in typed or "\\" in typed
    is_mail = login.lower().startswith("mailto:") or (login and ":" not in login)
    if not named or mistaken or is_mail:
        return ""
    return "https://" + typed.removeprefix("//")


def _not_an_address(typed: str) -> str:
    shown = repr(re.sub(r"^(\w+:/+)?.*@", r"\1***@", typed, flags=re.DOTALL)[:100])
    return f"{shown} is not a web address; write one such as https://docs.example.com/guide/"
