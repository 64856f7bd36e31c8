"""Search over one connection. Each search reads one snapshot, so it never cites what it did not rank."""

import sqlite3
import string
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Literal, get_args
from urllib.parse import quote

from crawler import clock, limits
from crawler.errors import CrawlerError, UsageError
from crawler.search import editions, weights
from crawler.search.bm25 import KeywordIndex, Sought
from crawler.search.candidate import Candidate
from crawler.search.confidence import is_weak
from crawler.search.duplicates import collapse
from crawler.search.encoders import encoder_for
from crawler.search.excerpts import excerpt
from crawler.search.hits import Hit, NearDuplicate, within
from crawler.search.model import Model, Rejected, stored_model
from crawler.search.nearest import SignIndex
from crawler.search.packing import Matrix, unit_length
from crawler.search.ranking import Meaning, Ranking
from crawler.search.scene import Scene, read_scene
from crawler.search.shared import shared_by
from crawler.search.windows import query_windows
from crawler.settings.layers import parse_duration
from crawler.store import sources
from crawler.store.database import get_meta, read_chunking, snapshot, transaction
from crawler.store.index import keywords, query_log, retrieval, vectors
from crawler.store.index.retrieval import Filters, Place
from crawler.versions import version_key
from crawler.wording import iso, some

Mode = Literal["keyword", "vector", "hybrid"]
MODES: tuple[Mode, ...] = get_args(Mode)

_CANDIDATES = 60  # from each side, at the least
_DEEPER = 4  # how much wider to look when near-duplicates have used the candidates up
_TOPIC = 3  # how much more a query counts without its product's name than with it


