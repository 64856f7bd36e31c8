"""A page's opt-outs: the directives of its robots meta tags and of its X-Robots-Tag header."""

import re
from collections.abc import Set
from dataclasses import replace

from crawler.models import Page, Response
from crawler.reasons import INTERSTITIALS, Reason

_OUTAGE_NOTICE = re.compile(r"maintenance|unavailable|be (?:right )?back", re.IGNORECASE)
_LONGEST_NOTICE = 500
_AGENT = re.compile(r"[\w*-]+")
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


def with_signals(page: Page, response: Response, agent: str, is_twin: bool) -> Page:
    """Add the header's directives to the page's own, and turn an opt-out into its defect."""
    directives = page.directives | header_directives(response, agent, is_twin and page.format != "html")
    if not directives:
        return page
    if "none" in directives:
        directives |= {"noindex", "nofollow"}
    return replace(page, directives=directives, defect=_defect(page, opt_out(directives)))


def _defect(page: Page, refused: Reason | None) -> Reason | None:
    # Error and challenge pages say noindex about themselves, not about the page that they stand in for.
    if page.defect in INTERSTITIALS or page.defect is Reason.SOFT_404:
        return page.defect
    is_notice = len(page.markdown) < _LONGEST_NOTICE and _OUTAGE_NOTICE.search(page.title)
    if refused is Reason.NOINDEX and is_notice:
        return Reason.MAINTENANCE
    return refused or page.defect


def opt_out(directives: Set[str]) -> Reason | None:
    """The opt-out that some directives amount to."""
    if "noai" in directives:
        return Reason.NOAI
    return Reason.NOINDEX if directives & {"noindex", "none"} else None


def header_directives(response: Response, agent: str, is_twin: bool) -> set[str]:
    """The X-Robots-Tag directives that address every crawler, or ours."""
    found: set[str] = set()
    for line in response.headers.get("x-robots-tag", "").lower().splitlines():
        is_for_us = True
        for part in line.split(","):
            name, colon, rest = (piece.strip() for piece in part.partition(":"))
            names_an_agent = colon and _AGENT.fullmatch(name) and name not in _DIRECTIVES_WITH_VALUES
            if names_an_agent:
                is_for_us, part = name in ("*", agent.lower()), rest
            if is_for_us:
                found.update(part.split())
    # Hosts mark each twin noindex, so that search engines list the HTML instead.
    return found - {"noindex", "nofollow", "none"} if is_twin else found
