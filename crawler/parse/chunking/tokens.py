"""Exact token counts, and the places where the counts of two texts may be added instead of taken again."""

import binascii
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import tiktoken

from crawler.errors import UsageError, require

DEFAULT = "o200k_base"
TABLE = Path(__file__).with_name("data") / "o200k_base.tiktoken"

# The pattern is part of the encoding's definition. tiktoken hands it out only after downloading the table.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_BEFORE, _AFTER = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
# The outer group changes no match. It lets one automaton try all the branches that do not look ahead.
_PATTERN = (
    rf"(?:{_BEFORE}{_UPPER}*{_LOWER}+{_AFTER}|{_BEFORE}{_UPPER}+{_LOWER}*{_AFTER}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+)|\s+(?!\S)|\s+"
)

# No match of that pattern crosses a seam: a space after a word, or the start of a line that is not blank.
# A leading slash is the exception, since it clings to the punctuation that ends the line before.
_LINE_SEAM = r"(?!/)[^\S\r\n]*+\S"
_SEAM = re.compile(rf"(?<=\S) |(?<=\n){_LINE_SEAM}")
_STARTS_AT_SEAM = re.compile(_LINE_SEAM).match
_UP_TO_LAST_SEAM = re.compile(rf".*(?=(?<=\S) |(?<=\n){_LINE_SEAM})", re.DOTALL).match
_TAIL = 64

# tiktoken panics on a run of a million spaces, and a list of millions of tokens is large.
_SLICE = 200_000


@cache
def token_counter(tokenizer: str = DEFAULT) -> Callable[[str], int]:
    """Counts tokens with a tiktoken encoding, or with a Hugging Face tokenizer given by name or file."""
    if tokenizer == DEFAULT:
        return _bundled_counter()
    if tokenizer in tiktoken.list_encoding_names():
        return _tiktoken_counter(_download(tokenizer))
    return _hugging_face_counter(tokenizer)


@cache  # token_counter() and token_counter(DEFAULT) are different keys, and the table is large
def _bundled_counter() -> Callable[[str], int]:
    with TABLE.open("rb") as lines:
        ranks = {binascii.a2b_base64(line.partition(b" ")[0]): rank for rank, line in enumerate(lines)}
    encoding = tiktoken.Encoding(DEFAULT, pat_str=_PATTERN, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # the encoder has its own copy, and this one would hold 23 MB for good
    return _tiktoken_counter(encoding)


def _download(name: str) -> tiktoken.Encoding:
    try:
        return tiktoken.get_encoding(name)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"the table of tokenizer {name!r} could not be downloaded ({type(error).__name__}); "
            f"put it in TIKTOKEN_CACHE_DIR, or use {DEFAULT}, which needs no network"
        ) from error


def _tiktoken_counter(encoding: tiktoken.Encoding) -> Callable[[str], int]:
    encode = encoding.encode_ordinary

    def count(text: str) -> int:
        return len(encode(text)) if len(text) <= 2 * _SLICE else sum(map(count, _slices(text)))

    return count


def _slices(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        seam = _SEAM.search(text, start + _SLICE, start + 2 * _SLICE)
        end = seam.start() if seam else start + 2 * _SLICE
        yield text[start:end]
        start = end


def _hugging_face_counter(name: str) -> Callable[[str], int]:
    try:
        path = Path(name).expanduser()
        file = path / "tokenizer.json" if path.is_dir() else path
        # A name with no owner is far more often a mistyped encoding than a model, so it is not looked up.
        if "/" not in name and not file.is_file():
            raise FileNotFoundError(name)
        loader = require("tokenizers", "embed").Tokenizer
        is_local = file.is_file() or name.endswith(".json")
        tokenizer = (loader.from_file(file) if is_local else loader.from_pretrained(name)).compile()
    except (OSError, ValueError, RuntimeError) as error:
        raise UsageError(
            f"tokenizer {name!r} could not be loaded ({type(error).__name__}); give a tiktoken encoding "
            f"such as {DEFAULT}, a Hugging Face model as OWNER/NAME, or the path of a tokenizer.json"
        ) from error
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None))


class Counted(NamedTuple):
    """A text with its exact number of tokens."""

    text: str
    tokens: int


class Ruler:
    """Joins counted texts. The result's count is always exact, and rarely needs a second pass."""

    def __init__(self, tokenizer: str) -> None:
        self.count = token_counter(tokenizer)
        self._has_seams = tokenizer == DEFAULT

    def measure(self, text: str) -> Counted:
        return Counted(text, self.count(text))

    def join(self, texts: Sequence[str], tokens: int) -> Counted:
        """Texts whose counts add up to `tokens`, in a row and without the white space at their end."""
        text = "".join(texts)
        if not self._has_seams or not _meet_at_seams(texts):
            return self.measure(text.rstrip())
        return self.ending(Counted(text, tokens), "")

    def ending(self, counted: Counted, white_space: str) -> Counted:
        """The same text with other white space at its end."""
        stem = counted.text.rstrip()
        if counted.text[len(stem) :] == white_space:
            return counted
        start = max(0, len(counted.text) - _TAIL)
        before = _UP_TO_LAST_SEAM(stem, start) if self._has_seams else None
        if not before or start > len(stem):
            return self.measure(stem + white_space)
        change = _change_of_ending(counted.text[before.end() :], white_space)
        return Counted(stem + white_space, counted.tokens + change)


@lru_cache(maxsize=4096)
def _change_of_ending(last_word: str, white_space: str) -> int:
    count = _bundled_counter()
    return count(last_word.rstrip() + white_space) - count(last_word)


def _meet_at_seams(texts: Sequence[str]) -> bool:
    last = ""
    for text in texts:
        if last and text:
            at_seam = _STARTS_AT_SEAM(text) if last == "\n" else text[0] == " " and not last.isspace()
            if not at_seam:
                return False
        last = text[-1:] or last
    return True