class Searcher:
    """Searches one connection, for one thread at a time, and follows the corpus as it changes.

    The searchers of one file share the model and the indexes that are held in memory.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._seq: int | None = None
        self._shared = shared_by(db)

    def default_mode(self) -> Mode:
        return "hybrid" if vectors.exist(self._db) else "keyword"

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        mode: str | None = None,
        source: str | Sequence[str] | None = None,
        version: str | None = None,
        country: str | None = None,
        language: str | None = None,
        url_prefix: str | None = None,
        fresh: float | str | None = None,
        prefer_recent: bool = False,
        max_tokens: int | None = None,
        log: bool = False,
    ) -> list[Hit]:
        """The k best passages.

        `fresh` keeps those of pages fetched within a time, such as "30d", and `max_tokens` those that
        `cited_context` can print within that budget.
        """
        query = _storable(query[: limits.QUERY_LENGTH])
        filters = Filters(
            source=self._source_names(source),
            version=_storable(version),
            country=_storable(country),
            language=_storable(language),
            url_prefix=quote(_storable(url_prefix), safe=string.punctuation),  # as URLs are stored
            fetched_after=None if fresh is None else clock.now() - parse_duration(fresh),
        )
        with snapshot(self._db):
            mode = mode or self.default_mode()
            self._check(k, mode)
            found = self._find(query, k, mode, filters, prefer_recent) if query else []
        if max_tokens is not None:
            fitting = within([hit for _, hit in found], max_tokens, read_chunking(self._db).tokenizer)
            found = [(page, hit) for page, hit in found if hit in fitting]
        if log:
            self._record(
                query, {"mode": mode, "k": k, "prefer_recent": prefer_recent, **filters.given()}, found
            )
        return [hit for _, hit in found]

    def _source_names(self, typed: str | Sequence[str] | None) -> tuple[str, ...]:
        names = [_storable(name) for name in ([typed] if isinstance(typed, str) else typed or []) if name]
        return (
            tuple(each.name for each in sources.select(sources.all_sources(self._db), names)) if names else ()
        )

    def _check(self, k: int, mode: str) -> None:
        if not 1 <= k <= limits.HITS:
            raise UsageError(f"k must be from 1 to {limits.HITS}")
        if mode not in MODES:
            raise UsageError(f"the mode is keyword, vector or hybrid, not {mode!r}")
        if mode != "keyword" and not vectors.exist(self._db):
            raise UsageError(f"{mode} search needs vectors: run crawler embed first")

    def _find(self, text: str, k: int, mode: str, filters: Filters, recent: bool) -> list[tuple[int, Hit]]:
        """Return the hits, each with the id of the document that it cites."""
        ranking = self._ranking(text, filters)
        meaning = self._meaning(ranking.scene, mode)
        least = max(_CANDIDATES, 2 * k)
        for depth in least, _DEEPER * least:
            ranked = ranking.candidates(weights.BY_MODE[mode], meaning, depth, recent)
            best = collapse(ranked, k, text)
            if len(best) == k or len(ranked) < depth // 2:
                break
        weak = is_weak(ranked, ranking.passages, has_vectors=meaning is not None)
        return [
            (each.place.document_id, self._hit(each, ranking.scene.sought, filters, weak)) for each in best
        ]

    def candidates(self, query: str, mode: str, depth: int = _CANDIDATES) -> list[Candidate]:
        """Rank as `search` does, and return every candidate with its signals, for studying the ranking."""
        with snapshot(self._db):
            ranking = self._ranking(query, Filters())
            return ranking.candidates(weights.BY_MODE[mode], self._meaning(ranking.scene, mode), depth)

    def _ranking(self, text: str, filters: Filters) -> Ranking:
        self._follow_changes()
        self._check_version(filters.version)
        state = self._seq, keywords.version(self._db)
        index = self._shared.keywords.at(state, partial(KeywordIndex, self._db))
        scene, selections = read_scene(self._db, index, text, self._labels), [self._select(filters)]
        if scene.version and not filters.version:
            selections.append(self._select(replace(filters, version=scene.version)))
        return Ranking(self._db, index, scene, selections)

    def _check_version(self, version: str) -> None:
        labels = {label for some_labels in self._labels.values() for label in some_labels}
        if version and not any(editions.covers(version, label) for label in labels):
            newest = sorted(labels, key=version_key, reverse=True)
            known = f"there are {some(newest, 10)}" if labels else "no page declares one"
            raise UsageError(f"no page has version {version}; {known}")

    def _meaning(self, scene: Scene, mode: str) -> Meaning | None:
        if mode == "keyword":
            return None
        model = stored_model(self._db)
        assert model, "vectors are saved only under a model"
        try:
            vector = _query_vector(model, scene)
        except (CrawlerError, Rejected) as error:
            raise CrawlerError(f"{error}; --mode keyword needs no model") from error
        signs = self._shared.signs.at(vectors.version(self._db), lambda _: SignIndex(self._db, len(vector)))
        return Meaning(signs, vector)

    def _follow_changes(self) -> None:
        if self._seq != (seq := get_meta(self._db, "seq")):
            self._labels = retrieval.version_labels(self._db)
            self._select = lru_cache(maxsize=16)(partial(retrieval.select, self._db))
            self._seq = seq

    def _hit(self, found: Candidate, sought: list[Sought], filters: Filters, weak: bool) -> Hit:
        place = found.place
        public_id, content_hash, tokens = retrieval.identity(self._db, found.id)
        shown, highlights = excerpt(found.text, sought)
        return Hit(
            id=public_id,
            url=place.url,
            anchor=place.anchor,
            link=_link(place),
            title=place.title,
            section=place.section,
            text=found.text,
            tokens=tokens,
            content_hash=content_hash,
            score=round(found.score, 6),
            source=place.source,
            country=place.country,
            language=place.language,
            version=place.version,
            fetched_at=iso(place.fetched_at),
            excerpt=shown,
            highlights=highlights,
            also_at=tuple(retrieval.other_places(self._db, found.id, place.url, filters)),
            near_duplicates=tuple(map(self._near_duplicate, found.repeats)),
            weak=weak,
        )

    def _near_duplicate(self, found: Candidate) -> NearDuplicate:
        place = found.place
        public_id = retrieval.identity(self._db, found.id)[0]
        return NearDuplicate(public_id, place.url, _link(place), place.source, place.version)

    def _record(self, query: str, options: dict[str, object], found: list[tuple[int, Hit]]) -> None:
        # A takedown clears the log by the page that a hit cites, so a logged hit names no other page.
        unlogged = ("also_at", "near_duplicates", "excerpt", "highlights")
        hits = [(page, {k: v for k, v in hit.as_json().items() if k not in unlogged}) for page, hit in found]
        try:
            with transaction(self._db):
                query_log.record(self._db, query, options, hits)
        except sqlite3.OperationalError as error:
            raise CrawlerError(f"cannot log the search: {error}") from error


def _query_vector(model: Model, scene: Scene) -> Matrix:
    """Encode mostly the topic. A product's name draws a vector to the pages that introduce the product."""
    encoder = encoder_for(model)
    whole = query_windows(model, scene.query.text, encoder.count)
    bare = query_windows(model, scene.topic, encoder.count) if scene.names_a_product else []
    encoded = model.checked(encoder.encode_query(whole + bare))
    vector = encoded[: len(whole)].mean(axis=0)
    return unit_length(vector + _TOPIC * encoded[len(whole) :].mean(axis=0) if bare else vector)


def _link(place: Place) -> str:
    return f"{place.url}#{place.anchor}" if place.anchor else place.url


def _storable(text: str | None) -> str:
    """A command line's stray bytes arrive as lone surrogates, which neither SQLite nor a tokenizer takes."""
    return (text or "").encode(errors="replace").decode().replace("\0", " ").strip()
