"""with_scrapy.py SEEDS DB RATE: the same job on Scrapy, resumable through its job directory."""

import asyncio
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import urlsplit

import pipeline
from scrapy import Request
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import TextResponse
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import SitemapSpider

seeds, db, rate = Path(sys.argv[1]).read_text().split(), sys.argv[2], float(sys.argv[3])
links = LinkExtractor()


class Docs(SitemapSpider):
    name = "docs"
    sitemap_urls = tuple(seed + "robots.txt" for seed in seeds)
    allowed_domains = tuple(urlsplit(seed).hostname for seed in seeds)

    async def parse(self, response: TextResponse) -> AsyncIterator[Request]:
        for link in links.extract_links(response):
            yield response.follow(link.url.partition("#")[0])
        rows = await asyncio.wrap_future(pool.submit(pipeline.process, response.url, response.body))
        store.save(response.url, rows)


with pipeline.make_pool() as pool:
    store = pipeline.Store(db)
    process = AsyncCrawlerProcess(
        {
            "USER_AGENT": pipeline.USER_AGENT,
            "ROBOTSTXT_OBEY": True,
            "LOG_LEVEL": "WARNING",
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "COOKIES_ENABLED": False,  # also keeps tldextract from downloading its suffix list
            "CONCURRENT_REQUESTS": 100,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
            "DOWNLOAD_DELAY": 1 / rate if rate < 1000 else 0,
            "DOWNLOAD_DELAY_JITTER": 0,
            "JOBDIR": db + ".job",
        }
    )
    process.crawl(Docs)
    process.start()
