"""Tell a sitemap, a feed or an llms.txt from a page by its content, and read it as a stream."""

import io
from dataclasses import replace

from crawler import limits, urls
from crawler.decoding import to_text
from crawler.inflate import GZIP_MAGIC, inflate
from crawler.models import Listing, Refusal
from crawler.parse.listings import llms, sitemap
from crawler.reasons import Reason

_HEAD = 32 * 1024
_PARTS_OF_CHARACTERS = bytes(range(0x80, 0x100))


def read_listing(body: bytes, url: str, content_type: str = "") -> Listing | None:
    """The listing in a body, or None for anything else. Its opening alone turns most pages away."""
    body = _unpacked(body)
    # A character cut in half would make the opening look like another encoding.
    head = to_text(body[:_HEAD].rstrip(_PARTS_OF_CHARACTERS), content_type)
    if (root := sitemap.find_root(head)) is not None:
        return sitemap.read_xml(_stream(body, content_type), root, url)
    if llms.is_markup(head):
        return None
    text = _stream(body, content_type)
    named = urls.path(url).lower().endswith("llms.txt")
    if sitemap.is_text_list(head):
        return replace(sitemap.read_text(text, url), format="llms" if named else "sitemap")
    return llms.read(text, url, named=named) if named or llms.is_mostly_links(head.splitlines()) else None


def _unpacked(body: bytes) -> bytes:
    for _ in range(2):  # a server may compress a .gz file again and not say so
        if body.startswith(GZIP_MAGIC):
            body = inflate(body, limits.LISTING_BYTES)
    if len(body) > limits.LISTING_BYTES:
        raise Refusal(Reason.TOO_LARGE, f"over {limits.LISTING_BYTES:,} bytes")
    return body


def _stream(body: bytes, content_type: str) -> io.TextIOWrapper:
    """The text as a file. StringIO would take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(to_text(body, content_type).encode()), "utf-8", newline="")
