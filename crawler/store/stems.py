"""SQLite's own stemmer, so that text ranked or highlighted in Python matches as the index does."""

import sqlite3
from collections.abc import Sequence

from crawler.store.words import WORD, indexed

_REMEMBERED = 100_000


class Stemmer:
    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute("CREATE VIRTUAL TABLE scratch USING fts5(text, content='', tokenize='porter ascii')")
        self._db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(scratch, instance)")

    def __del__(self) -> None:
        self._db.close()

    def spaced(self, text: str) -> str:
        """The stems that the index holds for a text, with a space on both sides of each."""
        return " " + " ".join(self.stems(WORD.findall(indexed(text).lower()))) + " "

    def stems(self, words: Sequence[str]) -> list[str]:
        """`words` are as store/words.py gives them."""
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        if new := list(set(words).difference(self._known)):
            self._db.execute("INSERT INTO scratch (text) VALUES (?)", [" ".join(new)])
            self._known.update(
                (new[at], stem) for stem, at in self._db.execute("SELECT term, offset FROM stems")
            )
            self._db.rollback()
        return list(map(self._known.__getitem__, words))
