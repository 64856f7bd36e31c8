import gzip
import random

import pytest

from crawler.decoding import to_text
from crawler.models import Refusal
from crawler.parse.page import extract
from crawler.reasons import Reason

HTML = b"<!DOCTYPE html><title>T</title><h1>T</h1><p>Words.</p>"
MARKDOWN = b"# T\n\nWords."


@pytest.mark.parametrize(
    ("body", "name", "content_type", "expected"),
    [
        (b"<h1>T</h1><p>Words.</p>", "", "", "html"),
        (b"Some <b>words</b>.", "", "", "html"),
        (HTML, "a.md", "text/markdown", "html"),
        (HTML, "a.pdf", "application/pdf", "html"),
        (b"<?xml version='1.0'?>\n<!-- c -->" + HTML, "a", "application/xml", "html"),
        (HTML.decode().encode("utf-16"), "a", "text/html", "html"),
        (MARKDOWN, "a", "text/markdown; charset=utf-8", "markdown"),
        (MARKDOWN, "a.md?plain=1", "text/html", "markdown"),
        (b"<p align=center>Logo</p>\n\nWords.", "README.md", "application/octet-stream", "markdown"),
        (b"Words.", "llms-full.txt", "text/plain", "markdown"),
        (MARKDOWN, "a", "text/plain", "markdown"),
        (b"Use <b>bold</b> words.", "a", "text/plain", "text"),
        ("Words.".encode("utf-16"), "a.txt", "", "text"),
        (b"T\n=\n\nWords.", "a.rst", "text/x-rst", "text"),
    ],
)
def test_the_format_is_told_by_bytes_type_and_name(body, name, content_type, expected):
    page = extract(body, f"https://a.test/{name}", content_type=content_type)
    assert page.format == expected
    assert "words" in page.markdown.lower()


@pytest.mark.parametrize(
    ("body", "name", "content_type"),
    [
        (random.Random(0).randbytes(3_000), "a", "text/html"),
        (gzip.compress(HTML, mtime=0), "a", "text/html"),
        (b"\x89PNG\r\n\x1a\n", "a.md", ""),
        (b'{"error": "none"}', "a", "text/html"),
        (b"[1, 2]", "a", "application/ld+json"),
        (b"[1, 2]", "a.json", "text/plain"),
        (b"<?xml version='1.0'?><a>b</a>", "a", ""),
        (b"p { color: red }", "a", "text/css"),
        (b"alert(1)", "a", "text/javascript"),
    ],
)
def test_what_is_not_a_page_is_refused(body, name, content_type):
    with pytest.raises(Refusal) as caught:
        extract(body, f"https://a.test/{name}", content_type=content_type)
    assert caught.value.failure.reason is Reason.NOT_TEXT


def test_the_declared_encoding_is_used():
    assert (
        extract("Größe".encode("cp1252"), content_type="text/plain; charset=windows-1252").markdown == "Größe"
    )


def test_selectors_reach_the_html_parser():
    body = b"<p>Out.</p><div id=x><p>In.</p><p class=ad>Buy.</p></div>"
    assert extract(body, content_selector="#x", remove_selectors=[".ad"]).markdown.strip() == "In."


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("<p>Größe".encode("cp1252"), ""),
        ("<p>Größe".encode(), "text/html; charset=hex"),
        ("<meta charset=utf-16><p>Größe".encode(), "text/html"),
        ("<meta charset=utf-8><p>Größe".encode("cp1252"), "text/html; charset=latin1"),
        ("<p>Größe".encode("utf-16"), "text/html; charset=utf-8"),
    ],
)
def test_bytes_are_decoded_as_a_browser_does(body, content_type):
    assert to_text(body, content_type).endswith("<p>Größe")


def test_a_tag_may_lie_across_the_end_of_the_opening_that_is_sniffed():
    for length in range(2_020, 2_050):
        assert extract(b"<html>".ljust(length) + b'<meta name="a"><p>Words.').markdown == "Words.\n"
    assert extract(b"<p>Words.<meta").markdown == "Words.\n"
