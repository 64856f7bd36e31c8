"""How long embedding will take."""

from dataclasses import dataclass

from crawler import machine

# What the default model and real manuals give, for use until a run has figures of its own.
_PASSAGES_A_CPU_SECOND = 50
_PASSAGES_A_PAGE = 5
_ENOUGH_PAGES = 20


@dataclass(frozen=True)
class EmbeddingProgress:
    """The embedding's share of a run."""

    embedded: int  # passages, in this run
    waiting: int
    seconds_after_crawl: float | None  # by which it will outlast the crawl; None while the model fails


def seconds_to_embed(pages: int) -> float:
    """Estimate how long the default model takes over so many pages, on all the cores."""
    return pages * _PASSAGES_A_PAGE / (_PASSAGES_A_CPU_SECOND * machine.cores())


def passages_to_come(urls_waiting: int, urls_visited: int, new_passages: int) -> float:
    """Estimate what the rest of a crawl will add. In a refresh, most pages add nothing."""
    return urls_waiting * (new_passages / urls_visited if urls_visited >= _ENOUGH_PAGES else _PASSAGES_A_PAGE)


@dataclass
class Speed:
    """What some workers have done so far."""

    passages: int = 0
    busy_seconds: float = 0.0
    cpu_seconds: float = 0.0

    def seconds_after_crawl(self, passages: float, crawl_seconds: float, is_held_back: bool) -> float:
        """Estimate by how long embedding will outlast the crawl.

        `is_held_back` says that the model runs on what CPU the crawl leaves, and will have all of it later.
        """
        now = later = float(_PASSAGES_A_CPU_SECOND * machine.cores())
        if self.passages and self.busy_seconds:
            now = later = self.passages / self.busy_seconds
        if is_held_back and self.cpu_seconds:
            later = self.passages / self.cpu_seconds * machine.cores()
        return max(passages - now * crawl_seconds, 0) / later
