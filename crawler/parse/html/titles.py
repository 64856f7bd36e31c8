"""A page's own title: the heading that names it, as against the site's name or the first section's."""

import re
from itertools import islice

from crawler.parse.html import roles, syntax
from crawler.parse.html.anchors import without_marks
from crawler.parse.html.links import LinkResolver
from crawler.parse.html.markdown import to_blocks
from crawler.parse.html.tree import Node, ancestors, text_of

_HEADING = re.compile(r"(#{1,6}) ([^\x07\n]{1,1000})")
_INLINE_MARKUP = re.compile(r"\\([^\w\s]|_)|(`++) ?(.+?) ?\2|!?\[([^\[\]]*)\]\([^ )]*\)|</?su[bp]>")
_DEMOTABLE = re.compile(r"#{1,5} ")
_SEPARATOR = re.compile(r"( (?:[-|–—·•»]|::) )")
_SITE_WORD = re.compile(
    r"\b(?:docs|documentation|manual|handbook|wiki|help cent(?:er|re)|knowledge ?base|blog"
    r"|v?\d+\.\d+\.\d+)\b",
    re.IGNORECASE,
)
_FIRST_NUMBER = re.compile(r"[01]\.(?:0\.?)? |1 ")
_USUAL_SECTION = re.compile(
    r"introduction|overview|syn(?:opsis|tax)|name|description|summary|abstract|usage|purpose|background"
    r"|(?:table of )?contents|prerequisites|requirements",
    re.IGNORECASE,
)
_NO_TITLE = re.compile(
    r"(?:<no title>|untitled(?: document)?|index|document|null|undefined)(?: [-|:].*)?", re.I
)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_LONGEST_PREAMBLE = 300


def own_part(declared: str, site: str | None) -> str:
    """A <title> without the site's name, where that can be told apart."""
    pieces = _SEPARATOR.split(declared)  # its parts, with the separators between them
    is_site = [part == site or _SITE_WORD.search(part) is not None for part in pieces[::2]]
    if len(pieces) > 1 and (pieces[0] == site or (is_site[0] and not is_site[-1] and pieces[1] == " | ")):
        return "".join(pieces[2:])
    while len(is_site) > 1 and is_site.pop():
        del pieces[-2:]
    return "".join(pieces)


def put_first(blocks: list[str], roots: list[Node], resolver: LinkResolver, declared: str) -> list[str]:
    """Open with the page's own heading, even if a badge stands above it or the theme sets it apart."""
    if len(blocks) > 1 and declared[:1].isalnum() and without_marks(blocks[0]).strip("*") == declared:
        return _under_title(declared, blocks[1:])  # it is set as a plain line
    blocks = _raise_title(blocks)
    opening = _HEADING.match(blocks[0]) if blocks else None
    if opening and (not declared or _is_within(_plain(opening[2]), declared)):
        return blocks
    opens_at_top = bool(opening and opening[1] == "#")
    is_only_one = opens_at_top and sum(block.startswith("# ") for block in blocks) == 1
    if not is_only_one and (heading := _outside(roots, declared, must_be_declared=opens_at_top)) is not None:
        return to_blocks([heading], resolver, whole_page=False) + blocks
    if opening and opens_at_top and _is_first_section(_plain(opening[2]), declared, is_only_one):
        return _under_title(declared, blocks)
    return blocks


def _is_first_section(heading: str, declared: str, is_only_one: bool) -> bool:
    """Whether an <h1> that the <title> does not hold heads a part of the page, and not the whole."""
    if _FIRST_NUMBER.match(heading):
        return not _FIRST_NUMBER.match(declared) and not _is_within(declared, heading[2:])
    if is_only_one or _SITE_WORD.search(declared) or _NO_TITLE.fullmatch(declared):
        return False
    # One word may be the site's name, and a <title> in parts holds that name somewhere.
    is_pages_own = " " in declared and not _SEPARATOR.search(declared) and not _is_within(declared, heading)
    return is_pages_own or bool(_USUAL_SECTION.fullmatch(heading))


def _under_title(title: str, blocks: list[str]) -> list[str]:
    """The blocks under a new first heading, to which any others of the first level give way."""
    blocks = [block for block in blocks[:3] if block.strip("*") != title] + blocks[3:]
    if any(block.startswith("# ") for block in blocks):
        blocks = ["#" + block if _DEMOTABLE.match(block) else block for block in blocks]
    return [syntax.heading(1, syntax.finish(title)), *blocks]


def _is_within(text: str, declared: str) -> bool:
    """Whether a title holds these words, whatever their case and punctuation."""
    return text in declared or (len(_squeezed(text)) > 2 and _squeezed(text) in _squeezed(declared))


def _squeezed(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text).casefold() or text


def _raise_title(blocks: list[str]) -> list[str]:
    preamble = 0
    for number, block in enumerate(blocks):
        if block.startswith("# "):
            return [block, *blocks[:number], *blocks[number + 1 :]]
        preamble += _LONGEST_PREAMBLE if block.startswith("#") else len(block)
        if preamble > _LONGEST_PREAMBLE:
            break
    return blocks


def _outside(roots: list[Node], declared: str, *, must_be_declared: bool) -> Node | None:
    inside = {root.mem_id for root in roots}
    for holder in islice(ancestors(roots[0]), 10):
        for heading in holder.css("h1")[:5]:
            text, around = text_of(heading), [heading, *ancestors(heading)]
            if not text or any(box.mem_id in inside for box in around) or any(map(roles.is_menu, around[:3])):
                continue
            if declared.startswith(text) or (holder.tag in ("main", "article") and not must_be_declared):
                return heading
    return None


def of(markdown: str, declared: str) -> str:
    """The opening heading, unless that is only the name of the site or of the first section."""
    if not (first := _HEADING.match(markdown)) or not (text := _plain(first[2])):
        return declared
    if not declared or _NO_TITLE.fullmatch(declared):
        return text
    if _squeezed(text) == _squeezed(declared):
        # A style sheet may draw the dots of `Gtk.Window.new`, which the <title> has to spell.
        return max(text, declared, key=lambda title: len(_NOT_ALPHANUMERIC.split(title.strip(" .:`"))))
    if f"\n# {declared}\n" in markdown[: first.end() + _LONGEST_PREAMBLE]:
        return declared  # the first heading was the site's
    second = _HEADING.match(markdown, first.end() + len("\n\n"))
    if second and _is_subtitle(_plain(second[2]), text, declared):
        return declared
    return text if first[1] == "#" or _is_within(text.lstrip("0123456789. "), declared) else declared


def _is_subtitle(second: str, first: str, declared: str) -> bool:
    """Whether the <title> was made from the second heading, as it is when the first is the site's name."""
    is_most = _is_within(second, declared) and len(second) * 2 > len(declared)
    return (is_most or second in _SEPARATOR.split(declared)) and not _is_within(second, first)


def _plain(line: str) -> str:
    return _INLINE_MARKUP.sub(lambda match: match[1] or match[3] or _plain(match[4] or ""), line).strip()
