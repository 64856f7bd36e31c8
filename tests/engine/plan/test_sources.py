"""Sources and their settings are remembered, and a seed file's edits apply."""

import logging

import pytest

import crawler


@pytest.fixture
def seed_file(tmp_path):
    def write(defaults="", **tables):
        sources = "".join(f'[[source]]\nname = "{name}"\n{table}\n' for name, table in tables.items())
        (tmp_path / "seeds.toml").write_text(f"[defaults]\n{defaults}\n{sources}")
        return tmp_path / "seeds.toml"

    return write


async def test_options_win_over_defaults_and_a_sources_own_table_over_both(site, crawl, seed_file):
    site.pages(5, "/a/")
    site.pages(5, "/b/")
    file = seed_file(
        "max_pages = 1", a=f'url = "{site.url("/a/")}"', b=f'url = "{site.url("/b/")}"\nmax_pages = 3'
    )
    assert [status.pages for status in (await crawl(file, max_pages=2)).read("status")] == [2, 3]


async def test_an_edited_file_starts_changes_pauses_and_prunes(site, crawl, seed_file, caplog):
    for folder in ("/a/", "/b/", "/c/"):
        site.pages(2, folder)
    a, b, c = (f'url = "{site.origin}/{name}/"' for name in "abc")
    await crawl(seed_file(a=a, b=b))
    edited = seed_file(a=f'{a}\nexclude = "*/p0"', c=c)
    with caplog.at_level(logging.INFO, "crawler"):
        corpus = await crawl(edited)
    assert caplog.messages[:3] == [
        "Changed: a: exclude default -> ['*/p0']",
        "New source: c",
        "Paused: b is no longer in the seed file; --prune deletes its pages",
    ]
    assert len(corpus.paths()) == 9
    assert (await crawl(edited, prune=True)).paths() == {"/a/", "/a/p1", "/c/", "/c/p0", "/c/p1"}
    assert "/a/p0" in (await crawl(seed_file(a=a, c=c))).paths()


async def test_a_renamed_source_keeps_its_pages_and_feeds_the_new_name(site, crawl, seed_file):
    site.page("/")
    cursor = (await crawl(seed_file(old=f'url = "{site.url()}"'))).cursor()
    corpus = await crawl(seed_file(new=f'url = "{site.url()}"'))
    assert [row.source for row in corpus.changes(cursor)] == ["new"]
    assert site.asked().count("/") == 1


async def test_options_are_remembered_until_reset(site, crawl):
    site.pages(2)
    await crawl(site, exclude="/p0", max_pages=1)
    assert (await crawl(site)).paths() == {"/", "/p1"}
    assert (await crawl(site, reset=True)).paths() == {"/", "/p0", "/p1"}


async def test_a_literal_secret_is_read_from_its_file_again_and_never_stored(site, crawl, refresh, seed_file):
    site.page("/")
    corpus = await crawl(seed_file(a=f'url = "{site.url()}"\nheaders = {{ X-Key = "hunter2" }}'))
    await refresh()
    assert {asked.headers["x-key"] for asked in site.log} == {"hunter2"}
    assert b"hunter2" not in corpus.db.read_bytes()


async def test_a_source_whose_secret_is_missing_waits_and_says_so(site, crawl, refresh):
    site.page("/")
    await crawl(site, basic_auth="me:hunter2")
    site.log.clear()
    assert "basic_auth holds a secret" in (await refresh()).status().notes[0]
    assert site.log == []
    assert not (await refresh(basic_auth="me:hunter2")).status().notes


async def test_a_missing_variable_is_named_before_any_request(site, crawl, seed_file):
    with pytest.raises(crawler.UsageError, match="NO_SUCH_TOKEN"):
        await crawl(seed_file(a=f'url = "{site.url()}"\nbasic_auth = "me:${{NO_SUCH_TOKEN}}"'))
    assert site.log == []
