"""Whatever went can come back soon, and a site that is in trouble gets few requests meanwhile."""

from itertools import pairwise

import pytest

from tests.support.outages import cron, take_down
from tests.support.site import Reply, html, prose

NOINDEX = '<meta name="robots" content="noindex">'


def disallow(site, paths):
    site.robots("User-agent: *\nDisallow: /")


def noindex(site, paths):
    for path in paths:
        site.page(path, head=NOINDEX)


def answering(status, **headers):
    def deploy(site, paths):
        for path in paths:
            site.status(path, status, headers)

    return deploy


def wall(site, paths):
    answering(403, **{"cf-mitigated": "challenge"})(site, {*paths, "/robots.txt"})


def mend(site, count):
    site.robots("")
    site.pages(count)


async def hourly(site, refresh, calendar, hours):
    """How many requests each of some hourly refreshes sends."""
    counts = []
    for _ in range(hours):
        calendar.skip(hours=1)
        site.log.clear()
        await refresh(all=False)
        counts.append(len(site.log))
    return counts


@pytest.mark.parametrize("deploy", [disallow, noindex, answering(404)])
async def test_an_emptied_source_comes_back_whole_within_hours(site, crawl, refresh, calendar, deploy):
    paths = site.pages(20)
    good = (await crawl(site)).content()
    deploy(site, paths)
    assert (await refresh(prune=True)).paths() == set()
    assert max(await hourly(site, refresh, calendar, 3)) <= 6
    mend(site, 20)
    await hourly(site, refresh, calendar, 2)
    assert (await refresh(all=False)).content() == good


async def test_a_source_that_stays_empty_is_only_probed_and_still_comes_back(site, crawl, refresh, calendar):
    paths = site.pages(30)
    good = (await crawl(site)).content()
    noindex(site, paths)
    await refresh()
    for _ in range(4):
        calendar.skip(days=7)
        site.log.clear()
        await refresh(all=False)
        assert 0 < len(site.asked_for_pages()) <= 4
    mend(site, 30)
    calendar.skip(days=7)
    assert (await refresh(all=False)).content() == good


@pytest.mark.parametrize("deploy", [answering(403), wall, answering(302, Location="/../login?next=/")])
async def test_a_blocked_host_is_probed_at_lengthening_gaps(site, crawl, refresh, calendar, deploy):
    paths = site.pages(100, "/docs/")
    good = (await crawl(site.url("/docs/"))).content()
    site.fallback = lambda asked: Reply("No", 401 if "login" in asked.path else 404)
    deploy(site, paths)
    calendar.skip(days=7)
    first, *later = await hourly(site, refresh, calendar, 18)
    probed_at = [hour for hour, requests in enumerate([first, *later]) if requests]
    gaps = [after - before for before, after in pairwise(probed_at)]
    assert first <= 20 and max(later) <= 6
    assert gaps[0] == 1 and gaps == sorted(gaps) and gaps[-1] >= 7
    assert (await refresh(all=False)).status().notes
    site.robots("")
    site.pages(100, "/docs/")
    calendar.skip(hours=16)
    corpus = await refresh(all=False)
    assert corpus.content() == good and not corpus.status().notes


async def test_a_private_section_is_no_block(site, crawl):
    paths = site.pages(60)
    closed = {f"/p{n}" for n in range(5, 45)}
    answering(403)(site, closed)
    corpus = await crawl(site)
    assert (corpus.paths(), corpus.status().failed) == (paths - closed, {"forbidden": 40})


async def test_a_block_in_the_middle_of_a_first_crawl_stops_it_and_loses_nothing(
    site, crawl, refresh, calendar
):
    paths = site.pages(100)
    for path, page in list(site._routes.items()):
        site.route(path, lambda asked, page=page: Reply("No", 403) if 20 < len(site.log) < 60 else page)
    assert (await crawl(site)).status().waiting > 50
    assert len(site.log) < 40
    site.pages(100)
    calendar.skip(hours=1)
    assert (await refresh(all=False)).paths() == paths


async def test_a_failing_host_gets_three_probes(site, crawl, refresh, calendar):
    paths = site.pages(20)
    await crawl(site)
    site.status("/robots.txt", 500)
    await refresh(max_time=0.7)
    calendar.skip(hours=1)
    site.log.clear()
    assert (await refresh(all=False)).summary.ending == "finished"
    assert site.asked() == ["/robots.txt"] * 3
    mend(site, 20)
    calendar.skip(hours=1)
    corpus = await refresh(all=False)
    assert (corpus.paths(), corpus.status().stale) == (paths, {})


async def test_retry_failed_reads_robots_again(site, crawl):
    paths = site.pages(3)
    disallow(site, paths)
    await crawl(site)
    site.robots("")
    assert (await crawl(retry_failed=True)).paths() == paths


async def test_a_source_emptied_by_301s_comes_back_soon(site, crawl, refresh, calendar):
    old = site.pages(10, "/docs/")
    await crawl(site.url("/docs/"))
    home = Reply(html("Acme", f"<p>{prose('acme')}</p>"))
    mend = take_down(site, lambda a: home if a.path == "/" else Reply("", 301, {"Location": "/"}))
    await refresh()
    await cron(refresh, calendar, 24, 24)
    mend()
    assert (await cron(refresh, calendar, 72, 24)).paths() == old


async def test_a_notice_that_stood_for_a_day_gives_way_soon(site, crawl, refresh, calendar):
    site.pages(10)
    before = (await crawl(site)).content()
    mend = take_down(
        site,
        Reply(
            html(
                "Welcome to nginx!",
                "<p>The web server is installed and working. Further configuration is required.</p>",
            )
        ),
    )
    await refresh()
    await cron(refresh, calendar, 24, 24)
    mend()
    assert (await cron(refresh, calendar, 48, 12)).content() == before


@pytest.mark.parametrize("fault", ["noindex", "404 behind a redirect"])
async def test_a_first_crawl_in_a_bad_deploy_comes_back_whole(site, crawl, refresh, calendar, fault):
    paths = [f"/docs/p{n}" for n in range(10)]
    site.redirect("/docs", "/docs/")
    if fault == "noindex":
        for path in ("/docs/", *paths):
            site.page(path, links=paths, head='<meta name="robots" content="noindex">')
    assert not (await crawl(site.url("/docs/" if fault == "noindex" else "/docs"))).paths()
    whole = site.pages(10, "/docs/")
    assert (await cron(refresh, calendar, 72, 24)).paths() == whole


@pytest.mark.parametrize("seed", ["/sitemap.xml", "/"])
async def test_a_closed_first_half_does_not_starve_the_open_half(site, crawl, refresh, calendar, seed):
    closed, opened = [f"/a/p{n:02}" for n in range(20)], [f"/b/p{n:02}" for n in range(20)]
    site.sitemap(closed + opened)
    for path in ("/", *closed, *opened):
        site.page(path)
    await crawl(site.url(seed))
    for path in ("/", *closed):
        site.status(path, 403)
    for path in opened:
        site.page(path, f"<p>{prose(path)}</p><p>Edited since.</p>")
    calendar.skip(days=7)
    await refresh(all=False)
    corpus = await cron(refresh, calendar, 96, 24)
    assert corpus.text().count("Edited since") == 20
