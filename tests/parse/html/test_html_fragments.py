"""Small pieces of a page whose meaning lies in their markup."""

import pytest

from crawler.parse.redact import redacted
from tests.support.html_pages import convert, fences, read


def masked(text, key=0x5A):
    return bytes([key, *(byte ^ key for byte in text.encode())]).hex()


def test_what_cloudflare_took_for_an_address_is_put_back():
    mask = "<a href=/cdn-cgi/l/email-protection class=__cf_email__ data-cfemail={}>[email&#160;protected]</a>"
    assert convert(f"<pre>npm install {mask.format(masked('pump@2.4.1'))}</pre>") == (
        "```\nnpm install pump@2.4.1\n```"
    )
    address = masked("help@docs.example")
    page = read(
        f"<main><p><a href=/cdn-cgi/l/email-protection#{address}>Ask</a> {mask.format(address)}</main>"
    )
    assert page.markdown == "[Ask](mailto:help@docs.example) help@docs.example\n"
    assert not page.links
    assert "help@" not in redacted(page, ["email"]).markdown


@pytest.mark.parametrize(
    ("yes", "no", "cells"),
    [
        ("<svg class='lucide lucide-check gap-x-2'></svg>", "<svg class='lucide lucide-x'></svg>", "✓ | ✗"),
        ("<i class='fa fa-check'></i>", "<i class='fa fa-times'></i>", "✓ | ✗"),
        ("<svg><use href=#check /></svg>", "<svg><use href=#x /></svg>", "✓ | ✗"),
        ("<img src=/i/tick.png>", "<img src=/i/cross.png alt=''>", "✓ | ✗"),
        ("<i class=material-icons>done</i>", "<i class=material-icons>close</i>", "✓ | ✗"),
        ("<svg><title>Yes</title></svg>", "<span title=No><svg></svg></span>", "Yes | No"),
        ("<svg><path d='M20 6 9 17l-5-5'/></svg>", "<svg><path d='M6 18L18 6M6 6l12 12'/></svg>", "✓ | ✗"),
        ("<svg><path d='M1 1c2 2 3 3 4 4z'/></svg>", "<svg><circle r=4 /></svg>", "(icon 1) | (icon 2)"),
        ("<button><svg><circle r=4 /></svg></button>", "<span class=spacer></span>", " | "),
    ],
)
def test_cells_that_hold_only_an_icon_differ(yes, no, cells):
    table = convert(f"<table><tr><th>Plan<th>A<th>B<tr><td>SSO<td>{yes}<td>{no}</table>")
    assert table.endswith(f"| SSO | {cells} |")


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<mfrac><msqrt><mn>5</mn></msqrt><mn>8</mn></mfrac>", r"\frac{\sqrt{5}}{8}"),
        ("<msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup><mo>−</mo><mn>1</mn>", "x_{i}^{2}-1"),
        ("<munderover><mo>∑</mo><mi>k</mi><mi>n</mi></munderover><mi>k</mi>", r"\sum_{k}^{n}k"),
        ("<mi>sin</mi><mo>&#x2061;</mo><mover><mi>x</mi><mo>^</mo></mover>", r"\sin\hat{x}"),
        ("<mroot><mi>x</mi><mn>3</mn></mroot><mfenced><mi>a</mi><mi>b</mi></mfenced>", r"\sqrt[3]{x}(a,b)"),
        (
            "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd></mtr></mtable>",
            r"\begin{matrix}1 & 2 \\ 3\end{matrix}",
        ),
        ("<mfrac><mn>1</mn></mfrac>", "1"),
    ],
)
def test_mathml_becomes_tex(mathml, tex):
    assert convert(f"<p>So <math>{mathml}</math>") == f"So ${tex}$"


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        (r"$$ y_{k} \, x $$", r"$$ y_{k} \, x $$"),
        (r"Let \(a_{1}*b*c\) and $x_{2}$ hold", r"Let $a_{1}*b*c$ and $x_{2}$ hold"),
        (r"\[ a \\ b \]", r"$$a \\ b$$"),
        (r"\begin{align} a_{1} \end{align}", r"$$\begin{align} a_{1} \end{align}$$"),
        (r"From $5 to *$9, or <code>\(x\)</code>", r"From $5 to \*$9, or `\(x\)`"),
    ],
)
def test_tex_that_a_script_would_set_stays_as_written(text, markdown):
    script = "<script src=/mathjax/tex-chtml.js></script>"
    assert read(f"{script}<main><p>{text}</main>").markdown == markdown + "\n"


