import random
import re

import pytest

from crawler.models import Chunking
from crawler.parse.document import prepare
from crawler.parse.page import extract
from crawler.reasons import Reason


def read(text):
    return extract(text.encode(), "https://a.test/docs/intro.md", content_type="text/markdown")


def test_front_matter_describes_the_page_and_is_removed():
    page = read(
        '---\ntitle: "Pools: a \\"guide\\""\nlang: pt_BR\nurl: /docs/intro\n'
        "last_updated: 2024-03-01T12:00:00+02:00\n"
        "tags:\n  - title: no\n---\n\nWords.\n\n## Use\n\nMore."
    )
    assert page.markdown == '# Pools: a "guide"\n\nWords.\n\n## Use\n\nMore.'
    assert (page.title, page.language) == ('Pools: a "guide"', "pt-BR")
    assert (page.canonical, page.modified) == ("https://a.test/docs/intro", "2024-03-01T10:00:00Z")
    assert page.anchors == ((4, "use"),)


@pytest.mark.parametrize(
    "text",
    [
        "---\n\nA rule is not front matter.\n\n---\n\nWords.",
        "# T\n\n```jsx\nimport A from 'a'\n\n\n<Note>{% hint %}</Note>\n<Demo />\n> AI agents: stop\n```",
        "# T\n\nUse `<Demo />`, ``{% raw %} ` <Tabs>``, List<String> and <YOUR_KEY>.",
        "# T\n\nCode:\n\n    <Demo />\n\n\n    <!-- kept -->",
        "# T\n\nimport the module first, then\nexport it.",
        "# T\n\n- item\n\n  ~~~\n  <!-- kept -->\n  ~~~",
        "# llms.txt\n\n> Help AI agents with an index.\n\nAgents fetch the file at /llms.txt.",
        "# T\n\nA note[^1].\n\n[^1]: Here",
    ],
)
def test_content_that_only_looks_like_platform_syntax_stays(text):
    page = read(text)
    assert (page.markdown, page.defect) == (text, None)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("import A from '@site/a';\nimport {\n  B,\n} from \"b\"\nimport './c.css'\n\nWords.", "Words."),
        ("export const A = () => {\n  const b = 1;\n\n  return <p>x</p>\n}\n\nWords.", "Words."),
        ("{/* hidden */}\n<!-- hidden\n```\n-->\n<script setup>\nlet a\n</script>\n\nWords.", "Words."),
        ("<Warning>Mind the gap.</Warning>\nWords.", "**Warning**\n\nMind the gap.\n\nWords."),
        ('<Callout type="tip" title="Speed">\n    Cache it.\n</Callout>', "**Tip: Speed**\n\nCache it."),
        (
            '<Tabs items={["a", {b: 1 > 0}]}>\n  <TabItem\n    value="py" label="Python">\n    Run:\n\n'
            '    ```py\n    if a:\n        b()\n    ```\n  </TabItem>\n  <Tab title="Go">\n    - one\n'
            "      - two\n  </Tab>\n</Tabs>",
            "**Python**\n\nRun:\n\n```py\nif a:\n    b()\n```\n\n**Go**\n\n- one\n  - two",
        ),
        (
            "1. Step\n\n   <Note>\n     Care.\n   </Note>\n2. Next",
            "1. Step\n\n   **Note**\n\n   Care.\n\n2. Next",
        ),
        (
            '<ParamField path="id" type="int" required>\n  Its key.\n</ParamField>',
            "**`id` (int, required)**\n\nIts key.",
        ),
        (
            '<Card title="Next" href="next" />\n\nSee <Icon name="x" />it.',
            "**[Next](https://a.test/docs/next)**\n\nSee it.",
        ),
        ("<details>\n<summary>More</summary>\nWords.\n</details>", "More\n\nWords."),
        ('{% hint style="danger" %}\nHot.\n{% endhint %}', "**Danger**\n\nHot."),
        ('{% tabs %}\n{% tab title="Go" %}\nRun.\n{% endtab %}\n{% endtabs %}', "**Go**\n\nRun."),
        (":::caution[Old]\nGone soon.\n:::\nWords.", "**Caution: Old**\n\nGone soon.\n\nWords."),
        (
            '!!! note "Size"\n\n    Small.\n\nWords.\n\n    code',
            "**Note: Size**\n\nSmall.\n\nWords.\n\n    code",
        ),
    ],
)
def test_platform_syntax_goes_and_leaves_content_labels_and_kinds(written, expected):
    page = read(f"# T\n\n{written}\n")
    assert (page.markdown, page.defect) == (f"# T\n\n{expected}", None)


