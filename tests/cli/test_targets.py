"""Working on one source or one page."""

import pytest

import crawler


@pytest.fixture
def sites(new_site, tmp_path):
    sites = {"guide": new_site(), "other": new_site()}
    for site in sites.values():
        site.pages(6)
    tables = (f'[[source]]\nname = "{name}"\nurl = "{site.url()}"\n' for name, site in sites.items())
    (tmp_path / "seeds.toml").write_text("".join(tables))
    return sites


async def test_a_name_continues_that_source_with_its_settings(sites, crawl, db, tmp_path):
    await crawl(tmp_path / "seeds.toml", max_pages=2)
    assert [source.pages for source in (await crawl("guide")).summary.sources] == [2]
    corpus = await crawl(source="guide", max_pages=5)
    assert {source.name: source.pages for source in corpus.read("status")} == {"guide": 5, "other": 2}
    with pytest.raises(crawler.UsageError, match="did you mean guide"):
        await crawl("giude")


async def test_refresh_takes_a_name_or_a_page(sites, crawl, cli, tmp_path):
    await crawl(tmp_path / "seeds.toml")
    guide, other = sites.values()
    guide.log.clear()
    other.log.clear()
    assert cli("refresh", guide.url("/p3")).returncode == 0
    assert ([*guide.asked_for_pages()], other.log) == (["/p3"], [])
    cli("refresh", "guide", "--all")
    assert (len(set(guide.asked_for_pages())), other.log) == (7, [])
    assert "not both" in cli("refresh", "guide", other.url()).stderr
    with pytest.raises(crawler.UsageError, match="none of these sources has the page"):
        await crawler.refresh(tmp_path / "crawl.db", source="guide", urls=other.url("/p1"))


async def test_a_dry_run_with_reset_drops_the_remembered_options(site, crawl, cli):
    site.sitemap(sorted(site.pages(4)))
    await crawl(site, exclude="*/p*")
    assert "1 page known" in cli("crawl", "--dry-run").stdout
    assert "5 pages known" in cli("crawl", "--dry-run", "--reset", "--rate", 500).stdout
