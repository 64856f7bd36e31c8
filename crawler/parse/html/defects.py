"""Pages that are not content: soft 404s, bot walls, logins, maintenance notices and empty shells.

Each verdict needs the page to say little else, so a page that explains errors, logins or captchas is kept.
"""

import re

from crawler.parse.html import fields, notices
from crawler.parse.html.tree import Node, ancestors, size, text_of
from crawler.reasons import Reason

_SHORT = 700  # characters of text; no error page or wall says more
_LONGEST_MARKDOWN = 6_000

_MARKUP = re.compile(r"\]\([^ )]*\)|[#*>\[\\]")
_LINK = re.compile(r"\[[^\[\]]*\]\([^ )]*\)")
_TITLE_PARTS = re.compile(r" [-|–—·:»•・] ")
_WALL_MARKUP = (
    "#challenge-form,#challenge-running,#challenge-error-text,#cf-wrapper,#cf-challenge-running,#px-captcha,"
    "#anubis_challenge,#sec-if-cpt-container,script[src*='captcha-delivery'],iframe[src*='captcha-delivery'],"
    "iframe[src*=_Incapsula_Resource],script[src*='/challenge-platform/'][src*=orchestrate],"
    "#challenge-container:empty,script[src*='/_fs-ch-'][src*='script.js']"
)
_MOUNT_POINTS = (
    "#root,#app,#__next,#__nuxt,#___gatsby,#swagger-ui,#redoc,redoc,app-root,rapi-doc,elements-api"
)
_FIRST_STEP_OF_LOGIN = (
    "form [type=email],form[action*=login],form[action*=signin],input[autocomplete=username],"
    "input[name=username],input[name=identifier]"
)
_PROGRAM = "script[src],script:not([type]),script[type=module],script[type*=javascript]"


def is_brief(markdown: str) -> bool:
    """Whether a page says little besides its links."""
    return len(markdown) < _LONGEST_MARKDOWN and len(_LINK.sub("", markdown)) < _SHORT


def diagnose(page: Node, title: str, markdown: str) -> Reason | None:
    """What is wrong with a page whose Markdown is brief. `page` is the tree as it was served."""
    lines = [
        " ".join(line.split()) for line in _MARKUP.sub("", markdown).lower().replace("’", "'").split("\n")
    ]
    lines = list(filter(None, lines))
    text = " ".join(lines)
    names = [*_TITLE_PARTS.split(title.lower().replace("’", "'")), *lines[:1]]
    teaches = "```" in markdown or "| --- |" in markdown or fields.has_endpoint(markdown)
    if not teaches and _is_wall(page, names, text):
        return Reason.BOT_WALL
    if not teaches and _is_login(page, names, text):
        return Reason.LOGIN
    if not teaches and _is_not_found(names, lines):
        return Reason.SOFT_404
    if not teaches and "`" not in markdown and _is_outage(names, lines):
        return Reason.MAINTENANCE
    if _is_shell(page, markdown, text) or _is_cookie_notice(page, markdown, lines):
        return Reason.NEEDS_BROWSER
    return None if text else Reason.EMPTY


def _is_wall(page: Node, names: list[str], text: str) -> bool:
    if page.css_first(_WALL_MARKUP) is not None:
        return True
    has_captcha = page.css_first(".g-recaptcha,.h-captcha,.cf-turnstile") is not None
    titled, worded = any(map(notices.WALL_TITLE.fullmatch, names)), bool(notices.WALL.search(text))
    return (
        titled + worded + has_captcha > 1
        or (titled and len(text) < 120)
        or (worded and "access denied" in names)
    )


def _is_login(page: Node, names: list[str], text: str) -> bool:
    titled = any(map(notices.LOGIN_TITLE.fullmatch, names))
    password = page.css_first("input[type=password]")
    if password is None:
        return titled and len(text) < 300 and _offers_login(page)
    # A site may have a login box on every page, so an untitled form must be nearly all that there is.
    around = list(ancestors(password))
    if any(box.tag in ("header", "nav", "aside", "footer", "dialog") for box in around):
        return False
    return titled or len(text) < 60 + 2 * sum(size(box) for box in around if box.tag == "form")


def _offers_login(page: Node) -> bool:
    """A first step that asks only who the reader is, or a button that leads to another service's login."""
    if page.css_first(_FIRST_STEP_OF_LOGIN) is not None:
        return True
    buttons = page.css("button,a[class*=btn],a[class*=button i],a[href*=auth],a[href*=sso],a[href*=saml]")
    return any(notices.LOGIN_BUTTON.search(text_of(button).lower()) for button in buttons)


def _is_outage(names: list[str], lines: list[str]) -> bool:
    """A notice speaks of this site, now. A manual's page on maintenance says when, and what to do."""
    rest = " ".join(line for line in lines if not notices.OUTAGE_TITLE.fullmatch(line))
    promises = notices.PROMISE_TO_RETURN.search(rest) is not None
    if any(map(notices.OUTAGE_TITLE.fullmatch, names)):
        explains = notices.EXPLANATION.search(rest) or notices.INSTRUCTION.search(rest)
        return promises or (len(rest) < 200 and not explains)
    is_about_outage = notices.OUTAGE.search(" ".join([*names, rest])) is not None
    return promises and is_about_outage and len(rest) < 400 and not notices.INSTRUCTION.search(rest)


def _is_not_found(names: list[str], lines: list[str]) -> bool:
    if not any(map(notices.NOT_FOUND_TITLE.fullmatch, names)):
        return False
    rest = " ".join(line for line in lines if not notices.NOT_FOUND_TITLE.fullmatch(line))
    return not notices.EXPLANATION.search(rest) and (len(rest) < 100 or bool(notices.APOLOGY.search(rest)))


def _is_shell(page: Node, markdown: str, text: str) -> bool:
    if len(text) < 200 and notices.ASKS_FOR_SCRIPTS.search(text) and not markdown.startswith("#"):
        return True
    if page.css_first(_PROGRAM) is None:
        return False
    body = " ".join(line for line in markdown.lower().split("\n") if line and not line.startswith("#"))
    if not text or notices.PLACEHOLDER.fullmatch(body) or notices.PLACEHOLDER.fullmatch(text):
        return True
    is_written = markdown.startswith("#") and bool(body)
    return not is_written and len(body) < 200 and _has_empty_mount_point(page)


def _is_cookie_notice(page: Node, markdown: str, lines: list[str]) -> bool:
    """Whether a shell's only text asks for consent. A page about cookies has a title, or no button."""
    if markdown.startswith("# ") or not any(map(notices.COOKIE_NOTICE.search, lines)):
        return False
    if page.css_first(_PROGRAM) is None:
        return False
    if any(len(line) > 100 and not notices.COOKIES.search(line) for line in lines):
        return False
    return page.css_first("button") is not None or _has_empty_mount_point(page)


def _has_empty_mount_point(page: Node) -> bool:
    return any(not size(mount) for mount in page.css(_MOUNT_POINTS))
