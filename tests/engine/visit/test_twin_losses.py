"""Small losses, and twins that change, on sites that publish their pages as Markdown."""

import zlib

import pytest

from tests.support.platforms import llms
from tests.support.site import Reply, prose

MD = "text/markdown"


def md(path, extra=""):
    return f"# Page {path}\n\n{prose(path)}\n{extra}"


def pair(site, page, twin, extra="", **keywords):
    site.page(page, **keywords)
    site.file(twin, md(page, extra), MD)


def unsampled(site, stems):
    return [s for s in stems[30:] if zlib.crc32(site.url(s).encode()) % 10]


async def test_a_twins_page_is_sought_first_where_the_last_was_found(site, crawl):
    stems = [f"/docs/p{n}" for n in range(20)]
    for stem in stems:
        pair(site, f"{stem}.html", f"{stem}.md")
    llms(site, *[f"{stem}.md" for stem in stems])
    corpus = await crawl(site.url("/llms.txt"))
    assert corpus.paths() == {f"{stem}.html" for stem in stems}
    assert sum(asked.status == 404 for asked in site.log) <= 10


async def test_noindex_markdown_with_no_page_behind_is_not_stored_on_a_larger_site(site, crawl):
    twins = [f"/docs/p{n}.md" for n in range(40)]
    for twin in twins:
        site.file(twin, md(twin), MD, **{"X-Robots-Tag": "noindex"})
    llms(site, *twins)
    assert len((await crawl(site.url("/llms.txt"))).paths()) == 0


@pytest.mark.parametrize("body", ["# Page\n", "---\ntitle: Page\n---\n", "# Page\n\n> One line about it.\n"])
async def test_one_unsampled_twin_that_lost_its_whole_text(site, crawl, body):
    stems = [f"/p{n}" for n in range(40)]
    site.page("/", links=stems)
    for stem in stems:
        pair(site, stem, f"{stem}.md")
    victim = unsampled(site, stems)[-1]
    site.file(f"{victim}.md", body, MD)
    llms(site, *[f"{stem}.md" for stem in stems])
    assert prose(victim) in (await crawl(site)).page(victim).markdown


@pytest.mark.parametrize("twin_stays", [True, False])
async def test_a_deleted_page_does_not_come_back_as_its_twin(site, crawl, refresh, twin_stays):
    stems = ["/a", "/b", "/c", "/d"]
    site.page("/", links=stems)
    for stem in stems:
        pair(site, stem, f"{stem}.md")
    llms(site, *[f"{stem}.md" for stem in stems])
    await crawl(site)
    site.remove("/d")
    if not twin_stays:
        site.remove("/d.md")
    site.page("/", links=stems[:3])
    llms(site, *[f"{stem}.md" for stem in stems[:3]])
    queued = (await refresh()).sql("SELECT url FROM urls WHERE queued")
    assert (await refresh()).paths() == {"/", *stems[:3]}
    assert not queued


async def test_a_seed_that_is_a_shell_is_stored_from_its_twin(site, crawl):
    shell = '<title>D</title><script src="/a.js"></script><body><div id="root"></div></body>'
    for page, twin in (("/", "/index.md"), ("/a", "/a.md")):
        site.route(page, Reply(shell))
        site.file(twin, md(page), MD)
    llms(site, "/index.md", "/a.md")
    assert prose("/") in (await crawl(site, render="never")).text()


async def test_prefer_html_ends_when_a_page_gains_a_slash(site, crawl):
    site.page("/", links=["/a"])
    pair(site, "/a", "/a.md")
    llms(site, "/a.md")
    await crawl(site)
    site.redirect("/a", "/a/")
    site.page("/a/")
    corpus = await crawl(site, prefer_markdown=False, max_time=5)
    assert corpus.summary.ending == "finished", site.asked().count("/a/")


@pytest.mark.parametrize(
    ("in_html", "in_twin", "wanted"),
    [
        ("<p>Warning: this deletes all your data.</p>", "", "deletes all"),
        ("<ul><li>Python 3.11 or later</li><li>8 GB of memory</li><li>A licence key</li></ul>", "", "8 GB"),
        (
            "<p>The default timeout is now 60 seconds for each request.</p>",
            "\nThe default timeout is now 30 seconds for each request.\n",
            "60 seconds",
        ),
        (
            "<pre><code>cd app\nmake\nmake install</code></pre>",
            "\n```\ncd app make make install\n```\n",
            "make\nmake",
        ),
    ],
)
async def test_a_short_loss_is_a_loss(site, crawl, in_html, in_twin, wanted):
    site.page("/", links=["/a"])
    pair(site, "/a", "/a.md", in_twin, content=f"<p>{prose('/a')}</p>{in_html}")
    llms(site, "/a.md")
    assert wanted in (await crawl(site)).page("/a").markdown


async def test_a_twin_that_was_lossy_and_is_mended_equals_a_fresh_crawl(site, crawl, refresh):
    site.page("/", links=["/a"])
    pair(site, "/a", "/a.md", "\nOnly in the twin.\n")
    llms(site, "/a.md")
    await crawl(site)
    site.file("/a.md", "# Page /a\n\nSomething went wrong in the build.\n", MD)
    await refresh()
    pair(site, "/a", "/a.md", "\nOnly in the twin.\n")
    assert "Only in the twin" in (await refresh()).text()


@pytest.mark.parametrize(
    ("in_html", "in_twin"),
    [
        (
            "<pre><code>a = 1\nb = 2\nc = 3</code></pre>",
            "```js\na = 1\nb = 2 // [!code highlight]\nc = 3\n```",
        ),
        ("<pre><code>a = 1\nb = 2</code></pre>", "```js\na = 1\n// highlight-next-line\nb = 2\n```"),
        ("<h2>Quick start</h2><p>Go.</p>", '<Card title="Quick start" href="/q">\nGo.\n</Card>'),
        ("<h2>1.2 Install</h2><p>Go.</p>", "## Install\n\nGo."),
    ],
    ids=["shiki mark", "docusaurus mark", "card", "numbered heading"],
)
async def test_a_sound_twin_in_its_source_form_is_kept(site, crawl, in_html, in_twin):
    site.page("/", links=["/a"])
    pair(site, "/a", "/a.md", f"\n{in_twin}\n\nOnly in the twin.\n", content=f"<p>{prose('/a')}</p>{in_html}")
    llms(site, "/a.md")
    assert "Only in the twin" in (await crawl(site)).text()
