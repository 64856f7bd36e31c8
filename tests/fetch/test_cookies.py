"""A site's cookies go back to that site, by the same exit and login, and only during the run."""

import pytest

from tests.support.profiles import profile
from tests.support.proxies import running_proxies
from tests.support.site import Reply, html, prose


def gated(cookie="pass=s3cret"):
    def answer(asked):
        if cookie in asked.headers.get("cookie", ""):
            return Reply(html(asked.path, f"<p>{prose(asked.path)}</p>", ["/a", "/b"]))
        return Reply("", 302, {"Location": asked.path, "Set-Cookie": f"{cookie}; Path=/"})

    return answer


async def cookie_sent(door, site, asker=None, host="127.0.0.1", path="/echo"):
    await door.get(site.url(path).replace("127.0.0.1", host), asker or profile(), {})
    return site.log[-1].headers.get("cookie")


def sets(site, cookie):
    site.page("/set", headers={"Set-Cookie": cookie})


async def test_a_site_that_wants_a_cookie_first_is_crawled(site, crawl):
    for path in ("/", "/a", "/b"):
        site.route(path, gated())
    corpus = await crawl(site)
    assert corpus.paths() == {"/", "/a", "/b"}
    assert sorted(site.asked_for_pages()) == ["/", "/", "/a", "/b"]
    assert b"s3cret" not in corpus.db.read_bytes()


async def test_a_page_that_redirects_to_itself_for_ever_is_asked_twice(site, new_door):
    site.status("/", 302, {"Location": "/", "Set-Cookie": "a=1"})
    assert (await new_door().get(site.url(), profile(), {})).status == 302
    assert site.asked_for_pages() == ["/", "/"]


async def test_a_redirects_target_gets_the_cookie_and_the_next_run_does_not(site, new_door):
    site.status("/", 302, {"Location": "/echo", "Set-Cookie": "a=gr\xf6\xdfe"})
    door = new_door()
    await cookie_sent(door, site, path="/")
    assert await cookie_sent(door, site) == "a=gr\xf6\xdfe"
    assert await cookie_sent(new_door(), site) is None


@pytest.mark.parametrize(
    ("cookie", "setter", "other", "is_shared"),
    [
        ("a=1", "example.com", "docs.example.com", False),
        ("a=1; Domain=example.com", "login.example.com", "docs.example.com", True),
        ("a=1; Domain=example.org", "docs.example.com", "example.org", False),
        ("a=1; Domain=github.io", "ann.github.io", "bob.github.io", False),
        ("a=1; Secure", "example.com", "example.com", False),
        ("a=1; Path=/set", "example.com", "example.com", False),
        ("a=1; Max-Age=0", "example.com", "example.com", False),
        ("a=1", "wiki", "wiki", True),
    ],
)
async def test_a_cookie_stays_with_its_site(site, new_door, cookie, setter, other, is_shared):
    sets(site, cookie)
    door = new_door(setter, other)
    await cookie_sent(door, site, host=setter, path="/set")
    assert await cookie_sent(door, site, host=other) == ("a=1" if is_shared else None)


async def test_a_cookie_stays_with_its_exit_and_its_login(site, new_door, tmp_path):
    sets(site, "a=1")
    door = new_door()
    with running_proxies(tmp_path) as start:
        first, second = start().url(), start().url()
        await cookie_sent(door, site, profile(proxies=[first]), path="/set")
        assert await cookie_sent(door, site, profile(proxies=[first])) == "a=1"
        for other in (
            profile(),
            profile(proxies=[second]),
            profile(proxies=[first], credentials={"Key": "1"}),
        ):
            assert await cookie_sent(door, site, other) is None
        rotating = profile(proxies=[first, second], rotate="request")
        site.route("/", gated())
        assert (await door.get(site.url(), rotating, {})).status == 200


async def test_a_site_cannot_replace_the_users_cookie(site, new_door):
    member = profile(credentials={"Cookie": "id=ann"}, trusted_origins=frozenset([site.origin]))
    door = new_door()
    for cookie in ("id=nobody", "b=2"):
        sets(site, cookie)
        await cookie_sent(door, site, member, path="/set")
    assert await cookie_sent(door, site, member) == "id=ann; b=2"


async def test_a_language_switcher_does_not_change_the_other_pages(site, new_door):
    site.status("/french", 302, {"Location": "/", "Set-Cookie": "django_language=fr"})
    door = new_door()
    await cookie_sent(door, site, path="/french")
    assert await cookie_sent(door, site) is None
    site.route("/", gated("locale=en"))
    assert (await door.get(site.url(), profile(), {})).status == 200


async def test_cookies_never_outgrow_a_request_header(site, new_door):
    site.fallback = lambda asked: Reply("", headers={"Set-Cookie": f"n{len(site.log)}={'x' * 1_000}"})
    door = new_door()
    sent = [await cookie_sent(door, site) for _ in range(10)]
    assert 4_000 < len(sent[-1]) < 8_000


def test_a_login_follows_its_site_to_https_and_never_back():
    def has_login(trusted, url):
        member = profile(credentials={"Key": "1"}, trusted_origins=frozenset([trusted]))
        return "Key" in member.headers_for(url, {})

    assert has_login("http://wiki.example", "https://wiki.example/")
    assert not has_login("https://wiki.example", "http://wiki.example/")
    assert not has_login("http://wiki.example", "https://wiki.example:8443/")
