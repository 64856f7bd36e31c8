"""Kept bodies, and extracting them again with no request."""

import gzip

import pytest

import crawler
from crawler.engine import lane
from crawler.fetch.browser.browser import Browser
from tests.support.site import Reply, html, prose


def layout(name, article=True):
    """A page whose <main> holds a promotion that extraction cannot tell from content."""
    text = f'<div class="text"><h1>{name}</h1><p>{prose(name)}</p></div>' if article else ""
    return f'<p class="offer">{prose("offer", 30)}</p>{text}'


@pytest.fixture
def reextract(site, db, workers):
    def run(**arguments):
        site.log.clear()
        [result] = crawler.reextract(db, cluster=workers, **arguments)
        assert site.log == []
        return result

    return run


@pytest.fixture
def manual(site):
    site.page("/", links=["/a", "/b", "/plain"])
    site.page("/a", layout("A"))
    site.page("/b", layout("B"))
    site.page("/plain")
    return site


def downloads(site):
    return sorted(asked.path for asked in site.log if asked.status == 200)


def kept(corpus):
    return len(corpus.sql("SELECT id FROM bodies"))


async def test_a_selector_is_applied_as_a_crawl_would_and_remembered(
    manual, crawl, refresh, reextract, tmp_path
):
    corpus = await crawl(manual)
    cursor, fetched = corpus.cursor(), [page.fetched_at for page in corpus.pages()]
    result = reextract(content_selector=".text")
    assert (result.pages, result.matched, result.changed, result.refused) == (4, 2, 2, "")
    assert [page.fetched_at for page in corpus.pages()] == fetched
    assert {row.url for row in corpus.changes(cursor, touch=True) if row.op != "delete"} <= {
        manual.url("/a"),
        manual.url("/b"),
    }
    assert [(row.change, "\n-" in row.diff) for row in corpus.read("diff")] == [("changed", True)] * 2
    cursor = corpus.cursor()
    await refresh()
    await crawl(manual)
    assert (downloads(manual), corpus.changes(cursor)) == ([], [])
    fresh = await crawl(manual, db=tmp_path / "fresh.db", content_selector=".text")
    assert corpus.content() == fresh.content()


async def test_a_gzipped_body_is_kept_as_it_came_and_read_again(manual, crawl, reextract):
    sent = gzip.compress(html("Page /a", layout("A"), (), "", "en").encode())
    manual.file("/a", sent, "text/html", **{"Content-Encoding": "gzip"})
    corpus = await crawl(manual)
    assert corpus.sql("SELECT data FROM bodies WHERE url LIKE '%/a'")[0][0] == sent
    assert (reextract().changed, reextract(content_selector=".text").changed) == (0, 2)


async def test_selectors_can_be_cleared_and_with_none_nothing_changes(manual, crawl, reextract):
    corpus = await crawl(manual, version="2.0")
    before, cursor = corpus.content(), corpus.cursor()
    assert (reextract().changed, corpus.cursor()) == (0, cursor)
    assert reextract(remove_selectors=[".offer"]).changed == 2
    again = reextract()
    assert (again.matched, again.changed, corpus.read("attention")) == (2, 0, [])
    assert reextract(remove_selectors="").changed == 2
    assert corpus.content() == before


async def test_a_crawl_that_drops_the_selector_also_restores_a_page_that_was_failing(
    manual, crawl, refresh, reextract
):
    before = (await crawl(manual)).content()
    manual.status("/a", 400)
    await refresh()
    reextract(content_selector=".text")
    manual.page("/a", layout("A"))
    await crawl(manual, content_selector="")
    assert (await refresh()).content() == before


async def test_after_an_upgrade_no_page_is_downloaded_again(manual, crawl, refresh, reextract, monkeypatch):
    await crawl(manual)
    monkeypatch.setattr(lane, "EXTRACTOR_VERSION", 99)
    reextract()
    await refresh()
    assert downloads(manual) == []


async def test_a_selector_repairs_pages_that_were_empty(site, crawl, refresh, reextract, tmp_path):
    def hidden(name):
        return Reply(
            f'<html><title>{name}</title><main></main><aside class="text">{prose(name)}</aside></html>'
        )

    site.page("/", links=["/never", "/redesigned"])
    site.route("/never", hidden("Never"))
    site.page("/redesigned")
    await crawl(site)
    site.route("/redesigned", hidden("Redesigned"))
    corpus = await refresh()
    assert (corpus.why(site.url("/never")).reason, corpus.page("/redesigned").stale) == ("empty", "empty")
    result = reextract(content_selector=".text")
    assert (result.added, result.changed) == (1, 1)
    await refresh()
    assert downloads(site) == []
    fresh = await crawl(site, db=tmp_path / "fresh.db", content_selector=".text")
    assert corpus.content() == fresh.content()


@pytest.mark.parametrize(
    "selectors,why",
    [
        ({"content_selector": ".typo"}, "match none"),
        ({"remove_selectors": ".typo"}, "match none"),
        ({"content_selector": "h1"}, "would empty 4 of its 4"),
        ({"remove_selectors": ["main"]}, "would empty"),
    ],
)
async def test_a_bad_selector_changes_nothing(manual, crawl, refresh, reextract, selectors, why):
    corpus = await crawl(manual)
    before, cursor = corpus.content(), corpus.cursor()
    assert why in reextract(**selectors).refused
    assert (corpus.content(), corpus.cursor()) == (before, cursor)
    await refresh()
    assert downloads(manual) == []


