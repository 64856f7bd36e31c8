"""Whether a page is plainly no manual. One sign of a manual outweighs all others, so that none loses text."""

import re

from crawler.parse.html.tree import HEADINGS, Node, text_of

# What a page may declare itself to be, by the endings of schema.org's and Open Graph's types.
GENRES = {
    "news": ("NewsArticle",),
    "post": ("Article", "BlogPosting", "Recipe", "Blog"),
    "product": ("Product", "ProductGroup", "Offer", "product"),
    "thread": ("DiscussionForumPosting", "QAPage", "Comment"),
    "list": ("CollectionPage", "ItemList", "product.group"),
    "business": ("Business", "Service", "Course", "Event", "AggregateRating"),
}

_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)')
_ADDRESS_OF_A_MANUAL = re.compile(
    r"//(?:[\w-]+\.)*(?:docs?|developers?|help\w*|support|api|kb|manuals?|learn|wiki)\.[\w-]+\."
    r"|/(?:docs?|documentation|reference|api|api-reference|manuals?|hc|kb|help(?:-?cent(?:er|re))?|support"
    r"|knowledge-?base|user-?guide|wiki|faqs?|legal|policies)/|/(?:terms|privacy)(?:-of-\w+|-policy)?/?$"
)
_TITLE_OF_A_MANUAL = re.compile(
    r"\b(?:docs|documentation|manual|handbook|user guide|help ?(?:cent|desk)|support cent|knowledge ?base"
    r"|wiki|api reference|release notes|changelog|(?:support|help)$"
    r"|(?:privacy|cookie) (?:policy|notice)|terms (?:of|and cond|& cond))",
    re.IGNORECASE,
)
_MARKUP_OF_A_MANUAL = (
    "pre,[class*=kb-article],[class*=betterdocs-content],[class*=docs-sidebar],[class*=docs-content]"
)
_TYPES_OF_A_MANUAL = frozenset(("TechArticle", "APIReference"))
_SECTIONS_OF_A_MANUAL = frozenset(("synopsis", "syntax", "parameters", "prerequisites", "before you begin"))
_MARKUP_OF_OTHERS = (
    "meta[property='article:published_time'],meta[name=news_keywords],.byline,ins.adsbygoogle,"
    "[href*='/wp-content/'],[src*='/wp-content/'],[src*='doubleclick.net'],[id*='gpt-ad'],"
    "[src*='cdn.shopify'],a[href$='/cart'],a[href$='/cart/'],a[href$='/basket'],a[href*='instagram.com/'],"
    "a[href*='/forum'],a[href*='facebook.com/share']"
)
_LEAST_BOXES = 15  # a plainer page has no frame to speak of
_MOST_CODE = 3


def genres(page: Node, url: str) -> frozenset[str] | None:
    """What a page declares itself to be, which may be nothing. None if it may be a manual."""
    if _ADDRESS_OF_A_MANUAL.search(url) or page.css_first(_MARKUP_OF_A_MANUAL) is not None:
        return None
    if len(page.css("div")) < _LEAST_BOXES or len(page.css("code,tt,kbd")) > _MOST_CODE:
        return None
    types = declared_types(page)
    found = genres_of(types)
    if not found and page.css_first(_MARKUP_OF_OTHERS) is None:
        return None
    return None if types & _TYPES_OF_A_MANUAL or _is_called_a_manual(page) else found


def declared_types(page: Node) -> set[str]:
    data = " ".join(script.text() for script in page.css("script[type*='ld+json']"))
    items = (item.attrs.sget("itemtype").rpartition("/")[2] for item in page.css("[itemtype]"))
    graph = (meta.attrs.sget("content") for meta in page.css("meta[property='og:type']"))
    return {*_TYPE.findall(data), *items, *graph}


def genres_of(types: set[str]) -> frozenset[str]:
    return frozenset(
        genre for genre, endings in GENRES.items() if any(one.endswith(endings) for one in types)
    )


def _is_called_a_manual(page: Node) -> bool:
    """By its title, its sections, or the address at which it is published."""
    addresses = (link.attrs.sget("href") for link in page.css("link[rel=canonical]"))
    return (
        any(map(_ADDRESS_OF_A_MANUAL.search, addresses))
        or any(_TITLE_OF_A_MANUAL.search(text_of(title)) for title in page.css("head>title,h1")[:2])
        or any(text_of(heading).lower() in _SECTIONS_OF_A_MANUAL for heading in page.css(HEADINGS))
    )
