"""Packing an answer so that it can be kept, and unpacking it to be read again."""

import zstandard

from crawler.inflate import GZIP_MAGIC
from crawler.models import Body, Response

# Nothing else is kept, so a cookie that a site sets never reaches the file.
_HEADERS = ("content-type", "content-language", "link", "x-robots-tag", "etag", "last-modified")
# On real manuals this level comes within a tenth of zlib's default, in a seventh of the time.
_LEVEL = 1


def packed(response: Response, content: bytes, rendered: bool) -> Body:
    """`content` is the response's body without its Content-Encoding."""
    headers = {name: response.headers[name] for name in _HEADERS if name in response.headers}
    # Most sites have packed it already, and packing it again would cost a fiftieth of the crawl.
    is_packed = response.headers.get("content-encoding") == "gzip" and response.body.startswith(GZIP_MAGIC)
    data = response.body if is_packed else zstandard.compress(content, _LEVEL)
    return Body(response.url, headers, rendered, data)


def unpacked(body: Body) -> Response:
    if body.data.startswith(GZIP_MAGIC):
        return Response(body.url, 200, {**body.headers, "content-encoding": "gzip"}, body.data)
    return Response(body.url, 200, body.headers, zstandard.decompress(body.data))
