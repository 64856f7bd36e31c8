"""An API's fields and endpoints, each on one line: `limit integer required`, `POST /v1/pets`.

Platforms set a name, a type and a flag in boxes that only a style sheet puts side by side. No two of them use
the same markup, so the parts are known by what they say and by their order. An author's own paragraphs and
terms may say the same things, so those are joined only where they can be nothing else.
"""

import re
from collections.abc import Container
from functools import lru_cache
from itertools import islice, takewhile

from crawler.parse.html import syntax
from crawler.parse.html.tree import Node

_KINDS = (
    "string|str|integer|u?int(?:8|16|32|64)?|long|number|float|double|decimal|boolean|bool|object|array|enum|null|any"
    "|map|list|dict|dictionary|file|binary|uuid|date|date-?time|timestamp|function|union"
    "|(?:one|any|all) ?[oO]f|String|Integer|Boolean"
)
_TYPE = (
    rf"(?:[\w\[\] ]{{1,60}} · )?(?:nullable |optional )?(?:{_KINDS})s?"
    rf"(?: (?:{_KINDS}|ur[il]|email|password|byte))?"
    r"(?: ?[<\[(|·].*| (?:of|or)(?: [\w\[\]<>,|-]+){1,8})?|[^ ]+(?: \| [^ ]+)+"
)
_DEFAULT = r"[Dd]efault(?:s to| value:|:| =) ?.+"
_FLAG = r"(?i:required|optional|deprecated|nullable|(?:read|write)[- ]?only)|必[须填須]|필수"
_PLACE = "header|query|path|cookie|body"
_METHOD = "(?i:get|post|put|patch|delete|del|head|options)"

_IS_NAME = re.compile(r"(?!\d+$)[\w$@\[.-][\w$.\[\]{}<>:/-]*\??").fullmatch
_IS_TYPE = re.compile(rf"(?:{_TYPE})(?: (?:{_FLAG}))*(?: {_DEFAULT})?").fullmatch
_IS_FLAG = re.compile(rf"(?:(?:{_FLAG}) ?)+(?:{_DEFAULT})?").fullmatch
_IS_DEFAULT = re.compile(_DEFAULT).fullmatch
_IS_PLACE = re.compile(_PLACE).fullmatch
_IS_OWN_TYPE = re.compile(r"[A-Z][\w.]*(?:[<\[].*)?").fullmatch
_IS_KEY = re.compile(
    r"(?:[Dd]efault(?: value)?|Examples?|Enum|Format|Pattern|(?:Allowed|Possible) values?):|Defaults to"
).fullmatch
_IS_WORDY = re.compile(r'[^\W\d_]|"\w').match
_IS_METHOD = re.compile(_METHOD).fullmatch
_IS_PATH = re.compile(r"(?:(?:https?|wss?)://[^ /]+|(?=/))(?: ?+/ ?+[^ /]*+)*+").fullmatch
_IS_ENDPOINT = re.compile(rf"{_METHOD} (?:/|(?:https?|wss?)://)[^ ]*").fullmatch
_IS_FIELD = re.compile(
    rf"(?!(?:The|An?|This) )[^ ]+ (?:{_TYPE}|(?:[^ ]+ )?(?:{_FLAG}))"
    rf"(?: (?:{_FLAG}|{_PLACE}))*(?: {_DEFAULT})?"
).fullmatch

# Nearly all paragraphs are no field, and these say so in one step.
_OPENING_WORD = f"{_KINDS}|{_FLAG}|{_PLACE}|[Dd]efault|Example|Pattern|https?|wss?"
_OPENING = rf"[\x01-\x05`*\[]*+(?:/|(?=\w\w)(?:{_OPENING_WORD})s?\b)"
_HAS_TOUCHING_WORD = re.compile(r"\0(?<=[^\s\0]\0)[\x01-\x05`*\[]*+[\w/]").search
_HAS_TOUCHING_PART = re.compile(rf"\0(?<=[^\s\0]\0){_OPENING}", re.IGNORECASE).search
_HAS_TOUCHING_CAPITAL = re.compile(r"\0(?<=[^\s\0]\0)[\x01-\x05`\[]*+[A-Z]").search
_MAY_FOLLOW = re.compile(rf"{_OPENING}|[^ ]++ (?:[\w\[\] ]{{0,60}}+·|\|) ").match
_MARKUP = re.compile(r"\]\([^ )]*\)|^\x01?\[(?=.*\]\()|[`*\\\x01-\x05]")
_ENDS_A_PART = re.compile(r"""[\w)\]}>?:"']$""").search
_OPEN_ENDS = (":", ":**", "/", "Defaults to")
_LONGEST_PART = 120
_MOST_PARTS = 24
_MOST_SPACES_IN_NAME = 3  # a paragraph that opens with more words is prose
_MOST_BLOCKS_TO_DEFAULT = 3


