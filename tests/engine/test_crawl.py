"""The main job."""

import gzip
import subprocess
import sys

import pytest

import crawler
from tests.support.site import prose


async def test_links_sitemaps_and_llms_txt_all_lead_to_pages(site, crawl):
    site.page("/", links=["/linked"])
    site.robots(f"Sitemap: {site.url('/index.xml')}")
    site.sitemap(["/part.xml.gz"], "/index.xml", index=True)
    site.file(
        "/part.xml.gz",
        gzip.compress(f"<urlset><url><loc>{site.url('/mapped')}</loc></url></urlset>".encode()),
    )
    site.file("/llms.txt", "# Docs\n\n- [Listed](/listed)\n")
    for path in ("/linked", "/mapped", "/listed"):
        site.page(path)
    corpus = await crawl(site, rate=5)
    assert corpus.paths() == {"/", "/linked", "/mapped", "/listed"}
    assert site.asked()[0] == "/robots.txt"
    assert len(site.asked()) == len(set(site.asked()))
    assert site.asked()[-1] == "/linked"
    assert (corpus.summary.added, corpus.summary.requests) == (4, len(site.log))


async def test_a_chunk_cites_its_source(site, crawl):
    sections = f'<p>{prose(1)}</p><h2 id="setup">Setup</h2><p>{prose(2)}</p>'
    site.page(
        "/",
        sections,
        title="Guide",
        headers={"ETag": '"v1"', "Last-Modified": "Mon, 04 Jan 2027 00:00:00 GMT"},
    )
    corpus = await crawl(site)
    chunk = corpus.chunks()[1]
    assert (chunk.url, chunk.anchor, chunk.title, chunk.section) == (
        site.url(),
        "setup",
        "Guide",
        "Guide > Setup",
    )
    assert chunk.text == f"## Setup\n\n{prose(2)}"
    assert chunk.embed_text == f"Guide > Setup\n\n{chunk.text}"
    assert chunk.fetched_at.endswith("Z") and chunk.expires_at > chunk.fetched_at
    assert corpus.sql("SELECT etag, last_modified FROM pages") == [('"v1"', "Mon, 04 Jan 2027 00:00:00 GMT")]


async def test_a_passage_that_occurs_twice_is_stored_once(site, crawl):
    licence = f"<h2>Licence</h2><p>{prose('licence')}</p>"
    site.page("/", f"<p>{prose(1)}</p>{licence}", links=["/other"])
    site.page("/other", f"<p>{prose(2)}</p>{licence}")
    [shared] = [chunk for chunk in (await crawl(site)).chunks() if "Licence" in chunk.text]
    assert (shared.url, shared.also_at) == (site.url(), [site.url("/other")])


async def test_a_finished_crawl_fetches_nothing_again(site, crawl):
    site.pages(3)
    await crawl(site)
    site.log.clear()
    await crawl(site)
    assert (await crawl()).summary.pages == 4
    assert site.log == []


async def test_max_pages_stops_and_a_later_run_goes_further(site, crawl):
    paths = site.pages(12)
    corpus = await crawl(site, max_pages=5)
    assert len(corpus.paths()) == len(site.asked_for_pages()) == 5
    assert "--max-pages 5" in corpus.status().notes[0]
    assert len((await crawl()).paths()) == 5
    corpus = await crawl(max_pages=100)
    assert corpus.paths() == paths and not corpus.status().notes
    assert len(site.asked_for_pages()) == len(paths)


async def test_max_time_stops_cleanly(site, crawl):
    paths = site.pages(30)
    corpus = await crawl(site, rate=5, max_time=2)
    assert corpus.summary.ending == "time_limit"
    assert corpus.paths() < paths
    assert (await crawl()).paths() == paths


async def test_every_url_is_accounted_for(site, crawl):
    site.robots("User-agent: *\nDisallow: /private")
    site.page("/", links=["/private", "/gone", "/logo.png", "/denied", "http://elsewhere.invalid/"])
    site.status("/denied", 403)
    status = (await crawl(site)).status()
    assert status.skipped == {"robots": 1, "not_found": 1, "asset": 1, "out_of_scope": 1}
    assert (status.found, status.stored, status.waiting, status.failed) == (6, 1, 0, {"forbidden": 1})


async def test_sources_on_one_host_take_turns_and_share_its_pace(site, crawl):
    paths = site.pages(6, "/a/") | site.pages(6, "/b/")
    corpus = await crawl(site.url("/a/"), site.url("/b/"), rate=10)
    assert corpus.paths() == paths
    sections = [path[1] for path in site.asked() if "/p" in path]
    assert set(sections[:6]) == {"a", "b"}
    assert len(site.asked()) == len(set(site.asked()))


async def test_overlapping_sources_ask_once_and_both_get_the_page(site, crawl):
    site.pages(3, "/docs/api/")
    site.page("/docs/", links=["/docs/api/"])
    corpus = await crawl(site.url("/docs/"), site.url("/docs/api/"))
    assert [status.pages for status in corpus.read("status")] == [5, 4]
    assert len(site.asked()) == len(set(site.asked()))
    assert max(len(chunk.sources) for chunk in corpus.chunks()) == 2


async def test_the_user_agent_is_honest_and_chooses_the_robots_group(site, crawl):
    site.robots("User-agent: docbot\nDisallow: /p0\n\nUser-agent: *\nDisallow: /p1")
    site.pages(2)
    corpus = await crawl(site, user_agent="DocBot/2.0", contact="ops@example.com")
    assert corpus.paths() == {"/", "/p1"}
    assert {request.headers["user-agent"] for request in site.log} == {"DocBot/2.0 (+ops@example.com)"}


async def test_a_bad_setting_is_named_before_any_request(site, crawl):
    with pytest.raises(crawler.UsageError, match="did you mean max_pages"):
        await crawl(site, max_page=3)
    with pytest.raises(crawler.UsageError, match="selector"):
        await crawl(site, content_selector="div[")
    assert site.log == []


def test_a_script_needs_no_main_guard(site, tmp_path):
    site.pages(2)
    script = tmp_path / "script.py"
    script.write_text(
        "import asyncio, crawler\nprint('start')\n"
        f"print(asyncio.run(crawler.crawl([{site.url()!r}], db='x.db', rate=100)).pages)\n"
    )
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("start\n3\n", "")
