"""MCP at /mcp, through the official SDK's client."""

import asyncio
import re
import threading
from contextlib import asynccontextmanager
from functools import partial

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.serve.conftest import embed
from tests.support.search import MANUAL, SITE, write
from tests.support.site import prose

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
ACCEPT = {"Accept": "application/json, text/event-stream"}


@asynccontextmanager
async def assistant(service, token=None, **options):
    """Yields a function that calls a tool and gives its text."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60, verify=False) as http,
        Client(streamable_http_client(f"{service.base_url}/mcp", http_client=http), **options) as client,
    ):

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error is fails, result.content[0].text
            return result.content[0].text

        yield call


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_new_and_older_clients_get_in_with_the_token(db, serve, mode):
    async with assistant(serve(write(db, MANUAL), token="sesame"), "sesame", mode=mode) as call:
        assert f"{SITE}bread" in await call("search", query="yeast")


def test_it_is_behind_the_same_checks_as_the_rest(db, serve):
    client = serve(write(db, MANUAL), token="sesame", names=["docs.internal"])
    known = {**ACCEPT, "Authorization": "Bearer sesame"}
    for headers, status in (
        (ACCEPT, 401),
        (known | {"Authorization": "Bearer other"}, 401),
        (known | {"Host": "other.example"}, 403),
        (known | {"Origin": "https://other.example"}, 403),
        (known | {"Host": "docs.internal"}, 200),
    ):
        assert client.post("/mcp", json=PING, headers=headers).status_code == status


async def test_searches_and_lists_take_several_sources_and_a_version(db, serve):
    for name in "abc":
        for version in ("1.0", "2.0"):
            page = {f"{name}/{version}": f"# Timeouts\n\nSet the timeout. {prose((name, version))}"}
            write(db, page, source=name, version=version)
    async with assistant(serve(db)) as call:
        for tool in (partial(call, "search", query="timeout", mode="keyword"), partial(call, "list_pages")):
            found = re.findall(rf"{SITE}(\w/[\d.]+)", await tool(source=["a", "c"], version="2"))
            assert sorted(found) == ["a/2.0", "c/2.0"]
        assert "version 1.0" in await call("search", query="timeout", version="1.0")
        assert (await call("search", query="sourdough croissant lamination timeout")).startswith("Weak match")
        assert "- b: 2 pages, version 1.0 or 2.0" in await call("list_sources")
        assert "crawler embed" in await call("search", True, query="timeout", mode="vector")

        first = await call("list_pages", source="b", limit=1)
        rest = await call("list_pages", source="b", after=int(re.search(r"after=(\d+)", first)[1]))
        assert ("b/1.0" in first, "b/2.0" in first) == (True, False)
        assert re.fullmatch(rf"- Timeouts: {SITE}b/2.0 \(\d+ tokens, version 2.0\)", rest)
        assert await call("list_pages", containing="nowhere") == "No page matches."


async def test_a_mistake_is_named(manual):
    guide = manual.site.url("/docs/guide")
    async with assistant(manual.client) as call:
        assert "'sorce'; did you mean source?" in await call("search", True, query="retries", sorce="x")
        assert "'anchor'" in await call("read_page", True, url=guide, anchor="retries")
        assert "list_pages" in await call("pages", True)
        assert "no anchor #retry; the nearest: #retries" in await call(
            "read_page", True, url=f"{guide}#retry"
        )
        assert "the nearest: Timeouts" in await call("read_page", True, url=guide, section="Timouts")


async def test_reading_a_definition_gives_that_definition(site, db, crawl, serve):
    methods = "".join(
        f'<dl class="py method"><dt class="sig sig-object py" id="flask.Flask.{name}">'
        f'<span class="sig-name descname">{name}</span>(value)</dt><dd><p>About {name}.</p></dd></dl>'
        for name in ("add_url_rule", "register_blueprint", "run")
    )
    site.page(
        "/",
        f'<p>{prose(1)}</p><dl class="py class"><dt class="sig sig-object py" id="flask.Flask">class'
        f' <span class="sig-name descname">Flask</span></dt><dd><p>The application.</p>{methods}</dd></dl>',
    )
    await crawl(site)
    async with assistant(serve(db)) as call:
        method = await call("read_page", url=site.url("/#flask.Flask.register_blueprint"))
        assert re.findall(r"About (\w+)", method) == ["register_blueprint"]
        assert await call("read_page", url=site.url(), section="register_blueprint") == method
        assert (await call("read_page", url=site.url("/#flask.Flask"))).count("About ") == 3
        assert "nearest: #flask.Flask.run" in await call("read_page", True, url=site.url("/#runn"))


async def test_twenty_clients_are_answered_beside_a_refresh_and_a_stalled_search(
    site, db, crawl, refresh, serve, endpoint
):
    paths = sorted(site.pages(20) - {"/"})
    corpus = await crawl(site)
    embed(corpus.db, endpoint)
    stalled, release = threading.Event(), threading.Event()

    def stall(inputs):
        if "stall" in inputs[0]:
            stalled.set()
            release.wait(60)

    endpoint.refuses = stall
    service = serve(db)

    async def ask(query, **options):
        async with assistant(service) as call:
            return await call("search", query=query, **options)

    async def work(path, mode):
        async with assistant(service) as call:
            assert f"{site.url(path)} " in await call("search", query=prose(path, 6), mode=mode)
            assert prose(path) in await call("read_page", url=site.url(path))

    slow = asyncio.create_task(ask("stall"))
    await asyncio.to_thread(stalled.wait, 60)
    for path in paths:
        site.page(path, f"<p>{prose(path)}</p><p>A new note.</p>" if path < "/p5" else None, delay=0.05)
    try:
        refreshed, *_ = await asyncio.gather(refresh(), *map(work, paths, ["keyword", "hybrid"] * 10))
        assert not slow.done()
    finally:
        release.set()
    assert "Source: " in await slow
    assert refreshed.summary.changed == 15
    assert "A new note." in await ask("new note", mode="keyword")
