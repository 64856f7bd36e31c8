"""Ask a proxy for a tunnel to a site, and tell the proxy's own failures from the site's."""

import re
from collections.abc import Mapping
from ipaddress import ip_address

import httpcore

from crawler import urls
from crawler.fetch.proxies.proxy import Proxy, authority
from crawler.fetch.proxies.rotation import ExitDown, ExitSilent
from crawler.reasons import Reason

_STATUS_LINE = re.compile(rb"HTTP/1\.[01] +(\d{3})")
_LONGEST_HEAD = 64 * 1024
_SOCKS_ADDRESS_BYTES = {1: 4, 4: 16}


def check_forwarded(status: int, headers: Mapping[str, str]) -> None:
    """Raise if the answer to a plain HTTP request is the proxy turning us away."""
    # tinyproxy answers a wrong password with 401, as if it were the site.
    if status == 407 or (status == 401 and headers.get("server", "").startswith("tinyproxy")):
        raise ExitDown(f"it refused the login ({status})")


async def http_tunnel(stream: httpcore.AsyncNetworkStream, proxy: Proxy, host: str, port: int) -> None:
    site = authority(host, port).encode()
    headers = b"".join(b"%b: %b\r\n" % header for header in [(b"Host", site), *proxy.login_headers])
    await stream.write(b"CONNECT %b HTTP/1.1\r\n%b\r\n" % (site, headers))
    status = await _read_status(stream)
    if status in (401, 402, 407):
        raise ExitDown(f"it refused the login ({status})")
    if status in (400, 405, 501):
        raise ExitDown(f"it does not open tunnels ({status})")
    if not 200 <= status < 300:
        raise ExitSilent(Reason.UNREACHABLE, f"it answered {status} for this site")


async def _read_status(stream: httpcore.AsyncNetworkStream) -> int:
    head = b""
    while b"\r\n\r\n" not in head and b"\n\n" not in head:
        piece = await stream.read(_LONGEST_HEAD)
        if not piece:
            raise ConnectionResetError("the proxy closed the connection")
        head += piece
        if len(head) > _LONGEST_HEAD or not b"HTTP/".startswith(head[:5]):
            break
    if match := _STATUS_LINE.match(head):
        return int(match[1])
    raise ExitDown("it is not an HTTP proxy")


async def socks_login(stream: httpcore.AsyncNetworkStream, proxy: Proxy) -> None:
    """RFC 1928 and RFC 1929, up to the point where the site comes in."""
    user, password = proxy.user.encode(), proxy.password.encode()
    if max(len(user), len(password)) > 255:
        raise ExitDown("SOCKS5 takes at most 255 bytes as a user name or password")
    await stream.write(b"\x05\x02\x00\x02" if user or password else b"\x05\x01\x00")
    version, method = await _read_exactly(stream, 2)
    if version != 5:
        raise ExitDown("it is not a SOCKS5 proxy")
    if method == 2:
        await stream.write(b"\x01%c%b%c%b" % (len(user), user, len(password), password))
    if method not in (0, 2) or (method == 2 and (await _read_exactly(stream, 2))[1] != 0):
        raise ExitDown("it refused the login")


async def socks_tunnel(stream: httpcore.AsyncNetworkStream, proxy: Proxy, host: str, port: int) -> None:
    await stream.write(b"\x05\x01\x00" + _socks_address(host) + port.to_bytes(2))
    _, code, _, kind = await _read_exactly(stream, 4)
    if code != 0:
        raise ExitSilent(Reason.UNREACHABLE, f"it answered SOCKS error {code} for this site")
    length = _SOCKS_ADDRESS_BYTES.get(kind) or (await _read_exactly(stream, 1))[0]
    await _read_exactly(stream, length + 2)


def _socks_address(host: str) -> bytes:
    if not urls.is_ip(host):
        return b"\x03%c%b" % (len(host), host.encode())
    return (b"\x04" if ":" in host else b"\x01") + ip_address(host).packed


async def _read_exactly(stream: httpcore.AsyncNetworkStream, count: int) -> bytes:
    data = b""
    while len(data) < count:
        piece = await stream.read(count - len(data))
        if not piece:
            raise ConnectionResetError("the proxy closed the connection")
        data += piece
    return data