@pytest.mark.parametrize(
    ("content", "markdown"),
    [
        (r"<p>Group with \(a_\)", r"Group with \\(a\_\\)"),
        ("<p><span style='text-decoration: line-through'>100</span> 500", "~~100~~ 500"),
        ("<p><span class='text-sm line-through'>100</span> 500", "~~100~~ 500"),
        ("<p><b><del>100</del> 500</b>", "**<del>100</del> 500**"),
        ("<p><s>$100</s>$50", "~~$100~~$50"),
        ("<p><s>100%</s>50%", "<del>100%</del>50%"),
        ("<p><ruby>設<rt>せっ</rt>定<rp>(</rp><rt>てい</rt><rp>)</rp></ruby>を開く", "設定を開く"),
        ("<p><code>2<sup>31</sup></code> <code>x<sub>i</sub><sup>n-1</sup></code>", "`2³¹` `x_i^(n-1)`"),
        ("<pre>max = 2<sup>31</sup> - 1</pre>", "```\nmax = 2³¹ - 1\n```"),
        (
            "<p>Press <button>Run</button> to start, then <button>Copy</button>.",
            "Press Run to start, then Copy.",
        ),
        ("<p>Your key <button>Copy</button></p>", "Your key"),
    ],
)
def test_text_keeps_its_meaning(content, markdown):
    assert convert(content) == markdown


def test_a_header_of_several_rows_becomes_one():
    rows = (
        "<tr><th rowspan=2>Plan<th colspan=2>Reads<th colspan=2>Writes<tr><th>Day<th>Month<th>Day<th>Month"
        "<tr><th colspan=5>Free<tr><td>Basic<td>1<td>2<td>3<td>4"
    )
    assert convert(f"<table>{rows}</table>").split("\n") == [
        "| Plan | Reads Day | Reads Month | Writes Day | Writes Month |",
        "| --- | --- | --- | --- | --- |",
        "| Free |  |  |  |  |",
        "| Basic | 1 | 2 | 3 | 4 |",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        "<span class=line>a</span>\n<span class='line del'>b</span>\n<span class='line ins'>c</span>",
        "<div class=ec-line><div>a</div></div><div class='ec-line del'><div>b</div></div>"
        "<div class='ec-line ins'><div>c</div></div>",
        "a\n<del>b</del>\n<ins>c</ins>",
        "<span class=line> a</span><span class='line deleted'>-b</span><span class='line inserted'>+c</span>",
    ],
)
def test_lines_marked_as_removed_and_added_become_a_diff(lines):
    assert fences(convert(f"<pre><code class=language-js>{lines}</code></pre>")) == [("diff", " a\n-b\n+c\n")]


def test_changes_that_are_noted_on_a_listing_are_said_after_it():
    lines = "<i class=line>a</i><i class='line diff remove'>b</i><i class='line diff add'>c</i>"
    assert convert(f"<pre>{lines}</pre>") == "```\na\nb\nc\n```\n\nLines removed: 2. Lines added: 3."


def test_a_listing_with_only_added_lines_stays_code():
    lines = "<span class=line>a</span><span class='line ins'>del b</span>"
    assert fences(convert(f"<pre><code class=language-py>{lines}</code></pre>")) == [("py", "a\ndel b\n")]


@pytest.mark.parametrize(
    ("listing", "code"),
    [
        ("<span class=mi>1</span> a\n<span class=mi>2</span> b", "1 a\n2 b"),
        ("<span style=color:red>1</span> a\n<span style=color:red>2</span> b", "1 a\n2 b"),
        ("<b>1</b>\n<b>2</b>\n<b>3</b>", "1\n2\n3"),
        ("<b>10</b> PRINT\n<b>20</b> END", "10 PRINT\n20 END"),
        ("<b>1</b> + x", "1 + x"),
        ("<code>git</code> <code>add</code>", "git add"),
    ],
)
def test_what_only_looks_like_line_numbers_or_lines_is_kept(listing, code):
    assert convert(f"<pre>{listing}</pre>") == f"```\n{code}\n```"
