"""Pages that are not content: soft 404s, bot walls, logins, empty shells and a generator's own copies.

Each verdict needs the page to say little else, so a page that explains errors, logins or captchas is kept.
"""

import re

from crawler.parse.html.tree import Node, ancestors, size
from crawler.reasons import Reason

_SHORT = 700  # characters of text; no error page or wall says more
_LONGEST_MARKDOWN = 6_000

_MARKUP = re.compile(r"\]\([^ )]*\)|[#*>\[\\]")
_LINK = re.compile(r"\[[^\[\]]*\]\([^ )]*\)")
_TITLE_PARTS = re.compile(r" [-|–—·:»•] ")
_NOT_FOUND = re.compile(
    r"(?:(?:oops|whoops|sorry|uh[- ]oh|error|http|404)\W*)*"
    r"(?:404(?: error| page)?|(?:(?:the |this |that )?(?:page|file|document|article|content|resource) )?"
    r"(?:was |is )?(?:not found|(?:could|can) ?n?[o']t be found|does ?n[o']t exist)"
    r"|(?:we )?(?:could|can) ?n?[o']t find (?:that|the|this) page.*"
    r"|(?:the page|that page) you(?:'re| are| were)? (?:looking for|requested) .*"
    r"|seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada|página não encontrada"
    r"|pagina non trovata|pagina niet gevonden|страница не найдена|ページが見つかりません(?:でした)?"
    r"|页面(?:未找到|不存在)|找不到[页頁]面|페이지를 찾을 수 없습니다)(?:\W+404)?\W*"
)
_APOLOGY = re.compile(
    r"you(?:'re| are| were)? (?:looking for|requested|tried|trying)|requested (?:url|page)|sorry|oops|"
    r"go (?:back|home|to)|back to|home ?page|return to|check the|(?:page|it) (?:may|might|has|does)|we could"
)
_EXPLANATION = re.compile(
    r"\b(?:returns?|returned|responds?|means|occurs|indicates|raised|status code|api)\b(?! to)"
)
_WALL_MARKUP = (
    "#challenge-form,#challenge-running,#challenge-error-text,#cf-wrapper,#cf-challenge-running,#px-captcha,"
    "#anubis_challenge,#sec-if-cpt-container,script[src*='captcha-delivery'],iframe[src*='captcha-delivery'],"
    "iframe[src*=_Incapsula_Resource]"
)
_WALL_TITLE = re.compile(
    r"(?:just a moment|attention required|checking your browser.*|are you a (?:robot|human)|one more step"
    r"|(?:please )?verify(?:ing)? (?:that )?you are (?:a )?human.*|making sure you're not a bot|ddos-guard"
    r"|pardon our interruption|(?:human|bot) verification|.*security checkpoint|.*you have been blocked)\W*"
)
_WALL_TEXT = re.compile(
    r"(?:verify|verifying|confirm|prove) (?:that )?you(?: are|'re) (?:a human|human|not a (?:ro)?bot)"
    r"|checking (?:your browser|if the site connection)|enable javascript and cookies to continue"
    r"|unusual traffic from your|incapsula incident|you don't have permission to access .*reference"
)
_LOGIN_TITLE = re.compile(
    r"(?:please )?(?:(?:log|sign)[ -]?(?:in|on)(?: to .*| required)?|authentication required"
    r"|anmeld\w+|connexion|iniciar sesión|ログイン|登录)\W*"
)
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enable|turn on|activate|requires?|needs?|without) javascript|javascript (?:is |must be |to be )"
    r"(?:required|disabled|enabled|needed|not available)"
)
_PLACEHOLDER = re.compile(
    r"(?>(?:(?:please wait|loading|initiali[sz]ing)(?>(?:[\w ]{0,25}(?:\.\.\.|…))?)\W*+)+)"
)
_MOUNT_POINTS = (
    "#root,#app,#__next,#__nuxt,#___gatsby,#swagger-ui,#redoc,redoc,app-root,rapi-doc,elements-api"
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
    teaches = "```" in markdown or "| --- |" in markdown
    if not teaches and _is_wall(page, names, text):
        return Reason.BOT_WALL
    if not teaches and _is_login(page, names, text):
        return Reason.LOGIN
    if not teaches and _is_not_found(names, lines):
        return Reason.SOFT_404
    if _is_shell(page, markdown, text):
        return Reason.NEEDS_BROWSER
    return None if text else Reason.EMPTY


def _is_wall(page: Node, names: list[str], text: str) -> bool:
    if page.css_first(_WALL_MARKUP) is not None:
        return True
    has_captcha = page.css_first(".g-recaptcha,.h-captcha,.cf-turnstile") is not None
    titled, worded = any(map(_WALL_TITLE.fullmatch, names)), bool(_WALL_TEXT.search(text))
    return (
        titled + worded + has_captcha > 1
        or (titled and len(text) < 120)
        or (worded and "access denied" in names)
    )


def _is_login(page: Node, names: list[str], text: str) -> bool:
    titled = any(map(_LOGIN_TITLE.fullmatch, names))
    password = page.css_first("input[type=password]")
    if password is None:
        return titled and len(text) < 200 and bool(page.css_first("form [type=email],form[action*=login]"))
    # A site may have a login box on every page, so an untitled form must be nearly all that there is.
    around = list(ancestors(password))
    if any(box.tag in ("header", "nav", "aside", "footer", "dialog") for box in around):
        return False
    return titled or len(text) < 60 + 2 * sum(size(box) for box in around if box.tag == "form")


def _is_not_found(names: list[str], lines: list[str]) -> bool:
    if not any(map(_NOT_FOUND.fullmatch, names)):
        return False
    rest = " ".join(line for line in lines if not _NOT_FOUND.fullmatch(line))
    return not _EXPLANATION.search(rest) and (len(rest) < 100 or bool(_APOLOGY.search(rest)))


def _is_shell(page: Node, markdown: str, text: str) -> bool:
    if len(text) < 200 and _ASKS_FOR_SCRIPTS.search(text) and not markdown.startswith("#"):
        return True
    if page.css_first(_PROGRAM) is None:
        return False
    body = " ".join(line for line in markdown.lower().split("\n") if line and not line.startswith("#"))
    if not text or _PLACEHOLDER.fullmatch(body) or _PLACEHOLDER.fullmatch(text):
        return True
    is_written = markdown.startswith("#") and bool(body)
    return not is_written and len(body) < 200 and any(not size(mount) for mount in page.css(_MOUNT_POINTS))
