"""The URL fragment that lands on a heading or a term, carried through the Markdown as a mark on its line."""

from collections.abc import Mapping
from operator import attrgetter

from crawler.models import Anchor, Anchors
from crawler.parse.html.inline import PERMALINK_SIGNS
from crawler.parse.html.syntax import ANCHOR, quoted_fragment
from crawler.parse.html.tree import Node, classes, name_set

_ENDS = " "  # no fragment holds a space
_NOT_PLACES = name_set(
    "button input img svg g defs symbol use path rect circle mask clipPath linearGradient title desc filter"
)
_REACH = 8  # steps back and up from a heading


def end_mark(fragment: str) -> str:
    """Goes on the last line of the description that belongs to the term with this fragment."""
    return ANCHOR + _ENDS + quoted_fragment(fragment) + ANCHOR


def last_in(block: str) -> str:
    """The fragment whose mark ends a block."""
    return block[:-1].rpartition(ANCHOR)[2]


def without_marks(block: str) -> str:
    return "".join(block.split(ANCHOR)[::2]) if ANCHOR in block else block


def joined(lines: list[str], separator: str) -> str:
    """Several lines as one. Their marks go to its end, where all that reads a line expects them."""
    pieces = separator.join(lines).split(ANCHOR)
    return "".join(pieces[::2]) + "".join(ANCHOR + fragment + ANCHOR for fragment in pieces[1::2])


def take(marked: str, names: Mapping[str, str]) -> tuple[str, Anchors]:
    """The Markdown without its marks, and the line of each.

    `names` holds the qualified name that each fragment stands for, and under "" that of the page's subject.
    """
    pieces = marked.split(ANCHOR)
    names = {quoted_fragment(fragment): name for fragment, name in names.items()}
    found: dict[int, Anchor] = {}
    lines: dict[str, int] = {}
    line = 0
    for text, fragment in zip(pieces[::2], pieces[1::2], strict=False):
        line += text.count("\n")
        if not fragment.startswith(_ENDS):
            lines[fragment] = line
            if line not in found or (fragment in names and not found[line].name):
                found[line] = Anchor(line, fragment, names.get(fragment, ""))
        elif (start := lines.get(fragment[1:])) is not None:
            term = found[start]
            found[start] = Anchor(start, term.fragment, term.name, end=line + 1 if line > start else start)
    if "" in names and marked.startswith("#"):
        found[0] = found.get(0, Anchor(0, ""))._replace(name=names[""])
    # A line is cited by one fragment. Its others come after that one, since links may still use them.
    others = [Anchor(line, fragment) for fragment, line in lines.items() if found[line].fragment != fragment]
    in_order = sorted([*found.values(), *others], key=attrgetter("line"))
    return "".join(pieces[::2]), tuple(anchor.entry for anchor in in_order)


def of_heading(heading: Node, roots: set[int]) -> str | None:
    if heading.id and _links_to_itself_by_route(heading):
        return None
    return heading.id or _permalink(heading) or within(heading) or _around(heading, roots)


def _links_to_itself_by_route(heading: Node) -> bool:
    """As in Docsify, whose router would take the heading's id for the name of a missing page."""
    href = heading.child.attributes.get("href") if heading.child and heading.child.tag == "a" else None
    return href is not None and href.startswith("#/") and "?id=" in href


def _permalink(heading: Node) -> str | None:
    for link in heading.iter():
        href = link.attributes.get("href") or ""
        if href.startswith("#") and link.text(strip=True) in PERMALINK_SIGNS:
            return href[1:]
    return None


def within(node: Node) -> str | None:
    """The first name of a place in a node. The ids of its icons and controls are not places."""
    for inner in node.traverse():
        name = inner.id or (inner.attrs.get("name") if inner.tag == "a" else None)
        if name and inner.tag not in _NOT_PLACES and "indexterm" not in classes(inner):
            return name
    return None


def _around(heading: Node, roots: set[int]) -> str | None:
    """The section that the heading opens, or else an empty target just before it."""
    node, before = heading, None
    for _ in range(_REACH):
        if node.mem_id in roots:
            break
        if (previous := node.prev) is not None:
            if previous.text(strip=True):
                break
            node, before = previous, before or (within(previous) if previous.is_element_node else None)
        elif (parent := node.parent) is None:
            break
        elif parent.id and (
            parent.mem_id not in roots or (parent.tag == "section" and "main" not in parent.id)
        ):
            return parent.id
        else:
            node = parent
    return before
