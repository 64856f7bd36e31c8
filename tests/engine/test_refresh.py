"""Keeping a corpus true."""

import asyncio

import pytest

from tests.support.site import Reply, html, prose

DAY = 86_400


def sections(*seeds):
    return "".join(f"<h2>Part {str(seed)[0]}</h2><p>{prose(seed)}</p>" for seed in seeds)


async def test_an_unchanged_site_gives_304s_and_an_empty_feed(site, crawl, refresh):
    site.sitemap(site.pages(3))
    corpus = await crawl(site)
    corpus.age(100)
    cursor, before = corpus.cursor(), corpus.page("/")
    site.log.clear()
    await refresh()
    assert {asked.status for asked in site.log if not asked.path.endswith((".txt", "index.xml"))} == {304}
    assert "/robots.txt" in site.asked()
    assert corpus.changes(cursor) == []
    assert (
        corpus.page("/").fetched_at > before.fetched_at and corpus.page("/").changed_at == before.changed_at
    )
    assert [(row.op, "text" in row) for row in corpus.changes(cursor, touch=True)] == [("touch", False)] * 4


async def test_a_page_is_due_at_nine_tenths_of_its_ttl(site, crawl, refresh):
    site.pages(2)
    corpus = await crawl(site, ttl="10d", ttl_overrides={"/p1": "news"})
    site.log.clear()
    await refresh(all=False)
    assert site.log == []
    corpus.age(8.9 * DAY)
    await refresh(all=False)
    assert site.asked_for_pages() == ["/p1"]
    corpus.age(0.2 * DAY)
    await refresh(all=False)
    assert set(site.asked_for_pages()) == {"/", "/p0", "/p1"}


async def test_a_page_that_was_seen_to_change_is_visited_sooner(site, crawl, refresh):
    site.pages(2)
    await crawl(site)
    site.page("/p0", "<p>New.</p>")
    (await refresh()).age(4 * DAY)
    site.log.clear()
    await refresh(all=False)
    assert site.asked_for_pages() == ["/p0"]


async def test_a_shorter_ttl_applies_to_what_is_stored(site, crawl, refresh):
    site.page("/")
    (await crawl(site)).age(DAY)
    assert (await crawl(ttl="1h")).status().expired == 1
    assert (await refresh(all=False)).status().expired == 0


async def test_only_the_changed_section_is_fed(site, crawl, refresh):
    site.page("/", sections("a", "b", "c"))
    corpus = await crawl(site)
    cursor, ids = corpus.cursor(), {chunk.text: chunk.id for chunk in corpus.chunks()}
    site.page("/", sections("a", "new", "b", "c2"))
    assert (await refresh()).status().last_run["changed"] == 1
    feed = corpus.changes(cursor)
    assert {row.text.split()[-1] for row in feed if row.op == "upsert"} == {
        prose(s).split()[-1] for s in ("new", "c2")
    }
    assert [row.id for row in feed if row.op == "delete"] == [ids[f"## Part c\n\n{prose('c')}"]]


async def test_new_pages_are_added_and_moved_lastmods_go_first(site, crawl, refresh):
    dates = dict.fromkeys(sorted(site.pages(8) - {"/"}), "2020-01-01")
    site.sitemap(dates)
    await crawl(site)
    site.page("/new")
    site.sitemap({**dates, "/p7": "2026-01-01", "/new": None})
    site.log.clear()
    assert "/new" in (await refresh(rate=10)).paths()
    assert site.asked_for_pages()[:2] == ["/", "/p7"]


async def test_trust_lastmod_skips_what_stands_still_but_checks_what_left_the_sitemap(site, crawl, refresh):
    dates = dict.fromkeys(site.pages(5), "2020-01-01")
    site.sitemap(dates)
    await crawl(site)
    del dates["/p0"]
    site.sitemap({**dates, "/p1": "2020-02-02"})
    site.log.clear()
    assert len((await refresh(trust_lastmod=True)).paths()) == 6
    assert sorted(site.asked_for_pages()) == ["/", "/p0", "/p1"]


async def test_force_and_a_new_extractor_drop_the_validators(site, crawl, refresh, monkeypatch):
    site.page("/")
    cursor = (await crawl(site)).cursor()
    await refresh(force=True)
    monkeypatch.setattr("crawler.engine.lane.EXTRACTOR_VERSION", 999)
    corpus = await refresh(all=False)
    assert [asked.status for asked in site.log if asked.path == "/"] == [200] * 3
    assert corpus.changes(cursor) == []


async def test_a_moved_page_moves_and_keeps_its_ids(site, crawl, refresh):
    site.pages(1)
    corpus = await crawl(site)
    cursor, before = corpus.cursor(), corpus.sql("SELECT passage_id, id FROM chunks")
    site.route("/moved", site._routes["/p0"])
    site.redirect("/p0", "/moved")
    assert (await refresh()).paths() == {"/", "/moved"}
    assert corpus.sql("SELECT passage_id, id FROM chunks") == before
    assert [(row.op, row.url) for row in corpus.changes(cursor)] == [("upsert", site.url("/moved"))]


