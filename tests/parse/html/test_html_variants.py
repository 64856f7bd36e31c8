"""The less usual ways to write a header, a gutter, a place, a field or a formula, and their lookalikes."""

import pytest

import crawler
from tests.support.html_pages import SENTENCE, convert, read

DATA = "<tr><td>1<td>2"
NAMES = "<tr><th>Day<th>Month"
SOURCE = "<a href=https://code.example/a.cs>View Source</a>"


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        (f"<tr><th colspan=2>Reads{NAMES}", "| Reads Day | Reads Month |"),
        (f"<tr><td colspan=99>Reads{NAMES}", "| Reads Day | Reads Month |"),
        (
            "<tr><td colspan=2><b>Reads</b><tr><td><b>Day</b><td><b>Month</b>",
            "| **Reads Day** | **Reads Month** |",
        ),
        (
            "<tr><td rowspan=2><b>Plan</b><td colspan=2><b>Reads</b><tr><td><b>Day</b><td><b>Month</b>",
            "| **Plan** | **Reads Day** | **Reads Month** |",
        ),
        (f"<tr><th colspan=2>{SENTENCE}{NAMES}", f"**{SENTENCE}**\n\n| Day | Month |"),
        (f"<tr><th colspan=2>Reads{NAMES}{DATA}<tr><th colspan=2>Writes{NAMES}", "| Reads |  |"),
        ("<tr><th colspan=2>A<th>B<tr><td><b>Total</b><td><b>3</b><td><b>4</b>", "| A |  | B |"),
    ],
)
def test_a_header_is_joined_under_a_title_and_from_bold_cells(rows, header):
    assert convert(f"<table>{rows}{DATA}</table>").startswith(f"{header}\n| ---")


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><td>1<br>2<td><pre>if a:\n  b()</pre></table>",
        "<table><tr><td><div>1.</div><div>2.</div><td><code>if a:<br>&nbsp; b()</code></table>",
        "<table><tr><td><pre>1.\n2.</pre><td><pre>if a:\n  b()</pre></table>",
        "<table><tr><td>1<td><pre>if a:</pre><tr><td>2<td><pre>  b()</pre></table>",
        "<table><tr><td>1.<td><code>if a:</code><tr><td>2.<td><code>  b()</code></table>",
        "<pre><span class=a>1.</span>if a:\n<span class=a>2.</span>  b()</pre>",
        "<div><div>1.<br>2.</div><pre>if a:\n  b()</pre></div>",
    ],
)
def test_line_numbers_leave_the_code_alone(html):
    assert convert(html) == "```\nif a:\n  b()\n```"


@pytest.mark.parametrize(
    "cells", [("<code>EPERM</code>", "<code>ENOENT</code>"), ("Run <code>a b</code>", "Run <code>c d</code>")]
)
def test_a_numbered_table_of_data_stays_a_table(cells):
    assert "\n| 2 | " in convert("<table><tr><td>1<td>{}<tr><td>2<td>{}</table>".format(*cells))


def test_a_paragraph_with_an_id_is_cut_and_cited_like_a_named_place():
    def chunks(opening):
        entries = (
            opening.format(f"pragma_{name}") + f"<b>PRAGMA {name};</b>" + f"<p>{SENTENCE}" * 20
            for name in ("timeout", "optimize")
        )
        return crawler.chunk(read(f"<main><h1>Pragmas</h1>{''.join(entries)}</main>"))

    by_id = chunks("<p id={}>")
    assert by_id == chunks("<a name={}></a><p>")
    assert by_id[-1].anchor == "pragma_optimize"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (f"<h3>Run(){SOURCE}</h3>", "### Run()"),
        (f"<h3><span>{SOURCE}</span> Run()</h3>", "### Run()"),
        (f"<h3>Run() | {SOURCE}</h3>", "### Run()"),
        (f"<h3>How to {SOURCE}</h3>", "### How to [View Source](https://code.example/a.cs)"),
        ("<h4><span><span>customer</span></span><span>Customer</span></h4>", "#### customer Customer"),
        ("<div><span>items</span><span>LineItem[]</span>\n</div>", "items LineItem[]"),
        ("<div><code>owner</code><a href=/u>User</a></div>", "`owner` [User](https://docs.example/u)"),
        ("<h4><span>get</span><wbr><span>Customer</span></h4>", "#### getCustomer"),
        ("<h4><span>mac</span>OS</h4>", "#### macOS"),
        ("<h4>get<span>User</span></h4>", "#### getUser"),
        ("<p>So <m:math><m:mfrac><m:mn>5</m:mn><m:mn>8</m:mn></m:mfrac></m:math>", r"So $\frac{5}{8}$"),
        ("<p>So <mml:math><mml:mi>a</mml:mi><mml:mspace/><mml:mi>b</mml:mi></mml:math>", r"So $a\ b$"),
        (
            "<p>So <m:math><m:mi>a</m:mi><m:annotation encoding=application/x-tex>b</m:annotation></m:math>",
            "So $b$",
        ),
    ],
)
def test_headings_fields_and_formulas_read_as_they_are_shown(html, markdown):
    assert convert(html) == markdown


@pytest.mark.parametrize(
    ("after", "kept"),
    [("<p>Loading...</p>", ""), ("Loading…", ""), ("<p>Loading is lazy.</p>", "Loading is lazy.\n\n")],
)
def test_a_stand_in_with_no_comment_after_it_is_known_by_its_words(after, kept):
    page = read(
        f"<main><template id=B:0></template>{after}<p>End.</main><div hidden id=S:0><p>{SENTENCE}</div>"
    )
    assert page.markdown == f"{SENTENCE}\n\n{kept}End.\n"
