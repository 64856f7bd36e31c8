import sys

import pytest

import crawler
from tests.support.search import MANUAL, SITE, remove, write


def walk(client, path, key):
    """Follows `next` to the end. Returns the rows and the last answer."""
    rows = []
    while path:
        answer = client.get(path).raise_for_status().json()
        rows, path = rows + answer[key], answer["next"]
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


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/search", 400, "q is needed"),
        ("/search?q=a&sorce=b", 400, "did you mean source?"),
        ("/search?q=a&k=0", 400, "from 1 to 1000"),
        ("/search?q=a&k=²", 400, "whole number"),
        ("/search?q=a&fresh=soon", 400, "soon"),
        ("/search?q=a&mode=vector", 400, "crawler embed"),
        ("/search?q=a&prefer_recent=perhaps", 400, "true or false"),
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
