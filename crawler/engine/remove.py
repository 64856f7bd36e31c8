"""Deleting sources."""

from collections.abc import Iterable

from crawler.errors import UsageError
from crawler.store import sources
from crawler.store.database import StrPath, open_writer
from crawler.store.documents import editing
from crawler.store.status import source_statuses
from crawler.store.takedowns import Bans


def remove(names: str | Iterable[str], db: StrPath = "crawl.db") -> dict[str, int]:
    """Delete sources, by name or seed, with their pages and settings. Returns how many pages each had.

    The change feed gets the deletions. Unlike `forget`, it bans nothing: a later crawl may add them again.
    """
    names = [names] if isinstance(names, str) else list(names)
    if not names:
        raise UsageError("name a source to remove; crawler status lists them")
    removed = {}
    with open_writer(db) as connection, editing(connection) as documents:
        for source in sources.select(sources.all_sources(connection), names):
            if source.name in Bans(connection).sources:
                raise UsageError(
                    f"{source.name} was forgotten, and is kept only so that it stays out;"
                    f" first run: crawler forget --undo {source.name}"
                )
            [status] = source_statuses(connection, (source.name,))
            removed[source.name] = status.pages
            sources.delete_source(connection, documents, source.id)
    return removed
