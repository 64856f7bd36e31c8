"""A docutils tree as plain HTML, from which the HTML writer makes the same Markdown as for any page."""

import re
import textwrap
from html import escape
from typing import Any

from docutils import nodes

from crawler.parse.rst.parser import ADMONITIONS

_TAGS = {
    "paragraph": "p",
    "attribution": "p",
    "caption": "p",
    "line": "div",
    "block_quote": "blockquote",
    "emphasis": "em",
    "strong": "strong",
    "literal": "code",
    "option_group": "dt",
    "description": "dd",
    "bullet_list": "ul",
    "list_item": "li",
    "table": "table",
    "thead": "thead",
    "row": "tr",
    "definition_list": "dl",
    "option_list": "dl",
    "term": "dt",
    "definition": "dd",
    "field_list": "ul",
}
_UNSEEN = frozenset({"comment", "substitution_definition", "colspec"})
_SETTINGS = re.compile(
    r"(?:py:)?(?:current)?module|default-(?:role|domain)|role|highlight|index|meta|contents|sectnum|title"
    r"|tabularcolumns|(?:rst-|css)class|test(?:setup|cleanup)|program|target-notes|.*namespace.*"
)
_WRAPPERS = frozenset({"only", "ifconfig", "container", "glossary", "hlist", "grid", "tabs", "tab-set"})
_TITLED = frozenset({"rubric", "topic", "sidebar", "tab", "tab-item", "group-tab", "dropdown", "centered"})
_CHANGES = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
}
_SHOWN_OPTIONS = ("caption", "type", "value", "default", "synopsis", "platform")
_PROSE_ROLES = frozenset(
    {"ref", "doc", "term", "abbr", "guilabel", "menuselection", "numref", "any", "index"}
)
_TAGGED_ROLES = {"": "em", "emphasis": "em", "dfn": "em", "strong": "strong", "sub": "sub", "sup": "sup"}
_TITLE_AND_TARGET = re.compile(r"(.+?)\s*(?<!\\)<([^<>]+)>", re.DOTALL)
_DEEPEST_SUBSTITUTION = 3
_SUBSTITUTED_CHARACTERS = 1_000_000


