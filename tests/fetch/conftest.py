import pytest

from crawler.fetch.transport.network import Network
from crawler.models import Request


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
