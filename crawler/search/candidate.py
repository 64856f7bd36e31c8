"""A passage on its way through ranking."""

from dataclasses import dataclass, field

from crawler.search.signals import Signals
from crawler.store.index.retrieval import Place


@dataclass
class Candidate:
    """A passage that may become a hit, and the place where it would be cited."""

    id: int
    text: str
    place: Place
    signals: Signals = field(default_factory=Signals)
    score: float = 0
    exactness: int = 0  # above 0 if it defines the very thing that was typed; see lookup.py
    repeats: list["Candidate"] = field(default_factory=list)  # its near-duplicates
