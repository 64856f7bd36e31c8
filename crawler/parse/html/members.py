"""The qualified names of an API reference's members, by the fragment that lands on each.

Every reader here looks for one generator's markup, and finds nothing on a page that lacks it.
"""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from crawler.parse.html import anchors
from crawler.parse.html.tree import HEADINGS, Node, ancestors, classes, text_of

Names = Iterator[tuple[str, str]]
"""(fragment, qualified name). The empty fragment stands for what the whole page is about."""

_PAGE = ""
_LONGEST_NAME = 300
_TYPE_ARGUMENTS = re.compile(r"\s*<[^<>]*>")
_RUST_MEMBER = re.compile(
    r"(?:(?:ty)?method|structfield|variant|associated(?:type|constant))\.([\w.]+?)(?:-\d+)?"
)
_RUST_TITLE = re.compile(r"(\S+)(?: in (\S+))? - Rust")
_JAVA_MEMBER = re.compile(r"[\w$]+")
_TYPEDOC_FRONT_PAGE = re.compile(r"(?:\.\./)*(?:index|modules|globals)\.html")
_DOXYGEN_TITLE = re.compile(r"(.+) (?:Class|Struct|Union|Interface|Namespace)(?: Template)? Reference")


def read(root: Node, generator: str) -> dict[str, str]:
    """Call this on the whole page, since the name of a package is often only in its frame."""
    reader = _READERS.get(generator) if generator else _by_markup
    names = reader(root) if reader else ()
    return {fragment: name for fragment, name in names if 0 < len(name) <= _LONGEST_NAME}


def _by_markup(root: Node) -> Names:
    """A theme of the site's own may hide which generator made a page."""
    if (sign := root.css_first(_ANY_SIGN)) is not None:
        yield from next(reader for selector, reader in _SIGNS if sign.css_first(selector))(root)


def _text(node: Node, selector: str) -> str:
    found = node.css_first(selector)
    return text_of(found) if found is not None else ""


def _without_type_arguments(name: str) -> str:
    while (shorter := _TYPE_ARGUMENTS.sub("", name[:_LONGEST_NAME])) != name:
        name = shorter
    return name


def _joined(*parts: str, joint: str = ".") -> str:
    return joint.join(filter(None, parts))


def _pinned(heading: Node, fragment: str) -> str:
    """Make a heading carry the fragment that stands somewhere near it."""
    heading.attrs["id"] = fragment
    return fragment


def _lower(headings: list[Node], steps: int) -> None:
    """Put headings under those that they follow, where a generator picks its tags for their looks."""
    for heading in headings:
        heading.attrs["aria-level"] = str(min(6, int((heading.tag or "h")[1:]) + steps))


def _sphinx(root: Node) -> Names:
    """An id is the qualified name, except that C++ mangles it and an option spells it otherwise."""
    scoped: dict[int, str] = {}  # C++ names, by the <dl> that holds their members
    for term in root.css("dt[id]"):
        fragment = term.id or ""
        if (own := term.css_first(".descname,.sig-name")) is None:
            continue
        name = own.text().strip()
        if fragment.startswith("_CPPv"):
            outer = next((scoped[box.mem_id] for box in ancestors(term) if box.mem_id in scoped), "")
            prefix = _without_type_arguments(_text(term, ".descclassname,.sig-prename"))
            name = scoped[(term.parent or term).mem_id] = _joined(outer, prefix + name, joint="::")
        elif fragment.endswith("." + name) and not fragment.startswith(("cmdoption-", "envvar-")):
            name = fragment.removeprefix("c.")
        yield fragment, name
    for module in root.css("section[id^='module-']>h1,.section[id^='module-']>h1")[:1]:
        yield _PAGE, ((module.parent or module).id or "").removeprefix("module-")


def _mkdocstrings(root: Node) -> Names:
    for heading in root.css(".doc-heading[id]"):
        yield heading.id or "", (heading.id or "").partition("(")[0]


def _docfx(root: Node) -> Names:
    for node in root.css("h1[data-uid],h2[data-uid],h3[data-uid],h4[data-uid]"):
        name = re.sub(r"`+\d+", "", node.attrs.sget("data-uid").partition("(")[0])
        owner, _, member = name.rpartition(".")
        if node.id:
            yield node.id, _joined(owner, owner.rpartition(".")[2] if member == "#ctor" else member)
    if owner := next((title.attrs.sget("data-uid") for title in root.css("h1[data-uid]")), ""):
        for value in root.css("dt[id],td[id]"):
            yield value.id or "", _joined(owner, text_of(value))


def _rustdoc(root: Node) -> Names:
    if not (title := _RUST_TITLE.fullmatch(_text(root, "title"))):
        return
    yield _PAGE, (owner := _joined(title[2], title[1], joint="::"))
    # Every type has the methods of the blanket implementations, so they tell nothing about this one.
    common = {node.id for node in root.css("#blanket-implementations-list [id]")}
    for node in root.css("[id*='.']"):
        if node.id not in common and (member := _RUST_MEMBER.fullmatch(node.id or "")):
            heading = node.css_first(".code-header")
            fragment = member[0] if heading is None else _pinned(heading, member[0])
            yield fragment, _joined(owner, *member[1].split(".field."), joint="::")


