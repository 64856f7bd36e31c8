import asyncio
import socket
import threading
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

import crawler
from crawler.fetch.browser.chromium import find_chromium
from crawler.serve.readers import Library
from crawler.serve.server import Access, build_server
from tests.support import search
from tests.support.site import Site, prose


@contextmanager
def serving(db, token=None, names=(), **settings):
    """Yields a client of the service, which runs in a thread."""
    with closing(Library(db)) as library, socket.create_server(("127.0.0.1", 0)) as listener:
        server = build_server(library, Access("127.0.0.1", 0, token, names), settings)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=origin, trust_env=False, timeout=60, verify=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments, **keywords: stack.enter_context(serving(*arguments, **keywords))


@pytest.fixture
def endpoint():
    with search.serving() as server:
        yield server


def embed(db, endpoint):
    with crawler.Corpus(db) as corpus:
        corpus.embed(model="words", endpoint=endpoint.url)


@pytest.fixture
def embedded(db, serve, endpoint):
    """A small corpus with vectors from a loopback endpoint, and a client of its service."""
    embed(search.write(db, search.MANUAL), endpoint)
    return SimpleNamespace(endpoint=endpoint, client=serve(db))


@pytest.fixture(scope="session")
def manual(tmp_path_factory):
    """A crawled site with a long guide, a page full of markup, and a URL for each kind of outcome."""
    site, db = Site(), tmp_path_factory.mktemp("manual") / "manual.db"
    markup = f'<img src="{site.url("/beacon")}" onerror="document.title=1"><script>document.title=1</script>'
    escaped = markup.replace("<", "&lt;")
    sections = "".join(
        f'<h2 id="{name.lower()}">{name}</h2><p>{name} matter. {prose(name, 150)}</p>'
        for name in ("Timeouts", "Retries", "Cookies")
    )
    site.page("/docs/", links=["/blog/"])
    declared = '<meta property="article:modified_time" content="2021-03-04">'
    served = {"Last-Modified": "Sun, 03 Jan 2027 08:00:00 GMT"}
    site.page("/docs/guide", sections, title="Guide", head=declared, headers=served)
    site.page(
        "/docs/markup",
        f'<h2 id="x&quot;onclick=1">{escaped}</h2><p>Quoted markup {escaped} <img src="/beacon" alt="A plot">'
        f" {'wide' * 60}</p><pre>&lt;/pre>{escaped}</pre>",
        title=f"&lt;/title>{escaped}",
        headers={"ETag": f'"{markup}"'},
    )
    site.status("/docs/locked", 403)
    site.robots("User-agent: *\nDisallow: /docs/private")
    site.sitemap([f"/docs/{name}" for name in ("", "guide", "markup", "locked", "private")])
    try:
        asyncio.run(crawler.crawl([site.url("/docs/")], db=db, rate=500))
        with serving(db) as client:
            name = site.url("/docs").removeprefix("http://")
            yield SimpleNamespace(site=site, db=db, client=client, markup=markup, name=name)
    finally:
        site.stop()


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    """One Chromium for all the screens, in which no name resolves."""
    if not find_chromium():
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=30_000)
    async with async_playwright() as driver:
        arguments = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = await driver.chromium.launch(executable_path=find_chromium(), args=arguments)
        yield browser
        await browser.close()


@pytest_asyncio.fixture(loop_scope="session")
async def tab(browser):
    """A tab that notes what it requests and what the console says, such as that a load was blocked."""
    page = await browser.new_page()
    page.requested, page.complaints = [], []
    page.on("request", lambda request: page.requested.append(request.url))
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("pageerror", lambda error: page.complaints.append(str(error)))
    yield page
    await page.close()
