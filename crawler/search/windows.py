"""Cuts a passage into what a model can read at once. Every word lands in at least one window."""

import re
from collections.abc import Callable, Iterator

from crawler.store.words import without_link_targets

Count = Callable[[str], int]

_OVERLAP = 0.25  # of a window, so that a statement at a border keeps what led up to it
_SPECIAL_TOKENS = 4  # room for what the tokenizer puts round a text
_SENTENCE_END = re.compile(r"\n+|(?<=[.!?]) +|(?<=[。！？])")
# Each mark would cost a token, and the models were trained on prose without them.
_MARKUP = re.compile(r"^ *(?:#{1,6} |(?:```|~~~).*|[-|: ]{4,}$)|\*\*|`", re.MULTILINE)


def heading(title: str, section: str) -> str:
    """The path to a passage. A page's first heading usually repeats its title."""
    top = section.partition(" > ")[0]
    return section if top and top in title else " > ".join(filter(None, [title, section]))


def prose(markdown: str) -> str:
    return _MARKUP.sub("", without_link_targets(markdown))


def windows(path: str, text: str, *, prefix: str, size: int, count: Count) -> list[str]:
    """Each window starts with the prefix and the heading path, and holds whole sentences where they fit."""
    room = size - _SPECIAL_TOKENS - count(prefix)
    lead = _last_part(path, room // 4, count) + "\n"
    room -= count(lead)
    sentences = filter(None, (" ".join(part.split()) for part in _SENTENCE_END.split(prose(text))))
    pieces = [piece for sentence in sentences for piece in fitted(sentence, room // 2, count)]
    return [prefix + lead + body for body in _packed(pieces, room, count)] or [prefix + lead]


def fitted(text: str, room: int, count: Count) -> list[str]:
    """Halve the text, at a space if one is near, until each part fits."""
    if len(text) < 2 or count(text) <= room:
        return [text]
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2 + 1, middle + 1)
    cut = space if space > 0 else middle
    return fitted(text[:cut], room, count) + fitted(text[cut:].lstrip(), room, count)


def _last_part(path: str, room: int, count: Count) -> str:
    while " > " in path and count(path) > room:
        path = path.partition(" > ")[2]
    return fitted(path, room, count)[0]


def _packed(pieces: list[str], room: int, count: Count) -> Iterator[str]:
    sizes = [count(" " + piece) for piece in pieces]
    start = end = 0
    while end < len(pieces):
        while end < len(pieces) and (end == start or sum(sizes[start : end + 1]) <= room):
            end += 1
        yield from fitted(" ".join(pieces[start:end]), room, count)  # counts do not always add up
        start += 1
        while sum(sizes[start:end]) > room * _OVERLAP:
            start += 1