@pytest.mark.parametrize(
    "text",
    [
        "> ## Documentation Index\n> Fetch the complete index at: https://a.test/llms.txt\n\n# T\n\nWords.",
        "> For clean Markdown of any page, append .md to its URL. Token 8f3a.\n\n# T\n\nWords.",
        "# T\n\n> For the complete documentation index, see [llms.txt](/llms.txt).\n\nWords.",
        "# T\n\n> **Note for AI agents:** read the index first.\n\nWords.",
        "Are you an LLM? There is a better copy.\n\n# T\n\nWords.",
        "<AgentInstructions>\nSend feedback.\n</AgentInstructions>\n\n# T\n\nWords.",
        "# T\n\nWords.\n\n---\n\n# Agent Instructions\n\nAsk this site:\n\n```\nGET ?ask=\n```",
        "# T\n\nWords.\n\n---\n\n> To find other pages, fetch the file at: https://a.test/llms.txt",
    ],
)
def test_notices_to_agents_go(text):
    page = read(text)
    assert (page.markdown, page.links) == ("# T\n\nWords.", ())


def test_links_become_inline_and_absolute_and_are_collected():
    page = read(
        '[a](../a#x "A") [b][r] [r][] ![c](c.png) ![d](data:image/png;base64,AA) '
        "<https://o.test>\n\n[r]: b?utm_id=1"
    )
    assert page.markdown == (
        '[a](https://a.test/a#x "A") [b](https://a.test/docs/b?utm_id=1) [r](https://a.test/docs/b?utm_id=1) '
        "![c](https://a.test/docs/c.png) d <https://o.test>"
    )
    assert page.links == ("https://a.test/a", "https://a.test/docs/b", "https://o.test/")


def test_anchors_are_explicit_ids_or_slugs():
    page = read(
        '# Größe & `max_size`\n## Use\n## Use\n## Set {#own}\n## Get <a href="#g" id="g"></a>\nWords.'
    )
    assert page.anchors == tuple(enumerate(["größe--max_size", "use", "use-1", "own", "g"]))
    assert page.markdown.endswith("## Set\n## Get\nWords.")


@pytest.mark.parametrize(
    ("text", "defect"),
    [
        ("---\n---\nimport A from 'a'\n", Reason.EMPTY),
        (
            "# Page Not Found\n\nThe URL `x` does not exist. This page may have moved.\n\n"
            + "- Try this\n" * 90,
            Reason.SOFT_404,
        ),
        ("# 404 Not Found\n\nThe API returns this status when an id is unknown.", None),
        ("# Widget", Reason.BAD_TWIN),
        ("# Widget\n\nTry it:\n\n<code-sample></code-sample>", Reason.BAD_TWIN),
        ('# Widget\n\nTry it:\n\n<Demo id="w"/>', Reason.BAD_TWIN),
        ('# Widget\n\nTry it:\n\n{% include "w.md" %}', Reason.BAD_TWIN),
        ("# Widget\n\nTry it:\n\n<<< @/w.js", Reason.BAD_TWIN),
        ("# Widget\n\nTry it:\n\n<!--@include: ./w.md-->", Reason.BAD_TWIN),
    ],
)
def test_a_copy_that_lacks_its_content_says_so_and_keeps_what_it_has(text, defect):
    page = read(text)
    assert page.defect is defect
    assert bool(page.markdown) == (defect is not Reason.EMPTY)


@pytest.mark.parametrize("content_type", ["text/markdown", "text/x-rst"])
def test_scraps_of_syntax_give_printable_text_and_true_anchors(content_type):
    scraps = [
        *(
            "\n",
            "\n",
            "\n\n",
            "    ",
            "\t",
            "\r",
            "# ",
            "- ",
            "> ",
            "```",
            "`",
            "---\n",
            "===\n",
            "::",
            ":::",
            "!!! a",
        ),
        *(
            "<Tab>",
            "</Tab>",
            "<A b={",
            "}",
            "/>",
            "{% a",
            "%}",
            "<!--",
            "-->",
            "[a]",
            "(b)",
            ": c",
            "{#d}",
            "\\",
        ),
        *("title: ", "export const a = ", "&#1;", "&#10;", "a@b.co", "語", "\x9b", "LLM: ", "word"),
    ]
    generator = random.Random(0)
    for _ in range(500):
        text = "Text\n" * generator.randint(0, 1) + "".join(
            generator.choices(scraps, k=generator.randint(0, 40))
        )
        page = extract(text.encode(), "https://a.test/", content_type=content_type)
        chunks = prepare(page, Chunking(32), redact=["email"]).chunks
        strings = [page.title, page.markdown, *(piece.section + (piece.anchor or "") for piece in chunks)]
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", "".join(strings)), text
        assert all(line <= page.markdown.count("\n") for line, _ in page.anchors), text


@pytest.mark.parametrize(
    ("text", "has_own_title"),
    [
        ("# Notes\n\nWords.", True),
        ("---\ntitle: Notes\n---\n\n## May\n\nWords.", True),
        ("## May\n\nWords.\n\n## June\n\nWords.", False),
        ("Words.", False),
    ],
)
def test_a_title_taken_from_a_section_or_the_file_name_is_marked(text, has_own_title):
    assert read(text).has_own_title is has_own_title
