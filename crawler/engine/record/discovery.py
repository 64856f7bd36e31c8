"""From what was read to rows of the frontier. It runs inside the transaction of its outcome."""

import re

from crawler import limits, urls
from crawler.engine import twins
from crawler.engine.record.admission import Admission
from crawler.models import Listing, Page
from crawler.reasons import Reason
from crawler.scope.editions import version_folder
from crawler.store.frontier import Priority, Sighting, UrlRow, Via

LISTING_NAME = re.compile(r"\.(?:xml|gz|txt|rss|atom)$|sitemap|llms|/(?:feed|rss)/?$", re.IGNORECASE)
_LISTINGS_BEFORE_PAGES = 8
# A giant host's sitemaps name millions of pages that are nothing to a source.
_RECORDED_STRANGERS = 2_000
_SEEN_LINKS = 5_000
_WORTH_A_SCOUT = 5


class Discovery:
    def __init__(self, admission: Admission) -> None:
        self._admission, self.admit = admission, admission.admit
        self.lane, self.frontier = admission.lane, admission.frontier

    def links(self, job: UrlRow, page: Page) -> None:
        lane, scope, depth = self.lane, self.lane.scope, job.depth + 1
        for url in scope.choice.unwanted(page.translations) - {page.url}:
            if not scope.includes(url):
                self.admit(
                    Sighting(url, "page", "link", job.id, depth, Priority.LAST, reason=Reason.OTHER_LANGUAGE)
                )
        if page.sitemap and job.is_seed:
            self._listings([page.sitemap], "link", job.id, 1)
        declared = [url for _, url in scope.choice.asked_for(page)] + ([page.twin] if page.twin else [])
        fresh = [url for url in (*page.links, *declared) if url not in lane.seen_links]
        reason = Reason.NOFOLLOW if "nofollow" in page.directives else ""
        for url in fresh:
            self.admit(
                Sighting(url, "page", "link", job.id, depth, Priority.of_page(False, depth), reason=reason)
            )
        if len(lane.seen_links) > max(_SEEN_LINKS, 2 * len(page.links)):
            lane.seen_links.clear()
        if not reason:
            lane.seen_links.update(fresh)

    def scout(self, job: UrlRow) -> None:
        """Markdown has no navigation, so one page of each folder is also read as HTML, for its links.

        A folder of several listed pages is always worth that request. The others are scouted while it pays.
        """
        lane, folder = self.lane, twins.folder(job.url)
        if lane.html_folders is None:
            read = self.frontier.read_as_html(lane.id)
            lane.html_folders = {*map(twins.folder, read), *map(twins.stem, read)}
        if lane.scope.follows_links and folder not in lane.html_folders:
            lane.html_folders.add(folder)
            url = twins.page_addresses(job.url)[0] if twins.is_markdown_address(job.url) else job.url
            sure = self.frontier.count_listed_under(lane.id, f"{folder}/", _WORTH_A_SCOUT) == _WORTH_A_SCOUT
            priority = Priority.LATE_LISTING + min(folder.count("/"), 99)
            self.admit(Sighting(url, "scout", "link", job.id, job.depth, priority, listed=sure))

    def redirect(self, job: UrlRow, target: str) -> None:
        """The target takes the place of the URL in the queue."""
        is_page = job.kind == "page" or job.is_seed
        if not is_page and job.kind == "listing" and self._is_no_listing(job, target):
            return
        listed = job.listed and (self.lane.scope.listing_seed or urls.site(target) == urls.site(job.url))
        via: Via = "probe" if job.via == "probe" else "redirect"
        find = Sighting(target, "page" if is_page else job.kind, via, job.id, job.depth, job.priority, listed)
        self.admit(find._replace(hops=job.hops + 1))

    def _is_no_listing(self, job: UrlRow, target: str) -> bool:
        guessed = job.via == "probe" and not LISTING_NAME.search(urls.path(target))
        page = self.frontier.lookup(job.lane_id, target)
        return guessed or (page is not None and page.reason not in (Reason.ASSET, Reason.GENERATED))

    def probe(self, announced: tuple[str, ...], guess_sitemaps: bool) -> None:
        """Queue the sitemaps that robots.txt names, and the few places where listings usually are."""
        scope = self.lane.scope
        root = scope.roots[-1]
        if scope.leaf_parent and not self.frontier.has_page_under(self.lane.id, root):
            root = root if (scope.landing or "").endswith("/") else scope.leaf_parent
        top = urls.origin(root) + "/"
        named = [url for line in announced if (url := urls.resolve(line, top))]
        self._listings(named, "robots", None, 1)
        guesses = [f"{root}llms.txt", f"{top}llms.txt"]
        if root != top and not any(url.startswith(root) for url in named):
            guesses.append(f"{root}sitemap.xml")
        if guess_sitemaps or not named:
            guesses.append(f"{top}sitemap.xml")
        if root == top and (version := version_folder(scope.landing or top)):
            guesses.append(f"{version.string[: version.end()]}sitemap.xml")
        if root == top and (guess_sitemaps or not named):
            guesses.append(f"{top}sitemap_index.xml")
        for url in guesses:
            self.admit(Sighting(url, "listing", "probe", None, 1, Priority.LISTING))

    def listing(self, job: UrlRow, listing: Listing) -> None:
        scope, strangers = self.lane.scope, 0
        unlisted = {row.id: row for row in self.frontier.listed_by(job)} if job.state == "stored" else {}
        translated: set[str] = set()
        for translations in dict.fromkeys(
            entry.translations for entry in listing.pages if entry.translations
        ):
            scope.choice.learn_translations(translations)
            unwanted = scope.choice.unwanted(translations)
            if len(unwanted) < len({url for _, url in translations}):  # or else it is the only copy
                translated |= unwanted
        if scope.listing_seed and self.lane.settings.follow_links:
            scope.cover([entry.url for entry in listing.pages])
        for entry in listing.pages:
            url = scope.at_home(entry.url)
            stranger = scope.skip_reason(url, True) is Reason.OUT_OF_SCOPE and not url.startswith(
                scope.leaf_parent or " "
            )
            strangers += stranger
            if not stranger or strangers <= _RECORDED_STRANGERS:
                priority = Priority.of_page(True, url.rstrip("/").count("/"))
                find = Sighting(url, "page", listing.format, job.id, 1, priority, True, entry.lastmod)
                if entry.url in translated and not scope.includes(url):
                    find = find._replace(reason=Reason.OTHER_LANGUAGE)
                unlisted.pop(self.admit(find), None)
        for row in unlisted.values():
            self._admission.unlist(row)
        children = [scope.at_home(entry.url) for entry in listing.listings]
        if listing.format == "llms" and not scope.listing_seed:
            children = [url for url in children if urls.site(url) == urls.site(job.url)]
        self._listings(
            [url for url in children if url != scope.landing], listing.format, job.id, job.depth + 1
        )

    def _listings(self, addresses: list[str], via: Via, found_on: int | None, depth: int) -> None:
        """A few listings, the likeliest, are read before any page. The rest must not hold the pages up."""
        words = [word for word in urls.path(self.lane.scope.roots[-1]).lower().split("/") if word]
        names = {url: re.sub(r"sitemap|\.xml|\.gz", "", urls.target(url).lower()) for url in addresses}
        hits = {url: sum(word in name for word in words) for url, name in names.items()}
        reason = Reason.TOO_DEEP if depth > limits.LISTING_DEPTH else ""
        many, best = len(hits) > _LISTINGS_BEFORE_PAGES, max(hits.values(), default=0)
        for place, url in enumerate(sorted(hits, key=lambda url: -hits[url])):
            likely = hits[url] == best and (best or not words)
            priority = Priority.LATE_LISTING if likely else Priority.UNLIKELY_LISTING
            if place < _LISTINGS_BEFORE_PAGES and (not many or hits[url] == best):
                priority = Priority.LISTING
            self.admit(Sighting(url, "listing", via, found_on, depth, priority, reason=reason))
