"""A local folder as a source."""

import os
import shutil
import sys

import pytest

import crawler
from crawler import limits
from crawler.engine.citing import Citing
from crawler.engine.dry_run import dry_run
from crawler.engine.scrape import Scraper
from crawler.errors import UsageError
from crawler.fetch.folder import Folder
from crawler.seeds import read_seed_file

SITE = "https://docs.example.com/v1/"
BLOB = "https://git.example.com/team/tool/blob/main/docs/"
SPEC = """openapi: 3.0.0
info: {title: Pets, version: "1"}
paths:
  /pets:
    get:
      responses:
        "200": {description: A pet, content: {application/json: {schema: {$ref: "%s"}}}}
"""
needs_posix = pytest.mark.skipif(sys.platform != "linux", reason="it makes pipes, links and odd names")


def text(title, more=""):
    return f"# {title}\n\nAll that there is to know about {title} is on this page. {more}\n"


def html(title, body=""):
    return f"<!doctype html><title>{title}</title><main><h1>{title}</h1><p>About {title}.</p>{body}</main>"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")


@pytest.fixture
def docs(tmp_path):
    write(tmp_path / "docs", {f"{name}.md": text(name) for name in ("alpha", "beta", "gamma", "delta")})
    return tmp_path / "docs"


@pytest.fixture
def opened(monkeypatch):
    """The files that are read."""
    files, read = [], Folder.read
    monkeypatch.setattr(Folder, "read", lambda self, file: files.append(file) or read(self, file))
    return files


def pages(db, root):
    root = root if isinstance(root, str) else f"{root.as_uri()}/"
    with crawler.Corpus(db) as corpus:
        return {page.url.removeprefix(root): page for page in corpus.pages()}


def reasons(db):
    with crawler.Corpus(db) as corpus:
        return {row.url.rpartition("/")[2]: row.reason for row in corpus.urls() if row.reason}


def cursor(db):
    with crawler.Corpus(db) as corpus:
        return corpus.cursor


def feed(db, since):
    with crawler.Corpus(db) as corpus:
        return list(corpus.changes(since))


async def test_each_format_is_read_and_the_rest_has_a_reason(tmp_path, db, crawl):
    files = {
        "a.mdx": "import X from './x'\n\n" + text("Widgets", "See [the guide](guide/b.rst#top)."),
        "guide/b.rst": "Guide\n=====\n\nUse ``tool``.\n\n.. include:: ../../secret.md\n",
        "guide/not-found.md": "# Page not found\n\nThe page that you are looking for does not exist.\n",
        "c.HTML": html("Built"),
        "api.yaml": SPEC % "parts/pet.yaml",
        "parts/pet.yaml": "properties: {whiskers: {type: integer}}",
        "package.json": '{"name": "docs"}',
        "logo.png": "",
        **dict.fromkeys(["genindex.html", "search.html", "_modules/m.html"], html("Generated")),
        **dict.fromkeys([".git/x.md", ".draft.md", "node_modules/x/README.md"], text("Hidden")),
    }
    write(tmp_path, {"secret.md": text("Secret")})
    write(docs := tmp_path / "docs", files)
    crawled = await crawl(docs)
    stored = pages(db, docs)
    assert stored.keys() == {"a.mdx", "guide/b.rst", "guide/not-found.md", "c.HTML", "api.yaml"}
    assert f"({docs.as_uri()}/guide/b.rst#top)" in stored["a.mdx"].markdown
    assert "`tool`" in stored["guide/b.rst"].markdown and "Secret" not in stored["guide/b.rst"].markdown
    assert "whiskers" in stored["api.yaml"].markdown
    assert reasons(db) == {
        **dict.fromkeys(["package.json", "pet.yaml"], "not_text"),
        **dict.fromkeys(["genindex.html", "search.html", "m.html"], "generated"),
        "logo.png": "asset",
    }
    assert crawled.summary.requests == 0
    with crawler.Corpus(db) as corpus:
        assert not corpus.attention()
        assert corpus.search("widgets")[0].url.startswith(f"{docs.as_uri()}/a.mdx")
        assert "file:" not in corpus.page(f"{docs.as_uri()}/a.mdx").chunks[0]["text"]


@pytest.mark.parametrize("parts", [0, 5])
async def test_a_folder_of_one_page_needs_no_attention(tmp_path, db, crawl, parts):
    write(tmp_path / "docs", {"a.md": text("a")} | {f"part{n}.json": "{}" for n in range(parts)})
    assert (await crawl(tmp_path / "docs")).summary.pages == 1
    with crawler.Corpus(db) as corpus:
        assert not corpus.attention()


