import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import crawler
from crawler import limits
from crawler.fetch.browser.chromium import find_chromium
from tests.support.site import prose


def scrape(client, url, **fields):
    return client.post("/scrape", json={"url": url, **fields})


def test_a_scrape_gives_what_the_crawl_stored(manual):
    url = manual.site.url("/docs/guide")
    fresh, stored = scrape(manual.client, url).json(), manual.client.get("/page", params={"url": url}).json()
    for field in ("url", "title", "markdown", "content_hash", "language"):
        assert fresh[field] == stored[field]
    assert fresh["fetched_at"] >= stored["fetched_at"]


@pytest.mark.parametrize(
    ("declared", "cited"), [("/docs/best", "/docs/best"), ("/", None), ("https://other.example/a", None)]
)
def test_it_follows_redirects_and_cites_a_credible_canonical_address(manual, declared, cited):
    site = manual.site
    site.redirect("/docs/old", "/docs/new")
    site.page("/docs/new", head=f'<link rel="canonical" href="{declared}">')
    assert scrape(manual.client, site.url("/docs/old")).json()["url"] == site.url(cited or "/docs/new")


@pytest.mark.parametrize(
    ("path", "status", "reason"),
    [
        ("/docs/private", 403, "robots"),
        ("/docs/to-private", 403, "robots"),
        ("/docs/unlisted", 403, "noindex"),
        ("/docs/absent", 422, "not_found"),
        ("/docs/loop", 422, "bad_redirect"),
        ("/docs/picture", 422, "not_text"),
        ("/sitemap.xml", 422, "not_text"),
        ("/docs/broken", 502, "server_error"),
    ],
)
def test_what_a_crawl_would_not_store_is_refused_with_its_reason(manual, path, status, reason):
    site = manual.site
    site.redirect("/docs/to-private", "/docs/private")
    site.redirect("/docs/loop", "/docs/loop")
    site.page("/docs/unlisted", head='<meta name="robots" content="noindex">')
    site.file("/docs/picture", b"\x89PNG\r\n\x1a\n\0", "image/png")
    site.status("/docs/broken", 500)
    answer = scrape(manual.client, site.url(path))
    assert (answer.status_code, answer.json()["reason"]) == (status, reason)
    assert "/docs/private" not in site.asked()


