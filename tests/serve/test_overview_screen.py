"""The overview, a source's screen and the report, in a real Chromium."""

import asyncio
import re
import shlex
from types import SimpleNamespace

import pytest
import pytest_asyncio
from playwright.async_api import expect

import crawler
from crawler import clock
from crawler.notes import Note, NoteKind
from crawler.reasons import Reason
from crawler.store import runs, sources
from crawler.store.database import open_writer
from tests.serve.conftest import serving
from tests.support.search import MANUAL, write
from tests.support.site import Site, prose

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def troubled(tmp_path_factory, workers):
    """One crawl of many sources, each with a fault of its own, and a report on it."""
    site, other, down = Site(), Site("127.0.0.2"), Site("127.0.0.3")
    down.stop()
    db = tmp_path_factory.mktemp("two words") / "docs.db"
    for number in range(18):
        site.pages(4, f"/minor-{number}/")
        site.status(f"/minor-{number}/p0", 403)
    site.pages(12, "/worst/")
    site.page("/worst/", links=[*(f"/worst/p{n}" for n in range(12)), "/worst/logo.png"])
    for number in range(9):
        site.status(f"/worst/p{number}", 403)
    site.pages(3, "/moved/")
    site.sitemap([f"/moved/p{number}" for number in range(12)], "/moved/sitemap.xml")
    other.pages(3, "/unmapped/")
    other.robots(f"Sitemap: {other.url('/map.xml')}")
    other.status("/map.xml", 403)
    folders = [*(f"/minor-{number}/" for number in range(18)), "/worst/", "/moved/"]
    seeds = [*map(site.url, folders), other.url("/unmapped/"), down.url("/down/")]
    await crawler.crawl(seeds, db=db, rate=2000, cluster=workers)
    site.stop()
    other.stop()
    with serving(db) as client:
        yield SimpleNamespace(site=site, db=db, origin=str(client.base_url))


async def open_overview(tab, serve, db):
    await tab.goto(str(serve(db).base_url))


async def open_report(tab, command, db, *options):
    report = db.with_name("report.html")
    assert command("report", "--db", db, "-o", report, *options).exit_code == 0
    await tab.goto(report.as_uri())


async def run_as_shown(code, cli):
    """Run a command that is on the screen, in another folder than the database's."""
    program, *arguments = shlex.split(await code.inner_text())
    assert program == "crawler"
    return await asyncio.to_thread(cli, *arguments)


async def test_the_worst_source_is_first_and_the_list_sorts_and_filters(troubled, tab):
    await tab.goto(troubled.origin)
    names = tab.locator(".sources b")
    await expect(names.nth(0)).to_contain_text("/down")
    assert {name.split("/")[1] for name in (await names.all_inner_texts())[1:3]} == {"worst", "moved"}
    await tab.get_by_label("Sort by").select_option("name")
    await tab.get_by_label("Name contains").fill("MINOR-1")
    await tab.get_by_role("button", name="Apply").click()
    await expect(names).to_have_text([re.compile(f"minor-{n}$") for n in (1, *range(10, 18))])


async def test_a_source_lists_its_failed_and_skipped_urls_and_where_each_was_found(troubled, tab, command):
    hub = troubled.site.url("/worst/")
    failed = [re.compile(rf"{hub}p{n}\s+found on {hub}\s+failed: forbidden\s+HTTP 403") for n in range(9)]
    expected = [*failed, re.compile(rf"{hub}logo.png\s+found on {hub}\s+skipped: asset")]
    await tab.goto(troubled.origin)
    await tab.locator(".sources a", has_text="/worst").click()
    await expect(tab.locator(".urls tbody tr")).to_contain_text(expected)
    await tab.get_by_role("link", name="1 asset").click()
    await expect(tab.locator(".urls tbody tr")).to_have_text(expected[-1:])

    await open_report(tab, command, troubled.db)
    await expect(tab.locator(".fold", has_text="/worst").locator("tbody tr")).to_contain_text(expected)


