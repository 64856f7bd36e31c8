"""Proxies give breadth and a country's view. They never raise the pace or get round a block."""

import asyncio
import json
import logging
import re

import pytest

from crawler.models import Route
from crawler.reasons import Reason
from tests.support.proxies import COUNTRIES, PASSWORD, running_proxies, unused_port
from tests.support.site import Reply, html, prose
from tests.support.tls import Authority

TEMPLATE = f"user-country-{{country}}-session-{{session}}:{PASSWORD}"


@pytest.fixture
def authority(tmp_path, monkeypatch):
    authority = Authority(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", authority.file)
    return authority


@pytest.fixture
def new_proxy(tmp_path):
    with running_proxies(tmp_path) as start:
        yield start


@pytest.fixture
def secure_site(new_site, authority):
    return new_site(tls=authority.server())


@pytest.fixture
def impatient(monkeypatch):
    """Give up at once on a host that was never reached."""
    monkeypatch.setattr("crawler.engine.schedule.health._GRACE_IF_NEVER_REACHED", 0)


def clients(*sites):
    return {asked.client for site in sites for asked in site.log}


def dead():
    return f"http://127.0.0.1:{unused_port()}"


def localise(site):
    def by_country(reply):
        return lambda asked: reply(next(c for c, address in COUNTRIES.items() if address == asked.client))

    shared = f"<h2>Terms</h2><p>{prose('terms', 150)}</p><h2>Price</h2>"
    site.route(
        "/", by_country(lambda c: Reply(html("Shop", f"{shared}<p>{c} {prose(c, 150)}</p>", ["/wine"])))
    )
    site.route("/robots.txt", by_country(lambda c: Reply("User-agent: *\nDisallow: /wine" * (c == "fr"))))
    site.page("/wine")


@pytest.mark.parametrize("kind", ["tinyproxy", "microsocks", "https gateway"])
async def test_plain_and_secure_sites_through_a_proxy(
    secure_site, new_site, new_proxy, authority, crawl, kind
):
    proxy = new_proxy(tls=authority.server()) if kind == "https gateway" else new_proxy(kind)
    sites = [secure_site, new_site()]
    for site in sites:
        site.pages(4)
    corpus = await crawl(*sites, proxy=proxy.url())
    assert (len(corpus.pages()), clients(*sites)) == (10, {proxy.address})
    assert not any("proxy-authorization" in asked.headers for site in sites for asked in site.log)


@pytest.mark.parametrize("kind", ["tinyproxy", "microsocks", "gateway"])
async def test_with_a_wrong_password_the_source_waits_and_says_so(
    secure_site, new_site, new_proxy, crawl, impatient, kind
):
    sites = [secure_site, new_site()]
    corpus = await crawl(*sites, proxy=new_proxy(kind).url("user:wrong"))
    assert not clients(*sites)
    for status in corpus.read("status"):
        assert (status.waiting, status.failed) == (1, {})
        assert "refused the login" in status.notes[0]


async def test_hosts_are_spread_over_the_exits_and_each_keeps_its_own(new_site, new_proxy, crawl, tmp_path):
    sites, proxies = [new_site() for _ in range(4)], [new_proxy(), new_proxy()]
    for site in sites:
        site.pages(4)
    listed = tmp_path / "proxies.txt"
    listed.write_text("".join(f"127.0.0.1:{proxy.port}:user:{PASSWORD}\r\n" for proxy in proxies))
    await crawl(*sites, proxy_file=str(listed))
    assert sorted([*clients(site)] for site in sites) == sorted([proxy.address] for proxy in proxies * 2)


async def test_a_block_never_changes_the_exit(site, new_proxy, crawl):
    site.pages(4)
    site.status("/p1", 403)
    site.reply_once("/p2", 429, {"Retry-After": "0"})
    corpus = await crawl(site, proxy=[new_proxy().url(TEMPLATE), new_proxy().url(TEMPLATE)], country="de")
    assert (len(clients(site)), site.asked().count("/p1"), corpus.status().stored) == (1, 1, 4)


async def test_rotation_takes_a_new_tunnel_for_each_request(secure_site, new_proxy, crawl):
    secure_site.pages(9)
    gateway = new_proxy()
    await crawl(secure_site, proxy=gateway.url(TEMPLATE), country="de", rotate="request")
    assert len(set(gateway.logins)) == len(gateway.logins) == len(secure_site.log) > 10


async def test_one_pace_holds_across_exits_and_countries(site, new_proxy, crawl):
    site.pages(1)
    proxies = [new_proxy().url(TEMPLATE), new_proxy().url(TEMPLATE)]
    await crawl(site, proxy=proxies, country="de,fr,us", rotate="request", rate=10)
    assert clients(site) == set(COUNTRIES.values())
    assert site.log[-1].at - site.log[0].at > (len(site.log) - 2) / 10


@pytest.mark.parametrize("fault", ["dead", 407, 502, "silent"])
async def test_the_work_of_a_failed_exit_moves_on_at_no_cost(secure_site, new_proxy, crawl, fault):
    paths, sound = secure_site.pages(3), new_proxy()
    broken = dead() if fault == "dead" else new_proxy(fault=fault).url()
    corpus = await crawl(secure_site, proxy=[broken, sound.url()], timeout=2)
    assert (corpus.paths(), clients(secure_site)) == (paths, {sound.address})
    assert len(secure_site.log) == len(set(secure_site.asked()))


async def test_an_exit_that_dies_midway_hands_over(site, new_proxy, crawl):
    paths, first, second = site.pages(6), new_proxy("microsocks"), new_proxy("tinyproxy")
    site.route("/p0", lambda asked: first.close() or Reply(html("Last", f"<p>{prose('last')}</p>")))
    corpus = await crawl(site, proxy=[first.url(), second.url()])
    assert (corpus.paths(), clients(site)) == (paths, {first.address, second.address})


async def test_a_dead_site_is_not_tried_through_a_whole_list(secure_site, new_proxy, crawl, impatient):
    gateway = new_proxy()
    secure_site.stop()
    await crawl(secure_site, proxy=[gateway.url(f"user{n}:{PASSWORD}") for n in range(100)])
    assert 0 < len(gateway.logins) < 10


async def test_a_page_that_never_answers_is_not_blamed_on_the_exit(site, new_proxy, crawl):
    site.pages(2)
    site.route("/p1", Reply(fault="hang"))
    status = (await crawl(site, proxy=new_proxy().url(), timeout=1)).status()
    assert (status.failed, status.waiting, status.stored) == ({"timeout": 1}, 0, 2)


async def test_countries_lie_side_by_side_and_share_equal_passages(
    secure_site, new_proxy, crawl, refresh, cli
):
    localise(secure_site)
    gateway = new_proxy()
    settings = {"proxy": gateway.url(TEMPLATE.replace("{country}", "{COUNTRY}"))}
    corpus = await crawl(secure_site, country="DE,fr", accept_language="de-CH", **settings)
    assert sorted((page.country, page.title) for page in corpus.pages()) == [
        *(("de", "Page /wine"), ("de", "Shop"), ("fr", "Shop"))
    ]
    [terms] = [chunk for chunk in corpus.chunks() if prose("terms")[:40] in chunk.text]
    assert terms.countries == ["de", "fr"]
    assert len(set(gateway.logins)) == 2
    assert all(re.match(r"user-country-(DE|FR)-session-\d{8}:", login) for login in gateway.logins)
    assert {asked.headers["accept-language"] for asked in secure_site.log} == {"de-CH"}

    exported = cli("export", "chunks", "--country", "fr").stdout
    assert sorted(json.loads(line)["countries"] for line in exported.splitlines()) == [["de", "fr"], ["fr"]]
    for country, found in (("de", True), ("fr", False)):
        hits = corpus.read("search", prose("de", 5), country=country)
        assert any(prose("de", 5)[:-1] in hit.text for hit in hits) is found

    secure_site.log.clear()
    await refresh(**settings)
    assert [asked.status for asked in secure_site.log if asked.path == "/"] == [304, 304]


async def test_a_country_with_no_exit_waits_and_borrows_no_other(site, new_proxy, crawl, impatient):
    site.pages(1)
    german, unlabelled = new_proxy(), new_proxy()
    corpus = await crawl(
        site, proxy=[unlabelled.url(), f"{german.url()}#de", f"{dead()}#fr"], country="de,fr,us"
    )
    assert (clients(site), {page.country for page in corpus.pages()}) == ({german.address}, {"de"})
    french, american = corpus.status().notes
    assert "connection refused" in french and "#us" in american


async def test_a_country_with_no_proxy_at_all_does_not_go_direct(site, crawl, impatient):
    assert (await crawl(site, country="de")).why(site.url()).reason == "no_exit"
    assert site.log == []


@pytest.mark.parametrize("given_as", ["literal", "variable", "CRAWLER_PROXY", "file"])
async def test_a_later_run_without_its_proxy_does_not_go_direct(
    site, new_proxy, crawl, refresh, monkeypatch, tmp_path, given_as
):
    paths, proxy, listed = site.pages(1), new_proxy(), tmp_path / "proxies.txt"
    variable = "CRAWLER_PROXY" if given_as == "CRAWLER_PROXY" else "OUR_PROXY"
    monkeypatch.setenv(variable, proxy.url())
    listed.write_text(proxy.url())
    ways = {
        "literal": {"proxy": proxy.url()},
        "variable": {"proxy": "${OUR_PROXY}"},
        "file": {"proxy_file": str(listed)},
    }
    await crawl(site, **ways.get(given_as, {}))
    monkeypatch.delenv(variable)
    listed.unlink()
    site.log.clear()
    for corpus in (await refresh(), await crawl()):
        assert (site.log, corpus.paths()) == ([], paths)
        assert "waiting" in corpus.status().notes[0]
    monkeypatch.setenv(variable, proxy.url())
    listed.write_text(proxy.url())
    await refresh(**ways.get(given_as, {}))
    assert clients(site) == {proxy.address}


async def test_a_refresh_whose_exit_is_dead_keeps_every_page(site, new_proxy, crawl, refresh, impatient):
    paths, proxy = site.pages(2), new_proxy("tinyproxy")
    await crawl(site, proxy=proxy.url())
    proxy.close()
    site.log.clear()
    corpus = await refresh(proxy=proxy.url())
    assert (site.log, corpus.paths()) == ([], paths)
    assert "no proxy works" in corpus.status().notes[0]


async def test_the_usual_variables_apply_when_no_proxy_is_set(
    secure_site, new_site, new_proxy, crawl, monkeypatch
):
    exempt, proxy = new_site(), new_proxy("tinyproxy")
    for name, value in {
        "https_proxy": proxy.url(),
        "http_proxy": proxy.url(),
        "no_proxy": "127.0.0.2",
    }.items():
        monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv(name.upper(), value)
    await crawl(secure_site, exempt)
    assert (clients(secure_site), clients(exempt)) == ({proxy.address}, {"127.0.0.1"})


def test_no_secret_is_stored_or_shown(site, new_proxy, cli, tmp_path, monkeypatch):
    site.pages(2)
    site.status("/p1", 401)
    proxy = new_proxy("tinyproxy")
    monkeypatch.setenv("TOKEN", PASSWORD)
    secrets = [
        *("--proxy", f"127.0.0.1:{unused_port()}:user:{PASSWORD}", "--proxy", proxy.url()),
        *("--cookie", f"id={PASSWORD}", "--header", "X-Key: ${TOKEN}"),
    ]
    seed = site.url().replace("://", f"://ann:{PASSWORD}@")
    runs = [
        cli("crawl", seed, "--rate", 500, *secrets),
        cli("refresh", "--all"),
        cli("crawl", seed, "--proxy", f"http://user:{PASSWORD}@127.0.0.1:99999"),
        cli("status", "--json"),
        cli("export", "chunks"),
    ]
    assert (runs[0].returncode, runs[2].returncode, clients(site)) == (0, 2, {proxy.address})
    assert PASSWORD not in "".join(run.stdout + run.stderr for run in runs)
    assert PASSWORD.encode() not in b"".join(file.read_bytes() for file in tmp_path.glob("crawl.db*"))


async def test_no_secret_is_logged(secure_site, new_proxy, crawl, caplog):
    secure_site.pages(1)
    caplog.set_level(logging.DEBUG)
    proxies = [new_proxy(fault=407).url(), new_proxy("microsocks").url()]
    await crawl(secure_site, proxy=proxies, cookies=f"id={PASSWORD}")
    assert caplog.text and PASSWORD not in caplog.text


@pytest.fixture
async def choosy_proxy():
    """A gateway that answers 402 for 127.0.0.2, and speaks for any other plain site itself."""

    async def serve(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        declined = f"402 No\r\nX-Error-Description: {PASSWORD} needs a plan for this site"
        status = declined if b"127.0.0.2" in head else "200 OK"
        writer.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n".encode())
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        yield Route((f"http://user:{PASSWORD}@127.0.0.1:{server.sockets[0].getsockname()[1]}",))


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_proxy_that_declines_one_site_serves_the_others(new_network, choosy_proxy, scheme):
    send = new_network(["127.0.0.1", "127.0.0.2"])
    for _ in range(4):
        failure = await send(f"{scheme}://127.0.0.2/", route=choosy_proxy)
        assert failure.reason is Reason.NO_EXIT
        assert failure.detail.endswith("it answered 402 for this site: *** needs a plan for this site")
        assert (await send("http://127.0.0.1/", route=choosy_proxy)).status == 200


async def test_a_proxys_own_error_page_is_not_taken_for_the_sites(site, new_proxy, send):
    site.stop()
    failure = await send(site.url(), route=Route((new_proxy("tinyproxy").url(),)))
    assert "proxy 127.0.0.1" in failure.detail


async def test_failed_handshakes_give_their_sockets_back(secure_site, new_proxy, new_network, monkeypatch):
    monkeypatch.setattr("crawler.fetch.transport.network.socket_allowance", lambda: 1)
    send, socks = new_network(), new_proxy("microsocks")
    for proxy in (
        socks.url("user:wrong"),
        new_proxy(fault="silent").url(),
        new_proxy(fault=502).url(),
        dead(),
    ):
        assert (await send(secure_site.url(), route=Route((proxy,)), timeout=0.2)).reason is Reason.NO_EXIT
    assert (await asyncio.wait_for(send(secure_site.url(), route=Route((socks.url(),))), 20)).status == 404
