"""What became of each URL, as an export."""

import csv
import json

import pytest

import crawler
from crawler.export.columns import URLS


@pytest.fixture
async def names(new_site, crawl):
    sites = [new_site() for _ in range(3)]
    for site in sites:
        site.page("/", links=["/a", "/locked", "/gone", "/private"])
        site.page("/a")
        site.status("/locked", 403)
        site.robots("User-agent: *\nDisallow: /private")
    return [status.name for status in (await crawl(*sites)).read("status")]


async def test_the_rows_are_those_that_status_counts(names, command, db):
    def rows(*options):
        return [*map(json.loads, command("export", "urls", *options, "--db", db).stdout.splitlines())]

    totals = json.loads(command("status", "--json", "--db", db).stdout)["totals"]
    for state in ("stored", "skipped", "failed", "waiting"):
        assert len(rows("--state", state)) == totals[state]
    first, second = rows("--reason", "forbidden", "--source", names[0], "--source", names[2])
    assert tuple(first) == URLS and second["source"] == names[2]
    assert (first["url"], first["found_on"]) == (f"http://{names[0]}/locked", f"http://{names[0]}/")
    assert (first["state"], first["detail"], first["country"]) == ("failed", "HTTP 403", None)
    assert first["visited_at"].endswith("Z")
    for wrong, hint in ((["--reason", "forbiden"], "forbidden"), (["--format", "markdown"], "export pages")):
        result = command("export", "urls", *wrong, "--db", db)
        assert result.exit_code == 2 and hint in result.stderr
    with crawler.Corpus(db) as corpus, pytest.raises(crawler.UsageError, match="choose from waiting"):
        corpus.urls(state="stale")


async def test_a_sites_words_are_not_a_formula_in_a_spreadsheet(site, crawl, command, db):
    site.page("/")
    (await crawl(site)).sql("UPDATE urls SET detail = '=1+1'")
    [row] = csv.DictReader(command("export", "urls", "--format", "csv", "--db", db).stdout.splitlines())
    assert row["detail"] == "'=1+1"


async def test_a_page_whose_refresh_failed_is_among_the_failed(site, crawl, refresh, db):
    site.page("/", links=["/a"])
    site.page("/a")
    await crawl(site)
    site.status("/a", 403)
    await refresh(all=True)
    with crawler.Corpus(db) as corpus:
        [row] = corpus.urls(state="failed")
        assert (row.url, row.state, row.reason) == (site.url("/a"), "stored", "forbidden")
        assert len(list(corpus.urls(state="stored"))) == 2
