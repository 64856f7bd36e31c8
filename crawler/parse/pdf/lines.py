"""What a PDF's page is made of. Lengths are in points, from the page's lower left corner."""

from dataclasses import dataclass
from typing import NamedTuple

SOFT_HYPHEN = "\xad"


class Word(NamedTuple):
    """A word on a line, with where it begins and ends."""

    text: str
    left: float
    right: float


@dataclass(slots=True)
class Line:
    """A line of text, or a whole row of a table."""

    text: str
    page: int  # counted from 1
    left: float
    right: float
    baseline: float
    size: float
    pitch: float  # the width of a character if the line is monospaced, else 0
    level: int = 0  # of a heading
    breaks_code: bool = False  # it ends inside a path or an option, so no space follows
    words: tuple[Word, ...] = ()  # kept only until the page's tables are found
    cells: tuple[str, ...] = ()  # of a row
    opens_table: bool = False


class Stroke(NamedTuple):
    """A straight line that is drawn across or down the page."""

    place: float  # its height if it runs across, or else its distance from the left
    start: float
    end: float


class Ruling(NamedTuple):
    """The straight lines that are drawn on a page, which may frame a table."""

    across: list[Stroke]
    down: list[Stroke]


class Bookmark(NamedTuple):
    """An entry of a PDF's outline, and the place that it points to."""

    title: str
    level: int
    page: int
    top: float | None
