"""forget, redaction and rechunk."""

import pytest

import crawler
from tests.support.site import prose

SECRET = "zqxsecretword"


def all_bytes(db):
    return b"".join(file.read_bytes() for file in db.parent.iterdir() if file.is_file())


async def leaky_site(site, crawl):
    shared = f"<h2>Shared</h2><p>{prose('shared')}</p>"
    site.page("/", links=["/hr/leak", "/hr/leak?print=1", "/other"])
    for path in ("/hr/leak", "/hr/leak?print=1"):
        site.page(path, f"<p>{SECRET} {prose('leak')}</p>{shared}", title=f"About {SECRET}")
    site.page("/other", prose("other") + shared)
    return await crawl(site)


@pytest.mark.parametrize("target", ["{}/hr/leak?print=1", "*/hr/*"])
async def test_forget_leaves_no_trace_and_holds_until_undone(site, crawl, refresh, db, target):
    corpus, target = await leaky_site(site, crawl), target.format(site.origin)
    with crawler.Corpus(db) as reader:
        assert reader.search(SECRET, log=True)
    cursor = corpus.cursor()
    forgotten = crawler.forget(target, db)
    assert (forgotten.pages, forgotten.still_at) == (2, (site.url("/other"),))
    assert SECRET.encode() not in all_bytes(db)
    assert sorted(row.op for row in corpus.changes(cursor)) == ["delete", "upsert"]
    site.page("/", links=["/new-address"])
    site.route("/new-address", site._routes["/hr/leak"])
    await crawl(site, retry_failed=True)
    assert SECRET not in (await refresh(force=True)).text()
    crawler.forget(target, db, undo=True)
    assert SECRET in (await crawl()).text()


async def test_a_forgotten_source_stays_out_though_it_is_seeded_again(site, crawl, db):
    name = (await leaky_site(site, crawl)).status().name
    crawler.forget(name, db)
    site.log.clear()
    assert (await crawl(site, prune=True)).pages() == [] and site.log == []
    crawler.forget(name, db, undo=True)
    assert len((await crawl()).pages()) == 3


async def test_forgetting_a_twin_forgets_its_page(site, crawl, db):
    site.page("/", links=["/a"])
    site.file("/llms.txt", "# Docs\n- [A](/a.md)\n")
    site.file("/a.md", f"# A\n\n{SECRET} {prose(1)}", "text/markdown")
    corpus = await crawl(site)
    assert crawler.forget(site.url("/a.md"), db).pages == 1
    assert corpus.paths() == {"/"}


async def test_a_mistyped_target_is_an_error(site, crawl, db):
    await leaky_site(site, crawl)
    with pytest.raises(crawler.UsageError, match="there is no source"):
        crawler.forget("nosuchsource", db)
    with pytest.raises(crawler.UsageError, match="was not forgotten"):
        crawler.forget(site.url("/other"), db, undo=True)


async def test_redaction_happens_before_anything_is_stored(site, crawl, db):
    site.page("/", '<p>Ask <a href="mailto:jo_doe@example.com">jo_doe@example.com</a> for key-12345.</p>')
    await crawl(site, redact=["email", r"key-\d+"])
    assert b"example.com" not in all_bytes(db) and b"12345" not in all_bytes(db)


async def test_rechunk_equals_a_crawl_with_that_budget_and_settings_never_mix(site, crawl, db, tmp_path):
    await leaky_site(site, crawl)
    with pytest.raises(crawler.UsageError, match="crawler rechunk --chunk-tokens 60"):
        await crawl(site, chunk_tokens=60)
    site.log.clear()
    assert crawler.rechunk(db, chunk_tokens=60) == 4
    corpus = await crawl(site)
    assert site.log == []
    assert max(chunk.tokens for chunk in corpus.chunks()) <= 60
    assert corpus.content() == (await crawl(site, db=tmp_path / "fresh.db", chunk_tokens=60)).content()
