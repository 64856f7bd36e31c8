"""What a worker does with an answer. Parsers are imported inside, so the coordinator never loads them."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from typing import Literal

from crawler import limits, urls
from crawler.inflate import decoded_body
from crawler.models import Chunking, Document, Failure, Listing, Page, Refusal, Response
from crawler.reasons import Reason

EXTRACTOR_VERSION = 1
"""Raise this when the same bytes begin to give other Markdown: the next refresh then fetches everything."""

Expectation = Literal["page", "listing", "either", "links"]
Parsed = Document | Listing | Page | Failure
"""A bare Page has links to follow and nothing to store."""

_OUTAGE_NOTICE = re.compile(r"maintenance|unavailable|be (?:right )?back", re.IGNORECASE)
_CANONICAL_HEADER = re.compile(r'<([^<>]+)>[^<,]*;\s*rel="?canonical')
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


@dataclass(frozen=True)
class Extraction:
    """How one source's pages are read."""

    chunking: Chunking
    agent: str = ""
    content_selector: str = ""
    remove_selectors: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
    obeys_signals: bool = True


def parse_response(
    response: Response, recipe: Extraction, expected: Expectation, rendered: bool = False
) -> Parsed:
    try:
        body = decoded_body(response, limits.LISTING_BYTES)
        content_type = response.headers.get("content-type", "").rpartition("\n")[2]
        if expected in ("listing", "either"):
            from crawler.parse.listings.listing import read_listing

            if listing := read_listing(body, response.url, content_type):
                return listing
            if expected == "listing":
                return Failure(Reason.NOT_A_LISTING)
        page = _read_page(response, body, content_type, recipe, rendered)
        if expected == "links" or page.redirect or page.defect not in (None, Reason.BAD_TWIN):
            from crawler.parse.redact import redacted

            return redacted(replace(page, markdown="", anchors=()), recipe.redact)
        return recut(page, recipe.chunking, recipe.redact, body)
    except Refusal as refusal:
        return refusal.failure
    except (MemoryError, RecursionError):
        return Failure(Reason.TOO_COMPLEX)


def recut(page: Page, chunking: Chunking, redact: tuple[str, ...] = (), body: bytes = b"") -> Document:
    from crawler.parse.document import prepare

    return prepare(page, chunking, redact=redact, body=body)


def warm_up(chunking: Chunking) -> None:
    """Load the parsers and the tokenizer while robots.txt is on its way. A bad tokenizer fails here."""
    parse_response(
        Response("http://localhost/", 200, {}, b"<main><h1>A</h1><p>b</p></main>"),
        Extraction(chunking),
        "either",
    )


def _read_page(
    response: Response, body: bytes, content_type: str, recipe: Extraction, rendered: bool
) -> Page:
    from crawler.parse.page import extract

    if limits.is_too_large(body):
        raise Refusal(Reason.TOO_LARGE, f"over {limits.PAGE_BYTES:,} bytes")
    page = extract(
        body,
        response.url,
        content_type=content_type,
        content_selector=recipe.content_selector,
        remove_selectors=recipe.remove_selectors,
        agent=recipe.agent,
        hash_routes=rendered,
    )
    if not page.canonical and (declared := _CANONICAL_HEADER.search(response.headers.get("link", ""))):
        page = replace(page, canonical=urls.resolve(declared[1], response.url))
    return (
        _with_signals(page, response, recipe)
        if recipe.obeys_signals
        else replace(page, directives=frozenset())
    )


def _with_signals(page: Page, response: Response, recipe: Extraction) -> Page:
    """Add the header's directives to the page's own, and turn an opt-out into its defect."""
    header = response.headers.get("x-robots-tag", "")
    directives = page.directives | header_directives(header, recipe.agent, page.format == "markdown")
    if not directives:
        return page
    if "none" in directives:
        directives |= {"noindex", "nofollow"}
    defect = opt_out(directives) or page.defect
    # Error and challenge pages say noindex about themselves, not about the page that they stand in for.
    if page.defect in (Reason.BOT_WALL, Reason.LOGIN, Reason.SOFT_404):
        defect = page.defect
    elif defect is Reason.NOINDEX and len(page.markdown) < 500 and _OUTAGE_NOTICE.search(page.title):
        defect = Reason.REPLACED
    return replace(page, directives=directives, defect=defect)


def opt_out(directives: Set[str]) -> Reason | None:
    return (
        Reason.NOAI if "noai" in directives else Reason.NOINDEX if directives & {"noindex", "none"} else None
    )


def header_directives(header: str, agent: str, on_twin: bool) -> set[str]:
    """The X-Robots-Tag directives that address every crawler, or ours."""
    found: set[str] = set()
    for line in header.lower().splitlines():
        addressed = True
        for part in line.split(","):
            name, colon, rest = part.partition(":")
            if (
                colon
                and re.fullmatch(r"[\w*-]+", name := name.strip())
                and name not in _DIRECTIVES_WITH_VALUES
            ):
                addressed, part = name in ("*", agent.lower()), rest
            if addressed:
                found.update(part.split())
    # Hosts mark each Markdown copy noindex so that search engines list the HTML instead.
    return found - {"noindex", "nofollow", "none"} if on_twin else found
