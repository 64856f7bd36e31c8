"""What a seed covers."""

import pytest

from crawler.engine.survey import survey
from crawler.explain import attention, left_out
from tests.support.site import prose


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
    assert "home page" in attention(corpus.status())[0]


async def test_a_seed_whose_links_all_lead_outside_suggests_a_wider_one(site, crawl):
    site.page("/a/b/c", links=[f"/a/x/{n}" for n in range(20)])
    [advice] = attention((await crawl(site.url("/a/b/c"))).status())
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


def translated(site, folders):
    for language, folder in folders.items():
        for leaf in ("", "a"):
            head = "".join(
                f'<link rel="alternate" hreflang="{k}" href="{v}{leaf}">' for k, v in folders.items()
            )
            links = [f"{folder}a", *(f"{other}a" for other in folders.values())]
            site.page(folder + leaf, links=links, head=head, lang=language)


@pytest.mark.parametrize(
    ("seed", "lang", "folders"),
    [
        ("/", None, ["/"]),
        ("/de/", None, ["/de/"]),
        ("/de/", "de,fr", ["/de/", "/fr/"]),
        ("/", "all", ["/", "/de/", "/fr/"]),
    ],
)
async def test_a_source_keeps_to_its_seeds_language(site, crawl, seed, lang, folders):
    translated(site, {"en": "/", "de": "/de/", "fr": "/fr/"})
    corpus = await crawl(site.url(seed), lang=lang)
    assert corpus.paths() == {folder + leaf for folder in folders for leaf in ("", "a")}
    assert set(site.asked_for_pages()) == corpus.paths()


async def test_the_summary_names_the_languages_left_out_and_lang_brings_them_in(site, crawl):
    translated(site, {"en": "/", "de": "/de/", "fr": "/fr/"})
    assert "(de, fr)" in left_out((await crawl(site)).status())[0]
    assert (await crawl(lang="en,de")).paths() == {"/", "/a", "/de/", "/de/a"}


async def test_the_look_of_a_path_is_no_declaration(site, crawl):
    paths = ["/de/a", "/v1/a", "/v2/a", "/go/a"]
    site.page("/", links=paths)
    for path in paths:
        site.page(path)
    assert (await crawl(site)).paths() == {"/", *paths}


@pytest.mark.parametrize(
    ("versions", "folders"), [(None, [""]), ("all", ["", "1.0/", "next/"]), ("1.0", ["1.0/"])]
)
async def test_a_source_keeps_to_its_seeds_version(site, crawl, versions, folders):
    labels = {"": "2.0", "1.0/": "1.0", "next/": "Next"}
    items = "".join(f'<li><a href="/docs/{folder}">{label}</a></li>' for folder, label in labels.items())
    for folder, label in labels.items():
        for leaf in ("", "a"):
            content = f'<p>{prose(folder + leaf)}</p></main><ul class="version-switcher">{items}</ul><main>'
            head = f'<meta name="docsearch:version" content="{label}">'
            site.page(f"/docs/{folder}{leaf}", content, links=[f"/docs/{folder}a"], head=head)
    corpus = await crawl(site.url("/docs/"), versions=versions)
    assert corpus.paths() - {"/docs/"} == {f"/docs/{f}{leaf}" for f in folders for leaf in ("", "a")} - {
        "/docs/"
    }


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
    [found], _ = await survey([site.url()], rate=500)
    assert site.asked_for_pages() == []
    assert (found.pages, found.skipped) == (4, {"robots": 1})
    assert found.sections == {"(top)": 1, "v1/": 2, "v2/": 1}
    assert found.versions == {"v1": 3, "v2": 1}
    assert found.seconds == pytest.approx(0.05)
