import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from crawler import CrawlerError, UsageError
from crawler.parse.chunking.tokens import token_counter
from crawler.store.database import open_writer
from tests.support.search import SITE, names, remove, write


def sections(*topics):
    return "# Guide\n\n" + "\n\n".join(
        f"## Part {n}\n\n" + f"All about {t}. " * 30 for n, t in enumerate(topics)
    )


@pytest.fixture
def embed(corpus, endpoint):
    return lambda **options: corpus.embed(**{"model": "words", "endpoint": endpoint.url, **options})


def test_one_changed_section_is_embedded_again(path, corpus, embed, endpoint):
    write(path, {"guide": sections("apples", "pears", "plums")})
    total = embed().embedded
    write(path, {"guide": sections("apples", "quinces", "plums")})
    endpoint.batches.clear()
    summary = corpus.embed()
    assert (summary.embedded, summary.kept) == (1, total - 1)
    assert len(endpoint.inputs) == 1 and "quinces" in endpoint.inputs[0]
    assert corpus.embed().embedded == 0


def test_every_word_is_read_and_no_input_passes_the_window(path, embed, endpoint):
    words = [f"w{n}x" for n in range(3000)]
    write(path, {"long": "# Long\n\n" + " ".join(words) + "\n\n" + "漢字" * 400})
    embed(window=64, passage_prefix="passage: ", batch_size=100)
    assert set(words) <= set(re.findall(r"\w+", " ".join(endpoint.inputs)))
    assert "".join(endpoint.inputs).count("漢") == 400
    assert max(map(token_counter(), endpoint.inputs)) <= 64
    assert all(text.startswith("passage: Long\n") for text in endpoint.inputs if "w7" in text)
    assert max(map(len, endpoint.batches)) == 100


def test_a_window_gives_each_heading_once_and_without_its_number(path, embed, endpoint):
    write(
        path,
        {"wal": "# 20.5. Logs\n\nKept.\n\n## 20.5.1. Since 3.11\n\nRotated.", "v": "# 3.11 notes\n\nNew."},
    )
    embed()
    read = " ".join(endpoint.inputs)
    assert "3.11 notes\nNew." in endpoint.inputs
    assert read.count("Since 3.11") == 1 and "Logs\nKept." in read


def test_a_query_gets_its_prefix(corpus, embed, endpoint):
    embed(query_prefix="query: ")
    corpus.search("cookies")
    assert endpoint.inputs[-1] == "query: cookies"


def test_one_refused_input_costs_only_its_passage(corpus, embed, endpoint):
    endpoint.refuses = lambda inputs: any("yeast" in text for text in inputs)
    summary = embed()
    [(url, reason)] = summary.refused
    assert (summary.embedded, url) == (2, SITE + "bread") and "input not accepted" in reason
    assert names(corpus.search("knead the dough"))[0] == "bread"
    endpoint.refuses = lambda inputs: False
    assert embed().embedded == 1


def test_a_500_for_one_input_is_a_refusal_and_not_an_outage(embed, endpoint):
    endpoint.refuses = lambda inputs: any("yeast" in text for text in inputs)
    endpoint.refusal = 500
    summary = embed()
    assert (summary.embedded, [url for url, _ in summary.refused]) == (2, [SITE + "bread"])


def test_batches_shrink_to_what_the_endpoint_takes(embed, endpoint):
    endpoint.refuses = lambda inputs: len(inputs) > 1
    assert embed().embedded == 3


def test_passing_failures_are_retried(embed, endpoint):
    endpoint.script = [None, (429, {"Retry-After": "0"}, {}), (503, {"Retry-After": "0.01"}, {})]
    assert embed().embedded == 3


