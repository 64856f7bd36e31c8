import json

import pytest

import crawler
from tests.support.site import html, prose

PAGE = html("Guide", f'<p>{prose(1)}</p><h2 id="next">Next</h2><p>{prose(2)} See <a href="b">more</a>.</p>')


def test_a_file_becomes_markdown_chunks_and_figures(cli, tmp_path):
    (tmp_path / "page.html").write_text(PAGE)
    markdown = cli("extract", "page.html", "--url", "https://a.example/x/a").stdout
    assert markdown.startswith("# Guide\n")
    assert "[more](https://a.example/x/b)" in markdown
    chunks = map(json.loads, cli("extract", "page.html", "--chunks").stdout.splitlines())
    assert [(chunk["section"], chunk["anchor"]) for chunk in chunks] == [
        ("Guide", None),
        ("Guide > Next", "next"),
    ]
    lines = cli("extract", "page.html", "--stats").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["HTML", "Markdown", "Plain", "Chunks"]
    assert list(tmp_path.glob("*.db")) == []


def test_a_url_is_fetched_by_the_rules_of_a_crawl(site, cli):
    site.robots("User-agent: *\nDisallow: /private")
    site.page("/a", title="Open")
    assert cli("extract", site.url("/a"), "--rate", 100).stdout.startswith("# Open")
    refused = cli("extract", site.url("/private"))
    assert refused.returncode == 1
    assert "robots.txt disallows" in refused.stderr
    assert site.asked_for_pages() == ["/a"]


def test_a_missing_file_is_bad_usage(cli):
    run = cli("extract", "absent.html")
    assert run.returncode == 2
    assert "cannot read absent.html" in run.stderr


def test_a_mistyped_command_gets_a_suggestion(cli):
    run = cli("extrct")
    assert (run.returncode, "Did you mean 'extract'?" in run.stderr) == (2, True)


def test_what_extract_refuses_is_a_crawler_error():
    with pytest.raises(crawler.CrawlerError) as caught:
        crawler.extract(b"\x89PNG\r\n\x1a\n" + bytes(64), content_type="image/png")
    assert caught.value.failure.reason == "not_text"


async def test_a_source_lends_its_login_and_selectors_and_stays_as_it_was(site, crawl, cli, db, monkeypatch):
    monkeypatch.setenv("WIKI_TOKEN", "sesame")
    site.page("/", f"<p>{prose(1)}</p><p class=second>The middle</p><p class=last>The end</p>")
    await crawl(site, headers={"Authorization": "Bearer ${WIKI_TOKEN}"}, remove_selectors=[".second"])
    with_source = ["--source", site.origin.removeprefix("http://"), "--db", db]
    assert "The middle" in cli("extract", site.url("/"), *with_source, "--remove-selector", ".last").stdout
    shown = cli("extract", site.url("/"), *with_source).stdout
    assert "The end" in shown and "The middle" not in shown
    assert site.log[-1].headers["authorization"] == "Bearer sesame"
    assert cli("extract", site.url("/"), "--source", "other", "--db", db).returncode == 2
