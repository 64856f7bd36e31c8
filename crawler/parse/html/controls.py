"""Buttons and hidden text. What a reader can unfold is content, and the means of unfolding it are not."""

import re

from crawler.parse.html import furniture, inline
from crawler.parse.html.tree import HEADINGS, Attributes, Node, classes, size, text_of
from crawler.parse.html.writer import BLOCK_TAGS, Writer

_FOLDED_NAME = re.compile(
    r"tab|panel|collaps|fold|accordion|expand|toggle|content|answer|detail|dropdown|spoiler", re.I
)
_SCRIPTS_HANDLE = re.compile(r"id|[xv]-show|aria-labelledby|data-(?:state|tab.*|panel.*)|.*target-?name")
_CONTROL_WORD = re.compile(
    r"\W*(?:copy|copied|run|edit|ask|try|show|hide|expand|collapse|close|exit|toggle)\b", re.I
)
_TOGGLE = "button,summary,label[for],[onclick],[aria-expanded],[data-toggle],[href^='javascript:'],[href='#']"
_OPENS_MENU = re.compile(r"menu|nav|sidebar|drawer|\btoc\b", re.I)
_SHOWS_MORE = re.compile(r"(?:show|hide) (?:\w+ ){0,2}(?:attributes|properties|parameters|values)", re.I)
_ADDRESS = re.compile(r"(?:https?:/)?/[\w{:]\S*")  # that a press would copy
_LONGEST_TOOLTIP = 40


def drop_spoken_only(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Text for screen readers repeats what others see, but in a table it may be all that a tick says."""
    is_cell_text = writer.in_line and not writer.in_label and not writer.parts
    return not is_cell_text and node.css_first("pre,h1,th") is None


def drop_hidden(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """What a reader can unfold is content. A script needs an attribute by which to unfold it."""
    if attributes.get("role") == "tabpanel" or attributes.get("hidden") == "until-found" or node.tag == "tr":
        return False
    if node.mem_id in writer.roots or node.css_first(f"pre,table,{HEADINGS}") is not None:
        return False
    unfolds = any(map(_SCRIPTS_HANDLE.fullmatch, attributes)) or _FOLDED_NAME.search(classes(node))
    return node.tag not in BLOCK_TAGS or not (unfolds or _follows_toggle(node))


def _follows_toggle(node: Node) -> bool:
    """Whether a hidden box of paragraphs or items comes right after something to press."""
    before = _element_before(node)
    return before is not None and node.css_first("p,li") is not None and len(before.css(_TOGGLE)) == 1


def _element_before(node: Node) -> Node | None:
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before


def drop_decoration(writer: Writer, node: Node, attributes: Attributes) -> bool:
    if attributes["aria-hidden"] != "true":
        return False
    if node.tag not in ("span", "i", "a", "img"):
        before = _element_before(node)  # a button's tooltip, as against the panel that it unfolds
        is_plain_button = before is not None and before.tag == "button" and not size(before)
        return is_plain_button and size(node) < _LONGEST_TOOLTIP
    return size(node) < 3 or (
        node.tag == "a" and writer.in_label and furniture.drop_certain(writer, node, attributes)
    )


def drop_sign(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return writer.in_label and node.text().strip() in ("#", "¶", "§")


def drop_button(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A button is kept where it is a word of a sentence, an address or the title of a folded section."""
    text = text_of(node)
    if node.css_first(HEADINGS) or (writer.in_label and size(node.parent or node) - 2 < size(node) > 0):
        return False
    if (text and _is_in_sentence(node)) or _ADDRESS.fullmatch(text):
        return False
    if (len(text) < 25 and _CONTROL_WORD.match(text)) or (writer.in_label and not text):
        return True
    if writer.in_line or "".join(writer.parts[-3:]).strip():
        return False
    unfolds = "aria-expanded" in attributes or "aria-controls" in attributes
    if not _is_tool(text, attributes) and (unfolds or node.css_first("p,.http-verb") is not None):
        inline.spaced_apart(writer, node, attributes)
        writer.add_label(writer.label(node))
    return True


def _is_tool(text: str, attributes: Attributes) -> bool:
    """Whether a button opens a menu, copies, or only says that there is more to show."""
    if "aria-haspopup" in attributes or _OPENS_MENU.search(attributes.get("aria-controls") or ""):
        return True
    return "copy" in (attributes.get("class") or "") or _SHOWS_MORE.match(text) is not None


def _is_in_sentence(node: Node) -> bool:
    """Whether words lead up to an element, and words or a full stop follow it."""
    before, after = ((side and side.text_content) or "" for side in (node.prev, node.next))
    return bool(after.strip()) and (before.strip()[-1:].isalpha() or after.strip()[0].islower())
