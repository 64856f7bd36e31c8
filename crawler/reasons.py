"""Why a URL was not stored: one vocabulary for the database, the summary and `crawler why`."""

from enum import StrEnum


class Reason(StrEnum):
    advice: str

    def __new__(cls, value: str, advice: str = "") -> "Reason":
        member = str.__new__(cls, value)
        member._value_ = value
        member.advice = advice
        return member

    # Decided without a request.
    OUT_OF_SCOPE = "out_of_scope", "it lies outside the seed's scope; add it with --include or a wider seed"
    NOT_LISTED = "not_listed", "the seed is a listing that does not name it; --follow-links goes further"
    EXCLUDED = "excluded", "it matches an --exclude pattern"
    ASSET = "asset", "it is an image, script, archive or other file that is not a page; --include fetches it"
    GENERATED = "generated", "it is a generated copy, index or search page; --include keeps it"
    OTHER_LANGUAGE = "other_language", "it is a translation; choose languages with --lang, or --lang all"
    OTHER_VERSION = "other_version", "it belongs to another version; --versions all keeps every version"
    TRAP = "trap", "it is part of an endless run of URLs with nothing new; --include keeps it"
    TWIN = "twin", "it is the Markdown copy of a page, which goes by the page's own address"
    URL_TOO_LONG = "url_too_long", "its address is longer than the limit"
    TOO_DEEP = "too_deep", "listings are nested past the limit here; give this one as a seed"
    FORGOTTEN = "forgotten", "it was removed with crawler forget; crawler forget --undo allows it again"
    PRIVATE_ADDRESS = "private_address", "it leads to a private address; --allow-host permits a host of yours"

    # The publisher's wishes.
    ROBOTS = "robots", "robots.txt disallows it; only the site's owner can change that"
    NOINDEX = "noindex", "the page says noindex; for a site that you own, pass --ignore-page-signals"
    NOAI = "noai", "the site opts out of use by AI; for a site that you own, pass --ignore-page-signals"
    NOFOLLOW = "nofollow", "only pages that say nofollow link to it; give it as a seed if you need it"

    # What the site answered.
    REDIRECT = "redirect", "it redirects to another address"
    RETIRED = "retired", "the documentation now leads to a home page; find its new address and seed that"
    NOT_FOUND = "not_found", "the site says that there is no such page"
    SOFT_404 = "soft_404", "the site answered with a page that only says that nothing was found"
    LOGIN = "login", "it asks for a login; give the source headers, basic_auth or cookies"
    BOT_WALL = "bot_wall", "the site blocks crawlers with a challenge page; ask its owner for access"
    FORBIDDEN = "forbidden", "the site refuses access; ask its owner, then run crawler crawl --retry-failed"
    EMPTY = "empty", "no text was found in it; if there is some, set the source's content_selector"
    NEEDS_BROWSER = "needs_browser", "scripts build its content; install the browser extra and crawl again"
    NEEDS_PDF = "needs_pdf", "it is a PDF; install the pdf extra and crawl again"
    SCANNED_PDF = "scanned_pdf", "it is a scanned PDF with no text in it"
    ENCRYPTED_PDF = "encrypted_pdf", "it is a PDF that needs a password"
    NOT_TEXT = "not_text", "it is not HTML, Markdown, text or PDF"
    NOT_A_LISTING = "not_a_listing", "it is not a sitemap, a feed or an llms.txt"
    BAD_TWIN = "bad_twin", "this Markdown copy lacks the page's content, so the HTML is used"
    REPLACED = "replaced", "it now shows a notice, or the same text as many other pages"
    TOO_LARGE = "too_large", "it is larger than the limit"
    TOO_COMPLEX = "too_complex", "it is nested too deeply, or takes too much time or memory to read"
    UNREADABLE = "unreadable", "its content is damaged and could not be read"
    BAD_REDIRECT = "bad_redirect", "its redirects loop, go on too long or lead nowhere"
    HTTP_ERROR = "http_error", "the site refused the request; crawler crawl --retry-failed tries again"

    # Faults that may pass.
    THROTTLED = "throttled", "the site asked for a pause; crawl again later, perhaps with a lower --rate"
    SERVER_ERROR = "server_error", "the server failed; crawler crawl --retry-failed tries again"
    MAINTENANCE = "maintenance", "the site shows a notice that it is down for now; crawl again later"
    TIMEOUT = "timeout", "no whole answer came in time; raise --timeout and pass --retry-failed"
    CUT_OFF = "cut_off", "the answer broke off; crawler crawl --retry-failed tries again"
    UNREACHABLE = "unreachable", "the host could not be reached; check its name and your network"
    TLS = "tls", "the site's certificate was not accepted; --ca-file adds your company's authority"
    ROBOTS_UNREADABLE = "robots_unreadable", "nothing is fetched until robots.txt answers; crawl again later"
    NO_EXIT = "no_exit", "no proxy works for this source and country; check or pass --proxy"
    RENDER_FAILED = "render_failed", "the browser could not show it; crawler crawl --retry-failed tries again"
