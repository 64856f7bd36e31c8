"""Only evidence removes a page: the site's answer for that page, in this run."""

import asyncio

import pytest

from crawler.engine.record.discovery import Discovery
from tests.support.outages import take_down
from tests.support.site import Reply, html, prose

NOTICE = "<p>We are working on the site.</p>"


def refuse_all(site, paths, status=403):
    for path in paths:
        site.status(path, status)


async def test_one_bad_night_removes_nothing_a_month_later(site, crawl, refresh, calendar):
    paths = site.pages(30)
    await crawl(site)
    refuse_all(site, sorted(paths)[1:4])
    await refresh()
    site.pages(30)
    calendar.skip(days=31)
    assert (await crawl(site)).paths() == paths


async def test_a_site_that_refuses_for_months_keeps_its_pages(site, crawl, refresh, calendar):
    paths = site.pages(30)
    await crawl(site)
    refuse_all(site, paths)
    for _ in range(4):
        assert (await refresh()).paths() == paths
        calendar.skip(days=20)


async def test_pages_that_a_cut_refresh_did_not_reach_do_not_expire(site, crawl, refresh, calendar):
    paths = site.pages(30)
    await crawl(site)
    site.status("/robots.txt", 503)
    assert (await refresh(max_time=0.7)).summary.ending == "time_limit"
    site.remove("/robots.txt")
    calendar.skip(days=31)
    assert (await crawl(site, max_time=0.01)).paths() == paths


async def test_what_an_interrupted_refresh_saw_is_asked_again_before_it_counts(site, crawl, refresh):
    paths = site.pages(30)
    await crawl(site)
    site.status("/p0", 404)
    stop = asyncio.Event()
    site.route("/p9", lambda asked: Reply(html("Page /p9", prose("/p9")), delay=1))
    await refresh(stop=stop, on_progress=lambda progress: progress.visited > 5 and stop.set())
    site.pages(30)
    assert (await crawl(site)).paths() == paths
    assert (await refresh(all=False)).status().stale == {}


@pytest.mark.parametrize("notice", ["/maintenance", "/maintenance.html", "/docs/maintenance", "/"])
async def test_a_detour_is_held_and_widens_no_scope(site, crawl, refresh, calendar, notice):
    site.redirect("/docs", "/docs/")
    paths = site.pages(20, "/docs/")
    good = (await crawl(site.url("/docs"))).content()
    site.page(notice, NOTICE, title="Acme", links=["/blog/"])
    site.pages(5, "/blog/")
    for path in ("/docs", *paths):
        site.redirect(path, notice, 302)
    for _ in range(3):
        corpus = await refresh()
        assert (corpus.paths(), corpus.status().held) == (paths, 21)
        calendar.skip(days=1)
    site.redirect("/docs", "/docs/")
    site.pages(20, "/docs/")
    calendar.skip(days=2)
    assert (await refresh(all=False)).content() == good
    assert not [path for path in site.asked() if path.startswith("/blog")]


async def test_a_first_crawl_during_maintenance_leaves_nothing_behind(site, crawl, refresh):
    site.redirect("/docs", "/maintenance", 302)
    site.page("/maintenance", NOTICE, title="Acme", links=["/blog/"])
    site.pages(5, "/blog/")
    assert (await crawl(site.url("/docs"))).paths() <= {"/maintenance"}
    site.redirect("/docs", "/docs/")
    paths = site.pages(5, "/docs/")
    assert (await refresh()).paths() == paths


@pytest.mark.parametrize("first_step", ["/maintenance", "/outage"])
async def test_a_notice_needs_no_attention_once_the_site_is_back(site, crawl, refresh, first_step):
    paths = site.pages(4)
    await crawl(site)
    site.page("/maintenance", "<p>We will be back soon.</p>", title="Down for maintenance")
    site.redirect("/outage", "/maintenance", 302)
    for _ in range(2):
        for path in paths:
            site.redirect(path, first_step, 302)
        corpus = await refresh()
        assert (corpus.paths(), corpus.status().failed) == (paths, {"maintenance": 1})
        site.pages(4)
        assert (await refresh()).read("attention") == []


async def test_the_hold_counts_against_the_pages_that_there_were(site, crawl, refresh):
    paths = site.pages(20)
    await crawl(site)
    refuse_all(site, paths - {"/"}, 404)
    others = [f"/other{n}" for n in range(20)]
    site.page("/", links=others)
    for path in others:
        site.page(path)
    assert (await refresh()).status().held == 20
    assert (await refresh()).status().held == 20


