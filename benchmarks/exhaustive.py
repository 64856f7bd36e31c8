"""Keyword search beside exhaustive rankings, on the corpus that many_manuals builds.

It compares the index's BM25 with a loop over every passage, the final top ten with one that reads many times
as many candidates, and the whole with SQLite's FTS5 when that scores every match.
"""

import heapq
import math
import sqlite3
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from benchmarks import many_manuals, measure
from crawler import Corpus
from crawler.search import Question, Searcher, bm25
from crawler.search.evaluation import truths
from crawler.search.query import FILLERS, read_query
from crawler.store.index import retrieval
from crawler.store.index.terms import word_terms
from crawler.store.index.words import without_link_targets, words

ALL_PASSAGES = "SELECT id, title, section, text FROM passages"
DEEP = 1_000


def agreement(first: list[list[int]], second: list[list[int]]) -> float:
    return statistics.mean(len({*a} & {*b}) / max(1, len(b)) for a, b in zip(first, second, strict=True))


def by_index(db: sqlite3.Connection, queries: list[set[str]]) -> list[list[int]]:
    """BM25 from the stored index, without what it knows of products."""
    index, found = bm25.KeywordIndex(db), []
    for terms in queries:
        scores = np.zeros(len(index.ids))
        for each in (index.sought(db, term, 1) for term in terms):
            scores[each.rows] += each.worth * each.strengths * (each.forms == (each.term,))
        found.append([int(index.ids[row]) for row in np.lexsort((index.ids, -scores.round(4)))[:10]])
    return found


def by_loop(db: sqlite3.Connection, queries: list[set[str]]) -> list[list[int]]:
    """The same formula, from the passages themselves."""
    wanted, lengths, held = set().union(*queries), {}, defaultdict(list)
    for key, title, section, text in db.execute(ALL_PASSAGES):
        counts = Counter(word_terms(without_link_targets(text)))
        lengths[key] = counts.total()
        above = [
            wanted.intersection(word_terms(each)) for each in (title, section, section.rpartition(" > ")[2])
        ]
        for term in wanted.intersection(counts).union(*above):
            held[term].append((key, counts[term], bm25.IN_A_HEADING * sum(term in each for each in above)))
    usual, found = statistics.mean(lengths.values()), []
    for terms in queries:
        scores: Counter[int] = Counter()
        for term in terms:
            rarity = math.log((len(lengths) + 1) / (len(held[term]) + 0.5))
            for key, count, extra in held[term]:
                occurrences = count / (1 - bm25.B + bm25.B * lengths[key] / usual) + extra
                scores[key] += rarity * occurrences / (occurrences + bm25.K1)
        found.append(heapq.nsmallest(10, scores, key=lambda key: (-round(scores[key], 4), key)))
    return found


def by_fts5(db: sqlite3.Connection, questions: list[Question]) -> tuple[list[list[int]], float]:
    """Give the top tens, and the CPU milliseconds of a query."""
    scratch = sqlite3.connect(":memory:")
    scratch.execute("CREATE VIRTUAL TABLE t USING fts5(title, section, text, content='', tokenize=porter)")
    rows = ((*row[:3], without_link_targets(row[3])) for row in db.execute(ALL_PASSAGES))
    scratch.executemany("INSERT INTO t (rowid, title, section, text) VALUES (?, ?, ?, ?)", rows)
    started, found = time.process_time(), []
    for question in questions:
        expression = (
            " OR ".join(f'"{word}"' for word in words(question.question) if word not in FILLERS) or '""'
        )
        sql = "SELECT rowid FROM t WHERE t MATCH ? ORDER BY bm25(t, 1, 2, 1) LIMIT 10"
        found.append([row[0] for row in scratch.execute(sql, [expression])])
    return found, 1000 * (time.process_time() - started) / len(questions)


def mrr(db: sqlite3.Connection, questions: list[Question], rankings: list[list[int]]) -> float:
    total = 0.0
    for truth, ranking in zip(truths(db, questions), rankings, strict=True):
        right = (
            rank for rank, key in enumerate(ranking, 1) if retrieval.identity(db, key)[0] in truth.passages
        )
        total += 1 / next(right, math.inf)
    return total / len(questions)


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("db", type=Path, help="the database that many_manuals wrote")
    parser.add_argument("--every", type=int, default=3, help="ask only every so many of the questions")
    args = parser.parse_args()
    questions = many_manuals.questions("development")[0][:: args.every]
    queries = [{term for term in read_query(each.question).terms if words(term)} for each in questions]
    with Corpus(args.db) as corpus:
        db, searcher = corpus.connection, Searcher(corpus.connection)

        def top_tens(**depth: int) -> list[list[int]]:
            ranked = (searcher.candidates(each.question, "keyword", **depth) for each in questions)
            return [[candidate.id for candidate in candidates[:10]] for candidates in ranked]

        deep, started = top_tens(depth=DEEP), time.process_time()
        ours, our_ms = top_tens(), 1000 * (time.process_time() - started) / len(questions)
        fts5, fts5_ms = by_fts5(db, questions)
        measure.figures(
            {
                "questions": len(questions),
                "BM25's_top_ten_shared_with_the_loop's": agreement(
                    by_index(db, queries), by_loop(db, queries)
                ),
                f"final_top_ten_shared_with_that_of_{DEEP}_candidates": agreement(ours, deep),
                "MRR@10": mrr(db, questions, ours),
                f"MRR@10_of_{DEEP}_candidates": mrr(db, questions, deep),
                "MRR@10_of_exhaustive_FTS5": mrr(db, questions, fts5),
                "CPU_ms_a_query": our_ms,
                "CPU_ms_a_query_of_exhaustive_FTS5": fts5_ms,
            }
        )


if __name__ == "__main__":
    main()
