"""What there is to say about one source: what needs attention, and what was left out on purpose.

To say something new, add a `NoteKind` with its sentence and yield its `Note` here. `commands.py` gives it a
command of its own, if listing its URLs is not enough.
"""

from collections.abc import Iterator
from dataclasses import replace

from crawler import urls
from crawler.notes import Note, NoteKind
from crawler.reasons import FAILURES, Reason
from crawler.store.status import FEW_PAGES, SourceStatus
from crawler.wording import some, tally

# Every site has a few dead entries and blank pages. From this share on, something is broken.
_TELLING_SHARE = 0.25
_EXPECTED_SKIPS = frozenset({Reason.ASSET, Reason.TWIN, Reason.IN_VIEWER, Reason.REDIRECT, Reason.GENERATED})
_NEEDS_EXTRA = frozenset({Reason.NEEDS_BROWSER, Reason.NEEDS_PDF})
_DELIBERATE_SKIPS = (Reason.ROBOTS, Reason.NOINDEX, Reason.NOAI, Reason.NOFOLLOW, Reason.TRAP)
# These kinds count stored pages. The others count what is not stored.
_ABOUT_COPIES = frozenset({NoteKind.HELD, NoteKind.STALE, NoteKind.EXPIRED}) | {
    *(NoteKind.UNRENDERED, NoteKind.INCOMPLETE, NoteKind.SELECTOR_UNMATCHED, NoteKind.LITTLE_TEXT)
}
_MOST_LABELS = 8


def attention(status: SourceStatus) -> list[Note]:
    """What is wrong with a source, worst first. Empty when all is well, or while it is paused."""
    if status.paused:
        return []
    notes = [*status.run_notes, *_unfinished(status), *_missing_pages(status), *_old_copies(status)]
    notes += [*_missing_extras(status), *_gaps(status), *_unread_listings(status)]
    if not (notes or status.pages or status.running):
        notes.append(Note(NoteKind.NO_PAGE, pages=0))
    return sorted(notes, key=lambda note: (-harm(note, status), note.kind.rank))


def left_out(status: SourceStatus) -> list[Note]:
    """What was skipped on purpose, though a user might want it."""
    notes = []
    if status.other_languages or status.skipped[Reason.OTHER_LANGUAGE]:
        notes.append(Note(NoteKind.OTHER_LANGUAGES, detail=some(status.other_languages, _MOST_LABELS)))
    if status.other_versions or status.skipped[Reason.OTHER_VERSION]:
        notes.append(Note(NoteKind.OTHER_VERSIONS, detail=some(status.other_versions, _MOST_LABELS)))
    if status.wider_seed and status.pages >= FEW_PAGES and status.outside > 4 * status.pages:
        notes.append(Note(NoteKind.SMALL_SECTION, status.outside, detail=status.wider_seed))
    skips = (reason for reason in _DELIBERATE_SKIPS if status.skipped[reason])
    return notes + [Note(NoteKind.SKIPPED, status.skipped[reason], reason) for reason in skips]


def is_grave(note: Note, status: SourceStatus) -> bool:
    """Whether a note tells why a source has no page, or why it could not be crawled to its end."""
    return note in status.run_notes or not (status.pages or note.kind is NoteKind.UNFINISHED)


def harm(note: Note, status: SourceStatus) -> float:
    """How much of a source a note concerns: a share up to 1, or more where the source has next to nothing."""
    if is_grave(note, status):
        return 2 if status.pages else 3
    if note.pages is not None:
        return 1
    copies = max(status.stored, status.pages)
    return note.count / max(copies if note.kind in _ABOUT_COPIES else copies + note.count, note.count, 1)


def listing_state(status: SourceStatus) -> str:
    """How much of its sitemaps and llms.txt a source has stored, or why that is not known."""
    if urls.is_file(status.seed):
        return "a local folder"
    unread = f"not read: {tally(status.listing_problems)}" if status.listing_problems else ""
    if status.listed:
        return f"{status.listed_stored:,} of {status.listed:,} stored" + (f"; {unread}" if unread else "")
    if unread:
        return unread
    if status.pages and not status.queued_listings:
        return "no sitemap or llms.txt"
    if failure := next((note.reason for note in status.run_notes if note.reason), status.seed_reason):
        return f"not read: {failure}"
    return "not read yet" if status.queued or status.queued_listings else "no sitemap or llms.txt"


