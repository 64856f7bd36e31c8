"""A page, or one section of it, cut to a token budget for an assistant."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any

from crawler.errors import UsageError
from crawler.serve.outline import SECTIONS_NAMED, Outline, Part
from crawler.wording import some

_CHARACTERS_PER_TOKEN = 16  # more than text ever has, so it only bounds the search for a cut
_TOKENS_PER_NAME = 200


class Reader:
    """One stored page, read a piece at a time. `count` gives the tokens in a text."""

    def __init__(self, page: dict[str, Any], outline: Outline, count: Callable[[str], int]) -> None:
        self._page, self._outline, self._count = page, outline, count
        self._markdown: str = page["markdown"]

    def read(self, section: str | None, fragment: str, offset: int | None, max_tokens: int) -> str:
        """Give as much of the page or part as fits the budget, and say how to go on where there is more."""
        part = self._part(section, fragment)
        if offset is not None and not part.start <= offset <= part.end:
            raise UsageError(f"offset must be from {part.start} to {part.end} here")
        start = part.start if offset is None else offset

        def answer(end: int) -> str:
            ending = self._continuation(end, part, max_tokens) if end < part.end else ""
            return self._heading(part) + self._markdown[start:end] + ending

        ceiling = min(part.end, start + max_tokens * _CHARACTERS_PER_TOKEN)
        if self._count(answer(ceiling)) <= max_tokens:
            return answer(ceiling)
        fitting = bisect_left(
            range(start, ceiling), True, key=lambda end: self._count(answer(end)) > max_tokens
        )
        # Counts do not grow quite evenly with length, so the cut that is chosen is measured again.
        for end in self._cuts(start, start + fitting - 1):
            if self._count(answer(end)) <= max_tokens:
                return answer(end)
        raise UsageError(f"max_tokens {max_tokens} leaves no room for text; ask for more")

    def _part(self, section: str | None, fragment: str) -> Part:
        if section:
            return self._outline.named(section)
        return self._outline.at(fragment) if fragment else self._outline.whole

    def _cuts(self, start: int, last: int) -> Iterator[int]:
        """Where to stop, best first: after a paragraph, a line, a word, or anywhere."""
        if last <= start:
            return
        for border in ("\n\n", "\n", " "):
            if (found := self._markdown.rfind(border, (start + last) // 2, last)) >= 0:
                yield found + len(border)
        yield last

    def _heading(self, part: Part) -> str:
        section = f"Section: {' > '.join(part.path)}\n" if part.path else ""
        version = f"version {self._page['version']}, " if self._page["version"] else ""
        source = f"{self._page['url']} ({version}fetched {self._page['fetched_at'][:10]})"
        return f"Title: {self._page['title']}\nSource: {source}\n{section}\n"

    def _continuation(self, end: int, part: Part, max_tokens: int) -> str:
        later = [one.path[-1][:60] for one in self._outline.parts if end <= one.start < part.end]
        most = min(max_tokens // _TOKENS_PER_NAME, SECTIONS_NAMED)
        sections = f" Sections to come: {some(later, most)}." if later and most > 1 else ""
        return f"\n[Cut to fit. To go on, repeat the call with offset={end}.{sections}]"
