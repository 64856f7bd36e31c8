"""Names and addresses. Every connection here is to a loopback site of the test's own."""

import asyncio
import socket
import threading

import pytest

from crawler.fetch.door import Door
from crawler.fetch.guard import Guard, is_public
from crawler.fetch.transport.network import Network
from crawler.models import Refusal
from crawler.reasons import Reason
from tests.support.profiles import profile


def answering(*addresses, after=0):
    async def lookup(name):
        lookup.asked.append(name)
        await asyncio.sleep(after)
        return addresses

    lookup.asked = []
    return lookup


def test_which_addresses_count_as_public():
    private = (
        "127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.1 :: ::1 fe80::1"
        " fd00::1 ff02::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 64:ff9b::7f00:1 2002:7f00:1::"
    )
    assert not list(filter(is_public, private.split()))
    assert all(map(is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"]))


def test_of_a_mixed_answer_only_the_public_addresses_are_permitted():
    assert Guard().permitted("docs.test", ["127.0.0.1", "93.184.216.34"]) == ["93.184.216.34"]


@pytest.mark.parametrize("host", ["127.0.0.2", "::1", "localhost", "app.localhost"])
def test_a_proxy_is_not_asked_for_a_host_that_is_plainly_private(host):
    with pytest.raises(Refusal):
        Guard().check_name(host)


@pytest.mark.parametrize("written", ["wiki.test", "WIKI.test:8080", "https://wiki.test/docs/"])
async def test_a_name_with_a_private_address_needs_to_be_allowed(new_site, new_network, written):
    site = new_site(name="wiki.test")
    refused = await new_network(["127.0.0.1"], answering("127.0.0.1"))(site.url())
    assert (refused.reason, site.log) == (Reason.PRIVATE_ADDRESS, [])
    assert (await new_network([written], answering("127.0.0.1"))(site.url())).status == 404


async def test_the_address_that_was_judged_is_the_one_connected_to(new_site, new_network):
    site, lookup = new_site(name="wiki.test"), answering("127.0.0.1")
    send = new_network(["wiki.test"], lookup)
    site.reply_once("/", fault="reset")
    await send(site.url())
    await send(site.url())
    assert (site.asked(), lookup.asked) == (["/", "/"], ["wiki.test"])


async def test_a_dead_address_gives_way_to_the_next(new_site, new_network):
    site = new_site(name="wiki.test")
    assert (await new_network(["wiki.test"], answering("127.0.0.2", "127.0.0.1"))(site.url())).status == 404


@pytest.mark.parametrize("lookup", [answering(), answering("127.0.0.1", after=60)])
async def test_a_name_with_no_answer_in_time_is_unreachable(new_site, new_network, lookup):
    failure = await new_network(["wiki.test"], lookup)(new_site(name="wiki.test").url(), timeout=0.1)
    assert failure.reason is Reason.UNREACHABLE


async def test_slow_look_ups_run_side_by_side(site, new_network, monkeypatch):
    names = [f"host{n}.test" for n in range(100)]
    all_have_asked = threading.Barrier(len(names), timeout=20)

    def getaddrinfo(name, port, type):
        all_have_asked.wait()
        return [(socket.AF_INET, type, 0, "", ("127.0.0.1", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    send = new_network(names)
    replies = await asyncio.gather(*(send(site.url().replace("127.0.0.1", name)) for name in names))
    assert {reply.status for reply in replies} == {404}


async def test_waiting_for_a_free_resolver_is_not_part_of_the_timeout(site, new_network, monkeypatch):
    monkeypatch.setattr("crawler.fetch.transport.network._RESOLVER_THREADS", 1)
    names = [f"host{n}.test" for n in range(15)]
    send = new_network(names, answering("127.0.0.1", after=0.1))
    replies = await asyncio.gather(*(send(site.url().replace("127.0.0.1", n), timeout=1) for n in names))
    assert {reply.status for reply in replies} == {404}


async def test_a_host_that_was_refused_can_be_allowed_while_the_door_is_open(new_site):
    site = new_site(name="wiki.test")
    async with Network([], answering("127.0.0.1")) as network:
        door = Door(network)
        assert (await door.get(site.url(), profile(), {})).reason is Reason.PRIVATE_ADDRESS
        network.allow(["wiki.test"])
        assert (await door.get(site.url(), profile(), {})).status == 404


async def test_all_hosts_share_a_capped_number_of_sockets(site, new_network, monkeypatch):
    monkeypatch.setattr("crawler.fetch.transport.network.socket_allowance", lambda: 3)
    site.page("/", delay=0.03)
    names = [f"host{n}.test" for n in range(8)]
    send = new_network(names, answering("127.0.0.1"))
    addresses = [site.url().replace("127.0.0.1", name) for name in names]
    one_by_one = [await send(url) for url in addresses]
    at_once = await asyncio.gather(*map(send, addresses * 4))
    assert {reply.status for reply in one_by_one + at_once} == {200}
    assert site.most_at_once() <= 3
