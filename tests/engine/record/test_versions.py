"""The version of each page, and the lists of versions that mike, Documenter and PyData's theme publish."""

import json

import pytest

import crawler
from crawler import urls
from crawler.diagnosis.source import attention, left_out
from crawler.engine.dry_run import dry_run
from crawler.notes import NoteKind
from tests.support.site import prose

LEAVES = ("", "guide/", "guide/a/")
SPHINX = '<script src="{up}_static/documentation_options.js?v=1"></script>'
HEADS = {
    "material": '<meta name="generator" content="mkdocs-1.6.1, mkdocs-material-9.5"><script id="__config">'
    '{{"base": "{up}.", "select.version": "Version", "version": {{"provider": "mike"}}}}</script>',
    "mkdocs": '<meta name="generator" content="mkdocs"><script src="{up}js/version-select.js"></script>',
    "documenter": '<div id="documenter"></div><script src="{up}../versions.js"></script>',
    "pydata": SPHINX + "<script>DOCUMENTATION_OPTIONS.theme_switcher_json_url = '../all.json';</script>",
}


def publish(site, kind, versions):
    """Publish versions in /docs/, and the last also as /docs/stable/."""
    for folder, version in (*((each, each) for each in versions), ("stable", versions[-1])):
        for leaf in LEAVES:
            head, up = HEADS[kind].format(up="../" * leaf.count("/")), "../" * leaf.count("/")
            links = [f"{up or './'}{other}" for other in LEAVES]
            site.page(
                f"/docs/{folder}/{leaf}",
                f'<div id="documenter-page"><p>{prose(version + leaf)}</p></div>',
                links=links,
                head=head,
                title="Page",
            )
    *older, newest = versions
    if kind == "documenter":
        folders = "".join(f'"{each}",\n' for each in ("stable", *versions))
        site.file(
            "/docs/versions.js", f'var DOC_VERSIONS = [{folders}];\nvar DOCUMENTER_NEWEST = "{newest}.3";'
        )
    elif kind == "pydata":
        stable = {"name": f"{newest} (stable)", "version": "stable", "url": site.url("/docs/stable/")}
        entries = [stable, *({"version": each, "url": f"/docs/{each}/index.html"} for each in older)]
        site.file("/docs/all.json", json.dumps(entries), "application/json")
    else:
        entries = [{"version": each, "aliases": ["stable"] * (each == newest)} for each in versions]
        site.file("/docs/versions.json", json.dumps(entries), "application/json")


def versions_of(corpus):
    return {urls.path(page.url): page.version for page in corpus.pages()}


def manual(**versions):
    """The pages of each folder, with their version. A folder's name has _ for its dot."""
    folders = {name.lstrip("v").replace("_", "."): version for name, version in versions.items()}
    return {f"/docs/{folder}/{leaf}": version for folder, version in folders.items() for leaf in LEAVES}


@pytest.mark.parametrize("kind", HEADS)
async def test_one_version_is_crawled_and_the_others_are_named_and_can_be_had(site, crawl, kind):
    publish(site, kind, ["1.0", "2.0"])
    corpus = await crawl(site.url("/docs/stable/"))
    assert versions_of(corpus) == manual(stable="2.0")
    assert "(1.0)" in str(left_out(corpus.status())[0])
    assert versions_of(await crawl(versions="all")) == manual(stable="2.0", v1_0="1.0")
    assert not [path for path in site.asked() if path.startswith("/docs/2.0/")]


@pytest.mark.parametrize(
    ("seed", "asked", "expected"),
    [
        ("stable", "1.0", manual(v1_0="1.0")),
        ("stable", "2.0", manual(stable="2.0")),
        ("1.0", "stable", manual(v2_0="2.0")),
        ("stable/guide", "all", {k: v for k, v in manual(stable="2.0", v1_0="1.0").items() if "guide" in k}),
    ],
)
async def test_a_version_is_asked_for_by_any_of_its_names(site, crawl, refresh, seed, asked, expected):
    publish(site, "material", ["1.0", "2.0"])
    corpus = await crawl(site.url(f"/docs/{seed}/"), versions=asked)
    assert versions_of(corpus) == expected and not attention(corpus.status())
    assert versions_of(await refresh()) == expected


