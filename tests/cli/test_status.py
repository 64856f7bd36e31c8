import json
import subprocess
import sys

import pytest

from crawler.store.database import open_writer, transaction
from tests.support.search import MANUAL, write


async def test_status_and_why_account_for_every_url(site, crawl, command, db):
    site.page("/", links=["/a", "/b", "/old", "/locked", "/private"])
    site.page("/a")
    site.page("/b")
    site.redirect("/old", "/a")
    site.status("/locked", 403)
    site.robots("User-agent: *\nDisallow: /private")
    corpus = await crawl(site, ttl="1d")
    corpus.age(2 * 86_400)

    def said(*arguments):
        return " ".join(command(*arguments, "--db", db).stdout.split())

    for expected in (
        "found 6 URLs: 3 stored, 0 waiting, 2 skipped, 1 failed",
        "skipped 1 redirect, 1 robots failed 1 forbidden",
        "2d at most, against a TTL of 1d; 3 past it",
        "3 added, 0 changed, 0 removed",
        f"Needs attention {corpus.status().name} 3 pages not confirmed within the TTL",
    ):
        assert expected in said("status")
    report = json.loads(said("status", "--json"))
    assert report["sources"][0]["skipped"] == {"redirect": 1, "robots": 1}
    assert (report["totals"]["found"], report["cursor"]) == (6, corpus.cursor())

    assert "robots.txt disallows it" in said("why", site.url("/private"))
    assert f"found linked from {site.url()}" in said("why", site.url("/private"))
    assert f"It redirects to {site.url('/a')}. Stored." in said("why", site.url("/old"))
    assert json.loads(said("why", "--json", site.url("/locked")))[0]["reason"] == "forbidden"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["why", "docs.example/new"], 1, "as a source: crawler crawl https://docs.example/new"),
        (["why", "two words"], 2, "not a web address"),
        (["status", "--source", "doc"], 2, "did you mean docs?"),
    ],
)
def test_what_is_unknown_is_said(db, command, arguments, status, message):
    result = command(*arguments, "--db", write(db, MANUAL))
    assert result.exit_code == status
    assert message in result.stderr


@pytest.mark.parametrize("arguments", [["status"], ["why", "docs.example"], ["report"], ["mcp"], ["serve"]])
def test_a_missing_database_is_not_created(db, command, arguments):
    result = command(*arguments, "--db", db)
    assert (result.exit_code, db.exists()) == (2, False)
    assert "start with: crawler crawl" in result.stderr


def test_status_answers_while_a_crawl_writes(db, command):
    with open_writer(write(db, MANUAL)) as writer, transaction(writer):
        writer.execute("DELETE FROM documents")
        assert "3 pages from 1 source" in command("status", "--db", db).stdout


@pytest.mark.parametrize("argument", ["--help", "status"])
def test_the_quick_commands_load_nothing_heavy(db, argument):
    write(db, MANUAL)
    words = [sys.executable, "-X", "importtime", "-m", "crawler", argument]
    log = subprocess.run(words, cwd=db.parent, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in loaded
    assert not loaded & {"asyncio", "httpx", "jinja2", "lxml", "numpy", "rich", "sqlite_utils", "tiktoken"}
