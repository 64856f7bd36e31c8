import sys
import time
from dataclasses import asdict
from types import SimpleNamespace

import pytest

import crawler
from crawler.serve import searching
from tests.support.search import MANUAL, SITE, remove, write
from tests.support.site import prose


def walk(client, path, key):
    """Follows `next` to the end. Returns the rows and the last answer."""
    rows = []
    while path:
        answer = client.get(path).raise_for_status().json()
        rows, path = rows + answer[key], answer.get("next")
    return rows, answer


def test_status_counts_each_outcome(manual):
    [source] = manual.client.get("/status").json()["sources"]
    assert (source["pages"], source["failed"]) == (3, {"forbidden": 1})
    assert source["skipped"] == {"robots": 1, "out_of_scope": 1}


def test_search_cites_a_section_and_obeys_filters(manual):
    def links(**filters):
        answer = manual.client.get("/search", params={"q": "retries", **filters})
        return [hit["link"] for hit in answer.json()["hits"]]

    assert links(source=manual.name, fresh="1h", language="") == [manual.site.url("/docs/guide#retries")]
    assert links(url_prefix=manual.site.url("/blog/")) == links(language="de") == []


def test_pages_in_small_steps_are_the_export(manual):
    with crawler.Corpus(manual.db) as corpus:
        assert walk(manual.client, "/pages?limit=2", "pages")[0] == list(corpus.pages())


def test_a_page_comes_with_its_chunks(manual):
    page = manual.client.get("/page", params={"url": manual.site.url("/docs/guide#cookies")}).json()
    assert [chunk["section"] for chunk in page["chunks"]][1:] == ["Guide > Retries", "Guide > Cookies"]


@pytest.mark.parametrize(("path", "cause"), [("/docs/private", "robots.txt"), ("/docs/x", "never seen")])
def test_a_missing_page_says_why(manual, path, cause):
    answer = manual.client.get("/page", params={"url": manual.site.url(path)})
    assert answer.status_code == 404
    assert cause in answer.json()["error"]
    with crawler.Corpus(manual.db) as corpus:
        assert answer.json()["fates"] == [asdict(fate) for fate in corpus.why(manual.site.url(path))]


def test_urls_in_small_steps_are_the_export(manual):
    with crawler.Corpus(manual.db) as corpus:
        assert walk(manual.client, "/urls?limit=2", "urls")[0] == list(corpus.urls())
    [failed] = manual.client.get("/urls?state=failed").json()["urls"]
    assert (failed["url"], failed["reason"]) == (manual.site.url("/docs/locked"), "forbidden")


def test_diffs_in_small_steps_are_those_of_the_corpus(db, serve):
    write(db, MANUAL)
    client = serve(write(db, {"bread": "# Baking\n\nBuy it."}))
    with crawler.Corpus(db) as corpus:
        assert walk(client, "/diff?since=1h&limit=2", "pages")[0] == list(corpus.diff(since="1h"))
    [page] = client.get("/diff?url=docs.example/bread").json()["pages"]
    assert "\n+Buy it." in page["diff"]


@pytest.mark.parametrize(
    ("path", "rows", "field"),
    [
        ("/search?q=timeout", "hits", "source"),
        ("/pages?limit=1", "pages", "source"),
        ("/urls?limit=1", "urls", "source"),
        ("/diff?limit=1", "pages", "source"),
        ("/changes?limit=1", "changes", "source"),
        ("/status?", "sources", "name"),
    ],
)
def test_a_repeated_source_means_each_of_them(db, serve, path, rows, field):
    for name in "abc":
        write(db, {name: f"# Timeouts\n\nSet the timeout. {prose(name)}"}, source=name)
    found = walk(serve(db), f"{path}&source=a&source=c", rows)[0]
    assert sorted(row[field] for row in found) == ["a", "c"]


def test_a_version_filters_hits_and_pages(db, serve):
    for version in ("3.2.4", "3.20"):
        write(db, {version: f"# Timeouts\n\nSet the timeout. {prose(version)}"}, version=version)
    client = serve(db)
    for path, rows in (("/search?q=timeout&version=3.2", "hits"), ("/pages?version=3.2", "pages")):
        assert [row["version"] for row in client.get(path).json()[rows]] == ["3.2.4"]


