import html
import random

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.html_pages import COMMONMARK, URL, convert, read


@pytest.mark.parametrize(
    ("content", "markdown"),
    [
        ("<h3>Set <code>x</code> <b>now</b><a class=headerlink href=#s>¶</a></h3>", "### Set `x` now"),
        ("<h2><a class=header-anchor href=#s>Setup</a></h2>", "## Setup"),
        ("<h2><div><a href=#s>\u200b</a></div><span>Setup</span></h2>", "## Setup"),
        ("<h2>C #</h2>", "## C \\#"),
        ("<a href=/x><h3>Card</h3><p>Words</p></a>", "### [Card](https://docs.example/x)\n\nWords"),
        ("<p>a<em> b </em>c <b>d</b> <del>e</del>", "a *b* c **d** ~~e~~"),
        ("<p><b>注意：</b>这是", "注意：这是"),
        ("<p>max_retries, 2 * 3, a[0], AT&amp;T, a < b", "max_retries, 2 * 3, a[0], AT&T, a < b"),
        ("<p>one<br>two<br><br>three", "one  \ntwo\n\nthree"),
        ("<p>2<sup>32</sup> H<sub>2</sub>O 1<sup>st</sup> x<sup>n</sup>", "2³² H₂O 1st x<sup>n</sup>"),
        ("<p>See <a href='../a b(1).html#c'>a</a>", "See [a](https://docs.example/a%20b%281%29.html#c)"),
        ("<p>See <a href=#c>a</a>", f"See [a]({URL}#c)"),
        ("<p>See <a href=mailto:a@b.example>a</a>", "See [a](mailto:a@b.example)"),
        ("<p>See <a href=' JavaScript:go()'>a</a>", "See a"),
        ("<p>A <img src=p.png alt=Plan><img src=q.png>", "A ![Plan](https://docs.example/guide/p.png)"),
        ("<p><img src='data:image/png;base64,AAAA' alt=Plan>", "Plan"),
        ("<span data-as=p>One.</span><span data-as=p>Two.</span>", "One.\n\nTwo."),
        ("<ol start=9><li>a<ul><li>b</ul><li>c</ol>", "9. a\n   - b\n10. c"),
        ("<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b"),
        ("<ul><li><p>a<p>b<li>c</ul>", "- a\n\n  b\n\n- c"),
        ("<ul><li><input type=checkbox disabled checked> done</ul>", "- ☑ done"),
        ("<ul><li><h3>Field</h3><p>Words</ul>", "### Field\n\nWords"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<dl><dt>-v<dd>Say more.</dl>", "**-v**\n\nSay more."),
        (
            "<dl><dt class='sig py'><b>f</b>(<em>*a</em>)<a class=headerlink href=#f>¶</a><dd>Run.</dl>",
            "`f(*a)`\n\nRun.",
        ),
        ("<details><summary>More</summary><p>Words</details>", "**More**\n\nWords"),
        ("<button aria-expanded=false>Why?</button><div id=a hidden>Because.</div>", "**Why?**\n\nBecause."),
    ],
)
def test_structure(content, markdown):
    assert convert(content) == markdown


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ("<div class='admonition warning'><p class=admonition-title>Warning<p>Hot.</div>", "Warning"),
        ("<div class='admonition tip'><p class=admonition-title>Ovens<p>Hot.</div>", "Tip: Ovens"),
        ("<div class='alert alert-danger'>Hot.</div>", "Danger"),
        ("<div class=note><h3 class=title>Note</h3><p>Hot.</div>", "Note"),
        ("<div class='admonitionblock tip'><table><tr><td class=icon><td>Hot.</table></div>", "Tip"),
        ("<div data-callout-type=info>Hot.</div>", "Info"),
    ],
)
def test_admonitions_say_their_kind(content, label):
    assert convert(content) == f"> **{label}**\n>\n> Hot."


@pytest.mark.parametrize(
    "content",
    [
        "<ul role=tablist><li role=tab>npm<li role=tab>pip</ul>"
        "<div><div role=tabpanel>A</div><div role=tabpanel hidden>B</div></div>",
        "<div class=tabbed-labels><label>npm</label><label>pip</label></div>"
        "<div><div class=tabbed-block>A</div><div class=tabbed-block>B</div></div>",
        "<div role=tablist><button role=tab aria-controls=a>npm</button><button role=tab aria-controls=b>pip"
        "</button></div><div><p id=a>A</div><div><p id=b style='display: none'>B</div>",
        "<label class=sd-tab-label>npm</label><div>A</div><label class=sd-tab-label>pip</label><div>B</div>",
    ],
)
def test_every_tab_is_kept_under_its_label(content):
    assert convert(content) == "**npm**\n\nA\n\n**pip**\n\nB"


def test_a_lone_panel_takes_the_selected_label():
    tabs = "<div role=tablist><b role=tab>npm</b><b role=tab aria-selected=true>pip</b></div>"
    assert convert(f"{tabs}<div role=tabpanel>B</div>") == "**pip**\n\nB"


