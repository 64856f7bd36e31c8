"""Which addresses belong together as a page and its twin, the Markdown that a site publishes for it."""

import re
from dataclasses import dataclass

_ENDING = re.compile(r"(?:/index)?(?:\.html?)?(?:\.mdx?)?$")
_STYLES = ("{stem}.md", "{url}.md", "{stem}/index.md", "{stem}/index.html.md", "{stem}.mdx")
_MOST_MISSES = 3


def is_markdown_address(url: str) -> bool:
    return url.endswith((".md", ".mdx"))


def stem(url: str) -> str:
    """The same for /a, /a/, /a.html, /a/index.html, /a.md and /a.html.md."""
    scheme, _, authority, path = url.split("/", 3)
    return f"{scheme}//{authority}{_ENDING.sub('', '/' + path, count=1).rstrip('/')}"


def folder(url: str) -> str:
    """The folder of a page, in whichever of those forms it is written."""
    return stem(url).rpartition("/")[0]


def page_addresses(twin: str) -> list[str]:
    """Where the page of a twin may be, likeliest first."""
    bare, base = twin.rpartition(".")[0], stem(twin)
    likeliest = f"{base}/" if bare.endswith(("/index", "/index.html")) else bare
    addresses = (likeliest, base, f"{base}/", f"{base}.html", f"{base}/index.html")
    return [url for url in dict.fromkeys(addresses) if _has_path(url)]


def twin_addresses(url: str) -> list[str]:
    """Where the twin of a page may be."""
    base = stem(url)
    addresses = (style.format(stem=base, url=url) for style in _STYLES)
    return [twin for twin in dict.fromkeys(addresses) if _has_path(twin)]


def _has_path(url: str) -> bool:
    return url.count("/") > 2


@dataclass
class TwinHabit:
    """What a site has shown of its twins. It is stored with the lane."""

    style: str = ""  # how its pages name their twins with rel=alternate
    misses: int = 0  # guesses in that style that found no twin, since the last that did
    is_used: bool = False  # some page was stored from its twin
    has_loose_copies: bool = False  # some row stands for a twin whose page is not known
    is_distrusted: bool = False  # a comparison has found a loss or an opt-out
    page_ending: str | None = None  # what followed the stem, where a twin's page was last found
    pageless: int = 0  # twins whose page was sought in vain

    def learn(self, url: str, twin: str) -> None:
        """Take up the style in which a page names its twin."""
        # A home page has to call its twin index.md, which says nothing about the other pages.
        is_home = url.endswith("/") and url.count("/") == 3
        styles = [style for style in _STYLES if style.format(stem=stem(url), url=url) == twin]
        if styles and not is_home and (not self.style or self.misses):
            self.style, self.misses = styles[0], 0

    def page_guesses(self, twin: str) -> tuple[str, ...]:
        """Where to look for a twin's page. On a site that seems to have no pages, one look is enough."""
        possible, base = page_addresses(twin), stem(twin)
        if self.page_ending is None and self.pageless >= _MOST_MISSES:
            return (possible[0],)
        as_before = [] if self.page_ending is None else [base + self.page_ending]
        return tuple(url for url in (*as_before, possible[0], f"{base}/", f"{base}.html") if url in possible)

    def guess(self, url: str) -> str | None:
        """Where a page's twin would be in the site's style."""
        if not self.style or self.misses >= _MOST_MISSES:
            return None
        if "?" in url or "#" in url or url.endswith(".pdf") or is_markdown_address(url):
            return None
        twin = self.style.format(stem=stem(url), url=url)
        return twin if _has_path(twin) else None
