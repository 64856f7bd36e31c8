"""Search and the inspector, in a real Chromium."""

import re

import pytest
from playwright.async_api import expect

from crawler import Corpus
from crawler.models import Chunking, Page
from crawler.parse.document import prepare
from crawler.store.database import open_writer
from crawler.store.scratch import build_corpus
from tests.support.search import MANUAL, SITE, write
from tests.support.site import prose

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def search(tab, query=None, **filters):
    if query:
        await tab.get_by_label("Query").fill(query)
    for name, value in filters.items():
        await tab.locator(f"select[name={name}]").last.select_option(value)
    async with tab.expect_navigation():
        await tab.get_by_role("button", name="Search").click()


async def inspect(tab, url):
    await tab.get_by_label("URL", exact=True).fill(url)
    async with tab.expect_navigation():
        await tab.get_by_role("button", name="Inspect").click()


@pytest.fixture
def shelves(db, serve):
    """The search screen over three sources that each say something else about timeouts."""
    for name, language, version in (("two  spaces", "en", "1.0"), ("b", "de", "2.0"), ("c", "en", None)):
        page = {f"{version}/timeouts": f"# Timeouts\n\nSet the timeout. {prose(name)}"}
        write(db, page, source=name, language=language, version=version)
    return f"{serve(db).base_url}/ui/search"


async def test_filters_offer_what_the_corpus_has_and_sources_add_up(shelves, tab):
    await tab.goto(shelves)
    await expect(tab.locator("[name=language] option")).to_have_text(["any", "de", "en"])
    await search(tab, "timeout", source="two  spaces")
    await expect(tab.locator(".hit .badge")).to_have_text(["1.0"])
    await search(tab, source="b")
    assert sorted(await tab.locator(".hit .badge").all_inner_texts()) == ["1.0", "2.0"]
    await search(tab, version="2.0")
    await expect(tab.locator(".hit .badge")).to_have_text(["2.0"])

    await tab.goto(f"{shelves}?q=timeout&fresh=soon")
    await expect(tab.get_by_role("alert")).to_contain_text("Fresh must be a time")
    await expect(tab.get_by_label("Query")).to_have_value("timeout")


async def test_a_weak_match_is_marked_above_the_hits(manual, tab):
    await tab.goto(f"{manual.client.base_url}/ui/search")
    for query, marks in (("retries matter", 0), ("sourdough croissant lamination retries", 1)):
        await search(tab, query)
        await expect(tab.locator(".hit").first).to_contain_text("Retries")
        await expect(tab.get_by_role("status").filter(has_text="Weak match")).to_have_count(marks)
        assert manual.client.get("/search", params={"q": query}).json()["hits"][0]["weak"] is bool(marks)


async def test_after_back_the_form_agrees_with_the_hits(shelves, tab):
    await tab.goto(shelves)
    await search(tab, "timeout", language="de")
    await search(tab, "timeouts", language="en")
    await tab.go_back()
    await expect(tab.locator(".hit .badge")).to_have_text(["2.0"])
    await expect(tab.locator("[name=language]")).to_have_value("de")
    await expect(tab.get_by_label("Query")).to_have_value("timeout")

    # A browser may also bring back the whole page as it was left, which one under test does not.
    await tab.locator("[name=language]").select_option("en")
    await tab.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    await expect(tab.locator("[name=language]")).to_have_value("de")


async def test_more_passages_go_on_where_they_were(db, serve, tab, monkeypatch):
    # On real manuals a deeper search often lifts new passages above those that were shown.
    ranked = Corpus.search
    monkeypatch.setattr(Corpus, "search", lambda *given, **options: ranked(*given, **options)[::-1])
    pages = {f"p{n}": f"# Page {n}\n\n{'timeout ' * (n % 7 + 1)}{prose(n, 20 + n)}" for n in range(70)}
    await tab.goto(f"{serve(write(db, pages)).base_url}/ui/search?q=timeout")
    for count in (30, 70):
        before = await tab.locator(".hit h2").all_inner_texts()
        await tab.get_by_role("link", name="More passages").click()
        await expect(tab.locator(".hit")).to_have_count(count)
        after = await tab.locator(".hit h2").all_inner_texts()
        assert (after[: len(before)], len(set(after))) == (before, count)
        await expect(tab.locator(".hit").nth(len(before))).to_be_in_viewport()
    await expect(tab.get_by_role("link", name="More passages")).to_have_count(0)


async def test_a_failing_embedding_endpoint_leaves_the_form_and_keyword_hits(embedded, tab):
    embedded.endpoint.refuses, embedded.endpoint.refusal = lambda inputs: True, 503
    await tab.goto(f"{embedded.client.base_url}/ui/search")
    await search(tab, "yeast")
    await expect(tab.get_by_role("status").first).to_contain_text(re.compile("keyword matches only.*503"))
    await expect(tab.locator(".hit h2")).to_have_text(["Baking"])
    await search(tab, mode="vector")
    await expect(tab.get_by_role("alert")).to_contain_text("503")
    await expect(tab.get_by_label("Query")).to_have_value("yeast")


