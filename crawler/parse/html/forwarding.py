"""Where a stub sends its reader, by a meta refresh or by a line of script that needs no browser to read."""

import re

from crawler.parse.html import notices
from crawler.parse.html.links import LinkResolver
from crawler.parse.html.metadata import Declarations
from crawler.parse.html.tree import Node, text_of

_MOVE = re.compile(
    r"(?<![\w$])location(?:(?:\.href)?\s*=(?!=)|\.(?:replace|assign)\s*\()\s*([^;,)\n}]{1,500})"
)
_OWN_SUFFIX = re.compile(r"\s*\+\s*(?:window\.|document\.)?location\.(?:hash|search)")
_STRING = re.compile(r"""(["'`])([^"'`$\n]+)\1""")
_CONDITION = re.compile(r"\b(?:if|function|case|catch)\b|=>|&&|\|\|")
_LONGEST_STUB = 300


def target(page: Node, declared: Declarations, resolver: LinkResolver) -> str | None:
    """The address that a brief page leads to. `page` is the tree as it was served."""
    href = declared.refresh if declared.refreshes_soon else None
    href = href or _by_script(page, declared.title)
    address = resolver.address(href) if href else None
    return address if address != resolver.page else None


def _by_script(page: Node, title: str) -> str | None:
    script = "\n".join(node.text() for node in page.css("script:not([src])"))
    script += "".join(body.attrs.sget("onload") for body in page.css("body[onload]"))
    if not (moves := {match[1].strip() for match in _MOVE.finditer(script)}):
        return None
    shown = _shown_text(page)
    if len(shown) > _LONGEST_STUB or len(moves) > 1:
        return None
    if notices.FORWARDING.search(f"{title} {shown}".lower()):
        return _value(moves.pop(), script) or _only_link(page)
    # An application's empty shell may also send some of its readers away, as to a login.
    is_bare = not shown and not _CONDITION.search(script) and page.css_first("script[src]") is None
    return _value(moves.pop(), script) if is_bare else None


def _shown_text(page: Node) -> str:
    body = page.css_first("body") or page
    texts = (node for node in body.traverse(include_text=True) if node.is_text_node)
    shown = (text for text in texts if text.parent and text.parent.tag not in ("script", "style"))
    return " ".join(filter(None, map(text_of, shown)))


def _value(expression: str, script: str) -> str | None:
    """A string, or a variable that the script sets to one string. The reader's own fragment may follow."""
    expression = _OWN_SUFFIX.sub("", expression)
    if expression.isidentifier():
        values = re.findall(rf"\b{expression}\s*\+?=(?!=)\s*([^;\n]*)", script)
        expression = _OWN_SUFFIX.sub("", values[0]).strip() if len(values) == 1 else ""
    return match[2].replace("\\/", "/") if (match := _STRING.fullmatch(expression)) else None


def _only_link(page: Node) -> str | None:
    """A stub whose script computes the address usually offers it as a link too."""
    links = {link.attrs.sget("href") for link in page.css("a[href]")}
    return links.pop() if len(links) == 1 else None
