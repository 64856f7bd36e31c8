"""What PDFium knows of a PDF: its lines of text, the strokes that rule its tables, and its outline."""

import ctypes
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from crawler.models import Refusal
from crawler.parse.pdf.glyphs import Glyphs, cleaned
from crawler.parse.pdf.lines import Bookmark, Line, Ruling, Stroke
from crawler.parse.pdf.tables import with_tables
from crawler.reasons import Reason

_THICKEST_RULE = 3
_MOST_STROKES = 2_000  # a page with more is a drawing

Box = tuple[float, float, float, float]  # left, bottom, right, top


class Contents(NamedTuple):
    """All that is read from a PDF: its title, each page's lines, and its outline."""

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
    return " ".join(cleaned(text).split())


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
        ruling = _ruling(page.raw)
        lines = with_tables(Glyphs(text_page, ruling.across, monospaced).lines(index + 1), ruling)
    for line in lines:
        line.words = ()  # a long manual has millions
    return lines


def _ruling(page: Any) -> Ruling:
    ruling = Ruling([], [])
    for count, (left, bottom, right, top) in enumerate(_drawn(page)):
        if count > _MOST_STROKES:
            return Ruling([], [])
        if top - bottom <= min(_THICKEST_RULE, (right - left) / 2):
            ruling.across.append(Stroke((bottom + top) / 2, left, right))
        elif right - left <= _THICKEST_RULE < top - bottom:
            ruling.down.append(Stroke((left + right) / 2, bottom, top))
    return ruling


def _drawn(page: Any) -> Iterator[Box]:
    """The box of each thin shape on a page, and of each side of the other shapes that have an outline."""
    edges = [ctypes.c_float() for _ in range(4)]
    fill, outline = ctypes.c_int(), ctypes.c_int()
    for index in range(pdfium.FPDFPage_CountObjects(page)):
        shape = pdfium.FPDFPage_GetObject(page, index)
        if pdfium.FPDFPageObj_GetType(shape) != pdfium.FPDF_PAGEOBJ_PATH:
            continue
        pdfium.FPDFPageObj_GetBounds(shape, *edges)
        left, bottom, right, top = (edge.value for edge in edges)
        if min(right - left, top - bottom) <= _THICKEST_RULE:
            yield left, bottom, right, top
        elif pdfium.FPDFPath_GetDrawMode(shape, fill, outline) and outline.value:
            yield from _sides(shape)


def _sides(shape: Any) -> Iterator[Box]:
    matrix, x, y = pdfium.FS_MATRIX(), ctypes.c_float(), ctypes.c_float()
    pdfium.FPDFPageObj_GetMatrix(shape, matrix)
    points = []
    for index in range(min(_MOST_STROKES, pdfium.FPDFPath_CountSegments(shape))):
        segment = pdfium.FPDFPath_GetPathSegment(shape, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        across = matrix.a * x.value + matrix.c * y.value + matrix.e
        up = matrix.b * x.value + matrix.d * y.value + matrix.f
        points.append((across, up, pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_LINETO))
    for (x0, y0, _), (x1, y1, is_straight) in pairwise(points):
        if is_straight:
            yield min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
