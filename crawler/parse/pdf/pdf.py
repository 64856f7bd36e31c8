"""A PDF as Markdown: headings from its outline, paragraphs and code rebuilt from lines, an anchor a page."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from crawler.models import Page, Refusal
from crawler.parse.html.syntax import fence, finish
from crawler.parse.markdown.blocks import events
from crawler.parse.pdf.layout import body_size, laid_out
from crawler.parse.pdf.lines import SOFT_HYPHEN, Line
from crawler.parse.pdf.reader import read
from crawler.parse.text import file_name, literal
from crawler.reasons import Reason

_BULLET = re.compile(r"[•◦▪■●○‣∙·–*\uf0b7\uf0a7-]\s+")
_NUMBER = re.compile(r"\(?(?:\d{1,3}|[a-z])[.)]\s")
_LEADER = re.compile(r"(?:\. ?){5,}")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){4}\s*+[\divxlc, ]++\Z")
_WORD = re.compile(r"[\w-]+")
_MADE_UP_TITLE = re.compile(
    r"untitled.*|.*\.(?:docx?|dvi|tex|pdf|indd|odt|qxd)|microsoft word.*", re.IGNORECASE
)
_ENDS_SENTENCE = (".", ":", "!", "?", "。")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_LAST_DASH = re.compile(r"[\s(\[\"'‘“](--?)\Z")
_DASH = re.compile(r"[^\W\d] (--?) [^\W\d]")
_BROKEN_WORD = re.compile(SOFT_HYPHEN)
_MARKUP = re.compile(r"[*_`\\]|&#?\w+;")
_WIDEST_INDENT = 120


def extract_pdf(body: bytes, url: str) -> Page:
    contents = read(body)
    size = body_size(contents.pages)
    pages = laid_out(contents.pages, contents.bookmarks, size)
    # A scan may carry a stamp or a page number as text, but not a few words a page.
    if sum(len(line.text) for page in pages for line in page if line.size) < max(1, 4 * (len(pages) - 1)):
        raise Refusal(Reason.SCANNED_PDF)
    lines = [line for page in pages for line in page]
    rows: list[str] = []
    anchors: dict[int, int] = {}
    for page, row in _Writer(lines, size).rows():
        anchors.setdefault(page, len(rows))
        rows.append(row)
    title = "" if _MADE_UP_TITLE.fullmatch(contents.title) else contents.title
    cover = max(
        (line for line in pages[0] if line.size > size * 1.1), key=lambda line: line.size, default=None
    )
    return Page(
        url=url,
        title=title or (cover.text if cover else file_name(url)),
        markdown="\n".join(rows).rstrip(),
        format="pdf",
        anchors=tuple((row, f"page={page}") for page, row in anchors.items()),
    )


def _leading(lines: list[Line], size: float) -> float:
    """The step between a paragraph's lines, in sizes of type, as seen where lines break a sentence."""
    steps = Counter(
        round((above.baseline - below.baseline) / size, 1)
        for above, below in pairwise(lines)
        if _runs_on(above, below)
        and len(above.text) > 30
        and 0.8 < (above.baseline - below.baseline) / size < 2.5
    )
    return max(steps, key=steps.__getitem__, default=1.3)


def _runs_on(above: Line, below: Line) -> bool:
    """Whether the words alone suggest that a sentence goes on from one line to the next."""
    if above.text.endswith(_ENDS_SENTENCE) or below.pitch:
        return False
    return below.text[0].islower() or bool(_UNSPACED.match(above.text[-1]) and _UNSPACED.match(below.text))


