"""A request's query string, checked. An empty value, as a form sends, counts as absent."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from starlette.requests import Request

from crawler import limits
from crawler.errors import UsageError
from crawler.serve.html import link
from crawler.settings import checks

_SEARCH_WORDS = ("mode", "version", "country", "language", "url_prefix")
SEARCH = ("q", "k", "source", *_SEARCH_WORDS, "fresh", "prefer_recent", "max_tokens")
_LARGEST = 2**63 - 1


class Parameters(dict[str, str]):
    """A request's parameters by name. Only `source` may be repeated, and its values are in `sources`.

    A misspelt or doubled filter is an error, since ignoring it would quietly give another answer.
    """

    def __init__(self, request: Request, *known: str) -> None:
        self._path = request.url.path
        self.sources: list[str] = []
        for name, value in request.query_params.multi_items():
            if not value.strip():
                continue
            check_name(name, known)
            if name == "source":
                self.sources += [] if value in self.sources else [value]
            elif self.setdefault(name, value) != value:
                raise UsageError(f"{name} is given twice, and only source may be")

    def link(self, **changes: object) -> str:
        """The path and query of this request, with some parameters changed. None drops one."""
        return link(self._path, **{"source": self.sources, **self, **changes})

    def required(self, name: str) -> str:
        if name not in self:
            raise UsageError(f"the parameter {name} is needed")
        return self[name]

    def number(self, name: str, default: int, least: int = 0, most: int = _LARGEST) -> int:
        text = self.get(name, str(default))
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            bounds = f"{least} or more" if most == _LARGEST else f"from {least} to {most}"
            raise UsageError(f"{name} must be a whole number, {bounds}")
        return int(text)

    def flag(self, name: str) -> bool:
        text = self.get(name, "false").lower()
        if text not in ("true", "false", "1", "0"):
            raise UsageError(f"{name} must be true or false")
        return text in ("true", "1")

    def one_of(self, name: str, values: Sequence[str]) -> str | None:
        if name in self and self[name] not in values:
            raise UsageError(f"{name} must be one of {', '.join(values)}")
        return self.get(name)

    def seconds(self, name: str) -> float | None:
        try:
            return checks.duration(self[name]) if name in self else None
        except UsageError as error:
            raise UsageError(f"{name} {error}") from None

    def place(self) -> dict[str, Any]:
        """The sources and the country, as the methods of `Corpus` take them."""
        return {"source": self.sources, "country": self.get("country")}

    def search_options(self) -> dict[str, Any]:
        return {
            "k": self.number("k", 10, 1, limits.HITS),
            "source": self.sources,
            **{name: self.get(name) for name in _SEARCH_WORDS},
            "fresh": self.seconds("fresh"),
            "prefer_recent": self.flag("prefer_recent"),
            "max_tokens": self.number("max_tokens", 1, 1) if "max_tokens" in self else None,
        }


def check_name(name: str, known: tuple[str, ...]) -> None:
    """Refuse a parameter that is not known, and name the one that was probably meant."""
    if name not in known:
        close = get_close_matches(name, known, n=1)
        hint = f"did you mean {close[0]}?" if close else f"this takes {', '.join(known) or 'none'}"
        raise UsageError(f"unknown parameter {name[:50]!r}; {hint}")
