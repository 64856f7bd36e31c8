"""Who is asking a site, and on what terms."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from crawler import urls
from crawler.models import Route


@dataclass(frozen=True)
class RequestProfile:
    """What all requests of one source and country share: headers, login, route, rate and timeout."""

    headers: Mapping[str, str]
    route: Route
    rate: float
    timeout: float
    obeys_signals: bool = True
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    trusted_origins: frozenset[str] = frozenset()  # the only ones that see the credentials

    @cached_property
    def identity(self) -> Hashable:
        """Equal for profiles that are one visitor to a site, and so may share its cookies."""
        return frozenset(self.headers.items()), frozenset(self.credentials.items()), self.route.country

    def headers_for(self, url: str, extra: Mapping[str, str]) -> dict[str, str]:
        """The headers of one request. The profile's own win over the extra ones."""
        credentials = self.credentials if self._trusts(urls.origin(url)) else {}
        parts = extra, self.headers, credentials
        return {name.title(): value for part in parts for name, value in part.items()}

    def _trusts(self, origin: str) -> bool:
        """Whether an origin may see the login. A trusted site that moves to https keeps that trust."""
        plain = origin.replace("https://", "http://", 1)
        return origin in self.trusted_origins or plain in self.trusted_origins
