"""What surrounds content and is not part of it.

A name alone removes only what is certain, such as a heading's permalink. A "sidebar" or a "feedback" may be
the author's own words, so these must also look the part: mostly links, or short and plain.
"""

import re

from crawler.parse.html import inline, roles
from crawler.parse.html.tree import HEADINGS, Attributes, Node, classes, link_size, name_set, size, text_of
from crawler.parse.html.writer import BLOCK_TAGS, Rule, Writer

# Ranks of lists of other pages. On a page that has nothing else, they are the content.
CONTENTS, MENU = 1, 2

_CONTENTS_TITLE = re.compile(
    r"[#* ]*(?:(?:table of |page )?contents?|toc|on this page|in this (?:article|page|section)|目[录次錄]"
    r"|inhalt(?:sverzeichnis)?|sommaire|table des matières|índice|содержание|목차)[:* ]*(?:\x07.*)?",
    re.IGNORECASE,
)
_FOLDED_NAME = re.compile(r"tab|panel|collaps|fold|accordion|expand|toggle|content|answer|detail", re.I)
_SCRIPTS_HANDLE = re.compile(r"id|[xv]-show|aria-labelledby|data-(?:state|tab.*|panel.*)")
_CONTROL_WORD = re.compile(r"\W*(?:copy|copied|run|edit|ask|try|show|hide|expand|collapse|close)\b", re.I)
_SUBSTANCE = "pre,h1,div.fragment,.footnote,.footnotes,[role=doc-endnotes],[role=note]"
_BOXES = name_set("div nav aside section header footer form details table ul ol dl menu center")
_DISCUSSION = (
    "textarea,iframe,time,article,li[class*=comment],li div[class*=comment],"
    "div[class*=comment] div[class*=comment]"
)
_SEARCH_FIELD = "input[type=search],input[name=q],input[name=query],input[name*=search i]"
_CONTROLS = "a[href^=http],button,input,textarea,iframe,svg,time"
_SENTENCES = re.compile(r"(?!.*(?:©|\b20\d\d\b|cookies))[^?]{40,}[.。]")
_LONGEST_WIDGET = 600


