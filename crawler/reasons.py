"""Why a URL was not stored: one vocabulary for the database, the summary and `crawler why`."""

from enum import StrEnum


class Reason(StrEnum):
    """One cause for which a URL gave no page, with its advice for the user."""

    advice: str

    def __new__(cls, value: str, advice: str = "") -> "Reason":
        member = str.__new__(cls, value)
        member._value_ = value
        member.advice = advice
        return member

    # Decided without a request.
    OUT_OF_SCOPE = "out_of_scope", "it lies outside the seed's scope; add it with --include or a wider seed"
    NOT_LISTED = "not_listed", "the seed is a sitemap or llms.txt that omits it; --follow-links goes further"
    EXCLUDED = "excluded", "it matches an --exclude pattern"
    ASSET = "asset", "it is an image, script, archive or other file that is not a page; --include fetches it"
    GENERATED = "generated", "it is a generated copy, index or search page; --include keeps it"
    OTHER_LANGUAGE = "other_language", "it is a translation; choose languages with --lang, or --lang all"
    OTHER_VERSION = "other_version", "it belongs to another version; --versions all keeps every version"
    TRAP = "trap", "it is part of an endless run of URLs with nothing new; --include keeps it"
    TWIN = "twin", "it is the Markdown copy of a page, which goes by the page's own address"
    IN_VIEWER = "in_viewer", "it is the OpenAPI file behind a viewer's page, which is stored in its place"
    URL_TOO_LONG = "url_too_long", "its address is longer than the limit"
    TOO_DEEP = "too_deep", "sitemaps are nested past the limit here; give this one as a seed"
    FORGOTTEN = "forgotten", "it was removed with crawler forget; crawler forget --undo allows it again"
    PRIVATE_ADDRESS = "private_address", "it leads to a private address; --allow-host permits a host of yours"
    SUPERSEDED = "superseded", "the seed now leads elsewhere; it goes once the pages there are stored"
    DRY_RUN = "dry_run", "a dry run fetches no page"

    # The publisher's wishes.
    ROBOTS = "robots", "robots.txt disallows it; only the site's owner can change that"
    NOINDEX = "noindex", "the page says noindex; for a site that you own, pass --ignore-page-signals"
    NOAI = "noai", "the site opts out of use by AI; for a site that you own, pass --ignore-page-signals"
    NOFOLLOW = "nofollow", "only pages that say nofollow link to it; give it as a seed if you need it"

    # What the site answered.
    REDIRECT = "redirect", "it redirects to another address"
    DETOUR = (
        "detour",
        "a temporary redirect leads away from the page, perhaps to a notice; it is asked for again",
    )
    RETIRED = "retired", "the documentation now leads to a home page; find its new address and seed that"
    NOT_FOUND = "not_found", "the site or folder has no such page"
    SOFT_404 = "soft_404", "the site answered with a page that only says that nothing was found"
    LOGIN = "login", "it asks for a login; give the source headers, basic_auth or cookies"
    BOT_WALL = "bot_wall", "the site blocks crawlers with a challenge page; ask its owner for access"
    FORBIDDEN = "forbidden", "the site refuses access; ask its owner, then pass --retry-failed"
    EMPTY = "empty", "no text was found in it; if there is some, set the source's content_selector"
    NEEDS_BROWSER = "needs_browser", "scripts build its content; install the browser extra and crawl again"
    NEEDS_PDF = "needs_pdf", "it is a PDF; install the pdf extra and crawl again"
    SCANNED_PDF = "scanned_pdf", "it is a scanned PDF with no text in it"
    ENCRYPTED_PDF = "encrypted_pdf", "it is a PDF that needs a password"
    NOT_TEXT = "not_text", "it is not HTML, Markdown, text, PDF or OpenAPI"
    NOT_A_LISTING = "not_a_listing", "it is not a sitemap, a feed or an llms.txt"
    BAD_TWIN = "bad_twin", "this Markdown copy lacks the page's content, so the HTML is used"
    REPLACED = "replaced", "it now shows a notice, or the same text as many other pages"
    TOO_LARGE = "too_large", "it is larger than the limit"
    TOO_COMPLEX = "too_complex", "it is nested too deeply, or takes too much time or memory to read"
    UNREADABLE = "unreadable", "its content is damaged and could not be read"
    BAD_REDIRECT = "bad_redirect", "its redirects loop, go on too long or lead nowhere"
    HTTP_ERROR = "http_error", "the site refused the request; --retry-failed tries again"

    # What a local folder holds.
    OUTSIDE_FOLDER = "outside_folder", "it is a link to something hidden, or outside the source's folder"
    NOT_A_FILE = "not_a_file", "it is a pipe, a device, a loop of links, or a second name for a folder"
    NO_ACCESS = "no_access", "it could not be read from the disk; check its permissions, and refresh"

    # Faults that may pass.
    THROTTLED = "throttled", "the site asked for a pause; crawl again later, perhaps with a lower --rate"
    SERVER_ERROR = "server_error", "the server failed; --retry-failed tries again"
    MAINTENANCE = "maintenance", "the site shows a notice that it is down for now; crawl again later"
    TIMEOUT = "timeout", "no whole answer came in time; raise --timeout and pass --retry-failed"
    CUT_OFF = "cut_off", "the answer broke off; --retry-failed tries again"
    UNREACHABLE = "unreachable", "the host could not be reached; check its name and your network"
    TLS = "tls", "the site's certificate was not accepted"
    ROBOTS_UNREADABLE = "robots_unreadable", "nothing is fetched until robots.txt answers; crawl again later"
    NO_EXIT = "no_exit", "no proxy works for this source and country; check or pass --proxy"
    RENDER_FAILED = "render_failed", "the browser could not show it; --retry-failed tries again"


def _reasons(names: str) -> frozenset[Reason]:
    return frozenset(map(Reason, names.split()))


HOST_FAULTS = _reasons("unreachable tls throttled robots_unreadable no_exit")
"""These say nothing about a URL, so they do not use up its attempts."""

TRANSIENT = HOST_FAULTS | _reasons("server_error cut_off timeout render_failed")
"""Faults that are tried again within the run."""

BLOCKS = _reasons("forbidden login bot_wall maintenance")
"""The site turns us away. Several in a row may mean that the whole host does."""

FAILURES = TRANSIENT | BLOCKS | _reasons("http_error bad_redirect too_large too_complex unreadable no_access")
"""A URL with one of these has failed, and --retry-failed redoes it. Every other reason is a skip."""

OPT_OUTS = _reasons("robots noindex noai forgotten")
"""An owner's word, which removes a copy at once."""

MISSING = _reasons("not_found soft_404")
"""The site says that there is no such page."""

GONE = _reasons(
    "not_found soft_404 redirect retired generated other_language other_version outside_folder not_a_file"
)
"""The site's answer that a page is no longer there, or no longer belongs to the source."""

INTERSTITIALS = _reasons("bot_wall login maintenance")
"""Such a page stands in for another, so it says nothing about the site or the page."""

OUTSIDE = _reasons("out_of_scope not_listed other_language other_version")
"""The URL lies in another part of the site than the source."""

SCOPE_REASONS = OUTSIDE | _reasons("excluded asset generated trap")
"""The source does not want the URL. Another seed or other settings might."""

NO_CONTENT = _reasons("empty needs_browser")
"""A page answered, and no content was found in it. A selector or a better extractor may find some."""

NO_PAGE = _reasons("asset generated not_found not_text redirect soft_404 twin in_viewer detour")
"""There is no page at the URL itself."""
