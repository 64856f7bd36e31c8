"""Parquet, a row group at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from crawler.errors import require
from crawler.export.columns import INTEGERS, LISTS, Row

_GROUP_ROWS = 5_000
_GROUP_CHARACTERS = 8_000_000


def write_parquet(rows: Iterable[Row], columns: Sequence[str], stream: IO[bytes]) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    types: dict[str, Any] = {
        **dict.fromkeys(INTEGERS, arrow.int64()),
        **dict.fromkeys(LISTS, arrow.list_(arrow.string())),
        "vector": arrow.list_(arrow.float32()),
    }
    schema = arrow.schema([(name, types.get(name, arrow.string())) for name in columns])
    with parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        for group in _groups(rows):
            writer.write_table(arrow.Table.from_pylist(group, schema))


def _groups(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Bounded by size as well as by count, since one page may be megabytes long."""
    group: list[Row] = []
    size = 0
    for row in rows:
        group.append(row)
        size += len(row.get("markdown") or row.get("text") or "") + 16 * len(row.get("vector") or ())
        if len(group) >= _GROUP_ROWS or size >= _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