class HtmlWriter:
    """Writes one document. A method that is named for a kind of node writes that kind."""

    def __init__(self, document: Any) -> None:
        self._substitutions = document.substitution_defs
        self._targets = {name: node for node in document.findall(nodes.target) for name in node["names"]}
        anonymous = [node for node in document.findall(nodes.target) if node.get("anonymous")]
        self._anonymous = iter(anonymous)
        self._level = 0
        self._substituting = 0
        self._room = _SUBSTITUTED_CHARACTERS

    def write(self, node: Any) -> str:
        if isinstance(node, nodes.Text):
            return escape(node.astext())
        if node.tagname in _UNSEEN:
            return ""
        if special := getattr(self, f"_{node.tagname.lower()}", None):
            return str(special(node))
        return _tagged(_TAGS.get(node.tagname), self._inside(node))

    def _inside(self, node: Any) -> str:
        return "".join(map(self.write, node.children))

    def _section(self, node: Any) -> str:
        self._level += 1
        title, *rest = node.children
        html = _tagged(f"h{min(6, self._level)}", self._inside(title)) + "".join(map(self.write, rest))
        self._level -= 1
        return html

    def _title(self, node: Any) -> str:
        return _tagged("caption", self._inside(node))  # of a table

    def _enumerated_list(self, node: Any) -> str:
        return f'<ol start="{node.get("start", 1)}">{self._inside(node)}</ol>'

    def _entry(self, node: Any) -> str:
        tag = "th" if node.parent.parent.tagname == "thead" else "td"
        spans = f'colspan="{node.get("morecols", 0) + 1}" rowspan="{node.get("morerows", 0) + 1}"'
        return f"<{tag} {spans}>{self._inside(node)}</{tag}>"

    def _field(self, node: Any) -> str:
        name, body = map(self._inside, node.children)
        label = f"<strong>{name}</strong>: "
        if name in ("orphan", "tocdepth", "nosearch"):
            return ""
        return _tagged("li", f"<p>{label}{body[3:]}" if body.startswith("<p>") else label + body)

    def _classifier(self, node: Any) -> str:
        return _tagged("dd", _tagged("em", self._inside(node)))

    def _option(self, node: Any) -> str:
        return _tagged("code", escape(node.astext())) + " "

    def _literal_block(self, node: Any) -> str:
        return _listing(node.astext(), "")

    def _doctest_block(self, node: Any) -> str:
        return _listing(node.astext(), "pycon")

    def _system_message(self, node: Any) -> str:
        """What docutils could not parse is shown as it was written. After a mere warning it has parsed it."""
        is_lost = node["level"] > 2 or "deactivated" in node.astext()
        return "".join(map(self.write, node.findall(nodes.literal_block))) if is_lost else ""

    def _footnote(self, node: Any) -> str:
        has_label = bool(node.children) and node[0].tagname == "label"
        mark = node[0].astext() if has_label else "".join(node["names"]) or "*"
        body = "".join(map(self.write, node.children[has_label:]))
        return f"<p>[{escape(mark)}] {body.removeprefix('<p>')}"

    _citation = _footnote

    def _footnote_reference(self, node: Any) -> str:
        return f"[{escape(node.astext() or node.get('refname', '*'))}]"

    _citation_reference = _footnote_reference

    def _reference(self, node: Any) -> str:
        target = next(self._anonymous, node) if node.get("anonymous") and "refuri" not in node else node
        for _ in range(_DEEPEST_SUBSTITUTION):
            target = self._targets.get(target.get("refname"), target)
        return _link(self._inside(node), target.get("refuri"))

    def _substitution_reference(self, node: Any) -> str:
        definition = self._substitutions.get(node["refname"])
        if definition is None or self._substituting >= _DEEPEST_SUBSTITUTION or self._room < 0:
            return escape(f"|{node.astext()}|")  # Sphinx defines some in conf.py
        self._substituting += 1
        html = self._inside(definition)
        self._substituting -= 1
        self._room -= len(html) + 1
        return html

    def _image(self, node: Any) -> str:
        return _picture(node["uri"], node.get("alt", ""))

    def _role(self, node: Any) -> str:
        name, text = node["name"], node.astext()
        if name == "math":
            return f'<span class="math">\\({escape(text)}\\)</span>'
        if tag := _TAGGED_ROLES.get(name.replace("script", "").replace("super", "sup")):
            return _tagged(tag, escape(text))
        titled = _TITLE_AND_TARGET.fullmatch(text) if name not in ("code", "samp", "literal") else None
        title, target = titled.groups() if titled else (text.lstrip("!"), text)
        if name in ("pep", "rfc") and not titled:
            return escape(f"{name.upper()} {title}")
        if name in _PROSE_ROLES:
            return _link(escape(title), target if "://" in target else None)
        return _tagged("code", escape(title[1:].rpartition(".")[2] if title.startswith("~") else title))

    def _directive(self, node: Any) -> str:
        name, argument, options = node["name"], node["argument"], node["options"]
        if _SETTINGS.fullmatch(name) and not options.keys() & _SHOWN_OPTIONS and len(node.children) < 2:
            return ""
        if name in ADMONITIONS:
            return _admonition(ADMONITIONS[name], self._inside(node))
        shown = [
            f"<p>{key.capitalize()}: {escape(options[key])}</p>" for key in _SHOWN_OPTIONS if key in options
        ]
        if not node.children:
            return "".join(shown) + _verbatim(name, argument, textwrap.dedent("\n".join(node["lines"])))
        caption = self._inside(node[0])
        content = "".join([*shown, *map(self.write, node.children[1:])])
        if name in ("image", "figure"):
            return _tagged("p", _picture("".join(argument.split()), options.get("alt", ""))) + content
        if name == "admonition":
            return _admonition(caption, content)
        if name in _CHANGES:
            return f"<p><em>{_CHANGES[name]}</em> {caption}</p>{content}"
        if name in _TITLED or name in ("table", "grid-item-card", "card"):
            return _tagged("p", _tagged("strong", caption)) + content
        if name in _WRAPPERS or not argument:
            return content
        kind = escape(name.rpartition(":")[2])
        signatures = argument.replace("\\\n", " ").split("\n")
        lines = (
            f"<p><em>{kind}</em> <code>{escape(' '.join(line.split()))}</code></p>" for line in signatures
        )
        return "".join(lines) + content


def _verbatim(name: str, argument: str, text: str) -> str:
    """A directive whose content is not reStructuredText."""
    if name == "toctree":
        entries = (_TITLE_AND_TARGET.sub(r"\1", line) for line in text.split("\n") if line.strip())
        return _tagged("ul", "".join(_tagged("li", escape(entry)) for entry in entries))
    if name == "math":
        formula = escape(f"{argument}\n{text}".strip())
        return f'<div class="math">\\[{formula}\\]</div>'
    if name == "raw" and argument == "html":
        return _tagged("div", text)
    is_language = name in ("code", "code-block", "sourcecode", "code-tab", "prompt", "raw")
    if is_language:
        return _listing(text, argument.partition(" ")[0])
    return _listing(text if "test" in name else f"{argument}\n{text}", "")


def _tagged(tag: str | None, html: str) -> str:
    return f"<{tag}>{html}</{tag}>" if tag else html


def _listing(code: str, language: str) -> str:
    kind = f' class="language-{escape(language)}"' if language else ""
    return f"<pre><code{kind}>{escape(code.strip(chr(10)))}</code></pre>"


def _link(html: str, url: str | None) -> str:
    return f'<a href="{escape(url)}">{html}</a>' if url else html


def _picture(url: str, description: str) -> str:
    return f'<img src="{escape(url)}" alt="{escape(description)}">'


def _admonition(title: str, content: str) -> str:
    return f"<blockquote><p><strong>{title}</strong></p>{content}</blockquote>"
