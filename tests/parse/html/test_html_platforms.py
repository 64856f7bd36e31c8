"""Hosted platforms and API references. Each page is a small likeness of what a platform serves."""

import pytest

from tests.support.html_pages import SENTENCE, convert, fences, read

MINTLIFY = "<meta name=generator content=Mintlify><div id=content-area><header><h1>Pets</h1></header>{}</div>"
DOCUSAURUS = (
    "<meta name=generator content='Docusaurus v3'><script src=app.js></script>"
    "<main><div class=theme-doc-markdown><h1>Pets</h1>{}</div>{}</main>"
)
ESSAY = f"<p>{SENTENCE}</p>" * 5


def boxes(*texts):
    return "".join(f"<div>{text}</div>" for text in texts)


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        (boxes("name", "string", "required", "The name."), ["name string required", "The name."]),
        ("<h4><span>amount</span><span>integer</span></h4>", ["#### amount integer"]),
        (
            "<span>limit</span><span><span>list of strings</span><span>Optional</span>"
            "<span>Defaults to <code>10</code></span></span>",
            ["limit list of strings Optional Defaults to `10`"],
        ),
        (
            "<span>balance_<wbr>date</span><span>nullable string</span><span>Expandable</span>",
            ["balance_date nullable string Expandable"],
        ),
        (
            "<span>tags</span><span>map from ids to Tag</span><span>Optional</span>",
            ["tags map from ids to Tag Optional"],
        ),
        ("<div>GET</div><button class=copy>/v1/pets</button>", ["GET /v1/pets"]),
        (boxes("state", "string", "enum", "Defaults to sold"), ["state string enum Defaults to sold"]),
        (boxes("id", "string", "deprecated", "boolean"), ["id string", "deprecated boolean"]),
        (boxes("id", "string", "required", "object", "string"), ["id string required", "object string"]),
        (boxes("owner", "Person[]", "required"), ["owner Person[] required"]),
        (boxes("X-Key", "string", "header", "required"), ["X-Key string header required"]),
        (boxes("id", "string", "object", "string"), ["id string", "object string"]),
        (boxes("id", "string", "path", "string"), ["id string", "path string"]),
        (
            boxes("dogs", "boolean", "With dogs.", "Default:", "false"),
            ["dogs boolean Default: false", "With dogs."],
        ),
        (
            boxes("a", "string", "pet", "Pet", "A pet.", "Default: x"),
            ["a string", "pet", "Pet", "A pet.", "Default: x"],
        ),
        (boxes("post", "/", "v1", "/", "{id}", "Deletes."), ["POST /v1/{id}", "Deletes."]),
        ("<p><span>GET</span><span>/<wbr>v1/<wbr>pets</span>", ["GET /v1/pets"]),
        ("<p>is<wbr>Required</p><p>to<wbr>String</p>", ["isRequired", "toString"]),
        (
            "<p>Any sub<b>string</b> matches.</p><p>any of them will do.",
            ["Any sub**string** matches.", "any of them will do."],
        ),
        ("<h3><code class=tsd-tag>Readonly</code><span>name</span></h3>", ["### `Readonly` name"]),
        (
            "<div>One of:<div class=inline-block>a,</div><div class=inline-block>b</div></div>",
            ["One of: a, b"],
        ),
    ],
)
def test_a_field_or_an_endpoint_is_one_line(html, lines):
    assert convert(html).split("\n\n") == lines


def test_an_endpoint_page_keeps_its_method_and_its_examples_once():
    example = "<pre>curl -X POST https://api.example/v1/pets</pre>"
    page = read(
        MINTLIFY.format(
            f"<div><div class=method-pill>POST</div><div>/v1/pets</div><div class=xl:hidden>{example}</div>"
            f"<div class=mdx-content><p>{SENTENCE}</div><div class='hidden xl:flex'>{example}</div></div>"
        )
    )
    assert page.markdown.startswith("# Pets\n\nPOST /v1/pets\n\n```\ncurl")
    assert len(fences(page.markdown)) == 1


