"""What changed: the list of pages, a page's diff, and the earlier texts that must not be kept."""

import json
import shlex
import zlib

import pytest

import crawler
from crawler import clock, urls
from tests.support.site import prose

SECRET = "zqxsecretword"
DAY = 86_400


def text(words):
    return "".join(f"<p>{line}</p>" for line in (prose(1), words, prose(2)))


def listed(corpus, **asked):
    return {urls.target(row.url): row.change for row in corpus.read("diff", **asked)}


def earlier_texts(corpus):
    rows = corpus.sql("SELECT title, markdown FROM earlier_texts")
    return "".join(title + (zlib.decompress(packed).decode() if packed else "") for title, packed in rows)


@pytest.fixture
def pass_days(monkeypatch):
    def skip(days):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + days * DAY)

    return skip


@pytest.fixture
async def changed(site, crawl, refresh, pass_days):
    """A site that two days after its crawl has one page added, one changed and one removed."""
    site.page("/", links=["/same", "/edited", "/edited?print=1", "/gone"])
    site.page("/same")
    site.page("/gone", f"<p>Farewell. {prose('gone')}</p>")
    for path in ("/edited", "/edited?print=1"):
        site.page(path, text("The limit is 10."), title="Limits")
    await crawl(site)
    pass_days(2)
    site.page("/", links=["/same", "/edited", "/new"])
    site.page("/new")
    site.remove("/gone")
    for path in ("/edited", "/edited?print=1"):
        site.page(path, text("The limit is 20."), title="Limits")
    return await refresh()


async def test_it_lists_what_the_last_run_or_the_time_since_added_changed_and_removed(
    changed, refresh, pass_days
):
    last_run = {"/new": "added", "/edited": "changed", "/gone": "removed"}
    assert listed(changed) == listed(changed, since="1d") == last_run
    everything = {**dict.fromkeys(["/", "/same", "/edited", "/new"], "added"), "/gone": "removed"}
    assert listed(changed, since="3d") == listed(changed, since="2020-01-01") == everything
    pass_days(1)
    await refresh()
    assert listed(changed) == listed(changed, since="1h") == {}
    assert listed(changed, since="2d") == last_run


async def test_a_page_has_a_diff_against_its_one_previous_text(changed, site, refresh):
    def edits(path):
        [row] = changed.read("diff", site.url(path))
        return row.diff and [line for line in row.diff.splitlines()[2:] if line[0] in "+-"]

    assert edits("/edited") == ["-The limit is 10.", "+The limit is 20."]
    assert f"-Farewell. {prose('gone')}" in edits("/gone")
    assert edits("/same") is None
    site.page("/edited", text("The limit is 30."), title="Limits")
    await refresh()
    crawler.rechunk(changed.db, chunk_tokens=100)
    await refresh(force=True)
    assert edits("/edited") == ["-The limit is 20.", "+The limit is 30."]


async def test_the_command_prints_the_pages_and_their_diffs(changed, site, command, db):
    shown = command("diff", "--db", db)
    assert "\n-The limit is 10.\n+The limit is 20.\n" in shown.stdout
    assert shown.stderr == "1 added, 1 changed, 1 removed in each source's last run.\n"
    lines = command("diff", "--list", "--since", "1d", "--source", site.url(), "--db", db).stdout.splitlines()
    assert sorted(line.split()[0] for line in lines) == ["added", "changed", "removed"]
    assert "-Farewell." in json.loads(command("diff", site.url("/gone"), "--json", "--db", db).stdout)["diff"]


@pytest.mark.parametrize(
    "arguments,message",
    [
        ("--since yesterday", "is not a time; give an age such as"),
        ("--since -3d", "is not a time"),
        ("--since nan", "is not a time"),
        ("--since 2999-01-01", "is in the future"),
        ("--source nope", "there is no source nope"),
        ("http://127.0.0.1/never", "no page is or was stored at"),
    ],
)
async def test_bad_input_is_named(site, crawl, command, db, arguments, message):
    site.page("/")
    await crawl(site)
    result = command("diff", *shlex.split(arguments), "--db", db)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


async def test_earlier_texts_are_kept_as_long_as_deletions(changed, refresh, pass_days):
    pass_days(89)
    await refresh()
    assert "Farewell" in earlier_texts(changed)
    pass_days(2)
    await refresh()
    assert earlier_texts(changed) == ""
    [row] = changed.read("diff", since="92d", text=False)[1:] or changed.read("diff", since="92d")
    assert row.previous_at is None


@pytest.mark.parametrize("gone_first", [False, True])
@pytest.mark.parametrize("how", ["robots", "noindex", "noai"])
async def test_a_page_whose_owner_opts_out_leaves_no_text(site, crawl, refresh, pass_days, how, gone_first):
    site.pages(3)
    site.page("/p1", text(SECRET), title=SECRET)
    corpus = await crawl(site)
    if gone_first:
        site.remove("/p1")
        await refresh()
        assert SECRET in earlier_texts(corpus)
    site.page("/p1", text(SECRET), title=SECRET, head=f'<meta name="robots" content="{how}">')
    site.robots("User-agent: *\nDisallow: /p1" if how == "robots" else "")
    pass_days(8)
    await refresh()
    assert listed(corpus, since=0)["/p1"] == "removed"
    assert earlier_texts(corpus) == ""
    assert corpus.sql("SELECT url FROM bodies WHERE url LIKE '%/p1'") == []


@pytest.mark.parametrize("then", ["edited", "removed", "moved"])
async def test_forget_reaches_the_earlier_text(site, crawl, refresh, db, then):
    site.pages(3)
    site.page("/p1", text(SECRET))
    corpus, target = await crawl(site), "/p1"
    site.page("/p2", f"<p>{prose('/p2')}</p><p>More.</p>")
    if then == "edited":
        site.page("/p1", text("Nothing"))
    elif then == "removed":
        site.remove("/p1")
    else:
        site.redirect("/p1", target := "/moved")
        site.page("/moved", text(f"{SECRET} again"), title="Page /p1")
    await refresh()
    assert SECRET in earlier_texts(corpus)
    assert crawler.forget(site.url(target), db).pages == 1
    assert SECRET not in earlier_texts(corpus)
    assert target not in listed(corpus, since=0)
    assert "+More." in corpus.read("diff", site.url("/p2"))[0].diff


async def test_a_new_redact_rule_reaches_every_earlier_text(site, crawl, refresh):
    site.pages(3)
    for path in ("/p0", "/p1", "/p2"):
        site.page(path, text(f"{SECRET} at {path}"))
    await crawl(site)
    site.page("/p0", text("Nothing"))
    corpus = await refresh()
    site.remove("/p1")
    await crawl(site, redact=[SECRET])
    assert SECRET not in earlier_texts(corpus) + corpus.text()
    site.page("/p2", text(f"{SECRET} has moved"))
    await refresh()
    assert "-REDACTED at /p2\n+REDACTED has moved" in corpus.read("diff", site.url("/p2"))[0].diff