def spaced(parts: list[str], box: Node | None = None) -> str:
    """A short paragraph with a space between parts that touch: `amount` and `integer`.

    `box` is the last element that held just one text.
    """
    raw = "".join(parts)
    if len(parts) > _MOST_PARTS or len(raw) > 2 * _LONGEST_PART:
        return raw
    if (spaces := parts[0].strip().count(" ")) > _MOST_SPACES_IN_NAME:
        return raw
    if not _HAS_TOUCHING_WORD(separated := "\0".join(parts)):
        return raw
    if not _HAS_TOUCHING_PART(separated):
        return raw if spaces or not _HAS_TOUCHING_CAPITAL(separated) else _with_own_type(parts, box) or raw
    words = list(map(_plain, parts))
    # A flag after the name shows that what lies between is a type, however it is worded.
    is_field = bool(_IS_NAME(words[0])) and any(map(_IS_FLAG, words[2:]))
    line = previous = ""
    for part, word in zip(parts, words, strict=True):
        before = _plain(line)
        if _touch(previous, part):
            opens_part = _opens_part(before, word, is_last=part is parts[-1])
            if opens_part or (is_field and _IS_WORDY(word)):
                line += " "
            is_field = is_field or (opens_part and not _IS_KEY(word))
        line, previous = line + part, part
    return line


def _with_own_type(parts: list[str], box: Node | None) -> str:
    """A paragraph that is only a name and a type of the API's own, `customer Customer`. Else nothing.

    One long name reads the same, so the type must be a link, code, or a box that follows another.
    """
    *name_parts, last = parts if parts[-1].strip() else parts[:-1]
    name, word = "".join(name_parts), _plain(last)
    if not (word[:1].isupper() and name_parts and _touch(name_parts[-1], last)):
        return ""
    if not (_is_lower_name([name]) and len(_plain(name)) > 1 and (_IS_OWN_TYPE(word) or _IS_TYPE(word))):
        return ""
    is_marked_up = last.startswith(syntax.LITERAL)
    is_boxed = box is not None and box.text() == last and _follows_box(box)
    return f"{name} {last}" if is_marked_up or is_boxed else ""


def _follows_box(node: Node) -> bool:
    while node.prev is None and node.parent is not None:
        node = node.parent
    return node.prev is not None and node.prev.tag in ("span", "code", "a", "b", "strong")


def _opens_part(before: str, word: str, *, is_last: bool) -> bool:
    """Whether a piece of text is the next part of a field or an endpoint that reads `before` so far."""
    if _IS_METHOD(before) and _IS_PATH(word):
        return True
    if _IS_NAME(before) and not before.endswith(":"):
        if is_last and before[0].islower() and word.istitle():
            word = word.lower()  # anywhere else, a capital is more likely the hump of a long name
        may_be_type = word[:1].islower() and (is_last or before.isascii())  # Chinese prose has no spaces
        return bool(_IS_FLAG(word) or (may_be_type and _IS_TYPE(word)))
    return bool(_IS_KEY(word) or (_IS_FIELD(before) and (_IS_FLAG(word) or _IS_DEFAULT(word))))


def _touch(left: str, right: str) -> bool:
    """An empty part stands for a <wbr>, which parts the syllables of one name."""
    if not (left and right) or left[-1].isspace() or right[0].isspace():
        return False
    text = _plain(left)
    return _ENDS_A_PART(text) is not None and not text.endswith("_")


def has_endpoint(markdown: str) -> bool:
    return any(map(_IS_ENDPOINT, markdown.split("\n")))


def joined(blocks: list[str], boxed: Container[str]) -> list[str]:
    """The blocks, with the parts of each field and of each endpoint put on one line.

    `boxed` has the texts that stood in bare boxes, as against paragraphs and terms.
    """
    lines: list[str] = []
    for number, block in enumerate(blocks):
        if not (lines and (_MAY_FOLLOW(block) or lines[-1].endswith(_OPEN_ENDS))):
            lines.append(block)
            continue
        word = _short(block)
        before = _short(lines[-1]) if word else ""
        may_join = before and (block in boxed or _is_surely_part(before, word, blocks, number))
        if not (may_join and _attach(lines, before, word, blocks, number)):
            lines.append(block)
        if _IS_DEFAULT(_short(lines[-1])):
            _raise_default(lines)
    return lines


