"""Where in a page's Markdown a section or a definition lies, for those who want to read just that."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from crawler.models import Anchor, Anchors
from crawler.parse.chunking.definitions import Landmarks, line_starts
from crawler.parse.chunking.sections import Opening, Section, outline
from crawler.parse.markdown.blocks import MarkdownText, plain_text


class Place(NamedTuple):
    """A heading or a definition and all that is under it. Lines count from 0, and `end` is left out."""

    path: tuple[str, ...]
    start: int
    end: int


def places(markdown: str, anchors: Anchors) -> list[Place]:
    """Every section and member of a page, in its order."""
    return [place for place, _ in _Map(markdown, anchors).sections]


def locate(markdown: str, anchors: Anchors, wanted: str, *, fragment_only: bool = False) -> Place | None:
    """The place that a fragment, a qualified name or its tail, a heading or a path `A > B` stands for."""
    page = _Map(markdown, anchors)
    if fragment_only:
        return next(page.at_fragment(wanted), None)
    return next(page.matches(wanted.strip()), None)


class _Map:
    """The places of one page, and the ways to ask for them."""

    def __init__(self, markdown: str, anchors: Anchors) -> None:
        self._source = MarkdownText(markdown, lambda target: True)
        self._anchors = [Anchor(*entry) for entry in anchors]
        self._starts = line_starts(self._source.raw)
        self._definitions = Landmarks(self._source, anchors).definitions
        self._whole = Place((), 0, markdown.count("\n") + 1)
        root = outline(self._source, self._definitions)
        self.sections = list(self._under(root, self._whole.end))

    def _under(self, parent: Section, end: int) -> Iterator[tuple[Place, Section]]:
        starts = [self._line(child.at) for child in parent.children]
        for child, start, stop in zip(parent.children, starts, [*starts[1:], end], strict=False):
            if child.opening is not Opening.RESUMPTION and child.path:
                yield Place(child.path, start, stop), child
            yield from self._under(child, stop)

    def _line(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def matches(self, wanted: str) -> Iterator[Place]:
        """The places that may be meant, the likeliest first."""
        if wanted.startswith("#"):
            yield from self.at_fragment(wanted)
        name = wanted.replace("`", "").removesuffix("()")
        words = _folded(wanted)
        if not words:
            return
        yield from self._defining(name, fold=False)
        yield from (place for place, _ in self.sections if _ends_with(place.path, words))
        yield from self.at_fragment(wanted)
        yield from self._defining(name, fold=True)
        titled = [(place, self._title(section)) for place, section in self.sections]
        yield from (place for place, title in titled if words == title)
        yield from (place for place, title in titled if words in title or words in _folded(place.path[-1]))

    def at_fragment(self, fragment: str) -> Iterator[Place]:
        wanted = unquote(fragment.removeprefix("#"))
        for anchor in self._anchors:
            if wanted and unquote(anchor.fragment) == wanted and anchor.line < self._whole.end:
                yield self._from(anchor.line, anchor.end)

    def _defining(self, wanted: str, *, fold: bool) -> Iterator[Place]:
        """Definitions of that name, then those whose name ends with it, the least nested first."""
        wanted = _dotted(wanted, fold)
        found = [
            (len(name), start)
            for start, definition in self._definitions.items()
            for name in definition.names
            if f".{_dotted(name, fold)}".endswith(f".{wanted}")
        ]
        return (self._from(self._line(start), None) for _, start in sorted(found))

    def _from(self, line: int, end: int | None) -> Place:
        """From a line to `end`, or else to the end of the section around it."""
        around = [place for place, _ in self.sections if place.start <= line < place.end]
        holder = around[-1] if around else self._whole
        is_inside = end is not None and line < end and holder.start < line
        return Place(holder.path, line, min(end or 0, holder.end) if is_inside else holder.end)

    def _title(self, section: Section) -> str:
        heading = section.heading
        return _folded(plain_text(self._source.text(heading.start, heading.end))) if heading else ""


def _ends_with(path: tuple[str, ...], words: str) -> bool:
    return f" > {_folded(' > '.join(path))}".endswith(f" > {words}")


def _dotted(name: str, fold: bool) -> str:
    """People write `Vec.push` for `Vec::push`, and `Pool#close` for `Pool.close`."""
    dotted = name.replace("::", ".").replace("#", ".")
    return dotted.casefold() if fold else dotted


def _folded(name: str) -> str:
    return " ".join(name.replace("`", "").casefold().split()).lstrip("# ")
