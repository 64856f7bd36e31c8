"""Names and titles are looked up, not guessed: what defines the very thing that was typed comes first."""

import re
import sqlite3
from enum import IntEnum

from crawler.search.query import FILLERS, Query, bare, is_code
from crawler.store.index import names
from crawler.store.index.names import Definition
from crawler.store.index.retrieval import Filters, Place
from crawler.store.index.terms import word_terms
from crawler.store.index.words import words

_ARGUMENTS = re.compile(r"(?<=\w)\([^()]*\)\Z")
_ENDPOINT = re.compile(r"(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) /\S*", re.IGNORECASE)
_AFTER_NAME = r"(?:\Z|: | [-–—(|]|\()"  # what is said of a name on its own line, or its arguments
_MARKUP = re.compile(r"\]\([^ )]*\)|\*\*|[\\`\[\]]")
_MOST_NAMES = 4


class Exactness(IntEnum):
    """How surely a passage is the one that was asked for by name. A higher one comes first."""

    NONE = 0
    LINE = 1  # a line or a table's row opens with the name
    OTHER_PATH = 2  # defines the same member under other outer qualifiers, as when a package re-exports it
    OTHER_CASE = 3
    HEADING = 4
    TITLE = 5
    TAIL = 6  # Queue.put, for asyncio.Queue.put
    WHOLE = 7
    WHOLE_TITLE = 8  # of a query in plain words, which a page answers better than a setting so called


class Lookup:
    """What a query names. Its `subject` is the one name that it asks for, if it asks for nothing else."""

    def __init__(self, query: Query, product_terms: set[str], version: str) -> None:
        self._query = query
        items = _ARGUMENTS.sub("", query.text.strip("`")).split()
        self.names_a_product = len(items) > 1 and bool(product_terms)
        if len(items) > 1:
            items = [item for item in items if not _only_sets_the_scene(item, product_terms, version)]
        rest = " ".join(map(bare, items))
        self.subject = rest if len(items) == 1 or _ENDPOINT.fullmatch(rest) else ""
        self._is_code = any(map(is_code, self.subject.split()))
        self._heading = re.compile(re.escape(self.subject) + _AFTER_NAME, re.IGNORECASE)
        self._line = re.compile(
            rf"^[ >|*#-]*?{re.escape(self.subject)}{_AFTER_NAME}".replace(r"\Z", "$"), re.M
        )

    def definitions(self, db: sqlite3.Connection, filters: Filters) -> list[tuple[Exactness, Definition]]:
        """Find the page with this title, and the definitions of the query's names."""
        is_plain = not self._query.names
        as_title = Exactness.WHOLE_TITLE if is_plain else Exactness.TITLE
        found = [(as_title, each) for each in names.titled(db, self._query.text, filters)]
        if self.subject:
            return found + self._of_subject(db, filters)
        for name in self._query.names[:_MOST_NAMES]:
            found += [(Exactness.NONE, each) for each in names.ending_in(db, name, filters)]
        return found

    def by_its_text(self, text: str, place: Place) -> Exactness:
        """Recognise a definition that extraction did not: an endpoint, an error code, a row of a table."""
        if not self._is_code:
            return Exactness.NONE
        if self._heading.match(place.section.rpartition(" > ")[2]) and text.startswith("#"):
            return Exactness.HEADING
        return Exactness.LINE if self._line.search(_MARKUP.sub("", text)) else Exactness.NONE

    def _of_subject(self, db: sqlite3.Connection, filters: Filters) -> list[tuple[Exactness, Definition]]:
        if found := names.ending_in(db, self.subject, filters):
            return [(self._exactness(each.name), each) for each in found]
        typed = names.parts(self.subject)
        member = ".".join(typed[-2:])
        return [(Exactness.OTHER_PATH, each) for each in names.ending_in(db, member, filters) if typed[2:]]

    def _exactness(self, name: str) -> Exactness:
        typed, defined = names.parts(self.subject), names.parts(name)
        if typed == defined:
            return Exactness.WHOLE
        if not self._is_code:
            return Exactness.NONE  # "close" is a word before it is a member of something
        return Exactness.TAIL if defined[-len(typed) :] == typed else Exactness.OTHER_CASE


def _only_sets_the_scene(item: str, product_terms: set[str], version: str) -> bool:
    """Whether a part of a query is a question word, or only says which product or version is meant."""
    if version and bare(item).lower().lstrip("v") == version:
        return True
    if not words(item) or is_code(bare(item)):
        return False
    return FILLERS.issuperset(words(item)) or product_terms.issuperset(word_terms(item))
