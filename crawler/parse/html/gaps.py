"""Signs that a page's Markdown is not all of the page, so that a crawl can render it or say so."""

import re
from itertools import islice, pairwise

from stringzilla import contains

from crawler.parse.html import notices, roles
from crawler.parse.html.tree import Node, ancestors, size

_SKELETON_SIGNS = (b"keleton", b"aria-busy")
_SKELETON = "[class*=skeleton i],[aria-busy=true]"
# What pulses or spins may be an ornament, so it counts only where it is all that a section has.
_MOVING_SECTION = (
    ":is(h2,h3) + :is(.animate-pulse,[class*=shimmer],[class*=spinner])"
    ":is(:last-child,:has(+ :is(h2,h3,script)))"
)
_PICTURE = "img,picture,video,iframe"
_ABOUT_SKELETONS = re.compile(r"skeleton|aria-busy|animate-pulse|shimmer|spinner", re.IGNORECASE)
_LINK_TARGET = re.compile(r"\]\([^ )]*\)")
_LONGEST_PLACEHOLDER = 40
_MOST_BOXES = 20
_SAMPLE_STEP = 8
_LEAST_TO_JUDGE = 500  # characters of running text


def is_incomplete(roots: list[Node], html: bytes, blocks: list[str]) -> bool:
    """Whether some of the content is a grey box, or a word such as "Loading", that a script would replace."""
    return contains(html, b"<script") and (_ends_by_loading(blocks) or _has_skeleton(roots, html, blocks))


def _ends_by_loading(blocks: list[str]) -> bool:
    """Whether a section has nothing else. Among other text, the word stands for a live demonstration."""
    waits = (
        number
        for number, (before, block) in enumerate(pairwise(blocks), 1)
        if len(block) < _LONGEST_PLACEHOLDER
        and before.startswith("#")
        and notices.PLACEHOLDER.fullmatch(block.lower())
    )
    return any(number + 1 == len(blocks) or blocks[number + 1].startswith("#") for number in waits)


def _has_skeleton(roots: list[Node], html: bytes, blocks: list[str]) -> bool:
    selectors = [_SKELETON] if any(contains(html, sign) for sign in _SKELETON_SIGNS) else []
    selectors += [_MOVING_SECTION] if _has_empty_section(blocks) else []
    boxes = (box for root in roots for selector in selectors for box in root.css(selector)[:_MOST_BOXES])
    if not any(map(_stands_for_text, boxes)):
        return False
    # A design system's page about its skeletons shows some, and they never fill.
    return not any(map(_ABOUT_SKELETONS.search, blocks))


def _has_empty_section(blocks: list[str]) -> bool:
    """Whether a heading is last, or is followed at once by one that is not below it."""
    return any(
        block[:2] == "##" and following[:1] == "#" and following.find(" ") <= block.find(" ")
        for block, following in pairwise([*blocks, "# "])
    )


def _stands_for_text(box: Node) -> bool:
    if box.tag not in ("div", "span", "section", "p") or size(box) > _LONGEST_PLACEHOLDER:
        return False
    if (box.parent or box).css_first(_PICTURE) is not None and not size(box.parent or box):
        return False
    return not any(holder.tag == "button" or roles.is_menu(holder) for holder in islice(ancestors(box), 3))


def running_text(page: Node) -> list[Node]:
    """A page's paragraphs and listings. Call this before the content is found, which prunes the tree."""
    return page.css("p,pre")


def share_kept(paragraphs: list[Node], markdown: str) -> float | None:
    """How long the Markdown is beside the running text, at most 1. None if there is too little of that."""
    sample = paragraphs[_SAMPLE_STEP // 2 :: _SAMPLE_STEP]
    if _LEAST_TO_JUDGE < _SAMPLE_STEP * sum(map(size, sample)) < len(markdown):
        return 1.0  # as for most pages, which are spared the full count
    texts = {paragraph.text(strip=True): paragraph for paragraph in paragraphs}
    total = sum(map(len, texts))
    kept = len(markdown) - sum(map(len, _LINK_TARGET.findall(markdown))) if total else 0
    if kept < total:
        total = sum(len(text) for text, node in texts.items() if not any(map(_is_frame, ancestors(node))))
    return round(min(1.0, kept / total), 2) if total >= _LEAST_TO_JUDGE else None


def _is_frame(box: Node) -> bool:
    is_named = roles.is_frame(box) and box.css_first("h1,main") is None
    return is_named or box.attributes.get("role") in ("dialog", "contentinfo")
