"""with_httpx.py SEEDS DB RATE: the leanest hand-made crawler, with no retries, resume or index."""

import asyncio
import ssl
import sys
from pathlib import Path
from urllib.parse import urljoin

import httpx
import lxml.etree
import lxml.html
import pipeline
from aiolimiter import AsyncLimiter
from protego import Protego

seeds, db, rate = Path(sys.argv[1]).read_text().split(), sys.argv[2], float(sys.argv[3])


def work(url: str, body: bytes) -> tuple[list[pipeline.Row], list[str]]:
    hrefs = {href.partition("#")[0] for href in lxml.html.fromstring(body).xpath("//a/@href")}
    return pipeline.process(url, body), [urljoin(url, href) for href in hrefs]


async def crawl_site(root: str, tls: ssl.SSLContext) -> None:
    limiter, seen = AsyncLimiter(1, 1 / rate), set()
    async with httpx.AsyncClient(
        verify=tls, headers={"User-Agent": pipeline.USER_AGENT}, timeout=30
    ) as client:

        async def get(url: str) -> httpx.Response:
            async with limiter:
                return await client.get(url)

        robots = Protego.parse((await get(root + "robots.txt")).text)
        queue: list[str] = []
        for sitemap in robots.sitemaps:
            queue += [loc.text for loc in lxml.etree.fromstring((await get(sitemap)).content).iter("{*}loc")]
        for url in queue:
            if url in seen or not url.startswith(root) or not robots.can_fetch(url, pipeline.USER_AGENT):
                continue
            seen.add(url)
            if (response := await get(url)).status_code == 200:
                rows, links = await asyncio.wrap_future(pool.submit(work, url, response.content))
                store.save(url, rows)
                queue += links


async def main() -> None:
    tls = ssl.create_default_context()
    await asyncio.gather(*(crawl_site(root, tls) for root in seeds))


with pipeline.make_pool() as pool:
    store = pipeline.Store(db)
    asyncio.run(main())