def test_a_private_host_that_is_no_source_is_never_contacted(manual, new_site):
    inner = new_site("127.0.0.2")
    manual.site.redirect("/docs/inwards", inner.url())
    for url in (inner.url(), manual.site.url("/docs/inwards")):
        answer = scrape(manual.client, url)
        assert (answer.status_code, answer.json()["reason"]) == (403, "private_address")
    assert inner.log == []


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("{", 400, "not JSON"),
        ("[" * 20_000, 400, "not JSON"),
        (b"\xff\xff\xff", 400, "not JSON"),
        ('["a"]', 400, "must be an object"),
        ('{"url": "mailto:a@docs.example"}', 400, "not a web address"),
        ('{"url": "\\ud800"}', 400, "not a web address"),
        ('{"url": "", "rendr": true}', 400, "did you mean render?"),
        ('{"url": "", "render": []}', 400, "render must be"),
        (" " * (limits.REQUEST_BYTES + 1), 413, "over"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_body_is_told_what_is_wrong(manual, body, status, message):
    answer = manual.client.post("/scrape", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status
    assert message in answer.json()["error"]


def test_a_form_cannot_ask_for_a_scrape(manual):
    assert manual.client.post("/scrape", data={"url": manual.site.url("/docs/")}).status_code == 415


@pytest.mark.skipif(not find_chromium(), reason="Chromium is not installed")
def test_render_runs_the_pages_scripts(manual):
    script = "<script>document.querySelector('p').append(' Added' + ' later.')</script>"
    manual.site.page("/docs/scripted", f"<p>{prose('scripted')}</p>{script}")
    for render in (False, True):
        answer = scrape(manual.client, manual.site.url("/docs/scripted"), render=render)
        assert ("Added later." in answer.json()["markdown"]) is render


async def test_a_sources_settings_hold_and_its_login_stays_in_its_section(db, new_site, crawl, serve):
    site, other = new_site(), new_site()
    for place, path in ((site, "/docs/"), (site, "/admin"), (other, "/")):
        place.page(path, f"<p>Write to desk@docs.example. {prose(path)}</p>")
    await crawl(site.url("/docs/"), redact=["email"], user_agent="house-bot/1.0")
    client = serve(db, rate=500, headers=["X-Key: secret"], allow_hosts=["127.0.0.2"])
    for place, path, ours, key in (
        (site, "/docs/", 1, "secret"),
        (site, "/admin", 1, None),
        (other, "/", 0, None),
    ):
        assert ("desk@" not in scrape(client, place.url(path)).json()["markdown"]) == ours
        assert (place.log[-1].headers["user-agent"] == "house-bot/1.0") == ours
        assert place.log[-1].headers.get("x-key") == key


async def test_a_source_whose_secret_is_not_at_hand_is_not_fetched_without_it(db, site, crawl, serve):
    site.page("/")
    await crawl(site, basic_auth="me:secret")
    site.log.clear()
    answer = scrape(serve(db), site.url())
    assert (answer.status_code, site.log) == (503, [])
    assert "basic_auth" in answer.json()["error"]


async def test_calls_at_once_keep_the_sources_pace_and_its_back_off(db, site, crawl, serve):
    site.page("/")
    corpus = await crawl(site, rate=10)
    site.log.clear()
    resume = time.monotonic() + 0.5
    corpus.sql("UPDATE hosts SET not_before = ?", time.time() + 0.5)
    client = serve(db)
    with ThreadPoolExecutor() as threads:
        assert all(threads.map(lambda _: scrape(client, site.url()).is_success, range(4)))
    assert site.asked() == ["/robots.txt", *["/"] * 4]
    assert site.log[0].at >= resume - 0.01
    assert site.log[-1].at >= resume + 0.39


async def test_what_was_taken_down_is_not_fetched(db, site, crawl, serve):
    site.pages(1, "/docs/")
    site.redirect("/docs/old", "/docs/p0")
    [source] = (await crawl(site.url("/docs/"))).summary.sources
    site.log.clear()
    client = serve(db)
    for target, paths in ((site.url("/docs/p0"), ["/docs/p0", "/docs/old"]), (source.name, ["/docs/new"])):
        crawler.forget(target, db=db)
        assert {scrape(client, site.url(path)).status_code for path in paths} == {410}
    assert site.asked_for_pages() == ["/docs/old"]


def test_no_request_reads_a_file_or_tells_whether_one_exists(manual, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notes = tmp_path / "notes.md"

    def answers():
        replies = []
        for typed in (str(notes), notes.as_uri(), str(tmp_path), tmp_path.as_uri(), "./notes.md", "~", "."):
            replies.append(scrape(manual.client, typed))
            assert replies[-1].status_code == 400
            replies += [
                manual.client.get(path, params={"url": typed}) for path in ("/page", "/ui/page", "/diff")
            ]
        return [(reply.status_code, reply.text) for reply in replies]

    without = answers()
    notes.write_text(f"# Notes\n\n{prose('notes')}")
    assert answers() == without

    manual.site.redirect("/docs/to-file", notes.as_uri())
    assert scrape(manual.client, manual.site.url("/docs/to-file")).json()["reason"] == "bad_redirect"


async def test_a_folder_that_is_cited_on_the_web_lends_a_scrape_nothing(db, site, crawl, serve, tmp_path):
    site.page("/")
    corpus = await crawl(site)
    corpus.sql("UPDATE sources SET seed = ?", f"{tmp_path.as_uri()}/")
    site.log.clear()
    assert scrape(serve(db), site.url()).json()["reason"] == "private_address"
    assert site.log == []


async def test_a_private_host_that_becomes_a_source_is_allowed_with_its_rules(db, new_site, crawl, serve):
    first, later = new_site(), new_site()
    for site in (first, later):
        site.page("/")
    later.robots("User-agent: *\nDisallow: /private")
    await crawl(first)
    client = serve(db)
    assert scrape(client, later.url()).json()["reason"] == "private_address"
    await crawl(later)
    later.status("/robots.txt", 403)
    assert scrape(client, later.url()).is_success
    assert scrape(client, later.url("/private")).json()["reason"] == "robots"
