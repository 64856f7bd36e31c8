"""From the links, redirects and listings that were read to rows of the frontier."""

import re
from collections.abc import Iterable

from crawler import limits, urls
from crawler.engine.record.admission import Admission
from crawler.engine.record.twin_rows import TwinRows
from crawler.engine.twin_addresses import is_markdown_address
from crawler.models import Entry, Listing, Page
from crawler.reasons import Reason
from crawler.scope.editions import version_folder
from crawler.scope.junk import pages_named_like_files
from crawler.store.rows import Form, Kind, Priority, Sighting, State, UrlRow, Via

LISTING_NAME = re.compile(r"\.(?:xml|gz|txt|rss|atom)$|sitemap|llms|/(?:feed|rss)/?$", re.IGNORECASE)
_GUESSED_NAME = re.compile(rf"{LISTING_NAME.pattern}|\.js(?:on)?$", re.IGNORECASE)  # or a list of versions
_LISTINGS_BEFORE_PAGES = 8
# A giant host's sitemaps name millions of pages that are nothing to a source.
_RECORDED_STRANGERS = 2_000
_SEEN_LINKS = 5_000


class Discovery:
    """Judges each address that one lane sees against its scope, and admits it."""

    def __init__(self, admission: Admission, twin_rows: TwinRows) -> None:
        self._admission, self._twin_rows = admission, twin_rows
        self._lane, self._frontier = admission.lane, admission.frontier

    def admit(self, seen: Sighting, among_pages: bool = False) -> int:
        """Record a page's address, and return the id of the row that stands for it."""
        if seen.priority == Priority.SEED:
            return self._admission.add(seen)
        scope = self._lane.scope
        url = seen.url if seen.via is Via.REDIRECT else self._lane.tokens.stripped(scope.at_home(seen.url))
        reason = scope.skip_reason(url, seen.listed, among_pages) or seen.reason
        if reason is Reason.URL_TOO_LONG:
            url = url[: limits.URL_LENGTH + 1]
        if reason or url is not seen.url:
            seen = seen._replace(url=url, reason=reason)
        return self._pair(seen) or self._admission.add(seen)

    def _pair(self, seen: Sighting) -> int | None:
        """Join an address to its twin or its page. For a twin, return the row of its page."""
        is_outside = seen.reason is Reason.OUT_OF_SCOPE
        # What lies outside on the same site may yet come into scope, when the seed proves to be a leaf.
        if is_outside and urls.site(seen.url) != urls.site(self._lane.scope.roots[-1]):
            return None
        if is_markdown_address(seen.url):
            return self._twin_rows.join_page(seen) if is_outside or not seen.reason else None
        twin = self._twin_rows.loose_twin_of(seen.url)
        if twin is None or (seen.via is Via.REDIRECT and seen.found_on == twin.id):
            return None
        if not self._frontier.lookup(self._lane.id, seen.url):
            self._twin_rows.readdress(twin, seen.url)
        return None

    def links(self, row: UrlRow, page: Page, form: Form) -> None:
        """Admit what a page links to and declares."""
        lane, scope, depth = self._lane, self._lane.scope, row.depth + 1
        link = Sighting("", Kind.PAGE, Via.LINK, row.id, depth, Priority.of_page(False, depth))
        for url in scope.choice.unwanted(page.translations) - {page.url}:
            if not scope.includes(url):
                self.admit(link._replace(url=url, priority=Priority.LAST, reason=Reason.OTHER_LANGUAGE))
        if page.sitemap and row.is_seed:
            self._listings([page.sitemap], Via.LINK, row.id, 1)
        if page.version_list and page.version_list not in lane.seen_links:
            self._version_list(page.version_list, row)
        if row.is_seed:
            self.enter_releases(row)
        editions = [url for _, url in scope.choice.asked_for(page)]
        fresh = [url for url in (*page.links, *editions) if url not in lane.seen_links]
        if page.format == "markdown" and form is not Form.COMPARED:
            # A link in Markdown may be to a page that was never built, so it gives no twin an address.
            fresh = [url for url in fresh if not self._twin_rows.loose_twin_of(url)]
        if "nofollow" in page.directives:
            link = link._replace(reason=Reason.NOFOLLOW)
        oddly_named = pages_named_like_files(fresh, page.links)
        for url in fresh:
            self.admit(link._replace(url=url), among_pages=url in oddly_named)
        if len(lane.seen_links) > max(_SEEN_LINKS, 2 * len(page.links)):
            lane.seen_links.clear()
        if not link.reason:
            lane.seen_links.update(fresh)

    def _version_list(self, url: str, page: UrlRow) -> None:
        """Queue the list of versions that a page names. Many sites lack theirs, so it counts as a guess."""
        self._lane.seen_links.add(url)
        # A list on another site tells nothing about this one, unless its other versions are wanted.
        if self._lane.settings.versions or urls.site(url) == urls.site(page.url):
            url = self._lane.scope.at_home(url)
            self._admission.add(Sighting(url, Kind.LISTING, Via.PROBE, page.id, 1, Priority.LISTING))

    def enter_releases(self, found_on: UrlRow) -> None:
        """Admit the first pages of the listed releases that were asked for."""
        scope = self._lane.scope
        for url in scope.choice.ways_into_releases(scope.leaf_parent or scope.roots[-1]):
            self.admit(Sighting(url, Kind.PAGE, Via.LINK, found_on.id, 1, Priority.of_page(False, 1)))

    def redirect(self, row: UrlRow, target: str) -> None:
        """Let a redirect's target take the place of a URL in the queue."""
        listed = row.listed and (self._lane.scope.listing_seed or urls.site(target) == urls.site(row.url))
        via = Via.PROBE if row.via is Via.PROBE else Via.REDIRECT
        seen = Sighting(target, Kind.PAGE, via, row.id, row.depth, row.priority, listed, None, row.label)
        seen = seen._replace(hops=row.hops + 1)
        if row.kind is Kind.PAGE or row.is_seed:
            self._twin_rows.follow_redirect(row, self.admit(seen))
        elif not self._is_no_listing(row, target):
            self._admission.add(seen._replace(kind=Kind.LISTING))

    def _is_no_listing(self, row: UrlRow, target: str) -> bool:
        is_wrong_guess = row.via is Via.PROBE and not _GUESSED_NAME.search(urls.path(target))
        page = self._frontier.lookup(row.lane_id, target)
        return is_wrong_guess or (page is not None and page.reason not in (Reason.ASSET, Reason.GENERATED))

    def seek_listings(self, announced: tuple[str, ...], guess_sitemaps: bool) -> None:
        """Queue the sitemaps that robots.txt names, and the few places where listings usually are."""
        scope, root = self._lane.scope, self._listing_root()
        top = urls.origin(root) + "/"
        named = [url for line in announced if (url := urls.resolve(line, top))]
        self._listings(named, Via.ROBOTS, None, 1)
        guess_sitemaps = guess_sitemaps or not named
        guesses = [f"{root}llms.txt", f"{top}llms.txt"]
        if root != top and not any(url.startswith(root) for url in named):
            guesses.append(f"{root}sitemap.xml")
        if guess_sitemaps:
            guesses.append(f"{top}sitemap.xml")
        if root == top and (version := version_folder(scope.landing or top)):
            guesses.append(f"{version.string[: version.end()]}sitemap.xml")
        if root == top and guess_sitemaps:
            guesses.append(f"{top}sitemap_index.xml")
        for url in guesses:
            self._admission.add(Sighting(url, Kind.LISTING, Via.PROBE, None, 1, Priority.LISTING))

    def _listing_root(self) -> str:
        """The folder to look in: the seed's, or the one above a seed that seems to be a single page."""
        scope = self._lane.scope
        root, is_folder = scope.roots[-1], (scope.landing or "").endswith("/")
        if scope.leaf_parent and not is_folder and not self._frontier.has_page_under(self._lane.id, root):
            return scope.leaf_parent
        return root

    def listing(self, row: UrlRow, listing: Listing) -> None:
        """Admit a listing's pages and the listings that it names, and note the pages that have left it."""
        scope = self._lane.scope
        was_listed = self._frontier.listed_by(row) if row.state is State.STORED else []
        if scope.listing_seed and self._lane.settings.follow_links:
            scope.cover([entry.url for entry in listing.pages])
        still_listed = set(self._listed_pages(row, listing))
        for page in was_listed:
            if page.id not in still_listed:
                self._admission.unlist(page)
        children = [scope.at_home(entry.url) for entry in listing.listings]
        via = Via(listing.format)
        if via is Via.LLMS and not scope.listing_seed:
            children = [url for url in children if urls.site(url) == urls.site(row.url)]
        children = [url for url in children if url != scope.landing]
        self._listings(children, via, row.id, row.depth + 1)

    def _listed_pages(self, row: UrlRow, listing: Listing) -> Iterable[int]:
        scope, via, strangers = self._lane.scope, Via(listing.format), 0
        translated = self._unwanted_translations(listing.pages)
        for entry in listing.pages:
            url = scope.at_home(entry.url)
            may_join = scope.leaf_parent is not None and url.startswith(scope.leaf_parent)
            if not may_join and scope.skip_reason(url, True) is Reason.OUT_OF_SCOPE:
                strangers += 1
                if strangers > _RECORDED_STRANGERS:
                    continue
            priority = Priority.of_page(True, url.rstrip("/").count("/"))
            seen = Sighting(url, Kind.PAGE, via, row.id, 1, priority, True, entry.lastmod, entry.label)
            if entry.url in translated and not scope.includes(url):
                seen = seen._replace(reason=Reason.OTHER_LANGUAGE)
            yield self.admit(seen)

    def _unwanted_translations(self, entries: Iterable[Entry]) -> set[str]:
        choice, translated = self._lane.scope.choice, set[str]()
        for translations in dict.fromkeys(entry.translations for entry in entries if entry.translations):
            choice.learn_translations(translations)
            unwanted = choice.unwanted(translations)
            if len(unwanted) < len({url for _, url in translations}):  # or else it is the only copy
                translated |= unwanted
        return translated

    def _listings(self, addresses: list[str], via: Via, found_on: int | None, depth: int) -> None:
        """Admit listings. The few whose names best fit the seed's path are read before any page."""
        words = [word for word in urls.path(self._lane.scope.roots[-1]).lower().split("/") if word]
        names = {url: re.sub(r"sitemap|\.xml|\.gz", "", urls.target(url).lower()) for url in addresses}
        fits = {url: sum(word in name for word in words) for url, name in names.items()}
        are_few, best = len(fits) <= _LISTINGS_BEFORE_PAGES, max(fits.values(), default=0)
        reason = Reason.TOO_DEEP if depth > limits.LISTING_DEPTH else None
        for place, url in enumerate(sorted(fits, key=lambda url: -fits[url])):
            if are_few or (fits[url] == best and place < _LISTINGS_BEFORE_PAGES):
                priority = Priority.LISTING
            elif fits[url] == best and (best or not words):
                priority = Priority.LATE_LISTING
            else:
                priority = Priority.UNLIKELY_LISTING
            self._admission.add(Sighting(url, Kind.LISTING, via, found_on, depth, priority, reason=reason))
