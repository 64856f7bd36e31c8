"""Whose fault a failed exchange is, the site's or the proxy's, and how to say so."""

import os
import socket
import ssl
from collections.abc import Mapping
from enum import Enum, auto

import httpcore

from crawler.fetch.proxies.proxy import Proxy
from crawler.fetch.proxies.rotation import ExitDown, ExitSilent
from crawler.fetch.transport.tls import certificate_problem
from crawler.models import Refusal
from crawler.reasons import Reason

# Where vendors' gateways and Squid explain an error of their own.
_PROXY_ERROR_HEADERS = (
    "x-error-description",
    "x-brd-err-msg",
    "x-brd-error",
    "x-luminati-error",
    "x-squid-error",
)
_DECLINED = (402, 403, 451)  # the proxy will not serve this site, though it may serve others
_LONGEST_EXPLANATION = 200


class Stage(Enum):
    """How far an exchange has come."""

    REACHING_PROXY = auto()
    TUNNELLING = auto()
    REACHING_SITE = auto()
    AWAITING_ANSWER = auto()
    READING_BODY = auto()


def connection_fault(error: Exception, stage: Stage) -> Exception:
    """What to raise for an error that came before the request left."""
    if stage is Stage.REACHING_PROXY:
        return ExitDown(_describe(error))
    if stage is Stage.REACHING_SITE:
        return Refusal(
            Reason.TLS if isinstance(error, ssl.SSLError) else Reason.UNREACHABLE, _describe(error)
        )
    if isinstance(error, OSError):
        return ExitSilent(Reason.UNREACHABLE, _describe(error))
    if not isinstance(error, httpcore.ProxyError):
        return ExitSilent(Reason.UNREACHABLE, "it gave no valid answer; check the proxy's scheme")
    # Only its message tells a SOCKS5 proxy that cannot reach the site from one that turns us away.
    if cause := str(error).partition("could not connect: ")[2]:
        return ExitSilent(Reason.UNREACHABLE, f"it answered for this site: {cause.rstrip('.').lower()}")
    return ExitDown("it refused the login")


def answer_fault(error: Exception, stage: Stage, timeout: float) -> tuple[Reason, str]:
    """The reason and detail for an error that came after the request left."""
    has_headers = stage is Stage.READING_BODY
    if isinstance(error, TimeoutError):
        return Reason.TIMEOUT, f"{'only part of an' if has_headers else 'no'} answer in {timeout:g} s"
    if isinstance(error, OSError):
        return Reason.CUT_OFF, _describe(error)
    return Reason.CUT_OFF, "the body broke off" if has_headers else "no valid HTTP answer"


def check_tunnel(proxy: Proxy, status: int, headers: Mapping[str, str]) -> None:
    """Raise unless a proxy's answer to CONNECT opens the tunnel."""
    if status in (400, 405, 501) and not _explanation(proxy, headers):
        raise ExitDown(f"it does not open tunnels ({status})")
    if not 200 <= status < 300:
        raise _proxy_refusal(proxy, status, headers)


def check_forwarded(proxy: Proxy, status: int, headers: Mapping[str, str]) -> None:
    """Raise if the answer to a plain HTTP request is the proxy's own error, and not the site's."""
    is_signed = headers.get("server", "").startswith("tinyproxy") or _explanation(proxy, headers)
    # A throttle slows the host whoever sent it, and must never lead to another exit.
    if status == 407 or (status >= 400 and status != 429 and is_signed):
        raise _proxy_refusal(proxy, status, headers)


def _proxy_refusal(proxy: Proxy, status: int, headers: Mapping[str, str]) -> Exception:
    explanation = _explanation(proxy, headers)
    words = f": {explanation}" if explanation else ""
    if status in (401, 407):  # tinyproxy answers a wrong password with 401
        return ExitDown(f"it refused the login ({status}){words}")
    reason = Reason.NO_EXIT if status in _DECLINED else Reason.UNREACHABLE
    return ExitSilent(reason, f"it answered {status} for this site{words}")


def _explanation(proxy: Proxy, headers: Mapping[str, str]) -> str:
    """The proxy's own words on an error, on one line and without the login that they may quote."""
    words = next((headers[name] for name in _PROXY_ERROR_HEADERS if name in headers), "")
    if not words and "error=" in headers.get("proxy-status", ""):  # RFC 9209
        words = headers["proxy-status"]
    for secret in filter(None, (proxy.password, proxy.user)):
        words = words.replace(secret, "***")
    return "".join(filter(str.isprintable, " ".join(words.split())))[:_LONGEST_EXPLANATION]


def _describe(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return certificate_problem(error)
    if isinstance(error, ssl.SSLError):
        return f"TLS error: {(error.reason or 'unknown').replace('_', ' ').lower()}"
    if isinstance(error, socket.gaierror):
        return f"DNS: {error.strerror or error}"
    if isinstance(error, TimeoutError):
        return "no connection in time"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    return str(error)
