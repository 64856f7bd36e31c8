"""A page that a site publishes as Markdown: cleaned of what is not its content, and judged."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from crawler import limits, urls
from crawler.models import Page
from crawler.parse.html import defects, tree
from crawler.parse.listings.entries import timestamp
from crawler.parse.markdown.escapes import without_needless_escapes
from crawler.parse.markdown.headings import with_headings
from crawler.parse.markdown.links import absolute_links
from crawler.parse.markdown.mdx import unwrap
from crawler.parse.markdown.notices import without_notices
from crawler.parse.markdown.raw_html import without_html
from crawler.parse.openapi.embedded import with_specs_written_out
from crawler.parse.text import file_name, printable
from crawler.reasons import Reason

_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n((?>(?:#.*\n|\n){0,50})[\w\"'-]+ ?[:=](?s:.*?)\n|)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_FIELD = re.compile(r"^([\w-]++) ?[:=][ \t]*+(?:[>|][-+]?\n)?(.*(?:\n[ \t]++\S.*)*)", re.MULTILINE)
_LANGUAGE = re.compile(r"[a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{2,8})*")
_MODIFIED_KEYS = (
    "modified",
    "lastmod",
    "lastupdated",
    "lastmodified",
    "datemodified",
    "updated",
    "updatedat",
)
_SOURCE_LINE = re.compile(r"(\s*+# .*\n)\n?(?:Source|URL): (https?://\S+/\S+)\n")
_SAYS_MISSING = re.compile(r"(?:not|n't) (?:exist|find|be found)|moved|looking for", re.IGNORECASE)


def extract_markdown(text: str, url: str, *, hash_routes: bool = False) -> Page:
    fields, body = _front_matter(printable(text))
    body, lacks_content = unwrap(body)
    body, source = _source_line(without_notices(body), url)
    body = without_needless_escapes(without_html(body))
    page, has_text = page_of(with_specs_written_out(body, url), url, fields.get("title", ""), hash_routes)
    language = _LANGUAGE.fullmatch(fields.get("lang") or fields.get("language") or fields.get("locale") or "")
    canonical = fields.get("canonical") or fields.get("canonicalurl") or fields.get("url") or source
    return replace(
        page,
        language=language[0].replace("_", "-") if language else None,
        canonical=urls.resolve(canonical, url or None) if canonical else None,
        modified=_utc(next((fields[key] for key in _MODIFIED_KEYS if key in fields), "")),
        defect=_defect(
            page.markdown, page.title if page.has_own_title else "", is_whole=has_text and not lacks_content
        ),
    )


def page_of(markdown: str, url: str, title: str = "", hash_routes: bool = False) -> tuple[Page, bool]:
    """Clean Markdown as a page with its links and anchors, and whether it has text besides headings."""
    markdown, targets = absolute_links(markdown, url)
    headed = with_headings(markdown.strip("\n").rstrip(), title)
    links = (urls.resolve(target, url or None, hash_routes=hash_routes) for target in dict.fromkeys(targets))
    page = Page(
        url=url,
        title=headed.title or file_name(url),
        markdown=headed.markdown,
        format="markdown",
        anchors=headed.anchors,
        has_own_title=headed.has_own_title,
        links=tuple(dict.fromkeys(filter(None, links)))[: limits.LINKS_PER_PAGE],
    )
    return page, headed.has_text


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """Its top-level scalars, keyed in lower case without separators, and the text after it."""
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text
    fields = {re.sub("[-_]", "", key.lower()): _scalar(value) for key, value in _FIELD.findall(match[2])}
    return fields, text[match.end() :]


def _source_line(text: str, url: str) -> tuple[str, str | None]:
    """Some platforms name a copy's own page under its title. Returns the text without that, and the page."""
    match = _SOURCE_LINE.match(text)
    if not match or not url.startswith(match[2].rstrip("/")):
        return text, None
    return match[1] + text[match.end() :], match[2]


def _scalar(value: str) -> str:
    value = " ".join(value.split())
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        return value[1:-1].replace("''", "'") if value[0] == "'" else re.sub(r'\\(["\\])', r"\1", value[1:-1])
    return value.partition(" #")[0]


def _utc(date: str) -> str | None:
    seconds = timestamp(date)
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if seconds else None


def _defect(markdown: str, title: str, *, is_whole: bool) -> Reason | None:
    if not markdown:
        return Reason.EMPTY
    # Some platforms follow the news that a page is missing with a long list of suggestions.
    opening = "\n\n".join(markdown[:500].split("\n\n")[:2])
    said = opening if len(markdown) < 3_000 and _SAYS_MISSING.search(opening) else markdown
    if defects.is_brief(said) and defects.diagnose(tree.parse(b""), title, said) is Reason.SOFT_404:
        return Reason.SOFT_404
    return None if is_whole else Reason.BAD_TWIN
