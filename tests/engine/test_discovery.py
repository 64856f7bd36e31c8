"""Finding every page, once."""

import itertools
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.site import Reply, html, prose


async def test_links_resolve_as_in_a_browser(site, crawl):
    site.page("/", links=["/guide/", "/x/y/", "/based"], head='<link rel="next" href="/next">')
    site.page("/x/y/", links=["../z"])
    site.page("/based", links=["c"], head='<base href="/v2/">')
    site.route("/guide/", Reply('<html><frameset><frame src="frame.html"></frameset></html>'))
    for path in ("/x/z", "/v2/c", "/next", "/guide/frame.html"):
        site.page(path)
    assert (await crawl(site)).paths() == {
        "/",
        "/x/y/",
        "/x/z",
        "/based",
        "/v2/c",
        "/next",
        "/guide/frame.html",
    }


async def test_spellings_of_one_address_cause_one_fetch(site, crawl):
    spellings = ["/~p", "/%7ep#top", "/%7Ep?utm_source=x", "/a/../~p;jsessionid=1", "/~p?PHPSESSID=2"]
    site.page("/", links=[*spellings, "/q?a=1&b=2", "/q?b=2&a=1", "/q?a=2", "/Q"])
    site.fallback = lambda asked: Reply(html("T", prose(asked.path)))
    await crawl(site)
    assert sorted(site.asked_for_pages()) == ["/", "/Q", "/q?a=1&b=2", "/q?a=2", "/~p"]


async def test_one_content_is_one_page_cited_by_its_best_address(site, crawl):
    addresses = ["/a?print=1", "/a/index.html", "/a/", "/old/deep/a"]
    site.page("/", links=addresses)
    for address in addresses:
        site.page(address, f'<p>{prose("a")} <a href="#x">Here</a>.</p>', title="A")
    page = (await crawl(site)).page("/a/")
    assert page.aliases == sorted(site.url(address) for address in addresses if address != "/a/")


@pytest.mark.parametrize("canonical", ["/", "/p0", "http://elsewhere.invalid/"])
async def test_a_wrong_canonical_loses_nothing(site, crawl, canonical):
    paths = site.pages(3)
    for path in paths - {"/"}:
        site.page(path, head=f'<link rel="canonical" href="{canonical}">')
    assert (await crawl(site)).paths() == paths


async def test_a_right_canonical_chooses_among_copies(site, crawl):
    site.page("/", links=["/a", "/guide/alpha"])
    for path in ("/a", "/guide/alpha"):
        site.page(path, prose("a"), title="A", head='<link rel="canonical" href="/guide/alpha">')
    assert (await crawl(site)).page("/guide/alpha").aliases == [site.url("/a")]


async def test_near_duplicates_are_linked_and_kept(site, crawl):
    site.page("/", links=["/a", "/copy"])
    site.page("/a", f"<p>{prose('a', 300)}</p><p>Checked in May.</p>", title="A")
    site.page("/copy", f"<p>{prose('a', 300)}</p><p>Checked in June.</p>", title="A")
    corpus = await crawl(site)
    assert corpus.page("/copy").near_duplicate_of == site.url("/a")
    assert len(corpus.pages(near_duplicates=False)) == 2
    assert "June" in corpus.text() and not any("June" in c.text for c in corpus.chunks(near_duplicates=False))


async def test_pages_that_are_not_content_are_recorded_as_such(site, crawl):
    site.page("/", links=["/soft", "/login", "/shell", "/short", "/errors", "/binary"])
    site.page("/soft", "<p>Sorry, we could not find that page.</p>", title="404 Page Not Found")
    site.page("/login", '<form><input name="user"><input type="password"></form>', title="Sign in")
    site.route(
        "/shell", Reply('<html><body><div id="root"></div><script src="/app.js"></script></body></html>')
    )
    site.route("/short", Reply("<article><h1>Limits</h1><p>Ten per day.</p></article>"))
    site.page("/errors", f"<p>The API answers 404 Not Found when {prose(1)}</p>", title="Handling 404 errors")
    site.route("/binary", Reply(bytes(range(256)) * 20))
    corpus = await crawl(site, render="never")
    assert corpus.paths() == {"/", "/short", "/errors"}
    reasons = [corpus.why(site.url(path)).reason for path in ("/soft", "/login", "/shell", "/binary")]
    assert reasons == ["soft_404", "login", "needs_browser", "not_text"]


async def test_a_listing_seed_is_known_by_content_and_means_what_it_lists(site, new_site, crawl):
    other = new_site()
    site.sitemap(["/child"], "/map", index=True)
    site.sitemap(["/a", other.url("/b")], "/child")
    site.page("/a", links=["/unlisted"])
    site.page("/unlisted")
    other.page("/b")
    assert (await crawl(site.url("/map"), allow_hosts="127.0.0.2")).paths() == {"/a", "/b"}
    assert (await crawl(follow_links=True)).paths() == {"/a", "/b", "/unlisted"}


