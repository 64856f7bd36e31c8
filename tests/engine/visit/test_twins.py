"""A page and the Markdown that its site publishes for it are one page."""

import pytest

from tests.support.platforms import llms, twin
from tests.support.site import Reply, html, prose

MARKDOWN = "text/markdown"


async def test_an_llms_txt_seed_gives_its_pages_and_is_not_stored(site, crawl):
    llms(site, "/a.md", "/b.md")
    twin(site, "/a.md")
    twin(site, "/b.md")
    assert (await crawl(site.url("/llms.txt"))).paths() == {"/a.md", "/b.md"}


@pytest.mark.parametrize(
    ("page", "copy"), [("/a", "/a.md"), ("/a/", "/a/index.md"), ("/a.html", "/a.html.md")]
)
@pytest.mark.parametrize("known_at_once", [True, False])
async def test_a_page_and_its_twin_are_one_page(site, crawl, page, copy, known_at_once):
    site.page("/", links=[page] if known_at_once else ["/later"])
    site.page("/later", links=[page])
    site.page(page)
    llms(site, copy)
    twin(site, copy, page, **{"X-Robots-Tag": "noindex"})
    corpus = await crawl(site)
    assert corpus.paths() - {"/later"} == {"/", page}
    assert "From Markdown" in corpus.page(page).markdown
    assert site.asked().count(page) == site.asked().count(copy) == 1
    assert corpus.why(site.url(copy)).reason == "twin"


async def test_rel_alternate_teaches_where_listed_pages_have_their_markdown(site, crawl):
    paths = [f"/docs/p{n}" for n in range(40)]
    site.sitemap(paths)
    for path in paths:
        site.page(path, head=f'<link rel="alternate" type="text/markdown" href="{path}.md">')
        twin(site, f"{path}.md")
    corpus = await crawl(site.url("/docs/p0"))
    assert all("From Markdown" in corpus.page(path).markdown for path in paths)
    assert sum(path in site.asked() for path in paths) < 30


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
    llms(site, "/w.md")
    site.route("/w.md", bad)
    corpus = await crawl(site.url(seed))
    assert corpus.paths() - {"/"} == {"/w"}
    assert "demo --now" in corpus.page("/w").markdown


async def test_a_twin_is_no_way_round_robots(site, crawl):
    site.robots("User-agent: *\nDisallow: /a$")
    site.page("/", links=["/a"])
    llms(site, "/a.md")
    twin(site, "/a.md")
    assert (await crawl(site)).paths() == {"/"}


async def test_a_twin_is_refreshed_with_its_own_validators(site, crawl, refresh):
    site.page("/", links=["/a"])
    site.page("/a")
    llms(site, "/a.md")
    twin(site, "/a.md")
    cursor = (await crawl(site)).cursor()
    site.log.clear()
    assert (await refresh()).changes(cursor) == []
    assert [asked.status for asked in site.log if asked.path.startswith("/a")] == [304, 304]


async def test_a_missing_twin_falls_back_to_a_dot_html_page(site, crawl):
    llms(site, "/intro.md", "/b.md")
    twin(site, "/b.md")
    site.page("/intro.html")
    assert "/intro.html" in (await crawl(site.url("/llms.txt"))).paths()


async def test_an_excluded_page_is_not_stored_through_its_twin(site, crawl):
    site.page("/", links=["/later"])
    site.page("/later", links=["/changelog"])
    site.page("/changelog")
    llms(site, "/changelog.md")
    twin(site, "/changelog.md")
    assert (await crawl(site, exclude="/changelog")).paths() == {"/", "/later"}


async def test_a_disallowed_page_is_not_stored_through_its_twin_found_first(site, crawl):
    site.robots("User-agent: *\nDisallow: /a$")
    site.page("/", links=["/later"])
    site.page("/later", links=["/a"])
    llms(site, "/a.md")
    twin(site, "/a.md")
    assert (await crawl(site)).paths() == {"/", "/later"}


