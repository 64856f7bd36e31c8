"""Content that a generator's selectors miss.

Platforms change their markup without notice, and sites add to their themes. So a selector only says where the
content surely is: code, tables and prose that stand beside it in the page's main region are content too.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

from crawler.parse.html import roles
from crawler.parse.html.tree import Node, ancestors, classes, prose_size

_LEAST_PROSE = 300  # more than a request for feedback or a licence's line says
_ENDPOINT = re.compile(r"(?:GET|POST|PUT|PATCH|DEL(?:ETE)?|HEAD|OPTIONS)(?:/|https?://)", re.IGNORECASE)
_NOT_SHOWN = "dialog,[role=dialog],[hidden],[style*='display: none'],[style*='display:none']"


def holds_substance(box: Node) -> bool:
    """Whether a box has a listing or several sentences in it, and so cannot be mere furniture."""
    return any(child.css_first("pre") for child in box.iter()) or _has_prose(box)


def _has_prose(box: Node) -> bool:
    return sum(map(prose_size, box.css("p"))) > _LEAST_PROSE and box.css_first("textarea") is None


def add_to(roots: list[Node]) -> list[Node]:
    """The roots, and the boxes of the main region that hold what they lack, in the page's order."""
    holders = list(ancestors(roots[-1]))
    region = next(filter(_is_main, holders), None) or next(
        filter(_is_content_column, reversed(holders)), None
    )
    if region is None:
        return roots
    inside = {root.mem_id for root in roots}
    around = {box.mem_id for root in roots for box in ancestors(root)}
    known = cache(lambda: set().union(*map(_listings, roots)))  # seldom needed
    found = [box for box in _parts(region, around) if box.mem_id in inside or _is_content(box, known)]
    placed = {box.mem_id for box in found}
    return [root for root in roots if root.mem_id not in placed] + found


def _is_main(box: Node) -> bool:
    return box.tag == "main" or box.attributes.get("role") == "main"


def _is_content_column(box: Node) -> bool:
    """What stands for <main> on a page that has none."""
    return box.id in ("content-container", "content-area")


def _parts(region: Node, around: set[int]) -> Iterator[Node]:
    """The region, divided as little as will set the roots apart. `around` holds their ancestors."""
    waiting = [region]
    while waiting:
        box = waiting.pop()
        if box.mem_id in around:
            waiting += reversed(list(box.iter()))
        elif box.is_element_node:
            yield box


def _is_content(box: Node, known_listings: Callable[[], set[str]]) -> bool:
    if _ENDPOINT.match(box.text(strip=True)):
        return not _is_hidden(box) and not roles.is_frame(box) and box.css_first("a[href]") is None
    if box.css_first("pre,p,th") is None or _is_hidden(box):
        return False
    if listings := _listings(box):
        # A column beside the text often repeats its examples for wide screens.
        return not listings <= known_listings()
    if roles.is_frame(box) or roles.suggested_by(classes(box)):
        return False
    return box.css_first("thead ~ tbody td") is not None or _has_prose(box)


def _listings(box: Node) -> set[str]:
    return {listing.text(strip=True) for listing in box.css("pre")} - {""}


def _is_hidden(box: Node) -> bool:
    first = box.css_first(_NOT_SHOWN)
    return first is not None and first.mem_id == box.mem_id
