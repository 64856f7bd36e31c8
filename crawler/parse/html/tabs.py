"""Tabs: every panel is content, and is written under its own label."""

import re
from collections.abc import Iterator
from itertools import islice

from crawler.parse.html import syntax
from crawler.parse.html.tree import Attributes, Node, ancestors, classes, size, text_of
from crawler.parse.html.writer import Writer

_LONGEST_CAPTION = 20
_PANEL_NAME = re.compile(r"\btabs?[_-]+(?:content|panel|item)\b")
_PANELS = (
    "[role=tabpanel],.tabpanel,.tab-pane,.tabbed-block,.theme-code-block,.tab-content-container>.tab-content,"
    ".vp-code-group>.blocks>*,.CodeTabs-inner>*"
)


def tab_list(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Each tab's label moves to its panel. A label whose panel is not in the page says nothing."""
    tabs = node.css("[role=tab]") or node.css("label") or node.css("a,button") or node.css("li")
    if not tabs or size(node) > sum(map(size, tabs)) + _LONGEST_CAPTION or node.css_first(f"{_PANELS},pre"):
        return False  # it holds the panels too
    names = [syntax.finish(text_of(tab)) for tab in tabs]
    panels = _panels_after(node)
    controlled = [tab.attributes.get("aria-controls") or "" for tab in tabs]
    shown = next((n for n, tab in enumerate(tabs) if tab.attributes.get("aria-selected") == "true"), 0)
    if len(panels) == len(tabs):
        filled = (
            (panel.mem_id, name) for panel, name in zip(panels, names, strict=True) if _is_filled(panel)
        )
        writer.tab_labels.update(filled)
    elif all(controlled):
        # Tabs may share one panel, which then holds the text of the one that is shown.
        writer.tab_labels.update([*zip(controlled, names, strict=True), (controlled[shown], names[shown])])
    elif panels:
        writer.tab_labels[panels[0].mem_id] = names[shown]
    return bool(panels) or attributes.get("role") == "tablist"


def _is_filled(panel: Node) -> bool:
    return size(panel) > 0 or panel.css_first("img[alt]") is not None


def titled_panel(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """A panel that carries its label in an attribute, from which a script would make the tab."""
    is_panel = _PANEL_NAME.search(classes(node))
    if is_panel and node.tag == "div" and not writer.is_flat and _is_filled(node):
        title = syntax.finish(attributes["data-title"] or "")
        if writer.blocks[-1:] != [f"**{title}**"]:  # a list of tabs may have labelled it already
            writer.add_label(title)
    return False


def radio_label(writer: Writer, node: Node, attributes: Attributes) -> bool:
    """Tabs that need no script: a radio button, its label, and then the panel."""
    button, panel = node.prev, next(_following(node), None)
    if button is not None and button.is_empty_text_node:
        button = button.prev
    if button is None or panel is None or button.attributes.get("type") != "radio" or panel.tag != "div":
        return False
    writer.add_label(writer.label(node))
    return True


def _panels_after(tab_list: Node) -> list[Node]:
    """The first panel after the list or one of its wrappers, and the panels that stand beside that one."""
    for holder in (tab_list, *islice(ancestors(tab_list), 3)):
        for sibling in islice(_following(holder), 3):
            if (first := sibling.css_first(_PANELS)) is not None:
                return [first, *_run_of_panels(first)]
    return []


def _run_of_panels(first: Node) -> Iterator[Node]:
    role, names = first.attributes.get("role"), set(classes(first).split())
    in_group = first.parent is not None and classes(first.parent) in ("blocks", "CodeTabs-inner")
    for sibling in _following(first):
        alike = sibling.attributes.get("role") == role if role else names & set(classes(sibling).split())
        if not (alike or in_group):
            return
        yield sibling


def _following(node: Node) -> Iterator[Node]:
    sibling = node.next
    while sibling is not None:
        if sibling.is_element_node:
            yield sibling
        sibling = sibling.next
