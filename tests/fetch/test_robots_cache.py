"""Known rules stand until a real answer replaces them, and a wall is no robots.txt."""

import gzip

import pytest

from crawler.fetch.replies import status_failure
from crawler.models import Response
from crawler.reasons import Reason
from tests.support.profiles import profile
from tests.support.site import Reply, html

RULES = "User-agent: *\nDisallow: /private\n"
DAY = 86_401
LOGIN = html("Sign in", "<form>\nAllow cookies to go on.\nSitemap of our company\n</form>")
NO_ANSWERS = {
    "401": Reply("No", 401),
    "403": Reply("No", 403),
    "451": Reply("No", 451),
    "empty 202": Reply("", 202),
    "login page": Reply(LOGIN),
    "plain notice": Reply("Down for maintenance", headers={"Content-Type": "text/plain"}),
    "redirect to a login": Reply("", 302, {"Location": "/login"}),
    "redirect to a missing page": Reply("", 302, {"Location": "/maintenance"}),
    "redirect to an empty page": Reply("", 302, {"Location": "/empty"}),
    "loop": Reply("", 302, {"Location": "/robots.txt"}),
}
WALLS = {
    "AWS": Reply("", 202, {"x-amzn-waf-action": "challenge"}),
    "AWS captcha": Reply("", 405, {"x-amzn-waf-action": "captcha"}),
    "Vercel": Reply("", 429, {"x-vercel-mitigated": "challenge", "Retry-After": "60"}),
    "Cloudflare": Reply("", 403, {"cf-mitigated": "challenge"}),
    "Cloudflare, older": Reply(
        gzip.compress(b"<title>Just a moment...", mtime=0), 503, {"Content-Encoding": "gzip"}
    ),
    "Akamai": Reply("<TITLE>Access Denied</TITLE>\n<P>Reference&#32;&#35;18&#46;1", 403),
    "DataDome": Reply('<script src="https://ct.captcha-delivery.com/c.js"></script>', 403),
    "Imperva": Reply("<iframe>Request unsuccessful. Incapsula incident ID: 1</iframe>", 403),
    "Kasada": Reply("", 429, {"x-kpsdk-ct": "1"}),
}


async def verdict(door, site, path="/private"):
    failure = await door.ask_robots(site.url(path), profile())
    return failure and failure.reason


@pytest.fixture
async def known(site, new_door, set_clock):
    """A site whose rules an earlier run read, over a day ago."""
    site.robots(RULES)
    site.file("/login", LOGIN, "text/html")
    site.file("/empty", "")
    assert await verdict(new_door(), site) is Reason.ROBOTS
    set_clock(DAY)
    return site


@pytest.mark.parametrize("answer", NO_ANSWERS)
async def test_known_rules_stand_while_there_is_no_real_answer(known, new_door, answer):
    known.route("/robots.txt", NO_ANSWERS[answer])
    for door in (new_door(), new_door()):
        known.log.clear()
        assert (await verdict(door, known), await verdict(door, known, "/open")) == (Reason.ROBOTS, None)
        assert known.asked()[0] == "/robots.txt"


async def test_known_rules_outlast_a_server_error_and_a_wall(known, new_door):
    for answer, reason in [
        (Reply("", 500), Reason.ROBOTS_UNREADABLE),
        (WALLS["AWS"], Reason.BOT_WALL),
        (NO_ANSWERS["403"], Reason.ROBOTS),
    ]:
        known.route("/robots.txt", answer)
        assert await verdict(new_door(), known) is reason


@pytest.mark.parametrize(
    "answer",
    [Reply("", 404), Reply("", 410), Reply(""), Reply("# Welcome\n"), Reply("User-agent: *\nDisallow:")],
)
async def test_a_real_answer_replaces_them(known, new_door, answer):
    known.route("/robots.txt", answer)
    assert await verdict(new_door(), known) is None


@pytest.mark.parametrize("answer", ["403", "login page"])
async def test_with_no_rules_ever_read_all_is_allowed_but_only_for_now(site, new_door, set_clock, answer):
    site.route("/robots.txt", NO_ANSWERS[answer])
    door = new_door()
    assert (await verdict(door, site), await verdict(door, site), len(site.log)) == (None, None, 1)
    site.robots(RULES)
    set_clock(3_601)
    assert await verdict(door, site) is Reason.ROBOTS


@pytest.mark.parametrize(
    "wall",
    [*WALLS.values(), Reply("<title>Making sure you&#39;re not a bot!</title>")],
    ids=[*WALLS, "Anubis"],
)
async def test_a_wall_is_no_robots_txt(site, new_door, wall):
    site.route("/robots.txt", wall)
    door = new_door()
    for path in ("/a", "/b"):
        assert (await door.get(site.url(path), profile(), {})).reason is Reason.BOT_WALL
    assert site.asked() == ["/robots.txt"]
    site.robots(RULES)
    assert await verdict(new_door(), site) is Reason.ROBOTS


@pytest.mark.parametrize("wall", WALLS)
async def test_a_wall_before_a_page_is_no_throttle(site, new_door, wall):
    site.route("/", WALLS[wall])
    door = new_door()
    assert status_failure(await door.get(site.url(), profile(), {})).reason is Reason.BOT_WALL
    assert not door.pace("127.0.0.1", 500).backoff


@pytest.mark.parametrize(
    ("status", "reason"),
    [(200, None), (403, Reason.FORBIDDEN), (404, Reason.NOT_FOUND), (429, Reason.THROTTLED)],
)
def test_what_a_wall_lets_through_is_the_sites_own_answer(status, reason):
    headers = {"server": "cloudflare", "x-datadome": "protected", "x-iinfo": "1"}
    body = (
        b'<script src="/cdn-cgi/challenge-platform/main.js"></script><script src="/_Incapsula_Resource?a=1">'
    )
    failure = status_failure(Response("http://a.example/", status, headers, body))
    assert (failure and failure.reason) is reason


async def test_rules_dated_in_the_future_are_not_fresh(site, new_door, set_clock):
    assert await verdict(new_door(), site) is None
    site.robots(RULES)
    set_clock(-7_200)
    assert await verdict(new_door(), site) is Reason.ROBOTS


async def test_expiring_forces_a_new_read_even_while_the_clock_stands_still(site, new_door, monkeypatch):
    monkeypatch.setattr("crawler.clock.now", lambda: 1e9)
    site.route("/robots.txt", WALLS["AWS"])
    first = new_door()
    assert await verdict(first, site) is Reason.BOT_WALL
    for door, rules, reason in [(first, RULES, Reason.ROBOTS), (new_door(), "", None)]:
        site.robots(rules)
        door.expire_robots(["127.0.0.1"])
        assert door.known_robots(site.url(), profile()) is None
        assert (await verdict(door, site), await verdict(door, site)) == (reason, reason)
    assert len(site.log) == 3


async def test_a_refresh_whose_robots_txt_is_refused_keeps_out_of_what_was_disallowed(site, crawl, refresh):
    site.robots(RULES)
    site.page("/")
    await crawl(site)
    site.status("/robots.txt", 403)
    site.page("/", "<p>There is more to read now.</p>", links=["/private", "/open"])
    site.page("/private")
    site.page("/open")
    assert (await refresh()).paths() == {"/", "/open"}
    assert "/private" not in site.asked()
