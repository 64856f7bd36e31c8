"""Search over one connection. Each search reads one snapshot, so it never cites what it did not rank."""

import sqlite3
import string
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Literal, get_args
from urllib.parse import quote

from crawler import clock, limits
from crawler.errors import CrawlerError, UsageError
from crawler.search import fusion
from crawler.search.duplicates import Candidate, collapse
from crawler.search.excerpts import excerpt
from crawler.search.hits import Hit, NearDuplicate, within
from crawler.search.lexical import Lexicon, Sought, keyword_scores
from crawler.search.model import Model, Rejected, encoder_for, stored_model
from crawler.search.shared import shared_by
from crawler.search.windows import query_windows
from crawler.settings.layers import parse_duration
from crawler.store import sources
from crawler.store.database import get_meta, read_chunking, snapshot, transaction
from crawler.store.index import query_log, retrieval, vectors
from crawler.store.index.retrieval import Filters, Place, Selection
from crawler.wording import iso

if TYPE_CHECKING:
    from crawler.search.nearest import SignIndex
    from crawler.search.packing import Matrix

Mode = Literal["keyword", "vector", "hybrid"]
MODES: tuple[Mode, ...] = get_args(Mode)

_CANDIDATES = 50  # from each side, at the least
_DEEPER = 4  # how much wider to look when near-duplicates have used the candidates up


class Searcher:
    """Keeps the model and the sign bits loaded, and follows changes. For one thread at a time."""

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

    def _find(self, query: str, k: int, mode: str, filters: Filters, recent: bool) -> list[tuple[int, Hit]]:
        self._follow_changes()
        sought, selection = self._lexicon.look_up(query), self._select(filters)
        vector = None if mode == "keyword" else self._encode(query)
        for depth in (max(_CANDIDATES, 2 * k), _DEEPER * max(_CANDIDATES, 2 * k)):
            scores = self._scores(query, None if mode == "vector" else sought, vector, selection, depth)
            best = collapse(self._ranked(scores, filters, recent), k, query)
            if len(best) == k or len(scores) < depth:
                break
        return [(each.citation.document_id, self._hit(each, sought, filters)) for each in best]

    def _scores(
        self,
        query: str,
        sought: list[Sought] | None,
        vector: "Matrix | None",
        selection: Selection,
        depth: int,
    ) -> fusion.Scores:
        """Both sides name candidates, and then both score all of them."""
        ids = [] if sought is None else self._lexicon.candidates(query, sought, selection, depth)
        meaning = None
        if vector is not None:
            signs = self._current_signs(len(vector))
            ids = list({*ids, *signs.nearest(self._db, vector, selection, depth)})
            meaning = signs.similarities(self._db, vector, ids)
        if sought is None:
            return meaning or {}
        keyword = keyword_scores(query, sought, retrieval.entries(self._db, ids))
        return keyword if meaning is None else fusion.fuse(keyword, meaning)

    def _follow_changes(self) -> None:
        if self._seq != (seq := get_meta(self._db, "seq")):
            self._lexicon = Lexicon(self._db)
            self._select = lru_cache(maxsize=16)(partial(retrieval.select, self._db))
            self._seq = seq

    def _current_signs(self, dimensions: int) -> "SignIndex":
        from crawler.search.nearest import SignIndex

        return self._shared.signs.at(vectors.version(self._db), lambda: SignIndex(self._db, dimensions))

    def _encode(self, query: str) -> "Matrix":
        model = stored_model(self._db)
        assert model, "vectors are saved only under a model"
        try:
            return _query_vector(model, query)
        except (CrawlerError, Rejected) as error:
            raise CrawlerError(f"{error}; --mode keyword needs no model") from error

    def _ranked(self, scores: fusion.Scores, filters: Filters, recent: bool) -> Iterator[Candidate]:
        if recent:
            now, cited = clock.now(), retrieval.cite(self._db, list(scores), filters)
            scores = {key: fusion.aged(scores[key], now - cited[key].written_at) for key in cited}
        for key in sorted(scores, key=lambda key: (-scores[key], key)):
            if citation := retrieval.cite(self._db, [key], filters).get(key):
                yield Candidate(key, scores[key], retrieval.entries(self._db, [key])[0][3], citation)

    def _hit(self, found: Candidate, sought: list[Sought], filters: Filters) -> Hit:
        place = found.citation
        public_id, content_hash, tokens = retrieval.identity(self._db, found.key)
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
            also_at=tuple(retrieval.other_places(self._db, found.key, place.url, filters)),
            near_duplicates=tuple(map(self._near_duplicate, found.repeats)),
        )

    def _near_duplicate(self, found: Candidate) -> NearDuplicate:
        place = found.citation
        public_id = retrieval.identity(self._db, found.key)[0]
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


def _query_vector(model: Model, query: str) -> "Matrix":
    encoder = encoder_for(model)
    from crawler.search.packing import unit_length

    encoded = encoder.encode_query(query_windows(model, query, encoder.count))
    return unit_length(model.checked(encoded).mean(axis=0))


def _link(place: Place) -> str:
    return f"{place.url}#{place.anchor}" if place.anchor else place.url


def _storable(text: str | None) -> str:
    """A command line's stray bytes arrive as lone surrogates, which neither SQLite nor a tokenizer takes."""
    return (text or "").encode(errors="replace").decode().replace("\0", " ").strip()
