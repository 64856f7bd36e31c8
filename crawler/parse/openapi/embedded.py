"""Writes out the specification that Mintlify, GitBook, Fern and ReadMe put in a page's Markdown copy.

A listing that only teaches OpenAPI stays as it is, so each platform's own form must be recognised.
"""

import re

from crawler.parse.markdown.blocks import Block, Edit, Kind, MarkdownText, edited

_MAY_EMBED = re.compile(r"""^````ya?ml |^#+ OpenAPI|^\{"openapi":""", re.MULTILINE)
_LABEL = re.compile(r"#+ OpenAPI(?: definition| Specification)?\s*")
_MINTLIFY_FENCE = re.compile(
    r"````ya?ml .*\b(?:get|put|post|delete|patch|head|options|webhook) \S", re.IGNORECASE
)
_GITBOOK_FENCE = re.compile(r'```json\n\{"openapi":[^\n]*"info":[^\n]*\n```\s*')


def with_specs_written_out(markdown: str, url: str) -> str:
    if not _MAY_EMBED.search(markdown):
        return markdown
    source = MarkdownText(markdown, lambda _: True)
    edits: list[Edit[bytes]] = []
    heading: Block | None = None
    for before, block in zip([None, *source.blocks], source.blocks, strict=False):
        heading = block if block.kind is Kind.HEADING else heading
        if block.kind is not Kind.FENCE:
            continue
        listing = source.text(block.start, block.end)
        title = source.text(heading.start, heading.end) if heading else ""
        # Mintlify, Fern and ReadMe end the page with the listing, under a label that says no more.
        label = heading if before is heading and _LABEL.fullmatch(title) else None
        is_appended = label is not None and block is source.blocks[-1]
        if is_appended or _MINTLIFY_FENCE.match(listing) or _GITBOOK_FENCE.fullmatch(listing):
            level = 2 if label or not heading else heading.level + 1
            if written := _written(listing, url, level, title):
                edits.append(((label or block).start, block.end, written.encode()))
    return edited(source.raw, edits).decode()


def _written(listing: str, url: str, level: int, title: str) -> str:
    """The listing as a reference, or "" if it is none. `title` is the heading that it stands under."""
    # Most Markdown embeds nothing, and should not pay for importing these.
    from crawler.models import Refusal
    from crawler.parse.openapi import mintlify
    from crawler.parse.openapi.data import load, mapping
    from crawler.parse.openapi.reference import Reference, is_spec
    from crawler.parse.openapi.references import References, Shelf
    from crawler.parse.openapi.viewers import Viewer

    try:
        root = mintlify.as_openapi(mapping(load(listing.rstrip().partition("\n")[2].rpartition("\n")[0])))
        if not is_spec(root):
            return ""
        reference = Reference(References(root, url, Shelf(None)), Viewer.OTHER)
        blocks = [block.markdown for block in reference.excerpt(level)]
    except (Refusal, RecursionError):
        return ""
    if not reference.operations and not reference.has_schemas:
        return ""
    is_repeat = blocks[0].lstrip("# ") == title.lstrip("# ").rstrip()
    return "\n\n".join(blocks[is_repeat:])
