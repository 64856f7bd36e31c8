"""Addresses as a caller sends them. No caller's text is ever taken for a path on this machine."""

import re

from crawler.errors import UsageError
from crawler.seeds import parse_seed
from crawler.seeds.address import INVISIBLE, WRAPPING

_WEB = ("http://", "https://")
_BARE_HOST = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+|\[[0-9a-f:]+]|[\w-]+(?=:))(?::\d+)?(?:[/?#]|$)")


def is_web(url: str) -> bool:
    return url.lower().startswith(_WEB)


def web_address(typed: str) -> str:
    """The address with its scheme, which is https if it has none. Anything else is refused.

    The command line also takes names of files, so the scheme is settled before its parser sees the text.
    """
    text = _bare(typed)
    if is_web(text):
        return text
    if _BARE_HOST.match(text):
        return f"https://{text}"
    raise UsageError("that is not a web address; write one such as https://docs.example.com/guide/")


def stored_address(typed: str) -> str:
    """An address to look up in the database, where a folder's pages have file addresses."""
    if (text := _bare(typed)).startswith("file:///"):
        return text.partition("#")[0]
    return parse_seed(web_address(text)).url


def fragment_of(typed: str) -> str:
    """The anchor that an address names. A hash route such as `#/install` is part of the page's address."""
    fragments = _bare(typed).partition(":~:")[0].split("#")[1:]
    return "#".join(fragments[1:] if fragments and fragments[0].startswith(("/", "!/")) else fragments)


def _bare(typed: str) -> str:
    return typed.translate(INVISIBLE).strip().strip(WRAPPING)
