"""Notes, tips and warnings: quotations that open with their kind."""

import re

from crawler.parse.html import syntax
from crawler.parse.html.tree import Attributes, Node, classes, text_of
from crawler.parse.html.writer import Writer

BOX_NAME = re.compile(
    r"(?:^| )(?:(?:[\w-]+-)?(?:admonition|callout)(?:block)?|alert|markdown-alert|custom-block|hint|notice"
    r"|notices|book-hint|starlight-aside|notecard|note|tip|warning|caution|important|danger"
    r"|confluence-information-macro|go-message|notion-callout-block)(?: |$)"
)
KIND_ATTRIBUTES = ("data-callout-type", "data-callout", "data-intent", "data-type", "data-macro-name")

_KINDS = (
    "note|tip|hint|info|important|warn(?:ing)?|caution|danger|attention|error|success|example|bug|question"
)
_KIND = re.compile(rf"(?:^|[ _-])({_KINDS})(?: |$)")
_BOXES = ("div", "aside", "blockquote", "section", "details", "dl", "p")
_BARE_HEADING = re.compile(r"#{1,6} ([^\x07]+)(\x07.*)?")


def admonition(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A quotation that opens with its kind in bold, unless its own title already says so."""
    if writer.is_flat or node.tag not in _BOXES:
        return False
    if node.mem_id in writer.roots or node.css_first("h1,h2~h2,h3~h3") is not None:
        return False
    kind = _take_icon(node) or _declared_kind(attributes) or _kind_in(attributes.get("class"))
    if blocks := writer.capture(node.iter(True)):
        if title := syntax.finish(attributes.get("data-title") or ""):
            blocks.insert(0, f"**{title}**")
        writer.add(syntax.quote(_titled(blocks, kind)))
    return True


def typed_box(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A box that only an attribute declares to be an admonition."""
    is_declared = "data-callout-type" in attributes or _declared_kind(attributes) not in ("", "example")
    return is_declared and admonition(writer, node, attributes)


def _declared_kind(attributes: Attributes) -> str:
    if (kind := attributes.get("data-callout-type") or "").isalpha():
        return kind.lower()
    names = (*KIND_ATTRIBUTES, "aria-label") if attributes.get("role") == "note" else KIND_ATTRIBUTES
    values = (value for name in names if (value := attributes.get(name)) and value.isalpha())
    return next(filter(None, map(_kind_in, values)), "")


def _kind_in(names: str | None) -> str:
    match = _KIND.search((names or "").lower())
    return "" if match is None else "warning" if match[1] == "warn" else match[1]


def _take_icon(admonition: Node) -> str:
    """Older themes set the kind in a table's first cell, as a word or a picture."""
    cell = admonition.css_first("td")
    if cell is None or not (classes(cell) == "icon" or cell.css_first("img[alt^='[']")):
        return ""
    picture = cell.css_first("[alt],[title]")
    name = text_of(cell) or (picture and (picture.attrs.get("alt") or picture.attrs.get("title"))) or ""
    if not (name := name.strip("[]").lower()).isalpha():
        return ""
    cell.attrs["hidden"] = ""  # not removed, since the page may be written twice
    return name


def _titled(blocks: list[str], kind: str) -> list[str]:
    first = blocks[0]
    if (title := _BARE_HEADING.fullmatch(first)) and not title[2] and title[1].rstrip(":").isalpha():
        first = f"**{title[1]}**"
    elif kind and (word := first.partition(syntax.ANCHOR)[0]).lower().rstrip(":") == kind:
        first = first.replace(word, f"**{word.capitalize()}**", 1)
    if not kind or kind in first[:60].lower():
        return [first, *blocks[1:]]
    if first.startswith("**") and first.endswith("**") and first.count("**") == 2:
        return [f"**{kind.capitalize()}: {first[2:]}", *blocks[1:]]
    return [f"**{kind.capitalize()}**", first, *blocks[1:]]
