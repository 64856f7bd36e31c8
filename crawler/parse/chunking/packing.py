"""Fills chunks with one section's units. Every text that leaves here was counted and is within the budget."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from crawler.models import Chunking
from crawler.parse.chunking.tokens import Counted, Ruler
from crawler.parse.chunking.units import NO_FRAME, Cut, Unit, word_end

NO_HEADING = Counted("", 0)

# A unit's count includes the line feeds after it, which the end of a chunk drops.
_SLACK = 1


def tiny_size(chunking: Chunking) -> int:
    """Under this many tokens, a text says too little to stand alone."""
    return min(50, chunking.max_tokens // 4)


class Packer:
    """`heading` is repeated at the top of each chunk that starts at or after unit number `body`."""

    def __init__(
        self, units: list[Unit], heading: Counted, body: int, ruler: Ruler, chunking: Chunking
    ) -> None:
        self._units = units
        self._heading = heading
        self._body = body
        self._ruler = ruler
        self._budget = chunking.max_tokens
        self._overlap = chunking.overlap
        self._tiny = tiny_size(chunking)
        self._sums = [0, *accumulate([unit.tokens for unit in units])]

    def chunks(self) -> Iterator[tuple[Counted, int]]:
        """Each chunk's text, and the offset in the source at which it starts."""
        start = fresh = 0  # with overlap, the units from `start` to `fresh` were in the last chunk too
        while fresh < len(self._units):
            end, text = self._fill(start, fresh)
            if text is None and start < fresh:
                start += 1
                continue
            for part in [text] if text else self._squeeze(start):
                if part.text:
                    yield part, self._units[start].offset
            start, fresh = self._overlap_start(start, end), end

    def _fill(self, start: int, fresh: int) -> tuple[int, Counted | None]:
        top = self._heading if start >= self._body else NO_HEADING
        frame = self._units[start].frame
        room = self._budget + _SLACK - top.tokens - (self._ruler.count(frame.opener) if frame.opener else 0)
        furthest = bisect_right(self._sums, self._sums[start] + room) - 1
        while furthest > fresh:
            end = self._best_end(start, fresh, furthest)
            text = self._render(top, self._units[start:end], self._closer(end))
            if text.tokens <= self._budget:
                return end, text
            furthest = end - 1
            while (
                furthest > fresh + 1 and self._sums[end] - self._sums[furthest] < text.tokens - self._budget
            ):
                furthest -= 1
        return fresh + 1, None

    def _best_end(self, start: int, fresh: int, furthest: int) -> int:
        if furthest == len(self._units):
            return furthest
        # The first chunk leaves room for a tiny section before it, which would otherwise stand alone.
        most = self._budget - (0 if start else self._tiny)
        units, sums, cramped = self._units, self._sums, Cut.CRAMPED
        low, high = sums[fresh] + self._tiny, min(sums[fresh] + most, sums[-1] - self._tiny)
        merits = [
            (units[end].cut if low <= sums[end] <= high else min(units[end].cut, cramped), end)
            for end in range(fresh + 1, furthest + 1)
        ]
        return max(merits)[1]

    def _overlap_start(self, start: int, end: int) -> int:
        first = end
        while first > max(start + 1, self._body) and self._sums[end] - self._sums[first - 1] <= self._overlap:
            first -= 1
        while first < end and self._units[first].cut == Cut.HEADING:
            first += 1
        return first

    def _closer(self, end: int) -> str:
        return self._units[end].frame.closer if end < len(self._units) else ""

    def _render(self, top: Counted, units: list[Unit], closer: str) -> Counted:
        texts, tokens = [unit.text for unit in units], sum([unit.tokens for unit in units])
        if not closer and not any(map(str.strip, texts)):
            return NO_HEADING
        first, count = units[0], self._ruler.count
        if first.frame.opener:
            texts.insert(0, first.frame.opener)
            tokens += count(texts[0])
        elif first.text[:1] == " " and first.text[1:2] != " " and first.cut < Cut.LINE:
            texts[0] = first.text[1:]
            tokens += count(texts[0]) - first.tokens
        if closer:
            texts.append(closer if texts[-1].endswith("\n") else "\n" + closer)
            tokens += count(texts[-1])
        return self._ruler.join([top.text, *texts], top.tokens + tokens)

    def _squeeze(self, index: int) -> Iterator[Counted]:
        """A unit that does not fit under the heading gives up the heading, then its frame, then is cut."""
        unit = self._units[index]
        if (text := self._render(NO_HEADING, [unit], self._closer(index + 1))).tokens <= self._budget:
            yield text
        else:
            yield from self._halves(replace(unit, frame=NO_FRAME))

    def _halves(self, unit: Unit) -> Iterator[Counted]:
        if (text := self._ruler.measure(unit.text.rstrip())).tokens <= self._budget or len(unit.text) < 2:
            yield text
            return
        middle = word_end(unit.text, 0, len(unit.text) // 2)
        for half in unit.text[:middle], unit.text[middle:]:
            yield from self._halves(replace(unit, text=half))
