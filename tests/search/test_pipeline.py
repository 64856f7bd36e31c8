"""From a site to an answer, through the commands and the real model."""

import json

from tests.support.site import prose


def guide(*topics):
    return "".join(
        f"<h2 id='part{n}'>Part {n}</h2><p>{prose(n)} {topic}</p>" for n, topic in enumerate(topics)
    )


def test_search_stays_true_through_a_refresh(site, cli):
    site.page("/", links=["/guide", "/gone"])
    site.page("/guide", guide("Apples.", "Pears.", "Plums."))
    site.page("/gone", f"<p>{prose('gone')} Giraffes graze on the savanna.</p>")
    assert "Embedded" in cli("crawl", site.url(), "--rate", 500, "--embed").stderr
    assert site.url("/gone") in cli("search", "giraffes", "-k", 1).stdout

    site.page("/guide", guide("Apples.", "Quinces.", "Plums."))
    site.remove("/gone")
    assert "Embedded 1 chunk " in cli("refresh", "--all", "--embed").stderr
    hits = [json.loads(line) for line in cli("search", "quinces giraffes", "--json").stdout.splitlines()]
    assert hits[0]["link"] == site.url("/guide#part1")
    assert site.url("/gone") not in {hit["url"] for hit in hits}


def test_a_watch_outlives_an_endpoint_that_is_down(site, cli, launch, endpoint):
    site.page("/", guide("Apples."))
    cli("crawl", site.url(), "--rate", 500, "--ttl", 1)
    cli("embed", "--model", "words", "--endpoint", endpoint.url)
    site.page("/", guide("Quinces."))
    # It stays down until that is reported, since a single failure may be tried again within its round.
    endpoint.script = [(402, {}, {"error": "out of credit"})] * 100
    messages = launch("refresh", "--all", "--watch", "--embed", "--max-time", 60).stderr
    assert any("tried again" in line and "out of credit" in line for line in messages)
    endpoint.script.clear()
    assert any("Embedded 1 chunk " in line for line in messages)
