"""Deleting a source."""

import pytest

import crawler
from tests.support.site import prose


@pytest.fixture
async def two_sources(new_site, crawl):
    sites = new_site(), new_site()
    for site in sites:
        site.page("/", f"<p>{prose(site.origin)}</p>", links=["/licence"])
        site.page("/licence")
    return *sites, await crawl(*sites)


async def test_a_removed_source_leaves_nothing_feeds_its_deletions_and_may_come_back(
    two_sources, crawl, refresh, db, tmp_path
):
    first, second, corpus = two_sources
    first.page("/", f"<p>{prose(first.origin)}</p><p>An edit.</p>", links=["/licence"])
    before, name = (await refresh()).content(), corpus.status().name
    cursor = corpus.cursor()
    assert crawler.remove(name, db) == {name: 2}
    assert corpus.content() == (await crawl(second, db=tmp_path / "fresh.db")).content()
    assert sorted(row.op for row in corpus.changes(cursor)) == ["delete", "upsert"]
    assert corpus.sql("SELECT * FROM earlier_texts") == []
    assert corpus.sql("SELECT url FROM bodies WHERE instr(url, ?)", first.origin) == []
    first.log.clear()
    await refresh()
    assert first.log == []
    assert (await crawl(first)).content() == before


async def test_one_wrong_name_removes_nothing(two_sources, command, db):
    first, second, corpus = two_sources
    result = command("remove", first.url(), "nope", "--db", db)
    assert (result.exit_code, len(corpus.pages())) == (2, 4)
    assert "there is no source nope" in result.stderr
    with pytest.raises(crawler.UsageError, match="name a source"):
        crawler.remove([], db)
    result = command("remove", first.url(), second.url(), "--db", db)
    assert (result.stderr.count("and its 2 pages"), corpus.pages()) == (2, [])


async def test_removing_a_forgotten_source_does_not_lift_its_ban(two_sources, db):
    name = two_sources[-1].status().name
    crawler.forget(name, db)
    with pytest.raises(crawler.UsageError, match="forget --undo"):
        crawler.remove(name, db)


async def test_it_counts_pages_as_status_does(site, crawl, db):
    for path in ("/", "/index.html"):
        site.page(path, f"<p>{prose(1)}</p>", title="Home", links=["/index.html"])
    status = (await crawl(site)).status()
    assert (status.stored, crawler.remove(status.name, db)) == (2, {status.name: 1})
