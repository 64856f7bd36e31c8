"""The few lines of a passage that best show why it was found."""

import re
from collections.abc import Iterator

from crawler.parse.markdown.plain import plain_text
from crawler.search.bm25 import Sought
from crawler.store.index.terms import word_terms
from crawler.store.index.words import UNSPACED

Span = tuple[int, int]

_LENGTH = 240
_LEAD = 50  # characters shown before the first match
_OPENING_HEADINGS = re.compile(r"\A(?:#{1,6} .*\n+)+")
_TYPED_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f])+(?:\+\+|#)?")


def excerpt(text: str, sought: list[Sought]) -> tuple[str, tuple[Span, ...]]:
    """One line of plain text, and the spans in it that match the query."""
    # A hit shows its headings anyway, so they come again only if nothing else matches.
    for markdown in dict.fromkeys([_OPENING_HEADINGS.sub("", text), text]):
        line = " ".join(plain_text(markdown).split())
        if marks := list(_marks(line, sought)):
            break
    start, end = _bounds(line, _densest(marks))
    before, after = "… " * (start > 0), " …" * (end < len(line))
    shift = len(before) - start
    spans = [(left + shift, right + shift) for (left, right), _ in marks if start <= left and right <= end]
    return before + line[start:end] + after, _joined(spans)


def _marks(line: str, sought: list[Sought]) -> Iterator[tuple[Span, Sought]]:
    by_form = {form: each for each in sought for form in each.forms}
    typed = list(_TYPED_WORD.finditer(line))
    # Stemming takes time, and a plain word cannot match unless it starts as a term does.
    initials = {form[0] for form in by_form}
    distinct = {match[0] for match in typed}
    likely = [word for word in distinct if word[0] in initials or not (word.isascii() and word.islower())]
    found = {word: by_form[term] for word in likely for term in word_terms(word) if term in by_form}
    return ((match.span(), found[match[0]]) for match in typed if match[0] in found)


def _densest(marks: list[tuple[Span, Sought]]) -> int:
    """Where the run of matches starts whose different terms are worth most."""

    def worth(first: int) -> float:
        limit = marks[first][0][0] + _LENGTH - _LEAD
        near = marks[first : first + _LENGTH]
        return sum({each.term: each.worth for (_, right), each in near if right <= limit}.values())

    return marks[max(range(len(marks)), key=worth)][0][0] if marks else 0


def _bounds(line: str, first_match: int) -> Span:
    start = max(0, min(first_match - _LEAD, len(line) - _LENGTH))
    end = start + _LENGTH
    if start and (space := line.find(" ", start, first_match)) >= 0:
        start = space + 1
    if end < len(line) and (space := line.rfind(" ", end - 20, end + 1)) > first_match:
        end = space
    return start, end


def _joined(spans: list[Span]) -> tuple[Span, ...]:
    joined: list[Span] = []
    for left, right in spans:
        start = joined.pop()[0] if joined and joined[-1][1] == left else left
        joined.append((start, right))
    return tuple(joined)
