"""What a site's operator sees. Gaps are only ever checked from below, so load cannot fail these."""

import asyncio
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from crawler.diagnosis.source import left_out
from crawler.fetch.door import Door, RequestProfile
from crawler.fetch.transport.network import Network
from crawler.models import Route
from tests.support.site import Reply

# A busy test server notes a request late, which shortens the next gap as it sees it.
JITTER = 0.12


async def test_the_default_is_one_request_a_second_and_one_in_flight(site, crawl):
    site.page("/", delay=1.3)
    await crawl(site, rate=None)
    assert min(site.gaps()) > 1 - JITTER
    assert site.most_at_once() == 1


async def test_a_higher_rate_keeps_up_to_four_in_flight(site, crawl):
    for path in site.pages(12) - {"/"}:
        site.page(path, delay=0.14)
    await crawl(site)
    assert 2 <= site.most_at_once() <= 4


async def test_crawl_delay_holds_from_the_first_page(site, crawl):
    site.robots("User-agent: *\nCrawl-delay: 0.6")
    site.page("/")
    await crawl(site)
    assert min(site.gaps()) > 0.6 - JITTER


async def test_a_huge_crawl_delay_is_obeyed_and_reported(site, crawl):
    site.robots("User-agent: *\nCrawl-delay: 1000000")
    assert "Crawl-delay" in (await crawl(site)).status().notes[0]
    assert site.asked() == ["/robots.txt"]


@pytest.mark.parametrize("fault", [{"status": 503}, {"status": 429}, {"fault": "reset"}])
async def test_nothing_is_fetched_until_robots_txt_answers(site, crawl, fault):
    site.reply_once("/robots.txt", **fault)
    site.robots("User-agent: *\nDisallow: /p0")
    site.pages(2)
    assert (await crawl(site)).paths() == {"/", "/p1"}
    assert site.asked()[:2] == ["/robots.txt"] * 2 and "/p0" not in site.asked()


async def test_a_4xx_for_robots_txt_allows_everything(site, crawl):
    site.status("/robots.txt", 403)
    site.page("/")
    assert (await crawl(site)).paths() == {"/"}


async def test_robots_txt_is_followed_through_redirects_and_read_to_its_size_limit(site, crawl):
    site.redirect("/robots.txt", "/r1.txt")
    site.file("/r1.txt", "User-agent: *\n" + "# filler\n" * 55_000 + "Disallow: /*q=\n" + "# more\n" * 99_000)
    site.page("/", links=["/?q=1"])
    await crawl(site)
    assert site.asked_for_pages() == ["/"]


async def test_robots_txt_is_cached_for_a_day(site, crawl):
    site.pages(3)
    await crawl(site, max_pages=1)
    corpus = await crawl(max_pages=2)
    assert site.asked().count("/robots.txt") == 1
    corpus.age(86_401)
    await crawl(max_pages=3)
    assert site.asked().count("/robots.txt") == 2


async def test_each_redirect_hop_is_checked_for_robots_and_scope(site, crawl):
    site.robots("User-agent: *\nDisallow: /docs/private")
    site.page("/docs/", links=["/docs/a", "/docs/b"])
    site.redirect("/docs/a", "/docs/private")
    site.redirect("/docs/b", "/shop")
    corpus = await crawl(site.url("/docs/"))
    assert not {"/docs/private", "/shop"} & set(site.asked())
    assert "robots.txt disallows" in corpus.why(site.url("/docs/a")).explanation


SIGNALS = {
    "/meta": {"head": '<meta name="robots" content="NOINDEX">'},
    "/none": {"head": '<meta name="polite-crawler" content="none">', "links": ["/hidden"]},
    "/header": {"headers": {"X-Robots-Tag": "noarchive, noindex"}},
    "/noai": {"headers": {"X-Robots-Tag": "noai"}},
    "/signal": {"headers": {"Content-Signal": "search=yes, ai-input=no"}},
    "/nofollow": {"head": '<meta name="robots" content="nofollow">', "links": ["/hidden"]},
    "/for-others": {"headers": {"X-Robots-Tag": "otherbot: noindex, nofollow"}},
}


async def test_page_signals_are_obeyed_and_reported_unless_the_owner_switches_them_off(site, crawl):
    site.page("/", links=SIGNALS)
    site.page("/hidden")
    for path, signal in SIGNALS.items():
        site.page(path, **signal)
    corpus = await crawl(site)
    assert corpus.paths() == {"/", "/nofollow", "/for-others"}
    counts = [str(note).partition(":")[0] for note in left_out(corpus.status())]
    assert counts == ["3 URLs skipped (noindex)", "2 URLs skipped (noai)", "1 URL skipped (nofollow)"]
    assert (await crawl(ignore_page_signals=True)).paths() == {"/", "/hidden", *SIGNALS}


