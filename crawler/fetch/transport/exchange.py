"""One GET through an httpx transport, followed step by step with its `trace` extension."""

import time
from collections.abc import Iterable
from typing import Any, Protocol

import httpcore
import httpx
from socksio import SOCKSError

from crawler import urls
from crawler.fetch.proxies.rotation import ExitSilent
from crawler.fetch.transport import faults
from crawler.fetch.transport.body import BodyReader
from crawler.fetch.transport.deadline import Deadline
from crawler.fetch.transport.faults import Stage
from crawler.fetch.transport.transports import Transport
from crawler.models import Refusal, Request, Response
from crawler.reasons import Reason

_RESERVED_HEADERS = frozenset({"accept-encoding", "content-length", "transfer-encoding", "upgrade"})
_NO_BODY = httpx.ByteStream(b"")
_NETWORK_ERRORS = (OSError, httpcore.RemoteProtocolError, httpcore.ProxyError, SOCKSError)


class Turn(Protocol):
    """A request's place in its host's pace."""

    async def depart(self) -> None:
        """Wait until the request may leave. Its connection is ready."""

    def departed(self) -> None:
        """Note that its bytes have just been written."""


class Stale(Exception):
    """The server had given up on a kept connection before our request reached it."""


class Exchange:
    """One request and its answer, on one connection. How far it came says whose fault a failure is."""

    def __init__(self, request: Request, transport: Transport, turn: Turn, bodies: BodyReader) -> None:
        self._request, self._transport, self._turn, self._bodies = request, transport, turn, bodies
        self._link = transport.link
        self._deadline = Deadline(request.timeout)
        self._stage = Stage.REACHING_PROXY if self._link.proxy else Stage.REACHING_SITE
        self._was_kept = True  # until it turns out that a connection has to be made
        self._sent_at = 0.0

    async def response(self) -> Response:
        """Raises Refusal for the site's failures, ExitDown or ExitSilent for the proxy's, and Stale."""
        try:
            async with self._deadline:
                return await self._get()
        except httpcore.LocalProtocolError:
            # Its message would quote the header, which may be a secret.
            raise Refusal(Reason.HTTP_ERROR, "a request header holds characters that HTTP forbids") from None
        except _NETWORK_ERRORS as error:
            raise self._fault(error) from error

    async def _get(self) -> Response:
        answer = await self._transport.handle_async_request(self._message())
        latency = time.monotonic() - self._sent_at
        self._stage = Stage.READING_BODY
        try:
            status, headers = answer.status_code, _joined(answer.headers.raw)
            if status == 408 and self._was_kept:
                raise Stale
            if self._link.proxy and self._link.is_forwarded:
                faults.check_forwarded(self._link.proxy, status, headers)
            return Response(self._request.url, status, headers, await self._body(answer, headers), latency)
        finally:
            await answer.aclose()

    def _message(self) -> httpx.Request:
        url = self._request.url.partition("#")[0]
        authority = urls.origin(url).partition("://")[2]
        fields = {"host": (b"Host", authority.encode()), "accept-encoding": (b"Accept-Encoding", b"gzip")}
        for name, value in self._request.headers.items():
            if name.lower() not in _RESERVED_HEADERS:
                fields[name.lower()] = name.encode(), value.encode("latin-1", "replace").strip()
        # The URL is resolved already, so httpx is spared parsing it again.
        extensions = {"target": urls.target(url).encode(), "trace": self._trace}
        return httpx.Request(
            "GET",
            self._transport.origin,
            headers=list(fields.values()),
            stream=_NO_BODY,
            extensions=extensions,
        )

    async def _body(self, answer: httpx.Response, headers: dict[str, str]) -> bytes:
        try:
            return await self._bodies.read(
                self._request, answer.status_code, headers, answer.aiter_raw(), self._deadline
            )
        except (ConnectionError, httpcore.RemoteProtocolError):
            if answer.is_success:
                raise
            return b""  # a 429 must be heard even when its body breaks off

    async def _trace(self, event: str, info: dict[str, Any]) -> None:
        """httpcore calls this around each step, and waits for it."""
        match event:
            case "connection.connect_tcp.complete" | "socks.connect_tcp.complete":
                self._was_kept = False
            case "socks.setup_socks5_connection.started":
                self._stage = Stage.TUNNELLING
            case "socks.start_tls.started" | "proxy.start_tls.started":
                self._stage = Stage.REACHING_SITE
            case "http11.send_request_headers.started" if info["request"].method == b"CONNECT":
                self._stage = Stage.TUNNELLING
            case "http11.send_request_headers.started":
                with self._deadline.paused():
                    await self._turn.depart()
                self._stage = Stage.AWAITING_ANSWER
            case "http11.send_request_headers.complete" if self._stage is Stage.AWAITING_ANSWER:
                self._sent_at = time.monotonic()
                self._turn.departed()
            case "http11.receive_response_headers.complete" if self._stage is Stage.TUNNELLING:
                assert self._link.proxy is not None
                _, status, _, headers = info["return_value"]
                faults.check_tunnel(self._link.proxy, status, _joined(headers))

    def _fault(self, error: Exception) -> Exception:
        if self._stage not in (Stage.AWAITING_ANSWER, Stage.READING_BODY):
            return faults.connection_fault(error, self._stage)
        is_unanswered = self._stage is Stage.AWAITING_ANSWER
        if is_unanswered and self._was_kept and not isinstance(error, TimeoutError):
            return Stale()
        reason, detail = faults.answer_fault(error, self._stage, self._request.timeout)
        if is_unanswered and self._link.is_forwarded:
            return ExitSilent(reason, detail)
        return Refusal(reason, detail)


def _joined(raw_headers: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    """Headers by their names in lower case, with repeats joined by a line feed."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in raw_headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    return headers
