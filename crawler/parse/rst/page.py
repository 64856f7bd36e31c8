"""A Page from reStructuredText."""

from dataclasses import replace

from crawler.models import Page, Refusal
from crawler.parse.markdown.markdown import page_of
from crawler.parse.markdown.raw_html import as_markdown
from crawler.parse.rst.html import HtmlWriter
from crawler.parse.rst.parser import parse
from crawler.parse.text import printable
from crawler.reasons import Reason


def extract_rst(text: str, url: str) -> Page:
    try:
        document = parse(printable(text))
        html = HtmlWriter(document).write(document)
    except RecursionError:
        raise Refusal(Reason.TOO_COMPLEX, "its blocks are nested too deeply") from None
    page, _ = page_of(as_markdown(html), url)
    return replace(page, format="text", defect=None if page.markdown else Reason.EMPTY)
