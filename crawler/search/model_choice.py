"""Turns embed's options into a Model. What is not named stays as the database has it."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from crawler.errors import CrawlerError, UsageError
from crawler.models import Chunking
from crawler.search import model_files
from crawler.search.encoders import encoder_for
from crawler.search.model import DEFAULT_MODEL, POOLINGS, Model, Rejected
from crawler.search.windows import SPECIAL_TOKENS

SMALLEST_WINDOW, LARGEST_WINDOW = 32, 32_768


def choose_model(
    current: Model | None,
    name: str | None,
    endpoint: str | None,
    file: str | None,
    settings: Mapping[str, Any],
    *,
    fresh: bool,
) -> Model:
    """Choose the model to embed with. `fresh` says that no vector is to be kept, so it may be another.

    A new model is tried on one input, so that no vector is dropped for a model that does not work.
    """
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
    """The model that the options name, completed from the current one where they do not name another."""
    from crawler.search.endpoint import embeddings_url

    url = embeddings_url(endpoint) if endpoint is not None else None
    if current and name in (None, current.name):
        leaves_this_machine = url and not current.endpoint
        if not leaves_this_machine:
            name, url, file = current.name, url or current.endpoint, file or current.file
    if url:
        return _at_endpoint(current, name, url)
    return _local(current, model_files.full_name(name or DEFAULT_MODEL), file, fresh=fresh)


def _at_endpoint(current: Model | None, name: str | None, url: str) -> Model:
    from crawler.search.endpoint import WINDOW

    if not name:
        raise UsageError("with --endpoint, name the endpoint's model with --model")
    if current and (name, url) == (current.name, current.endpoint):
        return current
    return Model(name, WINDOW, endpoint=url, tokenizer=Chunking.tokenizer)


def _local(current: Model | None, name: str, file: str | None, *, fresh: bool) -> Model:
    if not current or name != current.name or file not in (None, current.file):
        return model_files.describe(name, file)
    if not fresh:
        return current  # with its own revision, so that the stored vectors stay valid
    found = model_files.describe(name, current.file)
    return replace(
        current,
        revision=found.revision,
        digest=found.digest,
        weights_digest=found.weights_digest,
        folder=found.folder,
    )


def _check(model: Model) -> None:
    if model.pooling not in POOLINGS:
        known = ", ".join(POOLINGS)
        raise UsageError(f"the pooling {model.pooling!r} is not supported: give --pooling one of {known}")
    if not SMALLEST_WINDOW <= model.window <= LARGEST_WINDOW:
        raise UsageError(f"the window must be from {SMALLEST_WINDOW} to {LARGEST_WINDOW:,} tokens")
    if model.tokenizer and not model.endpoint:
        raise UsageError("--tokenizer is for --endpoint: a local model brings its own")


def _tried(model: Model) -> Model:
    """Run a model on one input, and note how many dimensions it gives."""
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
    """Name the first setting that has changed, with its old value."""
    key, value = next((key, value) for key, value in asdict(old).items() if value != getattr(new, key))
    return f"{'the model' if key == 'name' else key.replace('_', ' ')} {value!r}"
