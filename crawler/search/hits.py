"""What a search returns, and how it is handed to a program or a prompt."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from crawler.models import Chunking
from crawler.store.reading import heading_path

WEAK_MATCH = "Weak match: the corpus may not cover this. These are only the nearest passages."


@dataclass(frozen=True)
class NearDuplicate:
    """A passage that says nearly what the hit says, on another page."""

    id: str
    url: str
    link: str
    source: str
    version: str | None


@dataclass(frozen=True)
class Hit:
    """One passage that a search found, with its citation and score."""

    id: str  # as in `export chunks`
    url: str
    anchor: str | None
    link: str  # the URL with its anchor
    title: str
    section: str
    text: str = field(repr=False)
    tokens: int
    content_hash: str
    score: float  # orders the hits of one search; it means nothing across searches
    source: str
    country: str | None
    language: str | None
    version: str | None
    fetched_at: str  # ISO 8601 in UTC
    excerpt: str
    highlights: tuple[tuple[int, int], ...]  # (start, end) in the excerpt, counted in characters
    also_at: tuple[str, ...] = ()  # other pages that hold this very passage, up to 20
    near_duplicates: tuple[NearDuplicate, ...] = ()
    weak: bool = False  # the corpus seems not to cover the question; the same for every hit of a search

    @property
    def path(self) -> str:
        """The title and section as one line, without repeating the title."""
        return heading_path(self.title, self.section)

    @property
    def age(self) -> float:
        """Seconds since its page was last fetched."""
        return max(0, (datetime.now(UTC) - datetime.fromisoformat(self.fetched_at)).total_seconds())

    def as_json(self) -> dict[str, Any]:
        return {
            **asdict(self),
            "highlights": [list(span) for span in self.highlights],
            "also_at": list(self.also_at),
            "near_duplicates": [asdict(each) for each in self.near_duplicates],
        }


def cited_context(
    hits: Iterable[Hit], max_tokens: int | None = None, tokenizer: str = Chunking.tokenizer
) -> str:
    """Numbered, cited passages for a prompt, within `max_tokens` in all. No passage is cut."""
    chosen = hits if max_tokens is None else within(hits, max_tokens, tokenizer)
    return "\n".join(_cited(number, hit) for number, hit in enumerate(chosen, 1))


def within(hits: Iterable[Hit], max_tokens: int, tokenizer: str) -> list[Hit]:
    """The hits that fit with their citations: the best first, passing over any that no longer fits."""
    from crawler.parse.chunking.tokens import token_counter

    count = token_counter(tokenizer)
    chosen: list[Hit] = []
    for hit in hits:
        cost = count(_cited(len(chosen) + 1, hit) + "\n") + 1  # counts may be off by one at a seam
        if cost <= max_tokens:
            chosen.append(hit)
            max_tokens -= cost
    return chosen


def _cited(number: int, hit: Hit) -> str:
    path = " ".join(hit.path.split())
    warning = f"{WEAK_MATCH}\n\n" if hit.weak and number == 1 else ""
    version = f"version {hit.version}, " if hit.version else ""
    source = f"{hit.link} ({version}fetched {hit.fetched_at[:10]})"
    return f"{warning}[{number}] {path}\nSource: {source}\n\n{hit.text.strip()}\n"