async def test_missing_listed_pages_and_unread_sitemaps_are_not_green(troubled, tab):
    await tab.goto(troubled.origin)
    await expect(tab.locator(".attention li", has_text="/moved")).to_contain_text("9 pages")
    await expect(tab.locator(".sources tr", has_text="/moved").locator("b")).to_have_class("key stale")
    await expect(tab.locator(".sources tr", has_text="/down")).to_contain_text("not read: unreachable")
    await expect(tab.locator(".sources tr", has_text="/unmapped")).to_contain_text("not read: 1 forbidden")


async def test_a_command_under_needs_attention_works_as_shown(troubled, tab, cli):
    await tab.goto(troubled.origin)
    items = tab.locator(".attention li")
    assert await items.locator("code").count() == await items.count() > 3
    listed = await run_as_shown(items.filter(has_text="/moved").locator("code"), cli)
    assert listed.stdout.count(troubled.site.url("/moved/p")) == 9


async def test_a_crawl_is_running_then_stopped_with_the_command_that_finishes_it(
    site, db, crawl, serve, tab, command
):
    site.page("/", fault="hang")
    stop = asyncio.Event()
    crawling = asyncio.create_task(crawl(site, stop=stop))
    while "/" not in site.asked():
        await asyncio.sleep(0.02)
    await open_overview(tab, serve, db)
    await expect(tab.locator(".run")).to_contain_text("Running")
    await expect(tab.locator(".attention")).to_have_count(0)
    crawling.cancel()
    await asyncio.wait([crawling])

    await open_report(tab, command, db)
    await expect(tab.locator(".run")).to_contain_text(re.compile("Stopped.*interrupted", re.DOTALL))
    await expect(tab.locator(".run code")).to_have_text(f"crawler crawl --db {db}")
    site.page("/")
    await crawl()
    await open_overview(tab, serve, db)
    await expect(tab.locator(".run")).to_contain_text("Finished")


async def test_a_refresh_shows_each_cause_and_what_changed(site, db, crawl, refresh, serve, tab, command):
    site.pages(12)
    site.page("/p0", f"<p>Wait ten seconds. {prose(0)}</p>", title="Timeouts")
    await crawl(site)
    site.page("/p0", f"<p>Wait &lt;b>two&lt;/b> seconds. {prose(0)}</p>", title="Timeouts")
    site.remove("/p1")
    for path, status in (("/p2", 403), ("/p3", 403), ("/p4", 400)):
        site.status(path, status)
    await refresh()

    for show in (open_report(tab, command, db), open_overview(tab, serve, db)):
        await show
        await expect(tab.locator(".attention li p")).to_contain_text(
            ["2 pages stale (forbidden)", "1 page stale (http_error)"]
        )
        await expect(tab.locator(".counts")).to_contain_text(re.compile(r"13 visited\s+3 failed\s+0 waiting"))
        await expect(tab.locator("#changes")).to_contain_text("0 added, 1 changed, 1 removed")
        await tab.get_by_text("1 line added, 1 removed").click()
        await expect(tab.locator(".diff mark")).to_have_text(["ten", re.compile("two")])
    await tab.get_by_role("link", name="All changes").click()
    await tab.get_by_role("link", name="Timeouts").click()
    await expect(tab.locator(".diff del")).to_contain_text("-Wait ten seconds.")
    assert await tab.locator(".diff ins b").count() == 0


async def test_a_refresh_counts_what_it_has_yet_to_visit_and_says_why_it_stopped(
    site, db, crawl, refresh, serve, tab
):
    site.pages(9)
    await crawl(site)
    await refresh(rate=1, max_time=0.2)
    await open_overview(tab, serve, db)
    await expect(tab.locator(".run")).to_contain_text(re.compile("Stopped.*--max-time", re.DOTALL))
    await expect(tab.locator(".counts")).to_contain_text(re.compile(r"\b(9|10) waiting"))
    await expect(tab.locator(".sources")).to_contain_text(re.compile(r"(9|10) waiting"))


