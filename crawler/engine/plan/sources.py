"""Which sources a run works on: the seeds that were given, reconciled with those that are remembered."""

import logging
import os
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

from crawler import urls
from crawler.engine.lane import Source, profile_for
from crawler.engine.plan import folder_sources
from crawler.errors import UsageError
from crawler.fetch.browser.chromium import find_chromium
from crawler.fetch.transport.tls import tls_context
from crawler.notes import Note, NoteKind
from crawler.seeds import Seeds, read_seed_file
from crawler.settings.fields import LOGIN_SETTINGS, Options, Seed, Settings
from crawler.settings.layers import (
    Layers,
    build_settings,
    differences,
    merged,
    restated,
    storable,
    with_proxy_variable,
    with_secrets,
)
from crawler.store import sources
from crawler.store.database import StrPath, open_reader
from crawler.store.documents import Documents
from crawler.store.sources import StoredSource
from crawler.store.takedowns import Bans

log = logging.getLogger("crawler")


def with_names_resolved(db: StrPath | None, seeds: Seeds, names: str | Iterable[str] = ()) -> Seeds:
    """The seeds, with the sources of the database that they or `names` call by name."""
    items = [seeds] if isinstance(seeds, str | os.PathLike) else list(seeds)
    names = [names] if isinstance(names, str) else list(names)
    # A file that a crawl has only just created may be empty.
    if db and os.path.isfile(db) and os.path.getsize(db):
        with closing(open_reader(db)) as connection:
            known = sources.all_sources(connection)
    else:
        known = []
    named = {source.name: Seed(source.seed, source.name, by_name=True) for source in known}

    def resolved(item: str | os.PathLike[str] | Seed) -> str | os.PathLike[str] | Seed:
        if isinstance(item, Seed):
            return item
        if item not in named and (folder := folder_sources.known_at(os.fspath(item), known)):
            return folder.seed  # it may be unmounted for now
        if not isinstance(item, str):
            return item
        if item in named:
            # A bare host name is also its source's address, and an address restates the page limit.
            return item if named[item].url.rstrip("/") == f"https://{item}" else named[item]
        if re.fullmatch(r"[\w -]+", item) and item != "localhost" and not os.path.exists(item):
            for close in get_close_matches(item, named, n=1):
                raise UsageError(f"there is no source {item}; did you mean {close}?")
        return item

    chosen = sources.select(known, names) if names else []
    return [*map(resolved, items), *(named[source.name] for source in chosen)]


def remembered_source(db: StrPath, name: str, options: Options) -> Source:
    """A source with its settings and secrets, and with `options` on top. Nothing is written."""
    with closing(open_reader(db)) as connection:
        [known] = sources.select(sources.all_sources(connection), [name])
        return SourceRegistry(connection, Documents(connection), options, remember=False).recall_one(known)


def checked_settings(seed: str, options: Options) -> Settings:
    """Settings that are sure to work, so that a mistake shows before any request."""
    settings = build_settings(options)
    profile_for(seed, settings, "")
    if settings.ca_file:
        tls_context(settings.ca_file)
    if settings.chromium and not find_chromium(settings.chromium):
        raise UsageError(f"chromium: there is no program {settings.chromium}")
    if selectors := [*filter(None, (settings.content_selector, *settings.remove_selectors))]:
        from crawler.parse.html import check_selector

        for selector in selectors:
            check_selector(selector)
    return settings


