"""What a refresh visits, and what it may take on trust."""

import asyncio

import pytest

from tests.support.site import prose


def listed(site, **moved):
    site.sitemap({f"/p{n}": moved.get(f"p{n}", "2026-01-01") for n in range(5)})


async def test_one_500_on_the_sitemap_does_not_lose_a_change(site, crawl, refresh):
    site.pages(5)
    listed(site)
    await crawl(site)
    site.page("/p2", f"<p>{prose('edit')}</p>")
    listed(site, p2="2026-06-01")
    site.reply_once("/sitemap.xml", 500)
    await refresh(trust_lastmod=True)
    assert prose("edit") in (await refresh(trust_lastmod=True)).text()


@pytest.mark.parametrize("status", [404, 403])
async def test_a_sitemap_that_is_gone_vouches_for_nothing(site, crawl, refresh, status):
    site.pages(5)
    listed(site)
    await crawl(site)
    site.page("/p2", f"<p>{prose('edit')}</p>")
    site.status("/sitemap.xml", status)
    await refresh(trust_lastmod=True)
    assert prose("edit") in (await refresh(trust_lastmod=True)).text()


async def test_a_child_sitemap_that_left_its_index_vouches_for_nothing(site, crawl, refresh):
    site.pages(5)
    site.sitemap(["/s-1.xml"], index=True)
    site.sitemap({f"/p{n}": "2026-01-01" for n in range(5)}, "/s-1.xml")
    await crawl(site)
    site.remove("/s-1.xml")
    site.sitemap(["/s-2.xml"], index=True)
    site.sitemap({f"/p{n}": "2026-01-01" for n in range(4)}, "/s-2.xml")
    site.remove("/p4")
    await refresh(trust_lastmod=True)
    assert "/p4" not in (await refresh(trust_lastmod=True)).paths()


async def test_a_sitemap_that_gave_500_is_reported_and_retried(site, crawl):
    site.page("/")
    site.page("/unlinked")
    site.status("/sitemap.xml", 500)
    await crawl(site)
    site.sitemap(["/unlinked"])
    assert "/unlinked" in (await crawl(retry_failed=True)).paths()


async def test_noindex_header_on_a_304_removes_the_page(site, crawl, refresh):
    site.pages(3)
    await crawl(site)
    site.page("/p1", headers={"X-Robots-Tag": "noindex"})
    assert "/p1" not in (await refresh()).paths()


@pytest.mark.parametrize("flag", ["all", "force"])
async def test_all_or_force_after_a_cut_plain_refresh_visits_everything(site, crawl, refresh, flag):
    paths = site.pages(10)
    await crawl(site, ttl_overrides={"*/p0": "1s"})
    await asyncio.sleep(1.1)
    await refresh(all=False, rate=1, max_time=0.5)
    site.log.clear()
    await refresh(**{"all": False, flag: True})
    assert set(site.asked_for_pages()) == paths


async def test_a_newly_disallowed_page_goes_when_robots_is_reread(site, crawl, refresh):
    site.pages(3)
    await crawl(site, ttl_overrides={"*/p0": "1s"})
    await asyncio.sleep(1)
    site.robots("User-agent: *\nDisallow: /p2\n")
    assert "/p2" not in (await refresh(all=False)).paths()


async def test_status_after_a_stopped_watch_shows_the_last_round(site, crawl, refresh):
    site.pages(3)
    await crawl(site)
    site.page("/p1", f"<p>{prose(9)}</p>")
    corpus = await refresh(watch=True, max_time=3)
    assert (corpus.status().last_run["changed"], corpus.summary.changed) == (1, 1)


async def test_the_redirect_limit_holds_in_a_refresh(site, crawl, refresh):
    n, ok = 11, False
    site.page("/", links=["/r0"])
    site.page(f"/r{n}")
    for k in range(n):
        site.redirect(f"/r{k}", f"/r{k + 1}")
    assert (f"/r{n}" in (await crawl(site)).paths()) == ok
    assert (f"/r{n}" in (await refresh()).paths()) == ok


async def test_a_watch_keeps_each_source_on_its_own_clock(new_site, crawl, refresh):
    quick, broken, stop = new_site(), new_site(), asyncio.Event()
    quick.pages(1)
    broken.pages(1)
    await crawl(quick, broken, ttl="1s")
    broken.status("/robots.txt", 500)
    await refresh(
        watch=True,
        max_time=30,
        stop=stop,
        on_progress=lambda _: quick.asked().count("/p0") > 3 and stop.set(),
    )
    assert stop.is_set()


async def test_feed_of_one_source_is_silent_about_another(new_site, crawl, refresh):
    a, b = new_site(), new_site()
    a.pages(2, "/a/")
    b.pages(2, "/b/")
    corpus = await crawl(a.url("/a/"), b.url("/b/"))
    cursor = corpus.cursor()
    name = corpus.read("status")[0].name
    b.pages(3, "/b/")
    await refresh()
    assert [(r.op, r.id) for r in corpus.changes(cursor, source=name)] == []
