"""No lost work."""

import random
import signal
import time
from collections import Counter

import pytest

from crawler.engine.schedule.host import WINDOW
from tests.support.crawled import Crawled
from tests.support.site import prose


def wait_for(condition, process):
    while not condition() and process.poll() is None:
        time.sleep(0.005)


def build_faulty(site, rng):
    paths = sorted(site.pages(60) - {"/"})
    site.sitemap(rng.sample(paths, 30))
    for path in paths:
        shared = f"<h2>Shared</h2><p>{prose(rng.randrange(8))}</p>"
        site.page(
            path, f"<p>{prose(path)}</p>{shared}", links=[f"{path}/copy", f"{path}/moved"][: rng.randrange(3)]
        )
        site.route(f"{path}/copy", site._routes[path])
        site.redirect(f"{path}/moved", rng.choice(paths))
    site.status(paths[0], 404)
    return paths


@pytest.mark.parametrize("seed", [1, 2])
async def test_kills_at_random_moments_end_with_the_unbroken_corpus(site, crawl, launch, db, tmp_path, seed):
    rng = random.Random(seed)
    paths = build_faulty(site, rng)
    unbroken = await crawl(site, db=tmp_path / "unbroken.db")
    site.log.clear()
    flaky = rng.sample(paths, 6)
    for path in flaky:
        site.reply_once(path, **rng.choice([{"status": 500}, {"fault": "reset"}, {"fault": "cut"}]))
    kills = 5
    for _ in range(kills):
        process, target = launch("crawl", site.url(), "--rate", 100), len(site.log) + rng.randrange(25)
        wait_for(lambda target=target: len(site.log) >= target, process)
        time.sleep(rng.random() * 0.05)
        process.kill()
        process.wait()
    resumed = await crawl(site)
    assert resumed.content() == unbroken.content()
    assert resumed.sql("PRAGMA integrity_check") == [("ok",)]
    assert sum(count - 1 for count in Counter(site.asked()).values()) <= kills * WINDOW + len(flaky)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_cleanly_and_the_same_command_carries_on(site, launch, cli, db, number, status):
    paths = site.pages(40)
    process = launch("crawl", site.url(), "--rate", 20)
    wait_for(lambda: len(site.log) > 10, process)
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert Crawled(db).paths() < paths
    assert cli("crawl", "--rate", 200).returncode == 0
    assert Crawled(db).paths() == paths


def test_a_second_crawler_is_refused_in_one_line_while_readers_work(site, launch, cli):
    site.pages(500)
    process = launch("crawl", site.url(), "--rate", 10)
    wait_for(lambda: len(site.log) > 10, process)
    second = cli("crawl", site.url())
    assert (second.returncode, second.stderr) == (
        1,
        "Error: another crawler is already writing to crawl.db\n",
    )
    assert site.url() in cli("export", "pages").stdout
    assert process.poll() is None
