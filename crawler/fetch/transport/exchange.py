"""One GET on one open connection, by httpcore, the HTTP engine of httpx."""

import time
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from contextlib import aclosing
from typing import cast

import httpcore

from crawler.fetch.proxies.rotation import ExitSilent
from crawler.fetch.transport import tunnels
from crawler.fetch.transport.body import BodyReader
from crawler.fetch.transport.deadline import Deadline
from crawler.fetch.transport.dialer import ORIGIN, describe
from crawler.fetch.transport.pool import Connection, Link
from crawler.models import Refusal, Request, Response
from crawler.reasons import Reason

_OURS = frozenset({"accept-encoding", "content-length", "transfer-encoding", "upgrade"})


class Stale(Exception):
    """The server had given up on the connection before our request reached it."""


def compose(request: Request, link: Link) -> httpcore.Request:
    url = request.url.partition("#")[0]
    _, _, site, path = url.split("/", 3)
    fields = {"host": (b"Host", site.encode()), "accept-encoding": (b"Accept-Encoding", b"gzip")}
    for name, value in request.headers.items():
        if (key := name.lower()) not in _OURS:
            fields[key] = name.encode(), value.encode("latin-1", "replace").strip()
    headers = list(fields.values())
    if link.proxy and link.is_forwarded:
        headers += link.proxy.login_headers
    target = (url if link.is_forwarded else "/" + path).encode()
    address = httpcore.URL(scheme=ORIGIN.scheme, host=ORIGIN.host, port=ORIGIN.port, target=target)
    message = httpcore.Request(b"GET", address)
    message.headers = headers
    return message


async def exchange(
    connection: Connection,
    request: Request,
    departed: Callable[[], None],
    deadline: Deadline,
    bodies: BodyReader,
) -> Response:
    """The request is written before this first waits, and `departed` is then called whatever happens."""
    answer = None
    connection.socket.after_write = departed
    try:
        async with deadline:
            start = time.monotonic()
            answer = await connection.http.handle_async_request(compose(request, connection.link))
            latency = time.monotonic() - start
            headers = _checked_headers(connection, answer)
            body = await _read(answer, headers, request, deadline, bodies)
    except httpcore.LocalProtocolError:
        # Its message would quote the header, which may be a secret.
        raise Refusal(Reason.HTTP_ERROR, "a request header holds characters that HTTP forbids") from None
    except (OSError, httpcore.RemoteProtocolError) as error:
        if answer is None and connection.idle_since is not None and not isinstance(error, TimeoutError):
            raise Stale from error
        kind = ExitSilent if answer is None and connection.link.is_forwarded else Refusal
        raise kind(*_fault(error, request, has_headers=answer is not None)) from error
    finally:
        if connection.socket.after_write is not None:
            connection.socket.after_write = None
            departed()
    return Response(request.url, answer.status, headers, body, latency)


def _checked_headers(connection: Connection, answer: httpcore.Response) -> dict[str, str]:
    if answer.status == 408 and connection.idle_since is not None:
        raise Stale
    headers: dict[str, str] = {}
    for raw_name, raw_value in answer.headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    if connection.link.is_forwarded:
        tunnels.check_forwarded(answer.status, headers)
    return headers


async def _read(
    answer: httpcore.Response,
    headers: dict[str, str],
    request: Request,
    deadline: Deadline,
    bodies: BodyReader,
) -> bytes:
    pieces = cast(AsyncGenerator[bytes, None], aiter(cast(AsyncIterable[bytes], answer.stream)))
    try:
        async with aclosing(pieces):
            body = await bodies.read(request, answer.status, headers, pieces, deadline)
    except (ConnectionError, httpcore.RemoteProtocolError):
        if 200 <= answer.status < 300:
            raise
        body = b""  # a 429 must be heard even when its body breaks off
    await answer.aclose()
    return body


def _fault(error: Exception, request: Request, *, has_headers: bool) -> tuple[Reason, str]:
    if isinstance(error, TimeoutError):
        return Reason.TIMEOUT, f"{'only part of an' if has_headers else 'no'} answer in {request.timeout:g} s"
    if isinstance(error, OSError):
        return Reason.CUT_OFF, describe(error)
    return Reason.CUT_OFF, "the body broke off" if has_headers else "no valid HTTP answer"
