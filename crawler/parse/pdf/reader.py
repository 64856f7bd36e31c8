"""What PDFium knows of a PDF: its lines of text with their places and fonts, and its outline."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from crawler.models import Refusal
from crawler.parse.text import printable
from crawler.reasons import Reason

SOFT_HYPHEN = "\xad"

_LINE = re.compile(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?")  # PDFium marks a hyphen at a line's end, and runs on
_MONOSPACED = re.compile(
    rb"mon(?:o(?!type)|l)|courier|consol|menlo|monaco|typewriter|code|(?:cm|sf|ec|tx)\w{0,2}tt", re.I
)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\ufffe": SOFT_HYPHEN})
_USUAL_PITCH = 0.6
_WIDEST_GAP = 120


@dataclass(slots=True)
class Line:
    """Lengths are in points, from the page's lower left corner."""

    text: str
    page: int  # counted from 1
    left: float
    right: float
    baseline: float
    size: float
    pitch: float  # the width of a character if the line is monospaced, else 0
    level: int = 0  # of a heading
    breaks_code: bool = False  # it ends inside a path or an option, so no space follows


class Bookmark(NamedTuple):
    title: str
    level: int
    page: int
    top: float | None


class Contents(NamedTuple):
    title: str
    pages: list[list[Line]]
    bookmarks: list[Bookmark]


def read(body: bytes) -> Contents:
    monospaced: dict[bytes, bool] = {}
    try:
        with closing(pypdfium2.PdfDocument(body)) as pdf:
            pages = [_page_lines(pdf, index, monospaced) for index in range(len(pdf))]
            return Contents(_words(pdf.get_metadata_value("Title")), pages, list(_bookmarks(pdf)))
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise Refusal(Reason.ENCRYPTED_PDF if is_locked else Reason.UNREADABLE) from error
    except UnicodeDecodeError as error:
        raise Refusal(Reason.UNREADABLE) from error


def _words(text: str) -> str:
    return " ".join(printable(text).translate(_LIGATURES).split())


def _bookmarks(pdf: Any) -> Iterator[Bookmark]:
    for entry in pdf.get_toc():
        target = entry.get_dest()
        index = target.get_index() if target else None
        if index is not None and (title := _words(entry.get_title())):
            mode, view = target.get_view()
            top = view[1] if mode == pdfium.PDFDEST_VIEW_XYZ and len(view) > 1 else None
            yield Bookmark(title, entry.level + 1, index + 1, top or None)


def _page_lines(pdf: Any, index: int, monospaced: dict[bytes, bool]) -> list[Line]:
    with closing(pdf[index]) as page, closing(page.get_textpage()) as text_page:
        glyphs = _Glyphs(text_page, monospaced)
        lines = [glyphs.line(index + 1, range(*match.span())) for match in _LINE.finditer(glyphs.text)]
    return [line for line in lines if line.text]


class _Glyphs:
    """One page's characters. Asking about each is slow, so a line of prose is judged by a few."""

    def __init__(self, text_page: Any, monospaced: dict[bytes, bool]) -> None:
        self._monospaced = monospaced  # by font name, for the whole file
        self._name = ctypes.create_string_buffer(128)
        self._raw = text_page.raw
        self.text: str = text_page.get_text_range()
        if len(self.text) != text_page.count_chars():  # then places in the text are not character numbers
            codes = (pdfium.FPDFText_GetUnicode(self._raw, i) for i in range(text_page.count_chars()))
            self.text = "".join("\ufffe" if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)

    def line(self, page: int, span: range) -> Line:
        inked = [index for index in span if not self.text[index].isspace()]
        # Signs often come from another font than the words around them.
        letters = [index for index in inked if self.text[index].isalnum()]
        judged = letters or inked
        samples = {judged[-1], *judged[:: len(judged) // 6 + 1]}
        is_code = (all if letters else any)(self._is_monospaced(index, span) for index in samples)
        pitch = self._pitch(inked) if is_code else 0
        text = self._spaced(inked, pitch) if pitch else self.text[span.start : span.stop]
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").translate(_LIGATURES)
        text = printable(text).replace("\n", " ").strip()
        return Line(
            text=text,
            page=page,
            left=self._origin(inked[0])[0],
            right=self._box(inked[-1]).right,
            baseline=self._origin(inked[len(inked) // 2])[1],
            size=median_high(map(self._size, samples)),
            pitch=pitch,
            breaks_code=text.endswith(("/", "-", "_")) and self._is_monospaced(inked[-1], span),
        )

    def _origin(self, index: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._raw, index, x, y)
        return x.value, y.value

    def _pitch(self, inked: list[int]) -> float:
        steps = (self._origin(b)[0] - self._origin(a)[0] for a, b in pairwise(inked) if b == a + 1)
        return next((step for step in steps if step > 1), _USUAL_PITCH * self._size(inked[0]))

    def _box(self, index: int) -> Any:
        box = pdfium.FS_RECTF()
        pdfium.FPDFText_GetLooseCharBox(self._raw, index, box)
        return box

    def _size(self, index: int) -> float:
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._raw, index, matrix)
        return float(abs(pdfium.FPDFText_GetFontSize(self._raw, index) * (matrix.d or matrix.c))) or 1

    def _font(self, index: int) -> bytes:
        pdfium.FPDFText_GetFontInfo(self._raw, index, self._name, len(self._name), None)
        return self._name.value

    def _is_monospaced(self, index: int, line: range) -> bool:
        """Few fonts say so themselves, so the widths of a narrow and a wide letter decide."""
        font = self._font(index)
        if font not in self._monospaced:
            narrow, wide = (self._width(letters, font, line) for letters in ("ilt(,;", "mwnodguhpb"))
            if not narrow or not wide:
                return bool(_MONOSPACED.search(font))
            self._monospaced[font] = abs(narrow - wide) < 0.05 * wide
        return self._monospaced[font]

    def _width(self, letters: str, font: bytes, line: range) -> float:
        # The letters of a ligature share its box, so they tell nothing.
        places = (i for i in line if self.text[i] in letters and "f" not in self.text[max(0, i - 1) : i + 1])
        index = next((i for i in places if self._font(i) == font), None)
        return 0 if index is None else (self._box(index).right - self._box(index).left) / self._size(index)

    def _spaced(self, inked: list[int], pitch: float) -> str:
        """Monospaced text with as many spaces as its gaps are wide, where PDFium gives one."""
        pieces = [self.text[inked[0]]]
        for before, index in pairwise(inked):
            if index > before + 1:
                gap = (self._origin(index)[0] - self._origin(before)[0]) / pitch - 1
                pieces.append(" " * round(min(_WIDEST_GAP, max(1, gap))))
            pieces.append(self.text[index])
        return "".join(pieces)
