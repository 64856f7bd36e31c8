"""Proxies as people type them and vendors hand them out. No message from here holds a secret."""

import re
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote

from crawler import urls
from crawler.errors import UsageError

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_FORMS = "write it as scheme://user:password@host:port, host:port or host:port:user:password"
_LONGEST_LINE = 2_000
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9]*)://")
_COUNTRY = re.compile(r"(?:#|\s*[,;|]\s*|\s+)([A-Za-z]{2})$")
_HOST = r"(?P<host>\[[0-9A-Fa-f:.]+\]|[\w.-]+)"
_ADDRESS = rf"{_HOST}:(?P<port>[0-9]{{1,5}})"
_USER_AT_HOST = re.compile(rf"(?:(?P<login>.*)@)?{_HOST}(?::(?P<port>[0-9]{{1,5}}))?/?")
_HOST_FIRST = re.compile(rf"{_ADDRESS}[:@](?P<login>[^:]+:.*)")
_HOST_LAST = re.compile(rf"(?P<login>[^:]+:.*):{_ADDRESS}")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PLACEHOLDERS = ("country", "COUNTRY", "session")


@dataclass(frozen=True)
class Proxy:
    """One proxy and its login, which may hold placeholders for a country and a session."""

    scheme: str
    host: str
    port: int
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    country: str = ""  # the label of a fixed exit

    @classmethod
    def parse(cls, text: str) -> "Proxy":
        text = text.strip().strip("\"'")
        if len(text) > _LONGEST_LINE or not text.replace("\t", " ").isprintable():
            raise UsageError(f"a proxy must be one short line: {_FORMS}")
        scheme = _SCHEME.match(text)
        name = scheme[1].lower() if scheme else "http"
        if name not in _DEFAULT_PORTS:
            raise UsageError("a proxy's scheme must be http, https, socks5 or socks5h")
        parts, country = _split(text[scheme.end() if scheme else 0 :])
        if not scheme and not parts["port"]:
            raise UsageError(f"a proxy has no port: {_FORMS}")
        port = int(parts["port"] or _DEFAULT_PORTS[name])
        if not 0 < port < 65536:
            raise UsageError("a proxy's port must lie between 1 and 65535")
        proxy = cls(name, _host(parts["host"]), port, *_login(parts), country.lower())
        if proxy.is_socks and max(len(proxy.user.encode()), len(proxy.password.encode())) > 255:
            raise UsageError("SOCKS5 takes at most 255 bytes as a user name or password")
        return proxy

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        login = ":".join(quote(part, safe="{}") for part in (self.user, self.password))
        label = f"#{self.country}" if self.country else ""
        return f"{self.scheme}://{login + '@' if login != ':' else ''}{self}{label}"

    @property
    def is_socks(self) -> bool:
        return self.scheme.startswith("socks")

    def serves(self, country: str) -> bool:
        """Whether it can carry a country's requests. A template needs a country; a fixed exit needs none."""
        if any(mark in self.user or mark in self.password for mark in ("{country}", "{COUNTRY}")):
            return bool(country) and self.country in ("", country)
        return country in ("", self.country)

    def filled(self, country: str, session: str) -> "Proxy":
        values = dict(zip(_PLACEHOLDERS, (country, country.upper(), session), strict=True))

        def fill(template: str) -> str:
            return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)

        return replace(self, user=fill(self.user), password=fill(self.password))


def _split(text: str) -> tuple[re.Match[str], str]:
    """The parts of a proxy without its scheme, and its country."""
    label = _COUNTRY.search(text)
    rest = text[: label.start()] if label else text
    forms = [form.fullmatch(rest) for form in (_USER_AT_HOST, _HOST_FIRST, _HOST_LAST)]
    # Where several forms fit, as with "@" in a password, a host with a port and a dot is the likeliest.
    parts = max(
        filter(None, forms), key=lambda parts: (bool(parts["port"]), "." in parts["host"]), default=None
    )
    if parts is None:
        raise UsageError(f"a proxy could not be read: {_FORMS}")
    if label and parts.re is _HOST_FIRST and not re.search(r"\s", label[0]):
        raise UsageError(
            "a proxy's last two letters may be a country or the end of its password: "
            "put a space before a country, or write it as user:password@host:port"
        )
    return parts, label[1] if label else ""


def _host(text: str) -> str:
    url = urls.resolve(f"http://{text}/")
    if url is None:
        raise UsageError(f"a proxy's host is not a name or an address: {_FORMS}")
    return urls.host(url)


def _login(parts: re.Match[str]) -> tuple[str, str]:
    user, _, password = (parts["login"] or "").partition(":")
    if parts.re is _USER_AT_HOST:  # the one form that is a URL, and so has escapes
        user, password = _unescaped(user), _unescaped(password)
    for name in _PLACEHOLDER.findall(user):
        if name not in _PLACEHOLDERS:
            raise UsageError("a proxy's placeholders must be {country}, {COUNTRY} or {session}")
    return user, password


def _unescaped(text: str) -> str:
    """A `%` that cannot be an escape shows that the text was pasted as it is."""
    try:
        return text if re.search(r"%(?![0-9A-Fa-f]{2})", text) else unquote(text, errors="strict")
    except UnicodeDecodeError:
        return text


def parse_proxy(text: str) -> str:
    """The proxy as a URL in one spelling, with a fixed exit's country as its fragment."""
    return Proxy.parse(text).url
