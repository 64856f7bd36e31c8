"""CPU time of one plain HTTP request through the door, with nginx on loopback."""

import asyncio
import time

from benchmarks import measure, testweb
from crawler import urls
from crawler.fetch.door import Door, RequestProfile
from crawler.fetch.transport.network import Network
from crawler.models import Response, Route

PROFILE = RequestProfile({"User-Agent": "polite-crawler/0.1"}, Route(), rate=1e6, timeout=30)
HEADERS = {"Accept": "text/html,*/*;q=0.8"}


async def microseconds(addresses: list[str], reconnect: bool) -> float:
    async with Network(set(map(urls.host, addresses))) as network:
        door = Door(network)
        started = time.process_time()
        for url in addresses:
            # A crawl asks about robots.txt when it takes a URL from the queue, and again at the visit.
            door.known_robots_failure(url, PROFILE)
            await door.ask_robots(url, PROFILE)
            reply = await door.get(url, PROFILE, HEADERS)
            assert isinstance(reply, Response) and reply.status == 200, reply
            if reconnect:
                await door.release(urls.host(url))
        return 1e6 * (time.process_time() - started) / len(addresses)


def main() -> None:
    parser = measure.parser(__doc__)
    testweb.add_options(parser, sites=4, pages=50)
    parser.add_argument("--rounds", type=int, default=25, help="how often each page is fetched")
    args = parser.parse_args()
    with measure.scratch() as folder, testweb.serving(folder / "web", args) as web:
        addresses = (web / "expected.txt").read_text().split() * args.rounds
        measure.figures(
            {
                "CPU µs on a kept connection": asyncio.run(microseconds(addresses, reconnect=False)),
                "CPU µs on a new connection": asyncio.run(microseconds(addresses, reconnect=True)),
            }
        )


if __name__ == "__main__":
    main()
