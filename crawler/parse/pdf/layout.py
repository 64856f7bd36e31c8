"""Tells a PDF's headings, running heads and page numbers from the lines of its text."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from crawler.parse.pdf.lines import Bookmark, Line

Pages = list[list[Line]]

_NOT_A_LETTER = re.compile(r"[\W_]+")
_NUMBERING = re.compile(r"(?:chapter|appendix|part|section)?(?:[a-z]|[ivx]+)?\d*")
_PAGE_NUMBER = re.compile(
    r"\W*(?:page )?(?:\d+|(?=[ivxlc])c{0,3}(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3}))(?: ?(?:of|/) ?\d+)?\W*",
    re.IGNORECASE,
)
_EDGE_NUMBER = re.compile(r"\A\d{1,5}\b|\b\d{1,5}\Z")
_LARGER = 1.15
_TITLE_LINES = 3


def body_size(pages: Pages) -> float:
    """The size of type in which most of the text is set."""
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page:
            sizes[round(line.size, 1)] += 1 if line.pitch else len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0) or 1


def laid_out(pages: Pages, bookmarks: list[Bookmark], size: float) -> Pages:
    """Drop running heads, and give headings their level: from the outline, or else by their size."""
    if not bookmarks:
        return _by_size(_without_furniture(pages, size), size)
    marked = [list(page) for page in pages]
    for bookmark in bookmarks:
        if bookmark.page <= len(marked):
            _mark(marked[bookmark.page - 1], bookmark)
    return _without_furniture(marked, size)


def _mark(page: list[Line], bookmark: Bookmark) -> None:
    top = bookmark.top or max((line.baseline for line in page), default=0)
    spans = _spans_that_say(page, _letters(bookmark.title))
    if spans:
        # A running head may say the same, in smaller type and further from the bookmark's place.
        start, end = min(
            spans, key=lambda s: (-round(page[s[1] - 1].size), abs(page[s[0]].baseline - top), s[0])
        )
        text = " ".join(line.text for line in page[start:end]).replace("\xad ", "")
        page[start:end] = [replace(page[start], text=text, level=bookmark.level)]
    else:
        below = (i for i, line in enumerate(page) if line.baseline <= top and not line.level)
        page.insert(
            next(below, len(page)), Line(bookmark.title, bookmark.page, 0, 0, top, 0, 0, bookmark.level)
        )


def _spans_that_say(page: list[Line], title: str) -> list[tuple[int, int]]:
    """Runs of lines that hold a title and nothing else, but for a number that the outline leaves out."""
    letters = ["\0" if line.level or line.cells else _letters(line.text) for line in page]
    spans = []
    for start in range(len(page) if title else 0):
        for end in range(start + 1, min(len(page), start + _TITLE_LINES) + 1):
            said = "".join(letters[start:end])
            is_label = end == start + 1 or not letters[start].isdigit()  # a page number is no part of it
            if is_label and said.endswith(title) and _NUMBERING.fullmatch(said[: -len(title)]):
                spans.append((start, end))
                break
    return spans


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.casefold())


def _by_size(pages: Pages, size: float) -> Pages:
    def is_title(line: Line) -> bool:
        is_large = line.size >= size * _LARGER and not line.cells
        return is_large and len(line.text) < 120 and any(map(str.isalpha, line.text[1:]))

    sizes = sorted({round(line.size) for page in pages for line in page if is_title(line)}, reverse=True)
    marked: Pages = [[] for _ in pages]
    for page, lines in zip(pages, marked, strict=True):
        for line in page:
            level = sizes.index(round(line.size)) + 1 if is_title(line) else 0
            if (
                level
                and lines
                and lines[-1].level == level
                and lines[-1].baseline - line.baseline < 1.5 * line.size
            ):
                line = replace(line, text=f"{lines.pop().text} {line.text}")
            lines.append(replace(line, level=level) if level else line)
    return marked


def _without_furniture(pages: Pages, size: float) -> Pages:
    """Drops the lines at a page's top and foot that recur from page to page, or count the pages."""
    for _ in range(2):  # a running head may have two rows
        rows: defaultdict[int, list[Line]] = defaultdict(list)
        for page in pages:
            for line in _edges(page, size):
                rows[round(line.baseline / 2)].append(line)
        furniture = {id(line) for row in rows.values() for line in _furniture(row, len(pages), size)}
        pages = [[line for line in page if id(line) not in furniture] for page in pages]
    return pages


def _edges(page: list[Line], size: float) -> list[Line]:
    """The lines of the highest and the lowest row, where these stand apart from the text."""
    heights = sorted({round(line.baseline) for line in page if line.size})
    if len(heights) < 2:
        return [line for line in page if _PAGE_NUMBER.fullmatch(line.text[:40]) and not line.level]
    edges: list[Line] = []
    for edge in heights[0], heights[-1]:
        if not any(2 < abs(height - edge) < 1.5 * size for height in heights):
            edges += [line for line in page if abs(line.baseline - edge) <= 2 and not line.level]
    return [line for line in edges if not line.cells]


def _furniture(row: list[Line], page_count: int, size: float) -> list[Line]:
    """Of the lines at one height on all pages, those that are not text."""
    least = 2 if page_count <= 3 else 3
    marks = [_marks(line, size) for line in row]
    seen = Counter(mark for own in marks for mark in own)
    known = [
        line
        for line, own in zip(row, marks, strict=True)
        if any(seen[mark] >= least for mark in own) or _PAGE_NUMBER.fullmatch(line.text[:40])
    ]
    if len(known) >= max(5, 0.8 * len(row)):  # the head of a one-page chapter does not recur
        return known + [line for line in row if line.size < size * _LARGER]
    return known if len(known) * 2 > len(row) else []


def _marks(line: Line, size: float) -> set[str | int]:
    """What would be the same on another page: its words, or how far its number is from the page's."""
    if line.size >= size * _LARGER and len(line.text.split()) < 4:
        return {line.text}  # "Step 2" at the top of the second page is a heading
    offsets = {int(number) - line.page for number in _EDGE_NUMBER.findall(line.text)}
    return {line.text if line.text.endswith(".") else re.sub(r"\d+", "", line.text), *offsets}
