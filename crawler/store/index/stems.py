"""SQLite's own stemmer, so that text ranked or highlighted in Python matches as the index does."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing


def stems(words: Iterable[str]) -> dict[str, str]:
    """The stem of each word, as store/words.py gives them. A call costs about 0.3 ms, so ask for many."""
    distinct = list(set(words))
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE scratch USING fts5(text, content='', tokenize='porter ascii')")
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(scratch, instance)")
        db.execute("INSERT INTO scratch (text) VALUES (?)", [" ".join(distinct)])
        return {distinct[at]: stem for stem, at in db.execute("SELECT term, offset FROM stems")}


def spaced_stems(texts: list[list[str]], wanted: Iterable[str]) -> list[str]:
    """Each list of words as one string with a space round each. Words that may have a wanted stem get it."""
    beginnings = tuple({stem[:-2] or stem[0] for stem in wanted})  # stemming rewrites no more than the end
    found = stems(word for word in set().union(*texts) if word.startswith(beginnings))
    return [" " + " ".join(map(found.get, words, words)) + " " for words in texts]
