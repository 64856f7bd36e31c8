"""What a table's cell says when it holds only an icon, such as a tick or a cross."""

import math
import re

from crawler.parse.html.tree import Node, text_of

TICK, CROSS = "✓", "✗"

_ICON = "svg,i[class],span[class],img,[data-icon]"
_CONTROL = "a,button,input,[onclick],[class*=toggle]"
_NAMING = ("class", "data-icon", "data-testid", "href", "xlink:href", "src", "name", "icon", "style", "id")
_WORD = re.compile(r"[a-z]+|[A-Z][a-z]*")
_SIGNS = {
    **dict.fromkeys(("check", "checkmark", "checked", "tick", "done", "yes", "ok", "supported"), TICK),
    **dict.fromkeys(("cross", "xmark", "times", "close", "cancel", "clear", "unsupported", "ban"), CROSS),
    **dict.fromkeys(("minus", "dash"), "–"),
    **dict.fromkeys(("warning", "exclamation"), "⚠"),
}
# These two are also parts of utility classes, as in "gap-x-2" and "no-underline".
_SHORT_CROSS = re.compile(
    r"(?:icon|lucide|fa|bi|circle|compare|tabler)[-_](?:x|no)\b|(?:^|[#/])(?:x|no)(?:$|[.)]|-(?:mark|circle))"
)
_STRAIGHT_PATH = re.compile(r"[MmLl\d\s.,-]+")
_STEP = re.compile(r"([MmLl]?)[\s,]*(-?\d*\.?\d+)[\s,]*(-?\d*\.?\d+)")
_MOST_SHAPES = 8
_LONGEST_PATH = 200

Point = tuple[float, float]


class Icons:
    """Reads one table's icons. Those with no name and no known shape are numbered, so that they differ."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def in_cell(self, cell: Node) -> str:
        if (
            next(cell.iter(), None) is None
            or cell.css_first(_ICON) is None
            or cell.css_first(_CONTROL) is not None
        ):
            return ""
        parts = [part for part in cell.traverse() if part.is_element_node]
        if (
            said := _label(parts[1:])
            or _named_sign(parts[1:])
            or (text_of(cell) in _SIGNS and _SIGNS[text_of(cell)])
        ):
            return said
        if (drawing := cell.css_first("svg")) is None or not _is_icon(drawing):
            return ""
        colour = "".join(map(drawing.attrs.sget, ("class", "fill", "stroke", "color", "style")))
        outline = colour + "".join(shape.html or "" for shape in drawing.iter())
        return _drawn_sign(drawing) or f"(icon {self._numbers.setdefault(outline, len(self._numbers) + 1)})"


def _is_icon(drawing: Node) -> bool:
    """As against a chart or a picture, which has text or many shapes."""
    return drawing.css_first("text") is None and 1 < len(drawing.css("*")) <= _MOST_SHAPES


def _label(parts: list[Node]) -> str:
    for part in parts:
        label = (
            part.text() if part.tag == "title" else part.attrs.get("aria-label") or part.attrs.get("title")
        )
        if label and label.strip():
            return " ".join(label.split())
    return ""


def _named_sign(parts: list[Node]) -> str:
    for part in parts:
        for name in filter(None, map(part.attributes.get, _NAMING)):
            if _SHORT_CROSS.search(name):
                return CROSS
            words = [word.lower() for word in _WORD.findall(name)]
            if sign := next((_SIGNS[word] for word in words if word in _SIGNS), ""):
                return CROSS if "not" in words else sign
    return ""


def _drawn_sign(drawing: Node) -> str:
    """A tick is one stroke with a short arm and a long one. A cross is two slanting strokes."""
    strokes = [stroke for shape in drawing.css("path,polyline,line") for stroke in _strokes(shape)]
    if [len(stroke) for stroke in strokes] == [3]:
        left, corner, right = sorted(strokes[0])
        is_tick = corner[1] > max(left[1], right[1]) and math.dist(corner, right) > 1.2 * math.dist(
            left, corner
        )
        return TICK if is_tick else ""
    if [len(stroke) for stroke in strokes] == [2, 2]:
        slopes = [(end[0] - start[0]) * (end[1] - start[1]) for start, end in strokes]
        return CROSS if slopes[0] * slopes[1] < 0 else ""
    return ""


def _strokes(shape: Node) -> list[list[Point]]:
    """The corners of each stroke of a shape that is drawn with straight lines only."""
    ends = " ".join(shape.attrs.sget(name) for name in ("x1", "y1", "x2", "y2"))
    path = shape.attrs.get("d") or f"M{shape.attrs.get('points') or ends}"
    if len(path) > _LONGEST_PATH or not _STRAIGHT_PATH.fullmatch(path):
        return []
    strokes: list[list[Point]] = []
    x = y = 0.0
    is_relative = False
    for command, across, down in _STEP.findall(path):
        is_relative = command.islower() if command else is_relative
        x, y = float(across) + x * is_relative, float(down) + y * is_relative
        if command in ("M", "m") or not strokes:
            strokes.append([])
        strokes[-1].append((x, y))
    return strokes