def drop(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return True


def drop_certain(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Some themes give such a class to the heading or the code itself, or to a link around its words."""
    if node.tag == "a" and writer.in_label:
        return not (node.parent and size(node) == size(node.parent) > 1)
    if node.tag in ("span", "td") or "linenodiv" in classes(node):
        return True
    return node.css_first(f"pre,{HEADINGS}") is None


def drop_spoken_only(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Text for screen readers repeats what others see, but in a table it may be all that a tick says."""
    is_cell_text = writer.in_line and not writer.in_label and not writer.parts
    return not is_cell_text and node.css_first("pre,h1,th") is None


def drop_page_turn(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return attributes["rel"] in ("prev", "previous", "next") and not "".join(writer.parts[-3:]).strip()


def drop_contents(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return _drop_links(writer, node, CONTENTS)


def drop_menu(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return _drop_links(writer, node, MENU)


def drop_aside(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Authors put notes in an <aside>, and themes put lists of links there."""
    is_list = len(node.css("a[href]")) > 2 and link_size(node) * 2 > size(node)
    return is_list and _drop_links(writer, node, MENU)


def drop_unprinted(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Links that a theme leaves off the printed page lead elsewhere in the site."""
    is_links = "role" not in attributes and link_size(node) * 2 > size(node)
    return is_links and _drop_links(writer, node, MENU)


def _drop_links(writer: Writer, node: Node, rank: int) -> bool:
    if not _may_be_furniture(writer, node):
        return False
    total, linked = size(node), link_size(node)
    if total - linked > max(linked, 60):
        return False
    if not _has_controls(node, rank):
        return total < 30 and _CONTENTS_TITLE.fullmatch(text_of(node)) is not None
    if _stays_on_page(writer, node):
        _drop_contents_title(writer)
    elif rank <= writer.keep_menus:
        return False
    else:
        writer.dropped_menus[rank] += linked
        if rank == CONTENTS:
            _drop_contents_title(writer)
    return True


def _has_controls(node: Node, rank: int) -> bool:
    if rank == MENU:
        return bool(node.css_first("a[href],button,input,select"))
    # "contents" is also a utility class, which any box may have.
    return bool(node.css_first("li a[href],dt a[href]")) or len(node.css("a[href]")) > 2


def _may_be_furniture(writer: Writer, node: Node) -> bool:
    tag = node.tag or ""
    is_box = (
        tag in _BOXES or "-" in tag or (tag in ("p", "li", "td", "tr") and node.css_first("a") is not None)
    )
    return is_box and node.mem_id not in writer.roots and node.css_first(_SUBSTANCE) is None


def _stays_on_page(writer: Writer, node: Node) -> bool:
    links = node.css("a[href]")
    return bool(links) and all(writer.resolver.stays_on_page(link.attrs.sget("href")) for link in links)


def _follows_contents_title(writer: Writer) -> bool:
    if writer.parts:
        writer.flush()
    return bool(writer.blocks and _CONTENTS_TITLE.fullmatch(writer.blocks[-1]))


def _drop_contents_title(writer: Writer) -> None:
    if _follows_contents_title(writer):
        writer.blocks.pop()


def drop_unmarked_contents(writer: Writer, node: Node) -> bool:
    """A plain list of links into this page, under a title that calls it the contents."""
    return (
        _follows_contents_title(writer) and _stays_on_page(writer, node) and drop_contents(writer, node, {})
    )


def drop_widget(writer: Writer, node: Node, attributes: Attributes) -> bool:
    if node.tag in ("a", "span", "p"):
        return _stands_alone(writer, node) and size(node) < 120
    if not _may_be_furniture(writer, node) or node.css_first("th") is not None:
        return False
    return size(node) - link_size(node) < _LONGEST_WIDGET and (writer.whole_page or not _is_prose(node))


def _is_prose(node: Node) -> bool:
    """A widget has something to press, a date or a question. Plain sentences are the author's."""
    return node.css_first(_CONTROLS) is None and _SENTENCES.fullmatch(text_of(node)) is not None


def _stands_alone(writer: Writer, node: Node) -> bool:
    return not writer.in_line and (node.tag == "p" or node.parent is None or node.parent.tag == "div")


def drop_discussion(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Readers' comments, as against a manual's section on how to write comments."""
    return node.tag in _BOXES and node.css_first("h1") is None and node.css_first(_DISCUSSION) is not None


def drop_footer(writer: Writer, node: Node, attributes: Attributes) -> bool:
    if node.parent is not None and node.parent.tag in ("blockquote", "figure"):
        return False
    return drop_widget(writer, node, attributes) or (writer.whole_page and _may_be_furniture(writer, node))


def drop_by_id(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """An id is often made from a heading's words, so it counts only on a box that no heading names."""
    if node.tag not in ("div", "ul", "ol", "table", "details", "aside"):
        return False
    rule = drop_menu if attributes["id"] == "header" else rule_for(attributes["id"] or "")
    return rule is not None and not _is_section(node, rule) and rule(writer, node, attributes)


def _is_section(node: Node, rule: Rule) -> bool:
    if "sect" in classes(node):
        return True
    if rule in (drop_contents, drop_discussion):
        return False
    heading = node.css_first(HEADINGS)
    is_named = heading is not None and _letters(heading.text()) in _letters(node.id or "")
    return is_named or node.css_first("p code,dl,th") is not None


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def rule_for(names: str) -> Rule | None:
    """The test that an element with this class or id must meet to be left out."""
    rules = {
        "contents": drop_contents,
        "widget": drop_widget,
        "menu": drop_menu,
        "discussion": drop_discussion,
    }
    return rules.get(roles.suggested_by(names) or "")


def drop_hidden(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """What a reader can unfold is content. A script needs an attribute by which to unfold it."""
    if attributes.get("role") == "tabpanel" or attributes.get("hidden") == "until-found" or node.tag == "tr":
        return False
    if node.mem_id in writer.roots or node.css_first(f"pre,table,{HEADINGS}") is not None:
        return False
    unfolds = any(map(_SCRIPTS_HANDLE.fullmatch, attributes)) or _FOLDED_NAME.search(classes(node))
    return node.tag not in BLOCK_TAGS or not unfolds


def drop_decoration(writer: Writer, node: Node, attributes: Attributes) -> bool:
    if attributes["aria-hidden"] != "true" or node.tag not in ("span", "i", "a", "img"):
        return False
    return size(node) < 3 or (node.tag == "a" and writer.in_label and drop_certain(writer, node, attributes))


def drop_sign(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return writer.in_label and node.text().strip() in ("#", "¶", "§")


def drop_button(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A button is kept where it is a word of a sentence or the title of a folded section."""
    text = text_of(node)
    if node.css_first(HEADINGS) or (writer.in_label and size(node.parent or node) - 2 < size(node) > 0):
        return False
    if text and _is_in_sentence(node):
        return False
    if (len(text) < 25 and _CONTROL_WORD.match(text)) or (writer.in_label and not text):
        return True
    if writer.in_line or "".join(writer.parts[-3:]).strip():
        return False
    unfolds = "aria-expanded" in attributes or "aria-controls" in attributes
    if "aria-haspopup" not in attributes and (unfolds or node.css_first("p,.http-verb") is not None):
        inline.spaced_apart(writer, node, attributes)
        writer.add_label(writer.label(node))
    return True


def _is_in_sentence(node: Node) -> bool:
    """Whether words lead up to an element, and words or a full stop follow it."""
    before, after = ((side and side.text_content) or "" for side in (node.prev, node.next))
    return bool(after.strip()) and (before.strip()[-1:].isalpha() or after.strip()[0].islower())


def drop_search_form(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return node.css_first(_SEARCH_FIELD) is not None and size(node) < 150


def drop_script_notice(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A <noscript> either asks for scripts or holds the whole page for those who have none."""
    return size(node) < 400
