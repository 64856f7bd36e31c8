"""Small HTML pages for tests of extraction."""

from markdown_it import MarkdownIt

from crawler.parse.html import extract_html

URL = "https://docs.example/guide/page.html"
COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SENTENCE = "The scheduler keeps one queue for each host and takes from them in turn."


def read(html, url=URL, **options):
    return extract_html(html.encode(), url, **{"content_type": "text/html; charset=utf-8", **options})


def convert(content):
    """The Markdown of content that stands alone in a page's <main>."""
    return read(f"<main>{content}</main>").markdown.removesuffix("\n")


def fences(markdown):
    return [(token.info, token.content) for token in COMMONMARK.parse(markdown) if token.type == "fence"]
