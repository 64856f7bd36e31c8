"""Any typed text to terms. Nothing in a query is syntax, so nothing in it can be an error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from crawler.store.index.words import UNSPACED, humps, umlauts_spelt_out, words

# The words that make a sentence a question. Manuals rarely say "I" or "how", so BM25 would prize them.
_QUESTION_WORDS = """
a about am an and any are as at be been being but by can could did do does doing for from had has have how
i if in into is it its me my of on or our s should so some t than that the their them then there these they
this those to us was we were what when where which who whom why will with would you your
das dem den der die ein eine einen ich ist kann man und warum wie wo
"""
FILLERS = frozenset(_QUESTION_WORDS.split())
_UNSPACED = re.compile(f"[{UNSPACED}]")
_HINT = 0.3  # the weight of a lone CJK character, or of another spelling
_MOST_WORDS = 64
_ORDINARY = re.compile(r"\(?[A-Za-z][a-z]*(?:['/-][a-z]+)*\)?|[A-Z]+s?|\d+")


@dataclass(frozen=True)
class Term:
    words: tuple[str, ...]  # several are a phrase
    weight: float = 1
    prefix: bool = False  # its last word may go on

    @property
    def expression(self) -> str:
        """In FTS5's language. A word holds only letters and digits, so the quotes cannot be escaped."""
        return '"' + " ".join(self.words) + '"' + "*" * self.prefix


def terms_of(query: str) -> list[Term]:
    """Its words, and as phrases its compound names, such as os.path.join."""
    typed = words(query)[:_MOST_WORDS]
    telling = [word for word in typed if word not in FILLERS] or typed
    found = [Term((word,), _HINT if _UNSPACED.match(word) else 1) for word in telling]
    found += _compounds(query)
    # With no spaces to go by, two characters stand for a word.
    found += [Term(pair) for pair in pairwise(typed) if all(map(_UNSPACED.match, pair))]
    distinct: dict[tuple[str, ...], Term] = {}
    for term in found:
        distinct.setdefault(term.words, term)
    return list(distinct.values())


def names_in(query: str) -> list[str]:
    """What reads as code rather than as a word, in lower case: max_size, getUser, --force, %x, :=."""
    if not words(query):
        return [query.lower()]
    items = (_bare(item) for item in query.split()[:_MOST_WORDS])
    named = (item for item in items if len(item) > 1 and item.isascii() and not _ORDINARY.fullmatch(item))
    return list(dict.fromkeys(item.lower() for item in named))


def _bare(item: str) -> str:
    """Without the punctuation of the sentence round it."""
    item = item.rstrip("?!.,;:").strip("`'\"<>").removesuffix("()")
    return item if item.count("(") == item.count(")") else item.strip("()")


def _compounds(query: str) -> Iterator[Term]:
    for item in query.split()[:_MOST_WORDS]:
        parts = words(item)
        if 1 < len(parts) <= _MOST_WORDS and not FILLERS.issuperset(parts):
            yield Term(tuple(parts))
        for spelling in [*humps(item), *umlauts_spelt_out(item)][:2]:
            yield Term(tuple(words(spelling)[:_MOST_WORDS]), _HINT)
