"""Turns embed's options into a Model. What is not named stays as the database has it."""

import sqlite3
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, get_args

from crawler.errors import CrawlerError, UsageError
from crawler.models import Chunking
from crawler.search import model_files
from crawler.search.model import DEFAULT_MODEL, Model, Pooling, Rejected, encoder_for, stored_model
from crawler.search.windows import SPECIAL_TOKENS
from crawler.store.index import vectors

SMALLEST_WINDOW, LARGEST_WINDOW = 32, 32_768


def choose_model(
    db: sqlite3.Connection,
    name: str | None,
    endpoint: str | None,
    file: str | None,
    settings: Mapping[str, Any],
    *,
    replacing: bool,
) -> Model:
    """A new model is tried on one input, so that no vector is dropped for a model that does not work."""
    current = stored_model(db)
    fresh = replacing or not vectors.exist(db)
    model = _named(current, name, endpoint, file, fresh=fresh)
    model = replace(model, **{key: value for key, value in settings.items() if value is not None})
    _check(model)
    if fresh:
        return _tried(model)
    if current and model != current:
        raise UsageError(
            f"the stored vectors were made with {_difference(current, model)}, and vectors of different "
            "models cannot be compared: add --replace to embed everything again"
        )
    return model


def _named(
    current: Model | None, name: str | None, endpoint: str | None, file: str | None, *, fresh: bool
) -> Model:
    from crawler.search.endpoint import WINDOW, embeddings_url

    url = embeddings_url(endpoint) if endpoint is not None else None
    if current and name in (None, current.name) and (current.endpoint or not url):
        name, url, file = current.name, url or current.endpoint, file or current.file
    if url:
        if not name:
            raise UsageError("with --endpoint, name the endpoint's model with --model")
        if current and (name, url) == (current.name, current.endpoint):
            return current
        return Model(name, WINDOW, endpoint=url, tokenizer=Chunking.tokenizer)
    name = model_files.full_name(name or DEFAULT_MODEL)
    if not current or (name, file or current.file) != (current.name, current.file):
        return model_files.describe(name, file)
    if not fresh:
        return current
    found = model_files.describe(name, current.file)
    return replace(current, revision=found.revision, digest=found.digest, folder=found.folder)


def _check(model: Model) -> None:
    if model.pooling not in get_args(Pooling):
        raise UsageError(f"pooling is mean, cls or last, not {model.pooling!r}")
    if not SMALLEST_WINDOW <= model.window <= LARGEST_WINDOW:
        raise UsageError(f"the window must be from {SMALLEST_WINDOW} to {LARGEST_WINDOW:,} tokens")
    if model.tokenizer and not model.endpoint:
        raise UsageError("--tokenizer is for --endpoint: a local model brings its own")


def _tried(model: Model) -> Model:
    encoder = encoder_for(model)
    if max(encoder.count(model.passage_prefix), encoder.count(model.query_prefix)) > model.window // 2:
        raise UsageError("a prefix takes more than half of the window: raise --window")
    # A window that is too large stops a local model, whereas an endpoint refuses only the long passages.
    trial = "documentation" if model.endpoint else " ".join("a" * (model.window - SPECIAL_TOKENS))
    try:
        return replace(model, dimensions=encoder.encode([trial]).shape[1])
    except Rejected as error:
        raise CrawlerError(str(error)) from error


def _difference(old: Model, new: Model) -> str:
    key, value = next((key, value) for key, value in asdict(old).items() if value != getattr(new, key))
    return f"{'the model' if key == 'name' else key.replace('_', ' ')} {value!r}"
