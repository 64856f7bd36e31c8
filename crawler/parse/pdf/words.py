"""Puts the words of one line together."""

import re
from itertools import groupby, pairwise

from crawler.parse.pdf.lines import Stroke, Word

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")

_WIDEST_GAP = 120


def with_underscores(words: list[Word], strokes: list[Stroke], size: float) -> list[Word]:
    """TeX draws an underscore as a stroke, which PDFium takes for a space."""
    joined = words[:1]
    for word in words[1:]:
        before = joined[-1]
        count = sum(before.right - 1 < stroke.start and stroke.end < word.left + 1 for stroke in strokes)
        if count and word.left - before.right < 0.6 * size * count:
            joined[-1] = Word(before.text + "_" * count + word.text, before.left, word.right)
        else:
            joined.append(word)
    return joined


def spaced(words: list[Word], pitch: float) -> str:
    """Monospaced text with as many spaces as its gaps are wide, where PDFium gives one."""
    gaps = [round(min(_WIDEST_GAP, max(1, (b.left - a.right) / pitch))) for a, b in pairwise(words)]
    return "".join(word.text + " " * gap for word, gap in zip(words, [*gaps, 0], strict=False))


def from_the_right(words: list[Word]) -> list[Word]:
    """Turn round a run of right-to-left words that came from the left."""
    ordered: list[Word] = []
    for is_right_to_left, group in groupby(words, lambda word: bool(RIGHT_TO_LEFT.search(word.text))):
        run = list(group)
        ordered += sorted(run, key=lambda word: -word.left) if is_right_to_left else run
    return ordered
