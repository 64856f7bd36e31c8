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
_FILE_NAME = re.compile(
    r"[^/]*\.(?:txt|toml|csv|tsv|xml|gz|json|ya?ml|html?|xlsx?|pdf|db|lst|list)", re.IGNORECASE
)


def parse_seed(text: str) -> Seed:
    """A source from its address. A bare host name means https."""
    typed = text.translate(INVISIBLE).strip().strip(WRAPPING)
    address = with_scheme(typed)
    url = urls.resolve(address, hash_routes=True) if address else None
    if url is None or not _HOST.fullmatch(urls.host(url)):
        raise UsageError(_not_an_address(typed))
    login = re.match(r"[^/]*//([^/?#]+)@", address)
    user, _, password = login[1].partition(":") if login else ("", "", "")
    own = check_options({"basic_auth": f"{unquote(user)}:{unquote(password)}"}) if login else {}
    return Seed(url, url.partition("://")[2].rstrip("/"), own)


def seed_at(where: str, text: str) -> Seed:
    try:
        return parse_seed(text)
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None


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
    if not named or mistaken or is_mail or os.path.isfile(typed):
        return ""
    return "https://" + typed.removeprefix("//")


def _not_an_address(typed: str) -> str:
    shown = repr(re.sub(r"^(\w+:/+)?.*@", r"\1***@", typed, flags=re.DOTALL)[:100])
    if os.path.isfile(typed):
        return f"{shown} is a file, not a web address; give a list of seeds with --seeds FILE"
    return f"{shown} is not a web address; write one such as https://docs.example.com/guide/"
