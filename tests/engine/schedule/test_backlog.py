"""Slow workers stop requests, so that what waits in memory stays bounded however many hosts there are."""

from concurrent.futures import Executor, Future

import crawler
from crawler.engine.schedule import scheduler
from tests.support.site import prose


class Stalled(Executor):
    """Takes work and never does it."""

    def submit(self, job, /, *arguments, **keywords):
        return Future()


async def test_with_stalled_workers_many_hosts_stop_at_the_backlog_limit(new_site, crawl, monkeypatch, db):
    sites = [new_site() for _ in range(8)]
    for site in sites:
        site.sitemap(site.pages(8), "/pages.xml")
    await crawl(*(site.url("/pages.xml") for site in sites), max_pages=1)
    for site in sites:
        site.log.clear()
        for n in range(8):
            site.page(f"/p{n}", f"<p>{prose(n, 5_000)}</p>")
    monkeypatch.setattr(scheduler, "_BACKLOG_BYTES", 100_000)
    monkeypatch.setattr(scheduler, "_DRAIN_SECONDS", 0)
    monkeypatch.setattr("crawler.fetch.pace.MOST_IN_FLIGHT", 1)
    await crawler.crawl(db=db, cluster=Stalled(), max_time=1.5, max_pages=100)
    # Each host's window would take four. The limit is reached with the first answers.
    assert 0 < sum(len(site.asked_for_pages()) for site in sites) <= 2 * len(sites)
