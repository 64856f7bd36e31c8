"""A request's query string, checked. An empty value, as a form sends, counts as absent."""

from difflib import get_close_matches
from typing import Any

from starlette.requests import Request

from crawler import limits
from crawler.errors import UsageError
from crawler.settings.layers import parse_duration

SEARCH = (
    "q",
    "k",
    "mode",
    "source",
    "country",
    "language",
    "url_prefix",
    "fresh",
    "prefer_recent",
    "max_tokens",
)
_LARGEST = 2**63 - 1


class Parameters(dict[str, str]):
    """A misspelt filter is an error, since ignoring it would quietly widen the answer."""

    def __init__(self, request: Request, *known: str) -> None:
        super().__init__({name: value for name, value in request.query_params.items() if value.strip()})
        for name in self:
            check_name(name, known)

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

    def place(self) -> tuple[str | None, str | None]:
        return self.get("source"), self.get("country")

    def search_options(self) -> dict[str, Any]:
        return {
            "k": self.number("k", 10, 1, limits.HITS),
            **{name: self.get(name) for name in ("mode", "source", "country", "language", "url_prefix")},
            "fresh": parse_duration(self["fresh"]) if "fresh" in self else None,
            "prefer_recent": self.flag("prefer_recent"),
            "max_tokens": self.number("max_tokens", 1, 1) if "max_tokens" in self else None,
        }


def check_name(name: str, known: tuple[str, ...]) -> None:
    if name not in known:
        close = get_close_matches(name, known, n=1)
        hint = f"did you mean {close[0]}?" if close else f"this takes {', '.join(known) or 'none'}"
        raise UsageError(f"unknown parameter {name[:50]!r}; {hint}")
