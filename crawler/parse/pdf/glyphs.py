"""From a page's characters to its lines, spelt as a reader sees them."""

import ctypes
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median_high
from typing import Any

import pypdfium2.raw as pdfium

from crawler.parse.html.syntax import shifted_in_code
from crawler.parse.pdf.lines import SOFT_HYPHEN, Line, Stroke, Word
from crawler.parse.pdf.words import RIGHT_TO_LEFT, from_the_right, spaced, with_underscores
from crawler.parse.text import printable

_LINE = re.compile(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?")  # PDFium marks a hyphen at a line's end, and runs on
_WORD = re.compile(r"\S+")
_GAP = re.compile(r"\s+")
_MONOSPACED = re.compile(
    rb"mon(?:o(?!type)|l)|courier|consol|menlo|monaco|typewriter|code|(?:cm|sf|ec|tx)\w{0,2}tt", re.I
)
_LIGATURES = re.compile("[\ufb00-\ufb06\ufb50-\ufdf1\ufe70-\ufefc]")  # and Arabic's joined forms
_ACCENTS = dict(
    zip(
        "´`¨ˆ^˜~¸ˇ˘˚¯˙˝˛",
        "\u0301\u0300\u0308\u0302\u0302\u0303\u0303\u0327\u030c\u0306\u030a\u0304\u0307\u030b\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_USUAL_PITCH = 0.6
_WIDEST_UNDERSCORE = 9
_WIDEST_LETTER = 30
_LEAST_LINE_STEP = 6


def cleaned(text: str) -> str:
    if not text.isascii():
        text = (
            text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\ufffe", SOFT_HYPHEN)
        )
        text = _LIGATURES.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    return printable(text)


class Glyphs:
    """One page's characters. Asking about a font is slow, so a line is judged by a few of them."""

    def __init__(self, text_page: Any, across: list[Stroke], monospaced: dict[bytes, bool]) -> None:
        self._short_strokes = [stroke for stroke in across if stroke.end - stroke.start < _WIDEST_UNDERSCORE]
        self._monospaced = monospaced  # by font name, for the whole file
        self._name = ctypes.create_string_buffer(128)
        self._box = pdfium.FS_RECTF()
        self._raw = text_page.raw
        self._text: str = text_page.get_text_range()
        if len(self._text) != text_page.count_chars():  # then places in the text are not character numbers
            codes = (pdfium.FPDFText_GetUnicode(self._raw, i) for i in range(text_page.count_chars()))
            self._text = "".join("\ufffe" if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)
        self._spelling = list(self._text)  # what each character comes to
        self._x: list[float] = []
        self._y: list[float] = []
        x, y = ctypes.c_double(), ctypes.c_double()
        x_pointer, y_pointer = ctypes.pointer(x), ctypes.pointer(y)
        for index in range(len(self._text)):
            pdfium.FPDFText_GetCharOrigin(self._raw, index, x_pointer, y_pointer)
            self._x.append(x.value)
            self._y.append(y.value)

    def lines(self, page: int) -> list[Line]:
        return [line for span in self._spans() if (line := self._line(page, span)).text]

    def _spans(self) -> list[range]:
        """The characters of each line. PDFium also breaks a line around an exponent or an index."""
        spans: list[range] = []
        for span in self._runs():
            if spans and self._goes_on(spans[-1][-1], span[0]):
                span = range(spans.pop().start, span.stop)
            spans.append(span)
        return spans

    def _runs(self) -> Iterator[range]:
        """PDFium's lines, cut where it has run on into a line that opens with a small sign."""
        for match in _LINE.finditer(self._text):
            start, stop = match.start(), match.start() + len(match[0].rstrip())
            if self._y[start] - self._y[stop - 1] > _LEAST_LINE_STEP:
                for gap in _GAP.finditer(self._text, start, stop):
                    last, first = gap.start() - 1, gap.end()
                    if self._y[last] - self._y[first] > _LEAST_LINE_STEP and self._x[first] < self._x[last]:
                        yield range(start, last + 1)
                        start = first
            yield range(start, stop)

    def _goes_on(self, last: int, first: int) -> bool:
        if not -10 < self._x[first] - self._x[last] < 30 or self._text[last] == "\ufffe":
            return False
        size = max(self._size(last), self._size(first))
        gap = self._x[first] - self._edges(last)[1]
        return abs(self._y[first] - self._y[last]) < 0.7 * size and -0.7 * size < gap < 0.8 * size

    def _line(self, page: int, span: range) -> Line:
        places = [range(*word.span()) for word in _WORD.finditer(self._text, span.start, span.stop)]
        inked = [index for word in places for index in word]
        # Signs often come from another font than the words around them.
        letters = [index for index in inked if self._text[index].isalnum()]
        judged = letters or inked
        samples = {judged[-1], *judged[:: len(judged) // 6 + 1]}
        is_code = (all if letters else any)(self._is_monospaced(index, span) for index in samples)
        pitch = self._pitch(inked) if is_code else 0
        size, baseline = median_high(map(self._size, samples)), self._y[judged[len(judged) // 2]]
        for accent in _ACCENT.finditer(self._text, span.start, span.stop):
            self._place_accent(accent.start(), inked)
        if RIGHT_TO_LEFT.search(self._text, span.start, span.stop):
            words = self._in_reading_order(places)
        else:
            if len(set(map(self._y.__getitem__, inked))) > 1:
                size, baseline = self._mark_shifts(inked, judged) or (size, baseline)
            drawn = [stroke for stroke in self._short_strokes if -0.25 * size < stroke.place - baseline < 0.6]
            words = with_underscores(self._words(places, size), drawn, size)
        text = spaced(words, pitch) if pitch else " ".join(word.text for word in words)
        return Line(
            text=text,
            page=page,
            left=min((word.left for word in words), default=0),
            right=max((word.right for word in words), default=0),
            baseline=baseline,
            size=size,
            pitch=pitch,
            breaks_code=text.endswith(("/", "-", "_")) and self._is_monospaced(inked[-1], span),
            words=tuple(words),
        )

    def _words(self, places: list[range], size: float) -> list[Word]:
        """PDFium puts a space wherever the text steps up or back, so only a real gap parts two words."""
        words: list[Word] = []
        for place in places:
            text = cleaned("".join(self._spelling[place.start : place.stop]))
            left, right = self._x[place.start], self._edges(place[-1])[1]
            is_guess = bool(words) and -size < left - words[-1].right < 0.1 * size
            if is_guess and self._follows_change(place.start):
                before = words.pop()
                text, left, right = before.text + text, before.left, max(before.right, right)
            if text:
                words.append(Word(text, left, right))
        return words

    def _follows_change(self, first: int) -> bool:
        """Whether the space before this character stands beside an accent, an exponent or an index."""
        last = len(self._text[:first].rstrip()) - 1
        return any(self._spelling[index] != self._text[index] for index in (last, first))

    def _place_accent(self, accent: int, inked: list[int]) -> None:
        """TeX draws an accent as a character of its own, over its letter."""
        middle = sum(self._edges(accent)) / 2
        for index in (i for i in inked if 0 < middle - self._x[i] < _WIDEST_LETTER):
            left, right = self._edges(index)
            if self._text[index].isalpha() and self._text[index] not in _ACCENTS and left < middle < right:
                letter = self._spelling[index].replace("ı", "i").replace("ȷ", "j")
                self._spelling[index] = unicodedata.normalize("NFC", letter + _ACCENTS[self._text[accent]])
                self._spelling[accent] = ""
                return

    def _mark_shifts(self, inked: list[int], judged: list[int]) -> tuple[float, float] | None:
        """Respell what is raised or lowered, so that 2⁵³ is not 253. Returns the line's size and baseline."""
        counts = Counter(self._y[index] for index in judged)
        if self._is_turned(judged[0]):
            return None
        sizes = {y: self._size(index) for y, index in {self._y[i]: i for i in reversed(judged)}.items()}
        size = max(sizes.values())
        baseline = max((y for y in counts if sizes[y] > 0.9 * size), key=counts.__getitem__)
        visible = (index for index in inked if self._spelling[index])
        for side, group in groupby(visible, lambda index: _side(self._y[index] - baseline, size)):
            run = list(group)
            text = "".join(self._spelling[run[0] : run[-1] + 1])
            if side and self._is_script(run, text, abs(self._y[run[0]] - baseline), size):
                self._spelling[run[0] : run[-1] + 1] = [""] * (run[-1] + 1 - run[0])
                self._spelling[run[0]] = shifted_in_code("".join(text.split()), is_raised=side > 0)
        return size, baseline

    def _is_script(self, run: list[int], text: str, shift: float, size: float) -> bool:
        """Whether shifted text is an exponent, an index or a note's mark, not a sign or part of a logo."""
        if shift > 0.7 * size or not any(map(str.isalnum, text)):
            return False
        if text == "A" and self._text[run[0] - 1 : run[0] + 2] == "LAT":
            return False
        return self._size(run[0]) < 0.9 * size or (text.isdigit() and shift > 0.25 * size)

    def _in_reading_order(self, places: list[range]) -> list[Word]:
        """PDFium reverses only some of the right-to-left text that a file draws from the left."""
        words = []
        for place in places:
            for run in RIGHT_TO_LEFT.finditer(self._text, place.start, place.stop):
                clusters: list[list[int]] = []  # a letter with its marks
                for index in range(*run.span()):
                    if not clusters or not unicodedata.combining(self._text[index]):
                        clusters.append([])
                    clusters[-1].append(index)
                if self._x[clusters[0][0]] < self._x[clusters[-1][0]]:
                    clusters.sort(key=lambda cluster: -self._x[cluster[0]])
                    self._spelling[run.start() : run.end()] = [self._text[i] for c in clusters for i in c]
            edges = [edge for index in place for edge in self._edges(index)]
            words.append(
                Word(cleaned("".join(self._spelling[place.start : place.stop])), min(edges), max(edges))
            )
        return from_the_right([word for word in words if word.text])

    def _pitch(self, inked: list[int]) -> float:
        steps = (self._x[b] - self._x[a] for a, b in pairwise(inked) if b == a + 1)
        return next((step for step in steps if step > 1), _USUAL_PITCH * self._size(inked[0]))

    def _edges(self, index: int) -> tuple[float, float]:
        pdfium.FPDFText_GetLooseCharBox(self._raw, index, self._box)
        return self._box.left, self._box.right

    def _matrix(self, index: int) -> Any:
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._raw, index, matrix)
        return matrix

    def _is_turned(self, index: int) -> bool:
        return bool(abs(self._matrix(index).b) > 0.01)

    def _size(self, index: int) -> float:
        matrix = self._matrix(index)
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
        places = (
            i for i in line if self._text[i] in letters and "f" not in self._text[max(0, i - 1) : i + 1]
        )
        if (index := next((i for i in places if self._font(i) == font), None)) is None:
            return 0
        left, right = self._edges(index)
        return (right - left) / self._size(index)


def _side(shift: float, size: float) -> int:
    """1 above the baseline, -1 below it, and 0 on it."""
    return (shift > 0.15 * size) - (shift < -0.1 * size)
