"""Rules for what stands within a line: links, emphasis, code spans, images, raised and lowered text."""

import re

from crawler.parse.html import maths, syntax
from crawler.parse.html.tree import Attributes, Node, classes, name_set, only_text, remove, size, text_of
from crawler.parse.html.writer import BLOCK_TAGS, Rule, Writer

PERMALINK_SIGNS = name_set("# ¶ § 🔗 ∞ ◆ ⚓ ⚓︎ \u200b ↩ ↩︎ ↑ ^ Permalink permalink [top]") | {""}

# Serial numbers change with each build, and nobody links to the entry of an index or to a note's way back.
_MADE_UP_NAME = re.compile(
    r"(?:id[mpx]?|AEN|tex2html|DOCF|x|N)?[-_.\d]+|(?:index|idx|fnref|rfc\.iref)[-_.:\d].*|_?top"
)
_MOST_TRAILING_NODES = 8
_MERE_TEXT = name_set("span font b strong em i code p div li")
_NOTE_MARK = re.compile(r"\[?(\w{1,3})\]?")


def link(writer: Writer, node: Node, attributes: Attributes) -> bool:
    href = attributes.get("href")
    if not href:
        return link_target(writer, node, attributes)
    if writer.open_link:
        return False
    label = only_text(node)
    if "#" in href:
        if (label or node.text()).strip() in PERMALINK_SIGNS and _is_permalink(writer, node, href):
            return True
        if href == "#" or (writer.in_label and writer.resolver.stays_on_page(href)):
            return False
    if not (target := writer.resolver.target(href)):
        return False
    if label and label[0].isalnum() and not label[-1].isspace():
        writer.parts.append(syntax.link(label, target))
        return True
    writer.open_link = (len(writer.parts), target)
    _write_children(writer, node)
    if writer.open_link:
        writer.close_link()
    writer.open_link = None
    return True


