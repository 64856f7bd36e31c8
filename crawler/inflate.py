"""Undo gzip under a cap. httpx inflates without a bound and accepts half a stream, so it is not used."""

import zlib

from crawler.models import Refusal, Response
from crawler.reasons import Reason

GZIP_MAGIC = b"\x1f\x8b"
_ANY_HEADER = 32 + zlib.MAX_WBITS
_MOST_MEMBERS = 1_000


def inflate(data: bytes, limit: int, *, truncate: bool = False) -> bytes:
    """Every member of a gzip stream. Past `limit` it is refused, or cut there if `truncate` is set."""
    parts: list[bytes] = []
    room = limit
    for _ in range(_MOST_MEMBERS):
        stream = zlib.decompressobj(_ANY_HEADER)
        try:
            parts.append(stream.decompress(data, room + 1))
        except zlib.error as error:
            raise Refusal(Reason.CUT_OFF, "damaged gzip") from error
        room -= len(parts[-1])
        if room < 0 and truncate:
            return b"".join(parts)[:limit]
        if room < 0:
            raise Refusal(Reason.TOO_LARGE, f"over {limit:,} bytes after inflating")
        if not stream.eof:
            raise Refusal(Reason.CUT_OFF, "half a gzip stream")
        data = stream.unused_data
        if not data.startswith(GZIP_MAGIC):
            return b"".join(parts)
    raise Refusal(Reason.TOO_COMPLEX, "too many gzip members")


def decoded_body(response: Response, limit: int, *, truncate: bool = False) -> bytes:
    """The body without its Content-Encoding."""
    body = response.body
    for coding in response.headers.get("content-encoding", "").lower().replace(",", " ").split():
        if coding in ("gzip", "x-gzip", "deflate"):
            body = inflate(body, limit, truncate=truncate) if body else body
        elif coding in ("br", "zstd", "compress"):
            raise Refusal(Reason.UNREADABLE, f"sent as {coding}, which was not asked for")
    return body
