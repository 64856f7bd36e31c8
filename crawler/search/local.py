"""An ONNX model on this machine's CPU."""

import os
from collections.abc import Sequence
from threading import Event
from typing import Any

import numpy as np

from crawler.errors import CrawlerError, require
from crawler.search.model import Model
from crawler.search.model_files import locate, locate_graph
from crawler.search.packing import Matrix, unit_length

_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")


class LocalEncoder:
    """An encoder that runs an ONNX graph.

    It takes one core for each calling thread, which scales better than splitting one input over cores.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._tokenizer = _load_tokenizer(model)
        self._session = _load_session(model)
        self._inputs = _input_types(model, self._session)
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def count(self, text: str) -> int:
        return len(self._tokenize(text, add_special_tokens=False))

    def encode_query(self, texts: Sequence[str]) -> Matrix:
        return self.encode(texts)

    def encode(self, texts: Sequence[str], stop: Event | None = None) -> Matrix:
        if stop and stop.is_set():
            raise CrawlerError("embedding was stopped")
        # One at a time: padding a batch wastes time, and with 8-bit weights a text's neighbours
        # in the batch would change its vector.
        return unit_length(np.stack([self._encode_one(text) for text in texts]))

    def _tokenize(self, text: str, *, add_special_tokens: bool) -> Any:
        # Without the overrides, tokenizer.json may cut or pad every text to some length of its own.
        return self._tokenizer.encode(
            text,
            add_special_tokens=add_special_tokens,
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        )

    def _encode_one(self, text: str) -> Matrix:
        ids = np.array([self._tokenize(text, add_special_tokens=True).ids], dtype=np.int64)
        values = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        inputs = {name: values[name].astype(kind, copy=False) for name, kind in self._inputs.items()}
        try:
            (states,) = self._session.run([self._output], inputs)
        except Exception as error:  # onnxruntime's errors share no other base
            raise CrawlerError(
                f"{self._model.name} failed on {ids.size} tokens (too large a window?): {_first_line(error)}"
            ) from error
        return self._pool(states[0].astype(np.float32))

    def _pool(self, states: Matrix) -> Matrix:
        """Make one vector of a vector for each token, unless the graph has done so."""
        if states.ndim == 1:
            return states
        match self._model.pooling:
            case "cls":
                pooled = states[0]
            case "last":
                pooled = states[-1]
            case "max":
                pooled = states.max(axis=0)
            case "weightedmean":
                pooled = np.average(states, axis=0, weights=np.arange(1, len(states) + 1))
            case _:
                pooled = states.mean(axis=0)
        return np.asarray(pooled, dtype=np.float32)


def _input_types(model: Model, session: Any) -> dict[str, str]:
    """The type of number for each input of a graph. Raises if it needs more than a text's tokens."""
    inputs = session.get_inputs()
    if unknown := [each.name for each in inputs if each.name not in _INPUTS]:
        shown = ", ".join(unknown[:3]) + (f" and {len(unknown) - 3} more" if len(unknown) > 3 else "")
        raise CrawlerError(
            f"{model.file} of {model.name} needs inputs that we do not give ({shown}): "
            "name a graph that was exported for feature extraction with --onnx-file, or use --endpoint"
        )
    return {each.name: "int32" if each.type == "tensor(int32)" else "int64" for each in inputs}


def _load_tokenizer(model: Model) -> Any:
    path = locate(model, "tokenizer.json")
    try:
        return require("tokenizers", "embed").Tokenizer.from_file(path).compile()
    except (ValueError, OSError) as error:
        raise CrawlerError(f"cannot read {path}: {_first_line(error)}") from error


def _load_session(model: Model) -> Any:
    path = locate_graph(model)
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the library is imported
    runtime = require("onnxruntime", "embed")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # it would print the errors that it also raises
    try:
        return runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no other base
        raise CrawlerError(f"cannot load {path}: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]
