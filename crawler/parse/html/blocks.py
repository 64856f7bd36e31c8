"""Rules for blocks: headings, lists, quotations, terms, signatures and footnotes."""

from itertools import chain, count, repeat

from crawler.parse.html import anchors, furniture, inline, leftovers, syntax
from crawler.parse.html.tree import Attributes, Node, classes, holds, name_set, remove, size, text_of
from crawler.parse.html.writer import Writer

_LONGEST_LABEL = 400  # a longer heading or term is an unclosed tag that has swallowed its section
_NOT_IN_A_LABEL = name_set("pre table ul ol h1 h2 h3 h4 h5 h6")
_EXTRAS = ".headerlink,.viewcode-link,.copiable-link,button"
_BREAKS_AND_SHIFTS = ("br", "div", "sup", "sub")
_SIGNATURE_TAGS = ("dt", "div", "table", "p", "span", "section")
_LIST_START = ("- ", "1. ")


def heading(writer: Writer, node: Node, attributes: Attributes) -> bool:
    if size(node) > _LONGEST_LABEL and node.css_first("p,pre,table") is not None:
        return False
    anchor = anchors.of_heading(node, writer.roots)
    if line := leftovers.without_source_links(writer.label(node)).removesuffix("¶").rstrip():
        writer.add(syntax.heading(_level(node, attributes), line) + syntax.mark(anchor))
    return True


def _level(node: Node, attributes: Attributes) -> int:
    digit = (attributes.get("aria-level") or node.tag or "")[-1]
    return int(digit) if digit in "123456" else 2


def label(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A term, a caption or the title of a folded section: bold, on a line of its own."""
    if writer.is_flat or holds(node, _NOT_IN_A_LABEL) or size(node) > _LONGEST_LABEL:
        return False
    anchor = syntax.mark(anchors.within(node)) if node.tag == "dt" else ""
    writer.add_label(leftovers.without_source_links(writer.label(node)), anchor)
    return True


def signature(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """An API signature is code, whatever spans and links it is set in."""
    if writer.is_flat or node.tag not in _SIGNATURE_TAGS or (node.tag == "span" and writer.parts):
        return False
    tags = {inner.tag for inner in node.traverse()}
    if "pre" in tags:
        return False
    anchor = anchors.within(node)
    for extra in node.css(_EXTRAS):
        remove(extra)
    if not tags.isdisjoint(_BREAKS_AND_SHIFTS):
        _put_on_one_line(node)
    if text := text_of(node):
        writer.add(syntax.code_span(text) + syntax.mark(anchor))
    return True


def _put_on_one_line(signature: Node) -> None:
    for part in signature.css(",".join(_BREAKS_AND_SHIFTS)):
        if part.tag in ("sup", "sub"):
            inline.flatten(part)
        else:
            part.insert_before(" ")
            part.insert_after(" ")


def quotation(writer: Writer, node: Node, attributes: Attributes) -> bool:
    blocks = writer.capture(node.iter(True))
    # Older pages indent with <blockquote>; code, tables and sections in it are not being quoted.
    if _has_heading(blocks) or (len(blocks) == 1 and blocks[0].startswith(("```", "| ", "> ", "- "))):
        writer.blocks += blocks
    elif blocks:
        writer.add(syntax.quote(blocks))
    return True


def _has_heading(blocks: list[str]) -> bool:
    return any(block.startswith(("# ", "## ", "### ", "#### ", "##### ", "###### ")) for block in blocks)


def listing(writer: Writer, node: Node, attributes: Attributes) -> bool:
    if furniture.drop_unmarked_contents(writer, node):
        return True
    items = _items(writer, node)
    if node.tag != "ol" and any(map(_has_heading, items)):
        # Sections and cards are often set in a list. Under bullets they would not divide the page.
        writer.blocks += chain.from_iterable(items)
    elif items:
        markers = (f"{n}. " for n in count(_start(attributes))) if node.tag == "ol" else repeat("- ")
        lines = list(map(syntax.list_item, markers, map(_join_item, items)))
        writer.add(("\n\n" if any("\n\n" in line for line in lines) else "\n").join(lines))
    return True


def unmarked_list(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A list that only groups the parts of a page, and is shown without bullets."""
    if node.tag != "ul" or writer.is_flat:
        return False
    writer.blocks += chain.from_iterable(_items(writer, node))
    return True


def _start(attributes: Attributes) -> int:
    start = attributes.get("start") or ""
    return int(start) if start.isdecimal() and len(start) < 8 else 1


def _items(writer: Writer, node: Node) -> list[list[str]]:
    items: list[list[str]] = []
    for child in node.iter(True, True):
        if blocks := writer.capture((child,)):
            if items and child.tag != "li" and child.tag != "div":
                items[-1] += blocks
            else:
                items.append(blocks)
    return items


def _join_item(blocks: list[str]) -> str:
    if len(blocks) == 2 and blocks[1].startswith(_LIST_START) and "\n" not in blocks[0]:
        return "\n".join(blocks)
    return "\n\n".join(blocks)


def footnote(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A note whose number stands apart from its text is written as `[1] text`."""
    if node.tag == "a":
        return inline.note_mark(writer, node, attributes)
    if node.tag not in ("aside", "dl") or writer.is_flat:
        return False
    mark = ""
    for child in node.iter(True, True):
        if "label" in classes(child).split():
            mark = syntax.finish(f"[{text_of(child.css_first('.brackets') or child).strip('[]')}]")
        elif blocks := writer.capture((child,)):
            joins = mark and not syntax.starts_block(blocks[0])
            writer.blocks += [f"{mark} {blocks[0]}", *blocks[1:]] if joins else filter(None, [mark, *blocks])
            mark = ""
    return True


def disguised_paragraph(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """MDX themes write <span data-as="p">, since a component may not stand in a real paragraph."""
    if attributes["data-as"] != "p" or writer.is_flat:
        return False
    blocks = writer.capture(node.iter(True))
    writer.blocks += blocks
    return True
