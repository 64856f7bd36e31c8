"""Endless URL spaces are cut off, and real ones are not."""

import itertools
import re
import time
import uuid
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.site import Reply, html, prose


def calendar(asked):
    year, month = divmod(int(asked.path.split("/")[2]) * 12 + int(asked.path.split("/")[3]), 12)
    return Reply(html(f"Events in {asked.path[5:]}", "<p>No events.</p>", [f"/cal/{year}/{month + 1}"]))


def facets(asked):
    chosen = {name: values[0] for name, values in parse_qs(urlsplit(asked.path).query).items()}
    pairs = itertools.product(("colour", "size", "sort", "brand", "view"), "abcd")
    links = [
        "/shop?" + "&".join(f"{k}={v}" for k, v in {**chosen, name: value}.items()) for name, value in pairs
    ]
    return Reply(html("Shop", f"<p>Filtered by {chosen}</p><p>{prose('shop')}</p>", links))


def catch_all(asked):
    return Reply(html("Home", prose("home"), [f"/{prose(asked.path + str(n), 1)[:-1]}" for n in range(3)]))


TRAPS = {
    "/cal/2027/1": calendar,
    "/shop?sort=a": facets,
    "/anything": catch_all,
    "/s?visit=1": lambda asked: Reply(html("S", prose("s"), [f"/s?visit={asked.at}"])),
    "/deep/": lambda asked: Reply(html("Deep", prose(asked.path), ["again/"])),
}


@pytest.mark.parametrize("entrance", TRAPS)
async def test_endless_spaces_are_cut_off_within_tens_of_requests(site, crawl, entrance):
    site.page("/", links=[entrance, "/real"])
    site.page("/real")
    site.fallback = lambda asked: (
        Reply("", 404) if asked.path.endswith(("txt", "xml")) else TRAPS[entrance](asked)
    )
    corpus = await crawl(site, max_pages=200)
    assert "/real" in corpus.paths()
    assert len(site.log) < 60
    assert corpus.status().skipped["trap"]


async def test_real_pagination_and_dated_posts_are_not_cut(site, crawl):
    site.page("/", links=["/list?page=0", "/news/2020/01/", "/step/0"])
    for n in range(40):
        site.page(f"/list?page={n}", f"<ul><li>Item {n * 100 + 50}</li></ul>", links=[f"/list?page={n + 1}"])
        site.page(f"/news/{2020 + n}/01/", links=[f"/news/{2021 + n}/01/"])
        site.page(f"/step/{n}", "<p>The same filler.</p>", links=[f"/step/{n + 1}"])
    assert len((await crawl(site)).paths()) == 121


def endless(site, answer):
    site.fallback = lambda a: Reply("no", 404) if a.path.endswith((".txt", ".xml")) else answer(a.path)


async def test_real_pagination_of_link_lists_is_not_cut(site, crawl):
    posts = []
    for n in range(1, 31):
        mine = [f"/kb/{prose((n, k), 1)[:-1]}" for k in range(2)]
        posts += mine
        items = "".join(f'<li><a href="{p}">{prose(p + "t", 4)}</a></li>' for p in mine)
        site.page(
            "/kb" if n == 1 else f"/kb?page={n}",
            f"<ul>{items}</ul>",
            title="All articles",
            links=[f"/kb?page={n + 1}"] if n < 30 else [],
        )
    for p in posts:
        site.page(p)
    assert len(set(posts) - (await crawl(site.url("/kb"))).paths()) == 0


async def test_endless_empty_pagination_is_cut_within_tens(site, crawl):
    site.page("/", links=["/news/page/1/"])
    endless(
        site,
        lambda p: Reply(
            html(
                "News",
                f"<p>Page {p.split('/')[3]}. There are no posts here yet.</p>",
                [f"/news/page/{int(p.split('/')[3]) + 1}/"],
            )
        ),
    )
    await crawl(site, max_pages=200)
    assert len(site.log) < 100


async def test_facets_in_the_path_are_cut_within_tens(site, crawl):
    tags = ["red", "blue", "green", "small", "large", "cheap", "new", "old"]
    site.page("/", links=["/list/"])
    endless(
        site,
        lambda p: Reply(
            html(
                "Examples",
                f"<p>Filtered by {p}</p><p>{prose(1)}</p>",
                [f"{p}{t}/" for t in tags if f"/{t}/" not in p],
            )
        ),
    )
    await crawl(site, max_pages=200)
    assert len(site.log) < 100


@pytest.mark.parametrize("style", ["{p}?s={t}", "/(S({t})){p}"])
async def test_session_ids_under_any_name_are_cut_within_tens(site, crawl, style):
    paths, n = [f"/p{c}" for c in "abcdefghijkl"], itertools.count()

    def answer(path):
        token = uuid.uuid5(uuid.NAMESPACE_URL, str(next(n))).hex[:24]
        own = re.sub(r"/\(S\(\w+\)\)|\?.*", "", path)
        return Reply(html(own, f"<p>{prose(own)}</p>", [style.format(p=p, t=token) for p in paths]))

    endless(site, answer)
    await crawl(site, max_pages=250)
    assert len(site.log) < 100


async def test_a_catch_all_with_relative_links_is_cut(site, crawl):
    endless(
        site,
        lambda p: Reply(
            html(
                "Home",
                f'<p>{prose(1)} <a href="guide/">Guide</a> <a href="api/">API</a> <a href="faq/">FAQ</a></p>',
            )
        ),
    )
    await crawl(site, max_pages=200)
    assert len(site.log) < 100


async def test_a_calendar_with_a_sidebar_of_days(site, crawl):
    site.page("/", links=["/events?ts=1700000000"])

    def answer(p):
        t = int(p.split("=")[1])
        return Reply(
            html(
                "Events",
                f"<h2>{time.strftime('%A %d %B %Y', time.gmtime(t))}</h2><p>No events on this day.</p>",
                [f"/events?ts={t + 86400}", f"/events?ts={t - 86400}"],
            )
        )

    endless(site, answer)
    await crawl(site, max_pages=200)
    assert len(site.log) < 100


async def test_sign_in_links_that_redirect_are_not_fetched_for_every_article(site, crawl):
    paths = [f"/hc/en-us/articles/{n}-x" for n in range(60)]
    site.page("/hc/en-us", links=paths)
    for p in paths:
        site.page(p, links=[f"/hc/en-us/signin?return_to={p}"])
    endless(site, lambda p: Reply("", 302, {"Location": "/access/login"}))
    await crawl(site.url("/hc/en-us"))
    assert sum("signin" in p for p in site.asked()) < 30


async def test_pagination_that_says_noindex_is_followed_to_its_end(site, crawl):
    site.page("/", links=["/news?page=0"])
    for n in range(25):
        links = [f"/post/{prose(n, 1)[:-1]}", f"/news?page={n + 1}"]
        site.page(f"/news?page={n}", title="News", links=links, head='<meta name="robots" content="noindex">')
        site.page(links[0])
    assert len((await crawl(site)).paths()) == 26