@pytest.mark.parametrize(
    "login", ["/login?next={}", "/docs/enter?next={}", "http://127.0.0.2:9/sso?return_to={}"]
)
async def test_a_login_leaves_pages_stale_wherever_it_lies(site, crawl, refresh, calendar, login):
    paths = site.pages(20, "/docs/")
    await crawl(site.url("/docs/"))
    site.fallback = lambda asked: Reply(html("Sign in", "<form><input type=password></form>"))
    for n in range(10):
        site.redirect(f"/docs/p{n}", login.format(f"/docs/p{n}"), 302)
    for _ in range(2):
        corpus = await refresh()
        assert (corpus.paths(), corpus.status().stale) == (paths, {"login": 10})
        calendar.skip(days=2)


@pytest.mark.parametrize("size", [0, 2, 9])
async def test_a_source_that_loses_all_its_pages_is_held_whatever_its_size(
    site, crawl, refresh, calendar, size
):
    paths = site.pages(size)
    await crawl(site)
    refuse_all(site, paths, 404)
    corpus = await refresh()
    assert (corpus.paths(), corpus.status().held) == (paths, size + 1)
    calendar.skip(days=1)
    assert (await refresh(all=False)).paths() == set()


async def test_a_reply_cut_off_unseen_does_not_replace_the_copy(site, crawl, refresh):
    whole = html("Whole", f"<p>{prose(1)}</p><p>The end.</p>")
    site.route("/", Reply(whole))
    await crawl(site)
    site.reply_once("/", body=whole[:400], fault="unframed")
    assert "The end." in (await refresh(force=True)).text()


async def test_html_with_no_end_and_no_length_is_taken_when_it_repeats(site, crawl):
    site.route("/", Reply(f"<title>Old</title><h1>Old</h1><p>{prose(1)}", fault="unframed"))
    assert prose(1) in (await crawl(site)).text()


async def test_refresh_prune_applies_holds_alone_and_crawl_prune_counts_what_it_removes(
    new_site, crawl, refresh
):
    broken, narrowed = new_site(), new_site()
    gone = broken.pages(22)
    narrowed.pages(12)
    await crawl(broken, narrowed)
    await crawl(narrowed, exclude="*/p1*")
    refuse_all(broken, gone, 404)
    await refresh()
    corpus = await refresh(all=False, prune=True)
    assert (corpus.summary.removed, len(corpus.pages())) == (23, 13)
    corpus = await crawl(narrowed, prune=True)
    assert (corpus.summary.removed, len(corpus.pages())) == (3, 10)


async def test_an_error_while_one_page_is_recorded_commits_nothing_of_it(site, crawl, monkeypatch):
    paths = site.pages(12)
    site.page("/p5", links=["/only-from-p5"])
    links = Discovery.links

    def failing(self, row, *rest):
        links(self, row, *rest)
        if row.url.endswith("/p5"):
            raise RuntimeError("a fault in the recorder")

    monkeypatch.setattr(Discovery, "links", failing)
    corpus = await crawl(site)
    assert corpus.paths() == paths - {"/p5"}
    assert (corpus.status().failed, corpus.summary.added) == ({"unreadable": 1}, 12)
    assert corpus.sql("SELECT count(*) FROM passages") == [(12,)]
    assert corpus.read("why", site.url("/only-from-p5")) == []


async def test_a_detour_is_not_the_first_opinion_on_a_404(site, crawl, refresh, calendar):
    old = site.pages(10, "/docs/")
    await crawl(site.url("/docs/"))
    notice = Reply(html("Back soon", "<p>We are working on it.</p>"))
    take_down(
        site, lambda a: notice if a.path == "/maintenance" else Reply("", 302, {"Location": "/maintenance"})
    )
    await refresh()
    calendar.skip(days=1)
    take_down(site, Reply("No", 404))
    assert (await refresh()).paths() == old


async def test_a_long_detour_of_one_section_removes_nothing(site, crawl, refresh, calendar):
    old = site.pages(10, "/docs/")
    await crawl(site.url("/docs/"))
    for n in range(3):
        site.redirect(f"/docs/p{n}", "/maintenance", 302)
    await refresh()
    calendar.skip(days=31)
    assert (await refresh()).paths() == old


async def test_a_302_to_a_new_linked_page_stores_it(site, crawl, refresh):
    site.pages(3)
    await crawl(site)
    site.redirect("/p0", "/new", 302)
    site.page("/new", delay=1.5)
    site.page("/p2", links=["/new"], delay=0.5)
    await refresh()
    assert "/new" in (await refresh()).paths()
