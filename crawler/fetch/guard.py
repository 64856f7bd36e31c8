"""The address guard: nothing that a site says leads to a private address, unless the user named the host."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from crawler import urls
from crawler.models import Refusal
from crawler.reasons import Reason

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        ip = ip.ipv4_mapped or ip.sixtofour or (IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip)
    return ip.is_global and not ip.is_multicast and (ip.version == 4 or ip in _GLOBAL_UNICAST)


def _host_name(text: str) -> str:
    """A host as URLs spell it, from a name, an address, `host:port` or a whole URL."""
    text = text.strip()
    if ":" in text and urls.is_ip(text):
        text = f"[{text}]"
    url = urls.resolve(text if "://" in text else f"http://{text}")
    return urls.host(url) if url else text


class Guard:
    """The judge of addresses. It holds the hosts that the user has allowed to be private."""

    def __init__(self) -> None:
        self._allowed: set[str] = set()

    def allow(self, hosts: Iterable[str]) -> None:
        self._allowed.update(map(_host_name, hosts))

    def permitted(self, host: str, addresses: Sequence[str]) -> Sequence[str]:
        """Those of a host's addresses that may be connected to. Refuses a host that has none."""
        if host in self._allowed:
            return addresses
        if public := [address for address in addresses if is_public(address)]:
            return public
        detail = host if host == addresses[0] else f"{host} is {addresses[0]}"
        raise Refusal(Reason.PRIVATE_ADDRESS, detail)

    def check_name(self, host: str) -> None:
        """Refuse a host that is plainly private. No more can be judged when a proxy resolves the name."""
        if urls.is_ip(host):
            self.permitted(host, [host])
        elif host.removesuffix(".localdomain").rpartition(".")[2] == "localhost":
            self.permitted(host, ["127.0.0.1"])
