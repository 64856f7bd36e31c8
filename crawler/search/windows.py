"""Cuts a passage into what a model can read at once. Every word lands in a window."""

import math
import re
from collections.abc import Callable, Iterator

from crawler.search.model import Model
from crawler.store.index.words import without_link_targets

Count = Callable[[str], int]

SPECIAL_TOKENS = 4  # room for what the tokenizer puts round a text
_SENTENCE_END = re.compile(r"\n+|(?<=[.!?]) +|(?<=[。！？])")
_RULES = re.compile(r"^[ >]*(?:(?:```|~~~)[^\s]*$|[-|:][-|: ]{3,}$)", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} (.*)", re.MULTILINE)
_SECTION_NUMBER = re.compile(r"^(?:[A-Z]\.)?(?:\d{1,3}\.)+ ")
_PUNCTUATION = re.compile(
    r"""[`*_#<>|"“”‘()\[\]{}=;\\/]+ | [-+.:,]{2,} | ^\ *-\s
    | (?<!\w)['’] | ['’](?!\w)  # a quote, but not an apostrophe
    | (?<=\w)[-.](?=[A-Za-z])  # within a name, but not within a number
    """,
    re.MULTILINE | re.VERBOSE,
)


def _prose(markdown: str) -> str:
    """A passage's text without link targets, code fences and the rules of tables."""
    return _RULES.sub("", without_link_targets(markdown))


def passage_windows(model: Model, path: str, text: str, count: Count) -> list[str]:
    """Cut a passage into windows. Each has the prefix, the heading path and whole sentences."""
    room = model.window - SPECIAL_TOKENS - count(model.passage_prefix)
    lead = _last_part([_heading(model, part) for part in path.split(" > ")], room // 4, count) + "\n"
    room -= count(lead)
    said = lead.rstrip().split(" > ")  # a chunk opens with headings that the lead has just given
    body = _HEADING.sub(lambda line: "" if _heading(model, line[1]) in said else line[0], _prose(text))
    sentences = filter(None, (_readable(model, part) for part in _SENTENCE_END.split(body)))
    pieces = [piece for sentence in sentences for piece in _fitted(sentence, room // 2, count)]
    return [model.passage_prefix + lead + part for part in list(_packed(pieces, room, count)) or [""]]


def query_windows(model: Model, query: str, count: Count) -> list[str]:
    """Cut a query into windows. Nearly every query fits in one."""
    room = model.window - SPECIAL_TOKENS - count(model.query_prefix)
    return [model.query_prefix + part for part in _fitted(_readable(model, query) or query, room, count)]


def _heading(model: Model, text: str) -> str:
    """A heading without its section number, which would cost up to eight tokens in every window."""
    return _SECTION_NUMBER.sub("", _readable(model, text))


def _readable(model: Model, text: str) -> str:
    # A small model spends a token on each bracket and quote, a fifth of a manual, and ranks no better for it.
    return " ".join((text if model.endpoint else _PUNCTUATION.sub(" ", text)).split())


def _fitted(text: str, room: int, count: Count) -> list[str]:
    """Halve the text, at a space if one is near, until each part fits."""
    if len(text) < 2 or count(text) <= room:
        return [text]
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2 + 1, middle + 1)
    cut = space if space > 0 else middle
    return _fitted(text[:cut], room, count) + _fitted(text[cut:].lstrip(), room, count)


def _last_part(headings: list[str], room: int, count: Count) -> str:
    """The innermost headings, as many as fit."""
    while len(headings) > 1 and count(" > ".join(headings)) > room:
        headings = headings[1:]
    return _fitted(" > ".join(headings), room, count)[0]


def _packed(pieces: list[str], room: int, count: Count) -> Iterator[str]:
    """Join pieces into windows of even size, since a short last one would be mostly heading."""
    sizes = [count(" " + piece) for piece in pieces]
    start, left = 0, sum(sizes)
    while start < len(pieces):
        share = left / max(1, math.ceil(left / room))
        end, used = start + 1, sizes[start]
        while end < len(pieces) and used <= share and used + sizes[end] <= room:
            end, used = end + 1, used + sizes[end]
        yield from _fitted(" ".join(pieces[start:end]), room, count)  # counts do not always add up
        start, left = end, left - used
