import json

import pytest

from crawler import limits
from crawler.engine.scrape import Scraper
from tests.support.specs import shell, spec, swagger_ui, takes

JSON = "application/json"


def referring_to(address):
    return spec({"/invoices": {"post": takes({"$ref": address})}})


def schema(field):
    return json.dumps({"properties": {field: {"type": "string"}}})


@pytest.mark.parametrize("seed", ["/billing.yaml", "/v3/api-docs", "/moved"])
async def test_a_spec_as_the_seed_is_the_whole_source(site, crawl, refresh, seed):
    path = "/billing.yaml" if seed == "/moved" else seed
    site.file(path, spec(), JSON)
    site.redirect("/moved", path)
    site.sitemap(site.pages(2, "/v3/"))
    corpus = await crawl(site.url(seed))
    assert corpus.paths() == {path}
    assert set(site.asked()) == {"/robots.txt", seed, path}
    site.file(path, spec(title="Renamed"), JSON)
    assert (await refresh()).page(path).title == "Renamed"


async def test_specs_that_are_listed_or_linked_are_pages(site, crawl):
    site.page("/", links=["/openapi.yaml", "/data.json", "/a.html", "/b.html"])
    site.sitemap(["/", "/listed.json"])
    site.file("/llms.txt", f"# Site\n\n- [Spec]({site.url('/named.json')})\n")
    for path in "/openapi.yaml", "/listed.json", "/named.json":
        site.file(path, spec(title=path), JSON)
    assert (await crawl(site)).paths() == {"/", "/openapi.yaml", "/listed.json", "/named.json"}
    assert "/data.json" not in site.asked()


@pytest.mark.parametrize("listed", [["/openapi.json", "/docs"], ["/docs", "/openapi.json"]])
async def test_a_viewer_is_cited_and_its_spec_is_not_stored_again(site, crawl, refresh, listed):
    site.page("/")
    site.sitemap(listed)
    site.file("/docs", swagger_ui("url: '/openapi.json'"), "text/html")
    site.file("/openapi.json", spec(), JSON)
    corpus = await crawl(site, render="never")
    assert corpus.paths() == {"/", "/docs"}
    assert corpus.read("search", "create an invoice", k=1)[0].link == site.url("/docs#/Invoices/create")
    assert corpus.why(site.url("/openapi.json")).reason == "in_viewer"
    site.page("/docs")
    assert (await refresh()).paths() == {"/", "/docs", "/openapi.json"}


async def test_a_viewer_as_the_seed_does_not_take_in_its_host(site, crawl):
    site.sitemap(site.pages(2))
    site.file("/docs", shell('<redoc spec-url="/openapi.json"></redoc>'), "text/html")
    site.file("/openapi.json", spec(), JSON)
    assert (await crawl(site.url("/docs"))).paths() == {"/docs"}


async def test_a_refresh_sees_changes_behind_an_unchanged_viewer(site, crawl, refresh):
    site.file("/", swagger_ui("url: 'spec'"), "text/html")
    site.file("/spec", referring_to("part.json"), JSON)
    site.file("/part.json", schema("first"), JSON)
    cursor = (await crawl(site)).cursor()
    assert not (await refresh()).changes(cursor)
    site.file("/part.json", schema("second"), JSON)
    assert "`second`" in (await refresh()).page("/").markdown
    site.status("/spec", 404)
    corpus = await refresh()
    assert "`second`" in corpus.page("/").markdown
    assert site.url("/spec") in str(corpus.why(site.url()))


async def test_a_file_whose_server_fails_is_waited_for(site, crawl):
    site.file("/spec", referring_to("part.json"), JSON)
    site.file("/part.json", schema("first"), JSON)
    site.reply_once("/part.json", 500)
    assert "`first`" in (await crawl(site.url("/spec"))).page("/spec").markdown


async def test_references_pass_the_door_and_those_refused_are_named(site, new_site, crawl, tmp_path):
    other = new_site()
    other.file("/a.json", schema("leaked"), JSON)
    site.file("/closed.json", schema("leaked"), JSON)
    site.robots("User-agent: *\nDisallow: /closed")
    (tmp_path / "a.json").write_text(schema("leaked"))
    refused = {
        "closed.json": "robots",
        "missing.json": "not_found",
        other.url("/a.json"): "private_address",
        (tmp_path / "a.json").as_uri(): "out_of_scope",
    }
    site.file("/spec", spec({f"/{n}": {"post": takes({"$ref": to})} for n, to in enumerate(refused)}), JSON)
    markdown = (await crawl(site.url("/spec"))).page("/spec").markdown
    assert "leaked" not in markdown
    assert not other.log
    assert "/closed.json" not in site.asked()
    for address, reason in refused.items():
        assert f"`{address}`, which was not read ({reason}" in markdown


async def test_the_number_of_files_is_bounded(site, crawl, monkeypatch):
    monkeypatch.setattr(limits, "SPEC_FILES", 3)
    site.file("/spec", referring_to("1.json"), JSON)
    for n in range(1, 9):
        site.file(f"/{n}.json", json.dumps({"properties": {"next": {"$ref": f"{n + 1}.json"}}}), JSON)
    corpus = await crawl(site.url("/spec"))
    assert "`4.json`, which was not read (too_large" in corpus.page("/spec").markdown
    assert "/4.json" not in site.asked()


async def test_a_viewer_is_scraped(site):
    site.file("/docs", swagger_ui("url: 'spec'"), "text/html")
    site.file("/spec", spec(), JSON)
    async with Scraper([site.origin.split("/")[2].partition(":")[0]], rate=500) as scraper:
        scraped = await scraper.scrape(site.url("/docs"))
    assert "### POST /invoices" in scraped.document.page.markdown
