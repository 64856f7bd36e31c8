"""Finds a page's tables, by their ruling or by their aligned columns. Every word keeps its spelling."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

from crawler.parse.pdf.lines import SOFT_HYPHEN, Line, Ruling, Stroke, Word

Span = tuple[float, float]
Phrase = list[Word]  # words with no wide gap between them

_GAP = 0.85  # sizes of type: a wider gap may part two columns
_ROW_STEP = 2.6  # sizes of type: a row that is further down belongs to no table above
_TOUCHING = 3  # points
_WRAPPED_LINES = 12  # how far back up the next cell of a row may start
_LIST_MARK = re.compile(r"[^\w\s]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]+)[.)]|\[\w+\]|(?:[A-Z]|\d+)(?:\.\d+)+\.?")
_BULLETS = "•◦▪■●○‣∙·–-*\uf0b7\uf0a7"
_LEADER = re.compile(r"(?:\. ?){5}")


@dataclass
class _Tier:
    """The lines that share a baseline. A row of a table has one tier, or several if a cell wraps."""

    lines: list[Line]

    @property
    def baseline(self) -> float:
        return self.lines[0].baseline

    @property
    def size(self) -> float:
        return self.lines[0].size

    @cached_property
    def phrases(self) -> list[Phrase]:
        phrases: list[Phrase] = []
        for word in (word for line in self.lines for word in line.words):
            last = phrases[-1][-1] if phrases else None
            if not last or max(word.left - last.right, last.left - word.right) > _GAP * self.size:
                phrases.append([])
            phrases[-1].append(word)
        return phrases


def with_tables(lines: list[Line], ruling: Ruling) -> list[Line]:
    """The lines, with those of each table replaced by its rows."""
    for frame in _frames(ruling):
        lines = _with_ruled_table(lines, frame)
    for tiers in list(_aligned_runs(_tiers(lines))):
        if rows := _aligned_rows(tiers, ruling.across):
            lines = _replaced(lines, tiers, rows)
    return lines


def _replaced(lines: list[Line], tiers: list[_Tier], rows: list[Line]) -> list[Line]:
    taken = {id(line) for tier in tiers for line in tier.lines}
    first = next(index for index, line in enumerate(lines) if id(line) in taken)
    return lines[:first] + rows + [line for line in lines[first:] if id(line) not in taken]


def _tiers(lines: list[Line]) -> list[_Tier]:
    """Join lines that stand side by side and come soon after each other, unlike a page's two columns."""
    tiers: list[_Tier] = []
    for line in lines:
        beside = (t for t in tiers[-_WRAPPED_LINES:] if abs(t.baseline - line.baseline) < 0.3 * line.size)
        if (tier := next(beside, None)) and line.left > tier.lines[-1].right:
            tier.lines.append(line)
        else:
            tiers.append(_Tier([line]))
    return tiers


def _frames(ruling: Ruling) -> Iterator[Ruling]:
    """The groups of strokes that hang together and have at least two that run down."""
    groups: list[tuple[float, list[Stroke]]] = []  # each with its top
    for stroke in sorted(ruling.down, key=lambda stroke: stroke.start):
        top, group = groups.pop() if groups and stroke.start < groups[-1][0] + _TOUCHING else (0, [])
        group.append(stroke)
        groups.append((max(top, stroke.end), group))
    for top, down in groups:
        across = [
            stroke
            for stroke in ruling.across
            if stroke.place - down[0].start > -_TOUCHING and stroke.place < top + _TOUCHING
        ]
        for left, right in _merged([(stroke.start, stroke.end) for stroke in across], _TOUCHING):
            own = [stroke for stroke in down if left - _TOUCHING < stroke.place < right + _TOUCHING]
            if own:
                yield Ruling([stroke for stroke in across if left <= stroke.start <= right], own)


