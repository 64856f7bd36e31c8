"""Keep a Qdrant collection equal to the corpus, embedding only what changed. Needs qdrant-client.

Call `sync` after each refresh. The cursor is saved last and each step can be repeated, so a sync that
is cut off is simply run again. To start afresh, delete the folder.
"""

from collections.abc import Callable
from contextlib import closing
from itertools import islice
from pathlib import Path

from qdrant_client import QdrantClient, models

import crawler

COLLECTION = "docs"
Embed = Callable[[list[str]], list[list[float]]]


def sync(db: str, folder: str, embed: Embed, dimensions: int) -> None:
    """`embed` is your model: texts in, vectors of so many dimensions out."""
    saved = Path(folder, "cursor")
    with crawler.Corpus(db) as corpus, closing(QdrantClient(path=folder)) as store:
        if not store.collection_exists(COLLECTION):
            store.create_collection(COLLECTION, models.VectorParams(size=dimensions, distance="Cosine"))
        changes = corpus.changes(since=int(saved.read_text()) if saved.exists() else 0)
        # The feed holds one row for a passage, so order within a batch does not matter.
        while batch := list(islice(changes, 64)):
            if gone := [row.id for row in batch if row.op == "delete"]:
                store.delete(COLLECTION, gone)
            if new := [row for row in batch if row.op == "upsert"]:
                ids, vectors = [row.id for row in new], embed([row.embed_text for row in new])
                store.upsert(COLLECTION, models.Batch(ids=ids, vectors=vectors, payloads=new))
        draft = saved.with_suffix(".new")
        draft.write_text(str(corpus.cursor))
        draft.replace(saved)
