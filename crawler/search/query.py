"""Reads any typed text as a query. Nothing in it is syntax, so nothing in it can be an error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crawler.store.index.terms import WORD_BYTES, encoded, pairs, stems, symbols, terms_of_word, word_terms
from crawler.store.index.words import UNSPACED, words

# The words that make a sentence a question. Manuals rarely say "I" or "how", so BM25 would prize them.
_QUESTION_WORDS = """
a about am an and any are as at be been being but by can could did do does doing for from had has have how
i if in into is it its me my of on or our s should so some t than that the their them then there these they
this those to us was we were what when where which who whom why will with would you your don doesn isn
das dem den der die ein eine einen ich ist kann man und warum wie wo
"""
FILLERS = frozenset(_QUESTION_WORDS.split())
# These are also the keywords of programming languages: "if let", "the with statement", "a for loop".
_KEYWORD_IN_USE = re.compile(
    r"\b(?:and|as|by|do|for|from|if|in|into|is|on|or|then|this|when|where|with)"
    r"(?= (?:let|else|statement|clause|loop|keyword|operator|expression|block)s?\b)",
    re.IGNORECASE,
)
_MARKED = re.compile(r"`[^`]+`|\"[^\"]+\"|\b[A-Z]{2,}\b")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_ORDINARY = re.compile(r"\(?[A-Za-z][a-z]*(?:['/-][a-z]+)*\)?|[A-Z]+s?|\d+")
ONLY_IN_CODE = re.compile(r"\A-|\w(?:\.|::|_)\w")
_ASKS_FOR_HISTORY = re.compile(
    r"\b(?:chang(?:ed|es|elog)|releases?|released|new in|what.?s new|what is new|news|history|added"
    r"|introduced|deprecated|removed in|fixed|upgrad\w+"
    r"|migrat\w+ (?:to|from)|(?:which|what|since) version|\d+\.\d+)\b",
    re.IGNORECASE,
)
_ASKS_FOR_CONTENTS = re.compile(r"\b(?:table of contents|contents|index of|list of|all the)\b", re.IGNORECASE)

HINT = 0.3  # the weight of a lone CJK character, or of another spelling
_PAIR = 0.5  # of two neighbours in a compound name, whose words count too
_MOST_WORDS = 64
_SHORT = 2  # words; in a query so short, none is mere filling


@dataclass(frozen=True)
class Query:
    """What was typed, and what it asks for."""

    text: str
    terms: dict[str, float]  # each with its weight
    hints: dict[str, list[str]]  # for the stem of a word such as getUser, the terms of its other spellings
    stems: tuple[str, ...]  # of all its words, in order
    names: tuple[str, ...]  # what reads as code: max_size, getUser, --force, %x, :=
    asks_for_history: bool
    asks_for_contents: bool


def read_query(text: str) -> Query:
    items = text.split()[:_MOST_WORDS]
    terms: dict[str, float] = {}
    for term, weight in _weighted_terms(items):
        if term.strip():  # punctuation beyond ASCII leaves an empty one
            terms[term] = max(weight, terms.get(term, 0))
    by_word = map(terms_of_word, encoded(text).translate(WORD_BYTES).split()[:_MOST_WORDS])
    return Query(
        text=text,
        terms=dict(list(terms.items())[: 2 * _MOST_WORDS]),
        hints={stem: others for stem, *others in by_word if others},
        stems=tuple(stems(words(text)[:_MOST_WORDS])),
        names=tuple(dict.fromkeys(filter(is_code, map(bare, items)))),
        asks_for_history=bool(_ASKS_FOR_HISTORY.search(text)),
        asks_for_contents=bool(_ASKS_FOR_CONTENTS.search(text)),
    )


def bare(item: str) -> str:
    """Strip a name of the punctuation of the sentence round it, and of a call's parentheses."""
    if not words(item):
        return item.strip("`") or item
    item = item.rstrip("?!.,;:").strip("`'\"<>").removesuffix("()")
    return item if item.count("(") == item.count(")") else item.strip("()")


def is_code(item: str) -> bool:
    return len(item) > 1 and item.isascii() and not _ORDINARY.fullmatch(item)


def _weighted_terms(items: list[str]) -> Iterator[tuple[str, float]]:
    ignored = _mere_filling(" ".join(items))
    for item in items:
        typed = words(item)[:_MOST_WORDS]
        if not typed:
            yield from ((symbol, 1) for symbol in [*symbols(item), *word_terms(item)])
        if ignored.issuperset(typed):
            continue
        stemmed = stems(typed)
        for word, stem in zip(typed, stemmed, strict=True):
            if word not in ignored:
                yield stem, HINT if _UNSPACED.match(word) else 1
        # With no spaces to go by, two characters stand for a word.
        yield from ((pair, 1 if _UNSPACED.match(pair) else _PAIR) for pair in pairs(stemmed))


def _mere_filling(text: str) -> frozenset[str]:
    """Find the question words that say nothing here. In capitals, in quotes or as keywords they do."""
    typed = words(text)
    if len(typed) <= _SHORT or FILLERS.issuperset(typed):
        return frozenset()
    marked = _KEYWORD_IN_USE.findall(text) + ([] if text.isupper() else _MARKED.findall(text))
    return FILLERS.difference(words(" ".join(marked)))
