"""Text to the terms of the keyword index. A term is one of these:

    the stem of a word                            retri, for retry and retries
    two neighbouring stems of a compound name     "path join", for os.path.join and pathJoin
    a run of symbols                              :=

A change to the terms of a text needs a migration that empties the index, so that it is built again.
"""

import string
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise
from threading import Lock

from Stemmer import Stemmer

from crawler.store.index.words import humps, languages_spelt_out, umlauts_spelt_out, words


def _keeping(kept: bytes) -> bytes:
    """Make a table for bytes.translate that turns every other byte into a space."""
    return bytes(byte if byte in kept else ord(" ") for byte in range(256))


# Text is split as bytes, which is many times faster. A token is a word, or a compound name.
_LETTERS = (string.ascii_letters + string.digits).encode() + bytes(range(128, 256))
WORD_BYTES = _keeping(_LETTERS)
TOKEN_BYTES = _keeping(_LETTERS + b"_.:-/")
SYMBOL_BYTES = _keeping(string.punctuation.replace("`", "").encode())

_stemmer, _stemmer_lock = Stemmer("english", 0), Lock()


def encoded(text: str) -> bytes:
    """Make text ready to be split. Markdown puts backslashes inside names such as max\\_size."""
    return languages_spelt_out(text).replace("\\", "").encode()


def tokens(text: str) -> list[bytes]:
    return encoded(text).translate(TOKEN_BYTES).split()


def symbols(text: str) -> list[str]:
    """Find the runs of ASCII symbols in a text."""
    return encoded(text).translate(SYMBOL_BYTES).decode().split()


def word_terms(text: str) -> Iterator[str]:
    """Give the terms of a text, but for its runs of symbols. bulk.py finds the same ones in bulk."""
    return chain.from_iterable(map(terms_of_token, tokens(text)))


@lru_cache(maxsize=1 << 15)
def terms_of_token(token: bytes) -> tuple[str, ...]:
    by_word = [terms_of_word(word) for word in token.translate(WORD_BYTES).split()]
    return (*chain.from_iterable(by_word), *pairs([terms[0] for terms in by_word]))


def terms_of_word(word: bytes) -> list[str]:
    """Give a word's stem, and then the terms of the other ways in which it gets typed."""
    text = word.decode()
    if word.isascii():
        found = stems([text.lower()])
    else:  # it may be several words: a dash between two, or a sentence of a script without spaces
        found = stems(words(text)) or [""]
        found += pairs(found) + stems(umlauts_spelt_out(text))
        found += [character for character in text if unicodedata.category(character)[0] == "S"]
    if parts := humps(text):
        parts = stems(parts)
        found += parts + pairs(parts)
    return found


def stems(plain_words: list[str]) -> list[str]:
    with _stemmer_lock:
        found: list[str] = _stemmer.stemWords(plain_words)
    return found


def pairs(parts: list[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(parts)]
