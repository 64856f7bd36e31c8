"""The gaps between requests, for a host and for its domain. They are only ever checked from below."""

import asyncio
import time
from itertools import pairwise

from crawler.fetch.pace import Pace
from tests.support.profiles import profile
from tests.support.site import Reply

HOSTS = [f"{name}.readthedocs.io" for name in "abcde"]


async def requests(pace, connect_times):
    """When requests that take so long to connect get their turns, and when they leave."""
    turns, departures = [], []

    async def request(connect_time):
        async with pace.permit():
            turns.append(time.monotonic())
            await asyncio.sleep(connect_time)
            await pace.depart()
            departures.append(pace.last_departure)

    await asyncio.gather(*map(request, connect_times))
    return turns, departures


async def test_a_slow_connection_followed_by_a_quick_one_keeps_the_gap():
    _, departures = await requests(Pace(0.1, None), [0.09, 0, 0.15, 0])
    assert min(later - earlier for earlier, later in pairwise(departures)) >= 0.1


async def test_connections_are_opened_one_turn_at_a_time():
    started = time.monotonic()
    turns, _ = await requests(Pace(0.1, None), [0.35] * 4)
    assert all(turn - started > 0.099 * n for n, turn in enumerate(turns))


async def test_a_longer_interval_holds_from_the_very_next_turn():
    pace = Pace(0.01, None)
    _, [first] = await requests(pace, [0])
    pace.obey_crawl_delay(0.2)
    [turn], _ = await requests(pace, [0])
    assert turn - first > 0.19


async def test_the_wait_at_departure_comes_between_connecting_and_writing(site, new_door, monkeypatch):
    door, asker = new_door(), profile(rate=2)
    await door.ask_robots(site.url(), asker)
    await door.release("127.0.0.1")
    loop = asyncio.get_running_loop()
    connect, delays = loop.create_connection, [0.45]

    async def connect_slowly_once(*arguments):
        await asyncio.sleep(delays.pop() if delays else 0)
        return await connect(*arguments)

    monkeypatch.setattr(loop, "create_connection", connect_slowly_once)
    await asyncio.gather(*(door.get(site.url(path), asker, {}) for path in ("/a", "/b")))
    assert min(site.gaps()) > 0.35


async def ask(door, site, host):
    return await door.get(site.url().replace("127.0.0.1", host), profile(), {})


def delay(door, host):
    return door.pace(host, 500).delay()


async def test_a_domain_pauses_once_several_of_its_hosts_throttle(site, new_door):
    site.fallback = lambda asked: Reply("", 429, {"Retry-After": "3600" if len(site.log) == 1 else "30"})
    door = new_door(*HOSTS)
    for host in HOSTS[:2]:
        await ask(door, site, host)
    assert delay(door, HOSTS[3]) < 1
    await ask(door, site, HOSTS[2])
    for run in (door, new_door(*HOSTS)):
        assert 20 < delay(run, HOSTS[4]) <= 30
        assert delay(run, "docs.example.com") < 1
    waiting = asyncio.create_task(ask(door, site, HOSTS[3]))
    await asyncio.wait([waiting], timeout=0.2)
    waiting.cancel()
    assert len(site.log) == 3


async def test_after_a_domains_pause_one_throttle_renews_it_until_a_good_reply(site, new_door, set_clock):
    site.status("/", 429, {"Retry-After": "30"})
    door = new_door(*HOSTS)
    for host in HOSTS[:3]:
        await ask(door, site, host)
    set_clock(31)
    door = new_door(*HOSTS)
    await ask(door, site, HOSTS[3])
    assert delay(door, HOSTS[4]) > 20
    set_clock(62)
    door = new_door(*HOSTS)
    site.reply_once("/")
    await ask(door, site, HOSTS[4])
    await ask(door, site, HOSTS[4])
    assert delay(door, "f.readthedocs.io") < 1


async def test_a_clock_that_is_set_back_does_not_lengthen_a_pause(site, new_door, set_clock):
    site.status("/", 429, {"Retry-After": "30"})
    await ask(new_door(), site, "127.0.0.1")
    set_clock(-7_200)
    assert 20 < delay(new_door(), "127.0.0.1") <= 30
    set_clock(-7_200 + 31)
    assert delay(new_door(), "127.0.0.1") < 1
