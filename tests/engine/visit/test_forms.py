"""A site's own Markdown is compared with its HTML before it is trusted."""

import pytest

from tests.support.platforms import llms, negotiating, twin
from tests.support.site import Reply, prose

CODE = "def retry(job):\n    return job.again(3)"
CONTENT = (
    f"<h2>Usage</h2><pre><code>{CODE}</code></pre>"
    "<table><tr><th>Name</th><th>Default</th></tr><tr><td>timeout</td><td>30</td></tr></table>"
)
FENCE = f"```\n{CODE}\n```"
TABLE = "| Name | Default |\n|---|---|\n| timeout | 30 |"
SOUND = f"## Usage\n\n{FENCE}\n\n{TABLE}"
NOINDEX = '<meta name="robots" content="noindex">'


def publish(site, count, rest=lambda path: SOUND, folders=1):
    """Pages with code and a table, each with a twin in llms.txt. `rest` is a twin's text after its prose."""
    paths = [f"/f{n % folders}/p{n}" for n in range(count)]
    site.page("/", links=paths)
    llms(site, *(f"{path}.md" for path in paths))
    for path in paths:
        site.page(path, f"<p>{prose(path, 30)}</p>{CONTENT}")
        site.file(f"{path}.md", f"# Page {path}\n\n{prose(path, 30)}\n\n{rest(path)}\n", "text/markdown")
    return paths


def is_complete(page):
    return CODE in page.markdown and "```" in page.markdown and "| timeout | 30 |" in page.markdown


async def test_markdown_is_never_negotiated(site, crawl):
    site.sitemap(["/a", "/b"])
    negotiating(site, "/")
    negotiating(site, "/a", ["/unlisted"])
    negotiating(site, "/b", head=NOINDEX)
    negotiating(site, "/unlisted")
    assert (await crawl(site)).paths() == {"/", "/a", "/unlisted"}
    assert not any("markdown" in asked.headers.get("accept", "") for asked in site.log)


@pytest.mark.parametrize(
    "lossy",
    [
        SOUND.replace("```", ""),
        SOUND.replace("    return", "return"),
        SOUND.replace(TABLE, "[TABLE]"),
        SOUND.replace(TABLE, "Name Default timeout 30"),
        SOUND.replace("## Usage", ""),
    ],
    ids=["fences", "indentation", "placeholder", "table", "heading"],
)
async def test_a_twin_that_lost_something_gives_way_to_the_html(site, crawl, lossy):
    paths = publish(site, 3, lambda path: lossy)
    corpus = await crawl(site)
    assert all(is_complete(corpus.page(path)) and "## Usage" in corpus.page(path).markdown for path in paths)


@pytest.mark.parametrize("text", ["", "# Title\n", f"# Home\n\n{prose('the same for all')}\n"])
@pytest.mark.parametrize("seed", ["/", "/llms.txt"])
async def test_a_twin_that_lost_its_whole_text_gives_way_to_the_html(site, crawl, text, seed):
    paths = publish(site, 3)
    for path in paths:
        site.file(f"{path}.md", text, "text/markdown")
    corpus = await crawl(site.url(seed))
    assert all(is_complete(corpus.page(path)) for path in paths)


async def test_twins_that_hold_more_are_kept_for_the_seed_too(site, crawl, refresh):
    paths = publish(site, 3, lambda path: f"{SOUND}\n\n```go\nagain(3)\n```")
    site.page(paths[0], f"<p>{prose(paths[0], 30)}</p>{CONTENT}", links=paths, lang="de")
    corpus = await crawl(site.url(paths[0]))
    assert all("```go" in corpus.page(path).markdown for path in paths)
    assert corpus.page(paths[0]).language == "de"
    assert (corpus.summary.added, corpus.summary.changed) == (3, 0)
    cursor = corpus.cursor()
    site.log.clear()
    assert (await refresh()).changes(cursor) == []
    assert {asked.status for asked in site.log if asked.path.startswith("/f0/p")} == {304}


async def test_a_shell_is_stored_from_its_twin_with_no_browser(site, crawl):
    [path] = publish(site, 1)
    site.route(path, Reply('<html><body><div id="root"></div><script src="/app.js"></script></body></html>'))
    assert is_complete((await crawl(site, render="never")).page(path))


async def test_sound_twins_cost_little_more_than_one_request_a_page(site, crawl, refresh):
    paths = publish(site, 500, lambda path: f"{SOUND}\n\nFrom Markdown.", folders=10)
    corpus = await crawl(site)
    assert corpus.paths() == {"/", *paths}
    assert corpus.sql("SELECT count(*) FROM pages WHERE markdown LIKE '%From Markdown%'") == [(500,)]
    assert len(site.log) <= 1.2 * 500