@dataclass
class SourceRegistry:
    """The sources that a database remembers, to which one run's seeds and options are applied."""

    db: sqlite3.Connection
    documents: Documents
    options: Options
    reset: bool = False  # drop the remembered command-line options
    remember: bool = True  # keep this run's options for later runs

    def __post_init__(self) -> None:
        self._known = sources.all_sources(self.db)
        self._read_file = cache(read_seed_file)

    def enrol(self, seeds: list[Seed]) -> list[Source]:
        """Start the new seeds, apply changed settings, and pause what their files no longer name."""
        self._only_origin([seed.url for seed in seeds], "put it in that [[source]] of a TOML seed file")
        folder_sources.check_citing(self.options, seeds)
        bans, enrolled = Bans(self.db), []
        by_seed = {source.seed: source for source in self._known}
        by_name = {source.name: source for source in self._known}
        taken = {by_seed[seed.url].id for seed in seeds if seed.url in by_seed}
        for seed in seeds:
            known = by_seed.get(seed.url)
            if known and known.name in bans.sources:
                log.warning(
                    "%s was forgotten; to allow it again: crawler forget --undo %s", seed.name, known.name
                )
                continue
            namesake = by_name.get(seed.name)
            if (
                namesake
                and namesake is not known
                and (known or namesake.id in taken or namesake.name in bans.sources)
            ):
                raise UsageError(
                    f"the name {seed.name} belongs to the source {namesake.seed}; choose another"
                )
            enrolled.append(self._enrol(seed, known or namesake))
        files, kept = {seed.file for seed in seeds} - {None}, {source.id for source in enrolled}
        for source in self._known:
            if source.seed_file in files and source.id not in kept and not source.paused:
                sources.pause_source(self.db, source.id)
                log.info("Paused: %s is no longer in the seed file; --prune deletes its pages", source.name)
        return enrolled

    def _enrol(self, seed: Seed, known: StoredSource | None) -> Source:
        keeps_file = known is not None and known.seed_file and not seed.file and known.seed == seed.url
        layers = restated(known.settings if known else {}, seed, self.options, self.reset, bool(keeps_file))
        name, file = (known.name, known.seed_file) if known and keeps_file else (seed.name, seed.file)
        if self._known and (not known or known.paused):
            log.info("%s: %s", "Resumed" if known else "New source", name)
        try:
            folder_sources.check_new_seed(seed, known)
            return self._save(known, name, seed.url, file, layers)
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None

    def recall(self, names: tuple[str, ...] = ()) -> list[Source]:
        """The remembered sources that are not paused. One that lacks a secret waits, and says so."""
        recalled, chosen = [], [known for known in sources.select(self._known, names) if not known.paused]
        login_origin = self._login_origin(chosen)
        folder_sources.check_citing(self.options, [Seed(known.seed, known.name) for known in chosen])
        for known in chosen:
            try:
                recalled.append(self._recall(known, login_origin))
            except UsageError as error:
                for lane in sources.lanes_of(self.db, known.id):
                    sources.save_note(self.db, lane.id, Note(NoteKind.SETTING_MISSING, detail=str(error)))
        return recalled

    def recall_one(self, known: StoredSource) -> Source:
        return self._recall(known, self._login_origin(self._known))

    def _recall(self, known: StoredSource, login_origin: str | None) -> Source:
        withheld = () if urls.origin(known.seed) == login_origin else LOGIN_SETTINGS
        given = {key: value for key, value in self.options.items() if key not in withheld}
        options = ({} if self.reset else known.settings.get("options", {})) | given
        return self._save(
            known, known.name, known.seed, known.seed_file, {**known.settings, "options": options}
        )

    def _login_origin(self, chosen: list[StoredSource]) -> str | None:
        """A login that is given with no seed is for the one site that has had such a login."""
        given = LOGIN_SETTINGS & self.options.keys()
        owners = [known for known in chosen if given & merged(known.settings).keys()]
        return self._only_origin([known.seed for known in owners or chosen], "name its seed, or its --source")

    def _only_origin(self, seeds: list[str], remedy: str) -> str | None:
        origins = {urls.origin(seed) for seed in seeds if not urls.is_file(seed)}
        if len(origins) > 1 and LOGIN_SETTINGS & self.options.keys():
            raise UsageError(f"a login is for one site, and this one would go to {len(origins)}; {remedy}")
        return min(origins, default=None)

    def _save(
        self, known: StoredSource | None, name: str, seed: str, file: str | None, layers: Layers
    ) -> Source:
        layers = folder_sources.fitted(with_proxy_variable(layers), seed)
        settings = checked_settings(seed, self._with_secrets(layers, seed, file))
        if known and not self.remember:
            return Source(known.id, name, seed, settings)
        stored = storable(layers)
        source_id = sources.save_source(
            self.db,
            known.id if known else None,
            name=name,
            seed=seed,
            seed_file=file,
            settings=stored,
            ttl=settings.ttl,
        )
        sources.set_countries(self.db, source_id, settings.country)
        if known is None:
            return Source(source_id, name, seed, settings)
        if known.name != name:
            log.info("Renamed: %s to %s", known.name, name)
            self.documents.passages.announce(name)
        changes = differences(merged(known.settings) | {"url": known.seed}, merged(stored) | {"url": seed})
        if changes:
            log.info("Changed: %s: %s", name, "; ".join(changes.values()))
        return Source(source_id, name, seed, settings, frozenset(changes))

    def _with_secrets(self, layers: Layers, seed: str, file: str | None) -> Options:
        """A source's options, with what was too secret to store taken from this run or from its seed file."""
        written = None
        if file and None in merged(layers).values():
            written = next((one for one in self._read_file(file) if one.url == seed), None)
        return with_secrets(layers, written, self.options)
