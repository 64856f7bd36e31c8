import json

import pytest
from click.testing import CliRunner

from crawler.cli import main
from tests.support.search import MANUAL, SITE, age, serving, write


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "crawl.db", MANUAL)


@pytest.fixture
def run(path):
    return lambda command, *words, **options: CliRunner().invoke(
        main, [command, "--db", str(path), *map(str, words)], catch_exceptions=False, **options
    )


def test_a_hit_shows_its_place_age_and_excerpt(path, run):
    age(path, "cookies", days=3)
    assert run("search", "session", "cookies").stdout.splitlines() == [
        " 1. Cookies",
        f"    {SITE}cookies  (docs, fetched 3 days ago)",
        "    A session keeps the cookies that a site sets and sends them back later.",
    ]
    assert "\x1b[33m\x1b[1msession\x1b[0m" in run("search", "session", color=True).stdout
    assert run("search", "session", "--fresh", "2d").output == "Nothing matches with these filters.\n"


@pytest.mark.parametrize("options", [[], ["--context", 500], ["--json"]])
def test_a_page_cannot_steer_the_terminal(path, run, options):
    write(path, {"evil": "# Ti\x1b]0;x\x07tle\n\nPlain \x9b2J canary \x1b[2J text."})
    shown = run("search", "canary", *options, color=True).stdout
    assert "canary" in shown
    assert not any(code in shown for code in ("\x1b]", "\x07", "\x9b", "\x1b[2J"))


@pytest.mark.parametrize("query", [[], [""], ["zzz"]])
def test_finding_nothing_is_not_an_error(run, query):
    result = run("search", *query)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Nothing matches" in result.stderr


@pytest.mark.parametrize("query", ["--dry-run", "-bash: kill: no such job", "-Wall", "--dry-run=yes"])
def test_a_lone_query_may_look_like_an_option(path, run, query):
    write(path, {"flags": "# Flags\n\nPass --dry-run or -Wall, or bash finds no job to kill."})
    assert json.loads(run("search", "-k", 1, query, "--json").stdout)["url"] == SITE + "flags"


def test_a_mistyped_option_is_not_taken_into_the_query(run):
    result = run("search", "cookies", "--sorce", "docs")
    assert result.exit_code == 2 and "--source" in result.stderr and "put -- first" in result.stderr


def test_the_log_holds_what_the_context_held(run):
    context = run("search", "request session dough", "--context", 120, "--log").stdout
    [entry] = map(json.loads, run("search", "--show-log").stdout.splitlines())
    assert len(entry["hits"]) == context.count("Source: ") == 2
    assert all(hit["text"] in context for hit in entry["hits"])


def test_embed_then_search_and_evaluate(run, tmp_path):
    questions = tmp_path / "questions.csv"
    questions.write_text("question,url,answer\nsession cookies,cookies,sends them back\nWho?,absent,x\n")
    with serving() as endpoint:
        assert "Embedded 3 chunks" in run("embed", "--model", "words", "--endpoint", endpoint.url).stderr
        assert "Embedded 0 chunks with words; 3 already" in run("embed").stderr
        hits = list(map(json.loads, run("search", "dough", "--json", "-k", 2).stdout.splitlines()))
        report = run("eval", questions).stdout
        rows = list(map(json.loads, run("eval", questions, "--json", "--mode", "vector").stdout.splitlines()))
    assert len(hits) == 2 and hits[0]["url"] == SITE + "bread"
    assert all(f"\n{mode} " in report for mode in ("keyword", "vector", "hybrid"))
    assert "0.50 [0.09-0.91]" in report and "page not in the corpus: Who?" in report
    assert [(row["mode"], row["ranks"]) for row in rows] == [("vector", [1, None])]


@pytest.mark.parametrize(
    "words",
    [["eval", "absent.csv"], ["eval", "q.csv", "--chunk-tokens", "big"], ["search", "x", "--mode", "vector"]],
)
def test_bad_usage_exits_with_2(run, words):
    assert run(*words).exit_code == 2
