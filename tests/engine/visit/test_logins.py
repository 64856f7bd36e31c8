"""A login goes to its source's origin, and to no other."""

import base64

import pytest

import crawler
from crawler.engine.dry_run import dry_run
from tests.support.site import Reply, html, prose

SECRET = "t0ken-of-ours"
BASIC = "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode()
LOGINS = {"headers": {"X-Api-Key": SECRET}, "basic_auth": f"ann:{SECRET}", "cookies": f"id={SECRET}"}


def lock(site, header, value):
    def answer(asked):
        if asked.headers.get(header) != value:
            return Reply("Who are you?", 401)
        if asked.path not in ("/", "/a"):
            return Reply("Nothing here", 404)
        return Reply(html(asked.path, f"<p>{prose(asked.path)}</p>", ["/a"]))

    site.fallback = answer


def logins_seen(site):
    return {name for asked in site.log for name in asked.headers} & {"x-api-key", "authorization", "cookie"}


@pytest.mark.parametrize(
    ("setting", "header", "value"),
    [
        ("headers", "x-api-key", SECRET),
        ("basic_auth", "authorization", BASIC),
        ("cookies", "cookie", f"id={SECRET}"),
    ],
)
async def test_a_locked_site_says_so_and_opens_with_the_login(site, crawl, setting, header, value):
    lock(site, header, value)
    assert (await crawl(site)).why(site.url()).reason == "login"
    assert (await crawl(site, **{setting: LOGINS[setting]})).paths() == {"/", "/a"}


async def test_a_login_crosses_to_no_other_host_or_port(site, new_site, crawl):
    others = [new_site(), new_site("127.0.0.1")]
    site.redirect("/robots.txt", others[0].url("/rules.txt"))
    site.page("/", links=["/to0", "/to1", *(other.url("/linked") for other in others)])
    for n, other in enumerate(others):
        site.redirect(f"/to{n}", other.url("/target"))
    await crawl(site, include=["http://*"], allow_hosts=["127.0.0.2"], **LOGINS)
    assert all(asked.headers["authorization"] == BASIC for asked in site.log)
    for other in others:
        assert {"/target", "/linked"} <= set(other.asked())
        assert not logins_seen(other)


async def test_a_seed_that_redirects_elsewhere_leaves_its_login_behind(site, new_site, crawl, refresh):
    other = new_site("127.0.0.1")
    paths = other.pages(2, "/docs/")
    site.redirect("/docs/", other.url("/docs/"))
    assert (await crawl(site.url("/docs/"), **LOGINS)).paths() == paths
    await refresh(**LOGINS)
    assert not logins_seen(other)


async def test_a_login_belongs_to_one_source_of_an_origin(site, crawl, tmp_path):
    site.page("/ours/")
    site.page("/open/")
    seeds = tmp_path / "seeds.toml"
    seeds.write_text(
        f'[[source]]\nurl = "{site.url("/ours/")}"\ncookies = "id={SECRET}"\n'
        f'[[source]]\nurl = "{site.url("/open/")}"\n'
    )
    await crawl(seeds)
    cookies = {asked.path: asked.headers.get("cookie") for asked in site.log}
    assert (cookies["/ours/"], cookies["/open/"]) == (f"id={SECRET}", None)


async def test_a_refresh_without_the_secret_waits_and_keeps_the_pages(site, crawl, refresh, monkeypatch):
    lock(site, "x-api-key", SECRET)
    monkeypatch.setenv("WIKI_KEY", SECRET)
    await crawl(site, headers=["X-Api-Key: ${WIKI_KEY}"])
    site.log.clear()
    monkeypatch.delenv("WIKI_KEY")
    corpus = await refresh()
    assert (site.log, corpus.paths()) == ([], {"/", "/a"})
    assert "WIKI_KEY" in corpus.status().notes[0]
    monkeypatch.setenv("WIKI_KEY", SECRET)
    await refresh()
    assert {asked.status for asked in site.log if asked.path in ("/", "/a")} == {304}


async def test_a_login_on_the_command_line_reaches_one_site(site, new_site, crawl, refresh):
    public, login = new_site(), {"Authorization": "Bearer t0ken"}
    site.page("/")
    public.page("/")
    with pytest.raises(crawler.UsageError, match="a login is for one site"):
        await crawl(site, public, headers=login)
    await crawl(site, headers=login)
    await crawl(public)
    site.log.clear()
    await refresh(headers=login)
    assert {asked.headers.get("authorization") for asked in site.log} == {"Bearer t0ken"}
    assert {asked.headers.get("authorization") for asked in public.log} == {None}


async def test_a_dry_run_keeps_to_a_sources_remembered_terms(site, crawl, db):
    site.page("/")
    await crawl(site, user_agent="remembered/1.0")
    await dry_run([site.url()], db)
    assert site.asked().count("/robots.txt") == 2
    assert {asked.headers["user-agent"] for asked in site.log} == {"remembered/1.0"}