async def test_a_bad_listing_never_stops_the_others(site, crawl):
    site.robots(f"Sitemap: /broken.xml\nSitemap: {site.url('/html.xml')}")
    site.file("/broken.xml", b"\x00\x01<<<")
    site.page("/html.xml", links=["/from-html"])
    site.sitemap(["/ok1", "/loop", "/ok2"])
    site.redirect("/loop", "/loop", 302)
    for path in ("/ok1", "/ok2"):
        site.page(path)
    corpus = await crawl(site)
    assert corpus.paths() == {"/ok1", "/ok2"}
    assert corpus.why(site.url("/loop")).reason == "bad_redirect"
    assert "/from-html" not in site.asked()


async def test_endless_indexes_stop_at_the_stated_depth(site, crawl):
    for n in range(1, 20):
        site.sitemap([f"/s{n + 1}.xml", "/s1.xml"], f"/s{n}.xml", index=True)
    status = (await crawl(site.url("/s1.xml"))).status()
    assert status.listing_problems == {"too_deep": 1}
    assert len(site.log) == 7


async def test_blind_probes_are_few_and_one_that_redirects_home_costs_no_page(site, crawl):
    paths = site.pages(1, "/docs/")
    site.fallback = lambda asked: Reply("", 404 if "robots" in asked.path else 302, {"Location": "/docs/"})
    assert (await crawl(site.url("/docs/"))).paths() == paths
    assert sorted(set(site.asked()) - paths - {"/robots.txt"}) == [
        *("/docs/llms.txt", "/docs/sitemap.xml", "/llms.txt", "/sitemap.xml")
    ]
    assert site.asked().count("/docs/") == 1


async def test_on_a_giant_host_pages_start_before_unlikely_sitemaps(site, crawl):
    site.page("/cloud/")
    site.sitemap([f"/maps/{name}.xml" for name in (*range(20), "cloud")], index=True)
    site.sitemap(["/cloud/a"], "/maps/cloud.xml")
    site.page("/cloud/a")
    await crawl(site.url("/cloud/"), rate=50)
    assert site.asked().index("/cloud/a") < site.asked().index("/maps/4.xml")


def calendar(asked):
    year, month = divmod(int(asked.path.split("/")[2]) * 12 + int(asked.path.split("/")[3]), 12)
    return Reply(html(f"Events in {asked.path[5:]}", "<p>No events.</p>", [f"/cal/{year}/{month + 1}"]))


def facets(asked):
    chosen = {name: values[0] for name, values in parse_qs(urlsplit(asked.path).query).items()}
    pairs = itertools.product(("colour", "size", "sort", "brand", "view"), "abcd")
    links = [
        "/shop?" + "&".join(f"{k}={v}" for k, v in {**chosen, name: value}.items()) for name, value in pairs
    ]
    return Reply(html("Shop", f"<p>Filtered by {chosen}</p><p>{prose('shop')}</p>", links))


def catch_all(asked):
    return Reply(html("Home", prose("home"), [f"/{prose(asked.path + str(n), 1)[:-1]}" for n in range(3)]))


TRAPS = {
    "/cal/2027/1": calendar,
    "/shop?sort=a": facets,
    "/anything": catch_all,
    "/s?visit=1": lambda asked: Reply(html("S", prose("s"), [f"/s?visit={asked.at}"])),
    "/deep/": lambda asked: Reply(html("Deep", prose(asked.path), ["again/"])),
}


@pytest.mark.parametrize("entrance", TRAPS)
async def test_endless_spaces_are_cut_off_within_tens_of_requests(site, crawl, entrance):
    site.page("/", links=[entrance, "/real"])
    site.page("/real")
    site.fallback = lambda asked: (
        Reply("", 404) if asked.path.endswith(("txt", "xml")) else TRAPS[entrance](asked)
    )
    corpus = await crawl(site, max_pages=200)
    assert "/real" in corpus.paths()
    assert len(site.log) < 60
    assert corpus.status().skipped["trap"]


async def test_real_pagination_and_dated_posts_are_not_cut(site, crawl):
    site.page("/", links=["/list?page=0", "/news/2020/01/", "/step/0"])
    for n in range(40):
        site.page(f"/list?page={n}", f"<ul><li>Item {n * 100 + 50}</li></ul>", links=[f"/list?page={n + 1}"])
        site.page(f"/news/{2020 + n}/01/", links=[f"/news/{2021 + n}/01/"])
        site.page(f"/step/{n}", "<p>The same filler.</p>", links=[f"/step/{n + 1}"])
    assert len((await crawl(site)).paths()) == 121
