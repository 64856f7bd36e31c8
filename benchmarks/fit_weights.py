"""Fit the weights of crawler/search/weights.py to labelled questions.

It finds the weights under which the right passage is likeliest to come first, if a passage's chance grows
with the exponential of its score. Fit on the development questions only, and round what it prints.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import many_manuals, measure
from crawler import Corpus
from crawler.search import Searcher, weights
from crawler.search.evaluation import truths
from crawler.search.signals import Signals
from crawler.store.index import retrieval

CAUTION = 0.3  # how hard each weight is pulled towards zero
FOLDS = 4


@dataclass
class Example:
    """One question's candidates: a row of signals for each, and which are right."""

    signals: np.ndarray
    right: np.ndarray

    def reciprocal_rank(self, fitted: np.ndarray) -> float:
        scores = self.signals @ fitted
        rank = 1 + np.sum(scores > scores[self.right].max())
        return 1 / rank if rank <= 10 else 0


def examples(corpus: Corpus, mode: str) -> list[Example]:
    """Leave out the questions that no weights can change: with no right candidate, or an exact one."""
    db, found = corpus.connection, []
    searcher, questions = Searcher(db), many_manuals.questions("development")[0]
    for question, truth in zip(questions, truths(db, questions), strict=True):
        candidates = searcher.candidates(question.question, mode)
        right = np.array([retrieval.identity(db, each.id)[0] in truth.passages for each in candidates])
        if right.any() and not any(each.exactness for each in candidates):
            found.append(Example(np.array([each.signals for each in candidates], float), right))
    return found


def fit(training: list[Example], used: np.ndarray) -> np.ndarray:
    """Newton's method, in half steps."""
    fitted = np.zeros(len(used))
    for _ in range(15):
        slope, curvature = CAUTION * fitted, CAUTION * np.eye(len(used))
        for example in training:
            signals = example.signals * used
            chances = np.exp(signals @ fitted)
            chances /= chances.sum()
            wanted = chances * example.right / chances[example.right].sum()
            expected = chances @ signals
            slope += expected - wanted @ signals
            curvature += (signals.T * chances) @ signals - np.outer(expected, expected)
        fitted -= np.linalg.solve(curvature, slope) / 2
    return fitted


def cross_validated(every: list[Example], used: np.ndarray) -> float:
    ranks = []
    for fold in range(FOLDS):
        fitted = fit([each for number, each in enumerate(every) if number % FOLDS != fold], used)
        ranks += [each.reciprocal_rank(fitted) for each in every[fold::FOLDS]]
    return float(np.mean(ranks))


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("db", type=Path, help="the database that many_manuals wrote")
    parser.add_argument("--mode", choices=weights.BY_MODE, default="keyword")
    args = parser.parse_args()
    with Corpus(args.db) as corpus:
        every = examples(corpus, args.mode)
    current = np.array(weights.BY_MODE[args.mode], float)
    rows = zip(Signals._fields, current.tolist(), fit(every, current != 0).tolist(), strict=True)
    measure.table([{"signal": name, "now": now, "fitted": fitted} for name, now, fitted in rows])
    now = float(np.mean([each.reciprocal_rank(current) for each in every]))
    measure.figures(
        {"questions": len(every), "MRR_now": now, "MRR_fitted": cross_validated(every, current != 0)}
    )


if __name__ == "__main__":
    main()