async def test_a_selector_for_one_site_leaves_the_other_sources_alone(
    manual, new_site, crawl, refresh, db, workers
):
    unlike, private = new_site(), new_site()
    for other in (unlike, private):
        other.page("/", f"<p>{prose(other.origin)}</p>")
    await crawl(manual, unlike)
    await crawl(private, keep_bodies=False)
    results = crawler.reextract(db, content_selector=".text", cluster=workers)
    assert [bool(result.refused) for result in results] == [False, True, True]
    private.log.clear()
    await refresh()
    assert downloads(private) == []


async def test_a_page_that_a_selector_would_empty_keeps_its_text(manual, crawl, reextract):
    manual.page("/plain", layout("Plain", article=False))
    corpus = await crawl(manual)
    before = corpus.page("/plain")
    result = reextract(remove_selectors=[".offer"])
    assert (result.changed, result.emptied) == (2, [manual.url("/plain")])
    assert corpus.page("/plain") == before


async def test_pages_with_no_body_are_counted_and_read_at_the_next_refresh(manual, crawl, refresh, reextract):
    corpus = await crawl(manual)
    corpus.sql("DELETE FROM bodies WHERE url LIKE '%/a'")
    assert reextract().without_body == 1
    await refresh(all=False)
    assert (downloads(manual), kept(corpus)) == (["/a"], 4)


async def test_the_headers_that_matter_are_kept_and_no_others(site, crawl, reextract, db):
    headers = {"Link": '</own>; rel="canonical"', "Set-Cookie": "id=zqxsecret"}
    page = f"<main><h1>Привет</h1><p>{prose(1)}</p></main>".encode("koi8-r")
    site.file("/", page, "text/html; charset=koi8-r", **headers)
    corpus = await crawl(site)
    before = corpus.content()
    assert (reextract().pages, corpus.content(), corpus.page("/").title) == (1, before, "Привет")
    assert b"zqxsecret" not in db.read_bytes()


@pytest.mark.skipif(not Browser.available(), reason="needs the browser extra and Chromium")
async def test_a_rendered_page_is_extracted_again_from_what_the_browser_showed(site, crawl, reextract):
    script = f"app.innerHTML = `<main>{layout('Built')}</main>`"
    site.file(
        "/", f'<!doctype html><title>App</title><div id="app"></div><script>{script}</script>', "text/html"
    )
    corpus = await crawl(site)
    assert reextract(content_selector=".text").changed == 1
    assert corpus.page("/").markdown == f"# Built\n\n{prose('Built')}\n"


async def test_a_page_with_a_link_that_no_crawl_saw_is_left_to_the_next_refresh(
    manual, crawl, refresh, reextract, monkeypatch
):
    manual.page("/a", layout("A"), links=["/missed"])
    corpus = await crawl(manual)
    corpus.sql("DELETE FROM urls WHERE url LIKE '%/missed'")
    manual.page("/missed")
    monkeypatch.setattr(lane, "EXTRACTOR_VERSION", 99)
    reextract()
    await refresh(all=False)
    assert downloads(manual) == ["/a", "/missed"]


async def test_a_rewritten_page_keeps_its_new_body(manual, crawl, refresh, reextract):
    await crawl(manual)
    manual.page("/plain", f"<p>{prose('all new')}</p>")
    corpus = await refresh()
    assert (reextract().changed, kept(corpus)) == (0, 4)
    assert prose("all new") in corpus.text()


async def test_a_page_with_markdown_is_compared_again_and_a_selector_takes_its_html(
    site, crawl, refresh, reextract, tmp_path
):
    site.page("/", links=["/a"])
    site.page("/a", layout("A"), title="A", head='<link rel="alternate" type="text/markdown" href="/a.md">')
    site.file("/a.md", f"# A\n\n{prose('offer', 30)}\n\n# A\n\n{prose('A')}\n\nOnly here.", "text/markdown")
    corpus = await crawl(site)
    before = corpus.content()
    assert "Only here." in corpus.text()
    assert (reextract().without_body, corpus.content()) == (0, before)
    assert reextract(content_selector=".text").changed == 1
    await refresh()
    assert downloads(site) == []
    assert (
        corpus.content() == (await crawl(site, db=tmp_path / "fresh.db", content_selector=".text")).content()
    )


@pytest.mark.parametrize(
    "setting", [{"redact": ["email"]}, {"basic_auth": "me:secret"}, {"keep_bodies": False}]
)
async def test_a_source_that_is_to_keep_no_bodies_loses_those_it_has(manual, crawl, reextract, db, setting):
    corpus = await crawl(manual)
    [(body,)] = corpus.sql("SELECT data FROM bodies WHERE url LIKE '%/a'")
    assert body in db.read_bytes()
    await crawl(manual, **setting)
    assert kept(corpus) == 0
    assert body not in db.read_bytes()
    assert reextract(content_selector=".text").without_body == 4


async def test_forget_erases_bodies_also_of_a_page_that_was_empty(manual, crawl, db):
    manual.route("/b", Reply("<html><title>B</title><main></main><aside>Secret</aside></html>"))
    corpus = await crawl(manual)
    assert corpus.why(manual.url("/b")).reason == "empty"
    assert kept(corpus) == 4
    crawler.forget(manual.url("/a"), db)
    crawler.forget(manual.url("/b"), db)
    assert kept(corpus) == 2


async def test_the_command_shows_its_counts_and_refuses_bad_input(manual, crawl, command, db):
    await crawl(manual)
    result = command("reextract", "--content-selector", ".text", "--source", manual.url(), "--db", db)
    assert (result.exit_code, "4 pages read, 2 matched, 2 changed" in result.stderr) == (0, True)
    result = command("reextract", "--content-selector", "div[", "--db", db)
    assert (result.exit_code, "div[" in result.stderr) == (2, True)
