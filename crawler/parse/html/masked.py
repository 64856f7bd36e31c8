"""Text that Cloudflare hides from scripts. It takes anything like `a@b` for an address, even `pump@2.4.1`."""

import re

from stringzilla import contains

from crawler.parse.html.tree import Node, remove

_PATH = "/cdn-cgi/l/email-protection#"
_KEY_AND_BYTES = re.compile(r"(?:[0-9a-fA-F]{2}){2,}")


def unmask(root: Node, html: bytes) -> None:
    """Put back what a visitor's browser would show."""
    for link in root.css(f"a[href*='{_PATH}']") if contains(html, _PATH.encode()) else ():
        if address := _decoded(link.attrs.sget("href").partition(_PATH)[2]):
            link.attrs["href"] = f"mailto:{address}"
    for mask in root.css("[data-cfemail]") if contains(html, b"data-cfemail=") else ():
        if text := _decoded(mask.attrs.sget("data-cfemail")):
            mask.insert_before(text)
            remove(mask)


def _decoded(digits: str) -> str:
    """The first byte is a key, by which each of the others was changed."""
    if not _KEY_AND_BYTES.fullmatch(digits):
        return ""
    key, *rest = bytes.fromhex(digits)
    text = bytes(byte ^ key for byte in rest).decode(errors="replace")
    return text if text.isprintable() else ""
