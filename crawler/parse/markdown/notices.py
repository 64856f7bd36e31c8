"""Notices that platforms address to AI agents in a page's Markdown copy. They are no part of the page."""

import re

from crawler.parse.markdown.blocks import Block, Kind, MarkdownText

_AGENT = (
    r"(?:AI[ -](?:agent|assistant|client|model|tool|crawler)|LLM|(?:large )?language model|coding agent)s?"
)
# Every notice holds one of these, and most pages hold none.
_HINTS = ("llms", "LLM", "AI ", "AI-", "gent", ".md ", ".md`", "anguage model", "Built with", "Powered by")
_ADDRESS = re.compile(
    rf"\W*+(?:stop\W*+)?(?:(?:if you(?: are|'re)|are you) an? {_AGENT}\b"
    rf"|(?:(?:important |a )?(?:note|notice|instructions?|attention|message) )?(?:for |to )?{_AGENT}"
    rf"(?: (?:and|or) {_AGENT})?\**[:!])",
    re.IGNORECASE,
)
# Pages about llms.txt say such things too, so these count only beside the title or as the last words.
_POINTER = re.compile(
    r"(?:documentation index|(?:index|pages) (?:of|in) (?:this|the|all)).{0,200}?llms(?:-full)?\.txt"
    r"|(?:fetch|see|read|available at).{0,100}?/llms(?:-full)?\.txt|append(?:ing)? `?\.md\b",
    re.IGNORECASE | re.DOTALL,
)
_CREDIT = re.compile(r"(?:Built with|Powered by) \[[\w ]+\]\([^\s)]+\)\.?\s*\Z")
_SECTION = re.compile(rf"#+ (?:agent instructions|(?:instructions|notes?) for {_AGENT})\b", re.IGNORECASE)
_ABOUT_THIS_SITE = re.compile(r"this (?:documentation|page|site)|\?ask=", re.IGNORECASE)
_LENGTH = 2_000


def without_notices(markdown: str) -> str:
    if not any(hint in markdown for hint in _HINTS):
        return markdown
    source = MarkdownText(markdown, lambda _: True)
    blocks = source.blocks
    title = next((block.start for block in blocks if block.kind is Kind.HEADING), 0)
    end = _closing_section(source)
    pieces, done = [], 0
    for index, block in enumerate(blocks):
        is_under_title = block.kind is Kind.QUOTE and blocks[index - 1].start == title
        is_at_edge = index in (0, len(blocks) - 1) or block.start < title or is_under_title
        if block.end <= end and _is_notice(block, source.text(block.start, block.end), is_at_edge, title):
            pieces.append(source.text(done, block.start))
            done = block.end + source.raw.startswith(b"\n", block.end)
    kept = ("".join(pieces) + source.text(done, end)).rstrip()
    was_last = end < len(source.raw) or not source.raw[done:].strip()
    return kept.removesuffix("\n\n---").removesuffix("\n\n***") if was_last else kept


def _is_notice(block: Block, text: str, is_at_edge: bool, title: int) -> bool:
    if block.kind not in (Kind.QUOTE, Kind.PROSE) or len(text) > _LENGTH or "```" in text:
        return False
    if _ADDRESS.match(text):
        return is_at_edge or block.kind is Kind.QUOTE
    is_set_apart = block.kind is Kind.QUOTE or block.start < title
    return is_at_edge and bool((is_set_apart and _POINTER.search(text)) or _CREDIT.match(text))


def _closing_section(source: MarkdownText) -> int:
    """Where a last section starts that tells agents how to use the site, or else the end of the text."""
    headings = [block for block in source.blocks if block.kind is Kind.HEADING]
    for heading in headings[1:][-3:]:
        rest = source.text(heading.start, len(source.raw))
        is_last = all(other.level > heading.level for other in headings if other.start > heading.start)
        is_appended = heading.level == 1 or source.raw[: heading.start].rstrip().endswith(b"---")
        if is_last and is_appended and _SECTION.match(rest) and _ABOUT_THIS_SITE.search(rest):
            return heading.start
    return len(source.raw)
