"""What a seed covers."""

import pytest

from crawler.diagnosis.source import attention, left_out
from crawler.engine.dry_run import dry_run
from tests.support.site import Reply, html, prose


@pytest.mark.parametrize("seed", ["/docs", "/docs/", "/docs/index.html"])
async def test_a_section_is_covered_by_whole_segments(site, crawl, seed):
    site.page(seed, links=["/docs/a", "/docs-old/a", "/blog"])
    for path in ("/docs/a", "/docs-old/a", "/blog"):
        site.page(path)
    corpus = await crawl(site.url(seed))
    assert corpus.paths() == {seed, "/docs/a"}
    assert "--include" in corpus.why(site.url("/blog")).explanation


@pytest.mark.parametrize("slash", ["", "/"])
async def test_a_leaf_means_its_siblings(site, crawl, slash):
    site.page(f"/ref/start{slash}", links=[f"/ref/auth{slash}", "/blog"])
    site.page(f"/ref/auth{slash}")
    assert (await crawl(site.url(f"/ref/start{slash}"))).paths() == {
        f"/ref/start{slash}",
        f"/ref/auth{slash}",
    }


async def test_a_section_whose_pages_only_the_sitemap_knows_stays_a_section(site, crawl):
    site.page("/docs", links=["/pricing"])
    site.page("/docs/a")
    site.page("/pricing")
    site.sitemap(["/docs/a", "/pricing"])
    assert (await crawl(site.url("/docs"))).paths() == {"/docs", "/docs/a"}


async def test_the_scope_follows_a_redirect_and_keeps_the_seeds_section(site, crawl):
    site.redirect("/kb", "/kb~42")
    site.page("/kb~42", links=["/kb/a", "/shop"])
    site.page("/kb/a")
    site.page("/shop")
    assert (await crawl(site.url("/kb"))).paths() == {"/kb~42", "/kb/a"}


async def test_the_scope_follows_a_meta_refresh_to_another_host(site, new_site, crawl):
    moved = new_site()
    site.page("/docs/", "", head=f'<meta http-equiv="refresh" content="0; url={moved.url("/manual/")}">')
    paths = moved.pages(2, "/manual/")
    assert (await crawl(site.url("/docs/"), allow_hosts="127.0.0.2")).paths() == paths
    assert moved.asked()[0] == "/robots.txt"


async def test_retired_documentation_is_reported_and_not_crawled(site, crawl):
    site.redirect("/docs/", "/")
    site.pages(3)
    corpus = await crawl(site.url("/docs/"))
    assert corpus.paths() == set()
    assert site.asked_for_pages() == ["/docs/", "/"]
    assert "home page" in str(attention(corpus.status())[0])


async def test_a_seed_whose_links_all_lead_outside_suggests_a_wider_one(site, crawl):
    site.page("/a/b/c", links=[f"/a/x/{n}" for n in range(20)])
    [advice] = map(str, attention((await crawl(site.url("/a/b/c"))).status()))
    assert advice.endswith(f"20 links outside its scope; try the wider seed {site.url('/a/')}")


async def test_include_adds_and_exclude_removes(site, new_site, crawl):
    other = new_site()
    site.page(
        "/tr/docs/", links=["/docs/2/tr/a", "/docs/2/en/a", "/tr/docs/old/a", other.url("/docs/2/tr/b")]
    )
    site.page("/docs/2/tr/a")
    corpus = await crawl(
        site.url("/tr/docs/"), include="/docs/2/tr/*", exclude="*/old/*", allow_hosts="127.0.0.2"
    )
    assert corpus.paths() == {"/tr/docs/", "/docs/2/tr/a"}
    assert corpus.why(site.url("/tr/docs/old/a")).reason == "excluded"
    assert other.log == []


async def test_a_wider_setting_reaches_what_was_skipped(site, crawl):
    site.page("/docs/", links=["/blog/a"])
    site.page("/blog/a")
    await crawl(site.url("/docs/"))
    assert (await crawl(include="/blog/*")).paths() == {"/docs/", "/blog/a"}
    assert site.asked_for_pages() == ["/docs/", "/blog/a"]


async def test_generated_copies_are_skipped_but_a_name_is_no_proof(site, crawl):
    junk = [
        "/search.html",
        "/print.html",
        "/genindex.html",
        "/_sources/a.rst.txt",
        "/llms-full.txt",
        "/app.js",
    ]
    real = ["/topics/db/search.html", "/builtins/print.html", "/config/next.config.js"]
    site.page("/", links=junk + real)
    for path in junk + real:
        site.page(path)
    assert (await crawl(site)).paths() == {"/", *real}
    assert not set(junk) & set(site.asked())


async def test_llms_full_as_the_seed_is_a_document(site, crawl):
    site.file("/llms-full.txt", f"# Everything\n\n{prose(1)}\n\n## More\n\n{prose(2)}\n")
    assert prose(2) in (await crawl(site.url("/llms-full.txt"))).page("/llms-full.txt").markdown


