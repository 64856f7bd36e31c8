"""Crawl documentation sites politely into one SQLite file of Markdown and cited chunks."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crawler.corpus import Corpus
    from crawler.engine.api import crawl, refresh
    from crawler.engine.forget import forget
    from crawler.engine.rechunk import rechunk
    from crawler.engine.reextract import reextract
    from crawler.engine.remove import remove
    from crawler.engine.schedule.session import Summary
    from crawler.errors import CrawlerError, UsageError
    from crawler.models import Chunk, Page, Refusal
    from crawler.offline import chunk, extract

__all__ = [
    "Chunk",
    "Corpus",
    "CrawlerError",
    "Page",
    "Refusal",
    "Summary",
    "UsageError",
    "chunk",
    "crawl",
    "extract",
    "forget",
    "rechunk",
    "reextract",
    "refresh",
    "remove",
]

# Each name is imported at its first use, so that a command or a worker loads only what it needs.
_HOMES = {
    "corpus": ("Corpus",),
    "engine.api": ("crawl", "refresh"),
    "engine.forget": ("forget",),
    "engine.rechunk": ("rechunk",),
    "engine.reextract": ("reextract",),
    "engine.remove": ("remove",),
    "engine.schedule.session": ("Summary",),
    "errors": ("CrawlerError", "UsageError"),
    "models": ("Chunk", "Page", "Refusal"),
    "offline": ("chunk", "extract"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"crawler.{module}"), name)
    raise AttributeError(f"module 'crawler' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
