"""Code blocks: which elements are listings, and in what language."""

import re
from functools import lru_cache
from itertools import chain, islice

from crawler.parse.html import code_text, inline, syntax
from crawler.parse.html.tree import HEADINGS, Attributes, Node, ancestors, classes, holds, name_set, size
from crawler.parse.html.writer import Writer

BOX_NAME = re.compile(
    r"(?:^| )(?:code(?:[-_]?(?:block|sample|listing|snippet|line|indent)\d?)?|programlisting"
    r"|source-?code|sample-?code|preformatted)(?: |$)"
)
"""Matches the classes, in lower case, of a box that may be a listing without a <pre>."""

_LINE_ELEMENTS = "div.line,.token-line,.cm-line,.CodeMirror-line,td.blob-code"
# Shiki notes changes on a listing that keeps its own language, so its text stays as it is shown.
_ANNOTATED_LINE = ".line.diff.remove"
_PRE, _BREAK = name_set("pre"), name_set("br")
_EDITOR_LINES = ".view-line,.ace_line"
_OFFSET = re.compile(r"(?:^|[ ;])top: ?(\d{1,9})")
_BLOCKS = f"pre,div,p,ul,ol,dl,blockquote,table,{HEADINGS}"
_LANGUAGE_ATTRIBUTES = ("data-language", "data-lang", "language", "data-mode-id")
_DECLARED = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|src-|brush: ?|sourceCode )([\w+#.-]+)"
)
_FLARE_LANGUAGE = "mc-code-lang:"
_BARE_NAMES = name_set(
    "bash c cpp csharp css diff elixir erlang go haskell html ini java javascript js json kotlin lisp lua "
    "ocaml perl php python r ruby rust scala sh shell sql swift toml ts typescript xml yaml mermaid"
)
_NO_LANGUAGE = name_set("default none fallback plain plaintext nohighlight undefined null auto")
_GUTTER_STARTS = ("1  \n2", "1\\.  \n2", "```\n1\n2\n", "```\n1.\n2.\n")
_CODE_IN_CELL = "pre,code,tt,[class~=code],[style*=monospace]"
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")


def block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    _drop_gutter(writer, node)
    for variant in _variants(node):
        listing = code_text.of(variant)
        if not listing.signs:
            _add(writer, node, listing.text, _language(variant))
        elif variant.css_first(_ANNOTATED_LINE) is None:
            _add(writer, node, listing.as_diff(), "diff")
        else:
            _add(writer, node, listing.text, _language(variant))
            writer.add(_changes(listing.signs))
    return True


def _drop_gutter(writer: Writer, listing: Node) -> None:
    """Take back a column of line numbers that was written just before its listing."""
    if writer.parts:
        return
    last = writer.blocks[-1] if writer.blocks else ""
    if not last.startswith(_GUTTER_STARTS):
        return
    has_box_to_itself = listing.parent is not None and len(list(islice(listing.parent.iter(), 3))) < 3
    if has_box_to_itself and code_text.is_gutter_of(last.strip("`").replace("\\", ""), listing):
        writer.blocks.pop()


def _changes(signs: str) -> str:
    """Which lines of a listing are removed and added, in words."""
    removed, added = (
        ", ".join(str(number) for number, sign in enumerate(signs, 1) if sign == wanted) for wanted in "-+"
    )
    return f"Lines removed: {removed}." + (f" Lines added: {added}." if added else "")


def _add(writer: Writer, node: Node, text: str, language: str) -> None:
    if writer.in_line:
        for line in text.split("\n"):
            inline.add_code(writer, line)
            writer.flush()
    elif text and not _is_second_scheme(writer, node, fence := syntax.fence(text, language)):
        if not writer.parts and writer.blocks[-1:] == [language]:
            writer.blocks.pop()  # a theme's caption, which the fence now bears
        writer.add(fence)


def _is_second_scheme(writer: Writer, node: Node, fence: str) -> bool:
    """Some themes highlight each listing twice, once for each colour scheme."""
    if writer.parts or writer.blocks[-1:] != [fence]:
        return False
    names = [*classes(node).split(), node.attributes.get("data-theme")]
    return any(name in ("dark", "light", "vp-code-dark", "vp-code-light") for name in names)


def span_or_block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A <code> that stands alone and has several lines is a listing in all but name."""
    if writer.parts or not _is_last(node) or holds(node, _PRE):
        return inline.code(writer, node, attributes)
    if holds(node, _BREAK):
        return _add_lines(writer, [node])
    if "\n" in node.text().strip() and node.parent is not None and node.parent.tag == "div":
        return block(writer, node, attributes)
    return inline.code(writer, node, attributes)


def _is_last(node: Node) -> bool:
    following = node.next
    return following is None or (following.is_empty_text_node and following.next is None)


def _add_lines(writer: Writer, lines: list[Node]) -> bool:
    """Write one listing from elements in which white space is not kept."""
    shown = filter(None, map(code_text.broken_lines, lines))  # an empty paragraph takes no line
    text = code_text.tidy("\n".join(line.removesuffix("\n") for line in shown))
    _add(writer, lines[0], text, _language(lines[0]))
    return True


def _variants(node: Node) -> list[Node]:
    """One <pre> may hold the same example in several languages, of which a switch shows one."""
    if [child.tag for child in islice(node.iter(), 4)].count("code") < 2:
        return [node]
    codes = [child for child in node.iter() if child.tag == "code"]
    names = set(map(classes, codes))
    return codes if len(names) > 1 and all("language-" in name for name in names) else [node]


def _language(node: Node) -> str:
    inner = next((child for child in islice(node.iter(), 3) if child.tag == "code"), node)
    wrappers = (box for box in ancestors(node) if box.tag not in ("td", "tr", "tbody", "table"))
    for distance, holder in enumerate(chain((inner, node), islice(wrappers, 3))):
        if not (attributes := holder.attributes):
            continue
        name = _declared_language(attributes) or _class_language(attributes.get("class") or "", distance < 3)
        if name and (match := _LANGUAGE.match(name.lower())):
            return "" if match[0] in _NO_LANGUAGE else match[0]
    return ""


def _declared_language(attributes: Attributes) -> str:
    for name in _LANGUAGE_ATTRIBUTES:
        if language := attributes.get(name):
            return language
    return (attributes.get("style") or "").partition(_FLARE_LANGUAGE)[2].strip()


@lru_cache(maxsize=1024)
def _class_language(class_names: str, is_near: bool) -> str:
    if declared := _DECLARED.search(class_names):
        return declared[1]
    return next((name for name in class_names.split() if is_near and name in _BARE_NAMES), "")


def lines_block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A listing that has no <pre>, only an element for each line."""
    is_bare_table = node.tag == "table" and node.css_first("pre,th") is None
    has_lines = is_bare_table or node.css_first(_LINE_ELEMENTS) is not None
    return has_lines and block(writer, node, attributes)


def numbered_rows(writer: Writer, rows: list[list[Node]]) -> bool:
    """A table with line numbers on the left and code on the right, in one row or in a row for each line."""
    if not rows or not all(len(row) == 2 and row[0].tag == "td" for row in rows):
        return False
    if not rows[0][0].text(strip=True)[:1].isdecimal():
        return False
    numbers = code_text.line_numbers(" ".join(row[0].text(separator=" ") for row in rows))
    holders = [cell.css_first(_CODE_IN_CELL) or cell for _, cell in rows]
    if not numbers or not all(map(_is_all_code, (cell for _, cell in rows))):
        return False
    text = "\n".join(code_text.of(holder).text for holder in holders)
    if not text.strip() or len(numbers) != text.count("\n") + 1:
        return False
    # Single words in code spans are more likely what the numbers stand for, as in a table of error codes.
    is_listing = holders[0].tag == "pre" or (len(numbers) > 1 and " " in text)
    if not is_listing or (numbers[0] != 1 and len(rows) == len(numbers)):
        return False
    if len(holders) == 1:
        return block(writer, holders[0], {})
    _add(writer, holders[0], code_text.tidy(text), _language(holders[0]))
    return True


def _is_all_code(cell: Node) -> bool:
    holder = cell.css_first(_CODE_IN_CELL)
    return size(cell) == (0 if holder is None else size(holder))


def editor(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Monaco and Ace set each line at an offset, and keep the elements in any order."""
    if not (lines := node.css(_EDITOR_LINES)):
        return spaced_block(writer, node, attributes)
    offsets = [_OFFSET.search(line.attrs.sget("style")) for line in lines]
    order = sorted(range(len(lines)), key=[int(top[1]) if top else 0 for top in offsets].__getitem__)
    text = "\n".join(code_text.of(lines[number]).text for number in order)
    _add(writer, node, code_text.tidy(text), _language(node))
    return True


def spaced_block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A box that a style keeps the white space of, as if it were a <pre>."""
    return _is_lone_box(node) and "\n" in node.text().strip() and block(writer, node, attributes)


def named_block(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A box that is called code. Its lines end at <br>, are paragraphs, or are kept by a style sheet."""
    if writer.in_line or node.tag not in ("div", "p") or node.mem_id in writer.roots:
        return False
    if node.tag == "p":
        return _add_run_of_lines(writer, node)
    if not _is_lone_box(node):
        lines = list(node.iter(True, True))
        is_sample = "sample" in classes(node).lower() and all(map(_is_bare_line, lines))
        return (is_sample or all(map(_is_code_line, lines))) and _add_lines(writer, lines)
    if node.css_first("br") is not None:
        return _add_lines(writer, [node])
    # A plain "code" on one line may as well be a status code or a voucher.
    is_listing = "\n" in node.text().strip() or classes(node).lower() != "code"
    has_controls = node.css_first("button,img,textarea,[role=button]") is not None
    return bool(_declared_language(attributes) or (is_listing and not has_controls)) and block(
        writer, node, attributes
    )


def _add_run_of_lines(writer: Writer, line: Node) -> bool:
    """Neighbouring paragraphs that are each called code are one listing, which the first of them writes."""
    if line.mem_id in writer.listed:
        return True
    lines, following = [line], line.next
    while following is not None and (following.is_empty_text_node or _is_code_line(following)):
        lines += [following] if following.is_element_node else []
        following = following.next
    writer.listed.update(one.mem_id for one in lines)
    return _add_lines(writer, lines)


def _is_code_line(node: Node) -> bool:
    return node.tag == "p" and BOX_NAME.search(classes(node).lower()) is not None


def _is_bare_line(node: Node) -> bool:
    return _is_lone_box(node) and not classes(node) and not node.text().rstrip().endswith(".")


def _is_lone_box(node: Node) -> bool:
    return node.tag in ("div", "p") and not any(child.css_first(_BLOCKS) for child in node.iter())


def diagram(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A diagram's source, which a script would draw."""
    return node.tag == "div" and node.css_first("svg,pre") is None and block(writer, node, attributes)