async def test_a_whole_site_that_moves_is_not_held(site, crawl, refresh):
    paths = site.pages(20, "/old/")
    await crawl(site.url("/old/"))
    moved = site.pages(20, "/new/")
    for path in paths:
        site.redirect(path, path.replace("old", "new"))
    assert (await refresh()).paths() == moved


async def test_a_removed_pages_shared_passage_is_cited_where_it_remains(site, crawl, refresh):
    site.page("/", links=["/a", "/bb"])
    site.page("/a", prose("a") + sections("shared"))
    site.page("/bb", prose("b") + sections("shared"))
    await crawl(site)
    site.status("/a", 410)
    corpus = await refresh()
    assert prose("a") not in corpus.text()
    assert [(c.url, c.also_at) for c in corpus.chunks() if prose("shared") in c.text] == [
        (site.url("/bb"), [])
    ]


@pytest.mark.parametrize(
    ("fault", "expires"),
    [
        (Reply("No", 403), True),
        (Reply("<html><body></body></html>"), True),
        (
            Reply(html("Just a moment...", '<p>Checking your browser.</p><form id="challenge-form"></form>')),
            False,
        ),
        (Reply("", 302, {"Location": "/login"}), False),
    ],
)
async def test_a_failure_keeps_the_last_good_copy_for_a_month_and_a_wall_or_login_for_longer(
    site, crawl, refresh, fault, expires
):
    site.pages(1)
    site.status("/login", 401)
    good = (await crawl(site)).page("/p0")
    site.route("/p0", fault)
    corpus = await refresh()
    assert corpus.page("/p0").markdown == good.markdown and corpus.page("/p0").stale
    assert "stale" in corpus.why(site.url("/p0")).explanation
    corpus.age(29 * DAY)
    assert "/p0" in (await refresh()).paths()
    corpus.age(2 * DAY)
    assert ("/p0" not in (await refresh()).paths()) == expires
    assert "/p0" not in (await refresh(prune=True)).paths()


async def test_an_empty_answers_etag_is_not_kept(site, crawl, refresh):
    site.page("/")
    await crawl(site)
    site.route("/", Reply("", headers={"ETag": '"v2"'}))
    await refresh()
    site.page("/", "<p>The real second version.</p>", headers={"ETag": '"v2"'})
    assert "second version" in (await refresh()).text()


BROKEN_DEPLOYS = [
    Reply("Gone", 404),
    Reply("", 302, {"Location": "/"}),
    Reply(html("Back soon", prose("notice"))),
]


async def broken_site(site, crawl, reply):
    paths = site.pages(20)
    good = (await crawl(site)).content()
    for path in paths - {"/"}:
        site.route(path, reply)
    return good


@pytest.mark.parametrize("reply", BROKEN_DEPLOYS)
async def test_a_broken_deploy_is_held_and_leaves_no_trace_when_it_is_mended(site, crawl, refresh, reply):
    good = await broken_site(site, crawl, reply)
    corpus = await refresh()
    assert (await refresh()).status().held == 20
    assert corpus.content()[1] == good[1]
    site.pages(20)
    assert (await refresh()).content() == good
    assert corpus.status().held == 0


@pytest.mark.parametrize("reply", BROKEN_DEPLOYS)
@pytest.mark.parametrize("prune", [False, True])
async def test_held_removals_apply_a_day_later_or_with_prune(site, crawl, refresh, reply, prune):
    await broken_site(site, crawl, reply)
    (await refresh()).age(0 if prune else DAY)
    corpus = await refresh(all=False, prune=prune)
    assert len(corpus.paths()) <= 2 and corpus.status().held == 0


async def test_removals_add_up_over_a_rolling_day(site, crawl, refresh):
    site.pages(20)
    await crawl(site)
    for batch in (range(8), range(8, 16)):
        for n in batch:
            site.remove(f"/p{n}")
        status = (await refresh()).status()
    assert (status.pages, status.held) == (13, 8)


async def test_an_opt_out_is_never_held(site, crawl, refresh):
    site.pages(20)
    await crawl(site)
    site.page("/", head='<meta name="robots" content="noindex">')
    site.robots("User-agent: *\nDisallow: /p")
    assert (await refresh()).chunks() == []


async def test_source_narrows_a_refresh(site, new_site, crawl, refresh):
    other = new_site()
    site.page("/")
    other.page("/")
    await crawl(site, other)
    other.log.clear()
    await refresh(source=site.url())
    assert other.log == [] and site.asked().count("/") == 2


async def test_a_refresh_that_was_cut_short_is_finished_and_not_begun_again(site, crawl, refresh):
    paths = site.pages(30)
    await crawl(site)
    site.log.clear()
    stop = asyncio.Event()
    first = await refresh(
        rate=15, stop=stop, on_progress=lambda progress: progress.visited > 5 and stop.set()
    )
    assert first.summary.ending == "interrupted"
    await refresh()
    assert sorted(site.asked_for_pages()) == sorted(paths)


async def test_watch_sleeps_until_a_page_is_due(site, crawl, refresh):
    site.page("/")
    await crawl(site, ttl=2)
    site.page("/", "<p>Changed.</p>")
    stop = asyncio.Event()
    corpus = await refresh(
        all=False, watch=True, stop=stop, on_summary=lambda summary: summary.changed and stop.set()
    )
    assert "Changed." in corpus.text()
    assert site.asked().count("/") == 2
