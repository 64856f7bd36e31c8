"""What there is to say about a source, as values. They are stored and grouped as such, and worded last."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum

from crawler import wording
from crawler.reasons import Reason


class NoteKind(StrEnum):
    """One thing that can be said about a source, with its sentence. They are listed worst first.

    A sentence may use the fields of `Note`, and also `{advice}` for its reason, `{aside}` for its detail
    in brackets, and `{counted}` for its count with the kind's noun.
    """

    sentence: str
    noun: str

    def __new__(cls, value: str, sentence: str = "", noun: str = "") -> "NoteKind":
        member = str.__new__(cls, value)
        member._value_ = value
        member.sentence, member.noun = sentence, noun
        return member

    # Why a run stopped short. The engine saves one of these with the source.
    SETTING_MISSING = "setting_missing", "it is waiting: {detail}"
    HOST_SET_ASIDE = "host_set_aside", "{host} is waiting{aside}, and is only probed until {until}: {advice}"
    HOST_WAITING = "host_waiting", "{host} is waiting{aside}: {advice}"
    VERSION_NOT_FOUND = "version_not_found", "the version {detail} was asked for, and was not found"
    CUT_SHORT = "cut_short", "it was cut short at --max-pages {count}; a higher limit goes further"
    TEXT = "text", "{detail}"


@dataclass(frozen=True)
class Note:
    """One fact about a source. Its kind's sentence shows which of the other fields it needs."""

    kind: NoteKind
    count: int = 0
    reason: Reason | None = None
    host: str = ""
    detail: str = ""
    until: float | None = None  # seconds since the epoch
    country: str = ""  # filled in as it is read, for a source that is crawled from several

    def __str__(self) -> str:
        sentence = self.kind.sentence.format(
            count=self.count,
            counted=wording.count(self.count, self.kind.noun),
            reason=self.reason,
            advice=self.reason.advice if self.reason else "",
            host=self.host or "the host",
            detail=self.detail,
            aside=f" ({self.detail})" if self.detail else "",
            until=wording.iso(self.until) if self.until else "it answers",
        )
        return f"{self.country}: {sentence}" if self.country else sentence

    def to_json(self) -> str:
        return json.dumps({name: value for name, value in asdict(self).items() if value})

    @classmethod
    def from_stored(cls, stored: str) -> "Note":
        """Read what `to_json` wrote. Any other text is a note that says just that."""
        try:
            values = json.loads(stored)
            reason = Reason(values["reason"]) if "reason" in values else None
            return cls(**values | {"kind": NoteKind(values["kind"]), "reason": reason})
        except (ValueError, TypeError, KeyError):
            return cls(NoteKind.TEXT, detail=stored)
