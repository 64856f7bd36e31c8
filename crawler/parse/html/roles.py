"""What a class or an id says that an element is for, in the words that themes have in common."""

import re
from functools import lru_cache
from typing import Literal

from crawler.parse.html.tree import Node, classes, name_set

Role = Literal["contents", "widget", "menu", "discussion"]

CERTAIN_NAMES = name_set(
    "headerlink header-anchor hash-link heading-anchor anchor-heading anchorjs-link sl-anchor-link "
    "copiable-link permalink doc-anchor anchor-icon mw-editsection viewcode-link srclink link-seesrc "
    "linenos lineno line-numbers-wrapper line-numbers-rows linenodiv ttc copybtn copy-button copy-btn "
    "copy-code-button clipboard-button md-clipboard skip-link skip-to-content skip-to-main footnote-backref "
    "footnote-back reversefootnote data-footnote-backref backrefs mw-cite-backlink mathjax_preview "
    "mathjax_display mathjax_chtml material-icons material-symbols-outlined"
)
_CONTENTS_NAME = re.compile(
    r"(?:^|[-_])(?:toc|table-?of-?contents|on-?this-?page|in-this-article)(?:$|[-_])|^(?:short)?contents$"
)
_MENU_NAME = re.compile(
    r"(?:^|[-_])(?:(?:top|sub|side|main|site|page|doc)?(?:nav|navbar|navigation(?:bar)?|menu)|menubar|sidebar"
    r"|sphinxsidebar|pagination|paginator|pager|prev-?next|nav(?:header|footer|links|panel|path)"
    r"|related[-_]?(?:posts|articles|pages|stories)|(?:post|entry|article)-tags|toolbar|masthead"
    r"|more-(?:from|stories)|most-(?:read|popular|viewed)|trending|read-next|suggested-(?:reads|posts))(?:$|[-_])"
)
_WIDGET_NAME = re.compile(
    r"breadcrumb|(?:^|[-_])(?:cookies?-?(?:banner|bar|notice|consent|popup|law|message)|consent|gdpr"
    r"|feedback|helpful|edit-?(?:this|page|link|on|meta)|last-?(?:updated?|modified|edit)|lastmod"
    r"|page-(?:meta|actions)|(?:back|scroll)-?to-?top|share|sharing|sharedaddy|social|newsletter|subscribe"
    r"|advert|advertisement|ads?|adsbygoogle|promo|rating|votes|footer|copyright|searchbox|reading-time"
    r"|prevnext|prev-next)(?:$|[-_])"
)
_DISCUSSION_NAME = re.compile(r"comments|comments?-(?:area|list|section|respond)|commentlist|disqus_thread")

_ROLES: tuple[tuple[re.Pattern[str], Role], ...] = (
    (_CONTENTS_NAME, "contents"),
    (_WIDGET_NAME, "widget"),
    (_MENU_NAME, "menu"),
    (_DISCUSSION_NAME, "discussion"),
)
# CSS modules write names in camel case. States and utility classes only mention a role: "has-sidebar".
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MERE_MENTION = re.compile(
    r"(?:has|with|no|is|without|show|hide|bg|text|w|h|[mp][xytblr]?)-|.*[:\[/]"
    r"|.*(?:card|panel|table|quote|figure|callout|example)[-_]+footer"  # not the page's
)
_LONGEST_NAMES = 1_000


@lru_cache(maxsize=4096)
def suggested_by(names: str) -> Role | None:
    for name in _WORD_BOUNDARY.sub("-", names[:_LONGEST_NAMES]).lower().split():
        if not _MERE_MENTION.match(name):
            for pattern, role in _ROLES:
                if pattern.search(name):
                    return role
    return None


def of(node: Node) -> Role | None:
    """What an element's class, or else its id, says that it is for."""
    attributes = node.attributes
    return suggested_by(attributes.get("class") or "") or suggested_by(attributes.get("id") or "")


def is_menu(node: Node) -> bool:
    return node.tag in ("nav", "aside") or of(node) == "menu"


def is_frame(node: Node) -> bool:
    """Whether a box beside the content says that it belongs to the site."""
    if node.tag in ("nav", "aside", "header", "footer", "dialog"):
        return True
    if "header" in (node.id, classes(node)):
        # A site's header leads home. One that has a heading of lower rank and no link opens this page.
        return node.css_first("h2") is None or node.css_first("a[href]:not([href^='#']),img,form") is not None
    return node.tag in ("div", "ul", "table", "td") and "sect" not in classes(node) and of(node) is not None
