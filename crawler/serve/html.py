"""Templates, and the policy under which a browser shows them. Every value is escaped as it is written."""

import base64
import hashlib
import re
import time
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from typing import Any
from urllib.parse import unquote, urlencode

import jinja2
from markupsafe import Markup

from crawler import wording
from crawler.diagnosis.source import listing_state
from crawler.parse.markdown.blocks import MarkdownText
from crawler.reasons import Reason
from crawler.serve.addresses import is_web
from crawler.serve.diff_lines import diff_lines

_ADDRESS = re.compile(r"(?:https?|file)://\S*[^\s.,;:)]")  # without the punctuation around it
_STYLE, _SCRIPT = (
    (files("crawler.serve") / "templates" / name).read_text(encoding="utf-8")
    for name in ("style.css", "script.js")
)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


# Should escaping ever fail, only our own style and script still apply, and nothing loads from anywhere.
REPORT_POLICY = f"default-src 'none'; base-uri 'none'; style-src {_hash(_STYLE)}"
SERVICE_POLICY = (
    f"{REPORT_POLICY}; script-src {_hash(_SCRIPT)}; connect-src 'self'; form-action 'self';"
    " frame-ancestors 'none'"
)


def render(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(values)


def link(path: str, **parameters: object) -> str:
    """A path with its query. A list repeats its parameter, and an empty value leaves it out."""
    query = urlencode(
        {name: value for name, value in parameters.items() if value not in (None, "")}, doseq=True
    )
    return f"{path}?{query}" if query else path


def _short(number: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= max(size, 10_000):
            return f"{number / size:.1f}".removesuffix(".0") + suffix
    return f"{number:,.0f}"


def _percent(part: float, whole: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(100 * part / whole)}%" if whole else "–"


def _moment(value: float | str) -> str:
    if isinstance(value, str):
        return f"{value[:10]} {value[11:16]} UTC"
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(value))


def _address(url: str) -> str:
    """An address as people read it. A folder's page is shown as its path, and an anchor in its own script."""
    page, mark, anchor = url.partition("#")
    if page.startswith("file://"):
        page = unquote(page.removeprefix("file://"))
    return page + mark + unquote(anchor)


def _addresses(sentence: str) -> Iterator[tuple[str, str]]:
    """(words before, address) pairs that add up to a sentence."""
    return _marked(sentence, [match.span() for match in _ADDRESS.finditer(sentence)])


def _diff_size(diff: str) -> str:
    marks = Counter(line.sign for line in diff_lines(diff))
    return f"{wording.count(marks['+'], 'line')} added, {marks['-']:,} removed"


def _blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """(kind, text) pieces that add up to the Markdown, for tinting it without ever rendering it."""
    source, done = MarkdownText(markdown, lambda target: True), 0
    raw = markdown.encode()
    for block in source.blocks:
        yield "", raw[done : block.start].decode()
        yield block.kind.name.lower(), raw[block.start : block.end].decode()
        done = block.end
    yield "", raw[done:].decode()


def _marked(text: str, spans: list[tuple[int, int]]) -> Iterator[tuple[str, str]]:
    """(text before, highlighted text) pairs."""
    done = 0
    for start, end in spans:
        yield text[done:start], text[start:end]
        done = end
    yield text[done:], ""


_environment = jinja2.Environment(
    loader=jinja2.PackageLoader("crawler.serve"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals.update(
    style=Markup(_STYLE), script=Markup(_SCRIPT), link=link, percent=_percent, count=wording.count
)
_environment.filters.update(
    n="{:,}".format,
    sentence=lambda text: text[:1].upper() + text[1:],
    advice=lambda reason: Reason(reason).advice,
    address=_address,
    addresses=_addresses,
    listing_state=listing_state,
    diff_lines=diff_lines,
    diff_size=_diff_size,
    short=_short,
    moment=_moment,
    blocks=_blocks,
    marked=_marked,
    span=wording.span,
    tally=wording.tally,
)
_environment.tests.update(web=is_web)