def _merged(spans: list[Span], reach: float) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1] + reach:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _with_ruled_table(lines: list[Line], frame: Ruling) -> list[Line]:
    left, right = min(s.start for s in frame.across), max(s.end for s in frame.across)
    bottom, top = min(s.start for s in frame.down), max(s.end for s in frame.down)
    inside = [x for x in lines if x.words and bottom < x.baseline < top and left - _TOUCHING < x.left < right]
    tiers = _tiers(sorted(inside, key=lambda line: (-round(line.baseline), line.left)))
    inner = [stroke for stroke in frame.down if left + _TOUCHING < stroke.place < right - _TOUCHING]
    if inner:
        edges = [start for start, _ in _merged([(s.place, s.place) for s in inner], 2 * _TOUCHING)]
        pieces = {id(tier): _between(tier, inner) for tier in tiers}
        while tiers and not _crossing(inner, tiers[0]):
            del tiers[0]  # a caption inside the frame
    elif 4 * sum(bool(line.pitch) for line in inside) > 3 * len(inside):
        return lines  # a framed listing
    else:
        pieces = {id(tier): tier.phrases for tier in tiers}
        while tiers and len(pieces[id(tiers[0])]) < 2:
            del tiers[0]
        columns = _columns([phrase for tier in tiers for phrase in pieces[id(tier)]], tiers)
        edges = [start for start, _ in columns[1:]]
        if sum(len(pieces[id(tier)]) > 1 for tier in tiers) < 2 or _is_list([pieces[id(t)] for t in tiers]):
            return lines
    rows = _rows(tiers, [_cells(pieces[id(tier)], edges) for tier in tiers], frame.across)
    filled = sum(bool(cell) for row in rows for cell in row.cells)
    # A chart has lines and labels too, but most of its cells are empty.
    is_table = len(rows) > 1 and len(rows[0].cells) > 1 and filled > 0.45 * len(rows) * len(rows[0].cells)
    return _replaced(lines, tiers, rows) if is_table else lines


def _crossing(down: list[Stroke], tier: _Tier) -> list[float]:
    return sorted(stroke.place for stroke in down if stroke.start < tier.baseline + 1 < stroke.end)


def _between(tier: _Tier, down: list[Stroke]) -> list[Phrase]:
    """A tier's words, parted by the strokes that cross it. Each phrase counts as starting at its stroke."""
    places = _crossing(down, tier)
    phrases = []
    for line in tier.lines:
        for index, words in groupby(line.words, lambda word: bisect_left(places, word.left + 1)):
            start = places[index - 1] if index else float("-inf")
            phrases.append([word._replace(left=start) for word in words])
    return phrases


def _span(phrase: Phrase) -> Span:
    return min(word.left for word in phrase), max(word.right for word in phrase)


def _columns(phrases: list[Phrase], tiers: list[_Tier]) -> list[Span]:
    return _merged(list(map(_span, phrases)), 0.4 * tiers[0].size if tiers else 0)


def _aligned_runs(tiers: list[_Tier]) -> Iterator[list[_Tier]]:
    """Runs of tiers down which the gaps between phrases stay open."""
    run: list[_Tier] = []
    columns: list[Span] = []
    for tier in tiers:
        spans = list(map(_span, tier.phrases))
        wider = _merged(columns + spans, 0.4 * tier.size)
        is_near = bool(run) and 0 < run[-1].baseline - tier.baseline < _ROW_STEP * tier.size
        keeps_gaps = len(wider) >= max(len(columns), len(spans))
        wraps_cell = len(spans) == 1 and is_near and run[-1].baseline - tier.baseline < 1.45 * tier.size
        if is_near and keeps_gaps and (len(spans) > 1 or wraps_cell):
            run.append(tier)
            columns = wider
            continue
        yield run
        run, columns = ([tier], spans) if len(spans) > 1 else ([], [])
    yield run


def _aligned_rows(tiers: list[_Tier], across: list[Stroke]) -> list[Line]:
    """The rows of a run, or none if it is code, a list, a table of contents or prose with wide spaces."""
    if len(tiers) < 2:
        return []
    pieces = [tier.phrases for tier in tiers]
    lines = [line for tier in tiers for line in tier.lines]
    columns = _columns([phrase for phrases in pieces for phrase in phrases], tiers)
    full = [phrases for phrases in pieces if len(phrases) > 1]
    if len(columns) < 2 or len(full) < 2:
        return []
    # Two columns line up by chance more easily than three.
    if len(columns) == 2 and (len(full) < 3 or 2 * len(full) < len(pieces)):
        return []
    is_code = 2 * sum(bool(line.pitch) for line in lines) > len(lines) and bool(lines[0].pitch)
    if is_code or _is_list(full) or any(_LEADER.search(line.text) for line in lines):
        return []
    for start, end in columns:
        spans = [span for phrases in full for span in map(_span, phrases) if start <= span[0] <= end]
        if not _is_aligned(spans):
            return []
    edges = [start for start, _ in columns[1:]]
    spanning = [stroke for stroke in across if stroke.start < edges[0] and stroke.end > columns[0][1] - 1]
    rows = _rows(tiers, [_cells(phrases, edges) for phrases in pieces], spanning)
    return rows if len(rows) > 1 and not _is_other_layout(rows) else []


