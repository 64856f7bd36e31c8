"""Text to plain words, in any script: without case, accents or punctuation."""

import re
import unicodedata
from functools import lru_cache

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana, Han; and Hangul, whose
# particles cling to the word. Each character is indexed alone, and so is each pair of neighbours.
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
_CAMEL_CASE = re.compile("[a-z][A-Z]")


def without_link_targets(markdown: str) -> str:
    return _LINK_TARGET.sub("]", markdown) if "]" in markdown else markdown


def languages_spelt_out(text: str) -> str:
    """Make C++ and C# words of their own, so that they differ from C."""
    # A search for one character is many times faster than for two, and spares most texts the rest.
    if ("+" in text and "++" in text) or ("#" in text and _SHARP.search(text)):
        return _LANGUAGE_NAME.sub(lambda name: name[0].replace("++", "plusplus ").replace("#", "sharp"), text)
    return text


def words(text: str) -> list[str]:
    text = languages_spelt_out(text)
    if not text.isascii():
        text = _NOT_ASCII.sub(_fold_run, text)
    return text.encode().translate(_WORD_BYTES).decode().split()


def humps(name: str) -> list[str]:
    """Split a camelCase name into its words. Any other text gives none."""
    return [part.lower() for part in _HUMP.findall(name)] if _CAMEL_CASE.search(name) else []


def umlauts_spelt_out(text: str) -> list[str]:
    """Spell German as it is typed without its keyboard: Größe as groesse. `words` gives grosse."""
    return [] if _UMLAUTS.isdisjoint(text) else words(text.lower().translate(_WITHOUT_UMLAUTS))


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