def _is_surely_part(before: str, word: str, blocks: list[str], number: int) -> bool:
    """Whether a block is a key's value in code, a method's path, or a type or a flag beside the other."""
    if _IS_KEY(before):
        return blocks[number].startswith("`") and blocks[number].endswith("`")
    if _IS_TYPE(word):
        return any(map(_IS_FLAG, map(_short, blocks[number + 1 : number + 2])))
    return bool(_IS_METHOD(before) or (_IS_FLAG(word) and _IS_FIELD(before)))


def _attach(lines: list[str], before: str, word: str, blocks: list[str], number: int) -> bool:
    """Add a block to the last line if it continues it. `before` and `word` are the two without markup."""
    block = blocks[number]
    if _IS_METHOD(before) and _IS_PATH(word):
        lines[-1] = _glued(lines[-1].replace(before, before.upper(), 1), re.sub(" ?/ ?", "/", block))
    elif _IS_ENDPOINT(before) and " " not in word and (before.endswith("/") or word.startswith("/")):
        lines[-1] = _glued(lines[-1], block, "")
    elif (_IS_KEY(before) and not word.endswith(":")) or (word == "enum" and _IS_FIELD(before)):
        lines[-1] = _glued(lines[-1], block)
    elif _IS_TYPE(word):
        follows_name = _IS_NAME(before) or _IS_FLAG(before.partition(" ")[2])
        are_classes = before[0].isupper() and word[0].isupper() and "](" in block  # in an index of them
        if not follows_name or are_classes or not _is_type_in_run(blocks, number):
            return False
        lines[-1] = _glued(lines[-1], block)
    elif _IS_FLAG(word) and _IS_OWN_TYPE(before) and _is_lower_name(lines[-2:-1]):
        lines[-2:] = [_glued(_glued(*lines[-2:]), block)]
    elif (_IS_FLAG(word) and _IS_NAME(before)) or _adds_to_field(before, word, blocks, number):
        lines[-1] = _glued(lines[-1], block)
    else:
        return False
    return True


def _is_type_in_run(blocks: list[str], number: int) -> bool:
    """A field may be named `object` or `file`. In a run of such words, the last is a type.

    `enum` after a type only adds to it.
    """
    run = list(takewhile(_IS_TYPE, map(_short, blocks[number : number + _MOST_PARTS])))
    return bool(run) and sum(word != "enum" for word in run[1:]) % 2 == 0


def _adds_to_field(before: str, word: str, blocks: list[str], number: int) -> bool:
    """A word such as `required` or `header` after a type, unless it is the next field's name."""
    if not (_IS_FIELD(before) and (_IS_FLAG(word) or _IS_PLACE(word))):
        return False
    return not _is_type_in_run(blocks, number + 1)


def _is_lower_name(lines: list[str]) -> bool:
    return any(_IS_NAME(name) and name[0].islower() for name in map(_short, lines))


def _raise_default(lines: list[str]) -> None:
    """Move the last line, a default, up to its field, past nothing but the field's description."""
    for number in islice(reversed(range(len(lines) - 1)), _MOST_BLOCKS_TO_DEFAULT + 1):
        line = _short(lines[number])
        if _IS_FIELD(line):
            if "efault" not in line.partition(" ")[2]:
                lines[number] = _glued(lines[number], lines.pop())
            return
        if syntax.starts_block(lines[number]) or not _is_description(lines[number]):
            return


def _is_description(block: str) -> bool:
    return block.count(" ") > 3 or block[0].isdigit() or block.endswith((".", "。")) or ": " in block


def _short(block: str) -> str:
    """A short paragraph without its markup, and nothing for any other block."""
    text = block.partition(syntax.ANCHOR)[0]
    if len(text) > 2 * _LONGEST_PART or "\n" in text or syntax.starts_block(text):
        return ""
    return word if len(word := _plain(text)) <= _LONGEST_PART else ""


@lru_cache(maxsize=256)  # each part is looked at from both of its sides
def _plain(text: str) -> str:
    return _MARKUP.sub("", text).strip()


def _glued(line: str, block: str, gap: str = " ") -> str:
    """The anchors' marks stay at the end of the line."""
    text, mark, marks = line.partition(syntax.ANCHOR)
    more, other_mark, other_marks = block.partition(syntax.ANCHOR)
    return text + gap + more + mark + marks + other_mark + other_marks
