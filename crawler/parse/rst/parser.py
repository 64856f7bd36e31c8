"""Parses with docutils, but takes every directive and role for text, so that none runs or reads a file.

Nothing is registered with docutils, whose registries are shared by the whole program.
"""

import re
from functools import cache
from itertools import takewhile
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import states
from docutils.statemachine import StringList

_LEFT_TO_DOCUTILS = frozenset({"list-table", "csv-table", "replace", "unicode"})
_VERBATIM = re.compile(
    r"code|code-block|sourcecode|doctest|test(?:code|output|setup|cleanup)|parsed-literal|productionlist"
    r"|math|raw|ipython|jupyter-execute|plot|mermaid|graphviz|digraph|graph|uml|prompt|code-tab|autosummary"
)
_OPTION = re.compile(r":([\w-]+):(?:\s+(.*))?")
ADMONITIONS = {
    **{kind: kind.capitalize() for kind in ("note", "tip", "hint", "important", "warning", "caution")},
    **{kind: kind.capitalize() for kind in ("danger", "attention", "error", "todo")},
    "seealso": "See also",
    "impl-detail": "Implementation detail",
}


class Directive(nodes.General, nodes.Element):
    """A directive with its `name`, `argument`, `options` and `lines`. Its children are its parsed content."""


class Role(nodes.Inline, nodes.TextElement):
    """Text that is marked with the role `name`."""


class _DirectivesAsText:
    """Mixed into each state of docutils' parser."""

    nested_sm_cache: list[Any] = []  # noqa: RUF012 - docutils' own holds machines without this class

    def __init__(self: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def explicit_construct(self: Any, match: re.Match[str]) -> Any:
        found = re.match(r"\.\. +([\w][\w:.+-]*?) ?::(?: +|$)", match.string)
        if not found or found[1].lower() in _LEFT_TO_DOCUTILS:
            return super().explicit_construct(match)  # type: ignore[misc]
        block, _, offset, ends_blank = self.state_machine.get_first_known_indented(
            found.end(), strip_top=False
        )
        return [_directive(self, found[1].lower(), block, offset)], ends_blank


_STATES = tuple(type(state.__name__, (_DirectivesAsText, state), {}) for state in states.state_classes)


def _directive(state: Any, name: str, block: StringList, offset: int) -> Directive:
    head = block.data[:1] + list(takewhile(str.strip, block.data[1:]))
    argument = list(takewhile(lambda line: not _OPTION.fullmatch(line), head))
    if _VERBATIM.fullmatch(name) and name not in ("math", "productionlist"):
        argument = argument[:1]  # authors leave out the blank line before the code
    options: dict[str, str] = {}
    start = len(argument)
    for line in head[start:]:
        if option := _OPTION.fullmatch(line):
            options[option[1]] = option[2] or ""
        elif options and line.startswith(" "):
            options[next(reversed(options))] += " " + line.strip()
        else:
            break
        start += 1
    node = Directive(name=name, argument="\n".join(argument).strip(), options=options, lines=[])
    if _VERBATIM.fullmatch(name) or name == "toctree":
        node["lines"] = block.data[start:]
    elif name in ADMONITIONS:  # these have no argument: their text starts at once
        state.nested_parse(block[: len(argument)] + block[start:], offset, node)
    else:
        caption, _ = state.inline_text(node["argument"], offset)
        node += nodes.caption("", "", *caption)
        state.nested_parse(block[start:], offset + start, node)
    return node


def _role(source: str, text: str, role: str, _line: int) -> tuple[list[Role], list[Any]]:
    return [Role(source, utils.unescape(text, restore_backslashes=role == "math"), name=role.lower())], []


@cache
def _settings() -> Any:
    settings: Any = frontend.get_default_settings(rst.Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5  # never
    settings.line_length_limit = 10**9
    return settings


def parse(text: str) -> nodes.document:
    inliner: Any = states.Inliner()
    inliner.interpreted = _role
    parser: Any = rst.Parser(inliner=inliner)
    parser.state_classes = _STATES
    document = utils.new_document("page", _settings())
    parser.parse(text, document)
    return document
