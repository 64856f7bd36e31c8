"""Tell a bot wall's challenge from a site's own answer, by the marks that the walls' vendors leave.

A vendor also marks the pages that it lets through, so only what is particular to a challenge counts.
"""

import re

from crawler.inflate import decoded_body
from crawler.models import Refusal, Response

# Headers that say so outright, with their values. They count whatever the status.
_VERDICT_HEADERS = {
    "cf-mitigated": ("challenge",),  # Cloudflare
    "x-amzn-waf-action": ("challenge", "captcha"),  # AWS WAF
    "x-vercel-mitigated": ("challenge", "deny"),
    "sg-captcha": ("challenge",),  # SiteGround
}
_WALL_STATUSES = frozenset({202, 401, 403, 405, 406, 428, 429, 503})
# Headers that show a wall when the status is one of those: Vercel's, DataDome's, Kasada's and Sucuri's.
_BLOCK_HEADERS = ("x-vercel-challenge-token", "x-dd-b", "x-kpsdk-ct", "x-sucuri-block")
_CHALLENGE_BYTES = 256 * 1024
_CHALLENGE = re.compile(
    rb"""
      <title>\s*(?:just\ a\ moment|attention\ required|checking\ your\ browser|client\ challenge
        |vercel\ security\ checkpoint|pardon\ our\ interruption|(?:human|bot)\ verification|ddos-guard
        |making\ sure\ you\S{1,6}re\ not\ a\ bot)
    | window\._cf_chl_opt | id=["']challenge-(?:form|running|error-text)["']  # Cloudflare
    | window\.gokuProps  # AWS WAF
    | id=["']sec-if-cpt-container | /_sec/cp_challenge/  # Akamai
    | <title>access\ denied</title>.{0,600}?reference(?:\ |&\#32;)(?:\#|&\#35;)  # Akamai
    | ["']https://\w+\.captcha-delivery\.com/  # DataDome
    | incapsula\ incident | noindex,\ ?nofollow["']>\s*<script\ src=["']/_Incapsula_Resource  # Imperva
    | id=["']px-captcha | id=["']anubis_challenge | sucuri_cloudproxy_js
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def is_wall(response: Response) -> bool:
    """Whether a reply is a wall's. The text of an ordinary 200 is left for the page's reader to judge."""
    headers = response.headers
    for name, verdicts in _VERDICT_HEADERS.items():
        if name in headers and headers[name].lower() in verdicts:
            return True
    if response.status not in _WALL_STATUSES:
        return False
    return any(name in headers for name in _BLOCK_HEADERS) or holds_challenge(response)


def holds_challenge(response: Response) -> bool:
    """Whether a reply's body is a challenge page."""
    try:
        body = decoded_body(response, _CHALLENGE_BYTES, truncate=True)
    except Refusal:
        return False
    return _CHALLENGE.search(body, endpos=_CHALLENGE_BYTES) is not None