async def test_the_command_for_a_source_that_was_cut_short_completes_it(site, db, crawl, serve, tab, cli):
    site.pages(4)
    corpus = await crawl(site, max_pages=2)
    await open_overview(tab, serve, db)
    await run_as_shown(tab.locator(".attention code"), cli)
    assert len(corpus.pages()) == 5
    await expect(tab.locator(".attention")).to_have_count(0)


async def test_pages_past_their_ttl_need_attention(site, db, crawl, serve, tab, monkeypatch):
    site.pages(3)
    await crawl(site)
    later = clock.now() + 30 * 86_400
    monkeypatch.setattr(clock, "now", lambda: later)
    await open_overview(tab, serve, db)
    await expect(tab.locator(".attention code")).to_contain_text("crawler refresh")


async def test_refreshes_that_change_nothing_are_folded(site, db, crawl, serve, tab):
    site.page("/")
    await crawl(site)
    with open_writer(db) as writer:
        for _ in range(6):
            runs.end(writer, runs.begin(writer, "refresh", [1]), runs.Ending.FINISHED)
    await open_overview(tab, serve, db)
    await expect(tab.locator(".runs tbody tr")).to_contain_text(["refresh, 6 times", "crawl"])


async def test_a_note_on_several_hosts_is_a_sentence(db, serve, tab):
    for name in ("one", "two"):
        write(db, MANUAL, source=name)
    with open_writer(db) as writer:
        for lane_id, host in ((1, "www.one.example"), (2, "www.two.example")):
            sources.pause_source(writer, lane_id, False)
            sources.save_note(writer, lane_id, Note(NoteKind.HOST_WAITING, reason=Reason.TIMEOUT, host=host))
    await open_overview(tab, serve, db)
    await expect(tab.locator(".attention li p")).to_have_text(re.compile("^the host is waiting"))


async def test_a_crawl_of_several_days_fits_its_card_on_a_phone(site, db, crawl, serve, tab):
    site.pages(2)
    corpus = await crawl(site)
    corpus.sql("UPDATE runs SET started_at = started_at - 3 * 86400")
    corpus.sql("UPDATE urls SET visited_at = visited_at - 2 * 86400 WHERE url LIKE '%p0'")
    await tab.set_viewport_size({"width": 320, "height": 700})
    await open_overview(tab, serve, db)
    card = tab.locator(".card", has_text="The crawl over time")
    await expect(card.locator(".ticks")).to_contain_text(re.compile(r"\d\d [A-Z][a-z]{2} "))
    assert await card.evaluate("card => card.scrollWidth <= card.clientWidth")
    ticks = [await tick.bounding_box() for tick in await card.locator(".ticks span").all()]
    assert ticks[0]["x"] + ticks[0]["width"] <= ticks[1]["x"] < ticks[2]["x"] <= 320 - ticks[2]["width"]


async def test_the_overview_updates_under_its_reader_or_says_why_not(db, serve, tab):
    async def after_a_poll(locator, text):
        for _ in range(300):
            await tab.clock.run_for(2000)
            await asyncio.sleep(0.1)
            if await tab.locator(locator).inner_text() == text:
                return
        pytest.fail(f"{locator} never said {text}")

    write(db, {"tea": "# Tea\n\nSteep it."}, source="kitchen")
    await tab.clock.install()
    await open_overview(tab, serve, write(db, MANUAL))
    await tab.get_by_label("Name contains").press_sequentially("kit")
    write(db, {"cake": "# Cake\n\nBeat the eggs."}, source="bakery")
    await after_a_poll("h1", "5 pages from 3 sources")
    await expect(tab.get_by_label("Name contains")).to_be_focused()
    await expect(tab.get_by_label("Name contains")).to_have_value("kit")

    await tab.locator("h1").dblclick(position={"x": 40, "y": 10})
    await after_a_poll("#pulse", "Paused while text is selected")
    await tab.evaluate("getSelection().empty()")
    await after_a_poll("#pulse", "Updating")

    await tab.route("**/*", lambda route: None)  # the request is never answered
    await after_a_poll("#pulse", "Not connected")
