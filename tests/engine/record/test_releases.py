"""When a seed moves for good, or to a new release, the new pages replace the old once they are stored."""

from types import SimpleNamespace

import pytest

from tests.support.outages import cron, take_down
from tests.support.site import Reply, html, prose


def release(site, folder, count=8):
    """Each page has a section that no release changes, and one that each does."""
    names = [f"p{n}" for n in range(count)]
    for name in ("", *names):
        content = f"<p>{prose(name)}</p><h2>News</h2><p>{prose(folder + name)}</p>"
        site.page(folder + name, content, title=f"Guide {name}", links=names)
    return {folder + name for name in ("", *names)}


def point(site, seed, target, how):
    if how == "meta":
        site.page(seed, "", head=f'<meta http-equiv="refresh" content="0; url={target}">')
    else:
        site.redirect(seed, target, how)


@pytest.mark.parametrize(
    ("seed", "how"), [("/docs/latest/", 302), ("/docs/latest/", "meta"), ("/docs/", 302)]
)
@pytest.mark.parametrize("stays_up", [True, False])
async def test_a_new_release_replaces_the_old(site, crawl, refresh, calendar, tmp_path, seed, how, stays_up):
    old = release(site, "/docs/1.0/")
    point(site, seed, "/docs/1.0/", how)
    ids = {chunk.text: chunk.passage_id for chunk in passages(await crawl(site.url(seed)))}
    new = release(site, "/docs/2.0/")
    point(site, seed, "/docs/2.0/", how)
    for path in () if stays_up else old:
        site.remove(path)
    calendar.skip(days=7)
    corpus = await refresh(all=False)
    assert (corpus.paths(), corpus.status().held) == (new, 0)
    kept = [chunk for chunk in passages(corpus) if chunk.text in ids]
    assert len(kept) == 9 and all(ids[one.text] == one.passage_id and "/2.0/" in one.url for one in kept)
    assert corpus.content() == (await crawl(site.url(seed), db=tmp_path / "fresh.db")).content()


def passages(corpus):
    rows = corpus.sql("SELECT passage_id, text, url FROM chunks")
    return [SimpleNamespace(passage_id=row[0], text=row[1], url=row[2]) for row in rows]


async def test_a_release_that_is_rolled_back_comes_back(site, crawl, refresh):
    old, _ = release(site, "/1.0/"), release(site, "/2.0/")
    site.redirect("/latest/", "/1.0/", 302)
    good = (await crawl(site.url("/latest/"))).content()
    site.redirect("/latest/", "/2.0/", 302)
    assert not (await refresh()).paths() & old
    site.redirect("/latest/", "/1.0/", 302)
    assert (await refresh()).content() == good


async def test_a_release_with_most_pages_missing_does_not_replace_the_old_at_once(
    site, crawl, refresh, calendar
):
    old = release(site, "/1.0/")
    site.redirect("/latest/", "/1.0/", 302)
    await crawl(site.url("/latest/"))
    new = release(site, "/2.0/", count=1)
    site.redirect("/latest/", "/2.0/", 302)
    corpus = await refresh()
    assert (corpus.paths(), corpus.status().held) == (old | new, 9)
    assert all("/2.0/" in chunk.url for chunk in corpus.chunks() if prose("p0") in chunk.text)
    calendar.skip(days=1)
    assert (await refresh(all=False)).paths() == new


async def test_a_manual_that_moves_to_another_host_leaves_its_old_pages(new_site, crawl, refresh):
    old, new = new_site(), new_site()
    release(old, "/docs/")
    await crawl(old.url("/docs/"), allow_hosts="127.0.0.2")
    moved = release(new, "/manual/")
    old.redirect("/docs/", new.url("/manual/"))
    assert (await refresh()).paths() == moved


async def test_a_renamed_first_page_costs_no_other(site, crawl, refresh):
    names = ["a", "b", "unlinked"]
    site.page("/docs/intro", links=names)
    for name in names:
        site.page(f"/docs/{name}")
    await crawl(site.url("/docs/intro"))
    site.redirect("/docs/intro", "/docs/start")
    site.page("/docs/start", links=["a", "b"])
    assert (await refresh()).paths() == {"/docs/start", *(f"/docs/{name}" for name in names)}


async def test_what_the_user_put_out_of_scope_stays_until_prune(site, crawl, refresh):
    site.page("/docs/", links=["/blog/a"])
    site.page("/blog/a")
    await crawl(site.url("/docs/"), include="/blog/*")
    await crawl(site.url("/docs/"), reset=True)
    assert (await refresh()).paths() == {"/docs/", "/blog/a"}
    assert (await crawl(prune=True)).paths() == {"/docs/"}


async def test_a_rolled_back_half_release_removes_nothing_without_a_request(site, crawl, refresh, calendar):
    old = site.pages(10, "/docs/1.0/")
    site.redirect("/docs/latest/", "/docs/1.0/", 302)
    await crawl(site.url("/docs/latest/"))
    site.pages(2, "/docs/2.0/")
    site.redirect("/docs/latest/", "/docs/2.0/", 302)
    calendar.skip(days=7)
    assert old <= (await refresh(all=False)).paths()
    site.redirect("/docs/latest/", "/docs/1.0/", 302)
    site.remove("/docs/2.0/")
    site.log.clear()
    corpus = await cron(refresh, calendar, 24, 24)
    assert old <= corpus.paths(), site.asked()


async def test_one_night_of_301_to_maintenance_removes_nothing(site, crawl, refresh, calendar):
    old = site.pages(10, "/docs/")
    site.redirect("/docs", "/docs/")
    await crawl(site.url("/docs"))
    notice = Reply(html("Back soon", f"<p>{prose('n', 30)}</p>"))
    mend = take_down(
        site, lambda a: notice if a.path == "/maintenance" else Reply("", 301, {"Location": "/maintenance"})
    )
    calendar.skip(days=7)
    assert old <= (await refresh(all=False)).paths()
    mend()
    site.log.clear()
    corpus = await cron(refresh, calendar, 24, 24)
    assert corpus.paths() == old, site.asked()


@pytest.mark.parametrize("how", ["link", "sitemap"])
async def test_an_old_release_that_is_still_linked_is_replaced(site, crawl, refresh, how):
    old = site.pages(6, "/docs/1.0/")
    site.redirect("/docs/", "/docs/1.0/", 302)
    if how == "sitemap":
        site.sitemap(sorted(old))
    await crawl(site.url("/docs/"))
    new = site.pages(6, "/docs/2.0/")
    if how == "link":
        site.page("/docs/2.0/", links=[*new, "/docs/1.0/"])
    else:
        site.sitemap(sorted(old | new))
    site.redirect("/docs/", "/docs/2.0/", 302)
    await refresh()
    assert (await refresh()).paths() == new
