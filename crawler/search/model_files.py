"""Finds an ONNX model, in a folder or on Hugging Face, and reads what it declares about itself."""

import hashlib
import json
import mmap
import posixpath
import re
from pathlib import Path
from typing import Any

from crawler.errors import CrawlerError, UsageError, require
from crawler.search.model import DEFAULT_MODEL, DEFAULT_REVISION, Model

# The 8-bit file first: it runs twice as fast on a CPU and ranks as well.
ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# Small models were trained on short texts: fed a whole chunk, they rank worse and run slower.
WINDOW = 192

# Older sentence-transformers files have a flag for each mode, and newer ones name it in `pooling_mode`.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# Dividing by the root of the length changes only a vector's length, and ours all have length 1.
_OUR_POOLING_NAMES = {"lasttoken": "last", "mean_sqrt_len_tokens": "mean"}
# How protobuf writes a tensor's external-data entry: the key "location", then the length of the file's name.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")


def describe(name: str, file: str | None) -> Model:
    """Describe a model, downloading it if need be. Its own files give pooling and prefixes."""
    file, path = _find_onnx(name, file)
    folder = path.parents[len(Path(file).parts) - 1]
    revision = None if is_folder(name) else folder.name
    prompts = _declared(name, "config_sentence_transformers.json", revision).get("prompts") or {}
    return Model(
        name,
        WINDOW,
        query_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("passage") or prompts.get("document", ""),
        file=file,
        folder=str(folder),
        revision=revision,
        digest=_digest(path),
        # A repository's revision vouches for its weights, which can take seconds to hash.
        weights_digest=None if revision else _weights_digest(path),
        pooling=_pooling(_declared(name, "1_Pooling/config.json", revision)),
    )


def full_name(name: str) -> str:
    """Make a folder's name absolute, so that search finds it from anywhere."""
    is_path = name.startswith((".", "~")) or Path(name).is_dir()
    return str(Path(name).expanduser().resolve()) if is_path else name


def is_folder(name: str) -> bool:
    """Whether a full name is a folder's, and not a repository's."""
    return Path(name).is_absolute()


def locate(model: Model, file: str) -> Path:
    """Find one of a model's files, downloading it if need be."""
    known = Path(model.folder, file)
    path = known if model.folder and known.is_file() else _fetch(model.name, file, model.revision)
    if path is None:
        raise CrawlerError(f"cannot find {file} of the model {model.name}")
    return path


def locate_graph(model: Model) -> Path:
    """Find a model's ONNX file with its weights beside it, and check that they made the stored vectors."""
    file = model.file or ""
    graph = locate(model, file)
    for name in _weight_files(graph):
        weights = posixpath.join(posixpath.dirname(file), name)
        if locate(model, weights) != graph.parent / name:
            # The graph was in another cache, and must lie beside its weights.
            graph = _fetch(model.name, file, model.revision) or graph
    has_other_weights = model.weights_digest and _weights_digest(graph) != model.weights_digest
    if _digest(graph) != model.digest or has_other_weights:
        raise CrawlerError(f"{graph} is not the model that made the vectors: run crawler embed --replace")
    return graph


def _weight_files(graph: Path) -> list[str]:
    """The files in which a graph keeps its weights, such as model.onnx_data. One over 2 GB has no choice."""
    if not graph.stat().st_size:
        return []
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        names = {data[entry.end() : entry.end() + ord(entry[1])] for entry in _LOCATION.finditer(data)}
    return sorted(name.decode(errors="replace") for name in names)


def _weights_digest(graph: Path) -> str | None:
    paths = [graph.parent / name for name in _weight_files(graph)]
    return " ".join(_digest(path) for path in paths if path.is_file()) or None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _pooling(config: dict[str, Any]) -> str:
    """The pooling that a model declares. One that we cannot do keeps its name, for the error."""
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if config.get(flag)]
    declared = config.get("pooling_mode") or flagged or "mean"
    modes = map(str, declared if isinstance(declared, list) else [declared])
    return "+".join(_OUR_POOLING_NAMES.get(mode, mode) for mode in modes)


def _find_onnx(name: str, file: str | None) -> tuple[str, Path]:
    if is_folder(name) and not Path(name).is_dir():
        raise UsageError(f"there is no model folder {name}")
    revision = DEFAULT_REVISION if name == DEFAULT_MODEL else None
    for candidate in [file] if file else ONNX_FILES:
        if path := _fetch(name, candidate, revision):
            return candidate, path
    wanted = file or "model.onnx"
    if is_folder(name):
        raise UsageError(f"{name} holds no {wanted}: name its ONNX file with --onnx-file")
    raise CrawlerError(
        f"cannot get {wanted} of {name} from Hugging Face: check the name and the network, "
        "or give --model a folder that holds the ONNX file and tokenizer.json"
    )


def _declared(name: str, file: str, revision: str | None) -> dict[str, Any]:
    # The default has neither file, and asking would make a cached model wait for the network.
    path = None if name == DEFAULT_MODEL else _fetch(name, file, revision)
    try:
        return dict(json.loads(path.read_bytes())) if path else {}
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path} is not a JSON object: {error}") from error


def _fetch(name: str, file: str, revision: str | None) -> Path | None:
    """A file from the model's folder, or else from the hub's cache, or else from the hub."""
    if is_folder(name):
        return Path(name, file) if Path(name, file).is_file() else None
    hub, errors = require("huggingface_hub", "embed"), require("huggingface_hub.errors", "embed")
    for cached in (True, False):
        try:
            return Path(hub.hf_hub_download(name, file, revision=revision, local_files_only=cached))
        except errors.HFValidationError as error:
            raise UsageError(f"{name!r} is neither a folder nor a Hugging Face model's name") from error
        except (OSError, errors.HTTPError, errors.EntryNotFoundError):
            continue
    return None
