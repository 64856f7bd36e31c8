"""Nothing that a site says leads to a private address. The private host is another loopback site."""

import pytest

from tests.support.site import Reply


@pytest.fixture
def private(site, new_site, monkeypatch):
    async def lookup(name):
        return ["127.0.0.2"]

    monkeypatch.setattr("crawler.fetch.transport.network.system_lookup", lookup)
    monkeypatch.setenv("no_proxy", "*")
    private = new_site("127.0.0.2")
    private.page("/")
    return private


def spelled(private, host, path="/"):
    return private.url(path).replace("127.0.0.2", host)


async def test_links_redirects_listings_and_dns_answers_do_not_lead_there(site, private, crawl):
    linked = [spelled(private, host, f"/{n}") for n, host in enumerate(("127.2", "2130706434", "0x7f.2"))]
    linked.append(spelled(private, "wiki.test"))
    site.robots(f"Sitemap: {private.url('/map.xml')}\nSitemap: {site.url('/sitemap.xml')}")
    site.sitemap([private.url("/listed")])
    site.page("/", links=["/moved", *linked])
    site.redirect("/moved", private.url("/target"))
    corpus = await crawl(site, include=["http://*"])
    assert private.log == []
    for url in (*linked, private.url("/listed"), private.url("/target"), private.url("/map.xml")):
        assert corpus.why(url).reason == "private_address", url


async def test_neither_a_seeds_redirect_nor_that_of_robots_txt_leads_there(site, private, new_site, crawl):
    site.redirect("/", private.url())
    other = new_site("127.0.0.3")
    other.route("/robots.txt", Reply("", 302, {"Location": private.url("/robots.txt")}))
    other.page("/")
    corpus = await crawl(site, other, max_time=2)
    assert (private.log, corpus.pages()) == ([], [])
    assert "--allow-host" in corpus.why(site.url()).explanation


async def test_a_host_that_is_allowed_later_is_picked_up(site, private, crawl):
    url = spelled(private, "wiki.test")
    site.sitemap([url])
    assert (await crawl(site.url("/sitemap.xml"))).why(url).reason == "private_address"
    assert [page.url for page in (await crawl(allow_hosts=["wiki.test"])).pages()] == [url]


async def test_a_seed_may_be_private(private, crawl):
    assert (await crawl(spelled(private, "wiki.test"))).paths() == {"/"}