async def test_one_twin_for_slash_and_no_slash(site, crawl):
    """Sitemap says /a, a link says /a/ or /a.html; all answer 200."""
    site.page("/", links=["/a", "/a.html"])
    site.sitemap(["/a"])
    llms(site, "/a.md")
    site.file("/a.md", f"# A\n\n{prose('a')}\n\n* one\n* two\n", "text/markdown")
    for p in ("/a", "/a.html"):
        site.page(
            p,
            f"<p>{prose('a')}</p><ul><li>one<li>two</ul>",
            title="A",
            head='<link rel="canonical" href="/a">',
        )
    corpus = await crawl(site)
    assert corpus.paths() == {"/", "/a"}


async def test_why_on_a_missing_twin_does_not_call_it_stored(site, crawl):
    site.page("/", links=["/a"])
    llms(site, "/a.md")
    corpus = await crawl(site)
    assert "is stored" not in corpus.why(site.url("/a.md")).explanation


async def test_a_twin_that_names_its_page_is_cited_by_it(site, crawl):
    llms(site, "/a.md", "/b.md")
    site.file("/a.md", f"# A\nSource: {site.url('/a')}\n\n{prose(1)}", "text/markdown")
    site.file("/b.md", f"# B\n\n{prose(2)}", "text/markdown", Link=f'<{site.url("/b")}>; rel="canonical"')
    site.page("/a", prose(1))
    site.page("/b", prose(2))
    assert (await crawl(site.url("/llms.txt"))).paths() == {"/a", "/b"}


async def test_llms_txt_twins_in_another_folder_or_with_txt(site, crawl):
    site.page("/", links=["/docs/a"])
    site.page("/docs/a", head='<link rel="alternate" type="text/markdown" href="/raw/docs/a.md">', title="A")
    llms(site, "/raw/docs/a.md")
    twin(site, "/raw/docs/a.md")
    assert (await crawl(site)).paths() == {"/", "/docs/a"}


@pytest.mark.parametrize("copy", ["/raw/a.md", "/a.txt", "/a?format=md", "/a.md.txt"])
async def test_a_declared_alternate_is_not_a_second_page(site, crawl, copy):
    site.page("/", links=["/a"])
    site.page("/a", head=f'<link rel="alternate" type="text/markdown" href="{copy}">', title="A")
    twin(site, copy)
    assert (await crawl(site)).paths() == {"/", "/a"}


async def test_a_twin_with_a_linked_redirect(site, crawl):
    site.page("/", links=["/a"])
    site.redirect("/a", "/a/")
    site.page("/a/")
    site.sitemap(["/a/"])
    llms(site, "/a.md")
    twin(site, "/a.md")
    assert (await crawl(site)).paths() == {"/", "/a/"}


async def test_a_twin_whose_guessed_page_is_a_dead_link(site, crawl):
    site.page("/", links=["/guide"])
    site.page("/guide/")
    site.sitemap(["/guide/"])
    llms(site, "/guide/index.md")
    twin(site, "/guide/index.md")
    assert (await crawl(site)).paths() == {"/", "/guide/"}


@pytest.mark.parametrize("answer", [Reply("", 301, {"Location": "/setup/"}), Reply("No", 404, delay=0.3)])
async def test_a_broken_link_to_a_source_file_costs_no_page(site, crawl, answer):
    site.page("/", links=["/later", "/setup.md"])
    site.page("/later", links=["/setup/"], delay=0.3 * (answer.status == 301))
    site.route("/setup.md", answer)
    site.page("/setup/")
    assert (await crawl(site)).paths() == {"/", "/later", "/setup/"}


async def test_a_declared_twin_stays_one_page_in_a_refresh(site, crawl, refresh):
    site.page("/", links=["/a"])
    site.page("/a", head='<link rel="alternate" type="text/markdown" href="/raw/a.md">')
    llms(site, "/raw/a.md")
    twin(site, "/raw/a.md")
    await crawl(site)
    assert (await refresh()).paths() == {"/", "/a"}
