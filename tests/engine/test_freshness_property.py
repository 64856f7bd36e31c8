"""Whatever happens to a site, refreshing equals crawling afresh, and the feed keeps a mirror exact."""

import random

import pytest

from tests.support.crawled import timeless
from tests.support.site import Reply, html, prose

PATHS = [f"/{name}" for name in ("a", "bb", "c/d", "e", "ff", "g/", "hhh", "i")]


class Model:
    """A site as plain data: each path has a title and sections, redirects, or is absent."""

    def __init__(self, site, rng):
        self.site, self.rng = site, rng
        self.pages = {path: self.new_page() for path in PATHS[:5]}
        self.moved, self.failing, self.last_good = {}, set(), {}

    def new_page(self):
        return f"Title {self.rng.randrange(4)}", tuple(self.rng.sample(range(10), self.rng.randint(1, 4)))

    def mutate(self):
        rng, target = self.rng, self.rng.choice(PATHS)
        path = rng.choice(sorted(self.pages))
        title, parts = self.pages[path]
        match rng.choice(["edit", "edit", "rewrite", "retitle", "copy", "move", "remove", "fail", "mend"]):
            case "edit":
                self.pages[path] = title, tuple(rng.sample([*parts[1:], rng.randrange(14)], len(parts)))
            case "rewrite":
                self.pages[target] = self.new_page()
            case "retitle":
                self.pages[path] = f"Title {rng.randrange(4)}", parts
            case "copy":
                self.pages[target] = title, parts
            case "move" if target not in self.pages and not self.failing:
                self.pages[target], self.moved[path] = self.pages.pop(path), target
            case "remove" if len(self.pages) > 2:
                del self.pages[path]
            case "fail" if path not in self.moved.values():
                self.failing.add(path)
            case "mend":
                self.failing.clear()

    def publish(self, pages, failing=()):
        self.site.page("/", links=PATHS)
        for path in PATHS:
            if path in failing:
                self.site.status(path, 403)
            elif path in pages:
                title, parts = pages[path]
                body = "".join(f'<h2 id="s{part}">Part {part}</h2><p>{prose(part)}</p>' for part in parts)
                self.site.route(path, Reply(html(title, f"<p>{prose(title)}</p>{body}")))
            elif self.moved.get(path) in self.pages:
                self.site.redirect(path, self.moved[path])
            else:
                self.site.status(path, 404)

    def with_last_good_copies(self):
        answering = {path: page for path, page in self.pages.items() if path not in self.failing}
        self.last_good = answering | {
            path: self.last_good[path] for path in self.failing & self.last_good.keys()
        }
        return self.last_good


def comparable(corpus, has_stale_pages):
    """A stale page gives its citations up to healthy ones, which a fresh crawl cannot know."""
    if not has_stale_pages:
        return corpus.content()
    pages = {url: page.markdown for page in corpus.pages() for url in (page.url, *page.aliases)}
    return pages, {chunk.id: chunk.text for chunk in corpus.chunks()}


@pytest.mark.parametrize("seed", range(4))
async def test_a_refreshed_corpus_equals_a_fresh_one_and_its_mirror(site, crawl, refresh, tmp_path, seed):
    model, mirror, cursor = Model(site, random.Random(seed)), {}, 0
    model.publish(model.with_last_good_copies())
    await crawl(site)
    for step in range(7):
        for _ in range(4):
            model.mutate()
        model.publish(model.pages, model.failing)
        corpus = await refresh(prune=True)
        model.publish(model.with_last_good_copies())
        fresh = await crawl(site, db=tmp_path / f"{step}.db")
        assert comparable(corpus, model.failing) == comparable(fresh, model.failing)
        for row in corpus.changes(cursor) if step % 3 != 1 else ():
            mirror[row.id], cursor = timeless(row) if row.op == "upsert" else None, row.seq
        if step % 3 != 1:
            assert {k: v for k, v in mirror.items() if v} == {c.id: timeless(c) for c in corpus.chunks()}
