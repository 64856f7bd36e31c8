"""What a linked page shows about endless runs of URLs: traps, and parameters that carry a random token."""

from crawler.engine.outcome import Outcome
from crawler.engine.record.admission import Admission
from crawler.models import Document, Page
from crawler.reasons import Reason
from crawler.scope import tokens
from crawler.store import reading
from crawler.store.rows import Kind, Priority, Sighting, UrlRow


def note_text(admission: Admission, row: UrlRow, page: Page, outcome: Outcome) -> None:
    """Tell the lane's traps what a page that no listing vouches for has brought."""
    lane = admission.lane
    if row.listed or row.kind is not Kind.PAGE:
        return
    if isinstance(outcome.result, Document):
        text, text_hash = page.markdown, hash(tuple(chunk.text for chunk in outcome.result.chunks))
    elif outcome.reason is Reason.SOFT_404:
        text, text_hash = "", hash(page.title)
    else:  # a page that is not stored, such as a noindex list of articles, is worth its new links
        own = row.url.partition("?")[0] + "?"
        text = "\n".join(url for url in page.links if url not in lane.seen_links and own not in url)
        text_hash = hash(text)
    lane.traps.saw(row.id, row.url, row.found_on, text, text_hash)
    if "?" in row.url and isinstance(outcome.result, Document):
        _note_tokens(admission, row, page)


def _note_tokens(admission: Admission, row: UrlRow, page: Page) -> None:
    frontier, names = admission.frontier, tokens.carriers(row.url)
    for name in names:
        bare = tokens.without(row.url, {name})
        plain = frontier.lookup(row.lane_id, bare)
        bare_text = reading.stored_page(frontier.db, plain.id).markdown if plain and plain.has_copy else None
        if admission.lane.tokens.learn(name, row.url, page.markdown, bare_text):
            _drop_parameter(admission, name)


def _drop_parameter(admission: Admission, name: str) -> None:
    """Put the plain address in the place of each that has a parameter which proved to be noise."""
    lane = admission.lane
    for row in admission.frontier.with_parameter(lane.id, name):
        if row.is_seed or row.listed or not (row.queued or row.has_copy):
            continue
        admission.withdraw(row, Reason.TRAP)
        priority = Priority.of_page(False, row.depth)
        admission.add(
            Sighting(lane.tokens.stripped(row.url), Kind.PAGE, row.via, row.found_on, row.depth, priority)
        )
