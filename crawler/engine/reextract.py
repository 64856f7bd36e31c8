"""Extracting pages again from their kept bodies, with new selectors or a new extractor and no network.

Each source is one transaction, so its pages and its remembered selectors always agree.
"""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import count

from crawler.engine.lane import Lane, Source
from crawler.engine.near_duplicates import link_near_duplicates
from crawler.engine.plan.queueing import check_tokenizer
from crawler.engine.plan.sources import checked_settings
from crawler.engine.rereading import Reextracted, Rereading
from crawler.engine.workers.dask import Cluster, open_executor
from crawler.settings.fields import LOGIN_SETTINGS, Effect, Options, Settings, affecting
from crawler.settings.layers import Layers, check_options, merged
from crawler.store import history, pending, sources
from crawler.store.database import StrPath, open_writer, read_chunking, transaction
from crawler.store.documents import editing
from crawler.store.takedowns import Bans

log = logging.getLogger("crawler")


class _BadSelectors(Exception):
    """Undoes a source's transaction."""


def reextract(
    db: StrPath = "crawl.db",
    *,
    source: str | Iterable[str] | None = None,
    content_selector: str | None = None,
    remove_selectors: str | Sequence[str] | None = None,
    cluster: Cluster = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Reextracted]:
    """Extract the pages of some sources, or of all, again from their kept bodies. No request is made.

    Selectors that are given replace the source's own and are remembered; "" clears them. If they match none
    of a source's pages, or would empty most of them, that source is left as it was.
    """
    selectors = check_options({"content_selector": content_selector, "remove_selectors": remove_selectors})
    names = [source] if isinstance(source, str) else list(source or ())
    with open_writer(db) as connection:
        chosen = sources.select(sources.all_sources(connection), names)
        is_meant = bool(names) or len(chosen) == 1
        repairs = [_Repair(connection, known, selectors, is_meant) for known in chosen]
        check_tokenizer(read_chunking(connection))
        done, total = count(1), sum(repair.size for repair in repairs)

        def advance() -> None:
            if on_progress:
                on_progress(next(done), total)

        with open_executor(cluster) as executor:
            results = [repair.run(executor, advance) for repair in repairs]
        link_near_duplicates(connection)
    return results


class _Repair:
    """One source, with the selectors that are to be tried on it."""

    def __init__(
        self, db: sqlite3.Connection, known: sources.StoredSource, selectors: Options, is_meant: bool
    ) -> None:
        """A source `is_meant` if it was named, or is the only one."""
        self._db, self._known, self._selectors, self._is_meant = db, known, selectors, is_meant
        self._layers = _with_selectors(known.settings, selectors)
        source = Source(known.id, known.name, known.seed, _offline_settings(known.seed, self._layers))
        chunking, bans = read_chunking(db), Bans(db)
        lanes = [Lane(source, stored, chunking, bans) for stored in sources.lanes_of(db, known.id)]
        self._result = Reextracted(known.name)
        self._rereadings = [Rereading(db, lane, self._result) for lane in lanes]
        self.size = sum(len(rereading.url_ids) for rereading in self._rereadings)

    def run(self, executor: Executor, advance: Callable[[], None]) -> Reextracted:
        try:
            with transaction(self._db):
                history.note_reextraction(self._db, self._known.id)
                for rereading in self._rereadings:
                    rereading.run(executor, advance)
                if objection := self._objection():
                    raise _BadSelectors(objection)
                self._remember()
                with editing(self._db) as documents:
                    documents.recite()
        except _BadSelectors as bad:
            return replace(self._result, changed=0, added=0, refused=str(bad))
        return self._result

    def _objection(self) -> str:
        """What shows that the given selectors are a mistake, if anything does."""
        result = self._result
        if not any(self._selectors.values()):
            return ""
        if result.matched == 0:
            return "the selectors match none of its pages"
        if result.matched is None and not self._is_meant:
            return "it has no HTML to try the selectors on; name it with --source to set them anyway"
        if len(result.emptied) > result.pages / 2:
            return f"the selectors would empty {len(result.emptied):,} of its {result.pages:,} pages"
        return ""

    def _remember(self) -> None:
        known = self._known
        sources.save_settings(self._db, known.id, self._layers)
        pending.discard_replacements(self._db)  # they were extracted in the old way
        own = known.settings.get("own", {})
        for name, value in self._selectors.items():
            if own.get(name, value) != value:
                log.warning("%s sets another %s for %s; edit it too.", known.seed_file, name, known.name)


def _with_selectors(layers: Layers, selectors: Options) -> Layers:
    """As on a crawl's command line, they outrank what the source's own table says."""
    own = {name: value for name, value in layers.get("own", {}).items() if name not in selectors}
    return {**layers, "options": layers.get("options", {}) | selectors, "own": own}


def _offline_settings(seed: str, layers: Layers) -> Settings:
    """The settings that say how pages are read. The others may need a secret or a file that is not here."""
    options = merged(layers)
    wanted = affecting(Effect.EXTRACTION | Effect.SCHEDULE | Effect.SCOPE) | {"keep_bodies"}
    kept = {name: value for name, value in options.items() if name in wanted}
    # None stands for a secret that is not stored.
    if any(options[name] or options[name] is None for name in LOGIN_SETTINGS & options.keys()):
        kept["keep_bodies"] = False
    return checked_settings(seed, kept)
