"""Labelled questions, from JSON Lines or CSV, and the rule that says whether a passage answers one."""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from crawler.errors import UsageError
from crawler.store.index.words import without_link_targets

_DELIMITERS = ",;\t|"
_FENCED = re.compile(r"\A(\s*)```\w*(\n.*\n)```\s*\Z", re.DOTALL)  # as a chat assistant hands a file over
_COMMENT = re.compile(r"^[ \t]*(?:#|//).*", re.MULTILINE)


@dataclass(frozen=True)
class Question:
    """A question, with where its answer lies."""

    question: str
    url: str = ""  # the end of the page's URL; if empty, any page will do
    answer: str = ""  # words of the passage; if empty, any passage of the page will do

    def names(self, url: str) -> bool:
        wanted, actual = _comparable(self.url), _comparable(url)
        # "re.html" does not name "pcre.html".
        return not self.url or actual == wanted or actual.endswith("/" + wanted.lstrip("/"))

    def answered_by(self, text: str) -> bool:
        return reduced(self.answer) in reduced(text) if reduced(self.answer) else self.answer in text


Questions = str | os.PathLike[str] | Iterable[Question | Mapping[str, object]]


def reduced(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", without_link_targets(text)).casefold())


def page_name(url: str) -> str:
    return _comparable(url).rpartition("/")[2]


def _comparable(url: str) -> str:
    return unquote(url.partition("#")[0]).rstrip("/")


def read_questions(source: Questions) -> list[Question]:
    if isinstance(source, str | os.PathLike):
        name, rows = str(source), _rows(Path(source))
    else:
        name, rows = "the list", ((f"question {number}", row) for number, row in enumerate(source, 1))
    questions = [_question(where, row) for where, row in rows]
    if not questions:
        raise UsageError(f"{name} holds no questions")
    return questions


def _question(where: str, row: object) -> Question:
    if isinstance(row, Question):
        return row
    if not isinstance(row, Mapping):
        raise UsageError(f"{where}: expected an object with question, url and answer")
    fields = {_column(key): value for key, value in row.items() if value is not None}
    values = [fields.get(name, "") for name in ("question", "url", "answer")]
    if any(isinstance(value, list | dict) for value in values):
        raise UsageError(f"{where}: question, url and answer are each one text")
    question, url, answer = (str(value).strip() for value in values)
    if not question or not (url or answer):
        raise UsageError(f"{where}: a question needs its text, and a url, an answer or both")
    return Question(" ".join(question.split()), url, answer)


def _column(name: object) -> str:
    return str(name).strip().lower()


def _rows(path: Path) -> Iterator[tuple[str, object]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8 text: save it as UTF-8 CSV or JSON Lines") from error
    text = _FENCED.sub(r"\1\2", text)
    uncommented = _COMMENT.sub("", text)  # no line of JSON starts so, but one in a CSV cell may
    return _json_rows(path, uncommented) if re.match(r"\s*[{\[]", uncommented) else _csv_rows(path, text)


def _json_rows(path: Path, text: str) -> Iterator[tuple[str, object]]:
    """Values one after another, so that an array or indented objects are read as well as lines."""
    decoder, start, line, previous = json.JSONDecoder(), re.compile(r"\S"), 1, 0
    end = 0
    while found := start.search(text, end):
        line, previous = line + text.count("\n", previous, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}, line {line}: not valid JSON ({error})") from error
        if isinstance(value, list):
            yield from ((f"{path}, item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"{path}, line {line}", value


def _csv_rows(path: Path, text: str) -> Iterator[tuple[str, object]]:
    lines = io.StringIO(text).readlines()
    if not text.strip():
        return
    try:
        skipped, delimiter, columns = _header(path, lines)
        reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
        for cells in reader:
            where = f"{path}, line {skipped + reader.line_num}"
            if "".join(cells[len(columns) :]).strip():
                raise UsageError(f"{where}: more cells than columns; quote a text that holds {delimiter!r}")
            if "".join(cells).strip() and list(map(_column, cells)) != columns:
                yield where, dict(zip(columns, cells, strict=False))
    except csv.Error as error:
        raise UsageError(f"{path} is not valid CSV: {error}") from error


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The header is the first row that names the columns, and it shows the delimiter."""
    for number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            columns = list(
                map(_column, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            )
            if "question" in columns and {"url", "answer"} & set(columns):
                return number, delimiter, columns
    raise UsageError(f"{path} is neither JSON Lines nor CSV with the header question,url,answer")
