"""What there is to say about a source, as values. They are stored and grouped as such, and worded last."""

import json
from dataclasses import asdict, dataclass, replace
from enum import StrEnum

from crawler import wording
from crawler.errors import install_command
from crawler.reasons import Reason


class NoteKind(StrEnum):
    """One thing that can be said about a source, with its sentence. The graver kinds come first.

    A sentence may use the fields of `Note`, and also `{advice}` for its reason, `{aside}` for its detail
    in brackets, and `{counted}` for its count with the kind's noun.
    """

    sentence: str
    noun: str
    rank: int

    def __new__(cls, value: str, sentence: str = "", noun: str = "") -> "NoteKind":
        member = str.__new__(cls, value)
        member._value_ = value
        member.sentence, member.noun, member.rank = sentence, noun, len(cls.__members__)
        return member

    # Why a run stopped short. The engine saves one of these with the source.
    SETTING_MISSING = "setting_missing", "it is waiting: {detail}"
    HOST_SET_ASIDE = "host_set_aside", "{host} is waiting{aside}, and is only probed until {until}: {advice}"
    HOST_WAITING = "host_waiting", "{host} is waiting{aside}: {advice}"
    VERSION_NOT_FOUND = "version_not_found", "the version {detail} was asked for, and was not found"
    CUT_SHORT = "cut_short", "it was cut short at --max-pages {count}; a higher limit goes further"
    TEXT = "text", "{detail}"

    # Why a source has next to nothing.
    SEED_NOT_STORED = "seed_not_stored", "the seed was not stored ({reason}): {advice}"
    NO_PAGE = "no_page", "the seed leads to no page"
    LISTED_ELSEWHERE = (
        "listed_elsewhere",
        "its sitemap or llms.txt names another host, as in {detail}; seed that one if it is right",
    )
    NARROW_SEED = "narrow_seed", "{counted} outside its scope; try the wider seed {detail}", "link"
    NO_LINKS = "no_links", "it has no links and no sitemap; if scripts build its menu, pass --render always"

    # What is missing or out of date.
    HELD = (
        "held",
        "{counted} held, as they look like a broken deploy; the pages stay for now, and if they are really"
        " gone, --prune removes them",
        "removal",
    )
    FAILED = "failed", "{counted} failed ({reason}): {advice}", "URL"
    LISTED_MISSING = "listed_missing", "{counted} that its sitemap or llms.txt names cannot be found", "page"
    STALE = "stale", "{counted} stale ({reason}): {advice}", "page"
    EXPIRED = "expired", "{counted} not confirmed within the TTL; is a refresh scheduled?", "page"
    UNFINISHED = "unfinished", "the last run stopped{aside} with {counted} still to visit", "URL"
    RENDER_OFF = "render_off", '{counted} built by scripts, and left out because render is "never"', "page"
    NEEDS_BROWSER = (
        "needs_browser",
        "{counted} waiting for the browser extra ({reason}): "
        + f"{install_command('browser')} and install Chromium, then crawl again",
        "page",
    )
    NEEDS_PDF = (
        "needs_pdf",
        "{counted} waiting for the pdf extra ({reason}): " + f"{install_command('pdf')}, then crawl again",
        "page",
    )
    UNRENDERED = (
        "unrendered",
        "{counted} incomplete, as scripts fill in a part of each; that needs the browser extra, Chromium"
        ' and render = "auto"',
        "page",
    )
    INCOMPLETE = "incomplete", "{counted} incomplete, as a part did not load or could not be read", "page"
    SELECTOR_UNMATCHED = (
        "selector_unmatched",
        "the content_selector matches nothing on {counted}, so their content was found without it",
        "page",
    )
    LITTLE_TEXT = (
        "little_text",
        "under half of the text was kept on {counted}; if content is missing, set the content_selector",
        "page",
    )
    LISTING_NOT_READ = (
        "listing_not_read",
        "{counted} not read ({reason}): {advice}",
        "sitemap or llms.txt file",
    )

    # What was left out on purpose.
    SMALL_SECTION = (
        "small_section",
        "the seed redirects to a small section, with {counted} outside it; try the wider seed {detail}",
        "link",
    )
    OTHER_LANGUAGES = "other_languages", "other languages left out{aside}; --lang all keeps them"
    OTHER_VERSIONS = "other_versions", "other versions left out{aside}; --versions all keeps them"
    SKIPPED = "skipped", "{counted} skipped ({reason}): {advice}", "URL"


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
    pages: int | None = None  # all that the source has, where the note explains why they are so few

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
        if self.pages is not None:
            so_few = f"only {wording.count(self.pages, 'page')}" if self.pages else "no pages"
            sentence = f"{so_few}: {sentence}"
        return f"{self.country}: {sentence}" if self.country else sentence

    def essence(self) -> "Note":
        """The note without its particulars. Notes with the same essence can be said as one.

        That is their kind and reason, and any value that the sentence cannot do without.
        """
        count = self.count if "{count}" in self.kind.sentence else 0
        detail = self.detail if "{detail}" in self.kind.sentence else ""
        return replace(self, count=count, detail=detail, host="", until=None)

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
