"""What is known of each text of a page, as numbers for the model. Any change here needs a new training."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

from crawler.parse.html.articles.boxes import Box
from crawler.parse.html.articles.signs import GENRES

_WORD = re.compile(r"[^\W\d_]{2,}")
_DIGIT = re.compile(r"\d")
_PRICE = re.compile(r"[$€£¥₹] ?\d|\d ?[€£]")
_SENTENCE_ENDS = (".", "!", "?", "。", "”", '"', ":")
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_NEAR = 3  # boxes around a text whose names count as its own
_SHORT = 120  # characters; the words of a longer text say little about its part in the page
_PROSE = 80
_KEY = 40
_NO_TITLE = 1e9
_SCALES = 4  # ever larger boxes around a text


def clues(box: Box) -> set[str]:
    """The names of a text's own box, of those near it and of those far out, and its first words."""
    lineage = list(box.lineage())
    found = {f"own {name}" for name in box.names}
    found.update(f"near {name}" for outer in lineage[:_NEAR] for name in outer.names)
    found.update(f"in {name}" for outer in lineage for name in outer.names)
    said = box.text[:_SHORT].lower()
    return found.union(
        f"{'says' if len(box.text) < _SHORT else 'opens'} {word}" for word in _WORD.findall(said)
    )


@dataclass(slots=True)
class _Sum:
    """Characters of text in a box and all within it, by what is true of them."""

    size: int = 0
    linked: int = 0
    voted: float = 0
    named: float = 0
    prose: int = 0
    texts: int = 0

    def add(self, other: "_Sum") -> None:
        self.size += other.size
        self.linked += other.linked
        self.voted += other.voted
        self.named += other.named
        self.prose += other.prose
        self.texts += other.texts

    def shares(self) -> list[float]:
        size = self.size or 1
        return [self.linked / size, self.voted / size, self.named / size, self.prose / size]


class Features:
    """Describes the texts of one page. `vote` is the text that trafilatura takes for its article."""

    def __init__(
        self, boxes: list[Box], vote: str, name_score: Callable[[Box], float], genres: frozenset[str]
    ) -> None:
        self._genres = [genre in genres for genre in GENRES]
        self.texts = [box for box in boxes if box.text]
        squeezed = "".join(vote.split())
        self._own = {box: _measure(box, squeezed, name_score(box)) for box in self.texts}
        self._sums = {box: _Sum() for box in boxes}
        for box in reversed(boxes):
            if box.text:
                self._sums[box].add(self._own[box])
            if box.parent:
                self._sums[box.parent].add(self._sums[box])
        self._page = self._sums[boxes[0]]
        self._kinds = Counter(box.kind for box in boxes if self._sums[box].size)
        self._siblings = Counter((box.parent, box.kind) for box in boxes)
        self._repeats = Counter(box.text for box in self.texts)
        self._core = max(boxes, key=self._held_prose)
        titles = [box for box in self.texts if box.tag == "h1"]
        self.title = max(titles, key=lambda box: self._own[box].named / len(box.text), default=None)
        self._around_core = set(self._core.lineage())
        self._around_title = set(self.title.lineage()) if self.title else {boxes[0]}

    def _held_prose(self, box: Box) -> float:
        """How much likely content lies directly in a box or its children."""
        own = (self._own[part] for part in (box, *box.children) if part.text)
        return sum(part.prose * (part.named + part.voted) / part.size for part in own)

    def rows(self) -> list[list[float]]:
        """One row of numbers for each text, in the page's order."""
        own = [self._own[box] for box in self.texts]
        places = [0, *accumulate(part.size - part.linked for part in own)]
        votes = [0, *accumulate(part.voted for part in own)]
        title = self.texts.index(self.title) if self.title else 0
        brief = [[part.size, *part.shares()[:3]] for part in own]
        edge = [[0.0] * 4] * 2
        brief = [*edge, *brief, *edge]
        page = [self._page.size, *self._page.shares(), self._sums[self._core].size / self._page.size]
        heading, seen, rows = [0.0, 0.0, 0.0, 0.0, 0.0], set(), []
        for number, box in enumerate(self.texts):
            if level := _HEADING_LEVELS.get(box.tag, 0):
                heading = [*brief[number + 2][1:], level, number]
            rows.append(
                [
                    *_wording(box.text),
                    *own[number].shares()[:3],
                    level,
                    self._repeats[box.text],
                    box.text in seen,
                    self._kinds[box.kind],
                    places[number] / (places[-1] or 1),
                    places[number] - places[title] if self.title else _NO_TITLE,
                    number - title,
                    votes[number] / (votes[-1] or 1),
                    *(value for step in (0, 1, 3, 4) for value in brief[number + step]),
                    *heading[:4],
                    number - heading[4],
                    *self._surroundings(box),
                    *page,
                    *self._genres,
                ]
            )
            seen.add(box.text)
        return rows

    def _surroundings(self, box: Box) -> list[float]:
        lineage = list(box.lineage())
        values: list[float] = [
            max(self._siblings[outer.parent, outer.kind] for outer in lineage[1:] or lineage)
        ]
        for shared in (self._around_core, self._around_title):
            # The branch that leads here from the box that this text shares with the article, or the title.
            steps = next(step for step, outer in enumerate(lineage) if outer in shared)
            branch = lineage[max(0, steps - 1)]
            values += (steps, self._core.depth - lineage[steps].depth, *self._described(branch))
            values.append(self._sums[lineage[steps]].size / self._page.size)
        for outer in self._larger(lineage):
            values += self._described(outer)
        return values

    def _larger(self, lineage: list[Box]) -> Iterable[Box]:
        """The boxes around a text that each hold at least twice as much as the one before."""
        found, least = [], 2 * len(lineage[0].text)
        for outer in lineage:
            if self._sums[outer].size >= least:
                found.append(outer)
                least = 2 * self._sums[outer].size
        return (found + lineage[-1:] * _SCALES)[:_SCALES]

    def _described(self, box: Box) -> list[float]:
        total = self._sums[box]
        return [
            total.size / self._page.size,
            total.size / total.texts,
            total.voted / (self._page.voted or 1),
            self._siblings[box.parent, box.kind],
            *total.shares(),
        ]


def _measure(box: Box, vote: str, name_score: float) -> _Sum:
    size, squeezed = len(box.text), box.text.replace(" ", "")
    keys = {squeezed[:_KEY], squeezed[-_KEY:]}
    voted = sum(key in vote for key in keys) / len(keys)
    linked = min(size, box.linked)
    return _Sum(size, linked, size * voted, size * name_score, (size - linked) * (size > _PROSE), 1)


def _wording(text: str) -> list[float]:
    start = text[:_SHORT]
    return [
        len(text),
        text.endswith(_SENTENCE_ENDS),
        text.endswith(("…", "...", "…]", "...]")),
        text.count(", ") + text.count(". "),
        len(_DIGIT.findall(start)) / len(start),
        sum(map(str.isupper, start)) / len(start),
        _PRICE.search(start) is not None,
    ]
