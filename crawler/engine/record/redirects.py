"""A redirect is followed through the frontier: its target gets a row of its own, and passes every check."""

from crawler import limits
from crawler.engine.record.admission import Admission
from crawler.engine.record.discovery import Discovery
from crawler.models import Failure, Redirect
from crawler.reasons import INTERSTITIALS, MISSING, Reason
from crawler.scope import detours
from crawler.store.frontier import Frontier
from crawler.store.rows import Kind, UrlRow, Via


def follow_redirect(
    admission: Admission, discovery: Discovery, row: UrlRow, redirect: Redirect
) -> Redirect | Failure:
    """Queue a redirect's target, unless it leads to a login, round in a loop or on for too long."""
    target = redirect.target
    if len(target) > limits.URL_LENGTH or row.hops >= limits.REDIRECTS:
        return Failure(Reason.BAD_REDIRECT, f"over {limits.REDIRECTS} redirects, or to a very long address")
    # A login within the scope is fetched, and known by its form.
    is_unfetched = not row.is_seed and admission.lane.scope.skip_reason(target, row.listed)
    is_errand = redirect.is_temporary or detours.has_way_back(target)
    if is_unfetched and is_errand and detours.names_a_login(target, row.url):
        return Failure(Reason.LOGIN, target.partition("?")[0])
    if _closes_a_loop(admission, row, target):
        return Failure(Reason.BAD_REDIRECT, "a loop")
    discovery.redirect(row, target)
    if not row.listed and row.kind is Kind.PAGE:
        admission.lane.traps.saw_redirect(row.url, target)
    return redirect


def _closes_a_loop(admission: Admission, row: UrlRow, target: str) -> bool:
    """Whether this pass has seen the target lead back. Steps of earlier passes are asked again."""
    known = admission.frontier.lookup(row.lane_id, target, row.kind)
    chain = admission.frontier.redirect_chain(known) if known else []
    others = [step for step in chain if step.id != row.id]
    if len(others) == len(chain) or any(step.queued for step in others):
        return False
    unchecked = [step for step in others if not admission.lane.has_visited(step)]
    for step in unchecked:
        admission.queue(step, row.priority)
    return not unchecked


def drop_past_notices(frontier: Frontier, lane_id: int) -> None:
    """Forget each maintenance notice or login form that pages once redirected to, and no longer do.

    Sites go on serving these, so they would count as failed URLs for good.
    """
    for row in frontier.with_reason(lane_id, INTERSTITIALS):
        if row.via is Via.REDIRECT and not (row.has_copy or row.listed) and _is_detour_over(frontier, row):
            frontier.drop_unread(row)


def _is_detour_over(frontier: Frontier, row: UrlRow) -> bool:
    """Whether a URL whose redirects led to this row has since answered for itself."""
    for _ in range(row.hops):
        if row.found_on is None or (step := frontier.get(row.found_on)) is None:
            return False
        if not step.queued and step.reason in (None, *MISSING):
            return True
        row = step
    return False
