"""Who asks, in tests that use the door with no crawl around it."""

from crawler.fetch.door import RequestProfile
from crawler.models import Route


def profile(rate=500, proxies=(), rotate="host", **terms):
    return RequestProfile({"User-Agent": "test"}, Route(tuple(proxies), rotate=rotate), rate, 10, **terms)
