"""A PDF as Markdown: headings from its outline, paragraphs and code rebuilt from lines, an anchor a page."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from crawler.models import Page, Refusal
from crawler.parse.pdf_layout import body_size, mark_headings, without_furniture
from crawler.parse.pdf_lines import SOFT_HYPHEN, Line, read
from crawler.parse.text import fenced, file_name, literal
from crawler.reasons import Reason

_BULLET = re.compile(r"[•◦▪■●○‣∙·–*\uf0b7\uf0a7-]\s+")
_NUMBER = re.compile(r"\(?(?:\d{1,3}|[a-z])[.)]\s")
_LEADER = re.compile(r"(?:\. ?){5,}+")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){4}\s*+[\divxlc, ]++\Z")
_COMPOUND = re.compile(r"\b\w++(?:-\w++)++")
_MADE_UP_TITLE = re.compile(
    r"untitled.*|.*\.(?:docx?|dvi|tex|pdf|indd|odt|qxd)|microsoft word.*", re.IGNORECASE
)
_ENDS_SENTENCE = (".", ":", "!", "?", "。")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_WIDEST_INDENT = 120


def extract_pdf(body: bytes, url: str) -> Page:
    contents = read(body)
    size = body_size(contents.pages)
    pages = without_furniture(mark_headings(contents.pages, contents.bookmarks, size), size)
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


class _Writer:
    def __init__(self, lines: list[Line], size: float) -> None:
        self._lines = lines
        self._compounds = {word.lower() for line in lines for word in _COMPOUND.findall(line.text)}
        steps = Counter(
            round((above.baseline - below.baseline) / size, 1)
            for above, below in pairwise(lines)
            if above.page == below.page and 0.8 * size < above.baseline - below.baseline < 2.1 * size
        )
        # The least step that is common: in a page of short paragraphs, the commonest lies between them.
        self._leading = min((step for step, n in steps.items() if n * 4 >= max(steps.values())), default=1.2)

    def rows(self) -> Iterator[tuple[int, str]]:
        """Each line of the Markdown, with the page that it comes from."""
        for block in self._blocks():
            if block[0].level:
                yield block[0].page, f"{'#' * min(block[0].level, 6)} {literal(block[0].text)}"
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
        step = (above.baseline - line.baseline) / line.size
        has_turned = line.page != above.page or step < -1  # to the next page or column
        if block[0].pitch and above.pitch:
            return bool(line.pitch) and (has_turned or step < 3.5 * self._leading)
        if abs(line.size - above.size) > 0.15 * line.size or _CONTENTS_ENTRY.search(above.text[-40:]):
            return False
        if above.text.endswith(SOFT_HYPHEN) or (not has_turned and step < 0.5):
            return True
        has_ended = above.text.endswith(_ENDS_SENTENCE)
        if _BULLET.match(line.text) or (has_ended and (_NUMBER.match(line.text) or line.pitch)):
            return False
        if has_turned:
            return not has_ended and not line.pitch and line.text[0].islower()
        # A line was wrapped only if the next word would not have fitted on it.
        next_word = (len(line.text.partition(" ")[0]) + 4) * line.size * 0.6
        is_wrapped = right - above.right < next_word or (
            not has_ended and line.text[0].islower() and not line.pitch
        )
        is_indented = has_ended and len(block) > 1 and line.left - above.left > line.size * 0.8
        return step <= self._leading + 0.14 and is_wrapped and not is_indented

    def _code(self, block: list[Line]) -> Iterator[tuple[int, str]]:
        left = min(line.left for line in block)
        rows: list[tuple[int, str]] = []
        for above, line in pairwise([block[0], *block]):
            if line.page == above.page and above.baseline - line.baseline > 1.6 * self._leading * line.size:
                rows.append((line.page, ""))
            indent = round(min(_WIDEST_INDENT, (line.left - left) / line.pitch))
            rows.append((line.page, " " * indent + line.text.replace(SOFT_HYPHEN, "-")))
        pages = [block[0].page, *(page for page, _ in rows), block[-1].page]
        return zip(pages, fenced("\n".join(row for _, row in rows)).split("\n"), strict=True)

    def _paragraph(self, block: list[Line]) -> Iterator[tuple[int, str]]:
        """One line, or one for each page that the paragraph lies on, so that each page has its anchor."""
        page, pieces = block[0].page, [block[0].text]
        for line in block[1:]:
            if line.page != page and not pieces[-1].endswith(SOFT_HYPHEN):
                yield page, _prose(pieces)
                page, pieces = line.page, []
            elif pieces[-1].endswith(SOFT_HYPHEN):
                pieces[-1] = pieces[-1][:-1] + self._hyphen(pieces[-1][:-1], line.text)
            elif not (_UNSPACED.match(pieces[-1][-1]) and _UNSPACED.match(line.text)):
                pieces.append(" ")
            pieces.append(line.text)
        yield page, _prose(pieces)

    def _hyphen(self, before: str, after: str) -> str:
        """A hyphen at a line's end stays if the word has it elsewhere, or cannot be one word."""
        word = before.rpartition(" ")[2].lstrip("(“\"'") + "-" + after.partition(" ")[0].rstrip(".,;:)”\"'")
        is_syllable = after[0].islower() or word.isupper()
        return "" if is_syllable and word.lower() not in self._compounds else "-"


def _prose(pieces: list[str]) -> str:
    text = " ".join(_LEADER.sub(" … ", "".join(pieces)).replace(SOFT_HYPHEN, "-").split())
    bullet = _BULLET.match(text)
    text = literal(text[bullet.end() :] if bullet else text)
    return "- " * bool(bullet) + re.sub(r"(?<!\\)<(?=[a-zA-Z/!?])|\A>", r"\\\g<0>", text)
