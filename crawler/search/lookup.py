"""Names and titles are looked up, not guessed: what defines the very thing that was typed comes first."""

import re
import sqlite3
from enum import IntEnum, auto
from typing import NamedTuple

from crawler.search.query import FILLERS, ONLY_IN_CODE, bare, is_code
from crawler.search.scene import Scene
from crawler.store.index import names
from crawler.store.index.names import Definition
from crawler.store.index.retrieval import Filters, Place
from crawler.store.index.words import words

_ARGUMENTS = re.compile(r"(?<=\w)\([^()]*\)\Z")
_ENDPOINT = re.compile(r"(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) /\S*", re.IGNORECASE)
_AFTER_NAME = r"(?:$|: | [-–—(|]|\()"  # the end of its line, what is said of it there, or its arguments
_MARKUP = re.compile(r"\]\([^ )]*\)|\*\*|[\\`\[\]]")
_MOST_NAMES = 4


class Exactness(IntEnum):
    """How surely a passage is the one that was asked for by name. A later one comes first."""

    NONE = 0
    LINE = auto()  # a line or a table's row opens with the name
    OTHER_PATH = auto()  # the same member under other outer qualifiers, as when a package exports it again
    OTHER_SPELLING = auto()  # in another case, or with :: for a dot
    LISTED_TAIL = auto()  # as TAIL and WHOLE, but with no anchor of its own, as in a summary table
    LISTED = auto()
    HEADING = auto()
    TAIL = auto()  # Queue.put, for asyncio.Queue.put
    WHOLE = auto()
    TITLE_WORDS = auto()  # its page's title, but for case, punctuation and numbering
    TITLE = auto()


class Found(NamedTuple):
    """A definition, and how exactly it is what was asked for."""

    exactness: Exactness
    definition: Definition


class Lookup:
    """What a query names. Its subject is the one name that it asks for, if it asks for nothing else."""

    def __init__(self, scene: Scene) -> None:
        self._query = query = scene.query
        items = _ARGUMENTS.sub("", scene.topic.strip("`")).split()
        if len(items) > 1:
            items = [item for item in items if not _is_filling(item)]
        rest = " ".join(map(bare, items))
        self._subject = rest if len(items) == 1 or _ENDPOINT.fullmatch(rest) else ""
        self._is_code = any(map(is_code, self._subject.split()))
        # Whether the query's other words say in which product to look for its subject.
        self.has_context = self._is_code and scene.names_a_product
        # A page called "Max size" is not what max_size asks for.
        self._may_be_title = len(query.text.split()) > 1 or not ONLY_IN_CODE.search(query.text)
        named = re.escape(self._subject) + _AFTER_NAME
        self._heading = re.compile(named, re.IGNORECASE)
        self._line = re.compile(rf"^[ >|*#-]*?{named}", re.MULTILINE)

    def definitions(self, db: sqlite3.Connection, filters: Filters) -> list[Found]:
        """Find the pages with this title, and the definitions of the query's names."""
        as_title = Exactness.TITLE_WORDS if self._may_be_title else Exactness.NONE
        found = [Found(as_title, each) for each in names.titled(db, self._query.text, filters)]
        if self._subject:
            return found + self._of_subject(db, filters)
        for name in self._query.names[:_MOST_NAMES]:
            found += [Found(Exactness.NONE, each) for each in names.ending_in(db, name, filters)]
        return found

    def by_its_text(self, text: str, place: Place) -> Exactness:
        """Recognise an exact title, and what extraction does not call a definition, such as an endpoint."""
        if place.position == 0 and place.title == self._query.text:
            return Exactness.TITLE if self._may_be_title else Exactness.HEADING
        if not self._is_code:
            return Exactness.NONE
        if self._heading.match(place.section.rpartition(" > ")[2]) and text.startswith("#"):
            return Exactness.HEADING
        return Exactness.LINE if self._line.search(_MARKUP.sub("", text)) else Exactness.NONE

    def _of_subject(self, db: sqlite3.Connection, filters: Filters) -> list[Found]:
        if found := names.ending_in(db, self._subject, filters):
            return [Found(self._exactness(each), each) for each in found]
        typed = names.parts(self._subject)
        members = names.ending_in(db, ".".join(typed[-2:]), filters) if len(typed) > 2 else []
        in_package = [each for each in members if names.parts(each.name)[0] in (typed[0], typed[-2])]
        return [Found(Exactness.OTHER_PATH, each) for each in in_package if _has_own_anchor(each)]

    def _exactness(self, definition: Definition) -> Exactness:
        has_own_anchor = _has_own_anchor(definition)
        if definition.name == self._subject and (self._is_code or self._subject == bare(self._query.text)):
            return Exactness.WHOLE if has_own_anchor else Exactness.LISTED
        if not self._is_code:
            return Exactness.NONE  # "close" is a word before it is a member of something
        if definition.name.endswith(self._subject):
            return Exactness.TAIL if has_own_anchor else Exactness.LISTED_TAIL
        return Exactness.OTHER_SPELLING


def _has_own_anchor(definition: Definition) -> bool:
    last_part = "".join(names.parts(definition.name)[-1:])
    return "".join(words(last_part)) in "".join(words(definition.anchor))


def _is_filling(item: str) -> bool:
    return item.isalpha() and item.lower() in FILLERS
