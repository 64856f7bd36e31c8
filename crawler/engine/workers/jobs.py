"""What a worker runs. Parsers are imported inside, so that the coordinator never loads them."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from crawler import limits, urls
from crawler.engine.citing import Citing
from crawler.engine.workers.bodies import packed, unpacked
from crawler.engine.workers.signals import with_signals
from crawler.inflate import decoded_body
from crawler.models import (
    Body,
    Chunking,
    Document,
    EmptyPage,
    Failure,
    Files,
    FilesNeeded,
    Listing,
    Page,
    Refusal,
    Response,
)
from crawler.reasons import NO_CONTENT, Reason

EXTRACTOR_VERSION = 2
"""Raise this when the same bytes begin to give other Markdown: the next refresh then fetches everything."""

Parsed = Document | Listing | Page | Failure
"""A bare Page has links to follow and nothing to store."""

_CANONICAL_HEADER = re.compile(r'<([^<>]+)>[^<,]*;\s*rel="?canonical')


class Expected(Enum):
    """What an address was asked for as."""

    PAGE = auto()
    TWIN = auto()  # the Markdown that a site publishes for a page at another address
    LISTING = auto()
    PAGE_OR_LISTING = auto()  # a seed


@dataclass(frozen=True)
class Extraction:
    """How one source's pages are read."""

    chunking: Chunking
    agent: str = ""
    content_selector: str = ""
    remove_selectors: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
    obeys_signals: bool = True
    keeps_bodies: bool = False
    citing: Citing | None = None  # for a local folder


def parse_response(
    response: Response,
    extraction: Extraction,
    expected: Expected,
    rendered: bool = False,
    label: str = "",
    files: Files | None = None,
) -> Parsed:
    """Read a good answer. `label` is the title for Markdown that has none."""
    try:
        body = decoded_body(response, limits.LISTING_BYTES)
        content_type = response.headers.get("content-type", "").rpartition("\n")[2]
        if expected in (Expected.LISTING, Expected.PAGE_OR_LISTING):
            from crawler.parse.listings.listing import read_listing

            if listing := read_listing(body, response.url, content_type):
                return listing
            if expected is Expected.LISTING:
                from crawler.parse.listings.version_lists import read_version_list

                return read_version_list(body, response.url) or Failure(Reason.NOT_A_LISTING)
        page = _read_page(response, body, content_type, extraction, rendered, files)
        if extraction.citing:
            page = extraction.citing.page(page)
        if extraction.obeys_signals:
            page = with_signals(page, response, extraction.agent, is_twin=expected is Expected.TWIN)
        else:
            page = replace(page, directives=frozenset())
        if page.format == "markdown":
            page = _checked_markdown(page, label)
        if page.redirect or page.defect not in (None, Reason.BAD_TWIN):
            from crawler.parse.redact import redacted

            page = redacted(replace(page, markdown="", anchors=()), extraction.redact)
            if extraction.keeps_bodies and page.defect in NO_CONTENT:
                return EmptyPage(**vars(page), body=packed(response, body, rendered))
            return page
        document = recut(page, extraction.chunking, extraction.redact, body)
        return (
            replace(document, body=packed(response, body, rendered)) if extraction.keeps_bodies else document
        )
    except Refusal as refusal:
        return refusal.failure
    except (MemoryError, RecursionError):
        return Failure(Reason.TOO_COMPLEX)


def parse_with_files(
    response: Response, extraction: Extraction, expected: Expected, rendered: bool, label: str, files: Files
) -> Parsed | FilesNeeded:
    """Read an answer with the other files that have been fetched for it, or say which it still needs."""
    if files:  # the body alone could not be read again
        extraction = replace(extraction, keeps_bodies=False)
    try:
        return parse_response(response, extraction, expected, rendered, label, files)
    except FilesNeeded as needed:
        return needed


def parse_again(body: Body, extraction: Extraction, expected: Expected, label: str) -> Parsed:
    """Read a kept body as its visit did, with the twin that it was compared with."""
    extraction = replace(extraction, keeps_bodies=False)
    parsed = parse_response(unpacked(body), extraction, expected, body.rendered, label)
    html = parsed.page if isinstance(parsed, Document) else parsed
    if body.twin is None or not isinstance(html, Page) or html.defect not in (None, *NO_CONTENT):
        return parsed
    twin = parse_response(unpacked(body.twin), extraction, Expected.TWIN, label=label)
    chosen = compare_forms(html, twin.page, extraction.chunking) if isinstance(twin, Document) else None
    if chosen and isinstance(parsed, Document):
        return replace(chosen, body_tokens=parsed.body_tokens)
    return chosen or parsed


def compare_forms(html: Page, twin: Page, chunking: Chunking) -> Document | None:
    """The page with its twin's text, or None if the twin lacks something that the HTML holds."""
    from crawler.parse.comparison import as_text_of, loss

    if loss(html.markdown, twin.markdown):
        return None
    html = html.without_body() if isinstance(html, EmptyPage) else html
    return recut(as_text_of(html, twin), chunking)


def recut(page: Page, chunking: Chunking, redact: tuple[str, ...] = (), body: bytes = b"") -> Document:
    """Cut a page into chunks, and make it ready for the store."""
    from crawler.parse.document import prepare

    return prepare(page, chunking, redact=redact, body=body)


def warm_up(chunking: Chunking) -> None:
    """Load the parsers and the tokenizer while robots.txt is on its way. A bad tokenizer fails here."""
    sample = Response("http://localhost/", 200, {}, b"<main><h1>A</h1><p>b</p></main>")
    parse_response(sample, Extraction(chunking), Expected.PAGE_OR_LISTING)


def _read_page(
    response: Response,
    body: bytes,
    content_type: str,
    extraction: Extraction,
    rendered: bool,
    files: Files | None,
) -> Page:
    from crawler.parse.page import extract

    if limits.is_too_large(body):
        raise Refusal(Reason.TOO_LARGE, f"over {limits.PAGE_BYTES:,} bytes")
    page = extract(
        body,
        response.url,
        content_type=content_type,
        content_selector=extraction.content_selector,
        remove_selectors=extraction.remove_selectors,
        agent=extraction.agent,
        hash_routes=rendered,
        files=files,
    )
    if rendered:
        page = replace(page, rendered=True)
    if not page.canonical and (declared := _CANONICAL_HEADER.search(response.headers.get("link", ""))):
        return replace(page, canonical=urls.resolve(declared[1], response.url))
    return page


def _checked_markdown(page: Page, label: str) -> Page:
    """Markdown under its label if it has no title, and marked if a placeholder stands for its content."""
    from crawler.parse.comparison import has_only_a_blurb, has_placeholder, with_title

    if not page.defect and (has_placeholder(page.markdown) or has_only_a_blurb(page.markdown)):
        page = replace(page, defect=Reason.BAD_TWIN)
    return with_title(page, label)
