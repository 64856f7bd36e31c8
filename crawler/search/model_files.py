"""Finds an ONNX model, in a folder or on Hugging Face, and reads what it declares about itself."""

import hashlib
import json
from pathlib import Path
from typing import Any

from crawler.errors import CrawlerError, UsageError, require
from crawler.search.model import DEFAULT_MODEL, Model, Pooling

# The 8-bit file first: it runs twice as fast on a CPU and ranks as well.
ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# Small models were trained on short texts: fed a whole chunk, they rank worse and run slower.
WINDOW = 192
_POOLING_FLAGS: dict[str, Pooling] = {"pooling_mode_cls_token": "cls", "pooling_mode_lasttoken": "last"}


def describe(name: str, file: str | None) -> Model:
    """Downloads the model if need be. Pooling and prefixes come from its sentence-transformers files."""
    file, path = _find_onnx(name, file)
    folder = path.parents[len(Path(file).parts) - 1]
    revision = None if is_folder(name) else folder.name
    flags = _declared(name, "1_Pooling/config.json", revision)
    prompts = _declared(name, "config_sentence_transformers.json", revision).get("prompts") or {}
    return Model(
        name,
        WINDOW,
        query_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("passage") or prompts.get("document", ""),
        file=file,
        folder=str(folder),
        revision=revision,
        digest=digest(path),
        pooling=next((pooling for flag, pooling in _POOLING_FLAGS.items() if flags.get(flag)), "mean"),
    )


def full_name(name: str) -> str:
    """A folder is remembered by its absolute path, so that search finds it from anywhere."""
    local = name.startswith((".", "~")) or Path(name).is_dir()
    return str(Path(name).expanduser().resolve()) if local else name


def is_folder(name: str) -> bool:
    return Path(name).is_absolute()


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def locate(model: Model, file: str) -> Path:
    known = Path(model.folder, file)
    path = known if model.folder and known.is_file() else _fetch(model.name, file, model.revision)
    if path is None:
        raise CrawlerError(f"cannot find {file} of the model {model.name}")
    return path


def _find_onnx(name: str, file: str | None) -> tuple[str, Path]:
    if is_folder(name) and not Path(name).is_dir():
        raise UsageError(f"there is no model folder {name}")
    for candidate in [file] if file else ONNX_FILES:
        if path := _fetch(name, candidate, None):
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
