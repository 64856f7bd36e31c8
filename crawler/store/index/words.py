"""Text to the words of the keyword index. Passages and queries pass through the same folding.

The index keeps no text, so removing a passage means folding it again: a change to what this module
returns needs a migration that rebuilds the index.
"""

import re
import string
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana, Han; and Hangul, whose
# particles cling to the word. Each character is indexed alone, and a word is sought as a phrase.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
)
_LINK_TARGET = re.compile(r"\]\((?:https?|mailto):[^\s()]*+(?>(?:\([^\s()]*+\)[^\s()]*+)*)\)")

_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # spelt twice, so that re skips ahead in C
_UNSPACED = re.compile(f"[{UNSPACED}]")
# Accents, Hebrew and Arabic vowel points, and characters that take no room.
_UNTYPED = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]")
_PLAIN_LETTERS = str.maketrans({"ı": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"})
_UMLAUTS = frozenset("äöüÄÖÜ")
_WITHOUT_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_LANGUAGE_NAME = re.compile(r"(?<![\w/.-])(?:[CcGg]\+\+|[CcFf]#(?!\w))")
_SHARP = re.compile("#(?<=[CcFf]#)")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256)).lower()
_SHAPES = bytes(
    ord("a" if chr(byte) in string.ascii_lowercase else "A" if chr(byte) in string.ascii_uppercase else " ")
    for byte in range(256)
)


def without_link_targets(markdown: str) -> str:
    return _LINK_TARGET.sub("]", markdown) if "]" in markdown else markdown


def indexed(text: str) -> str:
    """The text as the index reads it, followed by the other ways in which its words get typed."""
    text = without_link_targets(text)
    return " ".join([fold(text), *humps(text), *umlauts_spelt_out(text)])


def words(text: str) -> list[str]:
    return _split(fold(text))


def indexed_words(text: str) -> list[str]:
    return _split(indexed(text))


def _split(folded: str) -> list[str]:
    """As SQLite's ASCII tokenizer does."""
    return folded.encode().translate(_WORD_BYTES).decode().split()


def fold(text: str) -> str:
    """Leave beyond ASCII only plain lower-case letters and digits. SQLite folds ASCII itself."""
    # The search for one character is many times faster than for two, and spares most texts the rest.
    if ("+" in text and "++" in text) or ("#" in text and _SHARP.search(text)):
        text = _LANGUAGE_NAME.sub(lambda name: name[0].replace("++", "plusplus ").replace("#", "sharp"), text)
    return text if text.isascii() else _NOT_ASCII.sub(_fold_run, text)


def _fold_run(match: re.Match[str]) -> str:
    if len(run := match[0]) == 1:
        return _fold_character(run)
    return "".join(map(_fold_character, unicodedata.normalize("NFC", run)))


@lru_cache(maxsize=1 << 14)
def _fold_character(character: str) -> str:
    if unicodedata.category(character)[0] in "SP":
        return " "  # before decomposition, which would glue the letters of a trade mark sign to its word
    bare = _UNTYPED.sub("", unicodedata.normalize("NFKD", character).casefold())
    letters = unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)
    kept = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in letters)
    return _UNSPACED.sub(r" \g<0> ", kept)


def humps(text: str) -> Iterator[str]:
    """The parts of each camelCase name. Searching a map of the letters' cases beats a pattern tenfold."""
    shape = text.encode("ascii", "replace").translate(_SHAPES) + b" "
    end = 0
    while (hump := shape.find(b"aA", end)) >= 0:
        start, end = shape.rfind(b" ", 0, hump) + 1, shape.find(b" ", hump)
        yield _parts(text[start:end])


@lru_cache(maxsize=1 << 12)
def _parts(name: str) -> str:
    return " ".join(_HUMP.findall(name))


def umlauts_spelt_out(text: str) -> list[str]:
    """German typed without its keyboard: Größe as groesse. Folding alone gives grosse."""
    if text.isascii() or not any(map(text.__contains__, _UMLAUTS)):
        return []
    marked = (word for word in re.findall(r"\w+", text) if not _UMLAUTS.isdisjoint(word))
    return [fold(word.lower().translate(_WITHOUT_UMLAUTS)) for word in marked]
