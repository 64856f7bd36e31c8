"""export."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from crawler.cli.shared import db_option
from crawler.errors import UsageError
from crawler.export.columns import COLUMNS, Row
from crawler.store.rows import State
from crawler.wording import count

if TYPE_CHECKING:
    from crawler.corpus import Corpus

_FORMAT_OF_SUFFIX = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet"}
_OTHER_FORMATS = (".gz", ".zst", ".bz2", ".xz", ".zip", ".xlsx", ".xls", ".tsv", ".md", ".html", ".xml")
_ONLY_FOR = {
    "--since": ("changes",),
    "--touch": ("changes",),
    "--vectors": ("chunks", "changes"),
    "--no-near-duplicates": ("pages", "chunks"),
    "--state": ("urls",),
    "--reason": ("urls",),
    "--format markdown": ("pages",),
}


@click.command()
@click.argument("kind", type=click.Choice(list(COLUMNS)))
@click.option(
    "--since",
    metavar="SEQ",
    type=click.IntRange(min=0),
    help="For changes: the cursor that the last export reported.  [default: 0]",
)
@click.option("--source", metavar="NAME", multiple=True, help="Only this source. Repeatable.")
@click.option("--country", metavar="CC", help="Only what was seen from this country.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv", "parquet", "markdown"]),
    help="markdown is a folder of pages.  [default: by the output's suffix, else jsonl]",
)
@click.option("-o", "--output", metavar="PATH", help="Write here and not to standard output.")
@click.option("--no-near-duplicates", is_flag=True, help="Leave out pages that nearly repeat another.")
@click.option("--vectors", is_flag=True, help="For chunks and changes: add each chunk's vector.")
@click.option("--touch", is_flag=True, help="For changes: add rows for new fetch times of unchanged chunks.")
@click.option(
    "--state",
    type=click.Choice([state.value for state in State]),
    help="For urls: only these. failed includes stored pages whose last visit failed.",
)
@click.option("--reason", metavar="REASON", help="For urls: only those with this reason, such as timeout.")
@db_option
def export(kind: str, form: str | None, output: str | None, db: Path, **selection: Any) -> None:
    """Write pages, chunks, the changes since a cursor, or what became of each URL.

    Each export is one consistent state, even while a crawl runs, and reports the cursor that follows it.
    """
    from crawler.corpus import Corpus

    path = None if output in (None, "-") else Path(output).expanduser()
    form = form or _inferred_format(kind, output or "")
    _check_options(kind, form, path, selection)
    columns = (*COLUMNS[kind], *(["vector"] if selection["vectors"] else []))
    with Corpus(db) as corpus:
        rows = _Counted(_rows(corpus, kind, **selection))
        _write(rows, columns, form, path, db)
    noun = "URL" if kind == "urls" else kind.removesuffix("s")
    written = count(rows.count, noun) + (f" to {path}" if path else "")
    click.echo(f"Exported {written}. Next cursor: {corpus.cursor}", err=True)


def _inferred_format(kind: str, output: str) -> str:
    if kind == "pages" and output and (output.endswith(("/", "\\")) or Path(output).is_dir()):
        return "markdown"
    if output.endswith(("/", "\\")):
        raise UsageError(f"only pages are exported to a folder; name a file, such as {output}{kind}.jsonl")
    if (suffix := Path(output).suffix.lower()) in _OTHER_FORMATS:
        raise UsageError(
            f"no export is a {suffix} file; end the name in .jsonl, .csv or .parquet, or pass --format"
        )
    return _FORMAT_OF_SUFFIX.get(suffix, "jsonl")


def _check_options(kind: str, form: str, path: Path | None, selection: dict[str, Any]) -> None:
    given = [name for name, value in selection.items() if value is not None and value is not False]
    for option in (*(f"--{name.replace('_', '-')}" for name in given), f"--format {form}"):
        if kind not in _ONLY_FOR.get(option, COLUMNS):
            raise UsageError(f"{option} is for export {' or '.join(_ONLY_FOR[option])}")
    if path is None and (form == "markdown" or (form == "parquet" and sys.stdout.isatty())):
        raise UsageError(f"--format {form} needs --output {'FOLDER' if form == 'markdown' else 'FILE'}")


def _rows(
    corpus: "Corpus",
    kind: str,
    since: int | None,
    no_near_duplicates: bool,
    vectors: bool,
    touch: bool,
    state: str | None,
    reason: str | None,
    **place: Any,
) -> Iterator[Row]:
    if kind == "urls":
        return corpus.urls(state=state, reason=reason, **place)
    if kind == "changes":
        return corpus.changes(since or 0, touch=touch, vectors=vectors, **place)
    if kind == "chunks":
        return corpus.chunks(near_duplicates=not no_near_duplicates, vectors=vectors, **place)
    return corpus.pages(near_duplicates=not no_near_duplicates, **place)


class _Counted:
    def __init__(self, rows: Iterator[Row]) -> None:
        self._rows, self.count = rows, 0

    def __iter__(self) -> Iterator[Row]:
        for row in self._rows:
            self.count += 1
            yield row


def _write(rows: Iterable[Row], columns: Sequence[str], form: str, path: Path | None, db: Path) -> None:
    from crawler.export.markdown import write_markdown
    from crawler.export.target import new_file, new_folder

    if path is None:
        _write_stream(rows, columns, form, sys.stdout.buffer)
    elif form == "markdown":
        with new_folder(path) as folder:
            write_markdown(rows, folder)
    else:
        with new_file(path, db) as draft, draft.open("wb") as file:
            _write_stream(rows, columns, form, file)


def _write_stream(rows: Iterable[Row], columns: Sequence[str], form: str, stream: BinaryIO) -> None:
    from crawler.export.parquet import write_parquet
    from crawler.export.text import write_csv, write_jsonl

    if form == "parquet":
        write_parquet(rows, columns, stream)
    elif form == "csv":
        write_csv(rows, columns, stream)
    else:
        write_jsonl(rows, stream)
    stream.flush()
