"""The command that deals with a note, written so that it can be pasted into a shell."""

import os
import shlex
from collections.abc import Sequence

from crawler.notes import Note, NoteKind
from crawler.reasons import TRANSIENT, Reason
from crawler.store.database import StrPath
from crawler.store.status import SourceStatus

DEFAULT_DB = "crawl.db"
_MOST_NAMED = 5
WORTH_RETRYING = TRANSIENT | {Reason.HTTP_ERROR, Reason.MAINTENANCE}
"""Failures that may be over by now. The others need something changed first."""


def command_line(db: StrPath, *words: str) -> str:
    """`crawler` with these words, on this database, quoted for a shell."""
    database = [] if os.fspath(db) == DEFAULT_DB else ["--db", os.fspath(db)]
    return shlex.join(["crawler", *words, *database])


def command_for(note: Note, sources: Sequence[SourceStatus], db: StrPath) -> str:
    """What mends the note for these sources, or else shows the URLs behind it. The worst source is first."""
    worst = sources[0]
    # A command that changes a setting or deletes pages must name its sources.
    named = [word for source in sources for word in ("--source", source.name)]
    # Any other does no harm to the rest, so a long list of names is left out.
    few_named = named if len(sources) <= _MOST_NAMED else []
    match note.kind:
        case NoteKind.CUT_SHORT:
            limit = max(2 * note.count, *(source.stored + source.waiting for source in sources))
            words = ["crawl", *named, "--max-pages", str(limit)]
        case NoteKind.HELD:
            words = ["refresh", *named, "--prune"]
        case NoteKind.RENDER_OFF | NoteKind.UNRENDERED:
            words = ["crawl", *named, "--render", "auto"]
        case NoteKind.INCOMPLETE | NoteKind.SELECTOR_UNMATCHED | NoteKind.LITTLE_TEXT:
            words = ["extract", worst.gap_examples[note.kind], "--source", worst.name]
        case NoteKind.NO_LINKS:
            words = ["crawl", *named, "--render", "always"]
        case NoteKind.OTHER_LANGUAGES:
            words = ["crawl", *named, "--lang", "all"]
        case NoteKind.OTHER_VERSIONS:
            words = ["crawl", *named, "--versions", "all"]
        case NoteKind.VERSION_NOT_FOUND:
            words = ["crawl", *named, "--dry-run", "--versions", "all"]
        case NoteKind.NARROW_SEED | NoteKind.SMALL_SECTION:
            words = ["crawl", note.detail]
        case NoteKind.LISTED_ELSEWHERE:
            words = ["why", note.detail]
        case NoteKind.SEED_NOT_STORED if note.reason not in (*WORTH_RETRYING, Reason.ROBOTS):
            words = ["why", worst.seed]
        case NoteKind.SEED_NOT_STORED | NoteKind.HOST_WAITING | NoteKind.HOST_SET_ASIDE:
            words = ["crawl", *few_named, "--retry-failed"]
        case NoteKind.FAILED | NoteKind.STALE | NoteKind.LISTING_NOT_READ if note.reason in WORTH_RETRYING:
            words = ["crawl", *few_named, "--retry-failed"]
        case NoteKind.EXPIRED:
            words = ["refresh", *few_named]
        case NoteKind.UNFINISHED if worst.last_run and worst.last_run["command"] == "refresh":
            words = ["refresh", *few_named]
        case NoteKind.UNFINISHED | NoteKind.SETTING_MISSING | NoteKind.TEXT:
            words = ["crawl", *few_named]
        case NoteKind.NEEDS_BROWSER | NoteKind.NEEDS_PDF:
            words = ["crawl", *few_named]
        case _:
            words = ["export", "urls", *few_named, *(["--reason", note.reason] if note.reason else [])]
    return command_line(db, *words)
