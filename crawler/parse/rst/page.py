"""A Page from reStructuredText."""

from crawler import limits, urls
from crawler.models import Page, Refusal
from crawler.parse.html import tree
from crawler.parse.html.links import LinkResolver
from crawler.parse.html.markdown import to_blocks
from crawler.parse.markdown.headings import with_headings
from crawler.parse.markdown.links import absolute_links
from crawler.parse.rst.html import HtmlWriter
from crawler.parse.rst.parser import parse
from crawler.parse.text import file_name, printable
from crawler.reasons import Reason


def extract_rst(text: str, url: str) -> Page:
    try:
        document = parse(printable(text))
        html = HtmlWriter(document).write(document)
    except RecursionError:
        raise Refusal(Reason.TOO_COMPLEX, "its blocks are nested too deeply") from None
    body = tree.parse(tree.decode(f"<body>{html}".encode("utf-8-sig"), "")).css("body")
    markdown, targets = absolute_links("\n\n".join(to_blocks(body, LinkResolver(""), whole_page=False)), url)
    headed = with_headings(markdown, "")
    links = dict.fromkeys(filter(None, (urls.resolve(target, url or None) for target in targets)))
    return Page(
        url=url,
        title=headed.title or file_name(url),
        markdown=headed.markdown,
        format="text",
        anchors=headed.anchors,
        has_own_title=headed.has_own_title,
        links=tuple(links)[: limits.LINKS_PER_PAGE],
        defect=None if headed.markdown else Reason.EMPTY,
    )
