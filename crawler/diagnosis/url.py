"""The state of a URL or a source, in sentences that a user can act on."""

import sqlite3
from dataclasses import dataclass

from crawler import urls
from crawler.errors import install_command
from crawler.reasons import Reason
from crawler.seeds import parse_seed
from crawler.store import sources
from crawler.store.documents import Documents
from crawler.store.frontier import Frontier, UrlRow
from crawler.store.status import FEW_PAGES, SourceStatus
from crawler.wording import count as counted
from crawler.wording import iso

_FOUND = {
    "seed": "it is the seed",
    "probe": "listings are often at this address",
    "robots": "robots.txt names it",
    "sitemap": "listed in {}",
    "llms": "listed in {}",
    "link": "linked from {}",
    "redirect": "{} redirects to it",
}
_EXPECTED_SKIPS = frozenset({Reason.ASSET, Reason.TWIN, Reason.REDIRECT, Reason.GENERATED})


@dataclass(frozen=True)
class Fate:
    """What became of a URL in one source."""

    url: str
    source: str
    country: str | None
    state: str  # waiting, stored, skipped or failed
    reason: str | None
    explanation: str
    found: str
    visited_at: str | None
    due_at: str | None


def why(db: sqlite3.Connection, typed: str) -> list[Fate]:
    url, frontier, fates = parse_seed(typed).url, Frontier(db), []
    for source in sources.all_sources(db):
        for lane in sources.lanes_of(db, source.id):
            job = frontier.lookup(lane.id, url) or frontier.lookup(lane.id, url, "listing")
            if job := job or _same_site(frontier, lane, url):
                parent = frontier.get(job.found_on) if job.found_on else None
                found = _FOUND["sitemap" if job.listed and job.via == "link" else job.via]
                fate = Fate(
                    *(job.url, source.name, lane.country or None, job.state, job.reason or None),
                    *(_sentence(db, job), found.format(parent.url if parent else "a page that is gone")),
                    *(iso(moment) if moment else None for moment in (job.visited_at, job.due_at)),
                )
                fates.append(fate)
    # The source that it belongs to says more than those that merely link to it.
    return sorted(fates, key=lambda fate: fate.reason in (Reason.OUT_OF_SCOPE, Reason.NOT_LISTED))


def _same_site(frontier: Frontier, lane: sources.StoredLane, url: str) -> UrlRow | None:
    """Links to a site's http or www form are recorded under the form that its seed landed on."""
    landing = (lane.scope or {}).get("scope", {}).get("landing")
    if landing and urls.site(landing) == urls.site(url):
        return frontier.lookup(lane.id, urls.origin(landing) + urls.target(url))
    return None


def _sentence(db: sqlite3.Connection, job: UrlRow) -> str:
    detail = f" ({job.detail})" if job.detail else ""
    advice = f"{Reason(job.reason).advice}{detail}" if job.reason else ""
    if job.reason == Reason.REDIRECT and not job.has_copy:
        end = Frontier(db).redirect_chain(job)[-1]
        ending = _sentence(db, end) if end.reason != Reason.REDIRECT else ""
        return f"It redirects to {job.detail if end is job else end.url}. {ending}".strip()
    if job.state == "waiting":
        return f"Waiting: {advice}." if advice else "Waiting for its turn; crawler crawl continues."
    if job.state != "stored":
        return f"{job.state.capitalize()}: {advice}."
    if job.kind == "listing":
        return f"Read as a listing{detail}." + (f" The last visit failed: {advice}." if advice else "")
    original = Documents(db).alias_of(job.id)
    stored = f"Stored as an alias of {original}, which has the same content." if original else "Stored."
    return f"{stored} This copy is stale: {advice}." if advice else stored


def attention(status: SourceStatus) -> list[str]:
    """What is wrong with a source, worst first. Empty when all is well."""
    lines = list(status.notes)
    if status.held:
        lines.append(
            f"{counted(status.held, 'removal')} held, as they look like a broken deploy;"
            " a refresh a day later applies them, or crawler refresh --prune does now"
        )
    if (
        status.pages < FEW_PAGES
        and not status.waiting
        and not status.notes
        and (cause := _thin_cause(status))
    ):
        lines.append(f"{'only ' + counted(status.pages, 'page') if status.pages else 'no pages'}: {cause}")
    else:
        lines += [_problem(count, "URL", "failed", why) for why, count in status.failed.most_common(3)]
    if status.stale and not status.held and not status.notes:
        reason, count = status.stale.most_common(1)[0]
        lines.append(_problem(status.stale.total(), "page", "stale", reason))
    for reason, extra in ((Reason.NEEDS_BROWSER, "browser"), (Reason.NEEDS_PDF, "pdf")):
        if count := status.skipped[reason]:
            chromium = " and install Chromium" if extra == "browser" else ""
            lines.append(
                f"{counted(count, 'page')} waiting for the {extra} extra ({reason}):"
                f" {install_command(extra)}{chromium}, then crawl again"
            )
    return lines + [
        _problem(count, "listing", "not read", why) for why, count in status.listing_problems.items()
    ]


def left_out(status: SourceStatus) -> list[str]:
    """What was skipped on purpose, though a user might want it."""
    lines = []
    for reason, labels, noun, flag in (
        (Reason.OTHER_LANGUAGE, status.other_languages, "languages", "--lang"),
        (Reason.OTHER_VERSION, status.other_versions, "versions", "--versions"),
    ):
        if labels or status.skipped[reason]:
            named = f" ({', '.join(labels[:8])}{', ...' if len(labels) > 8 else ''})" if labels else ""
            lines.append(f"other {noun} left out{named}; {flag} all keeps them")
    if status.pages >= FEW_PAGES and status.outside > 4 * status.pages:
        lines.append(
            f"the seed redirects to a small section, and {counted(status.outside, 'link')} lead outside it;"
            f" try the wider seed {status.wider_seed}"
        )
    wishes = (Reason.ROBOTS, Reason.NOINDEX, Reason.NOAI, Reason.NOFOLLOW, Reason.TRAP)
    return lines + [_problem(n, "URL", "skipped", why) for why in wishes if (n := status.skipped[why])]


def _thin_cause(status: SourceStatus) -> str | None:
    """Why a source has next to nothing: the fate of its seed, or else of most of its links."""
    if status.seed_reason and status.seed_reason not in (Reason.NEEDS_BROWSER, Reason.NEEDS_PDF):
        return f"the seed was not stored ({status.seed_reason}): {Reason(status.seed_reason).advice}"
    unstored = status.skipped + status.failed
    causes = [(why, count) for why, count in unstored.most_common() if why not in _EXPECTED_SKIPS]
    if status.listed_elsewhere:
        return (
            f"its listings name another host, as in {status.listed_elsewhere}; seed that one if it is right"
        )
    if status.pages == status.found == 1 and status.seed.endswith("/"):
        return "it has no links and no listing was found; if scripts build its menu, pass --render always"
    if not causes or (status.failed and causes[0][0] in status.failed):
        return None if status.pages or causes else "the seed leads to no page"
    reason, count = causes[0]
    if reason == Reason.OUT_OF_SCOPE and status.wider_seed:
        return f"{counted(status.outside, 'link')} outside its scope; try the wider seed {status.wider_seed}"
    if reason in (Reason.NEEDS_BROWSER, Reason.NEEDS_PDF) or (status.pages and count < FEW_PAGES):
        return None
    return _problem(count, "URL", "skipped", reason)


def _problem(count: int, noun: str, state: str, reason: str) -> str:
    return f"{counted(count, noun)} {state} ({reason}): {Reason(reason).advice}"
