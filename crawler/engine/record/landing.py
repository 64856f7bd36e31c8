"""What one visit teaches its lane: where the seed leads, its editions, twins and traps, and what to visit."""

from crawler import urls
from crawler.engine import outcome as policy
from crawler.engine import twins
from crawler.engine.outcome import Outcome, Result
from crawler.engine.record.admission import Admission
from crawler.engine.record.discovery import Discovery
from crawler.models import Document, Failure, Listing, Page
from crawler.reasons import Reason
from crawler.scope import SCOPE_REASONS
from crawler.store.frontier import Priority, UrlRow

# Such a page stands in for another, so it says nothing about the site.
_INTERSTITIALS = (Reason.BOT_WALL, Reason.LOGIN)


class Lessons:
    def __init__(self, admission: Admission, discovery: Discovery) -> None:
        self._admission, self._discovery = admission, discovery
        self._lane, self._scope = admission.lane, admission.lane.scope

    def judge(self, job: UrlRow, outcome: Outcome) -> Result:
        """Learn where a page lies. It may prove not to belong to the source after all."""
        page, result = outcome.page, outcome.result
        if isinstance(result, Listing) or outcome.reason is Reason.REDIRECT:
            return result
        if page is None or outcome.reason in _INTERSTITIALS:
            if job.is_seed:
                self._land_without_page(job, outcome)
            return result
        if job.is_seed and job.via != "seed" and self._scope.is_retired(page):
            return Failure(Reason.RETIRED)
        if refusal := self._place(job, page, outcome):
            return Failure(refusal)
        if isinstance(result, Document) and self._lane.bans.cover_content(job.lane_id, result):
            return Failure(Reason.FORGOTTEN)
        return result

    def follow(self, job: UrlRow, outcome: Outcome, verdict: Result) -> None:
        """Queue what a page leads to. This comes after it is stored, since it can change that row too."""
        reason = verdict.reason if isinstance(verdict, Failure) else None
        queued = self._admission.newly_queued
        is_foreign = reason in SCOPE_REASONS and reason is not outcome.reason and not job.is_seed
        if (
            outcome.page
            and not is_foreign
            and reason not in (*_INTERSTITIALS, Reason.REDIRECT, Reason.RETIRED)
        ):
            self._note_twins(job, outcome.page, outcome)
            self._note_text(job, outcome.page, outcome)
            self._discovery.links(job, outcome.page)
        if job.kind == "scout":
            paid = is_foreign or self._admission.newly_queued > queued
            self._lane.barren_scouts = 0 if paid else self._lane.barren_scouts + 1
        if job.priority <= Priority.LISTING and reason is not Reason.RETIRED:
            self._probe(job, outcome)

    def _place(self, job: UrlRow, page: Page, outcome: Outcome) -> Reason | None:
        scope = self._scope
        if job.is_seed and outcome.reason is Reason.SOFT_404:
            self._land_without_page(job, outcome)
        elif job.is_seed:
            scope.land(job.url, page)
        elif scope.choice.learn(page):
            self._admission.withdraw_other_editions()
            self._lane.save(self._admission.frontier.db)
        # The seed's own page gives way only to an edition that was asked for in its place.
        return None if job.is_seed and not scope.choice.asked_for(page) else scope.page_skip_reason(page)

    def _land_without_page(self, job: UrlRow, outcome: Outcome) -> None:
        scope = self._scope
        if scope.landing is None and outcome.reason is not Reason.PRIVATE_ADDRESS:
            # The scope follows a redirect only to where something was found, or along the same path.
            moved_whole = urls.path(job.url).rstrip("/") == urls.path(scope.seed).rstrip("/")
            scope.land(job.url if moved_whole else scope.seed, None)

    def _note_twins(self, job: UrlRow, page: Page, outcome: Outcome) -> None:
        lane = self._lane
        if page.twin:
            lane.twins.learn(job.url, page.twin)
            if isinstance(outcome.result, Document):
                self._admission.pairing.declare(job, page.twin)
        if job.kind == "scout":
            self._hear_scout(job, outcome)
        elif page.format == "html" and lane.html_folders is not None:
            lane.html_folders.add(twins.folder(job.url))
        elif page.format == "markdown" and job.listed and outcome.twin != "":
            self._discovery.scout(job)

    def _hear_scout(self, scout: UrlRow, outcome: Outcome) -> None:
        """The HTML shows where a twin's page is, and may say what the twin cannot."""
        frontier = self._admission.frontier
        row = frontier.get(scout.found_on or 0)
        while row and row.kind == "scout":  # the steps of its redirects
            row = frontier.get(row.found_on or 0)
        if row is None or twins.stem(row.url) != twins.stem(scout.url):
            return
        is_opt_out = outcome.reason in policy.OPT_OUTS
        if twins.is_markdown_address(row.url) and (is_opt_out or outcome.reason is Reason.TWIN):
            self._admission.pairing.readdress(row, scout.url)
        if is_opt_out and outcome.reason and (row := frontier.get(row.id)):
            self._admission.withdraw(row, outcome.reason)
            frontier.update(row.id, twin="")

    def _note_text(self, job: UrlRow, page: Page, outcome: Outcome) -> None:
        if job.listed or job.kind != "page":
            return
        if isinstance(outcome.result, Document):
            text, text_hash = page.markdown, hash(tuple(chunk.text for chunk in outcome.result.chunks))
        elif outcome.reason is Reason.SOFT_404:
            text, text_hash = "", hash(page.title)
        else:  # a page that is not stored, such as a noindex list of articles, is worth its new links
            own = job.url.partition("?")[0] + "?"
            text = "\n".join(url for url in page.links if url not in self._lane.seen_links and own not in url)
            text_hash = hash(text)
        self._lane.traps.saw(job.id, job.url, job.found_on, text, text_hash)

    def _probe(self, job: UrlRow, outcome: Outcome) -> None:
        """Look for listings once the seed has landed, and again if one that was announced is not there."""
        lane, scope = self._lane, self._scope
        announced_in_vain = job.via == "robots" and outcome.reason not in (None, Reason.REDIRECT)
        if scope.landing is None or scope.listing_seed or (lane.probed and not announced_in_vain):
            return
        if job.is_seed and outcome.reason is Reason.REDIRECT:
            return
        lane.probed = True
        robots = self._admission.door.known_robots(scope.landing, lane.profile)
        self._discovery.probe(robots.sitemaps if robots else (), announced_in_vain)
