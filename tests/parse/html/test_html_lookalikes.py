"""What only looks like a field, furniture or a gutter stays. What is one in other markup is known."""

import pytest

from tests.support.html_pages import SENTENCE, convert, fences, read


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p>Faster <span>list</span>/<span>remove</span> calls.", "Faster list/remove calls."),
        ("<p><b>buf</b> (<i>Optional</i><i>[</i><i>Buffer</i><i>]</i>)", "**buf** (*Optional[Buffer]*)"),
        ("<p><code>--tries</code>=<span>number</span>", "`--tries`=number"),
        ("<p>Examples:<p>To match on weekends:", "Examples:\n\nTo match on weekends:"),
        ("<div>Default:</div><div>Description:</div>", "Default:\n\nDescription:"),
        ("<dl><dt>name<dd>String<dt>bool<dd>A flag.</dl>", "**name**\n\nString\n\n**bool**\n\nA flag."),
        ("<p>mss<p>optional<p>proxyarp", "mss\n\noptional\n\nproxyarp"),
    ],
)
def test_an_authors_paragraphs_and_terms_are_no_fields(html, markdown):
    assert convert(html) == markdown


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p>name<p>string<p>required", "name string required"),
        ("<div>Example:</div><p><code>10</code>", "Example: `10`"),
        ("<div><span>created</span><span>Timestamp</span></div>", "created Timestamp"),
        ("<dl><dt>x<span class=classifier>array_like</span></dl>", "**x : array_like**"),
        ("<h2>Pool Reference<span class=mlabel>abstract</span></h2>", "## Pool Reference abstract"),
        ("<div><span>js</span></div><pre class=language-js>go()</pre>", "```js\ngo()\n```"),
        ("<ol><li>Click <button>Copy</button></ol>", "1. Click Copy"),
        ("<ul><li><code>ls</code><button>Copy</button></ul>", "- `ls`"),
        ("<p>Hit <input type=button value=Go> to start.", "Hit Go to start."),
        ("<p><code><ruby>設<rt>せっ</rt></ruby>定</code> x", "`設定` x"),
        ("<dl><dt class=sig>f(x=2<sup>31</sup>)</dl>", "`f(x=2³¹)`"),
        ("<p><span style='TEXT-DECORATION:line-through'>100</span> 500", "~~100~~ 500"),
    ],
)
def test_parts_of_a_line_keep_their_words_apart_and_whole(html, markdown):
    assert convert(html) == markdown


@pytest.mark.parametrize(
    ("html", "code"),
    [
        ("<div><pre>1\n2</pre><pre>a\nb</pre></div>", ["a\nb"]),
        ("<div><div>1<br>2</div><pre>a\nb</pre></div>", ["a\nb"]),
        ("<div><pre>1\n2</pre><pre>a\nb\nc</pre></div>", ["1\n2", "a\nb\nc"]),
        ("<pre><div><span class=q>1</span><span>make</span></div></pre>", ["make"]),
        ("<pre><span class=del>a</span>\n<span class=ins>b</span></pre>", ["-a\n+b"]),
        ("<div class=CodeSample><p>a<p>&nbsp; b</div>", ["a\n  b"]),
        ("<div class=view-lines><div class=view-line>a</div><div class=view-line>b</div></div>", ["a\nb"]),
    ],
)
def test_a_listing_is_its_code_alone(html, code):
    assert [text.rstrip() for _, text in fences(convert(html))] == code


@pytest.mark.parametrize(
    "sentence", ["Consent is required.", "This page explains how we use cookies.", "We keep it for a week!"]
)
def test_a_paragraph_outlives_a_suspect_class(sentence):
    assert convert(f"<p>{SENTENCE}<p class=gdpr-text>{sentence}").endswith(sentence)


@pytest.mark.parametrize(
    ("ending", "is_kept"),
    [
        ("<div>Related Articles</div><a href=/a>Billing</a>", False),
        ("<h2>Related articles</h2><a href=/a>Billing</a>", True),
        ("<p><a href=https://github.com/a/b/edit/main/a.md>Seite bearbeiten</a>", False),
    ],
)
def test_a_themes_closing_links_go_and_an_authors_stay(ending, is_kept):
    assert ("](" in read(f"<main><h1>Pets</h1><p>{SENTENCE}</p>{ending}</main>").markdown) is is_kept


def test_a_section_may_have_the_id_of_a_generators_furniture():
    text = f"<div class=mdx-content><h2 id=pagination>Pagination</h2><p>{SENTENCE}</div>"
    page = read(f"<meta name=generator content=Mintlify><div id=content-area>{text}</div>")
    assert "## Pagination" in page.markdown


def test_icons_differ_by_colour_and_a_chart_is_none():
    cells = "<td><svg fill=red><circle/></svg><td><svg fill=tan><circle/></svg><td><svg><text>1</text></svg>"
    assert convert(f"<table><tr><th>a<th>b<th>c<tr>{cells}</table>").endswith("| (icon 1) | (icon 2) |  |")


def test_an_endpoint_beside_the_text_is_kept_whatever_its_class():
    page = read(
        "<meta name=generator content=Mintlify><div id=content-area><header><h1>Pets</h1></header>"
        f"<div><span>PUT</span><span>/v1/pets</span></div><div class=mdx-content><p>{SENTENCE}</div></div>"
    )
    assert page.markdown.startswith("# Pets\n\nPUT /v1/pets\n\n")


@pytest.mark.parametrize(("after", "is_incomplete"), [("<h2>Responses</h2>", True), ("<p>Live now.", False)])
def test_a_pulsing_box_is_a_skeleton_if_its_section_has_nothing_else(after, is_incomplete):
    section = f"<h2>Request</h2><div class=animate-pulse></div>{after}"
    page = read(f"<script src=a.js></script><main><h1>Pets</h1><p>{SENTENCE}</p>{section}</main>")
    assert page.incomplete is is_incomplete


@pytest.mark.parametrize(("declared", "title"), [("Backup guide", "Backup guide"), ("Acme", "Getting ready")])
def test_the_first_of_several_top_headings_gives_way_to_a_pages_own_title(declared, title):
    page = read(f"<title>{declared}</title><h1>Getting ready</h1><p>{SENTENCE}<h1>Going on</h1><p>{SENTENCE}")
    assert page.title == title
