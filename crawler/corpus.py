"""Reading a database from Python. It works while a crawl is writing."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from crawler import urls
from crawler.errors import UsageError
from crawler.store import feed, reading, sources
from crawler.store.database import StrPath, check_unchanged, open_reader, read_chunking, snapshot
from crawler.store.folders import cited_address
from crawler.store.index import vectors as stored_vectors
from crawler.store.status import SourceStatus, source_statuses
from crawler.store.url_list import url_rows

if TYPE_CHECKING:
    from crawler.diagnosis.findings import Finding
    from crawler.diagnosis.run import Run
    from crawler.diagnosis.url import Fate
    from crawler.search.embedding import EmbedSummary
    from crawler.search.evaluation import Evaluation
    from crawler.search.hits import Hit
    from crawler.search.searcher import Searcher
    from crawler.settings.moments import Moment

_VECTOR_BATCH = 256

Sources = str | Iterable[str] | None
"""The name or seed of one source, or several. None stands for all."""


class Record(dict[str, Any]):
    """A row of an export. Its fields are keys and attributes alike."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Corpus:
    """A crawl's database, as a context manager.

    `pages`, `chunks` and `changes` stream one consistent state. Each sets `cursor` as it starts, to the
    value from which `changes` goes on after it.
    """

    def __init__(self, db: StrPath = "crawl.db") -> None:
        self.path = Path(db)
        self.connection = open_reader(db)
        self.cursor = feed.cursor(self.connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the file. Streams that are still open end with it."""
        self.connection.close()

    def pages(
        self, *, source: Sources = None, country: str | None = None, near_duplicates: bool = True
    ) -> Iterator[Record]:
        """One row for each distinct page of a source and country."""
        rows = reading.pages(self.connection, self._selection(source, country), near_duplicates)
        return self._stream(map(self._with_tokens, rows))

    def page(self, url: str, *, source: Sources = None, country: str | None = None) -> Record | None:
        """The page with this address or alias, and its `chunks` in order."""
        from crawler.seeds import page_address

        address = page_address(url) if urls.is_file(url) else urls.resolve(url, hash_routes=True) or url
        with snapshot(self.connection):
            row = reading.page_at(
                self.connection, cited_address(self.connection, address), self._selection(source, country)
            )
        return Record(self._with_tokens(row)) if row else None

    def chunks(
        self,
        *,
        source: Sources = None,
        country: str | None = None,
        near_duplicates: bool = True,
        vectors: bool = False,
    ) -> Iterator[Record]:
        """One row for each distinct chunk. With `vectors`, each has a `vector`, or None if not embedded."""
        rows = reading.chunks(self.connection, self._selection(source, country), near_duplicates, vectors)
        return self._stream(self._with_vectors(rows) if vectors else rows)

    def changes(
        self,
        since: int = 0,
        *,
        source: Sources = None,
        country: str | None = None,
        touch: bool = False,
        vectors: bool = False,
    ) -> Iterator[Record]:
        """The chunks to write or drop after a cursor, in order. `touch` adds rows for new fetch times.

        With `vectors`, each upsert has a `vector`, or None. A chunk comes again once it is embedded.
        """
        feed.check_cursor(self.connection, since)
        rows = feed.changes(self.connection, since, *self._selection(source, country), touch, vectors=vectors)
        return self._stream(self._with_vectors(rows) if vectors else rows)

    def diff(
        self,
        url: str | None = None,
        *,
        source: Sources = None,
        country: str | None = None,
        since: "Moment | None" = None,
        text: bool = True,
    ) -> Iterator[Record]:
        """The pages that were added, changed or removed, the latest first, or one `url`'s last change.

        `since` is an age such as "7d", a date or a time. By default each source counts from the start of its
        last run. A row has `url`, `source`, `country`, `change`, `title`, `at`, `previous_at` and, with
        `text`, the unified `diff` against the previous Markdown. The last two are None if that is not kept.
        """
        from crawler.diagnosis.commands import command_line
        from crawler.seeds import page_address
        from crawler.settings.moments import past_moment
        from crawler.store import diffs

        selection, moment = self._selection(source, country), None if since is None else past_moment(since)
        if url is None:
            return self._stream(diffs.changed_pages(self.connection, selection, moment, text))
        address = cited_address(self.connection, page_address(url))
        with snapshot(self.connection):
            rows = diffs.last_changes(self.connection, address, selection, moment or 0, text)
        if rows is None:
            raise UsageError(
                f"no page is or was stored at {url}; to see why: {command_line(self.path, 'why', url)}"
            )
        return map(Record, rows)

    def status(self, *names: str) -> list[SourceStatus]:
        """The state of these sources, or of all."""
        return source_statuses(self.connection, names)

    def last_run(self) -> "Run | None":
        """Whether the last crawl or refresh is running, finished or stopped, and why."""
        from crawler.diagnosis.run import last_run

        return last_run(self.connection, self.path)

    def attention(self, *names: str) -> "list[Finding]":
        """What needs attention in these sources, or in all. The worst is first, and each has a command."""
        from crawler.diagnosis.findings import problems

        return problems(self.status(*names), self.path)

    def urls(
        self,
        *,
        source: Sources = None,
        country: str | None = None,
        state: str | None = None,
        reason: str | None = None,
    ) -> Iterator[Record]:
        """One row for each URL that was seen. Its `state` is waiting, stored, skipped or failed.

        Asking for the failed also gives the stored pages whose last visit failed.
        """
        names = (source,) if isinstance(source, str) else tuple(source or ())
        return self._stream(url_rows(self.connection, names, country, state, reason))

    def why(self, url: str) -> "list[Fate]":
        """What became of a URL, in each source that has seen it."""
        from crawler.diagnosis.url import why

        return why(self.connection, url, self.path)

    def search(self, query: str, k: int = 10, **options: Any) -> "list[Hit]":
        """The best chunks for a query. docs/search.md lists the options."""
        return self._searcher.search(query, k, **options)

    def embed(self, **options: Any) -> "EmbedSummary":
        """Give a vector to each chunk that lacks one."""
        from crawler.search.embedding import embed

        return embed(self.connection, **options)

    def evaluate(self, questions: Any, **options: Any) -> "list[Evaluation]":
        """Measure how well search answers a file of questions."""
        from crawler.search.evaluation import evaluate

        return evaluate(self.connection, questions, **options)

    @cached_property
    def _searcher(self) -> "Searcher":
        from crawler.search.searcher import Searcher

        return Searcher(self.connection)

    def _selection(self, source: Sources, country: str | None) -> reading.Selection:
        typed = [source] if isinstance(source, str) else list(source or ())
        chosen = sources.select(sources.all_sources(self.connection), typed) if typed else []
        return reading.Selection([one.name for one in chosen], country and country.lower())

    def _stream(self, rows: Iterator[reading.Row]) -> Iterator[Record]:
        anchor = feed.open_cursor(self.connection)
        self.cursor = anchor.fetchone()[0]
        yield from map(Record, rows)
        anchor.close()
        check_unchanged(self.connection)

    def _with_tokens(self, page: reading.Row) -> reading.Row:
        """Counted here and not in the crawl, which needs only the chunks' counts."""
        from crawler.parse.chunking.tokens import token_counter

        page["tokens"] = token_counter(read_chunking(self.connection).tokenizer)(page["markdown"])
        return page

    def _with_vectors(self, rows: Iterator[reading.Row]) -> Iterator[reading.Row]:
        """Give a `vector` to each row that has a `passage_id`, in its place."""
        from crawler.search.embedding import vectors_of

        def in_batches() -> Iterator[reading.Row]:
            while batch := list(islice(rows, _VECTOR_BATCH)):
                passages = {row.pop("passage_id"): row for row in batch if "passage_id" in row}
                vectors = vectors_of(self.connection, passages)
                for passage_id, row in passages.items():
                    row["vector"] = vectors.get(passage_id)
                yield from batch

        if not stored_vectors.exist(self.connection):
            raise UsageError("there are no vectors to export: run crawler embed first")
        return in_batches()
