import hashlib

import pytest

from crawler.errors import UsageError
from crawler.models import Chunking, Page
from crawler.parse.chunking.tokens import token_counter
from crawler.parse.document import prepare
from crawler.parse.page import extract


def document(html, path="/a", **chunking):
    return prepare(extract(html.encode(), f"https://a.test{path}"), Chunking(**chunking), body=html.encode())


def redacted(markdown, *rules, **fields):
    return prepare(
        Page("https://a.test/", fields.pop("title", ""), markdown, **fields), Chunking(), redact=rules
    )


def test_the_same_bytes_have_one_fingerprint_at_any_address():
    links = ["next.html", "#top", "../", "index.html", "/a", "sub/", "?page=2", "https://o.test/x"]
    html = "<h1>T</h1><p>" + "".join(f'Read more in <a href="{link}">this part</a> of it. ' for link in links)
    documents = [document(html, path) for path in ("/a", "/a/", "/a/index.html", "/a?x=1", "/v2/a")]
    assert len({each.content_hash for each in documents}) == 5
    assert len({each.fingerprint for each in documents}) == 1
    assert len(documents[0].fingerprint) == 16


def test_other_text_or_other_links_change_the_fingerprint_and_the_title_does_not():
    def fingerprint(title="T", words="Go", target="b"):
        return document(
            f'<title>{title}</title><h1>H</h1><p>{words} on to <a href="{target}">it</a>.'
        ).fingerprint

    assert fingerprint() == fingerprint(title="Other")
    others = [
        fingerprint(words="Run"),
        *(fingerprint(target=target) for target in ("c", "b?p=2", "d/", "e/")),
    ]
    assert len({fingerprint(), *others}) == 6


def test_the_content_hash_is_that_of_the_markdown():
    prepared = document("<h1>T</h1><p>Größe.</p>")
    assert prepared.content_hash == hashlib.sha256(prepared.page.markdown.encode()).hexdigest()


def test_body_tokens_estimate_html_and_sum_other_formats():
    html = "".join(f'<div class="row r{n}"><p>Paragraph {n * n} says little.</p></div>\n' for n in range(500))
    assert document(html).body_tokens == pytest.approx(token_counter()(html), rel=0.25)
    prepared = prepare(Page("", "", "Three small words", "text"), Chunking(), body=b"x" * 9_000)
    assert prepared.body_tokens == 3


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Write to jo.doe+x@mail.example.org.", "Write to REDACTED."),
        (r"jo\_doe\@example\.org and \*more\*", r"REDACTED and \*more\*"),
        ("_jo@example.org_ &amp; jo&#64;example.org", "_REDACTED_ &amp; REDACTED"),
        ("[mail](mailto:jo%40example.org?subject=a%20b)", "[mail](mailto:REDACTED?subject=a%20b)"),
        ("```\nuser = 'jo@example.org'\n```", "```\nuser = 'REDACTED'\n```"),
        ("请联系jo@example.org获取", "请联系REDACTED获取"),
        ("react@18.2.0, logo@2x.png and @scope/name", "react@18.2.0, logo@2x.png and @scope/name"),
    ],
)
def test_addresses_go_however_they_are_spelt(written, expected):
    assert redacted(written, "email").page.markdown == expected


def test_nothing_of_a_document_holds_what_was_redacted():
    prepared = redacted(
        "# Key sk\\_123\n\nWords.",
        r"sk_\d+",
        title="Key sk_123",
        anchors=((0, "key-sk_123"),),
        links=("https://a.test/?k=sk%5F123", "https://a.test/b"),
    )
    page = prepared.page
    assert "123" not in repr((page.title, page.markdown, page.anchors, prepared.chunks))
    assert page.links == ("https://a.test/b",)


def test_anchors_follow_their_lines_when_lines_are_redacted():
    markdown = "# A\n\nBEGIN\nsecret\nEND\n\n# B\n\nWords."
    page = redacted(markdown, "(?s)BEGIN.*END", "z*", anchors=((0, "a"), (6, "b"))).page
    assert [page.markdown.split("\n")[line] for line, _ in page.anchors] == ["# A", "# B"]


def test_a_bad_pattern_is_named():
    with pytest.raises(UsageError, match="not a regular expression"):
        redacted("Words.", "(")
