"""Chunks as LangChain documents. Needs langchain-core."""

from collections.abc import Iterator

from langchain_core.documents import Document

import crawler

METADATA = ("url", "anchor", "title", "section", "source", "fetched_at")


def documents(db: str = "crawl.db") -> Iterator[Document]:
    """They are already cut to size, so hand them to a store's `add_documents` with no splitter."""
    with crawler.Corpus(db) as corpus:
        for chunk in corpus.chunks():
            # Several stores refuse None as a value.
            metadata = {name: chunk[name] for name in METADATA if chunk[name]}
            yield Document(id=chunk.id, page_content=chunk.embed_text, metadata=metadata)