def _unfinished(status: SourceStatus) -> Iterator[Note]:
    to_visit = status.queued + status.queued_listings
    if to_visit and not status.running and not status.run_notes:
        cause = status.stopped_by.explanation if status.stopped_by else ""
        yield Note(NoteKind.UNFINISHED, to_visit, detail=cause)


def _missing_pages(status: SourceStatus) -> Iterator[Note]:
    is_settled = not (status.waiting or status.queued_listings or status.run_notes)
    if status.pages < FEW_PAGES and is_settled and (cause := _why_so_few(status)):
        yield replace(cause, pages=status.pages)
        return
    for reason, count in status.failed.items():
        yield Note(NoteKind.FAILED, count, Reason(reason))
    if _is_telling(status.listed_missing, status.listed):
        commonest = max(Reason.NOT_FOUND, Reason.SOFT_404, key=lambda reason: status.skipped[reason])
        yield Note(NoteKind.LISTED_MISSING, status.listed_missing, commonest)
    empty = status.skipped[Reason.EMPTY]
    if _is_telling(empty, empty + status.stored + status.waiting):
        yield Note(NoteKind.SKIPPED, empty, Reason.EMPTY)


def _is_telling(count: int, whole: int) -> bool:
    return count >= max(FEW_PAGES, _TELLING_SHARE * whole)


def _why_so_few(status: SourceStatus) -> Note | None:
    """Why a source has next to nothing: the fate of its seed, or else of most of its links.

    None where another note says it, or where the site may really be that small.
    """
    if status.pages and urls.is_file(status.seed):
        return None  # a folder is listed whole, so no page can have been overlooked
    if status.seed_reason in _NEEDS_EXTRA:
        return None
    if status.seed_reason:
        return Note(NoteKind.SEED_NOT_STORED, reason=Reason(status.seed_reason))
    if status.listed_elsewhere:
        return Note(NoteKind.LISTED_ELSEWHERE, detail=status.listed_elsewhere)
    if status.pages == status.found == 1 and status.seed.endswith("/") and not status.listing_problems:
        return Note(NoteKind.NO_LINKS)
    unstored = (status.skipped + status.failed).most_common()
    causes = [(Reason(reason), count) for reason, count in unstored if reason not in _EXPECTED_SKIPS]
    if not causes:
        return None
    reason, count = causes[0]
    if reason is Reason.OUT_OF_SCOPE and status.wider_seed:
        return Note(NoteKind.NARROW_SEED, status.outside, detail=status.wider_seed)
    said_elsewhere = reason in status.failed or reason in _NEEDS_EXTRA
    if said_elsewhere or (status.pages and count < FEW_PAGES):
        return None
    return Note(NoteKind.SKIPPED, count, reason)


def _old_copies(status: SourceStatus) -> Iterator[Note]:
    # A hold or a host that is down makes copies stale, and its own note says so.
    if status.held:
        yield Note(NoteKind.HELD, status.held)
    explained = {note.reason for note in status.run_notes}
    for reason, count in status.stale.items():
        if reason not in explained and not (status.held and reason not in FAILURES):
            yield Note(NoteKind.STALE, count, Reason(reason))
    is_being_visited = status.running or (status.stopped_by and status.queued) or any(explained)
    if not is_being_visited and status.expired - status.stale.total() > status.stored / 2:
        yield Note(NoteKind.EXPIRED, status.expired)


def _missing_extras(status: SourceStatus) -> Iterator[Note]:
    if shells := status.skipped[Reason.NEEDS_BROWSER]:
        kind = NoteKind.RENDER_OFF if status.render == "never" else NoteKind.NEEDS_BROWSER
        yield Note(kind, shells, Reason.NEEDS_BROWSER)
    if files := status.skipped[Reason.NEEDS_PDF]:
        yield Note(NoteKind.NEEDS_PDF, files, Reason.NEEDS_PDF)


def _gaps(status: SourceStatus) -> Iterator[Note]:
    for kind, count in status.gaps.items():
        # On a few pages, most of the text may well be comments or legal notices.
        if kind != NoteKind.LITTLE_TEXT or _is_telling(count, status.stored) or count == status.stored:
            yield Note(NoteKind(kind), count)


def _unread_listings(status: SourceStatus) -> Iterator[Note]:
    for reason, count in status.listing_problems.items():
        yield Note(NoteKind.LISTING_NOT_READ, count, Reason(reason))
