"""Habits that several themes share, each reduced to its markup."""

import pytest

from tests.support.html_pages import SENTENCE, convert, fences, read

TEXT = f"<h1>Queues</h1><p>{SENTENCE}</p>"
MARKDOWN = f"# Queues\n\n{SENTENCE}\n"


@pytest.mark.parametrize(
    "listing",
    [
        "<div class=syntaxhighlighter><table><tr><td class=gutter><div class=line>1</div><td class=code>"
        "<div class=line><code>if a:</code></div><div class=line><code>&nbsp;&nbsp;b</code></table>",
        "<table class=js-file-line-container><tr><td class=blob-num>1<td class=blob-code>if a:"
        "<tr><td class=blob-num>2<td class=blob-code>  b</table>",
        "<div class=prism-code><div class=token-line>if a:</div><div class=token-line>  b</div></div>",
        "<table class=SVerbatim><tr><td>if a:<tr><td>&nbsp;&nbsp;b</table>",
        "<pre><span style='display:block'>if a:</span><span style='display:block'>  b</span></pre>",
        "<pre><span class=block>if a:</span><span class=block>  b</span></pre>",
        "<pre><span class='punctuation block'>if</span> a:\n  b</pre>",
        "<div style='white-space: pre'>if a:\n  b</div>",
        "<div class='font-mono whitespace-pre'>if a:\n  b</div>",
        "<div class='font-mono whitespace-pre'><pre>if a:\n  b</pre></div>",
        "<div class=code>if a:<br>&nbsp;&nbsp;b</div>",
    ],
)
def test_a_listing_is_one_fence_however_it_is_built(listing):
    assert convert(listing) == "```\nif a:\n  b\n```"


def test_wrapped_prose_is_not_a_listing():
    assert not fences(convert("<div style='white-space: pre-wrap'>One line.\nAnother.</div>"))


@pytest.mark.parametrize(
    "note",
    [
        "<div class=warning><table><tr><td rowspan=2><img alt='[Warning]' src=w.png><th>Warning<tr><td>Hot.",
        "<div class=admonitionblock><table><tr><td class=icon><div class=title>Warning</div><td>Hot.",
        "<div class=admonitionblock><table><tr><td class=icon><img alt=Warning src=w.png><td>Hot.",
        "<div class=warning><h3>Warning</h3>Hot.",
    ],
)
def test_an_admonition_opens_with_its_kind_and_no_icon(note):
    assert convert(note) == "> **Warning**\n>\n> Hot."


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<div class=tip><h3>Two hosts</h3>Wait.</div>", "> **Tip**\n>\n> ### Two hosts\n>\n> Wait."),
        (
            "<div class=summary-table><div class=table-header>Name</div><div class=table-header>Use</div>"
            "<div>put</div><div>Adds.</div></div>",
            "| Name | Use |\n| --- | --- |\n| put | Adds. |",
        ),
        (
            "<table><tr><th>Plan<th>TLS<tr><td>Free<td><svg aria-label=Yes></svg></table>",
            "| Plan | TLS |\n| --- | --- |\n| Free | Yes |",
        ),
        ("<ul class=blockList><li><p>One.<pre>two</pre></ul>", "One.\n\n```\ntwo\n```"),
        ("<input type=radio><label>Linux</label><div>Use apt.</div>", "**Linux**\n\nUse apt."),
        ("<div class='flex gap-2'><span>limit</span><span>integer</span></div>", "limit integer"),
        ("<div x-show=open style='display:none'><p>Second.</div>", "Second."),
        ("<div hidden data-state=closed><p>Folded.</div>", "Folded."),
        ("<p>Body.<div class=card-footer>Since 2.</div>", "Body.\n\nSince 2."),
        (f"<div class=share-example><p>{SENTENCE}</div>", SENTENCE),
        ("<p>See <span class=icon-sr-only>opens a window</span>it.", "See it."),
    ],
)
def test_content_keeps_its_words_and_its_shape(html, markdown):
    assert convert(html) == markdown


@pytest.mark.parametrize(
    "heading",
    [
        "Edit a file<button><img alt='Copy path' src=c.svg></button>",
        "<button aria-expanded=false>Edit a file</button><a href='#e'>#</a>",
        "Edit a file<a href='#e' aria-hidden=true>link</a>",
        "Edit a file <a href='#top'>[top]</a>",
        "Edit a file<span class=anchor>#</span>",
    ],
)
def test_a_heading_has_its_words_and_no_controls(heading):
    assert convert(f"<h2>{heading}</h2><p>Open it.") == "## Edit a file\n\nOpen it."


@pytest.mark.parametrize(
    "page",
    [
        "<div class=toctree-l1></div><div><h2>Queues</h2><p>The theme adds this line to each page.</p><div>"
        f"<section><h1>Queues<a class=headerlink href='#q'>¶</a></h1><p>{SENTENCE}</section></div></div>",
        f"<div><h1><a href=/>Acme</a></h1><p>Tools for all</div><div id=main>{TEXT}</div>",
        f"<form><input type=search>Powered by an index</form>{TEXT}",
        f"<p><a href=/>Home</a> » <a href=/d>Docs</a> » Queues</p>{TEXT}",
        f"{TEXT}<p>Acme 5.2 - Last updated: 2022-12-06",
        f"{TEXT}<p>This document was generated on May 5, 2023.<p>Acme 5.9, released in May 2022.",
    ],
)
def test_a_frame_with_no_telling_names_is_left_out(page):
    assert read(page).markdown == MARKDOWN


def test_a_header_beside_the_article_keeps_its_lead():
    page = read(
        f"<section><header><h1>Queues</h1><p>In turn.</header><article><p>{SENTENCE}</article></section>"
    )
    assert page.markdown == f"# Queues\n\nIn turn.\n\n{SENTENCE}\n"


def test_a_title_that_links_to_its_own_contents_is_not_the_site_name():
    opening = f"<div><h1><a href='#toc'>Queues</a></h1><p>{SENTENCE}</div>"
    assert read(f"{opening}<div><p>{SENTENCE * 9}</div>").markdown.startswith(MARKDOWN)


def test_a_generator_is_known_by_a_later_mark_when_the_first_misleads():
    assert read(f"<div id=quickview></div><div class=td-content>{TEXT}</div>").generator == "Docsy"


def test_declarations_that_a_style_sheet_sets_apart_are_code():
    fields = "<span class=structfield>a: u8</span><span class=structfield>b: u8</span>"
    page = read(f"<meta name=generator content=rustdoc><section id=main-content>{TEXT}{fields}</section>")
    assert page.markdown == f"{MARKDOWN}\n`a: u8`\n\n`b: u8`\n"
