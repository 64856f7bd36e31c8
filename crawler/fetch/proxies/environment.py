"""The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY choose for a host."""

import os
from ipaddress import ip_address, ip_network
from typing import NamedTuple

from crawler import urls


class Variable(NamedTuple):
    """An environment variable that names a proxy."""

    name: str
    value: str


def proxy_variable(secure: bool, host: str, port: int) -> Variable | None:
    """The variable whose proxy a request must take, or None if it goes direct."""
    for name in ("HTTPS_PROXY" if secure else "HTTP_PROXY", "ALL_PROXY"):
        if value := _read(name):
            return None if is_exempt(host, port, _read("NO_PROXY")) else Variable(name, value)
    return None


def _read(name: str) -> str:
    return os.environ.get(name.lower(), os.environ.get(name, "")).strip()


def is_exempt(host: str, port: int, no_proxy: str) -> bool:
    """Whether NO_PROXY names a host: by `*`, a domain, `host:port`, an address or a network."""
    for entry in no_proxy.lower().replace(",", " ").split():
        name = entry.removesuffix(f":{port}").lstrip("*.").strip("[]")
        if entry in ("*", host) or host == name or host.endswith(f".{name}") or _is_in_network(host, entry):
            return True
    return False


def _is_in_network(host: str, entry: str) -> bool:
    try:
        return "/" in entry and urls.is_ip(host) and ip_address(host) in ip_network(entry, strict=False)
    except ValueError:
        return False
