"""A page, or one section of it, cut to a token budget for an assistant."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from crawler.errors import UsageError
from crawler.parse.chunking.sections import Section, outline
from crawler.parse.markdown.blocks import MarkdownText
from crawler.wording import some

_CHARACTERS_PER_TOKEN = 16  # more than text ever has, so it only bounds the search for a cut
_SECTIONS_NAMED = 40
_TOKENS_PER_NAME = 200


@dataclass(frozen=True)
class Part:
    """A heading and all that lies under it, in characters of the page."""

    path: tuple[str, ...]
    start: int
    end: int


class Reader:
    def __init__(
        self, page: dict[str, Any], anchors: list[tuple[int, str]], count: Callable[[str], int]
    ) -> None:
        self._page, self._count = page, count
        self._markdown: str = page["markdown"]
        self._lines = {unquote(anchor): line for line, anchor in reversed(anchors)}
        self._parts = _parts(self._markdown)

    def read(self, section: str | None, fragment: str, offset: int | None, max_tokens: int) -> str:
        """The whole answer fits the budget, and says how to go on where there is more."""
        part = self._section(section) if section else self._at(fragment) or Part((), 0, len(self._markdown))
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
        source = f"{self._page['url']} (fetched {self._page['fetched_at'][:10]})"
        return f"Title: {self._page['title']}\nSource: {source}\n{section}\n"

    def _continuation(self, end: int, part: Part, max_tokens: int) -> str:
        later = [one.path[-1][:60] for one in self._parts if end <= one.start < part.end]
        most = min(max_tokens // _TOKENS_PER_NAME, _SECTIONS_NAMED)
        sections = f" Sections to come: {some(later, most)}." if later and most > 1 else ""
        return f"\n[Cut to fit. To go on, repeat the call with offset={end}.{sections}]"

    def _section(self, name: str) -> Part:
        wanted = _folded(name)
        paths = [(one, _folded(" > ".join(one.path))) for one in self._parts]
        exact = (one for one, path in paths if f" > {path}".endswith(f" > {wanted}"))
        loose = (one for one in self._parts if wanted in _folded(one.path[-1]))
        if part := next(exact, None) or self._at(name.lstrip("#")) or next(loose, None):
            return part
        names = some([one.path[-1] for one in self._parts], _SECTIONS_NAMED) or "none"
        raise UsageError(f"the page has no section {name!r}; its sections are: {names}")

    def _at(self, fragment: str) -> Part | None:
        """From where a URL fragment lands to the end of the section around that place."""
        if (line := self._lines.get(unquote(fragment))) is None:
            return None
        start = sum(len(text) + 1 for text in self._markdown.split("\n")[:line])
        around = [one for one in self._parts if one.start <= start < one.end]
        return (
            Part(around[-1].path, start, around[-1].end) if around else Part((), start, len(self._markdown))
        )


def _folded(name: str) -> str:
    return " ".join(name.replace("`", "").casefold().split()).lstrip("# ")


def _parts(markdown: str) -> list[Part]:
    raw = markdown.encode()
    root = outline(MarkdownText(markdown, lambda target: True))
    spans = [span for span in _spans(root, len(raw)) if span[0]]
    characters, done = {0: 0}, 0
    for offset in sorted({offset for _, start, end in spans for offset in (start, end)}):
        characters[offset], done = characters[done] + len(raw[done:offset].decode()), offset
    return [Part(path, characters[start], characters[end]) for path, start, end in spans]


def _spans(section: Section, end: int) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """(path, start, end) in bytes, in the order of the page."""
    yield section.path, section.at, end
    for place, child in enumerate(section.children, 1):
        yield from _spans(child, section.children[place].at if place < len(section.children) else end)