def _javadoc(root: Node) -> Names:
    title = _without_type_arguments(_text(root, ".header .title")).rpartition(" ")[2]
    subtitles = root.css(".header .sub-title,.header .subTitle")
    package = text_of(subtitles[-1]).rpartition(" ")[2] if subtitles else ""
    if not package:
        crumbs = root.css(".sub-nav-list a[href$='package-summary.html']")
        package = text_of(crumbs[-1]) if crumbs else ""
    if not title or root.css_first(".details") is None:
        return
    yield _PAGE, (owner := _joined(package, title))
    for heading in root.css("section.detail>h3,.details li>h4"):
        if (fragment := anchors.of_heading(heading, set())) and _JAVA_MEMBER.fullmatch(text_of(heading)):
            yield fragment, _joined(owner, text_of(heading))


def _dokka(root: Node) -> Names:
    # The first crumb is the module, which is no part of a name.
    crumbs = [text_of(crumb) for crumb in root.css(".breadcrumbs>a,.breadcrumbs>.current")[1:]]
    yield _PAGE, (owner := _joined(*crumbs))
    for target in root.css("a[anchor-label][id]"):
        yield target.id or "", _joined(owner, target.attrs.sget("anchor-label"))


def _typedoc(root: Node) -> Names:
    crumbs = [(crumb.attrs.sget("href"), text_of(crumb)) for crumb in root.css(".tsd-breadcrumb a")]
    steps = [name for href, name in crumbs if not _TYPEDOC_FRONT_PAGE.fullmatch(href)]
    if not steps or root.css_first(".tsd-page-title h1") is None:
        return
    yield _PAGE, (owner := _joined(*steps))
    for signature in root.css(".col-content>.tsd-panel>.tsd-signatures .tsd-signature[id]"):
        yield signature.id or "", owner  # the page is a function's
    for heading in root.css(".tsd-member>h3"):
        words = [
            part for part in heading.iter(True) if part.tag != "code" and "tsd-flag" not in classes(part)
        ]
        if fragment := anchors.of_heading(heading, set()):
            yield fragment, _joined(owner, "".join(map(text_of, words)))


def _doxygen(root: Node) -> Names:
    title = _DOXYGEN_TITLE.match(_text(root, ".headertitle .title"))
    yield _PAGE, (owner := _without_type_arguments(title[1]) if title else "")
    joint = "." if "." in owner else "::"
    if headings := root.css("h2.memtitle"):
        _lower(headings, 1)
        _lower(root.css(f".textblock :is({HEADINGS})"), 2)
        _lower(root.css(f".memdoc :is({HEADINGS})"), 3)
    for heading in headings:
        if (fragment := anchors.of_heading(heading, set())) is None:
            continue
        name = re.sub(r"^\W*(?=[\w~])|(?:\(\))?(?: \[\d+/\d+\])?$", "", text_of(heading))
        yield fragment, _joined(owner or _doxygen_scope(heading, name), name, joint=joint)


def _doxygen_scope(heading: Node, name: str) -> str:
    """On the page of a group or a file, only the declaration under the heading tells the class."""
    item = heading.next
    while item is not None and not item.is_element_node:
        item = item.next
    declared = _without_type_arguments(_text(item, "td.memname")) if item is not None else ""
    scope, _, last = declared.rpartition(" ")[2].rpartition("::")
    return scope.lstrip("*&") if last == name else ""


def _godoc(root: Node) -> Names:
    package = _text(root, ".UnitHeader-titleHeading")
    for node in root.css("h3[id][data-kind],h4[id][data-kind]"):
        yield node.id or "", _joined(package, node.id or "")


def _exdoc(root: Node) -> Names:
    module = _text(root, "#content h1 span[translate=no]") or _text(root, "title").partition(" ")[0]
    for detail in root.css(".detail[id]"):
        if (heading := detail.css_first(HEADINGS)) is not None:
            name = re.sub(r"^[tc]:|/\d+$", "", unquote(detail.id or ""))
            yield _pinned(heading, detail.id or ""), _joined(module, name)
    if root.css_first(".detail[id]") is not None:
        _lower(root.css("h1.section-heading"), 1)
        _lower(root.css(f".detail :is({HEADINGS})"), 2)
        yield _PAGE, module


_Reader = Callable[[Node], Names]
_READERS: dict[str, _Reader] = {
    "Sphinx": _sphinx,
    "MkDocs": _mkdocstrings,
    "Zensical": _mkdocstrings,
    "Dokka": _dokka,
    "rustdoc": _rustdoc,
    "Javadoc": _javadoc,
    "Doxygen": _doxygen,
    "TypeDoc": _typedoc,
    "DocFX": _docfx,
    "ExDoc": _exdoc,
    "pkgsite": _godoc,
}
_SIGNS: tuple[tuple[str, _Reader], ...] = (
    (".doc-heading", _mkdocstrings),
    (".memtitle", _doxygen),
    (".descname", _sphinx),
    ("[pageids]", _dokka),
    ("[data-uid]", _docfx),
    (".Documentation", _godoc),
)
_ANY_SIGN = ",".join(selector for selector, _ in _SIGNS)
