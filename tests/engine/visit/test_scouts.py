"""Markdown has no navigation, and that costs no page."""

from tests.support.platforms import llms, negotiating, twin
from tests.support.site import Reply, html, prose


async def test_negotiated_markdown_does_not_cost_coverage(site, crawl):
    def answering(*links):
        return lambda asked: (
            Reply(f"# T\n\nFrom Markdown: {prose(asked.path)}", headers={"Content-Type": "text/markdown"})
            if "text/markdown" in asked.headers["accept"]
            else Reply(html("T", prose(asked.path), links))
        )

    listed_pages = [f"/guide/p{n}" for n in range(6)]
    site.route("/", answering())
    site.sitemap(listed_pages)
    for path in listed_pages:
        site.route(path, answering("/guide/unlisted"))
    site.route("/guide/unlisted", answering("/guide/deeper"))
    site.route("/guide/deeper", answering())
    corpus = await crawl(site)
    assert corpus.paths() == {"/", *listed_pages, "/guide/unlisted", "/guide/deeper"}
    assert all("From Markdown" in corpus.page(path).markdown for path in listed_pages)
    assert len(site.asked_for_pages()) == len(corpus.paths()) + 1


async def test_versions_only_sitemap_on_a_host_that_negotiates_markdown(site, crawl):
    negotiating(site, "/")
    site.sitemap(["/en/latest/", "/en/v1/"])
    want = set()
    for v in ("latest", "v1"):
        pages = [f"/en/{v}/p{n}.html" for n in range(10)]
        negotiating(site, f"/en/{v}/", pages)
        for p in pages:
            negotiating(site, p)
        want |= set(pages)
    assert want - (await crawl(site)).paths() == set()


async def test_section_indexes_taken_as_markdown_keep_their_navigation(site, crawl):
    negotiating(site, "/", ["/guide/", "/api/"])
    site.sitemap(["/", "/guide/", "/api/"])
    for s in ("guide", "api"):
        negotiating(site, f"/{s}/", [f"/{s}/a"])
        negotiating(site, f"/{s}/a")
    assert (await crawl(site)).paths() == {"/", "/guide/", "/api/", "/guide/a", "/api/a"}


async def test_a_resumed_crawl_still_reads_navigation(site, crawl, tmp_path):
    negotiating(site, "/")
    listed = [f"/{f}/p{n}" for f in "abc" for n in range(3)]
    site.sitemap(listed)
    for p in listed:
        negotiating(site, p, [p[:3] + "unlisted"])
        negotiating(site, p[:3] + "unlisted")
    whole = (await crawl(site, db=tmp_path / "whole.db")).paths()
    await crawl(site, max_pages=2)
    assert (await crawl(site, max_pages=100)).paths() == whole


async def test_navigation_is_read_when_the_seed_folder_has_no_index(site, crawl):
    site.sitemap(["/docs/a"])
    negotiating(site, "/docs/a", ["/docs/b"])
    negotiating(site, "/docs/b")
    assert (await crawl(site.url("/docs/"))).paths() == {"/docs/a", "/docs/b"}


async def test_markdown_pages_cost_one_request(site, crawl):
    site.page("/")
    paths = [f"/ref/t{n}/overview" for n in range(20)]
    site.sitemap(paths)
    for p in paths:
        negotiating(site, p, paths)
    await crawl(site)
    assert len(site.asked_for_pages()) <= 26


async def test_a_scouted_page_gives_its_twin_the_pages_address(site, crawl):
    site.page("/")
    llms(site, "/guide/a.md")
    twin(site, "/guide/a.md")
    site.page("/guide/a")
    corpus = await crawl(site)
    assert "/guide/a" in site.asked()
    assert corpus.paths() == {"/", "/guide/a"}


async def test_a_listed_page_that_says_noindex_is_not_taken_as_markdown(site, crawl):
    site.page("/", links=["/a"])
    site.sitemap(["/docs/a"])
    negotiating(site, "/docs/a", head='<meta name="robots" content="noindex">')
    corpus = await crawl(site)
    assert site.asked().count("/docs/a") == 2  # the scout saw the opt-out
    assert "/docs/a" not in corpus.paths()
