"""Text that must go stays gone, however it is spelt."""

import pytest

import crawler
from tests.support.site import prose

SECRET = "zqxsecretword"


def raw(db):
    return b"".join(f.read_bytes() for f in db.parent.glob(db.name + "*"))


@pytest.mark.parametrize(
    "stored,typed", [("/a/", "/a"), ("/a", "/a/"), ("/a/", "/a/index.html"), ("/a", "/a.md")]
)
async def test_forget_by_another_spelling(site, crawl, db, stored, typed):
    site.page("/", links=[stored])
    site.page(stored, f"<p>{SECRET} {prose(1)}</p>")
    await crawl(site)
    crawler.forget(site.url(typed), db)
    assert SECRET.encode() not in raw(db)


async def test_forgetting_a_page_that_now_redirects_home_spares_the_home_page(site, crawl, refresh, db):
    site.pages(3)
    await crawl(site)
    site.redirect("/p1", "/")
    corpus = await refresh()
    crawler.forget(site.url("/p1"), db)
    assert "/" in corpus.paths()


async def test_forget_holds_at_a_new_address_and_after_a_rechunk(site, crawl, refresh, db):
    body = f"<p>{SECRET}</p>" + "".join(f"<p>{prose(n)}</p>" for n in range(8))
    site.page("/", links=["/a"])
    site.page("/a", body, title="A")
    await crawl(site)
    crawler.forget(site.url("/a"), db)
    crawler.rechunk(db, chunk_tokens=200)
    site.page("/", links=["/b/"])
    site.page("/b/", body, title="A")
    assert SECRET not in (await refresh()).text()


async def test_forget_holds_when_the_page_gains_a_slash(site, crawl, refresh, db):
    site.page("/", links=["/a"])
    site.page("/a", f"<p>{SECRET} {prose(1)}</p>")
    await crawl(site)
    crawler.forget(site.url("/a"), db)
    site.redirect("/a", "/a/")
    site.page("/a/", f"<p>{SECRET} {prose(1)} Updated.</p>")
    site.page("/", links=["/a/"])
    assert SECRET not in (await refresh()).text()


async def test_undo_of_a_forgotten_seed_and_twin(site, crawl, refresh, db):
    site.page("/", links=["/a"])
    site.file("/llms.txt", "# D\n- [A](/a.md)\n")
    site.page("/a")
    site.file("/a.md", f"# A\n\n{SECRET} {prose(1)}", "text/markdown")
    corpus = await crawl(site)
    before = corpus.content()
    for target in (site.url("/a"), site.url("/"), "*", site.url("/a.md"), corpus.status().name):
        crawler.forget(target, db)
        await refresh()
        crawler.forget(target, db, undo=True)
        await crawl(site)
        assert corpus.content() == before, target


async def test_redaction_added_later_reaches_what_is_stored(site, crawl, refresh, db):
    site.page("/", f"<p>Write to jane.roe@example.org. {prose(1)}</p>")
    await crawl(site)
    corpus = await crawl(site, redact=["email"])
    assert "jane.roe" not in corpus.text()


async def test_redaction_covers_every_column(site, crawl, db):
    mail = "janeroe@example.org"
    site.page(
        "/",
        f'<h2>Ask {mail}</h2><p><a href="mailto:{mail}">mail</a> <img alt="{mail}" src="/x.png"> {prose(1)}',
        title=f"By {mail}",
        links=["/hub", "/go"],
        head=f'<link rel="canonical" href="/?by={mail}">',
    )
    site.page("/hub", links=[f"/u?mail={mail}"], head='<meta name="robots" content="noindex">')
    corpus = await crawl(site, redact=["email"])
    assert mail not in str(corpus.pages()) + str(corpus.chunks())
    assert mail.encode() not in raw(db)


async def test_forgotten_text_cannot_return_through_another_source_but_what_that_held_stays(
    new_site, crawl, refresh, db
):
    first, second = new_site(), new_site()
    for site in (first, second):
        site.page("/", f"<p>{prose(site.origin)}</p>", links=["/docs/licence", "/docs/leak"])
        site.page("/docs/licence")
    first.page("/docs/leak", f"<p>{SECRET} {prose(1)}</p>")
    await crawl(first, second)
    assert crawler.forget(first.url("/docs/*"), db).still_at == (second.url("/docs/licence"),)
    second.page("/docs/leak", f"<p>{SECRET} {prose(1)}</p>")
    corpus = await refresh(force=True)
    assert corpus.why(second.url("/docs/leak")).reason == "forgotten"
    assert corpus.page("/docs/licence").url == second.url("/docs/licence")
    assert SECRET.encode() not in raw(db)
