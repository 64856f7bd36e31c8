"""Translations and versions."""

import pytest

from crawler.diagnosis.source import left_out
from tests.support.platforms import docusaurus, read_the_docs
from tests.support.site import prose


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
    assert "(de, fr)" in str(left_out((await crawl(site)).status())[0])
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


async def test_read_the_docs_keeps_to_the_landing_version(site, crawl):
    read_the_docs(site)
    assert (await crawl(site)).paths() == {"/en/stable/", "/en/stable/a.html"}


async def test_read_the_docs_versions_all_from_a_version_seed(site, crawl):
    read_the_docs(site)
    assert "/en/v1.0/a.html" in (await crawl(site.url("/en/stable/"), versions="all")).paths()


@pytest.mark.parametrize(("seed", "dropdown"), [("/", True), ("/docs/intro", False)])
async def test_docusaurus_keeps_to_one_version(site, crawl, seed, dropdown):
    docusaurus(site, dropdown)
    assert (await crawl(site.url(seed))).paths() - {"/"} == {"/docs/intro", "/docs/a"}


async def test_docusaurus_lang_all_from_a_leaf_keeps_to_the_docs_and_version(site, crawl):
    docusaurus(site)
    assert (await crawl(site.url("/docs/intro"), lang="all")).paths() == {
        "/docs/intro",
        "/docs/a",
        "/fr/docs/intro",
        "/fr/docs/a",
    }


@pytest.mark.parametrize("choice", [{"lang": "fr"}, {"versions": "1.0"}])
async def test_the_seed_page_of_an_unwanted_edition_is_not_stored(site, crawl, choice):
    docusaurus(site)
    assert "/docs/intro" not in (await crawl(site.url("/docs/intro"), **choice)).paths()


async def test_a_version_that_a_sitemap_lists_can_be_chosen(site, crawl):
    site.sitemap(["/v1/a", "/v2/a"])
    for p in ("/", "/v1/a", "/v2/a"):
        site.page(p)
    assert (await crawl(site, versions="v2")).paths() - {"/"} == {"/v2/a"}


async def test_a_regional_translation_is_another_edition(site, crawl):
    for folder, lang in (("/", "zh"), ("/zh-hant/", "zh-Hant")):
        head = '<link rel="alternate" hreflang="zh" href="/">'
        head += '<link rel="alternate" hreflang="zh-Hant" href="/zh-hant/">'
        site.page(folder, links=["/zh-hant/"], head=head, lang=lang)
    assert (await crawl(site)).paths() == {"/"}


async def test_translations_by_query_that_the_sitemap_declares_are_not_fetched(site, crawl):
    langs, rows = ["en", "de", "fr", "ja"], ""
    for p in ["/", *(f"/p{n}" for n in range(10))]:
        address = {tag: p if tag == "en" else f"{p}?hl={tag}" for tag in langs}
        alt = "".join(
            f'<xhtml:link rel="alternate" hreflang="{tag}" href="{site.url(u)}"/>'
            for tag, u in address.items()
        )
        for tag, u in address.items():
            site.page(u, lang=tag)
            rows += f"<url><loc>{site.url(u)}</loc>{alt}</url>"
    site.file(
        "/sitemap.xml",
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml">{rows}</urlset>',
        "text/xml",
    )
    corpus = await crawl(site)
    assert [p for p in corpus.paths() if "hl=" in p] == []


async def test_why_names_the_version_after_a_leaf_widens(site, crawl):
    docusaurus(site)
    assert (await crawl(site.url("/docs/intro"))).why(site.url("/docs/1.0/a")).reason == "other_version"


async def test_a_wrong_html_lang_loses_nothing(site, crawl):
    """A German site whose theme says lang=en on every page, and whose switcher names the homes."""
    head = '<link rel="alternate" hreflang="en" href="/en/"><link rel="alternate" hreflang="de" href="/de/">'
    for leaf in ("", "a/", "b/"):
        site.page("/de/" + leaf, links=["/de/a/", "/de/b/"], head=head, lang="en")
    assert (await crawl(site.url("/de/"))).paths() == {"/de/", "/de/a/", "/de/b/"}


async def test_products_with_versions_of_their_own(site, crawl):
    """Antora, or Docusaurus with two docs plugins: each product has its own version."""

    def page(path, version, links):
        site.page(path, links=links, head=f'<meta name="page-version" content="{version}">')

    page("/server/2.0/intro.html", "2.0", ["/cli/5.1/intro.html"])
    page("/cli/5.1/intro.html", "5.1", [])
    site.redirect("/", "/server/2.0/intro.html")
    assert "/cli/5.1/intro.html" in (await crawl(site)).paths()


async def test_an_alias_version_folder(site, crawl):
    """Sphinx: /stable/ is the seed and the switcher calls that version 2.0 at /2.0/."""
    menu = '</main><div class="version-switcher"><a href="/2.0/">2.0</a><a href="/1.0/">1.0</a></div><main>'
    site.redirect("/", "/stable/")
    for f in ("stable", "2.0", "1.0"):
        for leaf in ("", "a"):
            site.page(f"/{f}/{leaf}", f"<p>{prose(f + leaf)}</p>{menu}", links=[f"/{f}/a"])
    assert not [p for p in (await crawl(site)).paths() if p.startswith("/1.0/")]


async def test_a_translation_whose_folder_is_not_its_code_costs_no_page(site, crawl):
    translated(site, {"en": "/", "de": "/de/", "ja": "/jp/"})
    assert (await crawl(site)).paths() == set(site.asked_for_pages()) == {"/", "/a"}


async def test_a_chapter_named_dev_is_no_version(site, crawl):
    menu = '</main><div class="version-switcher"><a href="/3.1/">3.1</a><a href="/3.0/">3.0</a></div><main>'
    paths = ["/3.1/", "/3.1/dev/a.html", "/3.1/dev/b.html"]
    for path in paths:
        site.page(path, f"<p>{prose(path)}</p>{menu}", links=paths)
    assert (await crawl(site.url("/3.1/"))).paths() == set(paths)


async def test_a_new_release_does_not_bring_the_old_one_in(site, crawl, refresh):
    def release(folders):
        items = "".join(f'<a href="{folder}">{label}</a>' for folder, label in folders.items())
        for folder, label in folders.items():
            content = f'<p>{prose(label)}</p></main><div class="version-switcher">{items}</div><main>'
            site.page(folder, content, head=f'<meta name="docsearch:version" content="{label}">')

    release({"/docs/": "2.0", "/docs/1.0/": "1.0"})
    await crawl(site.url("/docs/"))
    release({"/docs/": "3.0", "/docs/2.0/": "2.0", "/docs/1.0/": "1.0"})
    assert (await refresh()).paths() == {"/docs/"}
