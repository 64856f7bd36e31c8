"""The walk over a content tree, and the Markdown blocks that it gathers.

Elements with no meaning of their own are entered without recursion, so a page may nest them to the limit.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from crawler import limits
from crawler.parse.html import fields, leftovers, syntax
from crawler.parse.html.links import LinkResolver
from crawler.parse.html.tree import Attributes, Node, name_set, too_deep

Rule = Callable[["Writer", Node, Attributes], bool]
"""Writes an element and returns True, or returns False to leave it to the next rule."""

BLOCK_TAGS = name_set(
    "address article aside blockquote body caption center dd details dir div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav noframes ol p pre "
    "section summary table tbody td tfoot th thead tr ul"
)
_MARGIN = " \t\r\n\xa0\u200b\u3000" + syntax.BREAK
_DEEPEST_STRUCTURE = 40  # lists, quotations and tables inside this many others are written flat


@dataclass(frozen=True)
class Rules:
    """An element is offered to the rule for its class, then for its other attributes, then for its tag."""

    by_class: Callable[[str | None], Rule | None]
    by_attribute: Mapping[str, Rule]
    by_tag: Mapping[str, Rule]
    by_tag_in_line: Mapping[str, Rule]  # where no block can stand, as in a heading or a table cell


class Writer:
    """Walks content nodes, offers each to its rules, and gathers the Markdown that they write."""

    def __init__(
        self, rules: Rules, resolver: LinkResolver, *, whole_page: bool, keep_menus: int = 0
    ) -> None:
        self.rules = rules
        self.resolver = resolver
        self.whole_page = whole_page  # the root may hold the site's frame, so more is under suspicion
        self.keep_menus = keep_menus  # lists of other pages up to this rank are content
        self.dropped_menus = [0, 0, 0]  # characters left out, by rank
        self.blocks: list[str] = []
        self.parts: list[str] = []  # the paragraph being gathered
        self.paragraph_count = 0
        self.cell_count = 0
        self.in_line = False
        self.in_label = False  # in a heading or a term, where emphasis and self-links add nothing
        self.emphasised = False
        self.open_link: tuple[int, str] | None = None  # (its first part, its target)
        self.last_code = ("", "")  # (the part, its text), to join code spans that touch
        self.tab_labels: dict[int | str | None, str] = {}  # by the address or id of a panel still to come
        self.target = ""  # the mark of a fragment that lands on the next block
        self.has_tex: Callable[[], bool] = lambda: False  # whether a script sets formulas in the text
        self.screen_copies: dict[str, Node] = {}  # boxes that only some screens show, by their text
        self.listed: set[int] = set()  # lines of code that were written with the one before them
        self.roots: set[int] = set()
        self._last_box = "div"  # the tag of the block that opened last
        self._boxed: set[str] = set()  # texts that stood in a <div>, and in no paragraph or term
        self._last_leaf: Node | None = None  # the last element that held just one text
        self._depth = 0

    def walk(self, nodes: Iterator[Node]) -> None:
        """Write nodes and all that they hold. This loop is where extraction spends its time."""
        self._depth += 1
        rules, parts, labels = self.rules, self.parts, self.tab_labels
        by_class, by_attribute = rules.by_class, rules.by_attribute
        by_tag = rules.by_tag_in_line if self.in_line or self._depth > _DEEPEST_STRUCTURE else rules.by_tag
        entered: list[tuple[Iterator[Node], bool]] = []
        while True:
            for node in nodes:
                if (text := node.text_content) is not None:
                    if parts or not text.isspace():
                        parts.append(text)
                    continue
                if labels:
                    self.add_label(labels.pop(node.mem_id, "") or labels.pop(node.id, ""))
                attributes = node.attributes
                for name in attributes:
                    rule = by_class(attributes[name]) if name == "class" else by_attribute.get(name)
                    if rule and rule(self, node, attributes):
                        break
                else:
                    tag = node.tag or ""
                    if (rule := by_tag.get(tag)) and rule(self, node, attributes):
                        continue
                    if is_block := tag in BLOCK_TAGS:
                        if parts:
                            self.flush()
                        self._last_box = tag
                    if (child := node.first_child) is None:
                        continue
                    # The commonest element holds one text, and is not worth entering.
                    if child.next is None and (text := child.text_content) is not None:
                        if parts or not text.isspace():
                            parts.append(text)
                        self._last_leaf = node
                        if is_block:
                            self.flush()
                        continue
                    entered.append((nodes, is_block))
                    nodes = node.iter(True)
                    break
            else:
                if not entered:
                    break
                if len(entered) > limits.NESTING:
                    raise too_deep()
                nodes, is_block = entered.pop()
                if is_block and parts:
                    self.flush()
        self._depth -= 1

    @property
    def is_flat(self) -> bool:
        return self.in_line or self._depth > _DEEPEST_STRUCTURE

    def flush(self) -> None:
        """End the paragraph."""
        if self.open_link:
            self.close_link()
        self.paragraph_count += 1
        if not (parts := self.parts):
            return
        raw = parts[0] if len(parts) == 1 else fields.spaced(parts, self._last_leaf)
        parts.clear()
        if ("$" in raw or "\\" in raw) and (kept := syntax.keep_tex(raw)) != raw and self.has_tex():
            raw = kept
        if not (line := syntax.finish(raw)):
            return
        first = len(self.blocks)
        if not self.in_line:
            self.blocks += syntax.paragraphs(line)
        elif syntax.BREAK in line:
            self.blocks += filter(None, map(str.strip, line.split(syntax.BREAK)))
        else:
            self.blocks.append(line)
        if self.target:
            self._place_target(first)
        if self._last_box == "div":
            self._boxed.update(self.blocks[first:])

    def _place_target(self, number: int) -> None:
        if number < len(self.blocks) and not self.in_label:
            line, line_feed, rest = self.blocks[number].partition("\n")
            self.blocks[number], self.target = line + self.target + line_feed + rest, ""

    def close_link(self) -> None:
        """Link the text gathered since the link opened. A link around blocks goes to the first with text."""
        assert self.open_link
        start, target = self.open_link
        if len(label := self.parts[start:]) > 1:
            self.parts[start:] = [fields.spaced(label)]
        if self.wrap(start, lambda label: syntax.link(label, target)):
            self.open_link = None
        else:
            self.open_link = (0, target)

    def wrap(self, start: int, markup: Callable[[str], str]) -> bool:
        """Put markup around the parts from `start` on, leaving their margins outside. False if blank."""
        raw = "".join(self.parts[start:])
        core = raw.strip(_MARGIN)
        if not core or core.isspace():
            return False
        if len(core) == len(raw):
            self.parts[start:] = [markup(core)]
        else:
            before, _, after = raw.partition(core)
            self.parts[start:] = [before, markup(core), after]
        return True

    def add(self, block: str) -> None:
        if self.parts:
            self.flush()
        self.blocks.append(block)
        if self.target:
            self._place_target(len(self.blocks) - 1)

    def add_label(self, line: str, anchor: str = "") -> None:
        if line:
            self.add(f"**{line}**{anchor}")

    def capture(self, nodes: Iterable[Node]) -> list[str]:
        """The blocks of these nodes, for the caller to place."""
        if self.parts:
            self.flush()
        outer, self.blocks = self.blocks, []
        self.walk(iter(nodes))
        if self.parts:
            self.flush()
        captured, self.blocks = self.blocks, outer
        return self.tidied(captured) if len(captured) > 1 and not self.in_line else captured

    def tidied(self, blocks: list[str]) -> list[str]:
        """Neighbouring blocks, without the labels of controls, and with each field on one line."""
        return fields.joined(leftovers.without_controls(blocks), self._boxed)

    def lines(self, node: Node) -> list[str]:
        """A node's content as lines of inline Markdown."""
        if self.parts:
            self.flush()
        outer, self.in_line = self.in_line, True
        lines = self.capture(node.iter(True))
        self.in_line = outer
        return lines

    def label(self, node: Node) -> str:
        """A node's content as one line with no emphasis."""
        outer, self.in_label = self.in_label, True
        line = " ".join(self.lines(node))
        self.in_label = outer
        return line
