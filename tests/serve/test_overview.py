import pytest

import crawler
from crawler.serve import plots
from crawler.serve.overview import read_overview
from crawler.store.database import open_writer
from tests.support.search import MANUAL, age, write


def overview_of(db):
    with crawler.Corpus(db) as corpus:
        return read_overview(corpus)


def summed(plot, kind):
    return sum(column.parts[kind] for column in plot.columns)


def test_the_figures_agree_with_the_exports(manual):
    overview = overview_of(manual.db)
    with crawler.Corpus(manual.db) as corpus:
        sizes = sorted(chunk.tokens for chunk in corpus.chunks())
    assert summed(overview.sizes.plot, "chunks") == overview.sizes.total == len(sizes)
    assert overview.sizes.median == sizes[len(sizes) // 2]
    assert overview.all_tokens.chunked == sum(sizes)
    assert (summed(overview.timeline, "stored"), summed(overview.timeline, "failed")) == (3, 1)
    assert {(one.state, one.reason, one.count, example) for one, example in overview.examples.items()} == {
        ("failed", "forbidden", 1, manual.site.url("/docs/locked")),
        ("skipped", "robots", 1, manual.site.url("/docs/private")),
        ("skipped", "out_of_scope", 1, manual.site.url("/blog/")),
    }


def test_pages_are_counted_by_age(db):
    write(db, MANUAL)
    age(db, "bread", 3)
    age(db, "cookies", 40)
    assert list(overview_of(db).ages.values()) == [1, 0, 1, 0, 1]


@pytest.mark.parametrize("seconds", [0, 47, 48, 3600, 9 * 3600, 400 * 86_400])
def test_a_crawl_of_any_length_fits_a_few_dozen_columns(seconds):
    step = plots.time_step(seconds)
    plot = plots.over_time([(0, "stored", 7), (seconds // step, "failed", 1234)], 0, step)
    assert len(plot.columns) <= 49
    assert 1241 <= plot.top <= 1600


def test_an_empty_database_has_a_report_and_pages(db, command, serve):
    with open_writer(db, create=True):
        pass
    assert "0 pages from 0 sources" in command("report", "--db", db, "-o", "-").stdout
    client = serve(db)
    assert {client.get(path).status_code for path in ("/", "/ui/search?q=a", "/ui/pages")} == {200}


def test_a_report_never_replaces_the_database(db, command):
    result = command("report", "--db", write(db, MANUAL), "-o", db)
    assert result.exit_code == 2
    assert overview_of(db).totals["pages"] == 3


def test_the_inspector_explains_a_missing_page_and_shows_what_was_typed_as_text(manual):
    answer = manual.client.get("/ui/page", params={"url": manual.site.url("/docs/private")})
    assert (answer.status_code, "robots.txt disallows it" in answer.text) == (404, True)
    for path, name in (("/ui/page", "url"), ("/ui/search", "q"), ("/ui/pages", "source")):
        answer = manual.client.get(path, params={name: 'a"><em>typed'})
        assert "&lt;em&gt;typed" in answer.text
        assert "<em>" not in answer.text
        assert answer.headers["content-security-policy"].startswith("default-src 'none'")


def test_a_report_shows_edits_before_the_many_pages_that_were_added_later(db, command):
    write(db, MANUAL)
    write(db, {"bread": "# Baking\n\nBuy it."})
    write(db, {f"p{number}": f"# Page {number}\n\nNew." for number in range(60)}, source="new")
    with open_writer(db) as writer:
        writer.execute("UPDATE documents SET added_at = added_at - 7200 WHERE url LIKE '%bread'")
    report = command("report", "--db", db, "-o", "-", "--since", "1h").stdout
    assert "62 added, 1 changed, 0 removed" in report
    assert "Buy it" in report
    assert "<span>diff</span> <span>--since</span> <span>1h</span>" in report
    assert "not a time" in command("report", "--db", db, "-o", "-", "--since", "soon").stderr


async def test_a_report_names_the_database_as_it_was_typed(site, crawl, db, cli):
    site.pages(4)
    await crawl(site, max_pages=2)
    report = cli("report", "--db", db.rename(db.with_name("team.db")).name, "-o", "-").stdout
    assert "<span>team.db</span>" in report and str(db.parent) not in report
