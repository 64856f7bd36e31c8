"""A page that answers 429 or 503 slows its host, and costs no other page."""

from types import SimpleNamespace

import pytest

from crawler.engine.schedule.health import Health, is_outage
from crawler.models import Failure
from crawler.reasons import Reason
from tests.support.site import Reply, prose


async def test_a_503_on_the_seed_does_not_stop_the_refresh_of_the_rest(site, crawl, refresh):
    site.pages(5)
    await crawl(site)
    site.status("/", 503)
    site.page("/p2", f"<p>{prose('edit')}</p>")
    site.log.clear()
    corpus = await refresh(max_time=30)
    assert prose("edit") in corpus.text()


async def test_a_throttled_sitemap_host_costs_only_itself(new_site, crawl):
    docs, cdn = new_site(), new_site()
    paths = docs.pages(20)
    docs.robots(f"Sitemap: {cdn.url('/sitemap.xml')}\n")
    cdn.status("/sitemap.xml", 429, {"Retry-After": "3600"})
    corpus = await crawl(docs, allow_hosts=["127.0.0.2"], max_time=60)
    assert corpus.paths() == paths


async def test_page_of_a_full_source_is_revisited_after_503s(site, crawl, refresh):
    site.pages(8)
    await crawl(site, max_pages=5)
    site.page("/p1", f"<p>{prose('edit')}</p>")
    site.reply_once("/p1", 503)
    site.reply_once("/p1", 503)
    site._once["/p1"].append(Reply("no", 503))
    await refresh()
    assert prose("edit") in (await refresh(force=True)).text()


async def test_pages_that_always_answer_503_fail_alone(site, crawl):
    paths = site.pages(20)
    site.status("/p0", 503)
    corpus = await crawl(site)
    assert corpus.paths() == paths - {"/p0"}
    assert (corpus.status().failed, corpus.status().waiting) == ({"throttled": 1}, 0)


def test_requests_that_are_throttled_together_get_one_long_pause():
    health, failure = Health(), Failure(Reason.THROTTLED)
    jobs = [SimpleNamespace(id=n, attempts=0) for n in range(4)]
    health.succeeded(jobs[3], now=1)
    for job in jobs[:3]:
        health.failed(job, failure, started=2, now=3)
    assert not health.is_hopeless(pause=120, now=3)
    health.failed(jobs[0], failure, started=3, now=124)
    assert health.is_hopeless(pause=120, now=124)


@pytest.mark.parametrize(
    ("reason", "last_answer", "outage"),
    [(Reason.UNREACHABLE, 9, True), (Reason.UNREACHABLE, 15, False), (Reason.CUT_OFF, 9, False)],
)
def test_an_outage_is_when_hosts_stop_connecting_and_none_answers(reason, last_answer, outage):
    job, healths = SimpleNamespace(id=1, attempts=0), [Health() for _ in "abc"]
    for health in healths:
        health.succeeded(job, now=9)
        health.failed(job, Failure(reason), started=10, now=10)
    assert is_outage(list(zip("abc", healths, strict=True)), last_answer, now=100) == outage


async def test_crawl_delay_holds_from_one_run_to_the_next(site, crawl, refresh):
    site.page("/")
    site.robots("User-agent: *\nDisallow: /*.txt\nDisallow: /*.xml\nCrawl-delay: 1.5")
    await crawl(site)
    await refresh()
    assert len(site.log) == 4
    assert min(site.gaps()) > 1.4
