import time

import pytest

from crawler import clock
from crawler.fetch.door import Door
from crawler.fetch.transport.network import Network
from crawler.models import Request
from crawler.store.database import open_writer
from crawler.store.politeness import HostState


class Unpaced:
    async def depart(self):
        pass

    def departed(self):
        pass


@pytest.fixture
async def new_network():
    """Gives a function that sends one request. Only 127.0.0.1 may be private unless others are named."""
    networks = []

    def start(allowed=("127.0.0.1",), resolver=None):
        networks.append(network := Network(allowed, resolver))
        return lambda url, **terms: network.send(Request(url, **terms), Unpaced())

    yield start
    for network in networks:
        await network.__aexit__()


@pytest.fixture
def send(new_network):
    return new_network()


@pytest.fixture
async def new_door(db, monkeypatch):
    """Gives a function that opens the door of one more run. Every name that it is given is 127.0.0.1."""

    async def loopback(name):
        return ["127.0.0.1"]

    def start(*names):
        networks.append(Network(["127.0.0.1", "127.0.0.2", *names], loopback))
        return Door(networks[-1], HostState(connection))

    networks = []
    monkeypatch.setenv("no_proxy", "*")
    with open_writer(db, create=True) as connection:
        yield start
    for network in networks:
        await network.__aexit__()


@pytest.fixture
def set_clock(monkeypatch):
    """Gives a function that sets the date so many seconds from the true one."""
    return lambda seconds: monkeypatch.setattr(clock, "now", lambda: time.time() + seconds)
