"""Content nodes to Markdown: which rule each tag, class and role calls for."""

import re
from collections.abc import Callable
from functools import lru_cache

from crawler.parse.html import (
    admonitions,
    blocks,
    code,
    controls,
    furniture,
    inline,
    layout,
    maths,
    roles,
    syntax,
    tables,
    tabs,
    terms,
)
from crawler.parse.html.links import LinkResolver
from crawler.parse.html.tree import Attributes, Node
from crawler.parse.html.writer import Rule, Rules, Writer

LISTING = "is-listing"  # the class that is given to a box which is known to be a block of code


def _each(names: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


_IN_LINE: dict[str, Rule] = {
    **_each("style template canvas iframe video audio select textarea dialog head title", furniture.drop),
    **_each("rp rt rtc noframes noembed datalist map", furniture.drop),
    **_each("em i cite dfn var", inline.emphasis(syntax.EMPHASIS)),
    **_each("strong b", inline.emphasis(syntax.STRONG)),
    **_each("code tt kbd samp", inline.code),
    **_each("del s strike", inline.struck),
    **_each("sup sub", inline.shifted),
    **_each("math m:math mml:math mjx-container", maths.formula),
    **_each("pre xmp listing plaintext", code.block),
    "a": inline.link,
    "br": inline.line_break,
    "wbr": layout.syllable_break,
    "img": inline.image,
    "input": controls.form_field,
    "q": inline.quotation,
    "svg": inline.drawing,
    "script": maths.script,
    "button": controls.drop_button,
    "noscript": furniture.drop_script_notice,
}
_BY_TAG: dict[str, Rule] = {
    **_IN_LINE,
    **_each("h1 h2 h3 h4 h5 h6", blocks.heading),
    **_each("ul ol menu dir", blocks.listing),
    **_each("dt summary legend", blocks.label),
    **_each("code tt", code.span_or_block),
    "dd": terms.description,
    "label": tabs.radio_label,
    "nav": furniture.drop_menu,
    "aside": furniture.drop_aside,
    "blockquote": blocks.quotation,
    "table": tables.table,
    "footer": furniture.drop_footer,
    "form": furniture.drop_search_form,
}
_BY_ROLE: dict[str, Rule] = {
    "tablist": tabs.tab_list,
    "heading": blocks.heading,
    "table": tables.aria_table,
    "doc-noteref": inline.note_mark,
    "doc-toc": furniture.drop_contents,
    "contentinfo": furniture.drop_footer,
    **_each("navigation menu menubar toolbar complementary banner", furniture.drop_menu),
    **_each("search dialog alertdialog tooltip", furniture.drop_widget),
}
_BY_CLASS: dict[str, Rule] = {
    **_each("katex katex-display math arithmatex mwe-math-element formulainl formuladsp", maths.formula),
    **_each("tabbed-labels tabs nav-tabs tab-nav tablist codetabs-toolbar", tabs.tab_list),
    **_each("sig sig-object member-signature type-signature memname method-heading", blocks.signature),
    "tsd-signature": blocks.signature,
    **_each("admonition-title custom-block-title starlight-aside__title rubric", blocks.label),
    **_each("callout-title alert-heading markdown-alert-title topic-title sidebar-title", blocks.label),
    **_each("footnote footnote-ref footnote-reference", blocks.footnote),
    "theme-code-group__nav": tabs.tab_list,
    **_each("sd-tab-label tab-label", blocks.label),
    **_each("fragment codemirror-code cm-content syntaxhighlighter prism-code", code.lines_block),
    **_each("js-file-line-container rktblk sverbatim", code.lines_block),
    **_each("whitespace-pre mw-geshi verbatim", code.spaced_block),
    **_each("monaco-editor view-lines ace_editor ace_text-layer ace_static_highlight", code.editor),
    **_each("line-through strikethrough text-decoration-line-through", inline.struck_by_style),
    **_each("codesnippetcopybutton codemirror-measure", furniture.drop),
    "classifier": inline.classifier,
    "anchor": controls.drop_sign,
    "mermaid": code.diagram,
    **_each(f"redoc-json {LISTING}", code.block),
    "summary-table": tables.styled_grid,
    **_each("blocklist blocklistlast details-list summary-list member-list", blocks.unmarked_list),
    **dict.fromkeys(roles.CERTAIN_NAMES, furniture.drop_certain),
}
_SPOKEN = re.compile(r"(?:^|[ _-])(?:sr-?only|visually-?hidden|screen-?reader-?(?:text|only))(?: |$)")
_UNPRINTED = re.compile(r"print:[\w-]*hidden|\b(?:d-print-none|no-?print|hidden-print)\b")
_GAP = re.compile(r"(?:^|[ :-])(?:gap|gap-x|space-x)-(?!0(?: |$))")
_BY_UTILITY_CLASS: tuple[tuple[re.Pattern[str], Rule], ...] = (
    (layout.FOR_SOME_SCREENS, layout.drop_second_copy),
    (_UNPRINTED, furniture.drop_unprinted),
    (_GAP, inline.spaced_apart),
    (layout.IN_LINE, layout.inline_box),
    (layout.SET_APART, layout.set_apart),
)
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_STRUCK = re.compile(r"text-decoration[\w-]*\s*:[^;]*line-through")
_PREFORMATTED = re.compile(r"white-space\s*:\s*pre\s*(?:;|$)")


@lru_cache(maxsize=4096)
def _class_rule(class_names: str | None) -> Rule | None:
    if not class_names:
        return None
    names = class_names.lower().split()
    if rule := next((_BY_CLASS[name] for name in names if name in _BY_CLASS), None):
        return rule
    if code.BOX_NAME.search(spaced := " ".join(names)):
        return code.named_block
    if admonitions.BOX_NAME.search(spaced):
        return admonitions.admonition
    if _SPOKEN.search(spaced):
        return controls.drop_spoken_only
    if rule := furniture.rule_for(class_names):
        return rule
    return _first_of([rule for pattern, rule in _BY_UTILITY_CLASS if pattern.search(spaced)])


def _first_of(rules: list[Rule]) -> Rule | None:
    if len(rules) < 2:
        return rules[0] if rules else None
    return lambda writer, node, attributes: any(rule(writer, node, attributes) for rule in rules)


def _by_style(writer: Writer, node: Node, attributes: Attributes) -> bool:
    style = (attributes["style"] or "").lower()
    if _INVISIBLE.search(style):
        return controls.drop_hidden(writer, node, attributes)
    if _STRUCK.search(style):
        return inline.struck_by_style(writer, node, attributes)
    return _PREFORMATTED.search(style) is not None and code.spaced_block(writer, node, attributes)


def _by_id(writer: Writer, node: Node, attributes: Attributes) -> bool:
    if node.tag == "p":
        return inline.named_paragraph(writer, node, attributes)
    if len(attributes) == 1 and node.first_child is None and _is_before_paragraph(node):
        return inline.link_target(writer, node, attributes)
    return furniture.drop_by_id(writer, node, attributes)


def _is_before_paragraph(node: Node) -> bool:
    following = node.next
    if following is not None and following.is_empty_text_node:
        following = following.next
    return node.tag in ("span", "div") and following is not None and following.tag == "p"


def _by_role(writer: Writer, node: Node, attributes: Attributes) -> bool:
    rule = _BY_ROLE.get(attributes["role"] or "")
    return rule is not None and not writer.is_flat and rule(writer, node, attributes)


_RULES = Rules(
    by_class=_class_rule,
    by_attribute={
        "role": _by_role,
        "id": _by_id,
        "hidden": controls.drop_hidden,
        "style": _by_style,
        "aria-hidden": controls.drop_decoration,
        "rel": furniture.drop_page_turn,
        "data-as": blocks.disguised_paragraph,
        "data-title": tabs.titled_panel,
        **dict.fromkeys(admonitions.KIND_ATTRIBUTES, admonitions.typed_box),
    },
    by_tag=_BY_TAG,
    by_tag_in_line=_IN_LINE,
)
_LINK_TARGET = re.compile(r"\]\([^ )]*\)")


def to_blocks(
    roots: list[Node],
    resolver: LinkResolver,
    *,
    whole_page: bool,
    has_tex: Callable[[], bool] = lambda: False,
) -> list[str]:
    """The blocks of the content. Lists of other pages are kept if the page is little else."""
    writer = _write(roots, Writer(_RULES, resolver, whole_page=whole_page), has_tex)
    if not any(writer.dropped_menus):
        return writer.blocks
    prose = sum(len(_LINK_TARGET.sub("", block)) for block in writer.blocks if not block.startswith("#"))
    if writer.dropped_menus[furniture.CONTENTS] > prose:
        rank = furniture.CONTENTS
    elif not prose and (writer.blocks or whole_page):
        rank = furniture.MENU
    else:
        return writer.blocks
    return _write(roots, Writer(_RULES, resolver, whole_page=whole_page, keep_menus=rank), has_tex).blocks


def _write(roots: list[Node], writer: Writer, has_tex: Callable[[], bool]) -> Writer:
    writer.roots, writer.has_tex = {root.mem_id for root in roots}, has_tex
    for root in roots:
        writer.walk(iter((root,)))
        writer.flush()
    writer.blocks = writer.tidied(writer.blocks)
    return writer
