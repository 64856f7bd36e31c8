"""What a page defines, and where: the members that its anchors name, and the options that its text shows."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, count
from operator import add
from typing import NamedTuple

from crawler.models import Anchor, Anchors
from crawler.parse.markdown.blocks import Kind, MarkdownText

_LONGEST_LINE = 400
_WORDS_BEFORE_NAME = 4
_PUNCTUATION = re.compile(r"[\W_]+")
_OPTION = r"--?[A-Za-z\d][\w.-]*+"
_WORD = r"[A-Za-z_$][\w$]*+(?:(?:\.|::|-)[A-Za-z_$][\w$]*+)*+"
_WORDS = re.compile(_WORD)
# A heading or a bold term that opens like a name, or a list item or a row that opens with code or an option.
# It only spares most lines a closer look. The line feed makes the scan quick.
_MAY_DEFINE = re.compile(
    rb"\n(?:(?:#{1,6} |\*\*)(?:[\[`\\a-z$-]|\w++(?:[.(\\]|::| Directive)|[A-Za-z\d]++_|Class: |Static "
    rb"|[A-Z]++\d{3})"
    rb"|[ ]*+[-*|] (?:\*\*)?\[?(?:`(?:-|[\w$]*?[_.:(A-Z])|\\?--))"
)
_TERM = re.compile(rb"\*\*|`(?!``)|\w[^\n]{0,100}+(?<![.:?!])\n")  # set off, or short and no sentence
_MARKUP = re.compile(r"\]\([^ )]*\)|\*\*|[\\`\[\]]")
_OPTIONS = re.compile(rf"(?:\A|[,|/] ?| )({_OPTION})")
_NEGATION = re.compile(r"--\\?\[no-\\?\]([\w-]+)")
# What follows a name is its arguments, type or default. Words that follow make it a part of a sentence.
_NAME = re.compile(
    rf"(?:(?:Class|Static method): |new )?({_WORD})(?:\Z|\(| ?[:=;<|]| [-–—(]| [A-Z_]+\Z| Directive\Z)"
)
_CALL = re.compile(r"\((?!\d\w?\)|s\))")  # neither a manual page nor a plural
_BARE_ITEM = re.compile(
    r"(?:\[?`[^`]*+`(?:\]\([^ )]*+\))?(?:,| or| and)* ?)++"
)  # names, with nothing said of them
_COMPOUND = re.compile(r"_|::|\A[a-z$]\w+[.A-Z]\w|\A[A-Z]+\d{3,}\Z")
_FILE = re.compile(r".*\.(?:md|js|py|txt|html|json|ya?ml|toml|com|org|io)|macOS|iPad\w*|iPhone")


class Definition(NamedTuple):
    """A member, option or setting, under one or more names. Offsets count bytes of the Markdown."""

    names: tuple[str, ...]
    start: int
    end: int | None  # None: up to the next definition or heading
    is_anchored: bool = False
    is_stated: bool = False  # the page's markup gave the name, which its line may show only in part


class Landmarks:
    """A page's fragments and definitions, by the offset of their line."""

    def __init__(self, source: MarkdownText, anchors: Anchors) -> None:
        marks = [Anchor(*entry) for entry in anchors]
        starts = line_starts(source.raw) if marks else [0]
        # Of several anchors on one line the first is cited.
        placed = {starts[mark.line]: mark for mark in reversed(marks) if mark.line < len(starts) - 1}
        self.fragments = {start: mark.fragment for start, mark in placed.items() if mark.fragment}
        shown = dict(_shown_names(source))
        found = {start: Definition(names, start, None) for start, names in shown.items()}
        following = None
        for start, mark in placed.items():  # from the last to the first
            end = None if mark.end is None else starts[min(mark.end, len(starts) - 1)]
            if mark.name:
                # An option has one anchor for all its spellings.
                spellings = _options_in(_line_at(source.raw, start)) if mark.name.startswith("-") else ()
                names = spellings or (mark.name,)
                found[start] = Definition(names, start, end, is_anchored=True, is_stated=True)
            elif names := shown.get(start) or _name_in_fragment(source.raw, start, mark.fragment):
                # The next anchor may be that of a definition whose name was not recognised.
                found[start] = Definition(names, start, following if end is None else end, is_anchored=True)
            following = start
        self.definitions = dict(sorted(found.items()))


def line_starts(raw: bytes) -> list[int]:
    """The offset of each line, and one past the end."""
    return [0, *map(add, accumulate(map(len, raw.split(b"\n"))), count(1))]


def _shown_names(source: MarkdownText) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The lines that open with the name of an option or a setting, outside code."""
    raw, blocks = source.raw, source.blocks
    block_starts = [block.start for block in blocks]
    for match in _MAY_DEFINE.finditer(b"\n" + raw):
        start = match.start()
        names = _names_in(_line_at(raw, start))
        if names and blocks[bisect_right(block_starts, start) - 1].kind is not Kind.FENCE:
            yield start, names


def _line_at(raw: bytes, start: int) -> str:
    return raw[start : start + _LONGEST_LINE].partition(b"\n")[0].decode(errors="ignore")


def _name_in_fragment(raw: bytes, start: int, fragment: str) -> tuple[str, ...]:
    """A term defines the word that its fragment was made from, as `pragma_timeout` is from `timeout`."""
    if not _TERM.match(raw, start):
        return ()
    ending = _dashed(fragment)
    words = _WORDS.findall(_MARKUP.sub("", _line_at(raw, start)))[:_WORDS_BEFORE_NAME]
    names = (*words, *(word.rpartition(".")[2] for word in words))
    if len(words) > 1 and ending == _dashed("term " + " ".join(words)):
        return (" ".join(words),)  # of a glossary
    return tuple(name for name in names if ending.endswith(_dashed(name)))[:1]


def _dashed(name: str) -> str:
    return "-" + _PUNCTUATION.sub("-", name.lower().replace("_005f", "_"))  # as Texinfo spells it


def _options_in(term: str) -> tuple[str, ...]:
    plain = _MARKUP.sub("", _NEGATION.sub(r"--\1, --no-\1", term) if "no-" in term else term)
    return tuple(dict.fromkeys(_OPTIONS.findall(re.split(r": | [-–—] | [A-Z]?[a-z]+ [a-z]", plain)[0])))


def _names_in(line: str) -> tuple[str, ...]:
    if line.startswith("**"):
        term, is_title = line[2:].partition("**")[0], line.endswith("**")
    else:
        marker, _, term = line.lstrip().partition(" ")
        is_title = marker.startswith("#")
        if not is_title and _BARE_ITEM.fullmatch(term):
            return ()
        term = term.partition(" | ")[0] if marker == "|" else term
    plain = _MARKUP.sub("", term)
    if plain.startswith("-"):
        return _options_in(term)
    if not (match := _NAME.match(plain)):
        return ()
    name = match[1]
    is_set_as_code = is_title and "`" in term[: match.start(1) + 2]
    is_call = _CALL.match(plain, match.end(1))
    looks_like_code = (
        is_call or plain.endswith(" Directive") or (_COMPOUND.search(name) and not _FILE.fullmatch(name))
    )
    return (name,) if is_set_as_code or looks_like_code else ()