@needs_posix
async def test_nothing_leads_out_of_the_folder(docs, db, crawl, site):
    secret = "properties: {password: {type: string}}"
    write(docs.parent, {"out/s.yaml": secret, "out/s.md": text("password"), "docs/.env.yaml": secret})
    links = {"s.md": "../out/s.md", "out": "../out", "loop.md": "loop.md", "up": ".", "zero.md": "/dev/zero"}
    for name, target in (links | {"also.md": "alpha.md", "dead.md": "none", "env.md": ".env.yaml"}).items():
        (docs / name).symlink_to(target)
    os.mkfifo(docs / "pipe.md")
    outside = docs.parent / "out/s.yaml"
    ways = ["../out/s.yaml", "%2e%2e%2fout/s.yaml", "out/s.yaml", ".env.yaml", outside, outside.as_uri()]
    write(docs, {f"api{n}.yaml": SPEC % way for n, way in enumerate([*ways, site.url("/s.yaml")])})
    for name in ("huge.md", "huge.json"):
        (docs / name).touch()
        os.truncate(docs / name, 10 * limits.PAGE_BYTES)
    await crawl(docs)
    stored = pages(db, docs)
    assert not any("password" in page.markdown for page in stored.values())
    assert all("not read (outside_folder" in stored[f"api{n}.yaml"].markdown for n in range(7))
    assert stored["also.md"].aliases == [f"{docs.as_uri()}/alpha.md"]
    assert reasons(db) == {
        **dict.fromkeys(["s.md", "out", "zero.md", "env.md"], "outside_folder"),
        **dict.fromkeys(["loop.md", "up", "pipe.md"], "not_a_file"),
        "dead.md": "not_found",
        "huge.json": "not_text",
        "huge.md": "too_large",
    }
    assert not site.log


@needs_posix
async def test_odd_names_are_read_and_linked(tmp_path, db, crawl):
    names = ["a b.md", "c#.md", "100%.md", "%41.md", "why?.md", "größe.md", "c++.md", os.fsdecode(b"\xff.md")]
    write(docs := tmp_path / "my docs#1", {name: text(f"n{n}") for n, name in enumerate(names)})
    write(docs, {"index.md": text("Home", "[1](<a b.md>) [2](c%23.md#x) [3](größe.md)")})
    await crawl(str(docs))
    with crawler.Corpus(db) as corpus:
        found = [corpus.page((docs / name).as_uri()) for name in names]
        home = corpus.page((docs / "index.md").as_uri()).markdown
    assert [page.title for page in found] == [f"n{n}" for n in range(len(names))]
    assert f"[1]({found[0].url}) [2]({found[1].url}#x) [3]({found[5].url})" in home


async def test_an_unreadable_file_keeps_its_copy(docs, db, crawl, refresh, monkeypatch):
    await crawl(docs)
    write(docs, {"alpha.md": text("alpha", "More.")})
    real_open = os.open

    def refuse(path, *arguments, **keywords):  # permissions do not stop root, as whom tests may run
        if str(path).endswith("alpha.md"):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **keywords)

    monkeypatch.setattr(os, "open", refuse)
    await refresh(all=False)
    assert pages(db, docs)["alpha.md"].stale == "no_access"


@pytest.mark.parametrize(
    ("file", "on_a_site"),
    [
        ("index.html", ""),
        ("a/index.html", "a/"),
        ("a/b.html", "a/b.html"),
        ("a/b.mdx", "a/b"),
        ("a/README.md", "a/"),
        ("a/_index.md", "a/"),
        ("reindex.md", "reindex"),
        ("a/b.rst", "a/b.html"),
        ("api.yaml", "api.yaml"),
    ],
)
def test_a_site_cites_the_built_page_and_a_repository_the_file(file, on_a_site):
    assert Citing("file:///docs/", SITE).address(file) == SITE + on_a_site
    assert Citing("file:///docs/", BLOB).address(file) == BLOB + file