async def test_a_dry_run_reads_only_robots_and_listings(site):
    site.robots("User-agent: *\nDisallow: /v1/private\nCrawl-delay: 0.01")
    site.sitemap(["/v1/a", "/v1/b", "/v1/private", "/v2/a"])
    [found], _ = await dry_run([site.url()], rate=500)
    assert site.asked_for_pages() == []
    assert (found.pages, found.skipped) == (4, {"robots": 1})
    assert found.sections == {"(top)": 1, "v1/": 2, "v2/": 1}
    assert found.versions == {"v1": 3, "v2": 1}
    assert found.seconds == pytest.approx(0.05)


@pytest.mark.parametrize("link", ["diagram.png", "index.html", "?tab=linux", "gone/", "index.md"])
async def test_a_leaf_stays_a_leaf_with_no_page_under_it(site, crawl, link):
    site.page("/docs/intro/", links=[link, "/docs/auth/"])
    site.page("/docs/intro/index.html", f"<p>{prose('/docs/intro/')}</p>", title="Page /docs/intro/")
    site.page("/docs/auth/")
    assert "/docs/auth/" in (await crawl(site.url("/docs/intro/"))).paths()


async def test_search_html_is_a_real_page_when_its_folder_is_the_seed(site, crawl):
    site.page("/topics/db/", links=["search.html", "models.html"])
    site.page("/topics/db/search.html", title="Search")
    site.page("/topics/db/models.html")
    assert "/topics/db/search.html" in (await crawl(site.url("/topics/db/"))).paths()


@pytest.mark.parametrize("listed", [True, False])
async def test_api_pages_named_like_files_are_pages(site, crawl, listed):
    paths = [
        "/api/Array.map",
        "/api/linalg.inv",
        "/api/java.util.Map",
        "/api/Response.json",
        "/guides/chart.js",
    ]
    paths += ["/api/Observable.zip"] if listed else []
    site.page("/", links=paths)
    for p in paths:
        site.page(p)
    if listed:
        site.sitemap(paths)
    assert (await crawl(site)).paths() == {"/", *paths}


async def test_a_dry_run_of_a_leaf_counts_its_siblings(site):
    site.sitemap([f"/docs/p{n}" for n in range(10)])
    site.page("/docs/p0")
    [found], _ = await dry_run([site.url("/docs/p0")], rate=500)
    assert found.pages == 10


async def test_a_dry_run_of_a_redirecting_seed(site):
    site.redirect("/old/", "/new/")
    site.pages(5, "/new/")
    site.sitemap([f"/new/p{n}" for n in range(5)])
    [found], _ = await dry_run([site.url("/old/")], rate=500)
    assert found.pages >= 5 or found.notes


async def test_a_seed_redirect_to_a_deep_page_says_that_most_was_left_out(site, crawl):
    site.redirect("/manual/", "/docs/start/install")
    near, far = [f"/docs/start/p{n}" for n in range(4)], [f"/docs/guide/p{n}" for n in range(60)]
    for p in ["/docs/start/install", *near, *far]:
        site.page(p, links=near + far)
    corpus = await crawl(site.url("/manual/"))
    assert set(far) <= corpus.paths() or attention(corpus.status()) or left_out(corpus.status())


async def test_a_one_page_source_says_why(site, crawl):
    site.page("/docs/", head='<script src="/app.js"></script>')
    assert attention((await crawl(site.url("/docs/"))).status())


async def test_a_login_redirect_does_not_move_the_scope(site, crawl):
    site.redirect("/docs/", "/login?next=/docs/", 302)
    site.page("/login?next=/docs/", "<form><input type=password></form>", title="Sign in")
    await crawl(site.url("/docs/"))
    assert not [p for p in site.asked() if p.startswith("/login/")]


async def test_a_login_given_later_crawls_the_docs(site, crawl):
    def gate(path, links=()):
        site.route(
            path,
            lambda a: (
                Reply(html(path, prose(path), links))
                if "cookie" in a.headers
                else Reply("", 302, {"Location": "/login"})
            ),
        )

    gate("/docs/", ["/docs/a"])
    gate("/docs/a")
    site.page("/login", "<form><input type=password></form>", title="Sign in")
    await crawl(site.url("/docs/"))
    assert (await crawl(site.url("/docs/"), cookies=["s=1"], retry_failed=True)).paths() == {
        "/docs/",
        "/docs/a",
    }


async def test_a_retired_seed_that_lands_on_a_product_page(site, crawl):
    site.redirect("/docs/", "/welcome")
    site.page("/welcome", links=["/pricing", "/careers", "/blog/a"])
    for p in ("/pricing", "/careers", "/blog/a"):
        site.page(p)
    assert "/careers" not in (await crawl(site.url("/docs/"))).paths()


async def test_a_lone_docs_without_slash_does_not_mean_the_company(site, crawl):
    site.redirect("/docs/", "/docs")
    site.page("/docs", links=["/pricing", "/careers"])
    for p in ("/pricing", "/careers"):
        site.page(p)
    assert "/careers" not in (await crawl(site.url("/docs/"))).paths()