async def test_content_signal_in_robots_txt_keeps_us_away(site, crawl):
    site.robots("User-agent: *\nContent-Signal: ai-input=no\nAllow: /")
    assert (await crawl(site)).why(site.url()).reason == "noai"
    assert site.asked() == ["/robots.txt"]


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
async def test_retry_after_pauses_the_whole_host(site, crawl, status, as_date):
    paths = site.pages(2)
    stamp = time.time() - 1000  # the server's clock is off
    dated = {"Retry-After": formatdate(stamp + 2, usegmt=True), "Date": formatdate(stamp, usegmt=True)}
    site.reply_once("/p0", status, dated if as_date else {"Retry-After": "2"})
    assert (await crawl(site, rate=4)).paths() == paths
    assert site.silence_after("/p0") >= 2


async def test_many_429s_in_flight_are_one_step_and_the_host_recovers_gradually(site, crawl):
    paths = site.pages(12)
    for n in range(4):
        site.reply_once(f"/p{n}", 429, {"Retry-After": "0"}, delay=0.3)
    backoffs = set()

    def watch(progress):
        backoffs.update(host.why for host in progress.slowest if "backing off" in host.why)

    assert (await crawl(site, on_progress=watch)).paths() == paths
    after = site.gaps()[max(n for n, asked in enumerate(site.log) if asked.status == 429) + 1 :]
    assert sum(after[:4]) > 0.4
    assert backoffs and all(float(why.split()[2]) <= 0.2 for why in backoffs)


async def test_slow_replies_slow_the_host(site, crawl):
    site.page("/", links=["/a"], delay=1.2)
    site.reply_once("/robots.txt", 200, body="", delay=1.2)
    await crawl(site)
    assert site.log[1].at - site.log[0].ended > 1


async def test_a_pause_outlives_a_restart(site, crawl):
    site.page("/")
    site.reply_once("/", 429, {"Retry-After": "3600"})
    await crawl(site)
    corpus = await crawl()
    assert site.asked() == ["/robots.txt", "/"]
    assert corpus.status().waiting == 1 and "pause" in corpus.status().notes[0]


async def test_the_gap_holds_across_a_restart(site, crawl):
    site.pages(1)
    for asked in (1, 3):
        stop = asyncio.Event()
        await crawl(
            site,
            rate=1.5,
            stop=stop,
            on_progress=lambda _, n=asked, stop=stop: len(site.log) >= n and stop.set(),
        )
    assert len(site.log) >= 2 and min(site.gaps()) > 1 / 1.5 - JITTER


async def test_hosts_of_one_domain_share_a_ceiling(site):
    async def loopback(name):
        return ["127.0.0.1"]

    names = [f"{name}.readthedocs.io" for name in "abcd"]
    profile = RequestProfile({"User-Agent": "test"}, Route(), rate=1, timeout=5)
    async with Network(names, resolver=loopback) as network:
        door = Door(network)
        await asyncio.gather(
            *(door.get(site.url().replace("127.0.0.1", name), profile, {}) for name in names)
        )
    assert len(site.log) == 8
    assert min(site.gaps()) > 1 / 3 - JITTER


async def test_gaps_hold_while_our_own_loop_stalls(site, crawl):
    site.pages(4)

    async def hog():
        while True:
            time.sleep(0.45)
            await asyncio.sleep(0.02)

    stalling = asyncio.create_task(hog())
    await crawl(site, rate=3, max_time=6)
    stalling.cancel()
    assert min(later.at - earlier.at for earlier, later in pairwise(site.log)) > 1 / 3 - JITTER


async def test_links_and_listings_never_lead_to_a_private_address(site, new_site, crawl):
    private = new_site()
    site.sitemap([private.url("/a"), "/moved"], "/map.xml")
    site.redirect("/moved", private.url("/b"))
    corpus = await crawl(site.url("/map.xml"))
    assert private.log == []
    assert corpus.status().skipped["private_address"] == 2


async def test_credentials_and_cookies_stay_with_their_origin(site, new_site, crawl, monkeypatch):
    monkeypatch.setenv("DOCS_TOKEN", "s3cret")
    other = new_site()
    other.page("/out")
    site.page("/", links=["/away"], headers={"Set-Cookie": "tracker=1"})
    site.redirect("/away", other.url("/out"))
    login = {"headers": {"X-Token": "${DOCS_TOKEN}"}, "basic_auth": "me:pw-s3cret", "cookies": "id=s3cret"}
    corpus = await crawl(site, include=other.url("/*"), allow_hosts="127.0.0.2", **login)
    assert corpus.paths() == {"/", "/out"}
    assert all(a.headers["x-token"] == "s3cret" and "id=s3cret" in a.headers["cookie"] for a in site.log)
    assert not any({"x-token", "cookie", "authorization"} & asked.headers.keys() for asked in other.log)
    assert b"s3cret" not in corpus.db.read_bytes()


async def test_a_login_opens_a_private_site(site, crawl):
    page = Reply("<main><h1>Private</h1><p>For staff.</p></main>")
    site.fallback = lambda asked: page if asked.headers.get("x-key") == "k" else Reply("", 401)
    assert (await crawl(site)).why(site.url()).reason == "login"
    assert (await crawl(site, headers="X-Key: k")).paths() == {"/"}
