"""One batch of passages to vectors. This is what runs in a thread, or on a cluster's worker."""

from dataclasses import dataclass
from itertools import islice
from threading import Event

from crawler.search.encoders import encoder_for
from crawler.search.model import Model, Rejected
from crawler.search.windows import passage_windows
from crawler.store.index.keywords import Entry
from crawler.store.reading import heading_path

Packed = tuple[int, bytes, bytes]
"""A row of the vectors table: the passage's id, its windows' signs, and the windows."""


@dataclass(frozen=True)
class Batch:
    """What a model made of some passages."""

    packed: list[Packed]
    refused: dict[int, str]  # the model's reason, by passage

    @classmethod
    def joined(cls, parts: list["Batch"]) -> "Batch":
        packed = [row for part in parts for row in part.packed]
        return cls(packed, {key: reason for part in parts for key, reason in part.refused.items()})


def embed_batch(entries: list[Entry], model: Model, batch_size: int, stop: Event | None) -> Batch:
    """Embed passages. A refused batch is halved until the input at fault stands alone."""
    try:
        return Batch(_packed(entries, model, batch_size, stop), {})
    except Rejected as error:
        if len(entries) == 1 and batch_size == 1:
            return Batch([], {entries[0][0]: str(error)})
    middle = (len(entries) + 1) // 2
    halves = [half for half in (entries[:middle], entries[middle:]) if half]
    smaller = 1 if len(entries) == 1 else (batch_size + 1) // 2
    return Batch.joined([embed_batch(half, model, smaller, stop) for half in halves])


def _packed(entries: list[Entry], model: Model, batch_size: int, stop: Event | None) -> list[Packed]:
    encoder = encoder_for(model)  # before numpy is imported, so that a missing extra is named
    import numpy as np

    from crawler.search.packing import pack

    windows = {
        key: passage_windows(model, heading_path(title, section), text, encoder.count)
        for key, title, section, text in entries
    }
    texts = [text for each in windows.values() for text in each]
    requests = (texts[at : at + batch_size] for at in range(0, len(texts), batch_size))
    rows = (row for request in requests for row in model.checked(encoder.encode(request, stop)))
    return [pack(key, np.stack(list(islice(rows, len(each))))) for key, each in windows.items()]
