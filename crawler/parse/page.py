"""Decides what a body is, and hands it to the parser for that format."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Literal

from stringzilla import contains

from crawler.decoding import to_text
from crawler.models import Files, Page, Refusal
from crawler.reasons import Reason

Format = Literal["html", "markdown", "rst", "text", "pdf", "openapi"]

_HEAD_BYTES = 2048
_EDGE_BYTES = 16_000
_LONGEST_RST = 2_000_000  # docutils would miss the deadline for a longer file, which is read as plain text
_MARKDOWN_NAME = re.compile(r"\.(?:mdx?|markdown|mdown|mkd)\Z|(?:\A|/)llms[\w-]*\.txt\Z")
_TEXT_SUFFIXES = (".txt", ".text", ".rst", ".rest")
_DATA_SUFFIXES = (".json", ".xml", ".css", ".js", ".mjs", ".svg", ".rss", ".atom", ".map")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_VAGUE_TYPES = ("", "text/plain", "application/octet-stream", "binary/octet-stream", "application/unknown")
_DATA_TYPE = re.compile(r"(?!text/)|text/(?:css|xml|(?:x-)?(?:json|javascript|ecmascript))")

_MAGIC = (b"\x89PNG", b"GIF87a", b"GIF89a", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b", b"\x7fELF", b"%!PS")
_CONTROL = re.compile(r"[\x00-\x07\x0e-\x1a\x1c-\x1f]")  # without those that terminal output holds
_PROLOGUE = r"(?>(?:\s++|<\?[^>]*>|<!--.*?-->)*)"
_HTML_DOCUMENT = re.compile(
    _PROLOGUE + r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE | re.DOTALL
)
_DATA = re.compile(
    r"""\s*+(?:<\?xml|<(?:svg|rss|feed|urlset|sitemapindex)[\s>]|(?:\[\s*+)?\{\s*+"[^"\n]*"\s*:)"""
)
_TAG = re.compile(r"\A\s*<[a-z!]|</[a-z][a-z0-9]*>", re.IGNORECASE)
_MARKDOWN = re.compile(
    r"\A---\r?\n[\w-]+:|\A\s*# \S.*\n\r?\n|^##+ \S.*\n\r?\n|^```|\w\]\((?:https?:|\.*/)", re.MULTILINE
)

_OPENS_DATA = re.compile(r"""(?>(?:\s++|[#%][^\n]*+|---)*)(?:\Z|\{|["']?[\w$-]++["']? *:(?:\s|\Z))""")
_SPEC_NAME = re.compile(r"(?:\A|/)(?:openapi|swagger)\.(?:json|ya?ml)\Z")
_JSON_VERSION = re.compile(r""""(?:openapi|swagger|swaggerVersion)"\s*:\s*"?\d""")
_YAML_VERSION = re.compile(r"""^ {0,4}["']?(?:openapi|swagger)["']? *:\s+["']?\d""", re.MULTILINE)
# A page with an OpenAPI viewer holds one of these, and few others do.
_VIEWER_MARKS = (
    *(b"swagger-ui", b"SwaggerUI", b"redoc", b"Redoc.", b"createApiReference", b"@scalar/api-reference"),
    *(b'id="api-reference"', b"<rapi-doc", b"<elements-api"),
)


def extract(
    body: bytes,
    url: str = "",
    *,
    content_type: str = "",
    content_selector: str = "",
    remove_selectors: Sequence[str] = (),
    agent: str = "",
    hash_routes: bool = False,
    files: Files | None = None,
) -> Page:
    """One page as Markdown. Raises Refusal for a body that is not HTML, Markdown, text, PDF or OpenAPI.

    A caller that can get other files passes `files`, and is told by FilesNeeded which to add.
    """

    # Each parser is imported when it is first needed, since most crawls meet only one format.
    def read_html(also_removed: Sequence[str] = ()) -> Page:
        from crawler.parse.html import extract_html

        return extract_html(
            body,
            url,
            content_type=content_type,
            content_selector=content_selector,
            remove_selectors=(*remove_selectors, *also_removed),
            agent=agent,
            hash_routes=hash_routes,
        )

    match _format(body, url, content_type):
        case "html" if _may_hold_viewer(body):
            from crawler.parse.openapi.page import extract_shell

            return extract_shell(body, url, content_type, files, read_html) or read_html()
        case "html":
            return read_html()
        case "openapi":
            from crawler.parse.openapi.page import extract_openapi

            return extract_openapi(to_text(body, content_type), url, files)
        case "markdown":
            from crawler.parse.markdown.markdown import extract_markdown

            return extract_markdown(to_text(body, content_type), url, hash_routes=hash_routes)
        case "rst":
            from crawler.parse.rst.page import extract_rst

            return extract_rst(to_text(body, content_type), url)
        case "text":
            from crawler.parse.text import extract_text

            return extract_text(to_text(body, content_type), url)
        case "pdf":
            if not find_spec("pypdfium2"):
                raise Refusal(Reason.NEEDS_PDF)
            from crawler.parse.pdf.pdf import extract_pdf

            return extract_pdf(body, url)


def _format(body: bytes, url: str, content_type: str) -> Format:
    """What the bytes plainly are counts first, then the declared type, then the name."""
    media = content_type.partition(";")[0].partition("\n")[0].strip().lower()
    name = url.partition("#")[0].partition("?")[0].lower()
    if body[:_HEAD_BYTES].lstrip(b"\xef\xbb\xbf\0\t\n\r ").startswith(b"%PDF-"):
        return "pdf"
    head = to_text(body[:_HEAD_BYTES], content_type)
    if _HTML_DOCUMENT.match(head):
        return "html"
    if media == "application/pdf":
        return "pdf"
    if body.startswith(_MAGIC) or len(_CONTROL.findall(head)) > max(2, len(head) // 25):
        raise Refusal(Reason.NOT_TEXT, "binary data")
    if media.endswith("markdown") or media == "text/mdx":
        return "markdown"
    if _is_openapi(body, content_type, name, head):
        return "openapi"
    if _is_data(media, name, head):
        raise Refusal(Reason.NOT_TEXT, media if media.isprintable() and len(media) < 80 else "")
    if _MARKDOWN_NAME.search(name) and not (media in _HTML_TYPES and head.lstrip().startswith("<")):
        return "markdown"
    if media in _HTML_TYPES or (media in _VAGUE_TYPES and name.endswith((".html", ".htm", ".xhtml"))):
        return "html"
    if "rst" in media or name.endswith((".rst", ".rest", ".rst.txt")):
        return "rst" if len(body) <= _LONGEST_RST else "text"
    may_be_html = media != "text/plain" and media in _VAGUE_TYPES and not name.endswith(_TEXT_SUFFIXES)
    if _MARKDOWN.search(head) and not (may_be_html and head.lstrip().startswith("<")):
        return "markdown"
    return "html" if may_be_html and _TAG.search(head) else "text"


def _is_data(media: str, name: str, head: str) -> bool:
    if media in _HTML_TYPES:
        return bool(_DATA.match(head)) and not re.search(r"</?(?:html|body|div|p|h1)[\s>]", head)
    if media in _VAGUE_TYPES:
        # A bare host such as example.js has no file name.
        return bool(_DATA.match(head)) or (name.endswith(_DATA_SUFFIXES) and name.count("/") != 2)
    return bool(_DATA_TYPE.match(media))


def _may_hold_viewer(body: bytes) -> bool:
    """A quick look, since every page pays for it. A viewer's scripts are loaded near the top or the foot."""
    edges = body if len(body) <= 2 * _EDGE_BYTES else body[:_EDGE_BYTES] + body[-_EDGE_BYTES:]
    return any(contains(edges, mark) for mark in _VIEWER_MARKS)


def _is_openapi(body: bytes, content_type: str, name: str, head: str) -> bool:
    """Whether JSON or YAML declares a version of OpenAPI, which may come at its very end."""
    if name.endswith((".yaml", ".yml")) and _YAML_VERSION.search(to_text(body, content_type)):
        return True
    if not _OPENS_DATA.match(head) or _MARKDOWN_NAME.search(name):
        return False
    if _SPEC_NAME.search(name):
        return True  # so that one which breaks off is reported as broken
    source = to_text(body, content_type)
    if head.lstrip().startswith("{"):
        return bool(_JSON_VERSION.search(source))
    return bool(_YAML_VERSION.search(source)) and "\n```" not in source
