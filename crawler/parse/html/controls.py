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
_SAYS_PRESS = re.compile(r"\b(?:click|press|tap|hit|select|choose|klick|clique)[^.]{0,40}$", re.I)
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
    if (text and _is_in_sentence(writer, node)) or _ADDRESS.fullmatch(text):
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


def form_field(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """An <input> leaves text only as the box of a task list, or as a button that a sentence names."""
    kind = attributes.get("type")
    if kind == "checkbox" and "disabled" in attributes:
        writer.parts.append("☑ " if "checked" in attributes else "☐ ")
    elif kind in ("button", "submit") and _is_in_sentence(writer, node):
        writer.parts.append(attributes.get("value") or "")
    return True


def _is_in_sentence(writer: Writer, node: Node) -> bool:
    """Whether words lead up to an element and go on after it, or an instruction ends with it."""
    before = "".join(writer.parts[-3:]).strip()
    after = "" if node.next is None else (node.next.text_content or "").strip()
    if after:
        return any(map(str.isalpha, before)) or after[0].islower()
    if not before or node.parent is None or node.parent.tag not in ("p", "li", "dd", "td"):
        return False
    return _SAYS_PRESS.search(before) is not None