async def test_a_changed_cite_as_cites_pages_chunks_and_links_anew(docs, db, crawl):
    links = "[a](../alpha.md#top) [code](../../src/x.py) [blog](/blog)"
    write(docs, {"guide/index.md": text("Guide", links), "guide/README.md": text("Notes")})
    await crawl(docs, cite_as=SITE)
    stored = pages(db, SITE)
    assert stored.keys() == {"alpha", "beta", "gamma", "delta", "guide/", "guide/README.md"}
    host = "https://docs.example.com"
    assert f"[a]({SITE}alpha#top) [code]({host}/src/x.py) [blog]({host}/blog)" in stored["guide/"].markdown
    since = cursor(db)
    await crawl(docs, cite_as=BLOB)
    assert f"[a]({BLOB}alpha.md#top)" in pages(db, BLOB)["guide/index.md"].markdown
    assert {row.url.removeprefix(BLOB) for row in feed(db, since)} == pages(db, BLOB).keys()
    with crawler.Corpus(db) as corpus:
        assert corpus.page(f"{SITE}alpha") is None
        assert corpus.why(str(docs / "alpha.md"))[0].url == f"{BLOB}alpha.md"
    await crawl(docs, cite_as="")
    assert "alpha.md" in pages(db, docs)


async def test_a_web_source_at_the_same_addresses_is_apart(docs, db, crawl, refresh, site):
    site.page("/", links=["/alpha"])
    site.page("/alpha")
    site.file("/robots.txt", "User-agent: *\nDisallow: /beta\n")
    await crawl(docs, cite_as=site.url("/"), rate=0.01)
    assert not site.log
    await crawl(site)
    await refresh(force=True)
    with crawler.Corpus(db) as corpus:
        assert [status.pages for status in corpus.status()] == [4, 2]
    assert not {"/beta", "/gamma"} & {request.path for request in site.log}


