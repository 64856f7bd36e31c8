"""Markdown copies of pages: which addresses belong together, and what a site has shown of its habit."""

import re
from dataclasses import dataclass

_ENDING = re.compile(r"(?:/index)?(?:\.html?)?(?:\.mdx?)?$")
_INDEX = re.compile(r"/(?:index(?:\.\w+)*)?$")
_STYLES = ("{stem}.md", "{url}.md", "{stem}/index.md", "{stem}/index.html.md", "{stem}.mdx")
_MISSES = 3


def is_markdown_address(url: str) -> bool:
    return url.endswith((".md", ".mdx"))


def stem(url: str) -> str:
    """The same for /a, /a/, /a.html, /a/index.html, /a.md and /a.html.md."""
    scheme, _, authority, path = url.split("/", 3)
    return f"{scheme}//{authority}{_ENDING.sub('', '/' + path, count=1).rstrip('/')}"


def folder(url: str) -> str:
    """Pages in one folder mostly share their navigation. An index belongs to the folder that it opens."""
    return stem(url) if _INDEX.search(url) else stem(url).rpartition("/")[0]


def page_addresses(twin: str) -> list[str]:
    """Where the page of a Markdown copy may be, likeliest first."""
    bare, base = twin.rpartition(".")[0], stem(twin)
    likeliest = f"{base}/" if bare.endswith(("/index", "/index.html")) else bare
    addresses = (likeliest, base, f"{base}/", f"{base}.html", f"{base}/index.html")
    return [url for url in dict.fromkeys(addresses) if url.count("/") > 2]


def twin_addresses(url: str) -> list[str]:
    addresses = (style.format(stem=stem(url), url=url) for style in _STYLES)
    return [twin for twin in dict.fromkeys(addresses) if twin.count("/") > 2]


@dataclass
class TwinHabit:
    style: str = ""  # how the site's pages name their copies with rel=alternate
    misses: int = 0
    is_used: bool = False  # some page was stored from its twin
    has_loose_copies: bool = False  # some row stands for a copy whose page is not known yet

    def learn(self, url: str, twin: str) -> None:
        # A home page has to call its copy index.md, which says nothing about the other pages.
        styles = [style for style in _STYLES if style.format(stem=stem(url), url=url) == twin]
        if styles and (not self.style or self.misses) and not (url.endswith("/") and url.count("/") == 3):
            self.style, self.misses = styles[0], 0

    def guess(self, url: str) -> str | None:
        if not self.style or self.misses >= _MISSES or "?" in url or "#" in url or url.endswith(".pdf"):
            return None
        twin = self.style.format(stem=stem(url), url=url)
        return twin if twin.count("/") > 2 and not is_markdown_address(url) else None
