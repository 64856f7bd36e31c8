"""Fill the search index of a format 1 file.

Format 1 did not record what a page defines. Until the page is next extracted, its names are read from what
was stored: its anchors, and the lines that look like the head of a definition.
"""

import json
import re
import sqlite3
from collections.abc import Iterator
from urllib.parse import unquote

from crawler.models import Anchor
from crawler.store.index import keywords, names

_Defined = tuple[str, int, str]
"""A name, the position of its passage, and its anchor."""

_LONGEST_LINE = 600
_PROBE = 120  # characters of a line by which its passage is found
_FARTHEST = 200  # passages between two such lines
_NAME = r"[A-Za-z_$][\w$]*(?:(?:\.|::|-)[A-Za-z_$][\w$]*)*"
_MARKUP = re.compile(r"\]\([^ )]*\)|\*\*|[\\`\[\]]")
_HEAD = re.compile(r"#{1,6} |[ >]*(?:\*\*|`|[-*|] (?:\*\*)?\[?`--)")
_OPTIONS = re.compile(r"(?:\A|[,|] ?| )(--?[A-Za-z\d][\w-]*)")
_LEADING_NAME = re.compile(rf"(?:Class: |Static method: )?({_NAME})(?:\Z| ?[(:=]| Directive\Z)")
_CODE_LIKE = re.compile(r"_|::|\w\.\w|[a-z][A-Z]|[A-Z]\d\d")
_QUALIFIED = re.compile(r"(?:module-)?([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)")  # Sphinx
_RUST_MEMBER = re.compile(r"(?:method|tymethod|variant|structfield|associated\w+)\.(\w+)(?:-\d+)?")
_JAVA_MEMBER = re.compile(r"(\w+)\(.*\)")
_KINDS = (
    "Struct|Enum|Trait|Union|Macro|Function|Constant|Module|Type|Definition|Alias|Primitive|Class|Interface"
)
_TITLED = re.compile(rf"(?:(?:{_KINDS}|Annotation|Record) )*({_NAME})(?:<.*|\(\d?\).*| (?:Class|Struct) .*)?")


def fill(db: sqlite3.Connection) -> None:
    for (document_id,) in db.execute("SELECT id FROM documents").fetchall():
        _fill_page(db, document_id)
    keywords.catch_up(db)


def _fill_page(db: sqlite3.Connection, document_id: int) -> None:
    page = "SELECT title, anchors, markdown FROM documents JOIN texts USING (id) WHERE id = ?"
    title, stored, markdown = db.execute(page, (document_id,)).fetchone()
    texts = "SELECT text FROM occurrences o JOIN passages p ON p.id = passage_id WHERE o.document_id = ?"
    passages = [_plain(text) for (text,) in db.execute(f"{texts} ORDER BY position", (document_id,))]
    anchors = json.loads(stored)
    stated, shown = _defined(title, anchors, markdown, passages)
    known = {name for name, _, _ in stated}
    names.add(db, document_id, title, stated + [each for each in shown if each[0] not in known])
    if by_fragment := {fragment: name for name, _, fragment in stated}:
        # The anchors keep the names too, so that they outlast a rechunk.
        entries = [Anchor(line, fragment, by_fragment.get(fragment, "")).entry for line, fragment in anchors]
        db.execute("UPDATE texts SET anchors = ? WHERE id = ?", (json.dumps(entries), document_id))


def _defined(
    title: str, anchors: list[tuple[int, str]], markdown: str, passages: list[str]
) -> tuple[list[_Defined], list[_Defined]]:
    """Find the definitions that a page's anchors state, and those that only its text shows."""
    subject = match[1] if (match := _TITLED.fullmatch(title)) else ""
    stated: list[_Defined] = []
    shown = [(subject, 0, "")] if _CODE_LIKE.search(subject) or "-" in subject else []
    enclosing = ""
    for line, fragments, position in _heads(anchors, markdown, passages):
        enclosing = fragments[0] if fragments else enclosing
        named = [(_named_by(unquote(fragment), line, subject), fragment) for fragment in fragments]
        if any(name for name, _ in named):
            stated += [(name, position, fragment) for name, fragment in named if name]
        else:
            shown += [(name, position, enclosing) for name in _shown_by(line, bool(fragments))]
    return stated, shown


def _heads(
    anchors: list[tuple[int, str]], markdown: str, passages: list[str]
) -> Iterator[tuple[str, list[str], int]]:
    """Give each line that may open a definition, with its anchors and the position of its passage."""
    fragments: dict[int, list[str]] = {}
    for number, fragment in anchors:
        fragments.setdefault(number, []).append(fragment)
    position = offset = 0
    for number, line in enumerate(markdown.split("\n")):
        if number not in fragments and not _HEAD.match(line):
            continue
        plain = _plain(line)[:_LONGEST_LINE]
        # Lines and passages come in the same order, so the search goes on from the last find.
        for later in range(position, min(len(passages), position + _FARTHEST)):
            found = passages[later].find(plain[:_PROBE], offset if later == position else 0)
            if found >= 0:
                position, offset = later, found + 1
                break
        yield plain, fragments.get(number, []), position


def _plain(markdown: str) -> str:
    return _MARKUP.sub("", markdown)


def _named_by(fragment: str, line: str, subject: str) -> str | None:
    """Read the qualified name in an anchor that Sphinx, rustdoc or Javadoc made."""
    if member := _RUST_MEMBER.fullmatch(fragment):
        return f"{subject}::{member[1]}"
    if member := _JAVA_MEMBER.fullmatch(fragment):
        return f"{subject}.{member[1]}"
    match = _QUALIFIED.fullmatch(fragment)
    if match and match[1].rpartition(".")[2] in line and ("." in fragment or not line.startswith("#")):
        return match[1].removeprefix("c.")
    return None


def _shown_by(line: str, is_anchored: bool) -> list[str]:
    """Read the options or the name with which a heading or a term opens."""
    is_heading = line.startswith("#")
    term = re.sub(r"\A[ >]*(?:#+ |[-*|] )?", "", line)
    if term.startswith("-"):
        return _OPTIONS.findall(re.split(r": | [-–—|] | [A-Z]?[a-z]+ [a-z]", term)[0])
    match = _LEADING_NAME.match(term)
    return [match[1]] if match and (is_heading or is_anchored) and _CODE_LIKE.search(match[1]) else []
