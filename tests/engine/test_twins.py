"""A site's own Markdown is taken in place of its HTML."""

import pytest

from tests.support.site import Reply, html, prose

MARKDOWN = "text/markdown"


def twin(site, path, **headers):
    site.file(path, f"# Twin\n\nFrom Markdown: {prose(path)}\n", MARKDOWN, **headers)


def listed(site, *paths):
    site.file("/llms.txt", "# Docs\n\n" + "".join(f"- [Page]({path})\n" for path in paths))


async def test_an_llms_txt_seed_gives_its_pages_and_is_not_stored(site, crawl):
    listed(site, "/a.md", "/b.md")
    twin(site, "/a.md")
    twin(site, "/b.md")
    assert (await crawl(site.url("/llms.txt"))).paths() == {"/a.md", "/b.md"}
    assert len(site.log) == 4


@pytest.mark.parametrize(
    ("page", "copy"), [("/a", "/a.md"), ("/a/", "/a/index.md"), ("/a.html", "/a.html.md")]
)
@pytest.mark.parametrize("known_at_once", [True, False])
async def test_a_page_and_its_twin_are_one_page_at_one_request(site, crawl, page, copy, known_at_once):
    site.page("/", links=[page] if known_at_once else ["/later"])
    site.page("/later", links=[page])
    site.page(page)
    listed(site, copy)
    twin(site, copy, **{"X-Robots-Tag": "noindex"})
    corpus = await crawl(site)
    assert corpus.paths() - {"/later"} == {"/", page}
    assert "From Markdown" in corpus.page(page).markdown
    assert page not in site.asked()
    assert corpus.why(site.url(copy)).reason == "twin"


async def test_rel_alternate_teaches_where_listed_pages_have_their_markdown(site, crawl):
    site.page("/docs/intro", head='<link rel="alternate" type="text/markdown" href="/docs/intro.md">')
    site.sitemap(["/docs/intro", "/docs/a"])
    twin(site, "/docs/a.md")
    corpus = await crawl(site.url("/docs/intro"))
    assert "From Markdown" in corpus.page("/docs/a").markdown
    assert site.asked_for_pages() == ["/docs/intro", "/docs/a.md"]


async def test_negotiated_markdown_does_not_cost_coverage(site, crawl):
    def negotiating(*links):
        return lambda asked: (
            Reply(f"# T\n\nFrom Markdown: {prose(asked.path)}", headers={"Content-Type": MARKDOWN})
            if MARKDOWN in asked.headers["accept"]
            else Reply(html("T", prose(asked.path), links))
        )

    listed_pages = [f"/guide/p{n}" for n in range(6)]
    site.route("/", negotiating())
    site.sitemap(listed_pages)
    for path in listed_pages:
        site.route(path, negotiating("/guide/unlisted"))
    site.route("/guide/unlisted", negotiating("/guide/deeper"))
    site.route("/guide/deeper", negotiating())
    corpus = await crawl(site)
    assert corpus.paths() == {"/", *listed_pages, "/guide/unlisted", "/guide/deeper"}
    assert all("From Markdown" in corpus.page(path).markdown for path in listed_pages)
    assert len(site.asked_for_pages()) == len(corpus.paths()) + 1


@pytest.mark.parametrize(
    "bad",
    [
        Reply("Nothing", 404),
        Reply(html("Home", prose("home"))),
        Reply("# Page Not Found\n\nThe URL does not exist.", headers={"Content-Type": MARKDOWN}),
        Reply(f'# W\n\n{prose(1)}\n\n<Demo id="w"/>\n', headers={"Content-Type": MARKDOWN}),
    ],
)
@pytest.mark.parametrize("seed", ["/", "/llms.txt"])
async def test_a_twin_that_lets_us_down_falls_back_to_the_html(site, crawl, bad, seed):
    site.page("/", links=["/w"])
    site.page("/w", "<p>Run this:</p><pre>demo --now</pre>")
    listed(site, "/w.md")
    site.route("/w.md", bad)
    corpus = await crawl(site.url(seed))
    assert corpus.paths() - {"/"} == {"/w"}
    assert "demo --now" in corpus.page("/w").markdown


async def test_a_twin_is_no_way_round_robots(site, crawl):
    site.robots("User-agent: *\nDisallow: /a$")
    site.page("/", links=["/a"])
    listed(site, "/a.md")
    twin(site, "/a.md")
    assert (await crawl(site)).paths() == {"/"}


async def test_a_twin_is_refreshed_with_its_own_validators(site, crawl, refresh):
    site.page("/", links=["/a"])
    listed(site, "/a.md")
    twin(site, "/a.md")
    cursor = (await crawl(site)).cursor()
    site.log.clear()
    assert (await refresh()).changes(cursor) == []
    assert [asked.status for asked in site.log if asked.path.startswith("/a")] == [304]
