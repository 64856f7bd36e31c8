"""What PDFium knows of a PDF: its lines of text with their places and fonts, and its outline."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from crawler.models import Refusal
from crawler.parse.text import printable
from crawler.reasons import Reason

SOFT_HYPHEN = "\xad"

_LINE = re.compile(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?")  # PDFium marks a hyphen at a line's end, and runs on
_MONOSPACED = re.compile(
    rb"mono(?!type)|courier|consol|menlo|monaco|typewriter|code|(?:cm|sf|ec|tx)\w{0,2}tt", re.I
)
_FIXED_PITCH = 1
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\ufffe": SOFT_HYPHEN})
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
    try:
        with closing(pypdfium2.PdfDocument(body)) as pdf:
            pages = [_page_lines(pdf, index) for index in range(len(pdf))]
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


def _page_lines(pdf: Any, index: int) -> list[Line]:
    with closing(pdf[index]) as page, closing(page.get_textpage()) as text_page:
        glyphs = _Glyphs(text_page)
        lines = [glyphs.line(index + 1, *match.span()) for match in _LINE.finditer(glyphs.text)]
    return [line for line in lines if line.text]


class _Glyphs:
    """One page's characters. Asking about each is slow, so a line of prose is judged by a few."""

    def __init__(self, text_page: Any) -> None:
        self._raw = text_page.raw
        self.text: str = text_page.get_text_range()
        if len(self.text) != text_page.count_chars():  # then places in the text are not character numbers
            codes = (pdfium.FPDFText_GetUnicode(self._raw, i) for i in range(text_page.count_chars()))
            self.text = "".join("\ufffe" if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)

    def line(self, page: int, start: int, end: int) -> Line:
        inked = [index for index in range(start, end) if not self.text[index].isspace()]
        first, middle, last = inked[0], inked[len(inked) // 2], inked[-1]
        samples = {first, last, *inked[:: len(inked) // 6 + 1]}
        box = self._box(first)
        pitch = box.right - box.left if all(map(self._is_monospaced, samples)) else 0
        text = self._spaced(inked, pitch) if pitch > 0 else self.text[start:end]
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").translate(_LIGATURES)
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._raw, middle, x, y)
        text = printable(text).replace("\n", " ").strip()
        return Line(text, page, box.left, self._box(last).right, y.value, self._size(middle), max(pitch, 0))

    def _box(self, index: int) -> Any:
        box = pdfium.FS_RECTF()
        pdfium.FPDFText_GetLooseCharBox(self._raw, index, box)
        return box

    def _size(self, index: int) -> float:
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._raw, index, matrix)
        return float(abs(pdfium.FPDFText_GetFontSize(self._raw, index) * (matrix.d or matrix.c))) or 1

    def _is_monospaced(self, index: int) -> bool:
        name, flags = ctypes.create_string_buffer(128), ctypes.c_int()
        pdfium.FPDFText_GetFontInfo(self._raw, index, name, len(name), flags)
        return bool(flags.value & _FIXED_PITCH or _MONOSPACED.search(name.value))

    def _spaced(self, inked: list[int], pitch: float) -> str:
        """Monospaced text with as many spaces as its gaps are wide, where PDFium gives one."""
        pieces = [self.text[inked[0]]]
        for before, index in pairwise(inked):
            if index > before + 1:
                gap = (self._box(index).left - self._box(before).right) / pitch
                pieces.append(" " * round(min(_WIDEST_GAP, max(1, gap))))
            pieces.append(self.text[index])
        return "".join(pieces)