def test_footnotes():
    content = (
        "<p>True<sup><a href=#n>1</a></sup>.</p><aside class=footnote-list><aside class=footnote id=n>"
        "<span class=label>[<a href=#r>1</a>]</span><p>Mostly.</aside></aside>"
    )
    assert convert(content) == "True[1].\n\n[1] Mostly."


@pytest.mark.parametrize(
    ("content", "markdown"),
    [
        (r"<span class=math>\(a_1 * b\)</span>", "$a_1 * b$"),
        ("<div class=arithmatex>\\[a\n- b\\]</div>", "$$a - b$$"),
        (
            "<span class=katex><math><mi>x</mi><annotation encoding=application/x-tex>x^2</annotation></math>"
            "<span class=katex-html>x2</span></span>",
            "$x^2$",
        ),
        ("<script type=math/tex>a<b</script>", "$a< b$"),
        ("<img src=f.png alt='$n_0$'>", "$n_0$"),
        ("<math><mi>x</mi><mo>=</mo><mn>1</mn></math>", "$x=1$"),
    ],
)
def test_maths(content, markdown):
    assert convert(content) == markdown


@pytest.mark.parametrize(
    ("rows", "markdown"),
    [
        (
            "<tr><th>A<th>B<tr><td><code>a|b</code><td><p>c<p>d",
            "| A | B |\n| --- | --- |\n| `a\\|b` | c<br>d |",
        ),
        ("<tr><th>Key<td>value", "|  |  |\n| --- | --- |\n| Key | value |"),
        (
            "<tr><th colspan=2>A<th>C<tr><td rowspan=2>a<td>b<td rowspan=2>c<tr><td>d",
            "| A |  | C |\n| --- | --- | --- |\n| a | b | c |\n| a | d | c |",
        ),
        ("<caption>T</caption><tr><th>A<th>B<tr><td>a", "**T**\n\n| A | B |\n| --- | --- |\n| a |  |"),
        (
            "<tr><th>A<th>B<tr><td>a<td><svg></svg><u class=sr-only>Yes</u>",
            "| A | B |\n| --- | --- |\n| a | Yes |",
        ),
        ("<tr><td><h2>Title</h2><p>Words<td>Aside", "## Title\n\nWords\n\nAside"),
        ("<tr><th>Task<th>Code<tr><td>Run<td><pre>a\n b</pre>", "Task | Code\n\nRun\n\n```\na\n b\n```"),
    ],
)
def test_tables(rows, markdown):
    assert convert(f"<table>{rows}</table>") == markdown


@pytest.mark.parametrize("attributes", ["class=params", "class=has-fixed-layout", "role=presentation"])
def test_a_table_with_a_header_is_data_whatever_it_is_called(attributes):
    assert convert(f"<table {attributes}><tr><th>A<th>B<tr><td>a<td>b</table>").endswith("| a | b |")


def test_a_table_made_of_roles():
    row = "<div role=row><div role={0}>{1}</div><div role={0}>{2}</div></div>"
    content = f"<div role=table>{row.format('columnheader', 'A', 'B')}{row.format('cell', 'a', 'b')}</div>"
    assert convert(content) == "| A | B |\n| --- | --- |\n| a | b |"


def test_anchors_name_the_lines_that_they_land_on():
    page = read(
        "<main id=main><h1>Top</h1><pre>a\nb</pre><h2 id=own>Own</h2>"
        "<section id=section><span id=old></span><h2>Section</h2></section>"
        "<p>Words</p><a name=before></a><h2>Before</h2><h2><a name=inner></a>Inner</h2><h2>None</h2>"
        "<dl><dt class=sig id=os.open>open()<dd>Words</dl></main>"
    )
    lines = page.markdown.split("\n")
    assert [(lines[line], fragment) for line, fragment, *_ in page.anchors] == [
        ("## Own", "own"),
        ("## Section", "section"),
        ("## Before", "before"),
        ("## Inner", "inner"),
        ("`open()`", "os.open"),
    ]


PIECES = [
    *'*_`[]()<>&#!\\|~-+=:."ab1  \n\xa0',
    "1.",
    "**",
    "```",
    "&amp;",
    "<b>",
    "](x)",
    "[x]: y",
    "---",
    "注意",
]
WRAPPERS = [
    *(
        f"<{tag}>{{}}</{tag}>"
        for tag in ("em", "b", "s", "code", "span", "p", "blockquote", "h2", "dt", "div")
    ),
    *("{}<br>", "<a href=/x>{}</a>", "<ul><li>{}</ul>", "<table><tr><td>{}<td>z</table>"),
]


def awkward_html(chance, depth):
    return "".join(
        chance.choice(WRAPPERS).format(awkward_html(chance, depth - 1))
        if depth and chance.random() < 0.45
        else html.escape("".join(chance.choices(PIECES, k=chance.randint(1, 3))))
        for _ in range(chance.randint(1, 3))
    )


def visible(markup):
    return "".join(LexborHTMLParser(markup).body.text().split())


def test_text_stays_text_when_the_markdown_is_parsed_again():
    for seed in range(2_000):
        content = awkward_html(random.Random(seed), 3)
        assert visible(COMMONMARK.render(convert(content))) == visible(content), content