@pytest.mark.parametrize(
    ("beside", "kept"),
    [
        ("<aside><pre>pets.add(cat)</pre></aside>", "pets.add(cat)"),
        (f"<section>{ESSAY}</section>", SENTENCE),
        ("<div><table><thead><tr><th>Code<tbody><tr><td>404</table></div>", "404"),
    ],
)
def test_what_a_generators_selector_misses_in_the_main_region_is_kept(beside, kept):
    assert kept in read(DOCUSAURUS.format("<p>Text.</p>", beside)).markdown


@pytest.mark.parametrize(
    "beside",
    [
        "<div><p>Did this help? Tell us on the forum.</p></div>",
        "<div><pre>pets.add(cat)</pre></div>",
        "<div role=dialog><pre>curl</pre></div>",
        f"<section class=comments>{ESSAY}</section>",
    ],
)
def test_the_rest_of_the_main_region_stays_out(beside):
    own = "<pre>pets.add(cat)</pre>"
    assert read(DOCUSAURUS.format(own, beside)).markdown == read(DOCUSAURUS.format(own, "")).markdown


def test_a_generators_furniture_is_kept_if_it_holds_code():
    page = read(MINTLIFY.format("<div class=mdx-content><div class=eyebrow><pre>ls</pre></div></div>"))
    assert fences(page.markdown) == [("", "ls\n")]


@pytest.mark.parametrize(
    "html",
    [
        "<p class=gdpr-text>{}</p>",
        "<p class=permalink>{}</p>",
        "<div class=consent><p>{} See <a href=https://law.example>the law</a>.</p></div>",
        "<div class=share><p>{}</p><svg></svg></div>",
        "<p>More <a href='javascript:void(0)'>here</a></p><div style='display:none'><p>{}</p></div>",
        "<doc-tab><template #title>{}</template></doc-tab>",
    ],
)
@pytest.mark.parametrize("frame", ["<main>{}</main>", "{}"])
def test_no_name_removes_an_authors_sentence(frame, html):
    assert (
        SENTENCE
        in read(frame.format("<h1>Data</h1><p>We keep little." + "</p>" + html.format(SENTENCE))).markdown
    )


@pytest.mark.parametrize("name", ["pagination", "feedback", "sidebar"])
def test_a_field_may_have_the_name_of_furniture(name):
    field = f"<div id=response-{name}><a href=#response-{name}></a>{boxes(name, 'object')}</div>"
    assert convert(f"<p>{SENTENCE}</p>{field}").endswith(f"{name} object")


def test_one_column_under_a_head_is_a_table():
    assert convert("<table><thead><tr><th>Value<tbody><tr><td>RAW</table>") == "| Value |\n| --- |\n| RAW |"


def test_a_note_in_a_cell_leaves_its_table_a_table():
    note = "<div class='admonitionblock tip'><table><tr><td class=icon><td>Unused.</table></div>"
    assert "| size | Unused. |" in convert(f"<table><tr><th>Option<th>Use<tr><td>size<td>{note}</table>")


def test_links_within_statements_are_no_menu():
    aside = (
        "<aside><p>Inherited from <a href=a>Animal</a>.<a href=b>name</a><p>In <a href=c>src/animal.ts:44</a>"
    )
    assert "Inherited from" in convert(f"<p>{SENTENCE}</p>{aside}")


@pytest.mark.parametrize(
    "chrome",
    [
        "<div><button></button><div aria-hidden=true>Kopieren</div></div>",
        "<div>Copy</div><div>Ask AI</div>",
        "<div><span>Link copied to clipboard</span></div>",
        "<span>| <a href=/e>Edit this page</a></span> <span><a href=/s>View Source</a></span>",
        "<button aria-expanded=false aria-controls=mobile-menu>Browse docs</button>",
        "<section class=related_articles><div>Related Articles</div><a href=/a>Billing</a></section>",
    ],
)
def test_chrome_among_the_content_is_left_out(chrome):
    assert convert(f"<p>Run:</p>{chrome}<pre>ls</pre>") == "Run:\n\n```\nls\n```"


def test_breadcrumbs_and_a_pager_are_known_by_their_shape():
    trail = "<div><a href=/>Docs</a><svg></svg><a href=/g>Guides</a><svg></svg><span>Pets</span></div>"
    pager = "<div><a href=/a><i class=arrow-left></i><p>Cats</p></a><a href=/b><p>Dogs</p></a></div>"
    text = f"<div><h1>Pets</h1><p>{SENTENCE}</p></div>"
    assert convert(trail + text + pager) == f"# Pets\n\n{SENTENCE}"
    assert "Dogs" in convert(text + pager.replace("arrow-left", "paw"))


