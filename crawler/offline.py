"""One page to Markdown and chunks, with no network and no database."""

from collections.abc import Sequence

from crawler.models import Chunk, Chunking, Page
from crawler.parse.chunking import chunks
from crawler.parse.page import extract as extract_page
from crawler.settings.layers import build_chunking, check_options


def extract(
    body: bytes | str,
    url: str = "",
    *,
    content_type: str = "",
    content_selector: str = "",
    remove_selectors: Sequence[str] = (),
) -> Page:
    """HTML, Markdown, text, PDF or OpenAPI as Markdown. Raises Refusal for anything else."""
    if isinstance(body, str):
        body = body.encode("utf-8-sig", errors="replace")  # the mark outranks any charset that it declares
    options = check_options(
        {"content_selector": content_selector or None, "remove_selectors": remove_selectors}
    )
    selectors = tuple(options.get("remove_selectors", ()))
    if content_selector or selectors:
        from crawler.parse.html import check_selector

        for selector in filter(None, (content_selector, *selectors)):
            check_selector(selector)
    return extract_page(
        body, url, content_type=content_type, content_selector=content_selector, remove_selectors=selectors
    )


def chunk(
    markdown: str | Page,
    max_tokens: int = 512,
    *,
    overlap: int = 0,
    tokenizer: str = "o200k_base",
    links: str = "outside",
    url: str = "",
) -> list[Chunk]:
    """Cut Markdown at its headings into chunks of at most `max_tokens`.

    Links within the site of `url` become their text. A Page brings its own URL and anchors.
    """
    settings = {"chunk_tokens": max_tokens, "overlap": overlap, "tokenizer": tokenizer, "chunk_links": links}
    chunking = build_chunking(check_options(settings), Chunking())
    if isinstance(markdown, Page):
        return chunks.chunk(markdown.markdown, chunking, markdown.anchors, url or markdown.url)
    return chunks.chunk(markdown, chunking, (), url)
