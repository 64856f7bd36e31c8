"""Models as other people publish them, and endpoints as other people run them."""

import hashlib
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants

from crawler import CrawlerError, UsageError
from crawler.search import model_files
from crawler.search.encoders import encoder_for
from crawler.search.model import DEFAULT_MODEL, DEFAULT_REVISION, Model, stored_model
from tests.support import onnx
from tests.support.search import write

NEWEST = "f" * 40
QUOTA = (429, {}, {"error": "quota for this minute"})


@pytest.fixture(autouse=True)
def _no_encoder_of_another_test():
    encoder_for.cache_clear()


class _HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        commit = NEWEST if revision == "main" else revision
        data = self.server.commits.get(commit, {}).get(name)
        self.send_response(404 if data is None else 200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("Content-Length", len(data or b""))
        if data is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        else:
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.end_headers()
        return data or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A loopback Hugging Face with an empty cache. Gives its files by commit."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _HubHandler) as server:
        server.commits, address = {}, f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.commits
        server.shutdown()


def pooled_as(folder, config):
    model = onnx.write_model(folder)
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(config))
    return model


@pytest.mark.parametrize(
    ("config", "direction"),
    [
        ({"pooling_mode": "cls"}, [-1, 0, 4]),
        ({"pooling_mode": ["lasttoken"]}, [2, -3, 1]),
        ({"pooling_mode": "max"}, [2, 0, 4]),
        ({"pooling_mode": "weightedmean"}, [3, -6, 6]),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, [1, -3, 5]),
        ({"pooling_mode": "cls", "pooling_mode_mean_tokens": True}, [-1, 0, 4]),
        ({"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False}, [2, 0, 4]),
    ],
)
def test_a_model_is_pooled_as_it_declares(corpus, tmp_path, config, direction):
    corpus.embed(model=pooled_as(tmp_path / "model", config))
    [vector] = encoder_for(stored_model(corpus.connection)).encode(["dough cookies"])
    assert vector == pytest.approx(np.array(direction) / np.linalg.norm(direction))


def test_a_pooling_that_we_cannot_do_is_not_taken_for_the_mean(corpus, tmp_path):
    model = pooled_as(tmp_path / "model", {"pooling_mode": ["cls", "mean"]})
    with pytest.raises(UsageError, match=r"'cls\+mean' is not supported"):
        corpus.embed(model=model)
    assert corpus.embed(model=model, pooling="cls").embedded == 3


@pytest.mark.parametrize("name", ["model.onnx_data", "model.onnx.data"])
def test_weights_beside_the_graph_are_downloaded(corpus, hub, monkeypatch, name):
    monkeypatch.setenv("no_proxy", "fd00::/8,127.0.0.1")
    hub[NEWEST] = onnx.model_files(weights_in=name)
    assert corpus.embed(model="someone/large").embedded == 3


def test_weights_that_are_missing_or_replaced_are_named(corpus, tmp_path):
    folder = tmp_path / "model"
    corpus.embed(model=onnx.write_model(folder, weights_in="model.onnx_data"))
    encoder_for.cache_clear()
    onnx.write_model(folder, weights_in="model.onnx_data", table=-onnx.TABLE)
    with pytest.raises(CrawlerError, match="not the model that made the vectors"):
        corpus.search("dough", mode="vector")
    assert corpus.embed(replace=True).embedded == 3
    (folder / "onnx/model.onnx_data").unlink()
    with pytest.raises(CrawlerError, match=r"cannot find onnx/model\.onnx_data"):
        corpus.embed(replace=True)


def test_inputs_that_we_do_not_give_are_named(corpus, tmp_path):
    model = onnx.write_model(tmp_path / "model", inputs=("input_ids", "attention_mask", "task_id"))
    with pytest.raises(CrawlerError, match=r"needs inputs that we do not give \(task_id\)"):
        corpus.embed(model=model)


def test_a_graph_may_take_32_bit_tokens(corpus, tmp_path):
    assert corpus.embed(model=onnx.write_model(tmp_path / "model", kind=onnx.INT32)).embedded == 3


def test_the_default_model_stays_at_its_revision(corpus, hub):
    hub[DEFAULT_REVISION], hub[NEWEST] = onnx.model_files(), onnx.model_files(table=-onnx.TABLE)
    corpus.embed()
    assert stored_model(corpus.connection).revision == DEFAULT_REVISION


def test_vectors_of_another_revision_of_the_default_stay_valid(path, corpus, hub, monkeypatch):
    hub[DEFAULT_REVISION], hub[NEWEST] = onnx.model_files(), onnx.model_files(table=-onnx.TABLE)
    with monkeypatch.context() as unpinned:
        unpinned.setattr(model_files, "DEFAULT_REVISION", None)
        corpus.embed()
    write(path, {"new": "# New\n\nMore dough."})
    summary = corpus.embed(model=DEFAULT_MODEL)
    assert (summary.embedded, summary.kept, stored_model(corpus.connection).revision) == (1, 3, NEWEST)


class Waits(threading.Event):
    """Lets pauses pass at once, and calls `then` with their sum after each."""

    def __init__(self, then=lambda seconds: None):
        super().__init__()
        self.seconds, self.then = 0, then

    def wait(self, timeout):
        self.seconds += timeout
        self.then(self.seconds)
        return False


@pytest.fixture
def model(endpoint):
    return Model("words", 100, endpoint=f"{endpoint.url}/embeddings", tokenizer="o200k_base")


def test_a_quota_for_a_minute_is_outlasted_with_no_retry_after(model, endpoint):
    endpoint.script = [QUOTA] * 100
    waits = Waits(lambda seconds: seconds > 61 and endpoint.script.clear())
    assert len(encoder_for(model).encode(["text"], waits)) == 1
    assert waits.seconds < 80


def test_a_request_waits_for_as_long_as_others_use_up_the_quota(model, endpoint):
    def another_passes(seconds):
        endpoint.script = [None, QUOTA] if seconds < 600 else []
        encoder_for(model).encode(["other"])

    endpoint.script = [QUOTA]
    assert len(encoder_for(model).encode(["text"], Waits(another_passes))) == 1


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "0"}])
def test_a_quota_that_never_renews_is_given_up(model, endpoint, headers):
    endpoint.script = [(429, headers, {"error": "no credit"})] * 100
    with pytest.raises(CrawlerError, match="no credit"):
        encoder_for(model).encode(["text"], Waits())
    assert len(endpoint.keys) < 20


def test_retry_after_may_be_a_date(model, endpoint):
    endpoint.script = [(503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, {})]
    with pytest.raises(CrawlerError, match="503"):
        encoder_for(model).encode(["text"], Waits())


def test_no_proxy_may_hold_networks(model, endpoint, site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url())
    monkeypatch.setenv("no_proxy", "fd00::/8,::1/128,127.0.0.0/8")
    assert len(encoder_for(model).encode_query(["text"])) == 1
    monkeypatch.setenv("no_proxy", "fd00::/8")
    with pytest.raises(CrawlerError, match="answered 501"):  # the site, as a proxy, takes no POST
        encoder_for(replace(model, name="other")).encode_query(["text"])
    assert len(endpoint.keys) == 1