class _Writer:
    def __init__(self, lines: list[Line], size: float) -> None:
        self._lines = lines
        self._words = {word for line in lines for word in _WORD.findall(line.text.lower())}
        self._dashes = {dash for line in lines if not line.pitch for dash in _DASH.findall(line.text)}
        self._leading = _leading(lines, size)

    def rows(self) -> Iterator[tuple[int, str]]:
        """Each line of the Markdown, with the page that it comes from."""
        for block in self._blocks():
            if block[0].level:
                yield block[0].page, f"{'#' * min(block[0].level, 6)} {literal(block[0].text)}"
            elif block[0].cells:
                yield from self._table(block)
            elif all(line.pitch for line in block):
                yield from self._code(block)
            else:
                yield from self._paragraph(block)
            yield block[-1].page, ""

    def _blocks(self) -> Iterator[list[Line]]:
        block = self._lines[:1]
        right = block[0].right
        for above, line in pairwise(self._lines):
            if not self._continues(block, above, line, max(right, line.right)):
                yield block
                block, right = [], 0
            block.append(line)
            right = max(right, line.right)
        yield block

    def _continues(self, block: list[Line], above: Line, line: Line, right: float) -> bool:
        if above.level or line.level:
            return False
        if above.cells or line.cells:
            is_alike = len(above.cells) == len(line.cells)
            return is_alike and (not line.opens_table or line.page == above.page + 1)
        step = (above.baseline - line.baseline) / max(line.size, above.size)
        has_turned = line.page != above.page or step < -1  # to the next page or column
        if block[0].pitch and above.pitch:
            return bool(line.pitch) and (has_turned or step < 3.5 * self._leading)
        if above.text.endswith(SOFT_HYPHEN) or (not has_turned and step < 0.5):
            return True
        if _BULLET.match(line.text) or _CONTENTS_ENTRY.search(above.text[-40:]):
            return False
        is_same_type = abs(line.size - above.size) < 0.15 * line.size
        if has_turned:
            return is_same_type and _runs_on(above, line)
        if step > self._leading + 0.14:
            return False
        return _runs_on(above, line) or (is_same_type and _is_wrapped(block, line, right))

    def _table(self, block: list[Line]) -> Iterator[tuple[int, str]]:
        for row in block:
            if row.opens_table and row is not block[0] and row.cells == block[0].cells:
                continue  # the header, repeated on a new page
            cells = (_inline(_BROKEN_WORD.sub(self._mended, cell)).replace("|", "\\|") for cell in row.cells)
            yield row.page, f"| {' | '.join(cells)} |"
            if row is block[0]:
                yield row.page, "| --- " * len(row.cells) + "|"

    def _mended(self, broken: re.Match[str]) -> str:
        return self._hyphen(broken.string[: broken.start()], broken.string[broken.end() :])

    def _code(self, block: list[Line]) -> Iterator[tuple[int, str]]:
        left = min(line.left for line in block)
        rows: list[tuple[int, str]] = []
        for above, line in pairwise([block[0], *block]):
            if (
                line.page == above.page
                and above.baseline - line.baseline > 1.5 * min(self._leading, 1.3) * line.size
            ):
                rows.append((line.page, ""))
            indent = round(min(_WIDEST_INDENT, (line.left - left) / line.pitch))
            rows.append((line.page, " " * indent + line.text.replace(SOFT_HYPHEN, "-")))
        pages = [block[0].page, *(page for page, _ in rows), block[-1].page]
        return zip(pages, fence("\n".join(row for _, row in rows), "").split("\n"), strict=True)

    def _paragraph(self, block: list[Line]) -> Iterator[tuple[int, str]]:
        """One line, or one for each page that the paragraph lies on, so that each page has its anchor."""
        page, pieces = block[0].page, [block[0].text]
        for above, line in pairwise(block):
            if line.page != page and not pieces[-1].endswith(SOFT_HYPHEN):
                yield page, _prose(pieces)
                page, pieces = line.page, []
            elif pieces[-1].endswith(SOFT_HYPHEN):
                pieces[-1] = pieces[-1][:-1] + self._hyphen(pieces[-1][:-1], line.text)
            elif self._is_spaced(above, line):
                pieces.append(" ")
            pieces.append(line.text)
        yield page, _prose(pieces)

    def _is_spaced(self, above: Line, below: Line) -> bool:
        """Whether a space stands where a paragraph's line breaks."""
        if above.breaks_code or (_UNSPACED.match(above.text[-1]) and _UNSPACED.match(below.text)):
            return False
        dash, word = _LAST_DASH.search(above.text[-4:]), _WORD.match(below.text)
        if not dash or not word:
            return True
        # A dash opens an option if that is named elsewhere, or if the text sets no dashes between spaces.
        return dash[1] in self._dashes and (dash[1] + word[0]).lower() not in self._words

    def _hyphen(self, before: str, after: str) -> str:
        """A hyphen at a line's end stays or goes as the word is spelt elsewhere, or else by its case."""
        head = "".join(_WORD.findall(before[-60:])[-1:])
        tail = "".join(_WORD.findall(after[:60])[:1])
        if f"{head}-{tail}".lower() in self._words:
            return "-"
        return "" if tail[:1].islower() or (head + tail).lower() in self._words else "-"


def _is_wrapped(block: list[Line], line: Line, right: float) -> bool:
    """Whether `line` is a new one only because its first word did not fit on the last line of `block`."""
    above = block[-1]
    is_item = _BULLET.match(block[0].text) or _NUMBER.match(block[0].text)
    is_indented = line.left - above.left > 0.8 * line.size and not (is_item and len(block) == 1)
    if is_indented or (above.text.endswith(_ENDS_SENTENCE) and (line.pitch or _NUMBER.match(line.text))):
        return False
    return right - above.right < (len(line.text.partition(" ")[0]) + 4) * 0.6 * line.size


def _prose(pieces: list[str]) -> str:
    text = " ".join(_LEADER.sub(" … ", "".join(pieces)).replace(SOFT_HYPHEN, "-").split())
    bullet = _BULLET.match(text)
    marker = "" if not bullet else "* " if text[0] == "*" else "- "  # a star may mark a note
    return marker + re.sub(r"\A>", r"\\>", literal(_inline(text[bullet.end() :] if bullet else text)))


def _inline(text: str) -> str:
    """Text with backslashes only where Markdown would swallow part of it, as in a*b*c."""
    if _MARKUP.search(text):
        line = f"x {text}"  # so that nothing opens a block
        if sum(len(event.get("Text", "")) for event, *_ in events(line) if type(event) is dict) != len(line):
            return finish(text)
    return re.sub(r"(?<!\\)<(?=[a-zA-Z/!?])", r"\\<", text)