def test_a_list_of_commands_keeps_the_words_of_buttons():
    assert convert("<ul><li>Copy<li>Copy link</ul><p>Copy</p>") == "- Copy\n- Copy link\n\nCopy"


@pytest.mark.parametrize(
    "opening",
    [
        "div class=callout data-callout-type=warning",
        "aside class=prompt data-type=warning data-title=''",
        "div class=fern-callout data-intent=warning",
        "div class=hint role=note aria-label=Warning",
        "blockquote class='callout callout_warn'",
        "div class='confluence-information-macro confluence-information-macro-warning'",
    ],
)
def test_a_warning_keeps_its_kind(opening):
    assert convert(f"<{opening}><p>It deletes data.") == "> **Warning**\n>\n> It deletes data."


def test_tabs_are_labelled_where_they_have_content():
    assert convert("<div class=tabs__content data-title=Python><p>One.</div>") == "**Python**\n\nOne."
    tabs = "<div role=tablist><a role=tab>Go</a><a role=tab>PHP</a></div>"
    assert convert(f"{tabs}<div role=tabpanel>One.</div><div role=tabpanel></div>") == "**Go**\n\nOne."


def test_signatures_that_are_mostly_links_are_kept_as_code():
    symbol = "<div class=symbol><div>@Beta</div>fun <a href=o>open</a>(): <a href=p>Pool</a></div>"
    row = f"<div class=main-subrow>{symbol}</div>"
    assert (
        read(f"<div id=content><h1>Pool</h1>{row}</div>").markdown == "# Pool\n\n`@Beta fun open(): Pool`\n"
    )


@pytest.mark.parametrize(
    ("content", "incomplete"),
    [
        ("<h2>Request</h2><div class='openapi-skeleton sm'></div><h2>Responses</h2><p>Fine.", True),
        ("<p>Text.</p><h2>Parameters</h2><div>Wird geladen…</div>", True),
        ("<p>Text.</p><div aria-busy=true></div>", True),
        ("<p>The Skeleton component:</p><div class=MuiSkeleton-root></div>", False),
        ("<p>Text.</p><figure><div class=skeleton></div><img src=a.png></figure>", False),
        ("<h2>Example</h2><div>Loading…</div><pre>run()</pre>", False),
    ],
)
def test_a_page_with_a_part_still_to_come_is_incomplete(content, incomplete):
    page = read(DOCUSAURUS.format(content, ""))
    assert (page.incomplete, page.defect) == (incomplete, None)


def test_a_page_says_how_much_of_its_text_was_kept():
    essay = "".join(f"<p>{number}. {SENTENCE}</p>" for number in range(10))
    html = f"<main><h1>Queues</h1><p class=lead>{SENTENCE}</p>{essay}</main>"
    assert read(f"{html}<footer><p>{SENTENCE * 40}</footer>").text_kept == 1
    assert read(html, content_selector=".lead").text_kept < 0.15
    assert read("<p>Short.").text_kept is None


def test_tabs_that_share_a_panel_give_it_the_label_of_the_one_shown():
    tabs = "<a role=tab aria-controls=p aria-selected=true>200</a><a role=tab aria-controls=p>500</a>"
    assert convert(f"<div role=tablist>{tabs}</div><div id=p>Fine.</div>") == "**200**\n\nFine."


def test_a_page_made_only_of_boxes_gets_headings_and_code():
    code = "<div class=notion-code-block><div class=notion-code-block><div><b>ls</b> -l</div></div></div>"
    page = read(f"<div class=notion-page-content><div class=notion-header-block>Run</div>{code}</div>")
    assert page.markdown == "## Run\n\n```\nls -l\n```\n"


def test_an_api_clients_dialog_is_not_the_reference():
    dialog = f"<div role=dialog><h1>Request</h1><main>{ESSAY}</main></div>"
    page = read(f"<div class=scalar-api-reference>{dialog}<main class=references-rendered><h1>Pets</h1>Text.")
    assert page.markdown == "# Pets\n\nText.\n"
