from crawler import Corpus
from crawler.store.database import open_writer, transaction, wipe_free_space
from crawler.store.index import keywords, query_log
from tests.support.search import MANUAL, remove, serving, write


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