async def test_a_version_that_is_not_found_is_reported(site, crawl):
    publish(site, "material", ["1.0", "2.0"])
    [note] = attention((await crawl(site.url("/docs/stable/"), versions="1.0,7.1")).status())
    assert (note.kind, note.detail) == (NoteKind.VERSION_NOT_FOUND, "7.1")


@pytest.mark.parametrize("asked", [None, "all"])
@pytest.mark.parametrize("seed", ["/docs/stable/", "/docs/latest/"])
async def test_after_a_release_a_refresh_equals_a_fresh_crawl(site, crawl, refresh, tmp_path, seed, asked):
    def release(versions):
        publish(site, "material", versions)
        site.redirect("/docs/latest/", f"/docs/{versions[-1]}/", 302)

    release(["1.0", "2.0"])
    await crawl(site.url(seed), versions=asked)
    release(["1.0", "2.0", "3.0"])
    fresh = await crawl(site.url(seed), versions=asked, db=tmp_path / "fresh.db")
    assert set(versions_of(fresh).values()) == ({"1.0", "2.0", "3.0"} if asked else {"3.0"})
    assert (await refresh()).content() == fresh.content()


async def test_a_list_that_is_gone_is_forgotten_and_is_no_fault(site, crawl, refresh):
    publish(site, "documenter", ["1.0", "2.0"])
    await crawl(site.url("/docs/stable/"))
    site.remove("/docs/versions.js")
    corpus = await refresh()
    assert versions_of(corpus) == manual(stable=None) and not attention(corpus.status())


async def test_a_switcher_of_languages_is_no_list_of_versions(site, crawl):
    publish(site, "pydata", ["1.0", "2.0"])
    entries = [{"version": "en", "url": "/docs/stable/"}, {"version": "de", "url": "/docs/stable/guide/"}]
    site.file("/docs/all.json", json.dumps(entries))
    assert versions_of(await crawl(site.url("/docs/stable/"))) == manual(stable=None)


async def test_a_manual_beside_the_seeds_is_not_taken_for_another_version(site, crawl):
    site.redirect("/", "/s3/")
    site.page("/s3/", links=["/queue/"])
    site.page("/queue/", head=SPHINX.format(up=""))
    site.file("/queue/_static/documentation_options.js", "var DOCUMENTATION_OPTIONS = {VERSION: '4.1'}")
    assert versions_of(await crawl(site)) == {"/s3/": None, "/queue/": "4.1"}


async def test_a_seed_in_a_release_that_the_list_leaves_out_keeps_to_it(site, crawl):
    publish(site, "documenter", ["0.9.1", "1.0"])
    publish(site, "documenter", ["1.0", "2.0"])
    assert versions_of(await crawl(site.url("/docs/0.9.1/"))) == manual(v0_9_1="0.9.1")
    assert set(versions_of(await crawl(versions="all")).values()) == {"0.9.1", "1.0", "2.0"}


async def test_a_dry_run_cannot_tell_that_a_version_is_missing(site):
    site.sitemap(["/2.0/a", "/2.0/b"])
    [source], _ = await dry_run([site.url()], rate=500, versions="2.0")
    assert not source.notes


async def test_a_site_with_no_sign_of_a_list_is_not_asked_for_one(site, crawl):
    site.page("/", head=HEADS["material"].format(up="").replace('{"provider": "mike"}', "null"))
    await crawl(site)
    assert not [path for path in site.asked() if ".js" in path]


