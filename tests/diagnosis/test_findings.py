"""What needs attention, and the commands that deal with it."""

import shlex
from collections import Counter

import pytest

import crawler
from crawler.cli import main
from crawler.diagnosis.commands import command_for
from crawler.diagnosis.findings import problems, worst_first
from crawler.diagnosis.source import listing_state
from crawler.notes import Note, NoteKind
from crawler.reasons import Reason
from crawler.store.status import SourceStatus


def source(name, pages=60, **fields):
    return SourceStatus(name, f"https://{name}/", False, 86_400, pages=pages, stored=pages, **fields)


def attention(db):
    with crawler.Corpus(db) as corpus:
        return corpus.attention()


def pasted(cli, finding):
    return cli(*shlex.split(finding.command)[1:])


def test_the_source_that_lost_the_largest_share_comes_first():
    slight = [source(f"s{n}", 500, failed=Counter(timeout=60, forbidden=1)) for n in range(29)]
    sources = [source("healthy", 900), *slight, source("bad", 3, failed=Counter(forbidden=57))]
    assert [worst_first(sources)[place].name for place in (0, -1)] == ["bad", "healthy"]
    first, second = problems(sources)
    assert (first.sources[0], first.reason, second.reason) == ("bad", "forbidden", "timeout")
    assert first.message.startswith("86 URLs failed (forbidden)")


def test_notes_on_different_hosts_make_one_sentence():
    def down(host):
        note = Note(NoteKind.HOST_WAITING, reason=Reason.UNREACHABLE, host=f"www.{host}", detail=f"no {host}")
        return source(host, 0, run_notes=[note])

    [alone], [both] = problems([down("a.example")]), problems([down("a.example"), down("b.example")])
    assert alone.message.startswith("www.a.example is waiting (no a.example): the host could not be reached")
    assert both.message.startswith("the host is waiting: the host could not be reached")


def test_each_cause_of_staleness_has_its_own_count():
    found = problems([source("a", stale=Counter(server_error=2, forbidden=1))])
    assert [one.message.partition(":")[0] for one in found] == [
        "2 pages stale (server_error)",
        "1 page stale (forbidden)",
    ]


def test_a_few_dead_entries_or_old_pages_are_no_alarm():
    assert problems([source("a", listed=64, listed_missing=4, expired=10, skipped=Counter(empty=4))]) == []


def test_a_seed_that_needs_a_browser_is_not_blamed_on_its_sitemap():
    shell = {"seed_reason": "needs_browser", "skipped": Counter(needs_browser=1)}
    [finding] = problems([source("a", 0, listed_elsewhere="https://b/", **shell)])
    assert finding.kind is NoteKind.NEEDS_BROWSER


def test_a_source_is_not_called_small_before_its_sitemaps_are_read():
    assert problems([source("a", 1, found=1, queued_listings=2, running=True)]) == []
    assert [one.kind for one in problems([source("a", 0, queued_listings=2)])] == ["unfinished"]


@pytest.mark.parametrize("kind", NoteKind)
def test_every_note_survives_storage_and_has_a_command_that_parses(kind):
    note = Note(kind, 7, Reason.TIMEOUT, "a.example", "https://a.example/?b='c'&{d}", until=1e9)
    assert Note.from_stored(note.to_json()) == note and str(note)
    name = "-my $(docs)  'x'"
    troubled = source(name, gap_examples={kind: note.detail})
    program, verb, *words = shlex.split(command_for(note, [troubled], "my docs.db"))
    given = main.get_command(None, verb).make_context(verb, words).params
    assert (program, str(given.get("db", "my docs.db"))) == ("crawler", "my docs.db")
    assert given.get("source", ()) in ((), (name,)) and given.get("source_name", name) == name


async def test_a_sitemap_of_dead_pages_needs_attention(site, crawl, command, db):
    site.sitemap([*sorted(site.pages(3)), *(f"/gone{n}" for n in range(36))])
    await crawl(site)
    [finding] = attention(db)
    assert finding.message.startswith("36 pages that its sitemap")
    assert len(pasted(command, finding).stdout.splitlines()) == 36


async def test_a_corpus_past_its_ttl_needs_attention_until_its_command_is_run(site, crawl, cli, db):
    site.pages(3)
    (await crawl(site, ttl="1d")).age(2 * 86_400)
    [finding] = attention(db)
    assert (finding.kind, pasted(cli, finding).returncode) == ("expired", 0)
    assert attention(db) == []


async def test_a_crawl_that_was_cut_short_says_so_for_each_url_and_its_command_goes_on(
    site, crawl, cli, db, tmp_path
):
    paths = site.pages(12)
    seeds = tmp_path / "seeds.toml"
    seeds.write_text(f'[[source]]\nname = "my guide"\nurl = "{site.url()}"\nmax_pages = 4\n')
    corpus = await crawl(seeds)
    [finding] = attention(db)
    fate = corpus.why(site.url(min(paths - corpus.paths())))
    assert "cut short at --max-pages 4" in fate.explanation and fate.command == finding.command
    pasted(cli, finding)
    assert (corpus.paths(), attention(db)) == (paths, [])


async def test_render_never_is_named_as_the_cause(site, crawl, db):
    site.page("/", links=["/app"])
    site.file("/app", '<title>App</title><div id="root"></div><script src="/app.js"></script>', "text/html")
    corpus = await crawl(site, render="never")
    [finding] = attention(db)
    assert 'render is "never"' in finding.message and "--render auto" in finding.command
    assert 'render = "never"' in corpus.why(site.url("/app")).explanation


def test_a_sitemap_that_could_not_be_read_is_not_said_to_be_absent():
    down = Note(NoteKind.HOST_WAITING, reason=Reason.UNREACHABLE)
    assert listing_state(source("a")) == "no sitemap or llms.txt"
    assert listing_state(source("a", listing_problems=Counter(server_error=1))) == "not read: 1 server_error"
    assert listing_state(source("a", 0, queued=1, run_notes=[down])) == "not read: unreachable"
    assert listing_state(source("a", 0, queued=1, running=True)) == "not read yet"
