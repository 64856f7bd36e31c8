"""A broken deploy does not wipe a source."""

import itertools

import pytest

from tests.support.site import Reply, html, prose

NOTICE = "<p>We are down for scheduled maintenance and will be back shortly.</p>"


def kept(corpus, paths):
    text = corpus.text()
    return sum(prose(path) in text for path in paths)


async def test_notice_with_a_request_id_is_held(site, crawl, refresh):
    paths = site.pages(30)
    await crawl(site)
    n = itertools.count(1000)
    for path in paths:
        site.route(path, lambda a: Reply(html("Maintenance", f"{NOTICE}<p>Request ID: {next(n)}</p>")))
    assert kept(await refresh(), paths) == 31


async def test_notice_that_says_noindex_is_held(site, crawl, refresh):
    paths = site.pages(30)
    await crawl(site)
    for path in paths:
        site.page(path, NOTICE, title="Maintenance", head='<meta name="robots" content="noindex">')
    assert kept(await refresh(), paths) == 31


@pytest.mark.parametrize("target", ["/maintenance?from={}", "/?from={}"])
async def test_redirects_to_one_page_with_a_return_address_are_held(site, crawl, refresh, target):
    paths = site.pages(30)
    await crawl(site)
    home = site._routes["/"]
    site.fallback = lambda a: (
        Reply(html("Maintenance", NOTICE))
        if a.path.startswith("/maintenance")
        else home
        if a.path.startswith("/?")
        else Reply("No", 404)
    )
    for path in paths - {"/"}:
        site.redirect(path, target.format(path), 302)
    assert kept(await refresh(), paths) == 31


async def test_pages_that_lose_all_but_their_heading_keep_their_copies(site, crawl, refresh):
    paths = site.pages(30)
    await crawl(site)
    for path in paths:
        site.page(path, '<div class="content"></div>', links=["/"])
    assert kept(await refresh(), paths) == 31


async def test_a_refresh_cut_by_max_time_applies_no_removal(site, crawl, refresh):
    paths = site.pages(60)
    await crawl(site)
    for path in paths:
        site.status(path, 404)
    cut = await refresh(rate=40, max_time=0.7)
    assert cut.summary.ending == "time_limit"
    assert kept(await refresh(), paths) == 61


async def test_notice_met_two_pages_at_a_time_is_held(site, crawl, refresh):
    """As under --watch or an hourly job, when pages fall due at different times."""
    paths = site.pages(30)
    corpus = await crawl(site)
    for path in paths:
        site.page(path, NOTICE, title="Maintenance")
    for n in range(0, 30, 2):
        corpus.sql(
            "UPDATE urls SET due_at = 0 WHERE url IN (?, ?)", site.url(f"/p{n}"), site.url(f"/p{n + 1}")
        )
        await refresh(all=False)
    assert kept(corpus, paths) >= 15


async def test_mended_deploy_that_redirected_the_seed_equals_a_fresh_crawl(site, crawl, refresh, tmp_path):
    where = "/maintenance/"
    paths = site.pages(20, "/docs/")
    await crawl(site.url("/docs/"))
    site.page(where, NOTICE, title="Maintenance", links=["/blog/a", "/maintenance/x"])
    site.page("/blog/a")
    site.page("/maintenance/x")
    for path in paths:
        site.redirect(path, where, 302)
    assert kept(await refresh(), paths) == 21
    site.remove(where)
    site.pages(21, "/docs/")
    site.page("/docs/p3", f"<p>{prose('edit')}</p>")
    after = await refresh()
    fresh = await crawl(site.url("/docs/"), db=tmp_path / "fresh.db")
    assert after.paths() == fresh.paths()
    assert after.content() == fresh.content()


async def test_scope_does_not_keep_a_maintenance_host(new_site, crawl, refresh):
    site, status = new_site(), new_site()
    paths = site.pages(20, "/docs/")
    await crawl(site.url("/docs/"), allow_hosts=["127.0.0.2"])
    status.pages(15, "/status/")
    for p in paths:
        site.redirect(p, status.url("/status/"), 302)
    await refresh()
    site.pages(20, "/docs/")
    await refresh()
    assert (await refresh(prune=True)).paths() == paths
