"""Finding every page, once."""

import pytest

from crawler.diagnosis.source import attention, left_out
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


async def test_html_in_place_of_a_seed_sitemap_is_not_cited_as_a_page(site, crawl):
    site.fallback = lambda a: (
        Reply(html("Home", f"<p>{prose(1)}</p>")) if a.path != "/robots.txt" else Reply("", 404)
    )
    corpus = await crawl(site.url("/sitemap.xml"))
    assert "/sitemap.xml" not in corpus.paths()


async def test_a_sitemap_redirect_is_followed_though_a_page_links_its_target(site, crawl):
    site.page("/", links=["/sitemap-index.xml"])
    site.redirect("/sitemap.xml", "/sitemap-index.xml")
    site.sitemap(["/orphan"], "/sitemap-index.xml")
    site.page("/orphan")
    assert "/orphan" in (await crawl(site)).paths()


async def test_a_sitemap_that_the_page_declares_is_read(site, crawl):
    site.page("/", head='<link rel="sitemap" href="/sitemap-index.xml">')
    site.sitemap(["/sitemap-0.xml"], "/sitemap-index.xml", index=True)
    site.sitemap(["/orphan"], "/sitemap-0.xml")
    site.page("/orphan")
    assert "/orphan" in (await crawl(site)).paths()


async def test_the_sitemap_where_the_seed_lands_is_read(site, crawl):
    site.page("/", "", head='<meta http-equiv="refresh" content="0; url=latest/">')
    site.page("/latest/")
    site.page("/latest/orphan/")
    site.sitemap(["/latest/orphan/"], "/latest/sitemap.xml")
    assert "/latest/orphan/" in (await crawl(site)).paths()


async def test_a_page_that_redirects_to_itself_with_a_session_id(site, crawl):
    site.page("/", links=["/a"])
    site.redirect("/a", "/a?PHPSESSID=0123456789abcdef", 302)
    site.page("/a?PHPSESSID=0123456789abcdef")
    assert len((await crawl(site)).pages()) == 2


def unrelated_sitemaps(site):
    maps = [f"/maps/s{n}.xml" for n in range(60)]
    site.robots(f"Sitemap: {site.url('/index.xml')}")
    site.sitemap(maps, "/index.xml", index=True)
    for m in maps:
        site.sitemap([f"/other{m}/p"], m)


async def test_a_giant_host_reads_few_sitemaps_for_a_leaf(site, crawl):
    unrelated_sitemaps(site)
    site.page("/docs/x/intro", links=["/docs/x/a"])
    site.page("/docs/x/a")
    await crawl(site.url("/docs/x/intro"))
    assert site.asked().index("/docs/x/a") < 25


async def test_a_giant_host_with_unnamed_sitemaps_starts_on_linked_pages(site, crawl):
    unrelated_sitemaps(site)
    site.pages(3, "/docs/x/")
    await crawl(site.url("/docs/x/"))
    assert site.asked().index("/docs/x/p0") < 25


async def test_a_hanging_or_failing_probe_does_not_hold_pages(site, crawl):
    paths = site.pages(3)
    for p in ("/llms.txt", "/sitemap.xml", "/sitemap_index.xml"):
        site.status(p, 500)
    assert (await crawl(site, max_time=20)).paths() == paths
    assert len(site.log) <= 12


async def test_a_sitemap_for_another_host_is_explained(site, crawl):
    site.page("/")
    site.sitemap([f"https://your-docusaurus-site.example.com/docs/p{n}" for n in range(10)])
    for n in range(10):
        site.page(f"/docs/p{n}")
    corpus = await crawl(site)
    assert len(corpus.paths()) > 1 or "example.com" in " ".join(map(str, attention(corpus.status())))


async def test_a_versions_only_sitemap_seed_says_why_it_is_thin(site, crawl):
    site.sitemap(["/en/latest/", "/en/v1/"])
    site.pages(10, "/en/latest/"), site.pages(10, "/en/v1/")
    status = (await crawl(site.url("/sitemap.xml"))).status()
    assert "--follow-links" in " ".join(map(str, attention(status) + left_out(status)))
