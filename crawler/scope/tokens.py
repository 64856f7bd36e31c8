"""Parameters that only carry a random token, such as `?csrf=9f3b2c1e`, and so make endless addresses."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

# Letters and digits that alternate, a long number, or a long run of letters. No date or version looks so.
_MIXED = r"(?=\w*[a-z]\d)(?=\w*\d[a-z])\w{6,}"
_TOKEN = re.compile(r"(?=.*[a-z]\d)(?=.*\d[a-z])[\w%+/=-]{6,}|(?:0\.)?\d{6,}|[\w%+/=]{12,}", re.IGNORECASE)
# Links, timings, clocks and request ids.
_VOLATILE = re.compile(rf"\]\([^\s)]*\)|\d+(?:[.:,]\d+)+|\d+ ?(?:ms|[µu]s)\b|\b{_MIXED}", re.IGNORECASE)
_REPEATS_ACROSS_PAGES = 3
_REPEATS_OF_ONE_PAGE = 15
_MOST_REMEMBERED = 10_000


def carriers(url: str) -> list[str]:
    """The parameters of a URL whose values look like random tokens."""
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&"))
    return [name for name, _, value in pairs if _TOKEN.fullmatch(value)]


def without(url: str, names: set[str]) -> str:
    """A URL without these parameters."""
    address, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and pair.partition("=")[0] not in names]
    return f"{address}?{'&'.join(kept)}" if kept else address


@dataclass
class Tokens:
    """The parameters that a site was seen to ignore, and the evidence about others."""

    parameters: set[str]
    _texts: dict[str, int] = field(default_factory=dict)  # of each address without its token
    _repeats: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _meaningful: set[str] = field(default_factory=set)

    def stripped(self, url: str) -> str:
        return without(url, self.parameters) if self.parameters and "?" in url else url

    def learn(self, name: str, url: str, markdown: str, bare_markdown: str | None) -> bool:
        """Note the text at a URL with a token, and without if known. True once its parameter proves idle."""
        if name in self._meaningful or name in self.parameters:
            return False
        if len(self._texts) > _MOST_REMEMBERED:
            self._texts.clear()
        bare, text = without(url, {name}), _steady(markdown, url)
        earlier = self._texts.get(bare) if bare_markdown is None else _steady(bare_markdown, url)
        self._texts[bare] = text
        if earlier is None:
            return False
        if earlier != text:
            self._meaningful.add(name)
            return False
        repeats = self._repeats[name]
        repeats.append(bare)
        needed = _REPEATS_ACROSS_PAGES if len(set(repeats)) > 1 else _REPEATS_OF_ONE_PAGE
        if len(repeats) >= needed:
            self.parameters.add(name)
        return name in self.parameters


def _steady(markdown: str, url: str) -> int:
    """A hash of what stays the same between two requests. An id that the page repeats from its URL counts."""
    return hash(_VOLATILE.sub(lambda found: found[0] if f"={found[0]}" in url else "", markdown))
