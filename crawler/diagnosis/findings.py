"""The notes of many sources, grouped so that each thing is said once, and worst first."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from crawler.diagnosis.commands import DEFAULT_DB, command_for
from crawler.diagnosis.source import attention, harm, is_grave, left_out
from crawler.notes import Note, NoteKind
from crawler.reasons import Reason
from crawler.store.database import StrPath
from crawler.store.status import SourceStatus

_Member = tuple[Note, SourceStatus]


@dataclass(frozen=True)
class Finding:
    """One thing to say about one or more sources, with the command that deals with it."""

    message: str
    command: str  # ready for a shell
    sources: tuple[str, ...]  # the worst first
    kind: NoteKind
    reason: Reason | None
    grave: bool  # these sources have no page, or stopped short, so a summary names them all


def problems(statuses: Iterable[SourceStatus], db: StrPath = DEFAULT_DB) -> list[Finding]:
    """What needs attention, worst first. `db` is the database as the commands are to name it."""
    return _grouped(statuses, attention, db)


def omissions(statuses: Iterable[SourceStatus], db: StrPath = DEFAULT_DB) -> list[Finding]:
    """What was left out on purpose."""
    return _grouped(statuses, left_out, db)


def worst_first(statuses: Iterable[SourceStatus]) -> list[SourceStatus]:
    """The sources by how much of each is affected, then the healthy by size, then the paused."""

    def place(status: SourceStatus) -> tuple[float, bool, bool, int]:
        harms = [harm(note, status) for note in attention(status)]
        return -max(harms, default=0), not harms, status.paused, -status.pages

    return sorted(statuses, key=place)


def _grouped(
    statuses: Iterable[SourceStatus], notes_of: Callable[[SourceStatus], list[Note]], db: StrPath
) -> list[Finding]:
    members = [(note, status) for status in statuses for note in notes_of(status)]
    members.sort(key=lambda member: (-harm(*member), member[0].kind.rank, -member[0].count))
    # A group takes the place of its worst member.
    groups: defaultdict[tuple[bool, Note], list[_Member]] = defaultdict(list)
    for note, status in members:
        groups[is_grave(note, status), note.essence()].append((note, status))
    return [_finding(group, grave, db) for (grave, _), group in groups.items()]


def _finding(members: list[_Member], grave: bool, db: StrPath) -> Finding:
    note = _merged([note for note, _ in members])
    sources = {status.name: status for _, status in members}
    command = command_for(note, list(sources.values()), db)
    return Finding(str(note), command, tuple(sources), note.kind, note.reason, grave)


def _merged(notes: list[Note]) -> Note:
    """One note for several that say the same. Counts are summed, and particulars that differ are dropped."""
    first = notes[0]
    return replace(
        first,
        count=sum(note.count for note in notes) if first.kind.noun else first.count,
        host=first.host if all(note.host == first.host for note in notes) else "",
        detail=first.detail if all(note.detail == first.detail for note in notes) else "",
        until=first.until if all(note.until == first.until for note in notes) else None,
    )
