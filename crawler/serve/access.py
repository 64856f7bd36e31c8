"""Who may ask: Host is checked against DNS rebinding, Origin against other sites, and then the token."""

import base64
import hmac
import re
from collections.abc import Iterable
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crawler import urls
from crawler.serve.html import SERVICE_POLICY

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)]|([\w.-]+))(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": SERVICE_POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    return host == "localhost" or (urls.is_ip(host) and ip_address(host).is_loopback)


class Gate:
    """The check that every request passes, whichever route it is for."""

    def __init__(self, app: ASGIApp, names: Iterable[str], token: str | None) -> None:
        self._app, self._token = app, token
        self._names = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_policy)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(host):
            return JSONResponse({"error": "this Host is not served; --server-name NAME adds one"}, 403)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return JSONResponse({"error": "requests from other sites' pages are refused"}, 403)
        if self._token and not hmac.compare_digest(_offered(headers), self._token.encode()):
            error = "send the token as Authorization: Bearer TOKEN, or in a browser as the password"
            return JSONResponse({"error": error}, 401, {"WWW-Authenticate": 'Basic realm="crawler"'})
        return None

    def _is_ours(self, host: str) -> bool:
        if not (match := _HOST.fullmatch(host)):
            return False
        name = match[1] or match[2]
        # Behind a token any of the machine's addresses will do, as only a name can be rebound.
        return is_loopback(name) or name in self._names or bool(self._token and urls.is_ip(name))


def _offered(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
    try:
        return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""
