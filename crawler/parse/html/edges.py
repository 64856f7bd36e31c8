"""Furniture that has no telling markup, known by where it stands and by how it reads."""

import re

from crawler.parse.html import anchors, syntax
from crawler.parse.html.links import LinkResolver
from crawler.parse.html.tree import name_set

_IMAGE = re.compile(r"!\[([^\[\]]*)\]\([^ )]*\)")
_LINK = re.compile(r"\[((?>(?:[^\[\]\\]++|\\.|\[[^\[\]]*\])*))\]\(([^ )]*)\)")
_WORD = re.compile(r"[^\W\d_]+")
_PAGER_WORDS = name_set(
    "prev previous next up home top back forward index contents toc table of to the go page chapter section "
    "zurück weiter précédent suivant anterior siguiente назад далее 上一页 下一页 前へ 次へ"
)
_COLOPHON = re.compile(
    r"[#*_ ]*(?:(?:this (?:page|document|documentation) |.{1,40} [-|·–] )?(?:was )?"
    r"(?:(?:last (?:updated?|modified|edited|changed)\b|updated:)(?:.*\d| on\W*$)"
    r"|generated (?:on|by|using|with) .*(?:\d|\]\())"
    r"|\[?(?:edit|improve) (?:this page|on git)"
    r"|(?:was|is) this (?:page |article )?(?:helpful|useful)|did this answer your question)",
    re.IGNORECASE,
)
_SUGGESTS = re.compile(r"(?:related|recommended|recently viewed) (?:articles|posts)", re.IGNORECASE)
_FEEDBACK_HEADING = re.compile(r"#+ feedback", re.IGNORECASE)
_RIGHTS = re.compile(r"[*_]*(?:copyright|©).{4,150}all rights reserved\W{0,3}", re.IGNORECASE)
_LEGAL_HEADING = re.compile(r"#.{0,40}(?:copyright|licen[cs]|legal|author)", re.IGNORECASE)
_WAY_BACK = re.compile(r"\W*(?:(?:back|return) to|index of all|table of contents)\b", re.IGNORECASE)
_ENDS_WITH_YEAR = re.compile(r" (?:19|20)\d\d\.$")
_TRAIL = re.compile(r"\) ?[»›>/→] ?[^.]{0,80}$")
_MOST_SCRAPS = 8
_LONGEST_BAR = 600
_LONGEST_COLOPHON = 250
_LONGEST_CONTENTS = 100_000


def trim(blocks: list[str], resolver: LinkResolver, *, whole_page: bool) -> list[str]:
    """Drop links above the title, bars of previous and next, and the colophon, if that leaves a page."""
    marked, blocks = blocks, list(map(anchors.without_marks, blocks))
    start = _after_leading_links(blocks, resolver)
    if start and not whole_page and not blocks[start].startswith("# "):
        start = 0
    while start < len(blocks) and _is_pager(blocks[start]):
        start += 1
    if whole_page and _ends_with_rights(blocks):
        blocks = blocks[:-1]
    blocks = _without_suggestions(blocks)
    kept = marked[start : _end_of_text(blocks, bars=blocks[:start])]
    return kept if any(not block.startswith("#") for block in kept) else marked[: len(blocks)]


def _without_suggestions(blocks: list[str]) -> list[str]:
    """Links to other articles at the end, under a mere caption. An author's own list has a heading."""
    for number in reversed(range(1, len(blocks))):
        if _SUGGESTS.fullmatch(blocks[number]) and number + 1 < len(blocks):
            return blocks[:number]
        if not blocks[number].endswith(")") or _words_outside_links(blocks[number]):
            break
    return blocks


def _ends_with_rights(blocks: list[str]) -> bool:
    """Under a heading of its own, the notice is a section of the page."""
    return len(blocks) > 1 and bool(_RIGHTS.fullmatch(blocks[-1])) and not _LEGAL_HEADING.match(blocks[-2])


def _end_of_text(blocks: list[str], bars: list[str]) -> int:
    """The first pager, colophon or repeat of a bar above after which come only scraps: "Yes"."""
    end = last = len(blocks)
    while last and blocks[last - 1].startswith("#"):
        last -= 1  # the heading of a box that a script would fill
    for number in reversed(range(max(0, last - _MOST_SCRAPS), last)):
        block = blocks[number]
        heads_the_rest = end == number + 1 < len(blocks) and _FEEDBACK_HEADING.fullmatch(block)
        if _is_pager(block) or _is_colophon(block) or ("](" in block and block in bars) or heads_the_rest:
            end = number
        elif not _is_scrap(block):
            break
    return end


def _is_scrap(block: str) -> bool:
    if len(block) > _LONGEST_BAR or syntax.starts_block(block):
        return False
    if block.endswith((".", "。", "`")):
        return len(block) < 60 and _ENDS_WITH_YEAR.search(block) is not None
    return len(_LINK.sub("", block)) < 40


def _after_leading_links(blocks: list[str], resolver: LinkResolver) -> int:
    """Logos, breadcrumbs and a list of the page's own sections come before its first heading."""
    for number, block in enumerate(blocks):
        if block.startswith("#"):
            return number
        if len(block) < _LONGEST_BAR and block.startswith("[") and _TRAIL.search(block):
            continue
        if len(block) > _LONGEST_CONTENTS or not (targets := [target for _, target in _LINK.findall(block)]):
            break
        # A long bar may have a label, such as "Go to chapter:".
        if len(_words_outside_links(block)) > (3 if len(targets) > 5 and not block.endswith(".") else 0):
            break
        if block.startswith("- ") and len(targets) > 5 and not all(map(resolver.stays_on_page, targets)):
            break
    return 0


def _words_outside_links(block: str) -> list[str]:
    return _WORD.findall(_LINK.sub("", block.replace("<br>", "")))


def _is_pager(block: str) -> bool:
    if len(block) > _LONGEST_BAR or "](" not in block or block.startswith(("#", "```")):
        return False
    block = _IMAGE.sub(r"\1", block).lower()
    if outside := _words_outside_links(block):
        return _PAGER_WORDS.issuperset(outside) and ("prev" in outside or "previous" in outside)
    if all(_WAY_BACK.match(label) for label, _ in _LINK.findall(block)) and _LINK.search(block):
        return True
    labels = [_WORD.findall(label) for label, _ in _LINK.findall(block)]
    return any(labels) and all(
        _PAGER_WORDS.issuperset(words) or (len(labels) > 1 and words[0] in ("previous", "prev", "next"))
        for words in labels
    )


def _is_colophon(block: str) -> bool:
    return len(block) < _LONGEST_COLOPHON and _COLOPHON.match(block) is not None
