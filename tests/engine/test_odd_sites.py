"""Seeded sites of odd addresses, declarations and twins. Nothing that a site says may break a run."""

import random

import pytest

from tests.support.site import Reply, html, prose

PIECES = [
    *("a", "de", "v1", "2.0", "latest", "index.html", "index.md", "a.md", ".md", "a.html.md", "llms.txt"),
    *(
        "sitemap.xml",
        "",
        ".",
        "..",
        "%",
        "%2F",
        "%00",
        "é",
        "?",
        "?a=1",
        "?a=/b/",
        ";x",
        "#/r",
        "*",
        "[",
        " ",
    ),
]


def odd_site(site, seed):
    def answer(asked):
        rng = random.Random(f"{seed}{asked.path}")

        def address():
            return rng.choice(["/", "", site.url()]) + "/".join(rng.choices(PIECES, k=rng.randrange(4)))

        links, text = [address() for _ in range(6)], prose(rng.randrange(9))
        tags = [
            f'<link rel="alternate" hreflang="{rng.choice(["de", "en"])}" href="{address()}">',
            f'<link rel="alternate" type="text/markdown" href="{address()}">',
            f'<link rel="{rng.choice(["canonical", "sitemap"])}" href="{address()}">',
            f'<meta name="docsearch:version" content="{rng.choice(["v1", "2.0", "?"])}">',
        ]
        menu = "".join(f'<a href="{address()}">{label}</a>' for label in ("v1", "2.0"))
        listed = "".join(f"- [P](<{link}>)\n" for link in links)
        page = Reply(
            html(
                "T", f'{text}<nav class="version-switcher">{menu}</nav>', links, "".join(rng.sample(tags, 2))
            )
        )
        replies = [
            Reply(f"# T\n\n{text}\n\n{listed}", headers={"Content-Type": "text/markdown"}),
            Reply("", rng.choice([301, 302]), {"Location": address().replace("é", "e") or "/"}),
            Reply("No", 404),
        ]
        if asked.path.endswith("llms.txt"):
            return Reply(f"# Docs\n\n{listed}", headers={"Content-Type": "text/plain"})
        return rng.choice([page] * 3 + replies)

    site.fallback = answer
    site.robots("")


@pytest.mark.parametrize("seed", range(8))
async def test_every_url_is_accounted_for(site, crawl, refresh, seed):
    rng = random.Random(seed)
    odd_site(site, seed)
    settings = rng.choice([{}, {"lang": "all"}, {"versions": "v1"}, {"follow_links": True}])
    start = site.url(rng.choice(["/", "/a", "/de/a/", "/llms.txt"]))
    await crawl(start, max_pages=30, max_time=20, render="never", **settings)
    odd_site(site, seed + 1)
    corpus = await refresh(max_time=20)
    assert corpus.summary.ending == "finished"
    assert corpus.sql("SELECT url, detail FROM urls WHERE reason = 'unreadable'") == []
    stored = corpus.sql("SELECT id, url FROM urls WHERE state = 'stored' AND kind = 'page' ORDER BY id")
    assert stored == corpus.sql("SELECT id, url FROM documents ORDER BY id")