async def test_a_refresh_reads_only_what_changed(docs, db, crawl, refresh, opened, calendar):
    write(docs, {"api.yaml": SPEC % "pet.json", "pet.json": '{"title": "Cat"}', "other.json": "{}"})
    await crawl(docs)
    since = cursor(db)
    opened.clear()
    await refresh(all=False)
    calendar.skip(days=8)
    await refresh(all=False, source=str(docs))
    assert feed(db, since) == [] and not any(file.endswith(".md") for file in opened)
    opened.clear()
    before = (docs / "alpha.md").stat()
    write(docs, {"alpha.md": text("aleph"), "new.md": text("new"), "pet.json": '{"description": "Purrs"}'})
    os.utime(docs / "alpha.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (docs / "beta.md").unlink()
    await refresh(all=False)
    assert set(opened) == {"alpha.md", "new.md", "beta.md", "api.yaml", "pet.json"}
    with crawler.Corpus(db) as corpus:
        changes = {row.url.rpartition("/")[2]: row.change for row in corpus.diff()}
        assert "+# aleph" in next(corpus.diff((docs / "alpha.md").as_uri())).diff
    assert changes == {"alpha.md": "changed", "api.yaml": "changed", "new.md": "added", "beta.md": "removed"}


@pytest.mark.parametrize("is_emptied", [False, True])
async def test_a_folder_that_is_away_is_held_and_comes_back(docs, db, crawl, refresh, calendar, is_emptied):
    await crawl(docs)
    since = cursor(db)
    away = docs.rename(docs.with_name("away"))
    if is_emptied:
        docs.mkdir()
    await crawl(docs)
    assert (await refresh(all=False)).summary.sources[0].held == 4
    shutil.copytree(away, docs, dirs_exist_ok=True)
    assert (await refresh(all=False)).summary.sources[0].held == 0
    assert feed(db, since) == [] and not reasons(db)
    shutil.rmtree(docs)
    await refresh(all=False, prune=True)
    assert not pages(db, docs)
    away.rename(docs)
    await refresh(all=False)
    assert len(pages(db, docs)) == 4


async def test_patterns_are_for_the_path_below_the_folder(docs, db, crawl):
    write(docs, {"drafts/x.md": text("x"), "notes.txt": "Plain notes."})
    [preview], seconds = await dry_run(docs, exclude="drafts/*")
    assert (preview.pages, preview.skipped, seconds) == (4, {"excluded": 1, "asset": 1}, 0)
    await crawl(docs, cite_as=SITE, exclude="drafts/*", include="*.txt")
    assert pages(db, SITE).keys() == {"alpha", "beta", "gamma", "delta", "notes.txt"}
    await crawl(docs, exclude="/alpha.md", prune=True)
    assert pages(db, SITE).keys() == {"beta", "gamma", "delta", "notes.txt", "drafts/x"}


async def test_maintenance_reaches_a_folder(docs, db, crawl, refresh, workers, opened):
    write(docs, {"page.html": html("Built", '<p class="ad">Buy now</p><p><a href="beta.md">b</a></p>')})
    await crawl(docs, cite_as=SITE)
    opened.clear()
    crawler.reextract(db, remove_selectors=".ad", cluster=workers)
    await refresh(all=False)
    assert f"About Built.\n\n[b]({SITE}beta)" in pages(db, SITE)["page.html"].markdown and not opened
    assert crawler.forget(str(docs / "alpha.md"), db).pages == 1
    write(docs, {"alpha.md": text("Other words")})
    await crawl(docs, cite_as=BLOB, redact="gamma")
    crawler.forget(f"{docs.as_uri()}/b*", db)
    assert "beta.md" not in pages(db, BLOB)
    crawler.forget(f"{docs.as_uri()}/b*", db, undo=True)
    await refresh(all=False)
    stored = pages(db, BLOB)
    assert "alpha.md" not in stored and "gamma" not in stored["gamma.md"].markdown
    assert crawler.remove(str(docs), db) == {str(docs): 4}


async def test_the_web_never_leads_to_a_file(docs, db, crawl, site, opened):
    file = (docs / "alpha.md").as_uri()
    site.page("/", links=[file, "/moved", "/openapi.yaml"])
    site.redirect("/moved", file)
    site.file("/openapi.yaml", SPEC % file)
    site.file("/robots.txt", f"Sitemap: {file}\n")
    site.file("/llms.txt", f"# Docs\n\n- [a]({file})\n")
    site.file("/sitemap.xml", f"<urlset><url><loc>{file}</loc></url></urlset>")
    await crawl(site, include="*")
    with crawler.Corpus(db) as corpus:
        assert not any(row.url.startswith("file:") for row in corpus.urls())
        assert corpus.page(file) is None and corpus.why(file) == []
    async with Scraper() as scraper:
        for typed in (file, str(docs), "./docs"):
            with pytest.raises(UsageError, match="not a web address"):
                await scraper.scrape(typed)
    assert not opened


async def test_a_look_up_never_asks_the_disk(docs, db, crawl, monkeypatch):
    await crawl(docs, cite_as=SITE)
    write(docs, {"new.md": text("new")})
    asked = []
    for name in ("stat", "lstat", "open", "scandir"):
        real = getattr(os, name)
        monkeypatch.setattr(
            os, name, lambda at, *a, real=real, **k: asked.append(str(at)) or real(at, *a, **k)
        )
    with crawler.Corpus(db) as corpus:
        assert corpus.page((docs / "alpha.md").as_uri()).url == f"{SITE}alpha"
        for typed in ((docs / "new.md").as_uri(), str(docs / "new.md")):
            assert corpus.page(typed) is None and corpus.why(typed) == []
            with pytest.raises(UsageError, match="no page is or was stored"):
                corpus.diff(typed)
    assert not [path for path in asked if str(docs) in path]


def test_a_seed_file_names_folders_beside_itself(docs):
    write(docs.parent, {"my notes/a.md": "", "list.txt": "docs\nmy notes\n./away # later\nexample.com\n"})
    write(docs.parent, {"seeds.toml": f'[[source]]\nurl = "docs"\ncite_as = "{SITE}"\n'})
    folders = [f"{(docs.parent / name).as_uri()}/" for name in ("docs", "my notes", "away")]
    assert [seed.url for seed in read_seed_file(docs.parent / "list.txt")] == [
        *folders,
        "https://example.com/",
    ]
    [seed] = read_seed_file(docs.parent / "seeds.toml")
    assert (seed.url, seed.own) == (folders[0], {"cite_as": SITE})


@pytest.mark.parametrize(
    ("seeds", "settings", "message"),
    [
        (["dcs/guide"], {}, "no such folder"),
        (["./dcs"], {}, "cannot read the folder"),
        (["docs/alpha.md"], {}, "is a file"),
        (["docs.test"], {}, "write ./docs.test or https://docs.test"),
        (["http://127.0.0.1:9/"], {"cite_as": SITE}, "for a local folder"),
        (["docs", "./docs.test"], {"cite_as": SITE}, "for one folder"),
    ],
)
async def test_a_mistake_is_named_and_changes_nothing(docs, db, crawl, monkeypatch, seeds, settings, message):
    monkeypatch.chdir(docs.parent)
    (docs.parent / "docs.test").mkdir()
    await crawl("docs")
    with pytest.raises(UsageError, match=message):
        await crawl(*seeds, **settings)
    with crawler.Corpus(db) as corpus:
        assert [(status.name, status.pages) for status in corpus.status("docs")] == [(str(docs), 4)]
        assert len(corpus.status()) == 1