@pytest.mark.parametrize(
    ("title", "is_sphinx", "version"),
    [
        ("Changes in 1.0 — Widget 2.3.1 documentation", True, "2.3.1"),
        ("API — Widget Documentation (2.2.x)", True, "2.2.x"),
        ("API — Widget v1.10rc1 Manual", True, "v1.10rc1"),
        ("Home — Widget 14 documentation", True, "14"),
        ("Changes in 1.0 — Widget documentation", True, None),
        ("Upgrading to 2.0", True, None),
        ("Addons | Widget v18.2.0 Documentation", False, "v18.2.0"),
        ("News - Widget 2.0 is out", False, None),
    ],
)
def test_a_title_names_the_release(title, is_sphinx, version):
    page = f"<title>{title}</title>{SPHINX * is_sphinx}<main><p>{prose(1)}</p></main>"
    assert crawler.extract(page.encode(), "https://docs.example/").version == version


async def test_sphinx_options_are_read_where_the_title_has_no_release(site, crawl):
    site.page("/", head=SPHINX.format(up=""), links=["/a"])
    site.page("/a")
    site.file("/_static/documentation_options.js", "const DOCUMENTATION_OPTIONS = {\n VERSION: '4.1',")
    assert versions_of(await crawl(site)) == {"/": "4.1", "/a": "4.1"}


async def test_a_release_in_a_title_leaves_no_page_out_and_labels_no_other_manual(site, crawl):
    site.page("/", links=["/1.0/", "/2.0/", "/blog/"])
    site.page("/blog/")
    for version in ("1.0", "2.0"):
        site.page(f"/{version}/", title=f"Home - Widget {version} documentation")
    assert versions_of(await crawl(site)) == {"/": None, "/blog/": None, "/1.0/": "1.0", "/2.0/": "2.0"}


@pytest.mark.parametrize(
    ("target", "version"), [("/docs/2.0/", "2.0"), ("/docs/v3/", "v3"), ("/docs/1/", None)]
)
async def test_the_folder_that_a_seed_redirects_to_is_its_version(site, crawl, target, version):
    site.redirect("/docs/", target)
    paths = site.pages(1, target)
    assert versions_of(await crawl(site.url("/docs/"))) == dict.fromkeys(paths, version)


async def test_a_version_may_be_asked_for_by_the_name_that_redirects_to_it(site, crawl):
    site.redirect("/docs/latest/", "/docs/2.0/", 302)
    paths = site.pages(3, "/docs/2.0/")
    corpus = await crawl(site.url("/docs/latest/"), versions="latest")
    assert versions_of(corpus) == dict.fromkeys(paths, "2.0") and not attention(corpus.status())


async def test_the_setting_labels_the_pages_that_declare_none(site, crawl):
    site.page("/", links=["/plugin/"])
    site.page("/plugin/", title="Home - Plugin 0.3 documentation")
    assert versions_of(await crawl(site, version="5")) == {"/": "5", "/plugin/": "0.3"}
    assert {chunk.version for chunk in (await crawl(version="6")).chunks()} == {"6", "0.3"}


async def test_markdown_pages_get_the_version_and_language_of_their_source(site, crawl, refresh, db):
    """The seed is a listing, so the only page that declares anything comes last."""
    names = [f"/docs/p{n}.md" for n in range(3)]
    site.file("/llms.txt", "# Widget\n\n" + "".join(f"- [P]({name})\n" for name in (*names, "/docs/z/last")))
    for name in names:
        site.file(name, f"# {name}\n\n{prose(name)}", "text/markdown")
    site.page("/docs/z/last", title="Last - Widget 2.1 documentation", lang="de")
    corpus = await crawl(site.url("/llms.txt"))
    assert [(page.version, page.language) for page in corpus.pages()] == [("2.1", "de")] * 4
    cursor = corpus.cursor()
    assert (await refresh(force=True)).changes(cursor) == []
    crawler.rechunk(db, chunk_tokens=300)
    site.page("/docs/z/last", title="Last - Widget 2.2 documentation", lang="de")
    assert {chunk.version for chunk in (await refresh()).chunks()} == {"2.2"}
