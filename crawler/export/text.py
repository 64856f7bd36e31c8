"""JSON Lines and CSV."""

import codecs
import csv
import json
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from crawler.export.columns import Row

# JSON allows these raw, but str.splitlines() ends a line at some of them and terminals obey the others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def json_line(value: object) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def write_jsonl(rows: Iterable[Row], stream: BinaryIO) -> None:
    for row in rows:
        stream.write(f"{json_line(row)}\n".encode())


def write_csv(rows: Iterable[Row], columns: Sequence[str], stream: BinaryIO) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(stream))
    writer.writerow(columns)
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, list):
        return json_line(value)
    # A leading apostrophe makes a spreadsheet show the text and not run it.
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
