import pytest

from crawler.parse.page import extract


def cleaned(text):
    return extract(text.encode(), "https://a.test/docs/a.md", content_type="text/markdown").markdown


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            'Above.\n<table><thead><tr><th width="9">Name</th><th>Use</th></tr></thead><tbody><tr>'
            '<td><code>&#x3C;id></code></td><td data-hidden class="hidden">An <a href="b">ID</a>.'
            "</td></tr></tbody></table>\nBelow.",
            "Above.\n\n| Name | Use |\n| --- | --- |\n| `<id>` | An [ID](https://a.test/docs/b). |\n\nBelow.",
        ),
        (
            "<table>\n  <tr><th>A</th><th>B</th></tr>\n  <tr>\n    <td>\n\n      `List<T>`\n\n    </td>\n"
            "    <td>**Yes**, <YOUR_KEY></td>\n  </tr>\n</table>",
            "| A | B |\n| --- | --- |\n| `List<T>` | **Yes**, \\<YOUR_KEY> |",
        ),
        (
            "| A |\n| - |\n| <p>One.</p><p><code>a\\|b</code></p> |\n| x<br>y |",
            "| A |\n| - |\n| One.<br>`a\\|b` |\n| x<br>y |",
        ),
        (
            '<pre class="language-py"><code class="lang-py"><strong>a = *b*\n</strong>c()\n</code></pre>',
            "```py\na = *b*\nc()\n```",
        ),
        ("1. Do:\n\n   <ul><li>one</li><li>two</li></ul>", "1. Do:\n\n   - one\n   - two"),
        (
            'A <mark style="color:red;">**red**</mark> <kbd>Tab</kbd>, <b>bold </b>x.',
            "A **red** `Tab`, **bold** x.",
        ),
        ("One<br/>two", "One  \ntwo"),
    ],
)
def test_html_becomes_markdown(written, expected):
    assert cleaned(written) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("The fields.&#x20;\n\n&#x20;Next &amp; last &#x54;ext", "The fields.\n\nNext & last Text"),
        ("**Note:&#x20;**&#x6D;ind it", "**Note:** mind it"),
        ("&lt;b&gt; and &#42;x&#42;", "\\<b> and \\*x\\*"),
        (
            r"See quotas\. Set max\_size \(in read\-only mode\)\!",
            "See quotas. Set max_size (in read-only mode)!",
        ),
    ],
)
def test_needless_entities_and_escapes_go(written, expected):
    assert cleaned(written) == expected


@pytest.mark.parametrize(
    "text",
    [
        "1\\. No list\n\n\\- nor this, \\_this\\_, \\*this\\* or \\<b>",
        "`a\\.b &amp; <b>c</b>`\n\n```\n\\. &#x20; <table></table>\n```",
        "So $x\\_1 \\, y$ holds",
        "So \\(x\\) holds",
        "C:\\\\.config and &amp;lt;".replace("&amp;", "\\&"),
        "Run cp <source> <dest>",
    ],
)
def test_what_is_needed_stays(text):
    assert cleaned(text) == text


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            '<Table align={["left"]}>\n  <thead>\n    <tr>\n      <th style={{ textAlign: "left" }}>\n'
            "        Name\n      </th>\n\n      <th>Use</th>\n    </tr>\n  </thead>\n\n"
            "  <tbody><tr><td>`a`</td><td>b</td></tr></tbody>\n</Table>",
            "| Name | Use |\n| --- | --- |\n| `a` | b |",
        ),
        (
            '{% swagger method="post" path="/a" baseUrl="https://b.test" summary="Make" %}\n'
            '{% swagger-parameter in="body" name="id" type="String" required="true" %}\nIts ID\n'
            '{% endswagger-parameter %}\n{% swagger-response status="200" description="Made" %}\n'
            "{% endswagger-response %}\n{% endswagger %}",
            "**POST https://b.test/a** Make\n\n**`id` (String, in body, required)**\n\nIts ID\n\n"
            "**Response 200** Made",
        ),
        ('See [this]({{< relref "b.md" >}}).', "See [this](https://a.test/docs/b.md)."),
        ("{{< highlight go >}}\n# <A />\n{{< /highlight >}}", "```go\n# <A />\n```"),
        (
            "````{warning}\nMind:\n\n```{code-block} sh\n<A />\n```\n````",
            "**Warning**\n\nMind:\n\n```sh\n<A />\n```",
        ),
        ('{{% tab "Linux" %}}\nRun.\n{{% /tab %}}', "**Linux**\n\nRun."),
        ('<iframe src="https://v.test/1" title="Tour"></iframe>', "**[Tour](<https://v.test/1>)**"),
    ],
)
def test_platform_markup_leaves_its_words(written, expected):
    assert cleaned(written) == expected
