"""Servers, clocks and links that do not behave as the textbook says."""

import asyncio
import random
import string

import pytest

import crawler
from crawler.engine.dry_run import dry_run
from tests.support.site import Reply, html, prose


async def test_refresh_all_days_after_an_interrupted_one_visits_every_page(site, crawl, refresh, calendar):
    paths = site.pages(30)
    await crawl(site)
    stop = asyncio.Event()
    await refresh(rate=15, stop=stop, on_progress=lambda progress: progress.visited > 5 and stop.set())
    calendar.skip(days=4)
    site.log.clear()
    await refresh()
    assert set(site.asked_for_pages()) == paths


@pytest.mark.parametrize("flags", [{"all": True}, {"all": False}, {"force": True}])
async def test_a_visit_in_the_future_is_not_fresh(site, crawl, refresh, calendar, flags):
    paths = site.pages(3)
    await crawl(site)
    calendar.skip(hours=-2)
    site.robots("User-agent: *\nDisallow: /p0")
    site.log.clear()
    assert (await refresh(**flags)).paths() == paths - {"/p0"}
    assert set(site.asked_for_pages()) == paths - {"/p0"}


async def test_a_new_user_agent_meets_its_own_noindex(site, crawl, refresh):
    paths = site.pages(3)
    site.page("/p1", head='<meta name="otherbot" content="noindex">')
    await crawl(site)
    assert (await refresh(user_agent="otherbot/1.0")).paths() == paths - {"/p1"}


async def test_apaches_gzip_etag_gives_304s(site, crawl, refresh):
    def apache(asked):
        is_known = '"abc"' in asked.headers.get("if-none-match", "").split(", ")
        return Reply("", 304) if is_known else Reply(html("A", prose(1)), headers={"ETag": '"abc-gzip"'})

    site.route("/", apache)
    await crawl(site)
    await refresh()
    assert [asked.status for asked in site.log if asked.path == "/"] == [200, 304]


@pytest.mark.parametrize("parameter", ["csrf", "k"])
async def test_a_random_token_in_every_link_makes_no_pages_and_no_rows(site, crawl, refresh, parameter):
    paths, rng = ["/", *(f"/p{n}" for n in range(9))], random.Random(1)

    def page(asked):
        path = asked.path.partition("?")[0]
        links = [f"{other}?{parameter}=a1{rng.getrandbits(64):x}f" for other in paths]
        content = f"<p>{prose(path)}</p><p>The page was generated in {rng.random():.4f} seconds.</p>"
        return Reply(html(path, content, links)) if path in paths else Reply("No", 404)

    site.fallback = page
    corpus = await crawl(site, max_pages=200)
    assert corpus.paths() == set(paths) and len(site.log) < 45
    rows = corpus.sql("SELECT count(*) FROM urls")
    assert (await refresh()).paths() == set(paths)
    assert corpus.sql("SELECT count(*) FROM urls") == rows


async def test_an_id_that_looks_random_still_tells_pages_apart(site, crawl):
    paths = [f"/{view}?id=a1b2c3{n}f" for view in ("show", "edit") for n in range(10)]
    site.page("/", links=paths)
    for path in paths:
        site.page(path)
    assert (await crawl(site)).paths() == {"/", *paths}


async def test_a_page_that_sends_a_newcomer_for_a_cookie_is_read(site, crawl):
    paths = site.pages(3, "/docs/")
    for path, page in list(site._routes.items()):
        errand = Reply("", 302, {"Location": f"/welcome?return={path}"})
        site.route(
            path, lambda asked, page=page, errand=errand: page if "cookie" in asked.headers else errand
        )
        site.status(f"/welcome?return={path}", 302, {"Location": path, "Set-Cookie": "seen=1; Path=/"})
    assert (await crawl(site.url("/docs/"))).paths() == paths


async def test_pages_named_like_files_are_fetched_where_their_neighbours_are_pages(site, crawl):
    pages = [
        "/guides/Express.js",
        "/guides/composer.json",
        "/guides/intro",
        "/api/Observable.zip",
        "/api/merge",
    ]
    files = ["/downloads/a.zip", "/downloads/b.zip", "/downloads/notes", "/manual/data.json"]
    site.page("/", links=[*pages, *files, "/manual/a.html"])
    for path in pages:
        site.page(path)
    assert (await crawl(site)).paths() == {"/", *pages}
    assert not [path for path in site.asked() if path in files and "." in path]


async def test_a_dry_run_with_reset_previews_what_reset_would_crawl(site, crawl, db):
    site.sitemap(site.pages(5))
    await crawl(site, exclude="*/p1")
    [kept], _ = await dry_run([site.url()], db, rate=500)
    [reset], _ = await dry_run([site.url()], db, rate=500, reset=True)
    assert (kept.pages, reset.pages) == (5, 6)


async def test_a_refresh_of_one_page_asks_for_that_page(site, crawl, refresh):
    site.pages(3)
    await crawl(site)
    site.page("/p1", f"<p>{prose('edit')}</p>")
    site.log.clear()
    assert prose("edit") in (await refresh(all=False, urls=site.url("/p1"))).text()
    assert site.asked_for_pages() == ["/p1"]
    with pytest.raises(crawler.UsageError, match="no source has the page"):
        await refresh(urls=site.url("/unknown"))


async def test_a_sleeping_watch_lets_a_source_be_added_and_takes_it_up(new_site, crawl, refresh, monkeypatch):
    monkeypatch.setattr("crawler.engine.api._LOOK_FOR_NEW_SOURCES", 0.1)
    first, second, stop, asleep = new_site(), new_site(), asyncio.Event(), asyncio.Event()
    first.page("/")
    second.page("/")
    await crawl(first)

    def after_round(summary):
        asleep.set()
        if len(summary.sources) == 2:
            stop.set()

    watch = asyncio.create_task(
        refresh(all=False, watch=True, stop=stop, on_summary=after_round, max_time=60)
    )
    await asleep.wait()
    assert len((await crawl(second)).pages()) == 2
    assert (await watch).summary.ending == "interrupted"


@pytest.mark.parametrize("variant", ["letters", "request id"])
async def test_random_tokens_end(site, crawl, variant):
    rng = random.Random(1)

    def token():
        return (
            "".join(rng.choices(string.ascii_lowercase, k=16))
            if variant == "letters"
            else f"{rng.getrandbits(64):016x}"
        )

    def page(asked):
        path = asked.path.partition("?")[0]
        if path != "/" and not path.startswith("/p"):
            return Reply("No", 404)
        foot = f"generated in {rng.random():.4f} seconds" + (
            "" if variant == "letters" else f" for request {token()}"
        )
        links = [f"/p{n}?csrf={token()}" for n in range(10)]
        return Reply(html(path, f"<p>{prose(path)}</p><p>{foot}</p>", links))

    site.fallback = page
    assert len((await crawl(site, max_pages=120)).paths()) < 30
