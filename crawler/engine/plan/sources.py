"""Which sources a run works on: the seeds that were given, reconciled with those that are remembered.

A source's settings are kept in three layers: its file's defaults, the command line, and its own table.
A literal secret is never stored. None stands in its place, so that its absence is noticed.
"""

import logging
import os
import sqlite3
from dataclasses import dataclass
from functools import cache
from typing import Any

from crawler import urls
from crawler.engine.lane import Source, profile_for
from crawler.errors import UsageError
from crawler.fetch.browser.chromium import find_chromium
from crawler.fetch.transport.tls import tls_context
from crawler.notes import Note, NoteKind
from crawler.seeds import read_seed_file
from crawler.settings.fields import CHUNK_FIELDS, LOGIN_SETTINGS, SETTINGS, Options, Seed, Settings
from crawler.settings.layers import build_settings, without_secrets
from crawler.store import sources
from crawler.store.documents import Documents
from crawler.store.sources import StoredSource
from crawler.store.takedowns import Bans

log = logging.getLogger("crawler")

PROXY_VARIABLE = "CRAWLER_PROXY"
Layers = dict[str, Options]
_NOT_SHOWN = {name for name, setting in SETTINGS.items() if setting.secret}


def _merged(layers: Layers) -> Options:
    merged = {**layers.get("defaults", {}), **layers.get("options", {}), **layers.get("own", {})}
    return {key: value for key, value in merged.items() if key not in CHUNK_FIELDS}


def _storable(layers: Layers) -> Layers:
    stored = {}
    for name, layer in layers.items():
        safe, _ = without_secrets({key: value for key, value in layer.items() if value is not None})
        stored[name] = {key: safe.get(key) for key in layer if key not in CHUNK_FIELDS}
    return stored


def with_proxy_variable(layers: Layers) -> Layers:
    """The variable is remembered by its name, so that a later run without it waits and never goes direct."""
    if os.environ.get(PROXY_VARIABLE, "").strip() and not {"proxy", "proxy_file"} & _merged(layers).keys():
        return {**layers, "options": {**layers.get("options", {}), "proxy": [f"${{{PROXY_VARIABLE}}}"]}}
    return layers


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
        old: Layers = known.settings if known else {}
        remembered = {} if self.reset else dict(old.get("options", {}))
        # Naming a seed again restates the page limit, and an edit of the file outranks an old option.
        edited = [key for key in seed.defaults if seed.defaults[key] != old.get("defaults", {}).get(key)]
        for key in ("max_pages", *edited):
            remembered.pop(key, None)
        layers = {
            "defaults": dict(seed.defaults),
            "options": remembered | self.options,
            "own": dict(seed.own),
        }
        name, file = seed.name, seed.file
        if known and known.seed_file and not seed.file and known.seed == seed.url:
            # On the command line a seed keeps what its file gave it, and this run's options come first.
            own = {key: value for key, value in old["own"].items() if key not in self.options}
            layers |= {"defaults": old["defaults"], "own": own | layers["own"]}
            name, file = known.name, known.seed_file
        elif known and not seed.file:
            layers["own"] = {key: None for key in old.get("own", {}) if not self.reset} | layers["own"]
        if self._known and (not known or known.paused):
            log.info("%s: %s", "Resumed" if known else "New source", name)
        try:
            return self._save(known, name, seed.url, file, layers)
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None

    def recall(self, names: tuple[str, ...] = ()) -> list[Source]:
        """The remembered sources that are not paused. One that lacks a secret waits, and says so."""
        recalled, chosen = [], [known for known in sources.select(self._known, names) if not known.paused]
        login_origin = self._login_origin(chosen)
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
        owners = [known for known in chosen if given & _merged(known.settings).keys()]
        return self._only_origin([known.seed for known in owners or chosen], "name its seed, or its --source")

    def _only_origin(self, seeds: list[str], remedy: str) -> str | None:
        origins = set(map(urls.origin, seeds))
        if len(origins) > 1 and LOGIN_SETTINGS & self.options.keys():
            raise UsageError(f"a login is for one site, and this one would go to {len(origins)}; {remedy}")
        return min(origins, default=None)

    def _save(
        self, known: StoredSource | None, name: str, seed: str, file: str | None, layers: Layers
    ) -> Source:
        layers = with_proxy_variable(layers)
        settings = checked_settings(seed, self._with_secrets(layers, seed, file))
        if known and not self.remember:
            return Source(known.id, name, seed, settings)
        stored = _storable(layers)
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
        changes = _differences(
            {**_merged(known.settings), "url": known.seed}, {**_merged(stored), "url": seed}
        )
        if changes:
            log.info("Changed: %s: %s", name, "; ".join(changes.values()))
        return Source(source_id, name, seed, settings, frozenset(changes))

    def _with_secrets(self, layers: Layers, seed: str, file: str | None) -> Options:
        """Fill in what was too secret to store, from this run's options or from the seed file."""
        merged = _merged(layers)
        missing = [key for key, value in merged.items() if value is None]
        if not missing:
            return merged
        written = next((s for s in self._read_file(file) if s.url == seed), None) if file else None
        at_hand = {
            **(written.defaults if written else {}),
            **{key: value for key, value in layers.get("options", {}).items() if value is not None},
            **(written.own if written else {}),
        }
        if "proxy" in missing and "proxy_file" in self.options:
            at_hand.setdefault("proxy", [])
        if "proxy" in missing and os.environ.get(PROXY_VARIABLE):
            at_hand.setdefault("proxy", [f"${{{PROXY_VARIABLE}}}"])
        for key in missing:
            if key not in at_hand:
                raise UsageError(
                    f"its {key} holds a secret, which is never stored; give it again, write it as ${{NAME}},"
                    " or drop it with crawl --reset"
                )
        return merged | {key: at_hand[key] for key in missing}


def _differences(old: Options, new: Options) -> dict[str, str]:
    def shown(options: Options, key: str) -> Any:
        return options.get(key, "default")

    changed = sorted(key for key in old.keys() | new.keys() if shown(old, key) != shown(new, key))
    return {
        key: key if key in _NOT_SHOWN else f"{key} {shown(old, key)} -> {shown(new, key)}" for key in changed
    }
