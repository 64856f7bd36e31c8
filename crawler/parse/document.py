"""Makes a page ready for the store: redacted, chunked, and known by its hashes."""

import hashlib
import re
from collections.abc import Sequence

from crawler.models import Chunk, Chunking, Document, Page
from crawler.parse.chunking.chunks import chunk, within_site
from crawler.parse.redact import redacted
from crawler.parse.similar import sketch

_TARGET = re.compile(r"\]\(<?([^\s)>#]*)")
_INDEX = re.compile(r"index\.\w+")
# Counting a page's HTML would cost as much as extracting it, and counting samples is no closer than this.
_HTML_BYTES_A_TOKEN = 3.3


def prepare(page: Page, chunking: Chunking, *, redact: Sequence[str] = (), body: bytes = b"") -> Document:
    """`redact` holds regular expressions or the word "email". `body` is the page as it was served."""
    page = redacted(page, redact)
    chunks = tuple(chunk(page.markdown, chunking, page.anchors, page.url))
    html_tokens = round(len(body) / _HTML_BYTES_A_TOKEN) if page.format == "html" else 0
    return Document(
        page=page,
        chunks=chunks,
        content_hash=hashlib.sha256(page.markdown.encode()).hexdigest(),
        fingerprint=_fingerprint(page, chunks),
        sketch=sketch("\n".join([piece.text for piece in chunks])),
        body_tokens=html_tokens or sum(piece.tokens for piece in chunks),
    )


def _fingerprint(page: Page, chunks: Sequence[Chunk]) -> bytes:
    """Of the chunks, and of as much of each link as does not depend on the page's own address."""
    is_within = within_site(page.url)
    home, query = _address(page.url)
    own = {"", _name(home, ""), _name(home, query)}

    def essence(target: str) -> str:
        if not is_within(target):
            return target
        folder, query = _address(target)
        return "" if not query and home.startswith(folder) else _name(folder, query)  # "../" has no name

    links = dict.fromkeys(map(essence, dict.fromkeys(_TARGET.findall(page.markdown))))
    digest = hashlib.sha256(len(chunks).to_bytes(8) + b"".join(piece.digest for piece in chunks))
    digest.update("\n".join(link for link in links if link not in own).encode())
    return digest.digest()[:16]


def _address(url: str) -> tuple[str, str]:
    """/a, /a/ and /a/index.html alike as /a/, and the query."""
    address, _, query = url.partition("#")[0].partition("?")
    folder, _, name = address.rpartition("/")
    return (f"{folder}/" if not name or _INDEX.fullmatch(name) else f"{address}/"), query


def _name(folder: str, query: str) -> str:
    return f"{folder[:-1].rpartition('/')[2]}?{query}"
