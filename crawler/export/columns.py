"""The columns of each export, fixed so that an empty export and a full one have the same shape."""

from typing import Any

Row = dict[str, Any]

PAGES = (
    *("url", "aliases", "source", "country", "title", "language", "version", "markdown", "tokens"),
    *("chunk_tokens", "content_hash", "fetched_at", "changed_at", "expires_at", "modified", "canonical"),
    *("near_duplicate_of", "stale"),
)
CHUNKS = (
    *("id", "url", "anchor", "also_at", "source", "sources", "country", "countries", "title", "section"),
    *("text", "embed_text", "tokens", "content_hash", "fetched_at", "expires_at", "language", "version"),
)
URLS = ("url", "source", "country", "state", "reason", "detail", "found_on", "visited_at")
COLUMNS = {"pages": PAGES, "chunks": CHUNKS, "changes": ("seq", "op", *CHUNKS), "urls": URLS}
INTEGERS = ("seq", "tokens", "chunk_tokens")
LISTS = ("aliases", "also_at", "sources", "countries")
