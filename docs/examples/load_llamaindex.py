"""Chunks as LlamaIndex nodes. Needs llama-index-core."""

from collections.abc import Iterator

from llama_index.core.schema import TextNode

import crawler

METADATA = ("title", "section", "url", "anchor", "source", "fetched_at")
NOT_EMBEDDED = ["url", "anchor", "source", "fetched_at"]


def nodes(db: str = "crawl.db") -> Iterator[TextNode]:
    """`VectorStoreIndex(list(nodes()))` indexes them as they are, where documents would be cut again."""
    with crawler.Corpus(db) as corpus:
        for chunk in corpus.chunks():
            yield TextNode(
                id_=chunk.id,
                text=chunk.text,
                metadata={name: chunk[name] for name in METADATA if chunk[name]},
                excluded_embed_metadata_keys=NOT_EMBEDDED,
            )