def test_a_stopped_run_keeps_its_work(corpus, embed, endpoint):
    endpoint.script = [None, None, *[(402, {}, {"error": "out of credit"})] * 2]
    with pytest.raises(CrawlerError, match="out of credit"):
        embed(batch_size=1, workers=1)
    endpoint.script.clear()
    progress = []
    assert corpus.embed(on_progress=lambda *counts: progress.append(counts)).kept == 1
    assert progress == [(0, 2), (2, 2)]


def test_the_key_is_sent_but_never_stored_or_shown(path, embed, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    embed()
    assert set(endpoint.keys) == {None}
    monkeypatch.setenv("CRAWLER_EMBED_KEY", "s3cret\n")
    embed(replace=True)
    assert endpoint.keys[-1] == "Bearer s3cret"
    endpoint.script = [(401, {}, {"error": "s3cret is wrong"})]
    with pytest.raises(CrawlerError, match=r"401.*\*\*\* is wrong.*CRAWLER_EMBED_KEY"):
        embed(replace=True)
    assert not any(b"s3cret" in file.read_bytes() for file in path.parent.iterdir())


@pytest.mark.parametrize(
    "body", [[], {"data": []}, {"data": [{"embedding": "x"}]}, {"data": [{"embedding": [None]}]}]
)
def test_a_malformed_answer_is_an_error(embed, endpoint, body):
    endpoint.script = [(200, {}, body)]
    with pytest.raises(CrawlerError, match="did not answer with"):
        embed()


@pytest.mark.parametrize("change", [{"model": "other"}, {"window": 100}, {"passage_prefix": "p: "}])
def test_models_never_mix(embed, change):
    embed()
    with pytest.raises(UsageError, match="--replace"):
        embed(**change)
    summary = embed(replace=True, **change)
    assert (summary.embedded, summary.kept) == (3, 0)


def test_an_endpoint_that_changes_its_model_is_noticed(path, corpus, embed, endpoint):
    embed()
    write(path, {"new": "# New\n\nMore text."})
    endpoint.dimensions = 64
    for use in (embed, lambda: corpus.search("text")):
        with pytest.raises(CrawlerError, match="64 dimensions, not 200"):
            use()


def test_a_model_that_fails_replaces_nothing(corpus, embed, endpoint):
    embed()
    endpoint.script = [(404, {}, {"error": "no such model"})]
    with pytest.raises(CrawlerError, match="no such model"):
        embed(model="typo", replace=True)
    assert corpus.embed().kept == 3


@pytest.mark.parametrize(
    "options",
    [
        {"endpoint": "localhost:1"},
        {"endpoint": "http://me:pw@127.0.0.1/"},
        {"model": None},
        {"window": 3},
        {"batch_size": 0},
    ],
)
def test_bad_options_are_refused(embed, endpoint, options):
    with pytest.raises(UsageError):
        embed(**options)
    assert not endpoint.keys


def test_it_works_while_a_crawl_holds_the_database(path, embed):
    with open_writer(path):
        assert embed().embedded == 3


def test_a_passage_removed_meanwhile_gets_no_vector(path, corpus, embed, endpoint):
    def remove_bread(inputs):
        if any("yeast" in text for text in inputs):
            remove(path, "bread")

    endpoint.refuses = remove_bread
    assert embed().embedded == 2
    assert "bread" not in names(corpus.search("dough", mode="vector"))


def test_the_work_can_go_to_other_processes(embed):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert embed(executor=executor).embedded == 3


def test_an_export_has_one_unit_vector_for_each_embedded_chunk(path, corpus, embed, endpoint):
    with pytest.raises(UsageError, match="crawler embed first"):
        corpus.chunks(vectors=True)
    embed()
    write(path, {"late": "# Late\n\nNot embedded."})
    exported = {chunk.url: chunk.vector for chunk in corpus.chunks(vectors=True)}
    assert exported[SITE + "late"] is None
    expected = np.array(endpoint.vector(next(text for text in endpoint.inputs if "yeast" in text)))
    assert exported[SITE + "bread"] == pytest.approx(expected / np.linalg.norm(expected), abs=1e-3)
