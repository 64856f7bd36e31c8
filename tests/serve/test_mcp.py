import re
import sys

import pytest
from mcp import Client, StdioServerParameters

from crawler.errors import UsageError
from crawler.parse.chunking.tokens import token_counter
from crawler.serve.excerpt import Reader
from crawler.serve.outline import Outline
from tests.support.site import prose

tokens = token_counter("o200k_base")


async def test_the_official_client_can_list_search_and_read(manual):
    arguments = ["-m", "crawler", "mcp", "--db", str(manual.db)]
    guide = manual.site.url("/docs/guide")
    async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error is fails
            return result.content[0].text

        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["search", "read_page", "list_sources", "list_pages"]
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
        assert f"{manual.name}: 3 pages" in await call("list_sources")
        assert await call("list_sources", containing="nowhere") == "No source matches."

        found = await call("search", query="retries matter", source=manual.name, max_tokens=600)
        assert f"Source: {guide}#retries" in found
        assert tokens(found) <= 600
        section = await call("read_page", url=f"{guide}#retries")
        assert re.findall("^#+ .*", section, re.MULTILINE) == ["## Retries"]
        assert await call("read_page", url=guide, section="retries") == section
        assert tokens(await call("read_page", url=guide, max_tokens=200)) <= 200

        assert "Timeouts, Retries" in await call("read_page", True, url=guide, section="Uploading")
        assert "robots.txt" in await call("read_page", True, url=manual.site.url("/docs/private"))
        assert "no source" in await call("search", True, query="retries", source="nowhere")
        assert "max_tokens" in await call("search", True, query="retries", max_tokens=0)


def reader(markdown):
    page = {"markdown": markdown, "url": "https://docs.example/", "title": "T", "fetched_at": "2026-01-01"}
    return Reader(page | {"version": None}, Outline(markdown, ()), tokens)


@pytest.mark.parametrize("budget", [90, 500])
@pytest.mark.parametrize(
    "markdown",
    ["".join(f"## Größe {n}\n\n{prose(n)}\n\n" for n in range(8)), "漢字🙂" * 400, "-" * 20_000],
    ids=["sections", "no spaces", "long tokens"],
)
def test_answers_fit_the_budget_and_add_up_to_the_page(markdown, budget):
    read, offset = "", 0
    while offset is not None:
        answer = reader(markdown).read(None, "", offset, budget)
        assert tokens(answer) <= budget
        text, _, ending = answer.partition("\n\n")[2].partition("\n[Cut to fit.")
        read, offset = read + text, int(re.search(r"offset=(\d+)", ending)[1]) if ending else None
    assert read == markdown


def test_a_path_tells_namesakes_apart_and_code_holds_no_heading():
    page = reader("# Ä\n\n## Use\n\none\n\n# B\n\n## `Use`\n\n```\n# C\n```\n\n### More\n\ntwo\n\n# D\n")
    assert page.read("b > use", "", None, 200).endswith(
        "\n\n## `Use`\n\n```\n# C\n```\n\n### More\n\ntwo\n\n"
    )
    with pytest.raises(UsageError, match="no section"):
        page.read("C", "", None, 200)


@pytest.mark.parametrize(("offset", "budget", "message"), [(None, 5, "no room"), (999, 200, "from 0 to 9")])
def test_an_impossible_read_says_why(offset, budget, message):
    with pytest.raises(UsageError, match=message):
        reader("Some text").read(None, "", offset, budget)
