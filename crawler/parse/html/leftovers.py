"""The words of buttons and links that a theme sets among the content with no markup to tell them by."""

import re

_CONTROL = re.compile(
    r"[\W_]*+(?:copy ?(?=ask))?(?:(?:link )?copied(?: to (?:the )?clipboard)?"
    r"|copy (?:to clipboard|code|page|link|as markdown)"
    r"|copy for llms?|ask ai|view as markdown|open in (?:chatgpt|claude)|expand all|collapse all)\W*",
    re.IGNORECASE,
).fullmatch
_LINK_TO_SOURCE = (
    r"\[(?:edit this page|edit on git(?:hub|lab)|improve this doc|view source|show on github"
    r"|suggest (?:an )?edits?)\]\([^ )]*\)"
)
# After one of these words, a link is part of what the title says.
_LEADS_ON = re.compile(r"\b(?:to|the|of|with|about|and|or|use|using) \Z", re.IGNORECASE)
_LINKS_BESIDE_TITLE = re.compile(
    rf"\A(?:{_LINK_TO_SOURCE}[ |·\\]*+)++(?!(?-i:(?<= )[a-z]+ ))|(?:{_LINK_TO_SOURCE}[ |·\\]*+){{1,4}}\Z",
    re.IGNORECASE,
)
_LINKS_TO_SOURCE = re.compile(
    rf"(?:[ |·\\]*+{_LINK_TO_SOURCE})+"
    r"|\[[^\[\]]{1,40}\]\(https://(?:github|gitlab)\.com/[^/ )]+/[^/ )]+/(?:-/)?edit/[^ )]*\)",
    re.IGNORECASE,
).fullmatch
_LONGEST_CONTROL = 30


def without_controls(blocks: list[str]) -> list[str]:
    """Only a paragraph that says nothing else goes: never a heading, a term or a word of a sentence."""
    return [
        block
        for number, block in enumerate(blocks)
        if (len(block) > _LONGEST_CONTROL and block[-1] != ")") or not _is_control(block, blocks, number)
    ]


def without_source_links(title: str) -> str:
    """A heading or a term without a link such as "View Source" that a theme sets at its start or end."""
    links = _LINKS_BESIDE_TITLE.search(title) if "](" in title else None
    if links is None or _LEADS_ON.search(before := title[: links.start()]):
        return title
    return before.rstrip(" |·\\") + title[links.end() :] or title


def _is_control(block: str, blocks: list[str], number: int) -> bool:
    if block[-1:] == ")":
        return _LINKS_TO_SOURCE(block) is not None
    if not block[:1].isalpha():
        return False
    if block.lower() == "copy":
        return any(other.startswith("```") for other in blocks[max(0, number - 1) : number + 3])
    return _CONTROL(block) is not None