def _is_other_layout(rows: list[Line]) -> bool:
    """Whether aligned rows are a chain of equations, or definitions that are labelled "[Function]"."""
    columns = list(zip(*(row.cells for row in rows), strict=True))
    are_labelled = all(cell.startswith("[") and cell.endswith("]") for cell in columns[-1])
    return are_labelled or any(set(column) - {""} == {"="} for column in columns)


def _is_list(tiers: list[list[Phrase]]) -> bool:
    """Whether the first column holds only bullets or numbers."""
    marks = [" ".join(word.text for word in phrases[0]) for phrases in tiers if len(phrases) > 1]
    if max(map(len, tiers)) == 2 and all(mark.isdigit() or _LIST_MARK.fullmatch(mark) for mark in marks):
        return True
    if all(map(str.isdecimal, marks)) and len(set(map(len, tiers))) > 1:
        return True  # a listing with numbered lines
    return all(mark in _BULLETS or (len(mark) > 1 and _LIST_MARK.fullmatch(mark)) for mark in marks)


def _is_aligned(spans: list[Span]) -> bool:
    """Whether the cells of a column, its heading aside, share their left edge, right edge or middle."""
    cells = spans[1:] if len(spans) > 2 else spans
    for places in zip(*((left, right, (left + right) / 2) for left, right in cells), strict=True):
        median = sorted(places)[len(places) // 2]
        if sum(abs(place - median) < 2 for place in places) >= 0.7 * len(places):
            return True
    return not cells


def _cells(phrases: list[Phrase], edges: list[float]) -> list[str]:
    cells: list[list[str]] = [[] for _ in range(len(edges) + 1)]
    for phrase in phrases:
        cells[bisect_right(edges, _span(phrase)[0] + 0.5)] += (word.text for word in phrase)
    return [" ".join(words) for words in cells]


def _rows(tiers: list[_Tier], cells: list[list[str]], across: list[Stroke]) -> list[Line]:
    """Gather tiers into rows. A soft hyphen stays in a cell, for the writer to judge."""
    if not tiers:
        return []
    heights = sorted(stroke.place for stroke in across)
    bands = [bisect_left(heights, tier.baseline) for tier in tiers]
    steps = [above.baseline - below.baseline for above, below in pairwise(tiers)]
    is_ruled = len(set(bands)) > 2 and max(map(bands.count, set(bands))) < 0.6 * len(bands)
    is_padded = bool(steps) and min(steps) < 0.8 * sorted(steps)[len(steps) * 2 // 3]
    rows: list[tuple[_Tier, list[str]]] = [(tiers[0], cells[0])]
    for index, step in enumerate(steps, 1):
        is_partial = not cells[index][0] or not any(cells[index][1:])
        is_close = is_padded and step < 1.1 * min(steps) and not all(cells[index])
        is_wrap = is_ruled or is_close or (is_partial and step < 1.45 * tiers[index].size)
        if bands[index] == bands[index - 1] and is_wrap:
            rows[-1][1][:] = map(_wrapped, rows[-1][1], cells[index])
        else:
            rows.append((tiers[index], cells[index]))
    used = [column for column in range(len(cells[0])) if any(row[column] for _, row in rows)]
    lines = [
        replace(tier.lines[0], text=" ".join(row), pitch=0, words=(), cells=tuple(row[i] for i in used))
        for tier, row in rows
    ]
    lines[0].opens_table = True
    return lines


def _wrapped(above: str, below: str) -> str:
    return above + below if above.endswith(SOFT_HYPHEN) else f"{above} {below}".strip()
