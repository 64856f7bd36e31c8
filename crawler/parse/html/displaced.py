"""Content that is served in one place and shown in another: shadow roots, slots and streamed parts."""

from stringzilla import contains

from crawler.parse.html import notices
from crawler.parse.html.tree import Node, ancestors, is_template, parse, remove, size, text_of

_SHADOW_HOST = "template[shadowrootmode],template[shadowroot]"


def parse_as_shown(html: bytes) -> Node:
    root = parse(html)
    if contains(html, b"<template"):
        if contains(html, b"shadowroot") or contains(html, b"shadowRoot"):
            _open_shadow_roots(root)
        if contains(html, b"S:"):
            _place_streamed_parts(root)
        if contains(html, b"<template #") or contains(html, b"<template v-slot"):
            _open_slots(root)
    return root


def _open_shadow_roots(root: Node) -> None:
    # A query does not reach into a template, so each round uncovers the next level of shadow roots.
    templates = root.css(_SHADOW_HOST)
    while templates:
        templates = [inner for template in filter(is_template, templates) for inner in _open(template)]


def _open(template: Node) -> list[Node]:
    shadow = template.template_fragments()[0]
    nested = shadow.css(_SHADOW_HOST)
    _fill_slots(shadow, template)
    _replace(template, shadow)
    return nested


def _fill_slots(shadow: Node, template: Node) -> None:
    slots = {slot.attributes.get("name"): slot for slot in reversed(shadow.css("slot"))}
    filled = set()
    for child in list((template.parent or template).iter(include_text=True)):
        name = child.attributes.get("slot")
        if name in slots and child.tag != "template":
            slots[name].insert_before(child, move=True)
            if not child.is_empty_text_node:
                filled.add(name)
    for name in filled:
        remove(slots[name])


def _open_slots(root: Node) -> None:
    """A page may leave Vue's components for the browser to build, with their titles and text in templates."""
    templates = root.css("template")
    while templates:
        template = templates.pop()
        if is_template(template) and any(name.startswith(("#", "v-slot")) for name in template.attributes):
            content = template.template_fragments()[0]
            templates += content.css("template")
            template.insert_before(" ")
            _replace(template, content)


def _replace(template: Node, content: Node) -> None:
    for child in list(content.iter(include_text=True)):
        template.insert_before(child, move=True)
    remove(template)


def _place_streamed_parts(root: Node) -> None:
    """Part "S:1" arrives hidden at the end of the page, for a script to move to the mark "B:1" or "P:1"."""
    marks = {(mark.id or "")[2:]: mark for mark in root.css("template[id^='B:'],template[id^='P:']")}
    for part in root.css("div[hidden][id^='S:']"):
        mark = marks.pop((part.id or "")[2:], None)
        if mark and all(box.mem_id != part.mem_id for box in ancestors(mark)):
            for child in list(part.iter(include_text=True)):
                mark.insert_before(child, move=True)
            if (mark.id or "").startswith("B:"):
                _remove_stand_in(mark)


def _remove_stand_in(mark: Node) -> None:
    """What is shown while the part loads lies between its mark and a closing comment."""
    stand_in, following = [], mark.next
    while following is not None and following.comment_content != "/$":
        stand_in.append(following)
        following = following.next
    if following is None:  # a minifier took the comment out, so only its words tell the stand-in
        first = next(filter(size, stand_in), None)
        stand_in = [first] if first and notices.PLACEHOLDER.fullmatch(text_of(first).lower()) else []
    for node in stand_in:
        remove(node)
