"""What surrounds content and is not part of it.

A name alone removes only what is certain, such as a heading's permalink. A "sidebar" or a "feedback" may be
the author's own words, so these must also look the part: mostly links, or short and plain.
"""

import re
from itertools import islice

from crawler.parse.html import roles
from crawler.parse.html.tree import HEADINGS, Attributes, Node, classes, link_size, name_set, size, text_of
from crawler.parse.html.writer import Rule, Writer

# Ranks of lists of other pages. On a page that has nothing else, they are the content.
CONTENTS, MENU = 1, 2

_CONTENTS_TITLE = re.compile(
    r"[#* ]*(?:(?:table of |page )?contents?|toc|on this page|in this (?:article|page|section)|目[录次錄]"
    r"|inhalt(?:sverzeichnis)?|sommaire|table des matières|índice|содержание|목차)[:* ]*(?:\x07.*)?",
    re.IGNORECASE,
)
_SUBSTANCE = "pre,h1,div.fragment,.footnote,.footnotes,[role=doc-endnotes],[role=note]"
_BOXES = name_set("div nav aside section header footer form details table ul ol dl menu center")
_DISCUSSION = (
    "textarea,iframe,time,article,li[class*=comment],li div[class*=comment],"
    "div[class*=comment] div[class*=comment]"
)
_SEARCH_FIELD = "input[type=search],input[name=q],input[name=query],input[name*=search i]"
_CONTROLS = "button,input,textarea,select,iframe"
_SENTENCE = re.compile(r"(?<!\S)(?:[^\s.?!]++ ){3}\S+[.:](?: |$)|[^\s。]{10}。")
_LOOSE_SENTENCE = re.compile(r"(?:\S++ ){2,}\S+[.!]$|(?:[^\W\d]++,? ){9}")  # short, or with no stop
_COLOPHON_WORDS = (
    r"©|copyright|rights reserved|licen[cs]ed under|last (?:updated?|modified|edited)|helpful"
    r"|thank(?:s| you)|your feedback|let(?:ting)? us know|tell us|help us|follow us"
    r"|our newsletter|subscribe (?:now|today|for)|your inbox|share this|advertisement|sponsor"
    r"|(?:powered|generated) by|built (?:with|using)"
)
_SAYS_COLOPHON = re.compile(_COLOPHON_WORDS, re.IGNORECASE)
# An author's paragraph may well say these, but a box seldom does.
_WIDGETS_WORDS = re.compile(
    rf"{_COLOPHON_WORDS}|\buses? cookies|contact (?:us|support)|sign up|subscribe to our|advertis|this page",
    re.IGNORECASE,
)
_LONGEST_WIDGET = 600


def drop(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return True


def drop_certain(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Some themes give such a class to the heading or the code itself, or to a link around its words."""
    if node.tag == "a" and writer.in_label:
        return not (node.parent and size(node) == size(node.parent) > 1)
    if node.tag in ("span", "td") or "linenodiv" in classes(node):
        return True
    return node.css_first(f"pre,{HEADINGS}") is None and not (node.tag == "p" and _is_authors(writer, node))


def drop_page_turn(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return attributes["rel"] in ("prev", "previous", "next") and not "".join(writer.parts[-3:]).strip()


def drop_contents(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return _drop_links(writer, node, CONTENTS)


def drop_menu(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return _drop_links(writer, node, MENU)


def drop_aside(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Authors put notes in an <aside>, and themes put lists of links there."""
    links = node.css("a[href]")
    is_list = len(links) > 2 and link_size(node) * 2 > size(node) and not any(map(_follows_words, links))
    return is_list and _drop_links(writer, node, MENU)


def _follows_words(link: Node) -> bool:
    """As in "Inherited from Animal", where the link is part of a statement."""
    before = link.prev
    return before is not None and (before.text_content or "").rstrip()[-1:].isalpha()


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
        return _stands_alone(writer, node) and size(node) < 120 and not _is_authors(writer, node)
    if not _may_be_furniture(writer, node) or node.css_first("th") is not None:
        return False
    return size(node) - link_size(node) < _LONGEST_WIDGET and not _is_authors(writer, node)


def _is_authors(writer: Writer, node: Node) -> bool:
    """Whether a box with a suspect name holds the author's sentences all the same.

    A widget has something to fill in or press, or it asks, thanks or claims rights in the usual words.
    """
    text = text_of(node)
    is_paragraph = node.tag == "p" and not writer.whole_page
    is_prose = _SENTENCE.search(text) or (is_paragraph and _LOOSE_SENTENCE.match(text))
    telling = _SAYS_COLOPHON if is_paragraph else _WIDGETS_WORDS
    if not is_prose or telling.search(text) or link_size(node) * 2 > size(node):
        return False
    if node.css_first(_CONTROLS) is not None and node.css_first("code") is None:
        return False
    return not writer.whole_page or _stands_among_paragraphs(node)


def _stands_among_paragraphs(node: Node) -> bool:
    others = (other for other in (node.parent or node).iter() if other.mem_id != node.mem_id)
    return any(other.tag in ("p", "h1", "h2", "h3") for other in islice(others, 50))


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
    heading, name = node.css_first(HEADINGS), _letters(node.id or "")
    is_named = heading is not None and _letters(heading.text()) in name
    return is_named or _is_field(node, name) or node.css_first("p code,dl,th") is not None


def _is_field(node: Node, name: str) -> bool:
    """An API's field may be called `pagination`. It opens with part of its id, and has no links."""
    texts = (_letters(text.text_content or "") for text in node.traverse(include_text=True))
    opening = next(filter(None, texts), None)
    has_controls = link_size(node) > 1 or node.css_first("input,textarea") is not None
    return opening is not None and opening != name and opening in name and not has_controls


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


def drop_search_form(writer: Writer, node: Node, attributes: Attributes) -> bool:
    return node.css_first(_SEARCH_FIELD) is not None and size(node) < 150 and len(node.css("label,p")) < 3


def drop_script_notice(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A <noscript> either asks for scripts or holds the whole page for those who have none."""
    return size(node) < 400
