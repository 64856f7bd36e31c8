"""From what was read to rows of the frontier. It runs inside the transaction of its outcome."""

import re

from crawler import limits, urls
from crawler.engine import twins
from crawler.engine.admission import Admission
from crawler.models import Listing, Page
from crawler.reasons import Reason
from crawler.store.frontier import Find, Job, Priority, Via

LISTING_NAME = re.compile(r"\.(?:xml|gz|txt|rss|atom)$|sitemap|llms|/(?:feed|rss)/?$", re.IGNORECASE)
_LISTINGS_BEFORE_PAGES = 8
# A giant host's sitemaps name millions of pages that are nothing to a source.
_RECORDED_STRANGERS = 2_000
_SEEN_LINKS = 5_000


class Discovery:
    def __init__(self, admission: Admission) -> None:
        self._admission, self.admit = admission, admission.admit
        self.lane, self.frontier = admission.lane, admission.frontier

    def links(self, job: Job, page: Page) -> None:
        lane, scope, depth = self.lane, self.lane.scope, job.depth + 1
        unwanted = {url for language, url in page.translations if not scope.wants_language(language)}
        unwanted -= {url for language, url in page.translations if scope.wants_language(language)}
        for url in unwanted - {page.url}:
            if not scope.includes(url):
                self.admit(
                    Find(url, "page", "link", job.id, depth, Priority.LAST, reason=Reason.OTHER_LANGUAGE)
                )
        declared = [url for _, url in scope.chosen_editions(page)] + ([page.twin] if page.twin else [])
        fresh = [url for url in (*page.links, *declared) if url not in lane.seen_links]
        reason = Reason.NOFOLLOW if "nofollow" in page.directives else ""
        for url in fresh:
            self.admit(
                Find(url, "page", "link", job.id, depth, Priority.LINKED + min(depth, 999), reason=reason)
            )
        if len(lane.seen_links) > max(_SEEN_LINKS, 2 * len(page.links)):
            lane.seen_links.clear()
        if not reason:
            lane.seen_links.update(fresh)

    def scout(self, job: Job) -> None:
        """Markdown has no navigation, so one page of each folder is also read as HTML, for its links."""
        lane, folder = self.lane, twins.folder(job.url)
        if lane.scope.follows_links and lane.html_folders and folder not in lane.html_folders:
            lane.html_folders.add(folder)
            url = twins.page_addresses(job.url)[0] if twins.is_markdown_address(job.url) else job.url
            self.admit(Find(url, "scout", "link", job.id, job.depth, Priority.LATE_LISTING))

    def redirect(self, job: Job, target: str) -> None:
        """The target takes the place of the URL in the queue."""
        is_page = job.kind == "page" or job.is_seed
        if not is_page and job.kind == "listing" and self._is_no_listing(job, target):
            return
        listed = job.listed and (self.lane.scope.listing_seed or urls.site(target) == urls.site(job.url))
        via: Via = "probe" if job.via == "probe" else "redirect"
        find = Find(target, "page" if is_page else job.kind, via, job.id, job.depth, job.priority, listed)
        self.admit(find._replace(hops=job.hops + 1))

    def _is_no_listing(self, job: Job, target: str) -> bool:
        guessed = job.via == "probe" and not LISTING_NAME.search(urls.path(target))
        return guessed or self.frontier.lookup(job.lane_id, target) is not None

    def probe(self, announced: tuple[str, ...], guess_sitemaps: bool) -> None:
        """Queue the sitemaps that robots.txt names, and the few places where listings usually are."""
        scope = self.lane.scope
        root = scope.roots[-1]
        if scope.leaf_parent and not self.frontier.has_key_under(self.lane.id, root):
            root = root if (scope.landing or "").endswith("/") else scope.leaf_parent
        top = urls.origin(root) + "/"
        named = [url for line in announced if (url := urls.resolve(line, top))]
        self._listings(named, "robots", None, 1)
        guesses = [f"{root}llms.txt", f"{top}llms.txt"]
        if root != top and not any(url.startswith(root) for url in named):
            guesses.append(f"{root}sitemap.xml")
        if guess_sitemaps or not named:
            guesses += [f"{top}sitemap.xml", *([f"{top}sitemap_index.xml"] if root == top else [])]
        for url in guesses:
            self.admit(Find(url, "listing", "probe", None, 1, Priority.LISTING))

    def listing(self, job: Job, listing: Listing) -> None:
        scope, strangers = self.lane.scope, 0
        unlisted = {row.id: row for row in self.frontier.listed_by(job)} if job.state == "stored" else {}
        for entry in listing.pages:
            if entry.translations:
                scope.learn_translations(entry.translations)
        if scope.listing_seed and self.lane.settings.follow_links:
            scope.cover([entry.url for entry in listing.pages])
        for entry in listing.pages:
            url = scope.at_home(entry.url)
            stranger = scope.refusal(url, True) is Reason.OUT_OF_SCOPE and not url.startswith(
                scope.leaf_parent or " "
            )
            strangers += stranger
            if not stranger or strangers <= _RECORDED_STRANGERS:
                priority = Priority.LISTED + min(url.rstrip("/").count("/"), 99)
                find = Find(url, "page", listing.format, job.id, 1, priority, True, entry.lastmod)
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
        hits = {url: sum(word in urls.target(url).lower() for word in words) for url in addresses}
        reason = Reason.TOO_DEEP if depth > limits.LISTING_DEPTH else ""
        many, best = len(hits) > _LISTINGS_BEFORE_PAGES, max(hits.values(), default=0)
        for place, url in enumerate(sorted(hits, key=lambda url: -hits[url])):
            early = place < _LISTINGS_BEFORE_PAGES and (not many or hits[url] == best)
            priority = (
                Priority.LISTING
                if early
                else Priority.LATE_LISTING
                if hits[url] == best
                else Priority.LAST - 1
            )
            self.admit(Find(url, "listing", via, found_on, depth, priority, reason=reason))
