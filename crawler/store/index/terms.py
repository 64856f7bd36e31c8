"""Text to the terms of the keyword index. Passages and queries go through the same functions.

A term is one of these:

    the stem of a word                            retri, for retry and retries
    two neighbouring stems of a compound name     "path join", for os.path.join and pathJoin
    a run of symbols                              :=

A change to the terms of a text needs a migration that empties the index, so that it is built again.
"""

import string
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise
from threading import Lock

from Stemmer import Stemmer

from crawler.store.index.words import humps, umlauts_spelt_out, without_link_targets, words

_LONGEST_SYMBOL = 8
_LONGEST_CACHED = 80  # bytes; a longer token is a sentence of a script without spaces, or data


def _keeping(kept: bytes) -> bytes:
    """Make a table for bytes.translate that turns every other byte into a space."""
    return bytes(byte if byte in kept else ord(" ") for byte in range(256))


_TOKEN_BYTES = _keeping((string.ascii_letters + string.digits + "_.:-/+#").encode() + bytes(range(128, 256)))
_SYMBOL_BYTES = _keeping(string.punctuation.replace("`", "").encode())
_ESCAPE = b"\\"  # Markdown puts it inside names such as max\_size

_stemmer, _stemmer_lock = Stemmer("english", 0), Lock()


def count_terms(markdown: str) -> Counter[str]:
    """Count how often each term occurs in a passage."""
    text = without_link_targets(markdown)
    counts = Counter(word_terms(text))
    counts.update(symbols(text))
    return counts


def word_terms(text: str) -> Iterator[str]:
    """Give a text's stems in order. Those of each token are followed by its other terms."""
    return chain.from_iterable(map(_remembered_terms if text.isascii() else _terms_if_short, tokens(text)))


def tokens(text: str) -> list[bytes]:
    """Split text at everything that cannot be part of a name. Bytes are split many times faster than text."""
    return text.encode().translate(_TOKEN_BYTES, _ESCAPE).split()


def symbols(text: str) -> list[str]:
    """Find the different runs of ASCII symbols in a text, without the rules of tables and the like."""
    runs = set(text.encode().translate(_SYMBOL_BYTES, _ESCAPE).split())
    return [run.decode() for run in runs if len(run) <= _LONGEST_SYMBOL]


def stems(plain_words: list[str]) -> list[str]:
    with _stemmer_lock:
        found: list[str] = _stemmer.stemWords(plain_words)
    return found


def pairs(parts: list[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(parts)]


def _terms(token: bytes) -> tuple[str, ...]:
    text = token.decode()
    found = stems(words(text))
    found += pairs(found)
    if parts := humps(text):
        parts = stems(parts)
        found += [term for term in dict.fromkeys(parts + pairs(parts)) if term not in found]
    if not token.isascii():
        found += stems(umlauts_spelt_out(text))
        found += [character for character in text if not character.isascii() and _is_symbol(character)]
    return tuple(found)


_remembered_terms = lru_cache(maxsize=1 << 16)(_terms)


def _terms_if_short(token: bytes) -> tuple[str, ...]:
    return _remembered_terms(token) if len(token) <= _LONGEST_CACHED else _terms(token)


def _is_symbol(character: str) -> bool:
    return unicodedata.category(character)[0] == "S"
