"""Opens the encoder that a Model names. Their libraries are slow to import, so each is loaded when needed."""

from collections.abc import Sequence
from functools import lru_cache
from threading import Event
from typing import TYPE_CHECKING, Protocol

from crawler.search.model import Model

if TYPE_CHECKING:
    from crawler.search.packing import Matrix


class Encoder(Protocol):
    """What turns texts into unit vectors, one row for each text."""

    def count(self, text: str, /) -> int:
        """Count a text's tokens as the model does."""

    def encode(self, texts: Sequence[str], stop: Event | None = None) -> "Matrix":
        """Encode passages, outlasting faults that may pass. Setting `stop` ends the wait."""

    def encode_query(self, texts: Sequence[str]) -> "Matrix":
        """Encode for someone who is waiting, and so fail early."""


@lru_cache(maxsize=2)
def encoder_for(model: Model) -> Encoder:
    """Load a model's encoder, once in each process. Its threads share it."""
    if model.endpoint:
        from crawler.search.endpoint import EndpointEncoder

        return EndpointEncoder(model)
    from crawler.search.local import LocalEncoder

    return LocalEncoder(model)
