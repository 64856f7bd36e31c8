"""What makes one vector comparable with another. A database holds the vectors of one Model."""

import json
import sqlite3
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, Self

from crawler.errors import CrawlerError, require
from crawler.store.index import vectors

if TYPE_CHECKING:
    from crawler.search.endpoint import EndpointEncoder
    from crawler.search.local import LocalEncoder
    from crawler.search.packing import Matrix

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

Pooling = Literal["mean", "cls", "last"]


@dataclass(frozen=True)
class Model:
    name: str  # a Hugging Face repository, an absolute folder, or what the endpoint calls it
    window: int  # tokens read at a time
    query_prefix: str = ""
    passage_prefix: str = ""
    endpoint: str | None = None
    tokenizer: str | None = None  # how the endpoint counts; a local model brings its own
    file: str | None = None  # the ONNX file, within the repository or folder
    revision: str | None = None  # the repository's commit
    digest: str | None = None  # of the ONNX file, so that one replaced under the same name is noticed
    pooling: Pooling = "mean"
    dimensions: int = 0  # learnt from its first answer
    # Where its files were last seen: looking there saves half a second of importing the hub's client.
    folder: str = field(default="", compare=False)

    def checked(self, encoded: "Matrix") -> "Matrix":
        if encoded.shape[1] != self.dimensions:
            raise CrawlerError(
                f"{self.name} now gives {encoded.shape[1]} dimensions, not {self.dimensions}: "
                "run crawler embed --replace"
            )
        return encoded

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, description: str) -> Self:
        return cls(**json.loads(description))


class Rejected(Exception):
    """The model will not take one of these inputs, or so many at once. Others may still pass."""


def stored_model(db: sqlite3.Connection) -> Model | None:
    description = vectors.model(db)
    return Model.loads(description) if description else None


def require_extra() -> None:
    require("numpy", "embed")


@lru_cache(maxsize=2)
def encoder_for(model: Model) -> "LocalEncoder | EndpointEncoder":
    """Loaded once in each process, and shared by its threads."""
    require_extra()
    if model.endpoint:
        from crawler.search.endpoint import EndpointEncoder

        return EndpointEncoder(model)
    from crawler.search.local import LocalEncoder

    return LocalEncoder(model)
