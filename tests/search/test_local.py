"""The real default model, from Hugging Face."""

import json
import shutil

import pytest
from huggingface_hub import hf_hub_download

from crawler import CrawlerError, UsageError
from crawler.search.model import DEFAULT_MODEL, stored_model
from tests.support.search import names, write


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    shutil.copy(hf_hub_download(DEFAULT_MODEL, "tokenizer.json"), folder)
    shutil.copy(hf_hub_download(DEFAULT_MODEL, "onnx/model_quantized.onnx"), folder / "model.onnx")
    return folder


def test_a_paraphrase_is_found_with_no_word_in_common(corpus):
    assert corpus.embed().model == DEFAULT_MODEL
    assert corpus.search("making loaves", mode="keyword") == []
    assert names(corpus.search("making loaves"))[0] == "bread"


def test_the_end_of_a_long_chunk_is_read(path, corpus):
    filler = " ".join(f"Register {n} holds the interrupt mask of channel {n}." for n in range(33))
    write(path, {"long": f"# Notes\n\n{filler}\n\n" + "Giraffes and zebras graze on the savanna. " * 8})
    corpus.embed()
    hit = corpus.search("African wildlife", mode="vector")[0]
    assert hit.text.startswith("# Notes") and "Giraffes" in hit.text and hit.tokens > 400
    assert hit.score > 0.25


def test_any_query_has_a_vector(corpus):
    corpus.embed()
    for query in ("\udcff", "[SEP]", "\u200b", "dough " * 5_000):
        assert len(corpus.search(query)) == 3


def test_a_window_beyond_the_model_replaces_nothing(corpus):
    corpus.embed()
    with pytest.raises(CrawlerError, match="too large a window"):
        corpus.embed(window=600, replace=True)
    assert corpus.embed().kept == 3


def test_a_folder_declares_its_pooling_and_prefixes(corpus, folder, monkeypatch):
    corpus.embed(model=str(folder))
    by_mean = next(corpus.chunks(vectors=True)).vector
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": {"query": "ask: "}}))
    monkeypatch.chdir(folder.parent)
    corpus.embed(model=str(folder.rename("renamed")), replace=True)
    monkeypatch.undo()
    model = stored_model(corpus.connection)
    assert (model.pooling, model.query_prefix) == ("cls", "ask: ")
    assert next(corpus.chunks(vectors=True)).vector != pytest.approx(by_mean, abs=0.01)
    assert names(corpus.search("making loaves"))[0] == "bread"


def test_a_broken_or_missing_model_is_named(corpus, folder):
    with pytest.raises(UsageError, match="no model folder"):
        corpus.embed(model=str(folder / "absent"))
    with pytest.raises(UsageError, match="neither a folder nor"):
        corpus.embed(model="not a name")
    (folder / "model.onnx").write_text("version https://git-lfs.example")
    with pytest.raises(CrawlerError, match=r"cannot load .*model\.onnx"):
        corpus.embed(model=str(folder))
