"""What makes one vector comparable with another. A database holds the vectors of one Model."""

import json
import sqlite3
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Self

from crawler.errors import CrawlerError
from crawler.store.index import vectors

if TYPE_CHECKING:
    from crawler.search.packing import Matrix

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# Pinned, so that every install makes the same vectors whatever becomes of the repository.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

POOLINGS = ("mean", "cls", "last", "max", "weightedmean")
"""The ways to make one vector of a text's token vectors."""


@dataclass(frozen=True)
class Model:
    """An embedding model, with every setting that changes its vectors. It is stored as JSON."""

    name: str  # a Hugging Face repository, an absolute folder, or what the endpoint calls it
    window: int  # tokens read at a time
    query_prefix: str = ""
    passage_prefix: str = ""
    endpoint: str | None = None
    tokenizer: str | None = None  # how the endpoint counts; a local model brings its own
    file: str | None = None  # the ONNX file, within the repository or folder
    revision: str | None = None  # the repository's commit
    digest: str | None = None  # of the ONNX file, so that one replaced under the same name is noticed
    weights_digest: str | None = None  # the same, of the files in which a folder's graph keeps its weights
    pooling: str = "mean"
    dimensions: int = 0  # learnt from its first answer
    # Where its files were last seen: looking there saves half a second of importing the hub's client.
    folder: str = field(default="", compare=False)

    def checked(self, encoded: "Matrix") -> "Matrix":
        """Pass vectors on, unless their size shows that an endpoint has changed its model."""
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
    """The model of a database's vectors, if one was ever chosen."""
    description = vectors.model(db)
    return Model.loads(description) if description else None
