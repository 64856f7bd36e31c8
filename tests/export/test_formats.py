import csv
import io
import json
import tracemalloc
from types import SimpleNamespace

import pyarrow.parquet
import pytest

from crawler.export.parquet import write_parquet
from crawler.export.text import write_csv, write_jsonl


def through_csv(value):
    stream = io.BytesIO()
    write_csv([{"cell": value, "next": 1}], ["cell", "next"], stream)
    [row] = csv.DictReader(io.StringIO(stream.getvalue().decode(), newline=""))
    assert row["next"] == "1"
    return row["cell"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "- item", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1"])
def test_a_formula_stays_text_in_a_spreadsheet(text):
    assert through_csv(text) == f"'{text}"


@pytest.mark.parametrize("text", ['a,"b"\nc\r\nd\re', "a = b", "Größe 漢字", ""])
def test_other_text_survives_csv(text):
    assert through_csv(text) == text


def test_a_json_line_is_one_line_for_every_reader():
    row, stream = {"text": "a\nb\x85c\u2028d\x1b[31m\x9b漢"}, io.BytesIO()
    write_jsonl([row], stream)
    [line] = stream.getvalue().decode().splitlines()
    assert line.isprintable()
    assert json.loads(line) == row


def large_rows(count):
    return ({"text": f"{n}{'x' * 100_000}"} for n in range(count))


@pytest.mark.parametrize("write", [write_jsonl, lambda rows, stream: write_csv(rows, ["text"], stream)])
def test_text_formats_hold_one_row_at_a_time(write):
    tracemalloc.start()
    write(large_rows(50), SimpleNamespace(write=len))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


def test_parquet_closes_a_row_group_by_size():
    stream = io.BytesIO()
    write_parquet(large_rows(170), ["text"], stream)
    metadata = pyarrow.parquet.read_metadata(stream)
    assert [metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)] == [80, 80, 10]