def link_target(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A mere place to link to gives its name to the block that it opens or stands before."""
    name = attributes.get("name") or attributes.get("id")
    if not name or writer.in_label or _MADE_UP_NAME.fullmatch(name) or "index" in classes(node):
        return False
    if any(map(str.strip, writer.parts)):
        if not _ends_its_paragraph(node):
            return False
        writer.flush()
    writer.target = syntax.mark(name)
    return False


def named_paragraph(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A paragraph with an id is a place to link to, unless a target just before it has named it already."""
    if writer.in_line:
        return False
    if writer.parts:
        writer.flush()
    return not writer.target and link_target(writer, node, attributes)


def _ends_its_paragraph(target: Node) -> bool:
    """Older pages leave <p> unclosed, so what was written before the next section lands in the last one."""
    node: Node | None = target
    for _ in range(_MOST_TRAILING_NODES):
        if node is None:
            return target.parent is not None and target.parent.tag in BLOCK_TAGS
        if node.tag in BLOCK_TAGS:
            return True
        if size(node) and "none" not in (node.attributes.get("style") or ""):
            break
        node = node.next
    return False


def _is_permalink(writer: Writer, node: Node, href: str) -> bool:
    """A sign that links to this page, as against a picture or an operator that links to its description."""
    is_bare = only_text(node) is not None
    if not is_bare and node.css_first("code" if writer.in_label else "code,img[alt]") is not None:
        return False
    return writer.resolver.stays_on_page(href) or not size(node)


def _write_children(writer: Writer, node: Node) -> None:
    if (text := only_text(node)) is not None:
        writer.parts.append(text)
    else:
        writer.walk(node.iter(True))


def emphasis(marks: tuple[str, str]) -> Rule:
    """Only the outermost emphasis is written: runs of asterisks that meet are ambiguous."""
    opening, closing = marks

    def markup(text: str) -> str:
        return opening + text + closing

    def write(writer: Writer, node: Node, attributes: Attributes) -> bool:
        if writer.emphasised or writer.in_label:
            return False
        start, paragraph = len(writer.parts), writer.paragraph_count
        writer.emphasised = True
        _write_children(writer, node)
        writer.emphasised = False
        if paragraph == writer.paragraph_count and not _spans_lines(writer.parts[start:]):
            writer.wrap(start, markup)
        return True

    return write


_struck_outermost = emphasis(syntax.STRUCK)


def struck(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Text that no longer holds. Where tildes cannot mark it, as within emphasis, a tag does."""
    if node.tag in BLOCK_TAGS:
        writer.flush()
    start, paragraph = len(writer.parts), writer.paragraph_count
    if not _struck_outermost(writer, node, attributes):
        _write_children(writer, node)
        _strike(writer, start, paragraph)
    if node.tag in BLOCK_TAGS:
        writer.flush()
    return True


def _strike(writer: Writer, start: int, paragraph: int) -> None:
    """Put a tag around the parts from `start` on, if they are still one line of that paragraph."""
    if paragraph == writer.paragraph_count and not _spans_lines(writer.parts[start:]):
        writer.wrap(start, lambda text: syntax.literal("<del>") + text + syntax.literal("</del>"))


def struck_by_style(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Elements with a structure of their own, such as headings and tables, keep it instead."""
    if node.tag == "a" and not writer.open_link:
        start, paragraph = len(writer.parts), writer.paragraph_count
        if is_written := link(writer, node, attributes):
            _strike(writer, start, paragraph)
        return is_written
    return node.tag in _MERE_TEXT and struck(writer, node, attributes)


def _spans_lines(parts: list[str]) -> bool:
    return len(parts) > 1 and syntax.BREAK in "".join(parts).strip(" \n" + syntax.BREAK)


def code(writer: Writer, node: Node, attributes: Attributes) -> bool:
    child = node.first_child
    if child is None:
        return True
    if child.next is None and (text := only_text(child) if child.tag == "span" else child.text_content):
        add_code(writer, text)
        return True
    inner = {element.tag: element for element in node.traverse()}
    if not BLOCK_TAGS.isdisjoint(inner):
        return False
    if "sup" in inner or "sub" in inner or "rt" in inner:
        flatten(node)
    text = node.text()
    if "br" in inner:
        _add_code_lines(writer, node)
    elif "a" in inner and inner["a"].text() == text and (href := inner["a"].attributes.get("href")):
        _add_linked_code(writer, text, href)
    else:
        add_code(writer, text)
    return True


def flatten(code: Node) -> None:
    """Replace raised and lowered parts of code by text that says the same, and remove its ruby readings."""
    for part in code.css("sup,sub,rt,rp"):
        if part.tag in ("rt", "rp"):
            remove(part)
        elif part.css_first("a") is None:
            part.insert_before(syntax.shifted_in_code(part.text(), is_raised=part.tag == "sup"))
            remove(part)


def _add_linked_code(writer: Writer, text: str, href: str) -> None:
    start, target = len(writer.parts), writer.resolver.target(href)
    writer.last_code = ("", "")
    add_code(writer, text)
    if target and not writer.open_link and not (writer.in_label and writer.resolver.stays_on_page(href)):
        writer.wrap(start, lambda label: syntax.link(label, target))


def _add_code_lines(writer: Writer, node: Node) -> None:
    for child in node.traverse(include_text=True):
        if child.tag == "br":
            writer.parts.append(syntax.BREAK)
        elif text := child.text_content:
            add_code(writer, text)


def add_code(writer: Writer, text: str) -> None:
    parts = writer.parts
    if parts and parts[-1] is writer.last_code[0] and len(parts[-1]) < 1_000:
        # The backticks of two spans that touch would read as one longer run.
        parts[-1], text = "", writer.last_code[1] + text
    core = text.strip()
    if not core or core == "\u200b":
        parts.append(text)
        return
    span = syntax.literal(syntax.code_span(core)) if "`" in core else f"\x01`{core}`\x01"
    writer.last_code = (span, core)
    if len(core) == len(text):
        parts.append(span)
    else:
        parts += filter(None, (" " * text[0].isspace(), span, " " * text[-1].isspace()))


def image(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """An image says nothing to a reader of text unless it has a description."""
    alt = " ".join((attributes.get("alt") or "").split())
    if len(alt) > 2 and alt[0] == "$" == alt[-1]:
        return maths.formula(writer, node, attributes)
    if not alt:
        return True
    source = attributes.get("data-src") or attributes.get("src")
    if "emoji" in (attributes.get("class") or ""):
        writer.parts.append(alt)
    elif source and not source.startswith("data:") and (target := writer.resolver.target(source)):
        writer.parts.append(syntax.link(alt, target, "!["))
    else:
        writer.parts.append(f" {alt} ")
    return True


def drawing(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """An icon that opens a table's cell, such as a tick, leaves its name."""
    if writer.in_line and not writer.in_label and not writer.parts and (name := attributes.get("aria-label")):
        writer.parts.append(f"{name} ")
    return True


def spaced_apart(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Only a style sheet's gap parts these children, so their words would run together."""
    for child in list(node.iter())[1:]:
        child.insert_before(" ")
    return False


def classifier(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """The type after a term, which Sphinx leaves a style sheet to set off with a colon."""
    if writer.in_label and writer.parts and not writer.parts[-1][-1:].isspace():
        writer.parts.append(" : ")
    return False


def line_break(writer: Writer, node: Node, attributes: Attributes) -> bool:
    writer.parts.append(syntax.BREAK)
    return True


def quotation(writer: Writer, node: Node, attributes: Attributes) -> bool:
    if writer.is_flat:
        return False
    writer.parts.append("“")
    _write_children(writer, node)
    writer.parts.append("”")
    return True


def note_mark(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A reference to a footnote becomes `[1]`, which is also how the note itself begins."""
    if mark := _NOTE_MARK.fullmatch(text_of(node)):
        writer.parts.append(f"[{mark[1]}]")
    return bool(mark)


def shifted(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Written level, 2<sup>32</sup> would read as 232."""
    if node.css_first("a[href]") is not None:
        return node.css_first("a[href*='#']") is not None and note_mark(writer, node, attributes)
    text, tag = text_of(node), node.tag
    if len(text) > 40 or syntax.READS_WELL_LEVEL.fullmatch(text):
        return False
    if figures := syntax.shifted_figures(text, is_raised=tag == "sup"):
        writer.parts.append(figures)
    else:
        writer.parts += (syntax.literal(f"<{tag}>"), text, syntax.literal(f"</{tag}>"))
    return True
