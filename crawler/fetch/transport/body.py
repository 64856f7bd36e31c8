"""Read as much of a body as will be used, within its limit and within the memory that all bodies share."""

import asyncio
import io
import re
from collections.abc import AsyncIterable, Mapping

from crawler import limits, urls
from crawler.fetch.transport.deadline import Deadline
from crawler.inflate import GZIP_MAGIC
from crawler.models import Refusal, Request
from crawler.reasons import Reason

_ERROR_BYTES = 64 * 1024
_FREE_BYTES = 64 * 1024  # what any body may hold without asking the budget
_ORDINARY_BYTES = limits.MIB
_ORDINARY_BUDGET = 16 * limits.MIB
_HUGE_BUDGET = 48 * limits.MIB
_UNUSED_TYPE = re.compile(
    r"(?:image|audio|video|font)/|application/(?:x-)?"
    r"(?:zip|tar|gtar|7z|rar|vnd\.rar|bzip|xz|zstd|java-archive|font|vnd\.ms-fontobject|vnd\.debian|rpm|iso9660)"
)
_LISTING_TYPE = re.compile(r"(?:text|application)/(?:(?:rss\+|atom\+)?xml|(?:x-)?gzip)")
_LISTING_PATH = re.compile(r"(?:/llms[\w-]*\.txt|/sitemap[^/]*\.txt|\.xml|\.xml\.gz)$", re.IGNORECASE)


class Budget:
    """Bytes shared by the bodies being read. The earliest reader never waits, so none waits for ever."""

    def __init__(self, size: int) -> None:
        self._left = size
        self._held: dict[object, int] = {}
        self._freed = asyncio.Event()

    async def grow(self, reader: object, size: int, deadline: Deadline) -> None:
        """Wait until a reader may hold `size` bytes."""
        more = size - self._held.setdefault(reader, 0)
        while more > self._left and next(iter(self._held)) is not reader:
            self._freed.clear()
            with deadline.paused():
                await self._freed.wait()
        self._left -= more
        self._held[reader] = size

    def release(self, reader: object) -> None:
        if reader in self._held:
            self._left += self._held.pop(reader)
            self._freed.set()


def _size_limit(request: Request, content_type: str, start: bytes) -> int:
    if content_type.startswith("application/pdf") or b"%PDF-" in start[:1024]:
        return max(request.max_bytes, limits.PDF_BYTES)
    is_listing = _LISTING_TYPE.match(content_type) or _LISTING_PATH.search(urls.path(request.url))
    if is_listing or ("html" not in content_type and start.startswith((b"<?xml", GZIP_MAGIC))):
        return max(request.max_bytes, limits.LISTING_BYTES)
    return request.max_bytes


class BodyReader:
    """Reads the bodies of all hosts, each within its size limit and all within a budget of memory."""

    def __init__(self) -> None:
        # Two budgets, so that a few hosts with huge files cannot hold up everybody's ordinary pages.
        self._ordinary = Budget(_ORDINARY_BUDGET)
        self._huge = Budget(_HUGE_BUDGET)

    async def read(
        self,
        request: Request,
        status: int,
        headers: Mapping[str, str],
        pieces: AsyncIterable[bytes],
        deadline: Deadline,
    ) -> bytes:
        """The body as it came. Raises Refusal for one that is too large."""
        content_type = headers.get("content-type", "").lower()
        is_success = 200 <= status < 300
        # A robots.txt counts whatever it is labelled as.
        if is_success and not request.truncate and _UNUSED_TYPE.match(content_type):
            return b""
        announced = 0 if "transfer-encoding" in headers else int(headers.get("content-length", 0))
        cut = _bytes_needed(request, is_success)
        if cut is None and announced > max(request.max_bytes, limits.PDF_BYTES, limits.LISTING_BYTES):
            raise Refusal(Reason.TOO_LARGE, f"{announced:,} bytes")
        is_known_small = cut is not None or 0 < announced <= _ORDINARY_BYTES
        budget = self._ordinary if is_known_small else self._huge
        body = io.BytesIO()
        start = b""
        try:
            async for piece in pieces:
                size = body.tell() + len(piece)
                if cut is not None and size > cut:
                    return body.getvalue() + piece[: cut - body.tell()]
                if len(start) < 1024:
                    start += piece[:1024]
                if cut is None and max(size, announced) > request.max_bytes:
                    _check_size(request, content_type, start, max(size, announced))
                if size > _FREE_BYTES:
                    await budget.grow(body, size, deadline)
                body.write(piece)
            return body.getvalue()
        finally:
            budget.release(body)


def _bytes_needed(request: Request, is_success: bool) -> int | None:
    """After how many bytes the rest is of no use, or None if the body is needed whole."""
    if not is_success:
        return _ERROR_BYTES
    return request.max_bytes if request.truncate else None


def _check_size(request: Request, content_type: str, start: bytes, size: int) -> None:
    limit = _size_limit(request, content_type, start)
    if size > limit:
        raise Refusal(Reason.TOO_LARGE, f"over {limit:,} bytes")