async def test_one_loss_has_every_page_compared_and_those_taken_on_trust_too(site, crawl):
    is_lossy = lambda path: int(path.partition("/p")[2]) >= 25  # noqa: E731
    paths = publish(site, 60, lambda path: SOUND.replace("```", "") if is_lossy(path) else SOUND)
    paths += ["/last/folder/page"]
    llms(site, *(f"{path}.md" for path in paths))
    site.page(paths[-1], CONTENT)
    site.file(f"{paths[-1]}.md", "# Page\n\nNo code.", "text/markdown")
    corpus = await crawl(site)
    assert all(is_complete(corpus.page(path)) for path in paths)


@pytest.mark.parametrize("directive", ["noindex", "noai"])
async def test_an_opt_out_in_the_html_holds_for_its_twin(site, crawl, directive):
    paths = publish(site, 40)
    for path in paths[15:]:
        site.page(path, head=f'<meta name="robots" content="{directive}">')
    assert (await crawl(site.url("/llms.txt"))).paths() == set(paths[:15])


async def test_markdown_at_a_pages_own_address_obeys_its_header(site, crawl):
    site.page("/", links=["/a", "/linked.md"])
    llms(site, "/listed.md")
    for path in ("/a", "/linked.md", "/listed.md"):
        twin(site, path, **{"X-Robots-Tag": "noindex"})
    assert (await crawl(site)).paths() == {"/"}


async def test_twins_that_repeat_each_other_are_compared(site, crawl):
    paths = publish(site, 40)
    for path in paths[30:]:
        site.file(f"{path}.md", f"# Docs\n\n{prose('a catch-all')}\n", "text/markdown")
    corpus = await crawl(site)
    assert all(is_complete(corpus.page(path)) for path in paths)


async def test_a_page_keeps_its_form_until_its_content_changes(site, crawl, refresh):
    site.page("/", links=["/a"])
    site.page("/a", headers={"ETag": ""})
    cursor = (await crawl(site)).cursor()
    llms(site, "/a.md")
    twin(site, "/a.md")
    assert (await refresh()).changes(cursor) == []
    site.page("/a", f"<p>{prose('edit')}</p>")
    twin(site, "/a.md", of="edit")
    assert "From Markdown" in (await refresh()).page("/a").markdown


async def test_a_twin_that_fails_for_a_night_is_taken_again(site, crawl, refresh):
    [path] = publish(site, 1, lambda path: f"{SOUND}\n\nFrom Markdown.")
    good, sound = (await crawl(site)).content(), site._routes[f"{path}.md"]
    site.status(f"{path}.md", 404)
    assert is_complete((await refresh()).page(path))
    site.route(f"{path}.md", sound)
    assert (await refresh()).content() == good


async def test_the_navigation_of_each_folder_is_read(site, crawl):
    paths = publish(site, 30)
    site.page("/")
    llms(site, *(f"{path}.md" for path in paths), "/late/a.md")
    site.page("/late/a", links=["/late/unlisted"])
    twin(site, "/late/a.md")
    site.page("/late/unlisted")
    assert {"/late/a", "/late/unlisted"} <= (await crawl(site)).paths()


@pytest.mark.parametrize("seed", ["/", "/llms.txt"])
async def test_only_an_address_that_answered_is_cited(site, crawl, seed):
    site.page("/", links=["/setup"])
    llms(site, "/a.md", "/setup.md")
    site.file("/a.md", f"# A\n\n{prose(1)} See [setup](setup).", "text/markdown")
    twin(site, "/setup.md")
    assert (await crawl(site.url(seed))).paths() - {"/"} == {"/a.md", "/setup.md"}


async def test_a_catch_all_route_is_not_taken_for_a_twins_page(site, crawl):
    site.page("/")
    site.fallback = lambda asked: site._routes["/"]
    llms(site, "/a.md")
    twin(site, "/a.md")
    assert "From Markdown" in (await crawl(site)).page("/a.md").markdown


async def test_markdown_with_no_title_takes_its_label(site, crawl):
    site.file("/llms.txt", "# Docs\n\n- [Release notes](/notes.md)\n")
    site.file("/notes.md", f"## 2.0\n\n{prose(2)}\n\n## 1.0\n\n{prose(1)}\n", "text/markdown")
    assert (await crawl(site.url("/llms.txt"))).page("/notes.md").title == "Release notes"


async def test_prefer_html_on_an_existing_corpus_equals_a_fresh_crawl(site, crawl, refresh, tmp_path):
    publish(site, 3, lambda path: f"{SOUND}\n\nFrom Markdown.")
    await crawl(site)
    await crawl(site, prefer_markdown=False)
    fresh = await crawl(site, prefer_markdown=False, db=tmp_path / "fresh.db")
    assert "From Markdown" not in fresh.text()
    assert (await refresh()).content() == fresh.content()