def test_a_failing_model_is_left_alone_for_a_while_and_then_asked_again(embedded, monkeypatch):
    def ask():
        return embedded.client.get("/search?q=yeast").json()

    asked = []
    embedded.endpoint.refuses, embedded.endpoint.refusal = lambda inputs: not asked.append(inputs), 401
    first, second = ask(), ask()
    assert (first == second, len(asked)) == (True, 1)
    assert ("401" in first["notice"], [hit["title"] for hit in first["hits"]]) == (True, ["Baking"])
    embedded.endpoint.refuses = lambda inputs: False
    monkeypatch.setattr(searching, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 60))
    assert "notice" not in ask()


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/search", 400, "q is needed"),
        ("/search?q=a&sorce=b", 400, "did you mean source?"),
        ("/search?q=a&k=0", 400, "from 1 to 1000"),
        ("/search?q=a&k=²", 400, "whole number"),
        ("/search?q=a&mode=vector", 400, "crawler embed"),
        ("/search?q=a&prefer_recent=perhaps", 400, "true or false"),
        ("/search?q=a&fresh=soon", 400, "fresh must be"),
        ("/search?q=a&language=en&language=de", 400, "language is given twice"),
        ("/urls?state=broken", 400, "no state 'broken'"),
        ("/diff?since=soon", 400, "'soon' is not a time"),
        ("/diff?url=docs.example/none", 400, "no page is or was stored"),
        ("/status?source=nowhere", 400, "no source nowhere"),
        ("/pages?after=" + "9" * 30, 400, "whole number"),
        ("/page?url=%00", 400, "not a web address"),
        ("/changes?since=999999", 400, "to resync"),
        ("/api", 404, "POST /scrape"),
        ("/scrape", 405, "POST /scrape"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(manual, path, status, message):
    answer = manual.client.get(path)
    assert answer.status_code == status
    assert message in answer.json()["error"]


@pytest.mark.parametrize("query", ["%22", "a%00b", "%ED%A0%80", "NEAR(", "*", "x+" * 3000])
def test_any_text_is_a_query(manual, query):
    assert manual.client.get(f"/search?q={query}").status_code == 200
    assert manual.client.get(f"/ui/search?q={query}").status_code == 200


def test_a_mirror_fed_by_changes_equals_the_corpus(db, serve):
    client, mirror, cursor = serve(write(db, MANUAL)), {}, 0
    for edit in (lambda: write(db, {"bread": "# Baking\n\nBuy it."}), lambda: remove(db, "cookies")):
        edit()
        changes, last = walk(client, f"/changes?since={cursor}&limit=1", "changes")
        for change in changes:
            mirror[change["id"]] = change.get("text")
        cursor = last["cursor"]
        with crawler.Corpus(db) as corpus:
            assert {k: v for k, v in mirror.items() if v} == {c.id: c.text for c in corpus.chunks()}
    assert client.get(f"/changes?since={cursor}").json() == {"changes": [], "cursor": cursor, "next": None}


def test_a_first_sync_of_one_source_hears_of_the_others_only_when_it_must(db, serve):
    write(db, {"tea": "# Tea\n\nSteep it.", "shared": MANUAL["timeouts"]}, source="kitchen")
    write(db, MANUAL)
    write(db, {"coffee": "# Coffee\n\nGrind it."}, source="kitchen")
    client = serve(db)
    first = client.get("/changes?source=docs&limit=1").json()
    assert [change["op"] for change in walk(client, first["next"], "changes")[0]] == ["upsert"] * 2
    [held] = first["changes"]
    assert held["title"] == "Timeouts"
    remove(db, "timeouts")
    assert (held["id"], "delete") in [(c["id"], c["op"]) for c in walk(client, first["next"], "changes")[0]]


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted there")
def test_it_follows_a_database_that_is_deleted_and_made_again(db, serve):
    client = serve(write(db, MANUAL))
    assert client.get("/search?q=yeast").json()["hits"]
    write(db, {"cake": "# Cake\n\nBeat the eggs."})
    db.unlink()
    assert {client.get(path).status_code for path in ("/status", "/search?q=yeast", "/")} == {503}
    write(db, {"tea": "# Tea\n\nSteep it."})
    assert [hit["title"] for hit in client.get("/search?q=steep+yeast").json()["hits"]] == ["Tea"]
    assert client.get("/status").json()["totals"]["pages"] == 1


def test_a_takedown_finishes_while_the_service_runs(db, serve):
    client = serve(write(db, MANUAL))
    assert client.get("/search?q=yeast").json()["hits"]
    assert client.get("/").status_code == 200
    crawler.forget(SITE + "bread", db=db)
    assert not client.get("/search?q=yeast").json()["hits"]
    assert not any(b"yeast" in file.read_bytes() for file in db.parent.glob("crawl.db*"))
