"""An OpenAPI file that a viewer's page shows is stored as that page, and not a second time.

The file's row names the page in its `detail`, and is queued again once that page no longer shows it.
"""

from crawler import urls
from crawler.engine.record.admission import Admission
from crawler.models import Page
from crawler.reasons import Reason
from crawler.store.rows import Kind, Priority, Sighting, UrlRow, Via


def absorb_specs(admission: Admission, row: UrlRow, page: Page) -> None:
    """Set aside the files that a newly stored page shows."""
    frontier = admission.frontier
    shown = [url for url in map(urls.resolve, page.specs) if url and url != row.url]
    if row.has_copy:
        release_specs(admission, row, still_shown=shown)
    for url in shown:
        seen = Sighting(url, Kind.PAGE, Via.LINK, row.id, row.depth + 1, Priority.LINKED)
        frontier.add(row.lane_id, seen._replace(reason=Reason.IN_VIEWER))
    for spec in frontier.at(row.lane_id, shown):
        if not spec.is_seed and spec.via is not Via.SEED:
            admission.withdraw(spec, Reason.IN_VIEWER, row.url)


def release_specs(admission: Admission, row: UrlRow, still_shown: list[str]) -> None:
    """Let the files that a page showed be pages of their own, if the source wants them."""
    for spec in admission.frontier.with_reason(row.lane_id, [Reason.IN_VIEWER]):
        if spec.detail != row.url or spec.url in still_shown:
            continue
        if reason := admission.lane.scope.skip_reason(spec.url, spec.listed):
            admission.frontier.mark_skipped(spec, reason)
        elif spec.listed or spec.found_on != row.id:
            admission.queue(spec, Priority.of_page(spec.listed, spec.depth))
        else:  # nothing else is known to lead to it, but a later link may
            admission.frontier.mark_skipped(spec, Reason.ASSET)
