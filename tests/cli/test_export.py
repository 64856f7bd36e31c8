import csv
import io
import json
import os

import pyarrow.parquet
import pytest

import crawler
from crawler.export.columns import COLUMNS
from tests.support.crawled import Crawled
from tests.support.search import MANUAL, SITE, remove, serving, write
from tests.support.site import prose


@pytest.fixture
def export(db, command, monkeypatch):
    write(db, {**MANUAL, "size": "# Größe\n\n漢字 and more."})
    monkeypatch.chdir(db.parent)
    return lambda *arguments: command("export", *arguments)


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def cursor(result):
    return int(result.stderr.partition("Next cursor: ")[2])


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_format_holds_the_same_rows_and_reports_the_cursor(export, db, kind):
    remove(db, "bread")
    results = [export(kind), export(kind, "--format", "csv"), export(kind, "-o", "out.parquet")]
    assert {cursor(result) for result in results} == {Crawled(db).cursor()}
    lines = rows(results[0])
    assert lines == Crawled(db).read(kind)
    assert {name for row in lines for name in row} == set(COLUMNS[kind])
    full = [{name: row.get(name) for name in COLUMNS[kind]} for row in lines]
    assert pyarrow.parquet.read_table("out.parquet").to_pylist() == full
    for cells, row in zip(csv.DictReader(io.StringIO(results[1].stdout)), full, strict=True):
        for name, value in row.items():
            assert cells[name] == (json.dumps(value) if isinstance(value, list | int) else value or "")


def test_an_empty_export_keeps_its_shape(export, db):
    now = Crawled(db).cursor()
    result = export("changes", "--since", now, "--format", "csv")
    assert (result.stdout.strip().split(","), cursor(result)) == (list(COLUMNS["changes"]), now)
    export("changes", "--since", now, "-o", "none.parquet")
    assert pyarrow.parquet.read_table("none.parquet").column_names == list(COLUMNS["changes"])


def test_changes_go_on_from_any_exports_cursor(export, db):
    first = export("chunks")
    write(db, {"bread": "# Baking\n\nBuy it."})
    changes = {row["op"]: row for row in rows(export("changes", "--since", cursor(first)))}
    assert changes["upsert"]["text"].strip().endswith("Buy it.")
    assert [row["url"] for row in rows(first) if row["id"] == changes["delete"]["id"]] == [SITE + "bread"]


def test_a_source_and_a_country_narrow_it(export, db):
    write(db, {"tea": "# Tee\n\nZiehen lassen."}, source="kitchen", country="de")
    for kind in COLUMNS:
        for selection in (["--source", "kitchen"], ["--country", "DE"]):
            assert [row["url"] for row in rows(export(kind, *selection))] == [SITE + "tea"]


def test_pages_become_a_folder(export, db):
    assert cursor(export("pages", "-o", "manual/")) == Crawled(db).cursor()
    text = (db.parent / "manual" / "docs.example" / "bread.md").read_text("utf-8")
    assert text.startswith(f'---\nurl: "{SITE}bread"\n')
    assert text.endswith(f"---\n\n{MANUAL['bread']}\n")
    assert "not an empty folder" in export("pages", "-o", "manual/").stderr


def test_vectors_come_with_their_chunks(export, db):
    with serving() as endpoint, crawler.Corpus(db) as corpus:
        corpus.embed(endpoint=endpoint.url, model="words")
    write(db, {"tea": "# Tea\n\nSteep it."})
    *embedded, later = rows(export("chunks", "--vectors"))
    assert later["vector"] is None
    export("chunks", "--vectors", "-o", "out.parquet")
    for row, stored in zip(embedded, pyarrow.parquet.read_table("out.parquet").to_pylist(), strict=False):
        expected = endpoint.vector(row["embed_text"])
        length = sum(part**2 for part in expected) ** 0.5
        assert sum(a * b for a, b in zip(row["vector"], expected, strict=True)) / length > 0.9
        assert stored["vector"] == pytest.approx(row["vector"], abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pages --since 0", "is for export changes"),
        ("pages --vectors", "is for export chunks"),
        ("chunks --vectors", "crawler embed"),
        ("chunks --format markdown -o out", "is for export pages"),
        ("pages --format markdown", "needs --output FOLDER"),
        ("changes --since 999 --format csv", "to resync"),
        ("pages --source doc", "did you mean docs?"),
        ("pages -o crawl.db", "never overwritten"),
        ("pages -o crawl.db-wal", "never overwritten"),
        ("pages -o nowhere/out.csv", "no folder nowhere"),
        ("pages -o out.xlsx", "no export is a .xlsx file"),
        ("pages --db other.db", "no database"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(export, db, arguments, message):
    result = export(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert all(file.name.startswith("crawl.db") for file in db.parent.iterdir())


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_a_reader_that_leaves_ends_it_quietly_and_with_no_cursor(db, cli, form):
    write(db, {str(n): f"# Page\n\n{prose(n)}" for n in range(40)})
    reading, writing = os.pipe()
    os.close(reading)
    result = cli("export", "chunks", "--format", form, stdout=writing)
    os.close(writing)
    assert (result.returncode, result.stderr) == (0, "")


def test_output_is_utf8_in_any_locale(export, cli):
    result = cli("export", "chunks", env={**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "ascii"})
    assert "漢字" in result.stdout


def test_several_sources_are_all_exported(export, db):
    for name in ("tea", "coffee"):
        write(db, {name: f"# {name}\n\nHow to brew {name}."}, source=name)
    for kind in ("pages", "chunks", "changes"):
        exported = rows(export(kind, "--source", "tea", "--source", "coffee"))
        assert {row["source"] for row in exported} == {"tea", "coffee"}
