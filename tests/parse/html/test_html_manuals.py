"""The habits of older manuals and of rendered API references."""

import pytest

from tests.support.html_pages import SENTENCE, convert, fences, read

TEXT = f"<h1>Queues</h1><p>{SENTENCE}</p>"
MARKDOWN = f"# Queues\n\n{SENTENCE}\n"
CHAPTERS = " ".join(f"<a href=chapter{n}.html>{n}</a>" for n in range(1, 9))


@pytest.mark.parametrize(("declared", "generator"), [("GAPDoc2HTML", None), ("pdoc 14", "pdoc")])
def test_a_generators_name_is_not_found_inside_another(declared, generator):
    assert read(f"<meta name=generator content='{declared}'>{TEXT}").generator == generator


def test_a_labelled_bar_is_left_out_above_and_below():
    bar = f"<div>Go to chapter: {CHAPTERS}</div>"
    assert read(bar + TEXT + bar).markdown == MARKDOWN


def test_a_sentence_of_links_is_no_bar():
    links = "<a href=a>Installing</a> and <a href=b>Configuring the hosts</a>"
    assert "[Installing]" in read(f"{TEXT}<p>{SENTENCE}<p>See {links}.").markdown
    assert "Read chapters" in read(f"<p>Read chapters {CHAPTERS}.</p>{TEXT}").markdown


def test_a_header_that_opens_the_page_is_kept():
    body = f"<div id=content><h2>Use</h2><p>{SENTENCE * 9}</div>"
    page = read(f"<div id=header><h1>queue(1)</h1><h2>NAME</h2><p>queue - wait in turn</div>{body}")
    assert page.markdown.startswith("# queue(1)\n\n## NAME\n\nqueue - wait in turn\n\n## Use")
    site = "<div id=header><h1><a href=/>Acme</a></h1><h2>The best tools</h2></div>"
    assert read(site + body).markdown.startswith("## Use")


@pytest.mark.parametrize(
    "page",
    [
        f"<div class=part>Kept words. {SENTENCE * 4}</div><div class=part>{SENTENCE * 40}</div>",
        f"<h1>Members</h1><div><p>{SENTENCE * 9}</div><h1>Kept words.</h1><div><a href=a>Hosts</a></div>",
    ],
)
def test_a_long_section_does_not_displace_its_fellows(page):
    assert "Kept words." in read(page).markdown


def test_a_reference_page_with_no_code_is_not_taken_for_news():
    members = f"<div><div><p>{SENTENCE * 20}</div></div>"
    page = read(f"<div><div>{members}<h2>See also</h2><div><div><a href=a>The list of hosts</a></div></div>")
    assert page.markdown.endswith("## See also\n\n[The list of hosts](https://docs.example/guide/a)\n")


def test_reserved_rights_are_left_out_unless_they_are_a_section():
    rights = "<p>Copyright 2019 Acme. All rights reserved."
    assert read(f"<div>{TEXT}</div><div><h2>Use</h2><p>{SENTENCE}{rights}").markdown.endswith("in turn.\n")
    assert read(f"{TEXT}<h2>Copyright</h2>{rights}").markdown.endswith("reserved.\n")


def test_contents_set_as_headings_are_left_out():
    page = read(
        "<meta name=generator content='LinuxDoc-Tools 0.9'><h1>Guide</h1>"
        "<h2><a name=toc1>1.</a> <a href=#s1>Use</a></h2><ul><li><a href=#ss1.1>Options</a></ul>"
        f"<h2><a name=s1>1.</a> <a href=#toc1>Use</a></h2><p>{SENTENCE}"
    )
    assert page.markdown == f"# Guide\n\n## 1. Use\n\n{SENTENCE}\n"


def test_a_verbatim_box_is_code():
    assert fences(convert("<div class=verbatim>load it\n  --fast</div>")) == [("", "load it\n  --fast\n")]


def test_swagger_ui_keeps_its_introduction_and_heads_each_operation():
    page = read(
        "<title>Swagger UI</title><div class=swagger-ui><div class=information-container>"
        f"{TEXT}</div><main><h3 class=opblock-tag>hosts</h3>"
        "<button class=opblock-summary-control aria-expanded=false><span>GET</span>"
        "<div><span>/hosts</span><div>List the hosts</div></div></button></main></div>"
    )
    assert page.title == "Queues"
    assert page.markdown == MARKDOWN + "\n## hosts\n\n### GET /hosts List the hosts\n"


def test_redoc_keeps_methods_responses_and_samples():
    page = read(
        f"<div class=redoc-wrap><ul><li>Menu entry</ul><div class=api-content>{TEXT}"
        "<div><button><span class=http-verb>get</span><span>/hosts</span></button></div>"
        "<div><button><strong>200</strong><div><p>A host</p></div></button></div>"
        "<div class=redoc-json><code>[<ul><li><div>1</div></ul>]</code></div></div></div>"
    )
    assert page.markdown == MARKDOWN + "\n**get /hosts**\n\n**200 A host**\n\n```\n[\n1\n]\n```\n"


def test_the_parts_of_a_folded_sections_title_stay_apart():
    button = "<button aria-expanded=false><span>Step 1</span><span>Install</span></button>"
    assert convert(f"{TEXT}{button}<p>More.").endswith("**Step 1 Install**\n\nMore.")


def test_docbooks_bars_are_left_out_in_capitals_too():
    page = read(
        "<!doctype html><meta name=generator content='Modular DocBook HTML Stylesheet'>"
        f"<div class=NAVHEADER><table><tr><th>The Acme Guide</table></div><div>{TEXT}</div>"
    )
    assert page.markdown == MARKDOWN


def test_see_also_is_no_bar():
    links = "<a href=a>start_queue</a>, <a href=b>stop_queue</a>, <a href=c>empty_queue</a>"
    assert "[stop_queue]" in read(f"{TEXT}<p>{SENTENCE}<p><b>See Also</b> {links}").markdown


@pytest.mark.parametrize(
    "links",
    [
        "<a href=index.html>Back to the list of queues</a>",
        "<a href=a>Index of all routines</a><br><a href=b>Table of Contents for the manual</a>",
        "<div class='flex print:x-hidden'><a href=a>Hosts</a><a href=b>Limits</a></div>",
    ],
)
def test_closing_links_to_the_rest_of_the_site_are_left_out(links):
    assert read(f"<main>{TEXT}{links}</main>").markdown == MARKDOWN


def test_unprinted_prose_is_kept():
    assert SENTENCE in convert(f"<h1>Queues</h1><div class=noprint>{SENTENCE} <a href=a>More</a></div>")


def test_a_reference_page_of_linked_signatures_is_not_taken_for_news():
    entries = "".join(
        f"<div class=head><table><tr><td><a name=q{n}></a><a href=#q{n}>queue_{n}</a></table></div>"
        f"<div><p>In case {n}: {SENTENCE * 2}</div>"
        for n in range(9)
    )
    assert read(f"<div><div><h1>Queues</h1>{entries}</div></div>").markdown.count("[queue_") == 9