async def test_a_pasted_link_leads_to_its_chunk_and_dates_keep_their_own_labels(manual, tab):
    await tab.set_viewport_size({"width": 1100, "height": 400})
    await tab.goto(f"{manual.client.base_url}/ui/pages")
    await inspect(tab, manual.site.url("/docs/guide#cookie"))
    await expect(tab.get_by_role("alert")).to_contain_text("no anchor #cookie. The nearest: #cookies")
    await tab.go_back()
    await inspect(tab, manual.site.url("/docs/guide#cookies"))
    await expect(tab.locator(".chunk:target")).to_contain_text("Cookies matter")
    await expect(tab.locator(".chunk:target")).to_be_in_viewport()
    await expect(tab.locator("dt:text-is('Modified') + dd")).to_contain_text("2021-03-04")
    await expect(tab.locator("dt:text-is('Last-Modified') + dd")).to_contain_text("03 Jan 2027")


async def test_an_anchor_inside_a_long_section_leads_to_the_chunk_that_holds_it(db, serve, tab):
    paragraphs = [f"See [note {n}]({SITE}notes#n{n}). {prose(n, 100)}" for n in range(8)]
    page = Page(SITE + "long", "Long", "\n\n".join(["# Long", *paragraphs]), anchors=((12, "sixth"),))
    build_corpus(db, [("docs", "", prepare(page, Chunking()))])
    await tab.goto(f"{serve(db).base_url}/ui/page?url={SITE}long%23sixth")
    await expect(tab.locator(".chunk:target")).to_contain_text(prose(5, 100))


async def test_an_address_without_a_page_gets_all_that_why_says(site, db, crawl, serve, tab):
    site.page("/", links=["/gone"])
    site.sitemap(["/"])
    corpus = await crawl(site)
    with open_writer(db) as writer:  # the same address as another country's exit was answered
        writer.execute("UPDATE lanes SET country = 'de'")
        writer.execute("INSERT INTO lanes (source_id, country) VALUES (1, 'fr')")
        writer.execute("CREATE TEMP TABLE seen AS SELECT * FROM urls WHERE url LIKE '%/gone'")
        writer.execute("UPDATE seen SET id = NULL, lane_id = 2, state = 'failed', reason = 'forbidden'")
        writer.execute("INSERT INTO urls SELECT * FROM seen")
    await tab.goto(f"{serve(db).base_url}/ui/urls")
    for path, count in (("/sitemap.xml", 1), ("/gone", 2)):
        await inspect(tab, site.url(path))
        explanations = [fate.explanation for fate in corpus.read("why", site.url(path))]
        assert len(explanations) == count
        await expect(tab.locator(".fates li p")).to_have_text(explanations)
    await expect(tab.locator(".fates b")).to_contain_text(["from de", "from fr"])
    await tab.locator(".fates small").first.get_by_role("link", name=site.url("/")).click()
    await expect(tab.locator("h1")).to_have_text("Page /")


async def test_an_address_that_a_limit_left_out_names_the_limit(site, db, crawl, serve, tab):
    site.pages(4)
    corpus = await crawl(site, max_pages=2)
    await tab.goto(f"{serve(db).base_url}/ui/urls")
    await inspect(tab, corpus.read("urls", state="waiting")[0].url)
    await expect(tab.locator(".fates p")).to_contain_text("--max-pages 2")
    await expect(tab.locator(".fates .command")).to_contain_text(f"--db {db}")


async def test_every_alias_can_be_seen(db, serve, tab):
    write(db, {f"copy-{n:02}": MANUAL["bread"] for n in range(26)})
    await tab.goto(f"{serve(db).base_url}/ui/page?url={SITE}copy-00")
    aliases = tab.locator("dt:text-is('Also at') + dd a:visible")
    await expect(aliases).to_have_count(20)
    await tab.get_by_text("and 5 more").click()
    await expect(aliases).to_have_count(25)


async def test_arabic_headings_and_anchors_keep_their_order(db, serve, tab):
    markdown = f"# دليل\n\n{prose(1)}\n\n## المهلة\n\ntimeout {prose(2)}"
    page = Page(SITE + "ar", "دليل", markdown, anchors=((4, "%D9%85%D9%87%D9%84%D8%A9"),))
    build_corpus(db, [("docs", "", prepare(page, Chunking()))])

    async def assert_left_to_right(*locators):
        lefts = [(await locator.bounding_box())["x"] for locator in locators]
        assert lefts == sorted(lefts)

    await tab.goto(f"{serve(db).base_url}/ui/search?q=timeout")
    await assert_left_to_right(*(tab.locator(".hit h2").get_by_text(word) for word in ("دليل", "المهلة")))
    await tab.locator(".hit h2 a").click()
    border = tab.locator(".chunk:target .border")
    await expect(border).to_contain_text("#مهلة")
    # Without isolation the count of tokens that follows would join the Arabic run, and come before it.
    anchor, rest = (
        await border.locator("a").bounding_box(),
        await border.locator("span:has(a)").bounding_box(),
    )
    assert anchor["x"] == rest["x"]
    assert anchor["width"] < rest["width"] / 2


async def test_a_folders_page_is_shown_by_its_path_and_is_no_link(db, serve, tab):
    page = Page("file:///srv/team%20docs/setup.md", "Setup", "# Setup\n\nInstall the kettle.")
    build_corpus(db, [("team", "", prepare(page, Chunking()))])
    origin = serve(db).base_url
    for path in ("/ui/search?q=kettle", "/ui/pages", "/ui/changes"):
        await tab.goto(f"{origin}{path}")
        await expect(tab.locator("main small").first).to_contain_text("/srv/team docs/setup.md")
        assert await tab.locator("a[href^=file]").count() == 0
    await tab.get_by_role("link", name="Setup").click()
    await expect(tab.locator(".lead")).to_have_text("/srv/team docs/setup.md")
    await expect(tab.locator(".chunk")).to_contain_text("Install the kettle.")
