import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler import Corpus
from crawler.search.bm25 import KeywordIndex
from crawler.search.query import read_query
from crawler.store.database import open_writer, transaction, wipe_free_space
from crawler.store.index import bulk, keywords, query_log, segments, terms
from tests.support.search import MANUAL, names, remove, serving, write


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("abAB1 _.:-/(+#\\\nCé设—", max_size=40), min_size=1, max_size=4))
def test_the_terms_found_in_bulk_are_those_found_one_by_one(texts):
    found, _ = bulk.word_terms(list(map(terms.encoded, texts)))
    expected = [
        (number, bulk.term_hash(term)) for number, text in enumerate(texts) for term in terms.word_terms(text)
    ]
    assert Counter(zip(found.texts.tolist(), found.hashes.tolist(), strict=True)) == Counter(expected)


def scores(path, query):
    with Corpus(path) as corpus:
        db, index = corpus.connection, KeywordIndex(corpus.connection)
        by_row = index.scores(index.look_up(db, read_query(query)))
        return {
            text: by_row[index.row_by_id[key]] for key, text in db.execute("SELECT id, text FROM passages")
        }


def test_the_index_after_many_changes_scores_as_a_new_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "CAPACITY", 4)
    chance, pages, path = random.Random(0), {}, tmp_path / "changed.db"
    for _ in range(25):
        name = f"page{chance.randrange(14)}"
        if name in pages and chance.random() < 0.4:
            remove(path, name)
            del pages[name]
        else:
            pages[name] = f"# {name}\n\n" + " ".join(chance.choices(["alpha", "beta", "gamma"], k=5))
            write(path, {name: pages[name]})
    assert scores(path, "alpha gamma") == pytest.approx(
        scores(write(tmp_path / "new.db", pages), "alpha gamma")
    )


def test_passages_are_found_before_they_are_indexed(tmp_path, monkeypatch):
    path = write(tmp_path / "crawl.db", MANUAL)
    monkeypatch.setattr(keywords, "catch_up", lambda db: None)  # as while a crawl runs, or after a kill
    with Corpus(path) as corpus:
        for animal in "heron", "badger":
            write(path, {"zoo": f"# Zoo\n\nThe {animal} sleeps."})
            assert names(corpus.search(animal)) == names(corpus.search(animal[:4])) == ["zoo"]
        assert corpus.search("heron") == []


def test_removing_passages_empties_the_index(tmp_path):
    pages = {"mixed": "# Größe™\n\ngetUserName in C++, 设置, [link](https://a.example/b)", **MANUAL}
    path = write(tmp_path / "crawl.db", pages)
    for name in pages:
        remove(path, name)
    with open_writer(path) as db:
        for table in "buckets", "segments", "definitions":
            assert db.execute(f"SELECT * FROM {table}").fetchall() == []


def test_a_scrub_leaves_no_trace_of_a_removed_page(tmp_path):
    path = write(tmp_path / "crawl.db", {**MANUAL, "hidden": "# Secret\n\nThe first word was qqxylophon."})
    with Corpus(path) as corpus, serving() as endpoint:
        corpus.search("qqxylophon", log=True)
        corpus.search("cookies", log=True)
        write(path, {"hidden": "# Secret\n\nThe second word is zzmarimba."})
        corpus.embed(model="words", endpoint=endpoint.url)
        [vector] = corpus.connection.execute("SELECT * FROM vectors ORDER BY passage_id DESC LIMIT 1")
    traces = [b"xylophon", b"marimba", vector["signs"], vector["windows"]]
    assert all(trace in path.read_bytes() for trace in traces)
    remove(path, "hidden")
    with open_writer(path) as db:
        with transaction(db):
            keywords.scrub(db)
        wipe_free_space(db)
        assert [(entry["query"], len(entry["hits"])) for entry in query_log.entries(db)] == [
            (None, 0),
            ("cookies", 1),
        ]
    assert [trace for trace in traces if trace in path.read_bytes()] == []


async def test_a_crawl_leaves_nothing_waiting_to_be_indexed(site, crawl, db, monkeypatch):
    monkeypatch.setattr(segments, "CAPACITY", 2)
    monkeypatch.setattr(keywords, "catch_up", lambda db: None)  # so that only the workers can do it
    site.page("/", links=[f"/{n}" for n in range(5)])
    for n in range(5):
        site.page(f"/{n}")
    await crawl(site)
    with Corpus(db) as corpus:
        spans = list(keywords.stored_spans(corpus.connection))
        assert sum(span.living for span in spans) == len(list(corpus.chunks())) > 4
