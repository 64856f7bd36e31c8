"""Asks labelled questions of a corpus, or of temporary copies chunked in other ways."""

import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Literal

from crawler.models import Chunking
from crawler.search.embedding import Progress, adopt, embed_missing
from crawler.search.hits import Hit
from crawler.search.intervals import Estimate, hit_rate, mean_reciprocal_rank
from crawler.search.model import stored_model
from crawler.search.questions import Question, Questions, page_name, read_questions
from crawler.search.searcher import MODES, Searcher
from crawler.store.database import open_reader, read_chunking, snapshot
from crawler.store.index import retrieval, vectors

CUT = 10

Why = Literal[
    "page not in the corpus", "answer not in the corpus", "answer split between chunks", "ranked too low"
]


@dataclass(frozen=True)
class Miss:
    """A question with no answer among the first five hits."""

    question: Question
    why: Why
    rank: int | None  # where the answer came, if among the first ten
    first_hit: str | None


@dataclass(frozen=True)
class Evaluation:
    """One mode, on one way of chunking."""

    mode: str
    chunk_tokens: int
    overlap: int
    passages: int
    hit_at_1: Estimate
    hit_at_5: Estimate
    mrr_at_10: Estimate
    ranks: tuple[int | None, ...]  # for each question, in order
    misses: tuple[Miss, ...]

    def as_json(self) -> dict[str, Any]:
        misses = [{**asdict(miss), **asdict(miss.question)} for miss in self.misses]
        return {**asdict(self), "questions": len(self.ranks), "ranks": list(self.ranks), "misses": misses}


@dataclass(frozen=True)
class Truth:
    """What the corpus holds for one question."""

    passages: frozenset[str]  # the ids of those that answer
    why_missed: Why


def evaluate(
    db: sqlite3.Connection,
    questions: Questions,
    *,
    modes: Sequence[str] = (),
    chunk_tokens: Sequence[int] = (),
    overlap: Sequence[int] = (),
    on_progress: Progress | None = None,
) -> list[Evaluation]:
    """Score each mode (by default, all that the corpus allows) for each chunk size and overlap.

    `questions` is a JSON Lines or CSV file, or rows with `question`, `url` and `answer`.
    The corpus is not changed. `on_progress` follows the embedding of each temporary copy.
    """
    asked = read_questions(questions)
    modes = list(modes or (MODES if vectors.exist(db) else ["keyword"]))
    for mode in modes:
        Searcher(db).search("", mode=mode)  # refuse a bad mode before the slow work
    scores = []
    for chunking in _chunkings(read_chunking(db), chunk_tokens, overlap):
        with _chunked(db, chunking, modes != ["keyword"], on_progress) as corpus, snapshot(corpus):
            known = truths(corpus, asked)
            scores += [_score(corpus, chunking, mode, asked, known) for mode in modes]
    return scores


def _chunkings(current: Chunking, sizes: Sequence[int], overlaps: Sequence[int]) -> list[Chunking]:
    pairs = dict.fromkeys(product(sizes or [current.max_tokens], overlaps or [current.overlap]))
    return [replace(current, max_tokens=size, overlap=overlap) for size, overlap in pairs]


@contextmanager
def _chunked(
    db: sqlite3.Connection, chunking: Chunking, embedded: bool, on_progress: Progress | None
) -> Iterator[sqlite3.Connection]:
    if chunking == read_chunking(db):
        yield db
        return
    from crawler.parse.document import prepare
    from crawler.store.reading import stored_pages
    from crawler.store.scratch import build_corpus

    with tempfile.TemporaryDirectory(prefix="crawler-eval-") as folder:
        path = Path(folder, "trial.db")
        build_corpus(
            path, ((source, country, prepare(page, chunking)) for source, country, page in stored_pages(db))
        )
        with closing(open_reader(path)) as trial:
            if embedded and (model := stored_model(db)):
                adopt(trial, model, replacing=True)
                embed_missing(trial, model, on_progress=on_progress)
            yield trial


def truths(db: sqlite3.Connection, asked: list[Question]) -> list[Truth]:
    """Find the passages that answer each question."""
    by_name: dict[str, list[tuple[int, str]]] = {}
    for document_id, url in retrieval.page_urls(db):
        by_name.setdefault(page_name(url), []).append((document_id, url))
    every = [page for pages in by_name.values() for page in pages]
    named = [by_name.get(page_name(question.url), []) if question.url else every for question in asked]
    return [
        _truth(db, question, {document_id for document_id, url in pages if question.names(url)})
        for question, pages in zip(asked, named, strict=True)
    ]


def _truth(db: sqlite3.Connection, question: Question, pages: set[int]) -> Truth:
    holding = [page for page in pages if question.answered_by(retrieval.page_markdown(db, page))]
    passages = (passage for page in holding for passage in retrieval.page_passages(db, page))
    if answers := frozenset(key for key, text in passages if question.answered_by(text)):
        return Truth(answers, "ranked too low")
    if holding:
        return Truth(answers, "answer split between chunks")
    return Truth(answers, "answer not in the corpus" if pages else "page not in the corpus")


def _score(
    db: sqlite3.Connection, chunking: Chunking, mode: str, asked: list[Question], known: list[Truth]
) -> Evaluation:
    searcher, ranks, misses = Searcher(db), [], []
    for question, truth in zip(asked, known, strict=True):
        hits = searcher.search(question.question, CUT, mode=mode)
        rank = next((place for place, hit in enumerate(hits, 1) if _answers(hit, question, truth)), None)
        ranks.append(rank)
        if rank is None or rank > 5:
            misses.append(Miss(question, truth.why_missed, rank, hits[0].link if hits else None))
    return Evaluation(
        mode,
        chunking.max_tokens,
        chunking.overlap,
        retrieval.passage_count(db),
        hit_rate(ranks, 1),
        hit_rate(ranks, 5),
        mean_reciprocal_rank(ranks),
        tuple(ranks),
        tuple(misses),
    )


def _answers(hit: Hit, question: Question, truth: Truth) -> bool:
    """A hit may cite the labelled page among its near-duplicates, but must hold the answer itself."""
    cited = [hit.id, *(each.id for each in hit.near_duplicates)]
    return not truth.passages.isdisjoint(cited) and question.answered_by(hit.text)
