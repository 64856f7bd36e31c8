"""The unified diff of two texts, in time that grows with their length and not with its square."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

_CONTEXT = 3
_MOST_PAIRS = 250_000  # of lines between two landmarks; a longer stretch is shown as replaced


def unified_diff(old: str, new: str, old_name: str, new_name: str) -> str:
    """As `diff -u` prints it. It is empty for equal texts."""
    before, after = _lines(old), _lines(new)
    lines = []
    for hunk in _Matcher(before, after).get_grouped_opcodes(_CONTEXT):
        lines.append(f"@@ -{_span(hunk[0][1], hunk[-1][2])} +{_span(hunk[0][3], hunk[-1][4])} @@")
        for kind, start, end, new_start, new_end in hunk:
            if kind == "equal":
                lines += [f" {line}" for line in before[start:end]]
            else:
                lines += [f"-{line}" for line in before[start:end]]
                lines += [f"+{line}" for line in after[new_start:new_end]]
    return "\n".join([f"--- {old_name}", f"+++ {new_name}", *lines, ""]) if lines else ""


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


class _Matcher(SequenceMatcher[str]):
    """A patience diff: lines that each text holds once are landmarks, and difflib works only between them.

    Alone, difflib takes minutes on a long page with many small changes.
    """

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for block in self._matches():
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (block.a, block.b):
                blocks[-1] = last._replace(size=last.size + block.size)
            elif block.size:
                blocks.append(block)
        return [*blocks, Match(len(self._before), len(self._after), 0)]

    def _matches(self) -> Iterator[Match]:
        a = b = 0
        for end_a, end_b in _landmarks(self._before, self._after):
            yield from _between(self._before[a:end_a], self._after[b:end_b], a, b)
            yield Match(end_a, end_b, 1)
            a, b = end_a + 1, end_b + 1
        yield from _between(self._before[a:], self._after[b:], a, b)


def _between(before: list[str], after: list[str], a: int, b: int) -> Iterator[Match]:
    """What two stretches with no landmark share. They start at the lines `a` and `b`."""
    head = _common_start(before, after)
    tail = _common_start(before[head:][::-1], after[head:][::-1])
    yield Match(a, b, head)
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    if 0 < len(old) * len(new) <= _MOST_PAIRS:
        for block in SequenceMatcher(None, old, new).get_matching_blocks():
            yield Match(a + head + block.a, b + head + block.b, block.size)
    yield Match(a + len(before) - tail, b + len(after) - tail, tail)


def _common_start(before: list[str], after: list[str]) -> int:
    differing = (n for n, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    return next(differing, min(len(before), len(after)))


def _landmarks(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The places of the most lines that each text holds once, and that come in the same order in both."""
    old_counts, new_counts = Counter(before), Counter(after)
    places = {line: b for b, line in enumerate(after) if old_counts[line] == new_counts[line] == 1}
    ends: list[int] = []  # for each length, the lowest place in `after` at which such a run ends
    previous: dict[int, int | None] = {}
    old_place = {places[line]: a for a, line in enumerate(before) if line in places}
    for b in old_place:
        length = bisect_left(ends, b)
        previous[b] = ends[length - 1] if length else None
        ends[length : length + 1] = [b]
    run = []
    place = ends[-1] if ends else None
    while place is not None:
        run.append((old_place[place], place))
        place = previous[place]
    return run[::-1]
